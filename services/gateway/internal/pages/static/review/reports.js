// Reports: everyone's open ones for a reviewer, and each person's own thumbs down.

import { path } from '../api.js';
import { ask } from '../dialog.js';
import { h } from '../dom.js';
import { redactionNote } from '../entry.js';
import { number, when } from '../format.js';
import { checkbox, field } from '../forms.js';
import { badge, button, definitions, empty, facts, memoryLink, note, toast } from '../parts.js';

/** Why no reviewer is shown a thumb down, or '' if it is an open report. */
function whyClosed(vote) {
  if (!vote.is_generally_bad && !vote.request_review) return 'It is only a thumb down. Tick a box in Edit to report it.';
  if (vote.memory_status === 'deleted') return 'The memory is deleted, so there is nothing to review.';
  if (vote.memory_scope === 'personal') return 'The memory is personal, so no reviewer sees it. You can edit or delete it yourself.';
  return vote.ignored ? 'A reviewer has closed this report. Changing it opens it again.' : '';
}

/** A button whose action resolves to what to say, or to undefined if it was cancelled. It then redraws the page. */
const settle = (page, label, action, kind) => button(label, async () => {
  const done = await action();
  if (done === undefined) return;
  toast(done);
  await page.refresh();
}, kind);

function deleteMemory(page, report) {
  return ask({
    title: 'Delete this memory and its votes?', confirm: 'Delete Memory', danger: true,
    fields: h('p', 'This removes ', h('code', report.rdc_file_path), ' from the repository. ',
      'The memory can be restored from Memories, under Deleted. Its votes and reports cannot.'),
    submit: async () => {
      await page.api.delete(`/memory/${report.rdc_file_path.split('/').map(encodeURIComponent).join('/')}`);
      return 'The memory is deleted.';
    },
  });
}

function reviewerActions(page, report) {
  // A path names a file of this project, where another memory may have the same one.
  const local = report.memory_project === page.project;
  const mayDelete = local && report.rdc_file_path && (report.memory_scope !== 'global' || page.can('memory:global'));
  const ignore = () => page.api.post(path`/votes/${report.vote_id}/ignore`).then(() => 'The feedback is ignored.');
  return [
    !local && note(`Only project ${report.memory_project} can delete this global memory.`),
    settle(page, 'Ignore Feedback', ignore),
    mayDelete && settle(page, 'Delete Memory', () => deleteMemory(page, report), '.danger'),
  ];
}

function ownActions(page, report) {
  const route = path`/votes/report/${report.vote_id}`;
  const edit = () => ask({
    title: 'Edit your report', confirm: 'Save', draft: `report ${report.vote_id}`,
    fields: [
      field('Reason', h('textarea', { name: 'reason', rows: 3 }, report.reason)),
      checkbox('Generally unhelpful', 'bad', report.is_generally_bad), checkbox('Request review', 'review', report.request_review),
    ],
    submit: async ({ reason, bad, review }) => {
      const sent = { reason, is_generally_bad: Boolean(bad), request_review: Boolean(review) };
      const saved = await page.api.put(route, sent);
      return `Saved.${redactionNote(sent, saved)} ${whyClosed(saved)}`;
    },
  });
  const retract = () => page.api.delete(route).then(() => 'Your vote is retracted.');
  return [settle(page, 'Edit', edit), settle(page, 'Retract', retract, '.danger')];
}

function reportCard(page, report) {
  const closed = whyClosed(report);
  const reviewing = !closed && page.can('memory_feedback:review');
  const file = h('pre.file', { tabindex: 0, role: 'group', 'aria-label': 'The file' }, report.rdc_content);
  return h('article.panel.stack.report', { 'data-key': report.vote_id },
    h('.spread',
      h('.badges', report.is_generally_bad && badge('Generally unhelpful', 'bad'), report.request_review && badge('Review requested', 'warn')),
      facts(when(report.created_at))),
    h('h3', memoryLink(page, { id: report.memory_id, title: report.memory_title })),
    closed && note(closed),
    definitions(
      ['Reporter', report.user_display_name || report.user_id], ['Reason', report.reason || 'None given'],
      ['Query', report.query || 'Not kept'], ['File', report.rdc_file_path && h('code', report.rdc_file_path)]),
    report.rdc_content && h('details', { open: reviewing }, h('summary', 'The whole file'), file),
    h('.actions.end', reviewing && reviewerActions(page, report), report.user_id === page.me.name && ownActions(page, report)));
}

export async function reports(page) {
  const reviewer = page.can('memory_feedback:review');
  const { cursor, own_cursor: ownCursor } = page.query;
  page.keep('list', { name: 'Review', href: page.href('review', page.query) }, 'memories');
  const [summary, open, own] = await Promise.all([
    page.api.get(reviewer ? '/votes/review-summary' : '/votes/my-reports-summary'),
    page.api.get(reviewer ? '/votes/feedback-entries' : '/votes/my-reports', { cursor }),
    page.api.get('/votes', { vote_type: 'dislike', cursor: ownCursor }),
  ]);
  const others = own.votes.filter((vote) => whyClosed(vote) && !open.entries.some((entry) => entry.vote_id === vote.vote_id));
  const paging = (name, next) => (next || page.query[name]) && h('.actions',
    page.query[name] && h('a.button', { href: page.href('review', { ...page.query, [name]: '' }) }, 'Newest'),
    next && h('a.button', { href: page.href('review', { ...page.query, [name]: next }) }, 'Older'));
  const section = (title, total, votes) => votes.length > 0
    && h('section.stack', h('h2', title, ' ', total && badge(number(total))), votes.map((vote) => reportCard(page, vote)));
  return [
    section(reviewer ? 'Open reports' : 'Your reports', summary.total_feedback_count, open.entries)
      || empty(reviewer ? 'No open reports' : 'You have no open reports',
        'A thumbs down in ', h('a', { href: page.href('activity') }, 'Activity'), ' can report a memory as unhelpful, or ask for a review.'),
    paging('cursor', open.next_cursor),
    section('Your other thumbs down', null, others),
    paging('own_cursor', own.next_cursor),
  ];
}
