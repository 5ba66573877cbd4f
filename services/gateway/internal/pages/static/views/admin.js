import { path } from '../api.js';
import { ask } from '../dialog.js';
import { h, redraw } from '../dom.js';
import { capital, count, list, number, when } from '../format.js';
import { field, select } from '../forms.js';
import { badge, button, copyable, definitions, empty, facts, heading, note, panel, stat, table, toast } from '../parts.js';
import { deadLetters } from './deadletters.js';
import { apiReference } from './reference.js';

const readEvery = 3000;
const problemsShown = 20;

const queues = (status) => [
  h('.depths', [...Object.entries(status.queues), ['not in git', status.unwritten], ['runs to distil', status.undistilled]].map(([name, depth]) => stat(capital(name), number(depth)))),
  facts(`Version ${status.version}`, `Model: ${status.model || 'none, so search is by keyword'}`, `Classifier: ${status.classifier}`),
];

function pushState(remote) {
  if (!remote) return badge('No remote');
  if (!remote.push_enabled) return badge('Off');
  if (remote.push_suspended) return badge('Suspended', 'bad');
  if (remote.push_failures) return badge(count(remote.push_failures, 'failure'), 'warn');
  return remote.unpushed ? badge(`${count(remote.unpushed, 'commit')} to push`, 'warn') : badge('Up to date', 'good');
}

function proposals({ branch, pull_request: request }) {
  if (!branch) return 'None waiting';
  const link = /^https?:/.test(request ?? '') && h('a', { href: request, target: '_blank', rel: 'noopener noreferrer' }, 'Pull request');
  return [h('code', branch), ' ', link];
}

function repository(page, repo, act) {
  const resume = (label, answer) => act(label, 'Resumed.', () => page.api.post('/repo/resume', { answer }));
  return h('.stack',
    definitions(
      ['Push', pushState(repo.remote)], ['Remote', repo.remote && h('code', repo.remote.url)], ['Folder', h('code', repo.dir)],
      ['Branch', repo.branch && [repo.branch, repo.head && [' at ', h('code', repo.head.slice(0, 7))]]], ['Files', number(repo.files)],
      ['Proposals', repo.proposals && proposals(repo.proposals)]),
    [repo.error, repo.proposals?.error, repo.remote?.push_error, repo.remote?.fetch_error].map((error) => error && h('p.problem', error)),
    repo.problems.slice(0, problemsShown).map((problem) => h('p.notice', h('code', problem.path), ` ${problem.cause}`)),
    repo.problems.length > problemsShown && note(`And ${number(repo.problems.length - problemsShown)} more, which cairn repo status lists.`),
    repo.question ? [h('p.notice', capital(repo.question)), h('.actions', resume('Keep the memories', 'keep'), resume('Accept the change', 'accept'))]
      : repo.remote?.push_suspended && h('.actions', resume('Resume')));
}

async function createToken(page) {
  const created = await ask({
    title: 'Create a token', confirm: 'Create', draft: `${page.me.name} creates a token`,
    fields: [
      field('Name', h('input', { name: 'name', required: true, autocomplete: 'off' }), 'the person’s user id, or the service’s name'),
      h('.pair', field('Kind', select({ name: 'kind' }, ['person', 'service'])), field('Role', select({ name: 'role' }, ['reader', 'writer', 'reviewer', 'admin'], 'writer'))),
      field('Projects', h('input', { name: 'projects', value: page.project }), 'separated by commas, or * for all; an admin has all'),
    ],
    submit: (grant) => page.api.post('/v1/tokens', { ...grant, projects: grant.role === 'admin' ? [] : list(grant.projects) }),
  });
  if (!created) return undefined;
  // The page was left meanwhile, so nobody will ever see this token.
  if (page.signal.aborted) return page.api.delete(path`/v1/tokens/${created.id}`).then(() => undefined);
  const fields = [note('It is stored hashed, and cannot be shown again.'), copyable(created.token)];
  await ask({ title: 'Copy the token now', confirm: 'Done', cancel: null, lasting: true, fields });
  return created;
}

const tokenTable = (page, tokens, act) => table('Tokens', ['Name', 'Kind', 'Role', 'Projects', 'Created', ''], tokens.map((token) => [
  // A name from before they were tidied may differ from another only in its spaces.
  [token.name === token.name.trim() ? token.name : h('code.text', `"${token.name}"`), ' ', token.id === page.me.id && badge('You'), token.expires_at && facts(['Expires ', when(token.expires_at)])],
  capital(token.kind), [capital(token.role), facts(...token.permissions)], token.role === 'admin' ? 'All' : token.projects.join(', '), when(token.created_at),
  token.id !== page.me.id && h('span', { 'data-key': token.id }, act('Revoke', 'Revoked.', () => ask({
    title: `Revoke the token of ${token.name}?`, confirm: 'Revoke', danger: true, fields: h('p', 'It stops working at once, and its browsers are signed out.'),
    submit: () => page.api.delete(path`/v1/tokens/${token.id}`),
  }), '.quiet.danger')),
]));

export default async function admin(page) {
  if (!page.can('administer')) return [heading('Admin'), empty('This page is for administrators', `Your role is ${page.me.role}.`)];
  const act = (label, done, action, kind) => button(label, async () => {
    if ((await action()) === undefined) return;
    toast(done);
    await readAll();
  }, kind);
  // Each part is read on its own, so that the page still helps when one service is down.
  const part = (load, draw) => {
    const body = h('', note('Loading…'));
    const fail = (error) => redraw(body, error.message, (text) => h('p.problem', capital(text)));
    let latest = 0;
    const read = async () => {
      const turn = ++latest;
      await load().then((data) => turn === latest && redraw(body, data, draw), fail);
    };
    page.every(readEvery, read);
    return { body, read };
  };
  const from = (route) => () => page.api.get(route);
  const letters = deadLetters(page, () => readAll());
  const parts = {
    status: part(from('/v1/status'), queues),
    letters: part(letters.read, letters.draw),
    repo: part(from('/repo/status'), (repo) => repository(page, repo, act)),
    tokens: part(from('/v1/tokens'), (data) => tokenTable(page, data.tokens, act)),
  };
  const readAll = () => Promise.all(Object.values(parts).map(({ read }) => read()));
  await Promise.race([readAll(), new Promise((resolve) => setTimeout(resolve, 500))]);
  return [
    heading('Admin', 'The state of the server.'),
    panel('Queues', parts.status.body),
    panel('Tokens', h('.limited', parts.tokens.body), act('Create token', 'The token is ready.', () => createToken(page))),
    h('.columns.even.level', panel('Dead letters', parts.letters.body), panel('Repository', parts.repo.body)),
    panel('API reference', apiReference(page), h('a', { href: '/v1/openapi.json', target: '_blank' }, 'openapi.json')),
  ];
}
