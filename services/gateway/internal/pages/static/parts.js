// The pieces that several pages are made of.

import { fill, h } from './dom.js';
import { capital, inline } from './format.js';

export const heading = (title, subtitle, ...actions) =>
  h('header.heading', h('', h('h1', { tabindex: -1 }, title), subtitle && h('p.muted', subtitle)), h('.actions', actions));

export const panel = (title, body, ...actions) => h('section.panel', h('header', h('h2', title), h('.actions', actions)), body);

export const badge = (text, tone = 'plain') => h('span.badge', { 'data-tone': tone }, text);

export const empty = (title, ...help) => h('.empty', h('img', { src: '/ui/cairn.svg', alt: '' }), h('h2', title), h('p.muted', help));

export const note = (...text) => h('p.muted', text);

/** Joins short facts with dots. */
export const facts = (...items) => h('ul.facts', items.filter(Boolean).map((item) => h('li', item)));

export const definitions = (...pairs) =>
  h('dl.definitions', pairs.filter(([, value]) => value).map(([term, value]) => [h('dt', term), h('dd', value)]));

export const pre = (text) => h('pre', text);

export const table = (label, columns, rows) =>
  h('.scroller', { role: 'group', 'aria-label': label, tabindex: 0 },
    h('table', h('thead', h('tr', columns.map((name) => h('th', { scope: 'col' }, name || h('span.unseen', 'Actions'))))),
      h('tbody', rows.map((cells) => h('tr', cells.map((cell) => h('td', cell)))))));

export const stat = (label, value, detail, href) =>
  h(href ? 'a.stat' : '.stat', { href }, h('span.muted', label), h('strong', value), detail && h('small.muted', detail));

/**
 * A short notice, in place of the one before. It never takes the focus. One that offers an action stays for a while longer,
 * and none leaves while it is being used.
 */
export function toast(message, action) {
  const dismiss = h('button.quiet', { 'aria-label': 'Dismiss', onclick: () => notice.remove() }, '×');
  const notice = h('.toast', h('span', capital(message)), action, dismiss);
  const leave = () => (notice.matches(':hover, :focus-within') ? setTimeout(leave, 2000) : notice.remove());
  setTimeout(leave, action ? 30_000 : 6000);
  fill(document.getElementById('toasts'), notice);
  return notice;
}

/** Tells of an error, unless it is only that the page has been left. */
export function failed(error) {
  if (error.name !== 'AbortError') toast(error.message).classList.add('failed');
}

/** A button that is busy while its action runs, and reports the action's failure. */
export function button(label, action, kind = '') {
  const element = h(`button${kind}`, { type: 'button', onclick: async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = 'true';
    try {
      await action();
    } catch (error) {
      failed(error);
    }
    element.ariaBusy = null;
  } }, label);
  return element;
}

/** Text to be copied. Browsers give no clipboard to a page on plain HTTP, except on localhost. */
export const copyable = (text) => h('.copyable', h('code', text), navigator.clipboard && button('Copy', async () => {
  await navigator.clipboard.writeText(text);
  toast('Copied.');
}, '.quiet'));

export const commands = (...steps) => h('ol.commands', steps.map(([purpose, command]) => h('li', h('p', purpose), copyable(command))));

export const memoryLink = (page, memory) => h('a', { href: page.href(`memories/${encodeURIComponent(memory.id)}`) }, inline(memory.title));
