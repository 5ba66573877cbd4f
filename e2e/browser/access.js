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
    const { admin, reader, reviewer, reviewer: { page } } = team;
    await admin.page.goto('about:blank');
    await reader.visit('activity');
    await reader.sees('Live');
    await reviewer.visit('memories');
    await reviewer.press('Add memory');
    for (const label of ['Category', 'Title', 'Content']) await page.getByRole('dialog').getByLabel(label).fill('outage');

    await server.cairn('down');
    await reader.sees('The connection to Cairn is lost');
    await reviewer.press('Add');
    await reviewer.sees('cannot be reached', page.getByRole('dialog'));

    await server.up();
    await reviewer.press('Add');
    await page.locator('article.memory', { hasText: 'outage' }).waitFor();
    await server.call('POST', '/cues', { query: 'Are we back?' }, reader.token);
    await reader.sees('Are we back?');
    for (const person of [reader, reviewer]) {
      await person.page.locator('#connection:empty').waitFor({ state: 'attached' });
      person.expectErrors(/ERR_CONNECTION|ERR_INCOMPLETE|503/);
    }
  });

  it('signs a revoked token out', async () => {
    await server.call('DELETE', `/v1/tokens/${team.reader.id}`);
    await team.reader.sees('Your sign-in has ended');
    team.reader.expectErrors(/401/);
  });
};
