// The inbox's keys.

import { h } from '../dom.js';
import { failed, toast } from '../parts.js';
import { sidesIn } from './item.js';

const legend = [
  ['j k', 'move'], ['y', 'keep'], ['e', 'edit'], ['n', 'reject'], ['u', 'undo'],
  ['x', 'select'], ['s', 'its session'], ['a', 'all'], ['o', 'open'], ['f', 'filter'],
];

export const keyLegend = () => h('ul.keys', { 'aria-label': 'Keys' }, legend.map(([keys, what]) =>
  h('li', keys.split(' ').map((key) => h('kbd', key)), ` ${what}`)));

/** Gives a verdict on what is selected, or else on the current entry, unless that is a conflict. */
function onChosen(triage, give) {
  if (triage.selected.length) give(triage.selected);
  else if (sidesIn(triage.current.item).length) toast('These disagree: press a side’s number to keep it, or b if both hold.');
  else give([triage.current]);
}

const moves = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };

const commands = {
  y: (triage) => onChosen(triage, (entries) => triage.keep(entries)),
  n: (triage) => onChosen(triage, (entries) => triage.reject(entries)),
  e: (triage, entry) => (sidesIn(entry.item).length ? entry.element.querySelector('.side .quiet')?.focus() : triage.edit(entry)),
  b: (triage, entry) => triage.keepAll(entry),
  u: (triage) => triage.undo(),
  o: (triage, entry) => entry.element.querySelector('a.open, .decided a').click(),
  a: (triage) => triage.selectAllOrNone().catch(failed),
  s: (triage, entry) => triage.selectSiblings(entry).catch(failed),
  x: (triage, entry) => {
    triage.select([entry], !entry.selected);
    triage.move(1);
  },
  escape: (triage) => triage.select(triage.selected, false),
};

/** Listens while the page is open. triageNow gives the entries that are on the screen, if there are any. */
export function listenForKeys(page, filters, triageNow) {
  document.addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog') || event.target.closest('dialog')) return;
    const key = event.key.toLowerCase();
    const triage = triageNow();
    if (filters.contains(event.target) && key === 'escape') return triage?.show();
    if (event.target.matches('select, textarea, input:not([type=checkbox])')) return;
    const side = /^[1-9]$/.test(key) && ((_, entry) => triage.keepSide(entry, key - 1));
    const command = commands[key] ?? side;
    if (key === 'f') filters.elements[0].focus();
    else if (triage?.current && key in moves) triage.move(moves[key]);
    // A key that is held down must not decide on lessons that nobody has read.
    else if (triage?.current && command && (!event.repeat || key === 'x')) command(triage, triage.current);
    else return;
    event.preventDefault();
  }, { signal: page.signal });
}
