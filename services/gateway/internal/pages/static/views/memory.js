import { path } from '../api.js';
import { confidenceChart } from '../charts.js';
import { conflict, decide, memoryActions, sidesOf } from '../curate.js';
import { fill, h } from '../dom.js';
import { capital, count, inline, number, percent, when } from '../format.js';
import { codes, memoryBadges, occasions, witness } from '../lesson.js';
import { badge, definitions, facts, heading, memoryLink, note, panel, pre, table } from '../parts.js';
import { blocks } from '../prose.js';

const tentative = 'Only one session’s narration supports this memory. A search finds it, but it is in no briefing until something confirms it.';

const trusted = globalThis.trustedTypes?.createPolicy('markdown', { createHTML: (html) => html });

/** The one place where a string becomes markup. The server has made it harmless. */
function markdown(html) {
  const element = h('.markdown');
  element.innerHTML = trusted?.createHTML(html) ?? html;
  for (const wide of element.querySelectorAll('table')) {
    const scroller = h('.scroller', { role: 'group', 'aria-label': 'A table', tabindex: 0 });
    wide.replaceWith(scroller);
    scroller.append(wide);
  }
  return element;
}

function diff(text) {
  const lines = text.trimEnd().split('\n');
  const tone = { '+': '.added', '-': '.removed', '@': '.hunk' };
  return h('pre.diff', lines.slice(Math.max(0, lines.findIndex((line) => line.startsWith('@@')))).map((line) => h(`span${tone[line[0]] ?? ''}`, `${line}\n`)));
}

/** A panel that fills once its data has come, and says so if it does not. */
function later(title, data, draw) {
  const body = h('', note('Loading…'));
  data.then((value) => fill(body, draw(value)), (error) => fill(body, note(capital(error.message))));
  return panel(title, body);
}

const commitList = ({ commits }) => !commits.length ? note('It is not in the repository yet.') : h('ul.rows', commits.map((commit) => h('li',
  h('details', h('summary', h('span', commit.subject), facts(h('code', commit.commit.slice(0, 7)), commit.author, when(commit.time))), diff(commit.diff)))));

const evidenceList = (evidence) => !evidence.length ? note('None: this memory was entered directly.') : h('ul.rows', evidence.map((seen) => h('li',
  seen.quote ? h('blockquote.stack.tight', blocks(seen.quote)) : note('No quote was kept.'),
  witness(seen))));

const servedList = ({ served, served_sessions: total }) => !served.length ? note('Nobody has been shown it yet.') : [
  table('Sessions that were shown it', ['Who', 'Asked', 'Times', 'Last'], served.map((shown) => [
    [shown.user_id || 'Nobody named', facts(shown.agent_type, shown.session_id && h('code', shown.session_id))], shown.query || '–', number(shown.times), when(shown.last_at)])),
  total > served.length && note(`The latest ${served.length} of ${count(total, 'session')}.`),
];

function entities(page, memory, names) {
  const named = h('', { 'aria-live': 'polite' });
  const chips = (list) => h('.badges', list.map((name) => h('button.chip', { type: 'button', onclick: () => open(name) }, name)));
  const open = (name) => page.api.get(path`/entities/${name}`, { limit: 10 }).then((entity) => {
    const others = entity.memories.filter((other) => other.id !== memory.id);
    fill(named, h('.stack', h('h3', h('code', name)),
      others.length ? h('ul.rows', others.map((other) => h('li', memoryLink(page, other)))) : note('No other memory names it.'),
      entity.related.length > 0 && [note('Often named with'), chips(entity.related.slice(0, 8).map((related) => related.name))]));
  }, (error) => fill(named, note(capital(error.message))));
  return names.length ? h('.stack', chips(names), named) : note('It names no file, symbol or package.');
}

async function relations(page, { memory, supersedes }) {
  const find = async (ids) => (await Promise.all(ids.filter(Boolean).map((id) => page.api.get(path`/memories/${id}`).catch(() => null)))).filter(Boolean);
  const groups = [['Superseded by', await find([memory.superseded_by])], ['Supersedes', supersedes]];
  return groups.map(([title, others]) => others.length > 0 && panel(title, h('ul.rows', others.map((other) => h('li', memoryLink(page, other))))));
}

function details(memory, why) {
  const [first = {}] = why.evidence;
  const people = new Set([first.user_id, memory.contributed_by].filter(Boolean));
  return definitions(
    ['Source', capital(memory.source)], ['Basis', capital(memory.basis)], ['Taught by', [...people].join(', through ')],
    ['On branch', first.branch && h('code', first.branch)], ['At commit', first.commit && h('code', first.commit.slice(0, 10))],
    ['Uses', number(memory.times_used)], ['Votes', `${why.likes} up, ${why.dislikes} down`], ['Quality', percent(memory.quality)],
    ['Learnt', when(memory.created_at)], ['Tags', memory.tags.length > 0 && h('.badges', memory.tags.map((tag) => badge(tag)))],
    ['Files', codes(memory.affected_files)], ...occasions(memory),
    ['Id', h('code', memory.id)], ['Stored as', memory.path && h('code', memory.path)]);
}

export default async function memoryPage(page) {
  const route = `/memories/${page.id}`;
  const [why, rendered] = await Promise.all([page.api.get(`${route}/why`), page.api.get(`${route}/rendered`)]);
  const { memory } = why;
  const sides = await sidesOf(page, memory);
  const list = page.kept('list') ?? { name: 'Memories', href: page.href('memories') };
  const settle = (done, verdict) => decide(page, done, verdict, page.refresh);
  const meaning = memory.status === 'proposed' ? 'It waits for a reviewer’s approval.' : capital(memory.status_reason ?? '');
  return [
    h('a.back', { href: list.href }, `← ${list.name}`),
    heading(inline(memory.title), h('span.badges', memoryBadges(memory)), memoryActions(page, memory, { redraw: page.refresh })),
    memory.status !== 'active' && h('p.notice', `This memory is ${memory.status}, so it is not served. `, meaning),
    memory.status === 'active' && memory.tentative && h('p.notice', tentative),
    sides.length > 1 && panel('In conflict', conflict(page, sides, settle)),
    h('.columns',
      h('.stack',
        panel('Lesson', [markdown(rendered.html), memory.code_example && pre(memory.code_example)]),
        await relations(page, why),
        panel('Evidence', evidenceList(why.evidence)),
        memory.path && later('Git history', page.api.get(`${route}/commits`), commitList),
        panel('Who was shown it', servedList(why))),
      h('.stack',
        panel('Confidence', [
          confidenceChart(why.audit, memory.confidence),
          h('ul.rows.audit', why.audit.toReversed().map((entry) =>
            h('li', h('span', capital(entry.action), h('b', percent(entry.confidence))), facts(entry.actor, entry.detail, when(entry.at))))),
        ], h('strong', percent(memory.confidence))),
        panel('Details', details(memory, why)),
        panel('Related entities', entities(page, memory, rendered.entities)))),
  ];
}
