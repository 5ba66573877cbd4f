// Signing in and out, and losing the connection.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { it } = require('node:test');

module.exports = (team) => {
  const { server } = team;

  it('signs in by a link once, and puts no secret in the address or the log', async () => {
    const visitor = await team.stranger();
    const { page } = visitor;
    await page.goto(team.printed.match(/Dashboard +(\S+)/)[1]);
    await visitor.sees('has been used');
    await page.getByLabel('Token').fill('cairn_wrong');
    await visitor.press('Sign in');
    await visitor.sees('wrong, expired or revoked');
    visitor.expectErrors(/401/);
    await visitor.audit();

    await page.goto((await server.cairn('dashboard')).trim());
    await visitor.sees('Total entries');
    assert.equal(page.url(), `${server.url}/ui/?project=demo`);
    assert.ok(!team.printed.includes(server.token));
    const logs = fs.readdirSync(server.dir).filter((name) => name.endsWith('.log')).map((name) => fs.readFileSync(path.join(server.dir, name), 'utf8')).join();
    assert.match(logs, /Cairn is running/);
    assert.doesNotMatch(logs, /sign-in=/);

    await visitor.press('Sign out');
    await visitor.sees('Sign in to Cairn');
    await page.reload();
    await visitor.sees('Sign in to Cairn');
    assert.deepEqual(visitor.errors, []);
    await page.context().close();
  });

  it('shows a lost connection, keeps what was typed, and recovers', async () => {
    const { admin, reader, writer, reviewer, reviewer: { page } } = team;
    await admin.visit('memories');
    await server.call('POST', '/sessions/outage/set_goal', { goal: 'Outlast it' }, writer.token);
    await writer.visit('sessions');
    await writer.sees('Live');
    await reader.visit('activity');
    await reader.sees('Live');
    await reviewer.visit('memories');
    await reviewer.press('Add memory');
    for (const label of ['Category', 'Title', 'Content']) await page.getByRole('dialog').getByLabel(label).fill('outage');

    await server.cairn('down');
    await reader.sees('The connection to Cairn is lost');
    assert.equal(await reader.page.getByText('Live', { exact: true }).count(), 0);
    await writer.sees('Not updating');
    await admin.page.getByLabel('Type').selectOption('dependency');
    await admin.sees('could not be applied');
    assert.equal(await admin.page.locator('article.memory').count(), 0);
    await reviewer.press('Add');
    await reviewer.sees('cannot be reached', page.getByRole('dialog'));

    await server.up();
    await reviewer.press('Add');
    await page.locator('article.memory', { hasText: 'outage' }).waitFor();
    await server.call('POST', '/cues', { query: 'Are we back?' }, reader.token);
    await reader.sees('Are we back?');
    await writer.sees('Live');
    await admin.sees('Filler');
    for (const person of [admin, reader, writer, reviewer]) {
      await person.page.locator('#connection:empty').waitFor({ state: 'attached' });
      person.expectErrors(/ERR_CONNECTION|ERR_INCOMPLETE|503/);
    }
  });

  it('signs a revoked token out, and closes its dialog', async () => {
    const { writer } = team;
    await writer.visit('memories');
    await writer.press('Add memory');
    await server.call('DELETE', `/v1/tokens/${writer.id}`);
    await writer.sees('Your sign-in has ended');
    await writer.page.getByRole('dialog').waitFor({ state: 'detached' });
    writer.expectErrors(/401/);
  });
};
