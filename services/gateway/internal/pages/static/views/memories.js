import { addMemory, categories, memoryActions, types } from '../curate.js';
import { fill, h, icon } from '../dom.js';
import { blocks, capital, count, inline, percent, preview, when } from '../format.js';
import { select } from '../forms.js';
import { badge, button, definitions, empty, facts, heading, memoryBadges, memoryLink, note, pre, toast } from '../parts.js';

const pageSize = 24;
const typingPause = 200;
const statuses = ['active', 'withheld', 'stale', 'superseded', 'deleted'];
const sources = { agent: 'From an agent', manual: 'Added by hand', distiller: 'From CI', import: 'Imported' };

function card(page, memory) {
  const body = memory.content.replace(/\.$/, '') === memory.title ? '' : memory.content;
  const text = h('p.clamped', preview(body));
  const more = h('.stack.tight.more', { hidden: true });
  const toggle = button('More', () => {
    const open = more.hidden;
    more.hidden = !open;
    fill(toggle, open ? 'Less' : 'More').ariaExpanded = String(open);
    text.hidden = open;
    fill(more, blocks(body), memory.code_example && pre(memory.code_example), definitions(
      ['Files', memory.affected_files.length > 0 && h('.badges', memory.affected_files.map((file) => h('code', file)))],
      ['Tags', memory.tags.length > 0 && h('.badges', memory.tags.map((tag) => h('a', { href: page.href('memories', { tag }) }, badge(tag))))],
      ['Stored as', memory.path && h('code', memory.path)],
      ['Basis', capital(memory.basis)]));
  }, '.quiet');
  toggle.ariaExpanded = 'false';
  return h('article.panel.memory',
    h('header', h('.badges', memoryBadges(memory)),
      h('span.confidence', { title: 'Confidence' }, h('span.meter', { '--share': memory.confidence }), h('span.unseen', 'Confidence '), percent(memory.confidence))),
    h('h2', memoryLink(page, memory)),
    body && text,
    memory.status_reason && h('p.muted.reason', capital(memory.status_reason)),
    more,
    h('footer', facts(count(memory.times_used, 'use'), sources[memory.source], when(memory.created_at)), h('.actions', toggle, memoryActions(page, memory, '.quiet'))));
}

export default async function memories(page) {
  // The address holds the cursor of every page so far, since a cursor only leads onward.
  let { project, pages = '', ...filter } = page.query;
  const results = h('.stack');
  const announced = h('p.unseen', { role: 'status' });
  let latest = 0;

  async function load() {
    const trail = pages.split('.').filter(Boolean);
    const turn = ++latest;
    const found = await page.api.get('/memories', { ...filter, limit: pageSize, cursor: trail.at(-1) });
    if (turn !== latest) return;
    const link = (label, cursors) => h('a.button', { href: page.href('memories', { ...filter, pages: cursors.join('.') }) }, label);
    const filtered = trail.length > 0 || Object.values(filter).some(Boolean);
    fill(announced, `${count(found.memories.length, 'memory', 'memories')} shown`);
    fill(results,
      found.memories.length > 0 ? h('.cards', found.memories.map((memory) => card(page, memory)))
        : filtered ? empty('No memory matches', h('a', { href: page.href('memories') }, 'Clear the search and filters'))
          : empty('No memories yet', inline('They appear here as agents work. `cairn init` connects them, and `cairn import` reads their past.')),
      (trail.length > 0 || found.next_cursor) && h('nav.paging', { 'aria-label': 'Paging' },
        trail.length > 0 ? link('Newer', trail.slice(0, -1)) : h('span'), note(`Page ${trail.length + 1}`),
        found.next_cursor ? link('Older', [...trail, found.next_cursor]) : h('span')));
  }

  function apply() {
    if (page.signal.aborted) return;
    [filter, pages] = [{ ...filter, ...Object.fromEntries(new FormData(controls)) }, ''];
    history.replaceState(null, '', page.href('memories', filter));
    load().catch((error) => page.signal.aborted || toast(error.message));
  }

  let typing;
  const dropdown = (name, any, options) => select({ name, 'aria-label': capital(name) }, [['', any], ...options], filter[name]);
  const known = new Set([...categories, filter.category].filter(Boolean));
  const category = dropdown('category', 'Any category', [...known].map((name) => [name, name]));
  const controls = h('form.filters', {
    role: 'search',
    onsubmit: (event) => event.preventDefault(),
    oninput: (event) => {
      clearTimeout(typing);
      typing = setTimeout(apply, event.target.name === 'q' ? typingPause : 0);
    },
  },
  h('input', { type: 'search', name: 'q', 'aria-label': 'Search', placeholder: 'Search memories', autocomplete: 'off', value: filter.q }),
  dropdown('type', 'Any type', types), category, dropdown('status', 'Not deleted', statuses));

  await load();
  // Counting takes longer in a large project, so the list does not wait for the team's own categories.
  page.api.get('/stats').then((stats) => category.append(...Object.keys(stats.by_category).filter((name) => !known.has(name)).map((name) => new Option(name))), () => {});

  const add = button([icon('plus'), 'Add memory'], async () => {
    const added = await addMemory(page);
    if (!added) return;
    toast(added.status === 'active' ? 'Added.' : `Added, and ${added.status}: ${added.status_reason}`);
    await page.go(page.href('memories'));
  }, '.primary');
  return [
    heading('Memories', filter.tag ? ['Tagged ', badge(filter.tag), ' ', h('a', { href: page.href('memories') }, 'Show all')] : 'Every lesson, newest first.', page.can('write') && add),
    controls, announced, results,
  ];
}
