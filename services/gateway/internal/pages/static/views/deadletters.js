// The Admin page's dead letters, a few at a time.

import { path } from '../api.js';
import { ask } from '../dialog.js';
import { h } from '../dom.js';
import { capital, count, when } from '../format.js';
import { button, facts, note, pre, toast } from '../parts.js';

const pageSize = 5;
const largestPage = 200;

const retry = (page, letter) => page.api.post(path`/v1/dead-letters/${letter.id}/retry`);
const discard = (page, letter) => page.api.delete(path`/v1/dead-letters/${letter.id}`);

/** The ids are gathered before anything is done, since a retry that fails again makes a new letter. */
async function allLetters(page) {
  const all = [];
  for (let more = true; more;) {
    const { dead_letters: letters } = await page.api.get('/v1/dead-letters', { after: all.at(-1)?.id, limit: largestPage });
    all.push(...letters.map(({ id }) => ({ id })));
    more = letters.length === largestPage;
  }
  return all;
}

async function forEach(page, letters, act) {
  for (const letter of letters) await act(page, letter).catch((error) => error.status === 404 || Promise.reject(error));
}

/** Returns what reads one page of them and what draws it. refresh is called after any change. */
export function deadLetters(page, refresh) {
  /** The id that each page so far starts after. */
  const trail = [];

  async function read() {
    const [status, { dead_letters: letters }] = await Promise.all([
      page.api.get('/v1/status').catch(() => ({})),
      page.api.get('/v1/dead-letters', { after: trail.at(-1), limit: pageSize + 1 }),
    ]);
    if (!letters.length && trail.pop()) return read();
    return { total: status.dead_letters, letters: letters.slice(0, pageSize), more: letters.length > pageSize, depth: trail.length };
  }

  const retrying = (label, chosen) => button(label, async () => {
    const letters = await chosen();
    await forEach(page, letters, retry);
    toast(`Sent ${count(letters.length, 'event')} round again. Any that fails again returns to this list.`);
    await refresh();
  });

  const discarding = (label, chosen) => button(label, async () => {
    const letters = await chosen();
    const what = count(letters.length, 'event');
    const fields = h('p', 'Nothing will be learnt from what is discarded, and it cannot be brought back.');
    const submit = () => forEach(page, letters, discard);
    if (await ask({ title: `Discard ${what}?`, confirm: 'Discard', danger: true, fields, submit })) toast(`Discarded ${what}.`);
    await refresh();
  }, '.danger');

  const turning = (label, turn) => button(label, () => {
    turn();
    return refresh();
  });

  const row = (letter) => h('li.stack.tight', { 'data-key': letter.id },
    h('.spread', h('p.text', capital(letter.reason)), h('.actions', retrying('Retry', () => [letter]), discarding('Discard', () => [letter]))),
    facts(letter.project, letter.consumer, letter.event_id && h('code', letter.event_id), when(letter.created_at)),
    h('details', h('summary', 'Payload'), pre(letter.payload)));

  function draw({ total, letters, more, depth }) {
    if (!letters.length) return note('None. Every event has been handled.');
    const all = () => allLetters(page);
    return h('.stack',
      (letters.length > 1 || depth > 0) && h('.spread',
        note(total ? `${count(total, 'event')}, oldest first.` : 'Oldest first.'), h('.actions', retrying('Retry all', all), discarding('Discard all', all))),
      h('ul.rows', letters.map(row)),
      (more || depth > 0) && h('nav.paging', { 'aria-label': 'Pages of dead letters' },
        depth > 0 ? turning('Older', () => trail.pop()) : h('span'), note(`Page ${depth + 1}`),
        more ? turning('Newer', () => trail.push(letters.at(-1).id)) : h('span')));
  }

  return { read, draw };
}
