import { fill, h } from './dom.js';
import { capital } from './format.js';

export const field = (label, control, hint) => h('label.field', h('span', label, hint && h('small.muted', ` ${hint}`)), control);

export const checkbox = (label, name, checked) => h('label.check', h('input', { type: 'checkbox', name, checked }), label);

/** Options are values, or [value, label] pairs. */
export function select(attributes, options, chosen) {
  const element = h('select', attributes, options.map((option) => {
    const [value, label] = Array.isArray(option) ? option : [option, capital(option)];
    return new Option(label, value);
  }));
  if (chosen) element.value = chosen;
  return element;
}

/** A form whose failed submission keeps what was typed, and says why. Ctrl+Enter submits it. */
export function form(fields, buttons, submit) {
  const problem = h('p.problem', { role: 'alert' });
  const element = h('form.stack', {
    onkeydown: (event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && element.requestSubmit(),
    onsubmit: async (event) => {
      event.preventDefault();
      if (element.ariaBusy) return;
      element.ariaBusy = 'true';
      fill(problem);
      try {
        await submit(Object.fromEntries(new FormData(element)));
      } catch (error) {
        if (error.name !== 'AbortError') fill(problem, capital(error.message)).scrollIntoView({ block: 'nearest' });
      }
      element.ariaBusy = null;
    },
  }, fields, problem, h('.actions.end', buttons));
  return element;
}

/** Shows a modal form. It resolves to what submit returned, or to undefined if it was cancelled. */
export function ask({ title, fields, confirm, danger, cancel = 'Cancel', submit = () => true }) {
  return new Promise((resolve) => {
    const buttons = [
      cancel && h('button', { type: 'button', onclick: () => dialog.close() }, cancel),
      h(danger ? 'button.primary.danger' : 'button.primary', confirm),
    ];
    let result;
    const onclose = () => {
      dialog.remove();
      resolve(result);
    };
    const dialog = h('dialog', { 'aria-label': title, onclose }, h('h2', title), form(fields, buttons, async (values) => {
      result = (await submit(values)) ?? true;
      dialog.close();
    }));
    document.body.append(dialog);
    dialog.showModal();
  });
}
