// The filters of the Memories list and of the inbox. Their values are kept in the address.

import { connection } from './api.js';
import { fill, h } from './dom.js';
import { capital } from './format.js';
import { checkbox, select } from './forms.js';
import { sources } from './lesson.js';
import { button, empty } from './parts.js';

const typingPause = 200;
const ages = [
  ['newer-1d', 'Past day'], ['newer-7d', 'Past week'], ['newer-30d', 'Past month'],
  ['older-7d', 'Over a week old'], ['older-30d', 'Over a month old'], ['older-90d', 'Over 3 months old'],
];

/** A value from the address that is not among the options is added to them, so that the control never misleads. */
export function dropdown(filter, name, any, options) {
  const element = select({ name, 'aria-label': capital(name) }, [['', any], ...options], filter[name]);
  if (element.selectedIndex < 0) element.append(new Option(filter[name], filter[name], true, true));
  return element;
}

/** The filters that both pages have. */
export const triageControls = (filter) => [
  dropdown(filter, 'source', 'Any source', Object.entries(sources)),
  dropdown(filter, 'age', 'Any age', ages),
  checkbox('Unverified', 'unverified', Boolean(filter.unverified)),
  checkbox('Tentative', 'tentative', Boolean(filter.tentative)),
];

/** A filter as the server takes it. */
export function toQuery({ age = '', unverified, tentative, ...rest }) {
  const [side, length] = age.split('-');
  return { ...rest, [`${side}_than`]: length, unverified: Boolean(unverified), tentative: Boolean(tentative) };
}

/**
 * A form that calls apply with its values whenever they change. If that fails, the results that it would have replaced make
 * way for the reason, since they are not what the filters now say, and it is tried again when the connection is back.
 */
export function filterForm(page, controls, results, apply) {
  let typing;
  let failed = false;
  let latest = 0;

  async function run() {
    if (page.signal.aborted) return;
    const turn = ++latest;
    const blank = Object.fromEntries([...element.elements].map((input) => [input.name, '']));
    failed = false;
    results.ariaBusy = 'true';
    try {
      await apply({ ...blank, ...Object.fromEntries(new FormData(element)) });
    } catch (error) {
      if (turn !== latest || page.signal.aborted) return;
      failed = true;
      fill(results, empty('These filters could not be applied', capital(error.message), h('br'), button('Try again', run)));
    }
    if (turn === latest) results.ariaBusy = null;
  }

  const element = h('form.filters', {
    role: 'search',
    onsubmit: (event) => event.preventDefault(),
    oninput: (event) => {
      clearTimeout(typing);
      typing = setTimeout(run, event.target.type === 'search' ? typingPause : 0);
    },
  }, controls);
  connection.addEventListener('back', () => failed && run(), { signal: page.signal });
  return element;
}
