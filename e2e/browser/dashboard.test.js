// Drives the dashboard against one server. Those in the project demo run in order, and build on the state before them.
// The others have a project each.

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
    team.writer = await (await team.stranger()).signIn('writer', 'writer');
  });

  afterEach(() => {
    const errors = [team.admin, team.reviewer, team.reader, team.writer].flatMap((person) => person.errors.splice(0));
    assert.deepEqual(errors, [], 'console errors');
  });

  after(async () => {
    await browser?.close();
    await team.server.remove();
  });

  const areas = ['memories', 'feedback', 'inbox', 'curation', 'reports', 'comfort', 'operations', 'access'];
  for (const area of areas) require(`./${area}.js`)(team);
});
