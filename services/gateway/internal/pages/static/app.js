// Signs in, and draws the page that the address names. A view is an async function from a page to its elements.

import { call, connection, projectAPI, queryString } from './api.js';
import { closeDialogs, forgetDrafts } from './dialog.js';
import { fill, focusedIn, focusOn, h, refill } from './dom.js';
import { capital } from './format.js';
import { forgetAll, keep, kept } from './kept.js';
import { button, empty, heading, toast } from './parts.js';
import { preference, sections, sidebar } from './shell.js';
import { signIn } from './views/signin.js';

const roles = ['reader', 'writer', 'reviewer', 'admin'];
const leastRole = { write: 'writer', curate: 'reviewer', 'memory_feedback:review': 'reviewer' };
const checkInEvery = 10_000;
// This stands in until the server knows of a project.
const noProject = 'default';

const app = document.getElementById('app');
const side = h('header.sidebar');
const main = h('main', { id: 'main', tabindex: -1 });
let me = null;
let projects = [];
let shown = new AbortController();
let shownAddress;
// While the page shows an error in place of its content, this tries again.
let retry = null;

const address = () => location.pathname + location.search;
const placeKey = (of) => [me.name, 'place', of];

/** Notes the scroll position and the focus of the page that is being left. */
function keepPlace() {
  if (me && shownAddress) keep(placeKey(shownAddress), { scroll: scrollY, focus: focusedIn(main), top: topOf(document.activeElement) });
}

const topOf = (element) => element.getBoundingClientRect().top;

/** Puts a control back where it was on the screen, since entries above it may have come or gone. */
function keepOnScreenAt(control, top) {
  if (top >= 0 && top < innerHeight) scrollBy(0, topOf(control) - top);
}

function replaceAddress(next) {
  history.replaceState(null, '', next);
  shownAddress = address();
}

function newPage(signal) {
  const [name, id] = location.pathname.slice('/ui/'.length).split('/');
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const project = query.project || projects.find((known) => known === preference('project')) || projects[0] || noProject;
  const user = me.name;
  return {
    name: name || 'home', id, query, project, me, signal, go, replaceAddress,
    /** What this tab remembers of a section of the project: by default, of the one that is open. */
    kept: (what, section = name) => kept([user, project, section, what]),
    keep: (what, value, section = name) => keep([user, project, section, what], value),
    api: projectAPI(project, signal),
    can: (permission) => roles.indexOf(me.role) >= roles.indexOf(leastRole[permission] ?? 'admin') || me.permissions.includes(permission),
    href: (path, more) => `/ui/${path}${queryString({ project, ...more })}`,
    refresh: () => draw({ inPlace: true }),
    /** Repeats a read while the page is open and can be seen. A failure waits for the next time. */
    every(milliseconds, read) {
      const repeat = () => setTimeout(async () => {
        if (signal.aborted) return;
        if (!document.hidden) await read().catch(() => {});
        repeat();
      }, milliseconds);
      repeat();
    },
  };
}

async function content(page) {
  if (!sections.includes(page.name)) return [heading('Not found'), empty('There is no such page', h('a', { href: page.href('') }, 'Go to Home'))];
  const view = await import(`./views/${page.name === 'memories' && page.id ? 'memory' : page.name}.js`);
  return view.default(page);
}

/** Draws the page at the address. In place, it keeps the scroll position and the focus; returning, it puts them back. */
async function draw({ inPlace = false, returning = false } = {}) {
  if (!me) return;
  if (!inPlace) closeDialogs();
  shown.abort();
  shown = new AbortController();
  const page = newPage(shown.signal);
  replaceAddress(page.query.project ? address() + location.hash : location.pathname + queryString({ project: page.project, ...page.query }));
  preference('project', page.project);
  main.ariaBusy = 'true';
  let elements;
  retry = null;
  try {
    elements = await content(page);
  } catch (error) {
    if (page.signal.aborted) return;
    // A module that failed to load stays failed until the page is loaded afresh.
    retry = error instanceof TypeError ? () => location.reload() : () => draw({ returning });
    elements = [heading(capital(page.name)), empty('This page could not be loaded', capital(error.message), h('br'), button('Try again', retry))];
  }
  if (page.signal.aborted) return;

  const first = !main.isConnected;
  const switching = document.activeElement?.matches('.sidebar select');
  const focusedInSide = focusedIn(side);
  const hadFocus = main.contains(document.activeElement);
  fill(side, sidebar(page, projects, signOut));
  let focusKept = false;
  if (inPlace) focusKept = refill(main, elements) || !hadFocus;
  else fill(main, elements);
  main.ariaBusy = null;
  if (first) fill(app, side, main);
  document.title = `${main.querySelector('h1').textContent} · ${page.project} · Cairn`;
  if (inPlace || switching) focusOn(side, focusedInSide);
  const place = returning ? kept(placeKey(shownAddress)) : undefined;
  if (!inPlace) scrollTo(0, place?.scroll ?? 0);
  if (focusKept || switching) return;
  if (focusOn(main, place?.focus)) return keepOnScreenAt(document.activeElement, place.top);
  const start = (!inPlace && main.querySelector('[autofocus]')) || (!first && main.querySelector('h1'));
  if (start) start.focus({ preventScroll: true });
}

function go(next, options) {
  keepPlace();
  if (next !== address()) history.pushState(null, '', next);
  return draw(options);
}

async function loadProjects() {
  const known = (await call('GET', '/v1/projects')).projects.map((project) => project.name);
  projects = known.length ? known : me.projects.filter((name) => name !== '*');
}

// This finds new projects, and notices a lost connection or an ended sign-in on a page that is standing still.
async function checkIn() {
  const before = projects;
  await loadProjects();
  if (!me || String(projects) === String(before)) return;
  const page = newPage();
  if (!before.length && page.name === 'home' && page.project === noProject) await go(page.href('', { project: projects[0] }));
  else fill(side, sidebar(page, projects, signOut));
}

async function enter(token, suggested) {
  me = token;
  await loadProjects();
  // A link names the project of the folder that it was made in, which may be no project at all.
  if (projects.includes(suggested)) history.replaceState(null, '', location.pathname + queryString({ project: suggested }));
  await draw({ returning: performance.getEntriesByType('navigation')[0]?.type !== 'navigate' });
}

function showSignIn(reason) {
  keepPlace();
  me = null;
  shown.abort();
  closeDialogs();
  fill(document.getElementById('toasts'));
  document.title = 'Sign in · Cairn';
  fill(app, signIn(reason, enter)).querySelector('input').focus();
}

async function signOut() {
  await call('DELETE', '/v1/sign-in');
  showSignIn();
  forgetAll();
  forgetDrafts();
}

async function start() {
  const link = new URLSearchParams(location.hash.slice(1));
  let refusal;
  try {
    if (link.has('sign-in')) {
      history.replaceState(null, '', location.pathname);
      await call('POST', '/v1/sign-in', { code: link.get('sign-in') }).catch((error) => (refusal = error.message));
    }
    const { token } = await call('GET', '/v1/sign-in');
    if (token && refusal) toast(`That link no longer works. You are still signed in as ${token.name}.`);
    await (token ? enter(token, link.get('project')) : showSignIn(refusal));
  } catch (error) {
    showSignIn(error.message);
    retry = start;
  }
}

// The first click of a double click may have changed the page, so that the second would land on something else.
document.addEventListener('click', (event) => {
  const control = event.composedPath().find((node) => node.matches?.('a, button'));
  if (event.detail < 2 || !control || control.matches('[data-repeats]')) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
document.addEventListener('click', (event) => {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  if (!link || event.defaultPrevented || link.target || link.hash || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  if (link.origin !== location.origin || !/^\/ui\/[^.]*$/.test(link.pathname)) return;
  event.preventDefault();
  go(link.pathname + link.search, { returning: link.matches('.back') });
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || !me || document.querySelector('dialog') || event.composedPath()[0].matches?.('input, textarea, select')) return;
  event.preventDefault();
  const search = () => main.querySelector('[type=search]');
  if (search()) search().focus();
  else go(newPage().href('memories')).then(() => search()?.focus());
});
addEventListener('popstate', () => {
  if (location.hash.startsWith('#sign-in=')) start();
  else if (!location.hash || address() !== shownAddress) {
    keepPlace();
    draw({ returning: true });
  }
});
addEventListener('pagehide', keepPlace);
// The browser would scroll before the page has its content.
history.scrollRestoration = 'manual';

const banner = document.getElementById('connection');
connection.addEventListener('lost', () => fill(banner, 'The connection to Cairn is lost. Reconnecting…'));
connection.addEventListener('back', () => {
  fill(banner);
  retry?.();
});
connection.addEventListener('refused', () => me && showSignIn('Your sign-in has ended.'));
setInterval(() => me && !document.hidden && checkIn().catch(() => {}), checkInEvery);

start();
