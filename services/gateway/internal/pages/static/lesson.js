// A lesson, what it rests on, and its conflicts, as several pages show them.

import { h, icon } from './dom.js';
import { capital, count, inline, percent, when } from './format.js';
import { badge, definitions, facts, pre } from './parts.js';
import { blocks, preview } from './prose.js';

export const sources = { agent: 'From an agent', manual: 'Added by hand', distiller: 'From CI', import: 'Imported' };
const bases = { stated: 'A person stated it', observed: 'A command or run showed it', claimed: 'An agent claimed it' };
const importedFrom = 'files/';

export const memoryBadges = (memory) => [
  badge(capital(memory.type), memory.type),
  badge(memory.category),
  memory.human_verified && badge([icon('check'), 'Verified'], 'good'),
  memory.status !== 'active' && badge(capital(memory.status), memory.status === 'deleted' ? 'bad' : 'warn'),
  memory.conflicts_with.length > 0 && badge('Disputed', 'bad'),
  memory.tentative && badge('Tentative', 'warn'),
  memory.always && badge('Always', 'pattern'),
  memory.guard && badge('Guard', 'pattern'),
  memory.scope !== 'project' && badge(capital(memory.scope)),
];

export const codes = (items) => items?.length > 0 && h('.badges', items.map((item) => h('code', item)));

/** Pairs for definitions(), that say when a memory is offered. */
export const occasions = (memory) => [
  ['Applies when', memory.applies_when?.join('\n')],
  ['Triggers', codes(Object.values(memory.triggers).flat().filter(Boolean))],
  ['Only for', memory.agent_type],
];

/** A lesson's content, or '' if that only repeats its title. */
export const bodyOf = (memory) => (memory.content.replace(/\.$/, '') === memory.title ? '' : memory.content);

/** Whether a text says all that another does, apart from marks, spacing and case. */
function repeats(text, part) {
  const plain = (each) => each.toLowerCase().replace(/[*`\s]+|[.…]+$/g, '');
  return plain(text).includes(plain(part));
}

/** All that an agent would be told. A title that was cut from the content is left out, so that nothing is read twice. */
export const lesson = (memory) => h('.stack.tight.lesson',
  !repeats(bodyOf(memory), memory.title) && h('h3', inline(memory.title)),
  blocks(bodyOf(memory)),
  memory.code_example && pre(memory.code_example),
  occasions(memory).some(([, value]) => value) && definitions(...occasions(memory)));

const shortened = (id) => h('code', { title: id }, id.length > 24 ? `${id.slice(0, 13)}…` : id);

/** Whose sighting it was, and where. */
export function witness(seen) {
  const file = seen.source.startsWith(importedFrom) && seen.source.slice(importedFrom.length);
  const known = [
    seen.user_id, file && h('code', file), seen.branch && ['On ', h('code', seen.branch)], seen.commit && h('code', seen.commit.slice(0, 7)),
    seen.session_id && ['Session ', shortened(seen.session_id)], seen.run_id && ['Run ', h('code', seen.run_id)],
  ];
  return facts(...(known.some(Boolean) ? known : [seen.source]), seen.at && when(seen.at));
}

const quotesShown = 2;

/** What a reviewer judges a lesson by. A quote is shown once, and cut short if the lesson already holds it. */
export function evidence(page, memory) {
  const [first] = memory.evidence;
  const isNew = (seen, i) => !memory.evidence.slice(0, i).some((earlier) => repeats(earlier.quote, seen.quote));
  const shown = memory.evidence.filter(isNew).slice(0, quotesShown);
  const more = memory.evidence.length - shown.length;
  const quote = (text) => (repeats(memory.content, text) ? h('blockquote.clamped', preview(text)) : h('blockquote.stack.tight', blocks(text)));
  return [
    memory.status_reason && h('p.notice', capital(memory.status_reason)),
    shown.map((seen) => [seen.quote && quote(seen.quote), witness(seen)]),
    facts(
      memory.source === 'agent' ? bases[memory.basis] : sources[memory.source], !first && memory.contributed_by,
      more > 0 && h('strong', count(more, 'more sighting')), memory.times_used > 0 && h('strong', `Served ${count(memory.times_used, 'time')}`),
      percent(memory.confidence), when(memory.created_at), h('a.open', { href: page.href(`memories/${memory.id}`) }, 'Open')),
  ];
}

/** The sides of a conflict, beside one another. actionsOf gives the buttons of a side, from it and its place. */
export const sideBySide = (page, sides, actionsOf) => h('.sides', sides.map((side, place) => h('.side.stack.tight',
  h('.badges', memoryBadges({ ...side, conflicts_with: [] })),
  lesson(side),
  h('.evidence.stack.tight', evidence(page, side)),
  h('.actions', actionsOf(side, place)))));
