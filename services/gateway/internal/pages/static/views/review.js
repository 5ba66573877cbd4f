import { h } from '../dom.js';
import { heading } from '../parts.js';
import { inbox } from '../review/inbox.js';
import { reports } from '../review/reports.js';

export default async function review(page) {
  if (!page.can('memory_feedback:review')) return [heading('Review', 'The reports that you have made.'), await reports(page)];
  const onReports = page.query.tab === 'reports';
  const tab = (label, current, query) => h('a', { href: page.href('review', query), 'aria-current': current && 'page' }, label);
  return [
    heading('Review', onReports ? 'What people reported.' : 'What agents have learnt, and what is in doubt. The most useful is first.',
      h('nav.tabs', { 'aria-label': 'Review' }, tab('Inbox', !onReports), tab('Reports', onReports, { tab: 'reports' }))),
    await (onReports ? reports(page) : inbox(page)),
  ];
}
