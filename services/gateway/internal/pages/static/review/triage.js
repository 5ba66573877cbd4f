// The entries of the inbox, and what is decided about them.
//
// A verdict shows at once and is sent in its turn, so keys can be pressed as fast as the reviewer reads.
// If the server refuses one, its entry opens again with the reason.

import { fill, h } from '../dom.js';
import { editMemory, redactionNote } from '../entry.js';
import { toast } from '../parts.js';
import * as verdicts from '../verdicts.js';
import { entryContent, mayDecide, selectable, sidesIn } from './item.js';

export class Triage {
  element = h('.entries');
  /** Each has an item of the queue, its element, and perhaps `selected`, a `verdict` or a `problem`. */
  entries = [];
  /** The entry that a key acts on. */
  current;
  /** How many calls have yet to be answered. */
  sending = 0;
  /** Settles when the latest call has been answered. */
  sent = Promise.resolve();
  /** Whether the rest of the entries are being read, in order to select them. */
  gathering = false;
  #page;
  #events;
  /** The entries of each answer so far, for undoing. */
  #answers = [];

  /**
   * events.changed is called after any change on the page, and events.idle when the server has caught up.
   * events.readAll adds the entries that are not shown yet.
   */
  constructor(page, events) {
    this.#page = page;
    this.#events = events;
  }

  get waiting() { return this.entries.filter((entry) => !entry.verdict); }

  get selected() { return this.entries.filter((entry) => entry.selected); }

  get canUndo() { return this.#answers.flat().some((entry) => entry.verdict); }

  /** Adds the items that are not shown yet. The queue lists each side of a conflict, and one entry shows them all. */
  add(items) {
    const listed = new Set();
    const besideAnother = new Set();
    const note = (item) => {
      listed.add(item.memory.id);
      for (const side of sidesIn(item)) besideAnother.add(side.id);
    };
    for (const entry of this.waiting) note(entry.item);
    for (const item of items) {
      const ownDecision = item.proposal || item.memory.status === 'proposed';
      if (listed.has(item.memory.id) || (besideAnother.has(item.memory.id) && !ownDecision)) continue;
      note(item);
      const entry = { item };
      const attributes = { tabindex: -1, 'data-key': item.memory.id, 'aria-label': item.memory.title, onfocusin: () => this.#point(entry) };
      entry.element = h('article.panel.entry', attributes);
      this.entries.push(entry);
      this.#draw(entry);
      this.element.append(entry.element);
    }
    if (!this.current || this.current.verdict) this.#point(this.waiting[0] ?? this.current);
  }

  #draw(entry) {
    const focused = entry.element.contains(document.activeElement);
    fill(entry.element, entryContent(this.#page, entry, this));
    if (focused) entry.element.focus({ preventScroll: true });
  }

  #point(entry) {
    if (this.current) Object.assign(this.current.element, { tabIndex: -1, ariaCurrent: null });
    this.current = entry;
    if (entry) Object.assign(entry.element, { tabIndex: 0, ariaCurrent: 'true' });
  }

  show(entry = this.current) {
    if (!entry) return;
    this.#point(entry);
    entry.element.focus({ preventScroll: true });
    const fits = entry.element.offsetHeight < innerHeight / 2;
    entry.element.scrollIntoView({ block: fits ? 'nearest' : 'start' });
  }

  /** Goes to the next undecided entry, or with -1 the one before. It reports whether there is one. */
  move(step) {
    const at = this.entries.indexOf(this.current);
    const beyond = step > 0 ? this.entries.slice(at + 1) : this.entries.slice(0, Math.max(at, 0)).reverse();
    const next = beyond.find((entry) => !entry.verdict);
    this.show(next);
    return Boolean(next);
  }

  select(entries, selected) {
    for (const entry of entries.filter((each) => selectable(this.#page, each))) {
      entry.selected = selected;
      entry.element.querySelector('[type=checkbox]').checked = selected;
    }
    this.#events.changed();
  }

  async selectAllOrNone() {
    if (this.selected.length) this.select(this.selected, false);
    else await this.#selectMatching(() => true);
  }

  /** Selects all that came from the same session, run or file as an entry. One talkative session can teach a dozen. */
  selectSiblings(entry) {
    const origin = ({ item: { memory } }) => {
      const [first] = memory.evidence;
      return first?.session_id || first?.run_id || first?.source || memory.id;
    };
    return this.#selectMatching((other) => origin(other) === origin(entry));
  }

  async #selectMatching(matches) {
    // Until all are there none is selected, and a key must not act on the current entry in their place.
    this.gathering = true;
    this.#events.changed();
    await this.sent;
    try {
      await this.#events.readAll();
    } finally {
      this.gathering = false;
      this.#events.changed();
    }
    this.select(this.waiting.filter(matches), true);
  }

  #send(call) {
    this.sending++;
    this.sent = this.sent.then(call).finally(() => {
      if (--this.sending === 0) this.#events.idle();
      this.#events.changed();
    });
  }

  /** Marks entries as decided, and sends give(item) for each. already holds changes that are undone along with the verdict. */
  #decide(entries, look, give, already = []) {
    const open = entries.filter((entry) => !entry.verdict && mayDecide(this.#page, entry.item));
    if (!open.length || this.gathering) return;
    this.#answers.push(open);
    for (const entry of open) {
      const verdict = { memory: entry.item.memory, ...look(entry.item), changed: [...already] };
      Object.assign(entry, { verdict, selected: false, problem: null });
      this.#draw(entry);
      this.#send(async () => {
        if (entry.verdict !== verdict) return; // It was undone, or an earlier one was refused, before its turn came.
        await give(entry.item).then((changed) => verdict.changed.push(...changed), (error) => this.#refused(entry, verdict, error));
      });
    }
    if (this.current.verdict && !this.move(1)) this.show(this.waiting[0]);
    else this.show();
    this.#events.changed();
  }

  // The focus stays where it is: the reviewer's next key was meant for another entry.
  #refused(entry, verdict, error) {
    if (verdict.changed.length) this.#update(entry, verdict.changed.at(-1));
    if (error instanceof verdicts.Changed) this.#update(entry, error.latest);
    if (error instanceof verdicts.Replaced) entry.item = error.item;
    Object.assign(entry, { verdict: null, problem: error.message });
    this.#draw(entry);
    toast(`“${verdict.memory.title}” is still waiting. ${error.message}`).classList.add('failed');
  }

  #update({ item }, latest) {
    if (item.memory.id === latest.id) item.memory = latest;
    item.conflicts = item.conflicts.map((side) => (side.id === latest.id ? latest : side));
  }

  keep(entries) {
    this.#decide(entries, (item) => ({ word: item.proposal ? 'Changed' : 'Kept', tone: 'good' }),
      (item) => (item.proposal ? verdicts.answerProposal(this.#page, item, 'approve') : verdicts.keep(this.#page, item.memory)));
  }

  reject(entries) {
    this.#decide(entries, (item) => (item.proposal ? { word: 'Left as it is' } : { word: 'Rejected', tone: 'bad' }),
      (item) => (item.proposal ? verdicts.answerProposal(this.#page, item, 'reject') : verdicts.reject(this.#page, item.memory)));
  }

  async edit(entry) {
    if (entry.verdict || entry.item.proposal || !mayDecide(this.#page, entry.item)) return;
    const { sent, memory } = await editMemory(this.#page, entry.item.memory, 'Save and keep') ?? {};
    if (!memory) return;
    const redacted = sent && redactionNote(sent, memory);
    if (redacted) toast(`Saved.${redacted}`);
    const look = () => ({ word: sent ? 'Edited and kept' : 'Kept', tone: 'good', memory });
    this.#decide([entry], look, () => verdicts.keep(this.#page, memory), sent ? [memory] : []);
  }

  keepSide(entry, place) {
    const sides = sidesIn(entry.item);
    if (!sides[place]) return;
    this.#decide([entry], () => ({ word: 'Kept only', tone: 'good', memory: sides[place] }), () => verdicts.keepOnly(this.#page, sides[place], sides));
  }

  keepAll(entry) {
    const sides = sidesIn(entry.item);
    if (sides.length) this.#decide([entry], () => ({ word: 'Kept each side', tone: 'good' }), () => verdicts.keepAll(this.#page, sides));
  }

  rejectSide(entry, side) {
    this.#decide([entry], () => ({ word: 'Rejected', tone: 'bad', memory: side }), () => verdicts.reject(this.#page, side));
  }

  /** An edit may or may not end the disagreement, so the conflict still waits. */
  async editSide(entry, side) {
    const { sent, memory } = await editMemory(this.#page, side) ?? {};
    if (!memory) return;
    this.#update(entry, memory);
    this.#draw(entry);
    this.show(entry);
    if (sent) toast(`Saved.${redactionNote(sent, memory)}`);
  }

  /** Takes back the verdicts on some entries: by default, those of the last answer. */
  undo(entries) {
    while (!entries && this.#answers.length) {
      const last = this.#answers.pop();
      if (last.some((entry) => entry.verdict)) entries = last;
    }
    const decided = entries?.filter((entry) => entry.verdict) ?? [];
    for (const entry of decided.toReversed()) {
      const { verdict } = entry;
      entry.verdict = null;
      this.#draw(entry);
      const adopt = (restored) => restored.forEach((memory) => this.#update(entry, memory));
      this.#send(() => verdicts.undo(this.#page, verdict.changed).then(adopt, (error) => {
        entry.verdict = verdict;
        this.#draw(entry);
        toast(`That was not undone: ${error.message}`).classList.add('failed');
      }));
    }
    this.show(decided[0]);
    this.#events.changed();
  }
}
