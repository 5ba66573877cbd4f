// One entry of the inbox: a lesson beside its evidence, the sides of a conflict, or a change that waits for approval.

import { allHold } from '../curate.js';
import { h } from '../dom.js';
import { capital, when } from '../format.js';
import { evidence, lesson, memoryBadges, sideBySide } from '../lesson.js';
import { badge, button, definitions, facts, memoryLink, note } from '../parts.js';
import { blocks } from '../prose.js';
import { mayJudge } from '../verdicts.js';

export const reasons = {
  new: 'New', proposed: 'Proposed', reported: 'Reported', withheld: 'Withheld', conflicting: 'Conflicting', doubted: 'Doubted', stale: 'Stale',
};

/** The memories that disagree, or none. A change that waits is answered first, and the conflict is then listed again. */
export const sidesIn = (item) => (item.conflicts.length > 0 && !item.proposal ? [item.memory, ...item.conflicts] : []);

export const mayDecide = (page, item) => [item.memory, ...sidesIn(item)].every((memory) => mayJudge(page, memory));

/** A button that shows the key which also presses it. */
export function keyed(label, key, action, kind) {
  const element = button([label, h('kbd', { 'aria-hidden': 'true' }, key)], action, kind);
  element.ariaKeyShortcuts = key;
  return element;
}

const report = (vote) => h('.report-note',
  h('p.text', h('strong', `${vote.user_display_name || vote.user_id} reported it`), vote.reason && `: ${vote.reason}`),
  facts(vote.query && `After asking “${vote.query.slice(0, 200)}”`, when(vote.created_at)));

const fieldText = (value) => (typeof value === 'string' || value === undefined ? value || 'None' : JSON.stringify(value));

function proposedChange(page, { memory, proposal }) {
  const retires = proposal.fields.includes('status');
  const rewritten = ['title', 'content', 'code_example'];
  const others = proposal.fields.filter((name) => !rewritten.includes(name) && !name.startsWith('status'));
  return [
    h('strong', retires ? `It would become ${proposal.memory.status}` : 'It would become'),
    retires && proposal.memory.status_reason && h('p.notice', capital(proposal.memory.status_reason)),
    proposal.fields.some((name) => rewritten.includes(name)) && lesson(proposal.memory),
    others.length > 0 && definitions(...others.map((name) =>
      [capital(name.replaceAll('_', ' ')), `${fieldText(memory[name])} → ${fieldText(proposal.memory[name])}`])),
    facts(`Proposed by ${proposal.actor}`, when(proposal.at), h('a.open', { href: page.href(`memories/${memory.id}`) }, 'Open')),
  ];
}

function conflictBody(page, entry, act) {
  const sides = sidesIn(entry.item);
  const actionsOf = (side, place) => mayDecide(page, entry.item) && [
    keyed('Keep this one', String(place + 1), () => act.keepSide(entry, place)),
    button('Edit', () => act.editSide(entry, side), '.quiet'),
    button('Reject', () => act.rejectSide(entry, side), '.quiet.danger'),
  ];
  return [entry.item.reports.map(report), sideBySide(page, sides, actionsOf)];
}

function lessonBody(page, item) {
  const replaced = (other) => h('blockquote.stack.tight', note('Keeping it replaces ', memoryLink(page, other)), blocks(other.content));
  const doubt = item.reasons.includes('doubted') && h('p.notice', 'A session that taught it later took it back.');
  return h('.beside',
    h('.stack.tight', lesson(item.memory), item.replaces?.map(replaced)),
    h('.evidence.stack.tight', item.reports.map(report), doubt, item.proposal ? proposedChange(page, item) : evidence(page, item.memory)));
}

function actions(page, entry, act) {
  const { item } = entry;
  if (!mayDecide(page, item)) return note(item.memory.project === page.project ? 'Not yours to decide' : `Kept by project ${item.memory.project}`);
  if (sidesIn(item).length) return keyed(allHold(sidesIn(item)), 'b', () => act.keepAll(entry));
  return [
    keyed(item.proposal ? 'Make the change' : 'Keep', 'y', () => act.keep([entry])),
    !item.proposal && keyed('Edit', 'e', () => act.edit(entry)),
    keyed(item.proposal ? 'Leave as it is' : 'Reject', 'n', () => act.reject([entry]), '.danger'),
  ];
}

export const selectable = (page, entry) => !entry.verdict && mayDecide(page, entry.item) && !sidesIn(entry.item).length;

/** The children of an entry's element. A decided one shrinks to a line, whose Undo is not where any other button was. */
export function entryContent(page, entry, act) {
  const { item, verdict } = entry;
  if (verdict) {
    return h('.decided', button('Undo', () => act.undo([entry]), '.quiet'), badge(verdict.word, verdict.tone), memoryLink(page, verdict.memory));
  }
  const disputed = sidesIn(item).length > 0;
  const onchange = (event) => act.select([entry], event.target.checked);
  const box = h('input', { type: 'checkbox', 'aria-label': 'Select', checked: entry.selected, onchange });
  // The reasons already name a status that is not active.
  const kinds = !disputed && memoryBadges({ ...item.memory, status: 'active' });
  return [
    h('header',
      h('.badges', selectable(page, entry) && box, item.reasons.map((reason) => badge(reasons[reason], reason === 'new' ? 'cue' : 'warn')), kinds),
      h('.actions', actions(page, entry, act))),
    entry.problem && h('p.problem', { role: 'alert' }, capital(entry.problem)),
    disputed ? conflictBody(page, entry, act) : lessonBody(page, item),
  ];
}
