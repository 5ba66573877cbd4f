import { path } from '../api.js';
import { ask } from '../dialog.js';
import { h, redraw } from '../dom.js';
import { capital, count, list, number, when } from '../format.js';
import { field, select } from '../forms.js';
import { badge, button, copyable, definitions, empty, facts, heading, note, panel, pre, stat, table, toast } from '../parts.js';
import { apiReference } from './reference.js';

const readEvery = 3000;

const queues = (status) => [
  h('.depths', [...Object.entries(status.queues), ['not in git', status.unwritten], ['runs to distil', status.undistilled]].map(([name, depth]) => stat(capital(name), number(depth)))),
  facts(`Version ${status.version}`, `Model: ${status.model || 'none, so search is by keyword'}`, `Classifier: ${status.classifier}`),
];

function deadLetters(page, letters, act) {
  if (!letters.length) return note('None. Every event has been handled.');
  return h('ul.rows', letters.map((letter) => h('li.stack.tight',
    h('.spread', h('p.text', capital(letter.reason)), h('.actions',
      act('Retry', 'It is back on its queue.', () => page.api.post(path`/v1/dead-letters/${letter.id}/retry`)),
      act('Discard', 'Discarded.', () => ask({
        title: 'Discard this event?', confirm: 'Discard', danger: true, fields: h('p', 'Nothing will be learnt from it.'),
        submit: () => page.api.delete(path`/v1/dead-letters/${letter.id}`),
      }), '.danger'))),
    facts(letter.project, letter.consumer, letter.event_id && h('code', letter.event_id), when(letter.created_at)),
    h('details', h('summary', 'Payload'), pre(letter.payload)))));
}

function pushState(remote) {
  if (!remote) return badge('No remote');
  if (!remote.push_enabled) return badge('Off');
  if (remote.push_suspended) return badge('Suspended', 'bad');
  if (remote.push_failures) return badge(count(remote.push_failures, 'failure'), 'warn');
  return remote.unpushed ? badge(`${count(remote.unpushed, 'commit')} to push`, 'warn') : badge('Up to date', 'good');
}

function repository(page, repo, act) {
  const resume = (label, answer) => act(label, 'Resumed.', () => page.api.post('/repo/resume', { answer }));
  return h('.stack',
    definitions(
      ['Push', pushState(repo.remote)], ['Remote', repo.remote && h('code', repo.remote.url)], ['Folder', h('code', repo.dir)],
      ['Branch', repo.branch && [repo.branch, repo.head && [' at ', h('code', repo.head.slice(0, 7))]]], ['Files', number(repo.files)]),
    [repo.error, repo.remote?.push_error, repo.remote?.fetch_error].map((error) => error && h('p.problem', error)),
    repo.problems.slice(0, 20).map((problem) => h('p.notice', h('code', problem.path), ` ${problem.cause}`)),
    repo.question ? [h('p.notice', capital(repo.question)), h('.actions', resume('Keep the memories', 'keep'), resume('Accept the change', 'accept'))]
      : repo.remote?.push_suspended && h('.actions', resume('Resume')));
}

async function createToken(page) {
  const created = await ask({
    title: 'Create a token', confirm: 'Create',
    fields: [
      field('Name', h('input', { name: 'name', required: true, autocomplete: 'off' }), 'the person’s user id, or the service’s name'),
      h('.pair', field('Kind', select({ name: 'kind' }, ['person', 'service'])), field('Role', select({ name: 'role' }, ['reader', 'writer', 'reviewer', 'admin'], 'writer'))),
      field('Projects', h('input', { name: 'projects', value: page.project }), 'separated by commas, or * for all; an admin has all'),
    ],
    submit: (grant) => page.api.post('/v1/tokens', { ...grant, projects: grant.role === 'admin' ? [] : list(grant.projects) }),
  });
  if (created) await ask({ title: 'Copy the token now', confirm: 'Done', cancel: null, fields: [note('It is stored hashed, and cannot be shown again.'), copyable(created.token)] });
  return created;
}

const tokenTable = (page, tokens, act) => table('Tokens', ['Name', 'Kind', 'Role', 'Projects', 'Created', ''], tokens.map((token) => [
  [token.name, ' ', token.id === page.me.id && badge('You'), token.expires_at && facts(['Expires ', when(token.expires_at)])],
  capital(token.kind), [capital(token.role), facts(...token.permissions)], token.role === 'admin' ? 'All' : token.projects.join(', '), when(token.created_at),
  token.id !== page.me.id && act('Revoke', 'Revoked.', () => ask({
    title: `Revoke the token of ${token.name}?`, confirm: 'Revoke', danger: true, fields: h('p', 'It stops working at once, and its browsers are signed out.'),
    submit: () => page.api.delete(path`/v1/tokens/${token.id}`),
  }), '.quiet.danger'),
]));

export default async function admin(page) {
  if (!page.can('administer')) return [heading('Admin'), empty('This page is for administrators', `Your role is ${page.me.role}.`)];
  const act = (label, done, action, kind) => button(label, async () => {
    if ((await action()) === undefined) return;
    toast(done);
    await readAll();
  }, kind);
  // Each part is read on its own, so that the page still helps when one service is down.
  const part = (route, draw) => {
    const body = h('', note('Loading…'));
    const read = () => page.api.get(route).then((data) => redraw(body, data, draw), (error) => redraw(body, error.message, (text) => h('p.problem', capital(text))));
    page.every(readEvery, read);
    return { body, read };
  };
  const parts = {
    status: part('/v1/status', queues),
    letters: part('/v1/dead-letters', (data) => deadLetters(page, data.dead_letters, act)),
    repo: part('/repo/status', (repo) => repository(page, repo, act)),
    tokens: part('/v1/tokens', (data) => tokenTable(page, data.tokens, act)),
  };
  const readAll = () => Promise.all(Object.values(parts).map(({ read }) => read()));
  await Promise.race([readAll(), new Promise((resolve) => setTimeout(resolve, 500))]);
  return [
    heading('Admin', 'The state of the server.'),
    panel('Queues', parts.status.body),
    h('.columns.even.level', panel('Dead letters', parts.letters.body), panel('Repository', parts.repo.body)),
    panel('Tokens', parts.tokens.body, act('Create token', 'The token is ready.', () => createToken(page))),
    panel('API reference', apiReference(page), h('a', { href: '/v1/openapi.json', target: '_blank' }, 'openapi.json')),
  ];
}
