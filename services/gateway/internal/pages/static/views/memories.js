import { path } from '../api.js';
import { memoryActions, undoButton } from '../curate.js';
import { ask } from '../dialog.js';
import { fill, focusedIn, focusOn, h, icon } from '../dom.js';
import { addMemory, categories, redactionNote, types } from '../entry.js';
import { dropdown, filterForm, toQuery, triageControls } from '../filters.js';
import { capital, count, inline, number, percent, when } from '../format.js';
import { bodyOf, codes, memoryBadges, occasions, sources } from '../lesson.js';
import { badge, button, copyable, definitions, empty, facts, heading, memoryLink, note, pre, toast } from '../parts.js';
import { blocks, preview } from '../prose.js';

const pageSize = 24;
const maxOpened = 100;
const statuses = ['active', 'proposed', 'withheld', 'stale', 'superseded', 'deleted'];

const details = (page, memory) => h('.stack.tight.more', blocks(bodyOf(memory)), memory.code_example && pre(memory.code_example), definitions(
  ...occasions(memory),
  ['Files', codes(memory.affected_files)],
  ['Tags', memory.tags.length > 0 && h('.badges', memory.tags.map((tag) => h('a', { href: page.href('memories', { tag }) }, badge(tag))))],
  ['Stored as', memory.path && h('code', memory.path)],
  ['Basis', capital(memory.basis)]));

/** Cards that are redrawn one at a time and never move, so that a change disturbs nothing else on the page. */
function cards(page, listed) {
  const opened = new Set(page.kept('opened'));
  const elements = new Map();

  function replace(id, next) {
    const old = elements.get(id);
    const focused = focusedIn(old);
    old.replaceWith(next);
    elements.set(id, next);
    if (focused && !focusOn(next, focused)) next.focus({ preventScroll: true });
  }

  const read = (id) => page.api.get(path`/memories/${id}`);

  /** Redraws the other sides of a memory's conflicts, which a verdict on it may have changed. */
  async function redrawRivals(ids) {
    for (const id of new Set(ids)) if (elements.get(id)?.matches('.memory')) replace(id, card(await read(id)));
  }

  async function redraw(memory) {
    if (page.signal.aborted) return page.refresh();
    const latest = await read(memory.id);
    replace(memory.id, card(latest));
    return redrawRivals([...memory.conflicts_with, ...latest.conflicts_with]);
  }

  function showDeleted(memory, changed) {
    const height = `${elements.get(memory.id).offsetHeight}px`;
    replace(memory.id, h('article.panel.gone', { tabindex: -1, 'data-key': memory.id, '--height': height },
      h('.spread', h('p', { role: 'status' }, 'Deleted ', memoryLink(page, memory)), undoButton(page, changed, () => redraw(memory)))));
    return redrawRivals(memory.conflicts_with);
  }

  function card(memory) {
    const open = opened.has(memory.id);
    const toggle = button(open ? 'Less' : 'More', () => {
      if (!opened.delete(memory.id)) opened.add(memory.id);
      page.keep('opened', [...opened].slice(-maxOpened));
      replace(memory.id, card(memory));
      elements.get(memory.id).querySelector('[aria-expanded]').focus({ preventScroll: true });
    }, '.quiet');
    toggle.ariaExpanded = String(open);
    const onDeleted = (changed) => showDeleted(memory, changed);
    const actions = memoryActions(page, memory, { kind: '.quiet', redraw: () => redraw(memory), onDeleted });
    const meter = h('span.meter', { '--share': memory.confidence });
    return h('article.panel.memory', { tabindex: -1, 'data-key': memory.id },
      h('header', h('.badges', memoryBadges(memory)),
        h('span.confidence', { title: 'Confidence' }, meter, h('span.unseen', 'Confidence '), percent(memory.confidence))),
      h('h2', memoryLink(page, memory)),
      open ? details(page, memory) : bodyOf(memory) && h('p.clamped', preview(memory.content)),
      memory.status_reason && h('p.muted.reason', capital(memory.status_reason)),
      h('footer', facts(count(memory.times_used, 'use'), sources[memory.source], when(memory.created_at)), h('.actions', toggle, actions)));
  }

  for (const memory of listed) elements.set(memory.id, card(memory));
  return h('.cards', [...elements.values()]);
}

function tellMerged(page, sent, memory) {
  const exampleLeftOut = sent.code_example?.trim() && sent.code_example.trim() !== memory.code_example?.trim();
  return ask({
    title: 'Merged with an existing memory', confirm: 'Done', cancel: null,
    fields: [
      h('p', 'Its title and content were the same, so no second one was added: ', memoryLink(page, memory), redactionNote(sent, memory)),
      exampleLeftOut && [note('It keeps its own code example. Edit it if yours is better:'), copyable(sent.code_example)],
    ],
  });
}

async function add(page) {
  const { sent, memory } = await addMemory(page) ?? {};
  if (!memory) return;
  await page.refresh();
  if (memory.merged) return tellMerged(page, sent, memory);
  const held = memory.status === 'active' ? '' : ` It is ${memory.status}, so it is not served yet.`;
  const link = h('a', { href: page.href(`memories/${memory.id}`) }, 'Open');
  toast(`Added.${held}${redactionNote(sent, memory)}`, link);
}

export default async function memories(page) {
  // The address holds the cursor of every page so far, since a cursor only leads onward.
  let { project, pages = '', ...filter } = page.query;
  const results = h('.stack');
  let latest = 0;

  async function load() {
    const trail = pages.split('.').filter(Boolean);
    const turn = ++latest;
    page.keep('list', { name: 'Memories', href: page.href('memories', { ...filter, pages }) }, 'memories');
    const found = await page.api.get('/memories', { ...toQuery(filter), limit: pageSize, cursor: trail.at(-1) });
    if (turn !== latest) return;
    const paged = trail.length > 0 || found.next_cursor;
    const total = h('p.muted.total', { role: 'status' }, paged ? 'Counting…' : count(found.memories.length, 'memory', 'memories'));
    // Counting takes longer in a large project, so the list does not wait for it.
    if (paged) {
      page.api.get('/memories', { ...toQuery(filter), limit: 1, count: true }).then(
        (all) => fill(total, `${count(all.total, 'memory', 'memories')}, on ${count(Math.ceil(all.total / pageSize), 'page')}`),
        () => fill(total, 'They could not be counted.'));
    }
    const link = (label, cursors) => h('a.button', { href: page.href('memories', { ...filter, pages: cursors.join('.') }) }, label);
    const filtered = trail.length > 0 || Object.values(filter).some(Boolean);
    const none = filtered
      ? empty('No memory matches', h('a', { href: page.href('memories') }, 'Clear the search and filters'))
      : empty('No memories yet', inline('They appear here as agents work. `cairn init` connects them, and `cairn import` reads their past.'));
    fill(results, total, found.memories.length > 0 ? cards(page, found.memories) : none, paged && h('nav.paging', { 'aria-label': 'Paging' },
      trail.length > 0 ? link('Newer', trail.slice(0, -1)) : h('span'), note(`Page ${number(trail.length + 1)}`),
      found.next_cursor ? link('Older', [...trail, found.next_cursor]) : h('span')));
  }

  const known = new Set([...categories, filter.category].filter(Boolean));
  const category = dropdown(filter, 'category', 'Any category', [...known].map((name) => [name, name]));
  const placeholder = 'Search by words, a "phrase", a path or an id';
  const controls = filterForm(page, [
    h('input', { type: 'search', name: 'q', 'aria-label': 'Search', placeholder, autocomplete: 'off', value: filter.q }),
    dropdown(filter, 'type', 'Any type', types), category, dropdown(filter, 'status', 'Not deleted', statuses), triageControls(filter),
  ], results, (values) => {
    [filter, pages] = [{ ...filter, ...values }, ''];
    page.replaceAddress(page.href('memories', filter));
    return load();
  });

  await load();
  const addOwnCategories = (stats) => category.append(...Object.keys(stats.by_category).filter((name) => !known.has(name)).map((name) => new Option(name)));
  page.api.get('/stats').then(addOwnCategories, () => {});
  const tagged = filter.tag && ['Tagged ', badge(filter.tag), ' ', h('a', { href: page.href('memories') }, 'Show all')];
  return [
    heading('Memories', tagged || 'Every lesson, newest first.', page.can('write') && button([icon('plus'), 'Add memory'], () => add(page), '.primary')),
    controls, results,
  ];
}
