// Modal forms, which never lose what was typed and never pretend to cancel what has been sent.

import { fill, h } from './dom.js';
import { form } from './forms.js';

/** The forms that were closed with something typed in them, by the name of their draft. */
const drafts = new Map();

const valuesIn = (fields) => JSON.stringify([...fields.querySelectorAll('[name]')].map((input) => [input.value, input.checked]));

function newContent({ fields, submit = () => true }) {
  const element = h('.stack', fields);
  return { fields: element, submit, untouched: valuesIn(element) };
}

/**
 * Shows a modal form. It resolves to what submit returned, or to undefined if it was cancelled.
 * Only Cancel discards what was typed. Closed in any other way, a form with a `draft` name opens again as it was left.
 * With `lasting`, Escape does not close it.
 */
export function ask({ title, confirm, danger, cancel = 'Cancel', draft, lasting, wide, ...given }) {
  return new Promise((resolve) => {
    const content = drafts.get(draft) ?? newContent(given);
    const typed = () => valuesIn(content.fields) !== content.untouched;
    const hint = h('p.notice', { role: 'status' }, drafts.delete(draft) && 'This is what you typed earlier. Cancel discards it.');
    let result;
    let sending = null;
    let discarded = false;
    let warned = false;

    const discard = () => {
      discarded = true;
      dialog.close();
    };
    const cancelButton = cancel && h('button', { type: 'button', onclick: discard }, cancel);

    async function send(values) {
      cancelButton?.toggleAttribute('disabled', true);
      try {
        sending = content.submit(values);
        result = (await sending) ?? true;
        dialog.close();
      } finally {
        sending = null;
        cancelButton?.toggleAttribute('disabled', false);
      }
    }

    function onkeydown(event) {
      if (event.key !== 'Escape') return;
      if (sending || lasting) event.preventDefault();
      else if (typed() && !warned) {
        event.preventDefault();
        warned = true;
        fill(hint, `This is not saved. Escape again closes it${draft ? ', and keeps it for when you come back' : ''}.`);
      }
    }

    // Leaving the page closes the form even while it is being sent, and the caller still learns what came of that.
    async function onclose() {
      dialog.remove();
      if (sending) result = await Promise.resolve(sending).then((value) => value ?? true, () => undefined);
      if (draft && result === undefined && !discarded && typed()) drafts.set(draft, content);
      resolve(result);
    }

    const buttons = [cancelButton, confirm && h(danger ? 'button.primary.danger' : 'button.primary', confirm)];
    const dialog = h(wide ? 'dialog.wide' : 'dialog', { 'aria-label': title, onclose, onkeydown, oninput: () => (warned = false) },
      h('h2', title), form([content.fields, hint], buttons, send));
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** Closes every dialog, because the page beneath it is going. */
export function closeDialogs() {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
}

export const forgetDrafts = () => drafts.clear();
