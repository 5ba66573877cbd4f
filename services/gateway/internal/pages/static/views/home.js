import { dailyChart } from '../charts.js';
import { h, redraw } from '../dom.js';
import { capital, count, number, percent, when } from '../format.js';
import { badge, commands, heading, memoryLink, note, panel, stat } from '../parts.js';

const feedbackEvery = 60_000;
const totalsEvery = 10_000;

const firstSteps = () => panel('Nothing learnt yet', [
  note('Cairn learns from what your agents already do. Any of these will fill this page.'),
  commands(
    ['Connect the agents that work in a repository', 'cairn init'],
    ['Learn from its past transcripts and rule files', 'cairn import'],
    ['Save a lesson yourself', 'cairn remember "Money is kept in integer cents."'],
    ['Or look around a sample project', 'cairn up --detach --demo']),
]);

async function feedback(page) {
  const reviewer = page.can('memory_feedback:review');
  const body = h('.feedback');
  const read = async () => redraw(body, await page.api.get(reviewer ? '/votes/review-summary' : '/votes/my-reports-summary'), (counts) => [
    stat('Unhelpful', number(counts.unhelpful_count)),
    stat('Review requested', number(counts.review_requested_count)),
  ]);
  await read();
  page.every(feedbackEvery, read);
  return panel(reviewer ? 'Feedback' : 'Your feedback', body, h('a', { href: page.href('review', { tab: 'reports' }) }, 'Open Review'));
}

/** Counting takes longer in a large project, so the page does not wait for it. */
function inbox(page) {
  const body = h('', note('Counting…'));
  const read = async () => redraw(body, (await page.api.get('/review', { limit: 1 })).total,
    (total) => note(total ? `${count(total, 'memory awaits', 'memories await')} review.` : 'Nothing awaits review.'));
  read().catch((error) => redraw(body, error.message, (text) => note(capital(text))));
  page.every(feedbackEvery, read);
  return panel('Inbox', body, h('a', { href: page.href('review') }, 'Open the inbox'));
}

const listed = 5;

const counted = (title, items, label) => items.length > 0 && h('.stack.tight', h('h3', title), h('ul.rows', items.slice(0, listed).map((item) =>
  h('li.spread', h('span', label(item)), h('span.figure.muted', `${number(item.times)}×`)))));

/** What helped and what it cost. Being served is a cost: only a verdict counts as help. */
function outcomes(page, report) {
  const { verdicts, served } = report;
  const judged = verdicts.helped + verdicts.unused + verdicts.irrelevant + verdicts.wrong;
  const link = (item) => memoryLink(page, { id: item.memory_id, title: item.title });
  const shares = [['Helped', verdicts.helped, 'good'], ['Not needed', verdicts.unused], ['Irrelevant', verdicts.irrelevant, 'warn'],
    ['Wrong', verdicts.wrong, 'bad'], ['Not judged', verdicts.unjudged]];
  return panel('Did it help?', [
    judged > 0
      ? h('ul.shares', shares.map(([name, n, tone]) => h('li',
        h('span', name), h('span.meter', { '--share': n / (judged + verdicts.unjudged), 'data-tone': tone }), h('span', number(n)))))
      : note('Not known yet. Reflection judges what each session was shown, and has given no verdict.'),
    note(`It cost ${count(served.tokens, 'token')}`,
      served.sessions > 0 && `, about ${number(served.tokens_a_session)} a session over ${count(served.sessions, 'session')}`, '.'),
    counted('What helped', report.helped, link),
    counted('What was noise', report.noise, link),
    counted('Failures that came back despite a memory', report.recurrences, link),
    counted('Rules that a person had to state again', report.restated, link),
    counted('Recurring, with no memory', report.unlearnt, (item) => item.what || 'In other people’s sessions'),
  ], h('span.muted', 'Last 30 days'));
}

function byType(page, stats) {
  const counts = Object.entries(stats.by_type).sort((a, b) => b[1] - a[1]);
  return panel('By type', h('ul.shares', counts.map(([type, n]) => h('li',
    h('a', { href: page.href('memories', { type, status: 'active' }) }, capital(type)),
    h('span.meter', { '--share': n / counts[0][1], 'data-tone': type }), h('span', number(n))))));
}

export default async function home(page) {
  const [stats, daily, latest, report, reports] = await Promise.all([
    page.api.get('/stats'),
    page.api.get('/stats/daily', { utc_offset: -new Date().getTimezoneOffset() }),
    page.api.get('/memories', { limit: 6, status: 'active' }),
    page.api.get('/report').catch(() => null), // Home still opens while the classifier, which makes the report, is down.
    feedback(page),
  ]);
  const active = (type) => page.href('memories', { type, status: 'active' });
  // A young project would otherwise be one thin bar at the edge of an empty month.
  const days = daily.days.slice(0, -7).some((day) => day.lessons || day.cues) ? daily.days : daily.days.slice(-7);
  const totals = ({ total, verified, by_type: types }) => JSON.stringify([total, verified, types]);
  page.every(totalsEvery, async () => totals(await page.api.get('/stats')) !== totals(stats) && page.refresh());
  return [
    heading('Home', ['What agents have learnt in ', h('strong', page.project), '.']),
    h('.stats',
      stat('Total entries', number(stats.total), 'Active now', active()),
      stat('Patterns', number(stats.by_type.pattern ?? 0), 'Ways that work', active('pattern')),
      stat('Mistakes caught', number(stats.by_type.mistake ?? 0), 'Not to be made twice', active('mistake')),
      stat('Human verified', number(stats.verified), `${percent(stats.verified / (stats.total || 1))} of all entries`)),
    h('.columns',
      h('.stack', !stats.total ? firstSteps() : [
        report && outcomes(page, report),
        panel(`The last ${days.length} days`, dailyChart(days)),
        panel('Latest lessons', h('ul.rows.latest', latest.memories.map((memory) =>
          h('li', badge(capital(memory.type), memory.type), memoryLink(page, memory), h('small.muted', when(memory.created_at))))),
        h('a', { href: page.href('memories') }, 'All memories')),
      ]),
      h('.stack', page.can('memory_feedback:review') && inbox(page), reports, stats.total > 0 && byType(page, stats))),
  ];
}
