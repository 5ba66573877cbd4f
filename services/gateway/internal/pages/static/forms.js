import { fill, h } from './dom.js';
import { capital } from './format.js';

export const field = (label, control, hint) => h('label.field', h('span', label, hint && h('small.muted', ` ${hint}`)), control);

export const checkbox = (label, name, checked) => h('label.check', h('input', { type: 'checkbox', name, checked }), label);

/** Fills a form with what was last typed in it on this page, and keeps what is typed from now on. */
export function keepTyped(page, element) {
  for (const [name, value] of Object.entries(page.kept('typed') ?? {})) {
    const input = element.elements[name];
    if (!input || !value) continue;
    if (input.type === 'checkbox') input.checked = true;
    else input.value = value;
    input.closest('details')?.toggleAttribute('open', true);
  }
  element.addEventListener('input', () => page.keep('typed', Object.fromEntries(new FormData(element))));
  return element;
}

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
