// Drives the dashboard against one server. The tests run in order, and each file's build on the state before it.

const assert = require('node:assert/strict');
const { after, afterEach, before, describe } = require('node:test');
const { Person, Server, launch } = require('./harness.js');

describe('the dashboard', () => {
  const team = { server: new Server() };
  let browser;

  before(async () => {
    [browser, team.printed] = await Promise.all([launch(), team.server.up('--demo')]);
    team.stranger = () => Person.open(browser, team.server);
    team.admin = await team.stranger();
    await team.admin.page.goto(team.printed.match(/Dashboard +(\S+)/)[1]);
    await team.admin.sees('Total entries');
    team.reviewer = await (await team.stranger()).signIn('reviewer', 'reviewer');
    team.reader = await (await team.stranger()).signIn('reader', 'reader');
  });

  afterEach(() => assert.deepEqual([team.admin, team.reviewer, team.reader].flatMap((person) => person.errors.splice(0)), [], 'console errors'));

  after(async () => {
    await browser?.close();
    await team.server.remove();
  });

  for (const area of ['memories', 'feedback', 'operations', 'access']) require(`./${area}.js`)(team);
});
