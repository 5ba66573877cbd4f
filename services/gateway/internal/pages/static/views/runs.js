import { h } from '../dom.js';
import { capital, count, inline, number, when } from '../format.js';
import { badge, button, commands, definitions, facts, heading, memoryLink, note, panel, pre, toast } from '../parts.js';

const tones = { open: 'bad', fixed: 'good', flaky: 'warn' };

const filesShown = 12;
const lessonsShown = 8;

const rest = (items, shown) => items.length > shown && note(`And ${number(items.length - shown)} more.`);

// A working tree with changes of its own is reported as its commit, a plus sign and a digest.
const fixedBy = ({ commit, message }) => commit.includes('+')
  ? ['uncommitted changes on ', h('code', commit.split('+')[0].slice(0, 7))]
  : [commit && [h('code', commit.slice(0, 7)), ' '], message.split('\n')[0]];

const failureRow = (page, failure) => h('li.stack.tight',
  h('.spread', h('h3', failure.memory_id ? memoryLink(page, { id: failure.memory_id, title: failure.title }) : inline(failure.title)), badge(capital(failure.outcome), tones[failure.outcome])),
  facts(`Failed ${count(failure.runs, 'run')}`, failure.flakes > 0 && `${number(failure.flakes)} passed on a retry`, failure.jobs.join(', '), ['last seen ', when(failure.last_seen)]),
  failure.detail && pre(failure.detail),
  failure.fix.map((change) => h('.fix',
    h('p', h('strong', 'Fixed by '), fixedBy(change)),
    change.files?.length > 0 && h('.badges', change.files.slice(0, filesShown).map((file) => h('code', file)), rest(change.files, filesShown)))));

function distiller(page, { last_pass: pass, undistilled, next_pass_at: next, fetch_errors: errors }) {
  return panel('Distiller', h('.stack',
    definitions(
      ['Waiting', count(undistilled, 'run')], ['Next pass', Date.parse(next) > 0 && when(next)], ['Last pass', pass ? when(pass.started_at) : 'None yet'],
      ['It read', pass && count(pass.read, 'run')], ['Memories', pass && `${pass.created} created, ${pass.reinforced} reinforced, ${pass.updated} updated`]),
    errors.map((error) => h('p.problem', error)),
    pass?.lessons?.length > 0 && h('ul.rows', pass.lessons.slice(0, lessonsShown).map((lesson) =>
      h('li', memoryLink(page, { id: lesson.memory_id, title: lesson.title }), facts(capital(lesson.action), lesson.type)))),
    rest(pass?.lessons ?? [], lessonsShown)));
}

export default async function runs(page) {
  const overview = await page.api.get('/failures');
  const listed = (title, failures, none) => panel(title, failures.length ? h('ul.rows', failures.map((failure) => failureRow(page, failure))) : none);
  const distil = button('Distil now', async () => {
    const pass = await page.api.post('/distill');
    toast(`Read ${count(pass.read, 'run')}: ${pass.created} created, ${pass.reinforced} reinforced.`);
    await page.refresh();
  }, '.primary');
  return [
    heading('Runs', 'What keeps failing in CI, and what fixed it.', page.can('write') && distil),
    h('.columns',
      h('.stack',
        listed('Recurring failures', overview.failures, [note('None so far.'), !overview.last_pass && commands(['Report a run from CI', 'cairn run --log build.log --status failure'])]),
        listed('Flaky tests', overview.flaky, note('No test has both failed and passed on one commit.'))),
      h('.stack', distiller(page, overview))),
  ];
}
