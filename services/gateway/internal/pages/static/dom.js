// Builds elements. A string is always a text node, so stored text cannot become markup.

const present = (child) => child !== null && child !== undefined && child !== false && child !== '';

/** Replaces an element's children, leaving out null, undefined, false and ''. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

function build(element, classes, children) {
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name.startsWith('--')) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, '');
    else if (value === '' || present(value)) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** h('a.button', {href, onclick, '--size': '3px'}, ...children); the attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElement(tag || 'div'), classes, children);
}

/** h, for SVG. */
export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, children);
}

/** Names a control by what it says and what it is in, so that its like can be found after a redraw. */
function nameOf(control) {
  const within = control.closest('[data-key]')?.dataset.key;
  return JSON.stringify([within, control.tagName, control.getAttribute('href') ?? control.ariaLabel ?? control.textContent]);
}

/** The name of the control that has the focus inside an element, for focusOn. */
export const focusedIn = (element) => (element.contains(document.activeElement) ? nameOf(document.activeElement) : undefined);

/** Gives the focus to the control of that name, and reports whether there is one. */
export function focusOn(element, name) {
  const control = name && [...element.querySelectorAll('a, button, summary, select, [tabindex]')].find((each) => nameOf(each) === name);
  control?.focus({ preventScroll: true });
  return Boolean(control);
}

/** fill, leaving open what was open, and the focus on the control that had it. It reports whether the focus was kept. */
export function refill(element, ...children) {
  const summaries = () => [...element.querySelectorAll('details > summary')];
  const opened = new Set(summaries().filter((summary) => summary.parentElement.open).map(nameOf));
  const focused = focusedIn(element);
  fill(element, children);
  for (const summary of summaries()) summary.parentElement.open ||= opened.has(nameOf(summary));
  return focusOn(element, focused);
}

/** Redraws an element if its data has changed. */
export function redraw(element, data, draw) {
  const state = JSON.stringify(data);
  if (element.drawn === state) return;
  element.drawn = state;
  refill(element, draw(data));
}

const icons = {
  home: 'M4 11l8-7 8 7v8a1 1 0 0 1-1 1h-4v-6H9v6H5a1 1 0 0 1-1-1z',
  memories: 'M12 4l9 4.5-9 4.5-9-4.5zM3 12.5l9 4.5 9-4.5M3 16.5l9 4.5 9-4.5',
  activity: 'M3 12h4l3-7 4 14 3-7h4',
  try: 'M4 5h16v11h-9l-4 4v-4H4zM9 8.5l2 2-2 2M13 12.5h3',
  review: 'M5 21V4h13l-2.5 4.5L18 13H5',
  runs: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM10 8.5l5.5 3.5-5.5 3.5z',
  sessions: 'M4 6.5l1.5 1.5 3-3M4 13.5l1.5 1.5 3-3M12 7h8M12 14h8M12 20h8M5 20h2',
  admin: 'M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  plus: 'M12 5v14M5 12h14',
  theme: 'M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 4v16M12 9h7M12 15h7M12 12h8',
  leave: 'M10 4H5v16h5M15 8l4 4-4 4M19 12H9',
};

export const icon = (name) => svg('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: icons[name] }));
