// Runs, Sessions and Admin.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { it } = require('node:test');
const { eventually, run } = require('./harness.js');

const log = (name) => path.join(__dirname, '../../internal/domain/failure/testdata', `${name}.log`);

module.exports = (team) => {
  const { server } = team;
  const panel = ({ page }, title) => page.locator('section.panel', { has: page.getByRole('heading', { name: title, exact: true }) });

  it('distils runs into failures with fixes, and flaky tests', async () => {
    const { reader, reviewer } = team;
    await server.cairn('run', '--log', log('gotest-red'), '--job', 'go', '--commit', 'red');
    await server.cairn('run', '--log', log('gotest-green'), '--job', 'go', '--commit', 'green', '--commit-message', 'Round the total once');
    await server.cairn('run', '--log', log('jest'), '--job', 'jest', '--commit', 'red');
    await server.cairn('run', '--log', '/dev/null', '--status', 'passed', '--job', 'jest', '--commit', 'red');
    await server.settle();
    await reviewer.visit('runs');
    await reviewer.press('Distil now');
    await reviewer.sees('Round the total once', panel(reviewer, 'Recurring failures'));
    await reviewer.sees('passed on a retry', panel(reviewer, 'Flaky tests'));
    await reviewer.sees('4 runs', panel(reviewer, 'Distiller'));
    await reviewer.audit();
    await reader.visit('runs');
    assert.equal(await reader.button('Distil now').count(), 0);
  });

  it('shows one’s own sessions, live', async () => {
    const { reader, reviewer } = team;
    const act = (action, body) => server.call('POST', `/sessions/refunds/${action}`, body, reviewer.token);
    await reviewer.visit('sessions');
    await reviewer.sees('no sessions yet');
    await act('set_goal', { goal: 'Ship refunds' });
    await act('task_create', { subject: 'Write the migration' });
    await act('task_update', { task_id: 't1', status: 'in_progress' });
    await act('remember', { content: 'Refunds can be partial' });
    for (const [title, text] of [['Goal', 'Ship refunds'], ['Todos', 'In progress'], ['Facts', 'can be partial']]) await reviewer.sees(text, panel(reviewer, title));
    await reviewer.sees('Live', panel(reviewer, 'Goal'));
    await reviewer.audit();
    await act('end', {});
    await reviewer.sees('Ended', panel(reviewer, 'Goal'));
    await reader.visit('sessions');
    await reader.sees('no sessions yet');
  });

  it('retries and discards dead letters', async () => {
    const { admin } = team;
    const letters = async () => (await server.call('GET', '/v1/dead-letters')).dead_letters;
    await admin.visit('admin');
    await admin.sees('Classifier', panel(admin, 'Queues'));
    await server.publishGarbage();
    await admin.button('Retry').waitFor();
    await admin.audit();
    const [first] = await letters();
    await admin.press('Retry');
    await eventually('it has failed again', async () => (await letters())[0]?.id > first.id);
    await admin.visit('admin');
    await admin.press('Discard');
    await admin.press('Discard', admin.page.getByRole('dialog'));
    await admin.sees('Every event has been handled');
  });

  it('pages through dead letters, and retries or discards them all', async () => {
    const { admin, admin: { page } } = team;
    const ids = async () => (await server.call('GET', '/v1/dead-letters')).dead_letters.map(({ id }) => id);
    for (let n = 0; n < 7; n++) await server.publishGarbage();
    await eventually('seven are dead', async () => (await ids()).length === 7);
    await admin.visit('admin');
    await admin.sees('7 events');
    assert.equal(await admin.button('Retry').count(), 5);
    await admin.press('Newer');
    await admin.sees('Page 2');
    assert.equal(await admin.button('Retry').count(), 2);

    const last = (await ids()).at(-1);
    await admin.press('Retry all');
    await admin.sees('Sent 7 events');
    await eventually('each has failed once more', async () => (await ids()).filter((id) => id > last).length === 7);
    await admin.visit('admin');
    await admin.press('Discard all');
    await admin.press('Discard', page.getByRole('dialog', { name: 'Discard 7 events?' }));
    await admin.sees('Every event has been handled');
  });

  it('makes no token that nobody is shown', async () => {
    const { admin, admin: { page } } = team;
    const named = async () => (await server.call('GET', '/v1/tokens')).tokens.filter(({ name }) => name === 'unseen');
    await admin.visit('');
    await admin.open('Admin');
    const held = new Promise((resolve) => page.route('**/v1/tokens', (route) => (route.request().method() === 'POST' ? resolve(route) : route.continue())));
    await admin.press('Create token');
    await page.getByRole('dialog').getByLabel('Name').first().fill('unseen');
    await admin.press('Create');
    const request = await held;
    await admin.type('Escape');
    assert.ok(await admin.button('Cancel').isDisabled());

    await page.goBack();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    const revoked = page.waitForResponse((response) => response.request().method() === 'DELETE');
    await request.continue();
    await revoked;
    assert.deepEqual(await named(), []);
    await page.unrouteAll();
    await admin.open('Admin');
  });

  it('resumes pushing', async () => {
    const { admin } = team;
    const { dir } = await server.call('GET', '/repo/status');
    const [remote, hook] = [path.join(server.dir, 'remote.git'), path.join(server.dir, 'remote.git/hooks/pre-receive')];
    await run('git', ['init', '--bare', remote]);
    fs.mkdirSync(path.dirname(hook), { recursive: true });
    fs.writeFileSync(hook, '#!/bin/sh\necho the branch is frozen; exit 1\n', { mode: 0o755 });
    await run('git', ['-C', dir, 'remote', 'add', 'origin', remote]);
    await server.call('POST', '/repo/sync');
    await admin.sees('Suspended');
    fs.rmSync(hook);
    await admin.press('Resume');
    await admin.sees('Up to date');
  });

  it('creates and revokes tokens, and lists the API', async () => {
    const { admin, admin: { page }, reviewer } = team;
    await admin.press('Create token');
    await page.getByRole('dialog').getByLabel('Name').first().fill('ci');
    await page.getByLabel('Kind').selectOption('service');
    await admin.press('Create');
    const token = await page.locator('dialog .copyable code').innerText();
    await admin.press('Done');
    assert.equal((await server.call('GET', '/v1/me', undefined, token)).kind, 'service');
    const row = page.getByRole('row', { name: /^ci Service/ });
    await admin.press('Revoke', row);
    await admin.press('Revoke', page.getByRole('dialog'));
    await row.waitFor({ state: 'detached' });
    await assert.rejects(server.call('GET', '/v1/me', undefined, token), /revoked/);

    await page.getByText('Every route').click();
    await page.getByText('/v1/projects/{project}/cues').click();
    await admin.sees('max_tokens');
    await reviewer.visit('admin');
    await reviewer.sees('for administrators');
  });
};
