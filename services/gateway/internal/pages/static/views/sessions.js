import { path } from '../api.js';
import { h, redraw } from '../dom.js';
import { capital, count, inline, when } from '../format.js';
import { badge, empty, facts, heading, note, panel } from '../parts.js';

const readEvery = 2000;
const tones = { in_progress: 'pattern', completed: 'good', blocked: 'bad' };

const sessionList = (page, sessions, chosen) => h('nav.panel.sessions', { 'aria-label': 'Your sessions' }, sessions.map((session) =>
  h('a', { href: page.href('sessions', { session: session.session_id }), 'aria-current': session.session_id === chosen && 'true' },
    h('strong', session.goal || session.session_id),
    facts(session.todos > 0 && `${session.completed} of ${session.todos} done`, count(session.facts, 'fact'), session.ended && 'Ended', when(session.updated_at)))));

const workingMemory = ({ session_id: id, goal, todos, facts: known, episodes }) => h('.stack',
  panel('Goal', [goal ? h('p.goal', inline(goal)) : note('No goal has been set.'), facts(['Session ', h('code', id)])], badge('Live', 'good')),
  panel('Todos', !todos.length ? note('No todos.') : h('ul.rows', todos.map((task) => h('li.spread',
    h('', h('p', inline(task.subject)), task.description && note(task.description)), badge(capital(task.status.replace('_', ' ')), tones[task.status]))))),
  panel('Facts', !known.length ? note('No facts.') : h('ul.rows', known.map((fact) => h('li.text', inline(fact))))),
  episodes.length > 0 && panel('Episodes', h('ul.rows', episodes.map((episode) => h('li', h('p.text', episode.summary), facts(when(episode.ended_at)))))));

export default async function sessionsPage(page) {
  const body = h('');
  let chosen = page.query.session;
  async function read() {
    const { sessions } = await page.api.get('/sessions');
    chosen ??= sessions[0]?.session_id;
    const memory = chosen && await page.api.get(path`/sessions/${chosen}`);
    redraw(body, { sessions, memory, minute: Math.floor(Date.now() / 60_000) }, () => !memory
      ? empty('You have no sessions yet', inline('One appears when your agent sets a goal, a todo or a fact, or when you run `cairn goal`.'))
      : h('.columns.aside-first', sessionList(page, sessions, chosen), workingMemory(memory)));
  }
  await read();
  page.every(readEvery, read);
  return [heading('Sessions', 'What your agents are keeping in mind. Only you can see it.'), body];
}
