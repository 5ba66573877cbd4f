// The inbox: what awaits a reviewer, the most useful first.

import { fill, h, redraw } from '../dom.js';
import { dropdown, filterForm, toQuery, triageControls } from '../filters.js';
import { number } from '../format.js';
import { button, empty } from '../parts.js';
import { keyed, reasons } from './item.js';
import { keyLegend, listenForKeys } from './keys.js';
import { Triage } from './triage.js';

const pageSize = 50;
/** More are read when fewer than this are left below the current entry. */
const readAhead = 10;
/** The most that Select all takes, in pages of largestPage. All of them can be undone. */
const mostSelected = 1000;
const largestPage = 200;

/** The entries that match one filter, under a bar that counts them and acts on those selected. */
function listing(page, filter, first, onRead) {
  const count = h('strong', { role: 'status' });
  const buttons = h('.actions');
  const end = h('.stack');
  let { total } = first;
  let reading = Promise.resolve();
  let exhausted = first.items.length === total;
  const nearEnd = () => !exhausted && triage.waiting.length - triage.waiting.indexOf(triage.current) < readAhead;
  const keepUp = () => inTurn(() => read(nearEnd() ? pageSize : 0)).catch(() => {});
  const triage = new Triage(page, { changed: drawFrame, idle: keepUp, readAll: () => inTurn(readAll) });

  /** Each read starts where the one before ended, so they must not overlap. */
  function inTurn(work) {
    reading = reading.catch(() => {}).then(work);
    return reading;
  }

  /** Counts again, and adds up to limit entries. It reports whether it added any. */
  async function read(limit) {
    if (triage.sending) return false;
    const offset = triage.waiting.length;
    const { sent } = triage;
    const queue = await page.api.get('/review', { ...toQuery(filter), limit: limit || 1, offset });
    // A verdict that was given meanwhile may be missing from this answer. It leads to a read of its own.
    if (triage.sent !== sent) return false;
    total = queue.total;
    if (limit) triage.add(queue.items);
    if (limit) exhausted = offset + queue.items.length >= total;
    // A verdict can add to the queue, as when one side of a conflict is rejected and the other is then merely new.
    else exhausted = offset >= total;
    if (!limit && nearEnd()) return read(pageSize);
    if (!offset && triage.element.contains(document.activeElement)) triage.show();
    onRead(queue);
    drawFrame();
    return triage.waiting.length > offset;
  }

  async function readAll() {
    let added = true;
    while (added && !exhausted && triage.waiting.length < mostSelected) added = await read(Math.min(largestPage, mostSelected - triage.waiting.length));
  }

  function drawFrame() {
    const chosen = triage.selected.length;
    const busy = (triage.gathering && 'Selecting…') || (triage.sending > 1 && `Saving ${number(triage.sending)}…`) || (triage.sending && 'Saving…');
    fill(count, chosen ? `${number(chosen)} of ${number(total)} selected` : busy || `${number(total)} waiting`);
    const mayAct = page.can('curate');
    redraw(buttons, [chosen > 0, triage.canUndo, triage.waiting.length > 0], ([some, canUndo, any]) => mayAct && [
      some && [keyed('Keep', 'y', () => triage.keep(triage.selected)), keyed('Reject', 'n', () => triage.reject(triage.selected), '.danger')],
      any && button(some ? 'Select none' : 'Select all', () => triage.selectAllOrNone(), '.quiet'),
      canUndo && button('Undo last', () => triage.undo(), '.quiet'),
    ]);
    const filtered = Object.values(filter).some(Boolean);
    redraw(end, [!total && !triage.waiting.length, !exhausted], ([clear, more]) => {
      if (clear && filtered) return empty('Nothing that waits matches', h('a', { href: page.href('review') }, 'Clear the filters'));
      if (clear) return empty('Nothing to review', 'New lessons, reports and conflicts appear here.');
      return more && h('.actions.centre', button('Show more', () => inTurn(() => read(pageSize))));
    });
  }

  triage.element.addEventListener('focusin', () => nearEnd() && !triage.sending && keepUp());
  triage.add(first.items);
  drawFrame();
  return { triage, elements: [h('.inbox-bar', count, page.can('curate') && keyLegend(), buttons), triage.element, end] };
}

export async function inbox(page) {
  const { project, tab, ...given } = page.query;
  const results = h('.stack');
  const reason = dropdown(given, 'reason', 'Any reason', Object.entries(reasons));
  let triage;
  let latest = 0;

  function countReasons(queue) {
    for (const option of reason.options) {
      if (option.value in reasons) option.text = `${reasons[option.value]} (${number(queue.by_reason[option.value] ?? 0)})`;
    }
  }

  async function load(filter) {
    const turn = ++latest;
    page.keep('list', { name: 'Review', href: page.href('review', filter) }, 'memories');
    const queue = await page.api.get('/review', { ...toQuery(filter), limit: pageSize });
    if (turn !== latest) return;
    countReasons(queue);
    const shown = listing(page, filter, queue, countReasons);
    triage = shown.triage;
    fill(results, shown.elements);
  }

  const filters = filterForm(page, [reason, triageControls(given)], results, (filter) => {
    page.replaceAddress(page.href('review', filter));
    return load(filter);
  });
  await load(given);
  triage.current?.element.toggleAttribute('autofocus', true);
  listenForKeys(page, filters, () => (triage.element.isConnected && !results.ariaBusy ? triage : undefined));
  addEventListener('beforeunload', (event) => triage.sending && event.preventDefault(), { signal: page.signal });
  return [filters, results];
}
