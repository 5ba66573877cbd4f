// The form in which a memory is added or edited.

import { path } from './api.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { capital, list } from './format.js';
import { checkbox, field, select } from './forms.js';
import { button } from './parts.js';

export const types = ['pattern', 'mistake', 'convention', 'dependency', 'gotcha', 'success', 'cue'];
export const categories = ['api', 'auth', 'deployment', 'general', 'inngest', 'performance', 'schema', 'testing', 'ui'];

const triggerKinds = ['paths', 'commands', 'errors'];
const lines = (text) => text.split('\n').map((line) => line.trim()).filter(Boolean);

/** A memory as the form's values. A text area turns every line ending into a newline, so this does too. */
function toValues(memory) {
  const text = (value = '') => value.replace(/\r\n?/g, '\n');
  return {
    type: memory.type ?? types[0], category: text(memory.category), title: text(memory.title), content: text(memory.content),
    code_example: text(memory.code_example), tags: text(memory.tags?.join(', ')), applies_when: text(memory.applies_when?.join('\n')),
    ...Object.fromEntries(triggerKinds.map((kind) => [kind, text(memory.triggers?.[kind]?.join('\n'))])),
    always: Boolean(memory.always), guard: Boolean(memory.guard),
  };
}

/** Some of the form's values, as a request's fields. */
function toRequest(values, names) {
  const request = {};
  for (const name of names) {
    if (triggerKinds.includes(name)) request.triggers = Object.fromEntries(triggerKinds.map((kind) => [kind, lines(values[kind])]));
    else if (name === 'tags') request.tags = list(values.tags);
    else if (name === 'applies_when') request.applies_when = lines(values.applies_when);
    else request[name] = values[name];
  }
  return request;
}

function fieldsOf(values, { mayGuard }) {
  const line = (name, more) => h('input', { name, autocomplete: 'off', value: values[name], ...more });
  const area = (kind, name, more) => {
    const element = h(kind, { name, rows: 2, ...more });
    element.value = values[name];
    return element;
  };
  const code = (name) => area('textarea.mono', name, { spellcheck: 'false' });
  return h('.stack',
    h('.pair',
      field('Type', select({ name: 'type', required: true }, types, values.type)),
      field('Category', line('category', { required: true, list: 'categories', placeholder: 'Choose one, or name your own' }))),
    h('datalist', { id: 'categories' }, categories.map((name) => new Option(name))),
    field('Title', line('title', { required: true })),
    field('Content', area('textarea', 'content', { required: true, rows: 6, autofocus: Boolean(values.content) }), 'Markdown'),
    field('Code example', code('code_example'), 'optional'),
    field('Tags', line('tags'), 'optional, separated by commas'),
    h('details', h('summary', 'When agents are told'), h('.stack',
      checkbox('Always: nearly every session needs it', 'always', values.always),
      field('Applies when', area('textarea', 'applies_when', { placeholder: 'run the payment tests' }), 'tasks, one to a line'),
      field('Paths', code('paths'), 'globs, one to a line'),
      field('Commands', code('commands'), 'how they begin, one to a line'),
      field('Errors', code('errors'), 'one to a line'),
      mayGuard && checkbox('Guard: stop such a command once, and say why', 'guard', values.guard))));
}

const property = (input) => (input.type === 'checkbox' ? 'checked' : 'value');

const valuesIn = (fields) => Object.fromEntries([...fields.querySelectorAll('[name]')].map((input) => [input.name, input[property(input)]]));

const differing = (values, from) => Object.keys(values).filter((name) => values[name] !== from[name]);

/** A sentence to add to a notice if the server took a secret out of what was sent, and otherwise ''. */
export function redactionNote(sent, saved) {
  const marks = (value) => JSON.stringify(value ?? '').split('[REDACTED]').length;
  const redacted = Object.keys(sent).some((name) => marks(saved[name]) > marks(sent[name]));
  return redacted ? ' Part of it looked like a secret, and was saved as [REDACTED].' : '';
}

/** Resolves to what was sent and the memory that it became, or to undefined if nothing was added. */
export function addMemory(page) {
  const blank = toValues({});
  const fields = fieldsOf(blank, { mayGuard: false });
  return ask({
    title: 'Add a memory', fields, confirm: 'Add', draft: `${page.me.name} adds to ${page.project}`,
    submit: async () => {
      const values = valuesIn(fields);
      const sent = toRequest(values, ['type', ...differing(values, blank)]);
      return { sent, memory: await page.api.post('/memories', sent) };
    },
  });
}

/** Shows someone else's change to a field: in the field if that is untouched, and otherwise beside it. */
function showTheirs(input, theirs, untouched) {
  const label = input.closest('label');
  if (label.parentElement.matches('.contested')) label.parentElement.replaceWith(label);
  const both = h('.contested');
  const take = () => {
    input[property(input)] = theirs;
    both.replaceWith(label);
    input.focus();
  };
  if (untouched) input[property(input)] = theirs;
  const words = { true: 'Ticked', false: 'Not ticked', '': 'Empty' };
  const beside = h('.theirs', untouched
    ? h('small', 'They changed this, and it now shows their version.')
    : [h('.spread', h('strong', 'Their version'), button('Use theirs', take, '.quiet')), h('p.text', typeof theirs === 'string' && theirs ? theirs : words[theirs])]);
  both.classList.toggle('pair', !untouched);
  label.replaceWith(both);
  both.append(label, beside);
  input.closest('details')?.toggleAttribute('open', true);
  input.closest('dialog')?.classList.add('wide');
}

/**
 * Resolves to the memory as it then is, with what was sent if anything was, or to undefined if the form was cancelled.
 * Nothing is saved over a change that the person has not been shown.
 */
export function editMemory(page, memory, confirm = 'Save') {
  const route = path`/memories/${memory.id}`;
  const fields = fieldsOf(toValues(memory), { mayGuard: page.can('curate') && memory.human_verified });
  let base = memory;

  async function submit() {
    const mine = valuesIn(fields);
    const sent = toRequest(mine, differing(mine, toValues(base)));
    if (!Object.keys(sent).length) return { memory: base };
    try {
      return { sent, memory: await page.api.patch(route, { ...sent, revision: base.revision }) };
    } catch (error) {
      const latest = error.status === 409 ? await page.api.read(route) : base;
      if (latest.status === 'deleted') throw new Error(`Nothing was saved: this memory is deleted. ${capital(latest.status_reason ?? 'deleted')}.`);
      if (latest.revision === base.revision) throw error;
      return meet(latest, mine);
    }
  }

  function meet(latest, mine) {
    const [before, theirs] = [toValues(base), toValues(latest)];
    const changed = differing(theirs, before).filter((name) => name in mine && theirs[name] !== mine[name]);
    const moved = latest.status !== base.status;
    base = latest;
    if (!changed.length && !moved) return submit();
    for (const name of changed) showTheirs(fields.querySelector(`[name=${name}]`), theirs[name], mine[name] === before[name]);
    const what = moved ? `It is now ${latest.status}.` : 'Their change is shown above.';
    throw new Error(`This memory has changed since you opened it, so nothing was saved. ${what} Save again to keep what the fields hold.`);
  }

  return ask({ title: 'Edit the memory', fields, confirm, draft: `${page.me.name} edits ${memory.id}`, submit });
}
