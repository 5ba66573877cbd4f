import { path } from '../api.js';
import { memoryActions } from '../curate.js';
import { ask } from '../dialog.js';
import { h } from '../dom.js';
import { blocks, capital, count, number, when } from '../format.js';
import { checkbox, field } from '../forms.js';
import { badge, button, definitions, empty, facts, heading, memoryLink, note, pre, toast } from '../parts.js';

const queueLength = 50;

/** A button that, unless its action is cancelled, says what was done and redraws the page. */
const settle = (page, label, done, action, kind) => button(label, async () => {
  if ((await action()) === undefined) return;
  toast(done);
  await page.refresh();
}, kind);

const reviewerActions = (page, report) => [
  settle(page, 'Ignore Feedback', 'The feedback is ignored.', () => page.api.post(path`/votes/${report.vote_id}/ignore`)),
  report.rdc_file_path && settle(page, 'Delete Memory', 'The memory is deleted.', () => ask({
    title: 'Delete this memory for good?', confirm: 'Delete Memory', danger: true,
    fields: h('p', 'This removes ', h('code', report.rdc_file_path), ' from the repository, together with its votes. It cannot be undone here.'),
    submit: () => page.api.delete(`/memory/${report.rdc_file_path.split('/').map(encodeURIComponent).join('/')}`),
  }), '.danger'),
];

function ownActions(page, report) {
  const route = path`/votes/report/${report.vote_id}`;
  return [
    settle(page, 'Edit', 'Saved.', () => ask({
      title: 'Edit your report', confirm: 'Save',
      fields: [
        field('Reason', h('textarea', { name: 'reason', rows: 3 }, report.reason)),
        checkbox('Generally unhelpful', 'bad', report.is_generally_bad), checkbox('Request review', 'review', report.request_review),
      ],
      submit: ({ reason, bad, review }) => page.api.put(route, { reason, is_generally_bad: Boolean(bad), request_review: Boolean(review) }),
    })),
    settle(page, 'Delete', 'Your report is deleted.', () => page.api.delete(route), '.danger'),
  ];
}

const reportCard = (page, report, reviewer) => h('article.panel.stack.report',
  h('.spread', h('.badges', report.is_generally_bad && badge('Generally unhelpful', 'bad'), report.request_review && badge('Review requested', 'warn')), facts(when(report.created_at))),
  h('h3', memoryLink(page, { id: report.memory_id, title: report.rdc_file_path || 'A personal memory' })),
  definitions(['Reporter', report.user_display_name || report.user_id], ['Reason', report.reason || 'None given'], ['Query', report.query || 'Not kept']),
  report.rdc_content && h('details', { open: reviewer }, h('summary', 'The whole file'), h('pre.file', { tabindex: 0, role: 'group', 'aria-label': 'The file' }, report.rdc_content)),
  h('.actions.end', reviewer ? reviewerActions(page, report) : ownActions(page, report)));

const queueCard = (page, { memory, reasons, conflicts }) => h('article.panel.stack.queued',
  h('.spread', h('.badges', reasons.map((reason) => badge(capital(reason), 'warn'))), facts(count(memory.times_used, 'use'), when(memory.updated_at))),
  h('h3', memoryLink(page, memory)),
  blocks(memory.content),
  memory.code_example && pre(memory.code_example),
  memory.status_reason && h('p.notice', capital(memory.status_reason)),
  conflicts.map((other) => h('blockquote.stack.tight', note('Conflicts with ', memoryLink(page, other)), blocks(other.content))),
  h('.actions.end', memoryActions(page, memory)));

export default async function review(page) {
  const reviewer = page.can('memory_feedback:review');
  const [reports, queue] = await Promise.all([
    page.api.get(reviewer ? '/votes/feedback-entries' : '/votes/my-reports', { cursor: page.query.cursor }),
    reviewer ? page.api.get('/review', { limit: queueLength }) : { items: [] },
  ]);
  const waiting = queue.items.filter((item) => item.reasons.some((reason) => reason !== 'reported'));
  const section = (title, cards, ...after) => cards.length > 0 && h('section.stack', h('h2', title, ' ', badge(number(cards.length))), cards, after);
  return [
    heading('Review', reviewer ? 'What people reported, and what Cairn is unsure of.' : 'The reports that you have made.'),
    section(reviewer ? 'Reports' : 'Your reports', reports.entries.map((report) => reportCard(page, report, reviewer))),
    (reports.next_cursor || page.query.cursor) && h('.actions',
      page.query.cursor && h('a.button', { href: page.href('review') }, 'Newest reports'),
      reports.next_cursor && h('a.button', { href: page.href('review', { cursor: reports.next_cursor }) }, 'Older reports')),
    section('Withheld, conflicting and stale', waiting.map((item) => queueCard(page, item)),
      queue.total > queue.items.length && note(`${number(queue.total - queue.items.length)} more will appear as these are settled.`)),
    !reports.entries.length && !waiting.length && empty(reviewer ? 'Nothing to review' : 'You have no open reports',
      'A thumbs down in ', h('a', { href: page.href('activity') }, 'Activity'), ' can report a memory as unhelpful, or ask for a review.'),
  ];
}
