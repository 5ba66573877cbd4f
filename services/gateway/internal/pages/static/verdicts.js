// A person's verdicts on memories. Each resolves to the memories that its calls changed, which is what undo takes.

import { path } from './api.js';

const route = (memory) => path`/memories/${memory.id}`;

/** What a reviewer judges. A new sighting gives a memory a new revision, and leaves all of this alone. */
const asRead = (memory) => JSON.stringify([
  memory.title, memory.content, memory.code_example, memory.triggers, memory.applies_when, memory.always, memory.guard,
  memory.status, memory.scope, memory.agent_type,
]);

/** The refusal of a verdict on a memory that is no longer as it was shown. */
export class Changed extends Error {
  constructor(latest) {
    super(['deleted', 'superseded'].includes(latest.status)
      ? `This memory was ${latest.status} after you opened it, so it was not verified.`
      : 'Someone changed this memory after you opened it, so it was not verified. Read it again as it is now.');
    this.latest = latest;
  }
}

/** Verifies a memory as it was shown. It supersedes only what the verdict names, since only that was shown beside it. */
async function verifyAsShown(page, memory, verdict) {
  try {
    return await page.api.post(`${route(memory)}/verify`, { supersedes: [], ...verdict, revision: memory.revision });
  } catch (error) {
    const latest = error.status === 409 ? await page.api.read(route(memory)) : memory;
    if (latest.revision === memory.revision) throw error;
    if (asRead(latest) !== asRead(memory)) throw new Changed(latest);
    return verifyAsShown(page, latest, verdict);
  }
}

/** Takes verdicts back, the last first, and empties the list as it does so. It resolves to the memories as each step left them. */
export async function undo(page, changed) {
  const restored = [];
  while (changed.length) {
    restored.push(await page.api.post(`${route(changed.at(-1))}/undo`));
    changed.pop();
  }
  return restored;
}

/** Makes all of the calls, or takes back those that were made. */
async function together(page, calls) {
  const changed = [];
  try {
    for (const call of calls) changed.push(await call());
  } catch (error) {
    await undo(page, changed).catch(() => {}); // The first failure is the one to tell of.
    throw error;
  }
  return changed;
}

export const keep = async (page, memory) => [await verifyAsShown(page, memory)];

export const reject = async (page, memory) => [await page.api.delete(route(memory))];

/** The refusal of an answer to a proposed change, when another has taken its place. */
export class Replaced extends Error {
  constructor(item) {
    super('Another change was proposed after you opened this one. Read it as it is now.');
    this.item = item;
  }
}

/** Answers an automatic change as it was shown, with 'approve' or 'reject'. */
export async function answerProposal(page, { memory, proposal }, answer) {
  try {
    return [await page.api.post(`${route(memory)}/${answer}`, { digest: proposal.digest })];
  } catch (error) {
    const latest = error.status === 409 && await waitingChange(page, memory);
    throw latest && latest.proposal.digest !== proposal.digest ? new Replaced(latest) : error;
  }
}

/** The queue's item for the change that now waits for a memory, if one does. */
async function waitingChange(page, memory) {
  for (let offset = 0; ;) {
    const { items } = await page.api.get('/review', { reason: 'proposed', limit: 200, offset });
    const found = items.find((item) => item.memory.id === memory.id && item.proposal);
    if (found || !items.length) return found;
    offset += items.length;
  }
}

/** Settles a conflict in favour of one of its sides. */
export function keepOnly(page, winner, sides) {
  // A proposal's conflicts are listed on its side alone, so it is rejected and not superseded.
  const proposals = sides.filter((side) => side.conflicts_with.includes(winner.id) && !winner.conflicts_with.includes(side.id));
  return together(page, [
    () => verifyAsShown(page, winner, { supersedes: sides.map((side) => side.id) }),
    ...proposals.map((side) => () => page.api.delete(route(side))),
  ]);
}

/** Says that a memory and those that it conflicts with, which follow it in sides, are all right. */
export const keepAll = (page, sides) => together(page, sides.map((side, i) => () => verifyAsShown(page, side, { both_hold: i === 0 })));

const mayChange = (page, memory) => memory.project === page.project && (memory.scope !== 'global' || page.can('memory:global'));

export const mayEdit = (page, memory) => mayChange(page, memory) && page.can('write');

export const mayJudge = (page, memory) => mayChange(page, memory) && page.can('curate');

export const isOwnEntry = (page, memory) => memory.scope === 'personal' || (memory.source === 'manual' && memory.contributed_by === page.me.name);
