// Adding, editing, verifying and deleting memories.

import { path } from './api.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { list } from './format.js';
import { field, select } from './forms.js';
import { button, toast } from './parts.js';

export const types = ['pattern', 'mistake', 'convention', 'dependency', 'gotcha', 'success', 'cue'];
export const categories = ['api', 'auth', 'deployment', 'general', 'inngest', 'performance', 'schema', 'testing', 'ui'];

const fieldsOf = (memory) => [
  h('.pair',
    field('Type', select({ name: 'type', required: true }, types, memory.type)),
    field('Category', h('input', { name: 'category', required: true, list: 'categories', autocomplete: 'off', value: memory.category, placeholder: 'Choose one, or name your own' }))),
  h('datalist', { id: 'categories' }, categories.map((name) => new Option(name))),
  field('Title', h('input', { name: 'title', required: true, autocomplete: 'off', value: memory.title })),
  field('Content', h('textarea', { name: 'content', required: true, rows: 6 }, memory.content), 'Markdown'),
  field('Code example', h('textarea.mono', { name: 'code_example', rows: 3, spellcheck: 'false' }, memory.code_example), 'optional'),
  field('Tags', h('input', { name: 'tags', autocomplete: 'off', value: memory.tags?.join(', ') }), 'optional, separated by commas'),
];

export const addMemory = (page) => ask({
  title: 'Add a memory', fields: fieldsOf({}), confirm: 'Add',
  submit: (values) => page.api.post('/memories', { ...values, tags: list(values.tags) }),
});

function editMemory(page, memory) {
  const route = path`/memories/${memory.id}`;
  const fields = h('.stack', fieldsOf(memory));
  const before = Object.fromEntries([...fields.querySelectorAll('[name]')].map(({ name, value }) => [name, value]));
  let revision = memory.revision;
  return ask({ title: 'Edit the memory', fields, confirm: 'Save', submit: async (values) => {
    const changes = Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== before[name]));
    if (!Object.keys(changes).length) return memory;
    if ('tags' in changes) changes.tags = list(changes.tags);
    try {
      return await page.api.patch(route, { ...changes, revision });
    } catch (error) {
      const latest = error.status === 409 ? (await page.api.get(route)).revision : revision;
      if (latest === revision) throw error;
      revision = latest;
      throw new Error('This memory has changed since you opened it. Save again to overwrite the fields that you edited.');
    }
  } });
}

async function deleteMemory(page, memory) {
  const route = path`/memories/${memory.id}`;
  await page.api.delete(route);
  // Restoring makes a memory active, which for one that was withheld is more than undoing.
  const undo = button(memory.status === 'active' ? 'Undo' : 'Restore as active', async () => {
    await page.api.post(`${route}/restore`);
    notice.remove();
    await page.refresh();
  });
  const notice = toast(`Deleted “${memory.title}”.`, undo);
  await page.refresh();

}

/** The buttons that the signed-in person may use on a memory. */
export function memoryActions(page, memory, kind = '') {
  const route = path`/memories/${memory.id}`;
  const mayRetire = page.can('curate') || (page.can('write') && memory.scope === 'personal');
  const settled = memory.human_verified && memory.status === 'active' && !memory.conflicts_with.length;
  const retired = ['deleted', 'superseded'].includes(memory.status);
  const action = (label, done, run, look = kind) => {
    const element = button(label, async () => {
      if (!(await run())) return;
      toast(done);
      await page.refresh();
    }, look);
    element.dataset.focus = `${memory.id} ${label}`;
    return element;
  };
  if (memory.project !== page.project || (memory.scope === 'global' && !page.can('memory:global'))) return [];
  return [
    page.can('curate') && !retired && (!settled || page.name === 'review') && action('Verify', 'Verified.', () => page.api.post(`${route}/verify`)),
    page.can('write') && memory.status !== 'deleted' && action('Edit', 'Saved.', () => editMemory(page, memory)),
    mayRetire && retired && action('Restore', 'Restored.', () => page.api.post(`${route}/restore`)),
    mayRetire && memory.status !== 'deleted' && button('Delete', () => deleteMemory(page, memory), `${kind}.danger`),
  ];
}
