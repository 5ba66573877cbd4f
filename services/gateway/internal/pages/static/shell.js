// The frame around every page: the project switcher, the navigation and the account.

import { h, icon } from './dom.js';
import { capital } from './format.js';
import { field, select } from './forms.js';
import { button } from './parts.js';

export const sections = ['home', 'memories', 'activity', 'try', 'review', 'runs', 'sessions', 'admin'];
const themes = ['auto', 'light', 'dark'];

/** Reads a preference, or with a value saves it. A browser may refuse both. */
export function preference(name, value) {
  try {
    return value === undefined ? localStorage.getItem(name) : localStorage.setItem(name, value);
  } catch {
    return null;
  }
}

function themeButton() {
  const root = document.documentElement.dataset;
  const describe = () => (element.title = element.ariaLabel = `Theme: ${root.theme ?? 'auto'}`);
  const element = button(icon('theme'), () => {
    root.theme = themes[(themes.indexOf(root.theme) + 1) % themes.length];
    preference('theme', root.theme);
    describe();
  }, '.quiet.square');
  element.dataset.repeats = '';
  describe();
  return element;
}

export function sidebar(page, projects, signOut) {
  const here = page.name === 'home' ? '' : page.name;
  const names = [...new Set([...projects, page.project])].sort().map((name) => [name, name]);
  const switcher = select({ onchange: () => page.go(page.href(here, { project: switcher.value })) }, names, page.project);
  const leave = button(icon('leave'), signOut, '.quiet.square');
  leave.title = leave.ariaLabel = 'Sign out';
  return [
    h('a.skip', { href: '#main' }, 'Skip to the content'),
    h('a.brand', { href: page.href('') }, h('img', { src: '/ui/cairn.svg', alt: '' }), 'Cairn'),
    field('Project', switcher),
    h('nav', { 'aria-label': 'Pages' }, sections.filter((name) => name !== 'admin' || page.can('administer')).map((name) =>
      h('a', { href: page.href(name === 'home' ? '' : name), 'aria-current': name === page.name && 'page' }, icon(name), capital(name)))),
    h('.account', h('p', h('strong', page.me.name), h('small.muted', capital(page.me.role))), themeButton(), leave),
  ];
}
