// The buttons on a memory, in the list and on its own page.

import { path } from './api.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { editMemory, redactionNote } from './entry.js';
import { sideBySide } from './lesson.js';
import { button, failed, note, toast } from './parts.js';
import { Changed, isOwnEntry, keep, keepAll, keepOnly, mayEdit, mayJudge, reject, undo } from './verdicts.js';

/** Resolves to a memory and those that it conflicts with. */
export async function sidesOf(page, memory) {
  const unlessHidden = (error) => (error.status === 404 ? null : Promise.reject(error));
  const rivals = await Promise.all(memory.conflicts_with.map((id) => page.api.get(path`/memories/${id}`).catch(unlessHidden)));
  return [memory, ...rivals.filter(Boolean)];
}

export const allHold = (sides) => (sides.length > 2 ? 'All hold' : 'Both hold');

/** A conflict side by side. Each button calls choose with what to say afterwards, and the verdict to give. */
export function conflict(page, sides, choose) {
  const judge = sides.every((side) => mayJudge(page, side));
  const keepSide = (side) => () => choose(`Kept “${side.title}”, in place of what it disagreed with.`, () => keepOnly(page, side, sides));
  const keepEach = () => choose('Verified. They no longer count as a conflict.', () => keepAll(page, sides));
  return h('.stack',
    sideBySide(page, sides, (side) => judge && button('Keep this one', keepSide(side))),
    judge ? h('.actions.end', button(allHold(sides), keepEach)) : note('A reviewer can settle this.'));
}

/** Gives a verdict, has redraw show what it left, and offers to undo it. */
export async function decide(page, done, verdict, redraw) {
  try {
    const changed = await verdict();
    toast(done, undoButton(page, changed, redraw));
  } catch (error) {
    if (!(error instanceof Changed)) throw error;
    failed(error);
  }
  await redraw();
}

export const undoButton = (page, changed, redraw) => button('Undo', async () => {
  await undo(page, changed);
  toast('Undone.');
  await redraw();
});

async function verify(page, memory, redraw) {
  const sides = await sidesOf(page, memory);
  const done = memory.status === 'proposed' ? 'Approved and verified.' : 'Verified.';
  if (sides.length === 1) return decide(page, done, () => keep(page, memory), redraw);
  let chosen;
  const fields = conflict(page, sides, (...choice) => {
    chosen = choice;
    fields.closest('dialog').close();
  });
  await ask({ title: 'These disagree. Which is right?', wide: true, fields });
  if (chosen) await decide(page, ...chosen, redraw);
}

async function edit(page, memory, redraw) {
  const edited = await editMemory(page, memory);
  if (edited?.sent) toast(`Saved.${redactionNote(edited.sent, edited.memory)}`, undoButton(page, [edited.memory], redraw));
  // Even a cancelled edit may have found that the memory has changed, unless it was the page's closing that cancelled it.
  if (edited || !page.signal.aborted) await redraw();
}

async function restore(page, memory, redraw) {
  const { status } = await page.api.post(path`/memories/${memory.id}/restore`);
  toast(status === 'active' ? 'Restored.' : `Restored as ${status}.`);
  await redraw();
}

/**
 * The buttons that the signed-in person may use on a memory. redraw shows it as it then is.
 * After a deletion, onDeleted is given what undoes it, and is called instead.
 */
export function memoryActions(page, memory, { kind = '', redraw, onDeleted }) {
  const own = mayEdit(page, memory) && isOwnEntry(page, memory);
  const judge = mayJudge(page, memory);
  const settled = memory.human_verified && memory.confidence >= 0.95 && memory.status === 'active' && !memory.conflicts_with.length;
  const deleted = memory.status === 'deleted';
  const retired = deleted || memory.status === 'superseded';
  const action = (label, run, look = kind) => button(label, () => run(page, memory, redraw), look);
  const remove = async () => (onDeleted
    ? onDeleted(await reject(page, memory))
    : decide(page, `Deleted “${memory.title}”.`, () => reject(page, memory), redraw));
  return [
    judge && !retired && !settled && action('Verify', verify),
    mayEdit(page, memory) && !deleted && action('Edit', edit),
    retired && (judge || (own && (deleted || memory.scope === 'personal'))) && action('Restore', restore),
    !deleted && (judge || own) && action(judge || memory.scope === 'personal' ? 'Delete' : 'Withdraw', remove, `${kind}.danger`),
  ];
}
