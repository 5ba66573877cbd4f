import { path } from '../api.js';
import { h, redraw } from '../dom.js';
import { capital, count, inline, number, when } from '../format.js';
import { badge, empty, facts, heading, note, panel } from '../parts.js';

const readEvery = 2000;
const pageSize = 20;
/** An agent that is killed never ends its session, so one that has been quiet for this long is not called live. */
const idleAfter = 30 * 60_000;
const tones = { in_progress: 'pattern', completed: 'good', blocked: 'bad' };

function sessionList(page, { sessions, total }, offset, chosen) {
  const link = (label, from) => h('a.button', { href: page.href('sessions', { offset: Math.max(0, from) }) }, label);
  const last = offset + sessions.length;
  return h('.stack',
    h('nav.panel.sessions', { 'aria-label': 'Your sessions' }, sessions.map((session) =>
      h('a', { href: page.href('sessions', { session: session.session_id, offset }), 'aria-current': session.session_id === chosen && 'true' },
        h('strong', session.goal || session.session_id),
        facts(session.todos > 0 && `${session.completed} of ${session.todos} done`, count(session.facts, 'fact'), session.ended && 'Ended', when(session.updated_at))))),
    total > pageSize && h('nav.paging', { 'aria-label': 'Paging' },
      offset > 0 ? link('Newer', offset - pageSize) : h('span'), note(`${number(offset + 1)}–${number(last)} of ${number(total)}`),
      last < total ? link('Older', last) : h('span')));
}

function state(summary, unreachable) {
  if (unreachable) return badge('Not updating', 'bad');
  if (!summary) return null;
  if (summary.ended) return badge('Ended');
  return Date.now() - Date.parse(summary.updated_at) < idleAfter ? badge('Live', 'good') : badge('Idle');
}

const workingMemory = ({ session_id: id, goal, todos, facts: known, episodes }, stateBadge) => h('.stack',
  panel('Goal', [goal ? h('p.goal', inline(goal)) : note('No goal has been set.'), facts(['Session ', h('code', id)])], stateBadge),
  panel('Todos', !todos.length ? note('No todos.') : h('ul.rows', todos.map((task) => h('li.spread',
    h('', h('p', inline(task.subject)), task.description && note(task.description)), badge(capital(task.status.replace('_', ' ')), tones[task.status]))))),
  panel('Facts', !known.length ? note('No facts.') : h('ul.rows', known.map((fact) => h('li.text', inline(fact))))),
  episodes.length > 0 && panel('Episodes', h('ul.rows', episodes.map((episode) => h('li', h('p.text', episode.summary), facts(when(episode.ended_at)))))));

export default async function sessionsPage(page) {
  const body = h('');
  let offset = Math.max(0, parseInt(page.query.offset) || 0);
  let chosen = page.query.session;
  let list, memory;

  function draw(unreachable) {
    const summary = list.sessions.find((session) => session.session_id === chosen);
    redraw(body, { list, memory, unreachable, minute: Math.floor(Date.now() / 60_000) }, () => !memory
      ? empty('You have no sessions yet', inline('One appears when your agent sets a goal, a todo or a fact, or when you run `cairn goal`.'))
      : h('.columns.aside-first', sessionList(page, list, offset, chosen), workingMemory(memory, state(summary, unreachable))));
  }

  async function read() {
    list = await page.api.get('/sessions', { limit: pageSize, offset });
    if (!list.sessions.length && offset > 0) {
      offset = 0;
      return read();
    }
    chosen ??= list.sessions[0]?.session_id;
    memory = chosen && await page.api.get(path`/sessions/${chosen}`);
    draw(false);
  }

  await read();
  page.every(readEvery, () => read().catch(() => draw(true)));
  return [heading('Sessions', 'What your agents are keeping in mind. Only you can see it.'), body];
}
