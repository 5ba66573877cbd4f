// What becomes of a report, and what its reporter is told.

const assert = require('node:assert/strict');
const { it } = require('node:test');

module.exports = (team) => {
  const { server } = team;
  const cue = ({ page }, title) => page.locator('cairn-memory-card li', { hasText: title }).first();
  const serve = (project, memory, person) => project.call('POST', '/cues', { query: memory.content }, person.token);
  const openReports = async (project) => (await project.call('GET', '/votes/feedback-entries')).entries;

  async function report(person, title, reason) {
    await person.press('Not helpful', cue(person, title));
    if (reason) await cue(person, title).getByLabel('What was wrong').fill(reason);
    if (reason) await cue(person, title).getByLabel('Request review').check();
    await person.press('Send', cue(person, title));
  }

  it('shows my vote when I come back, never erases my report unasked, and reopens it', async () => {
    const { reader } = team;
    const project = server.project('votes');
    await serve(project, await project.add('Icon grid', 'Icons are drawn on a 24 pixel grid.'), reader);
    await reader.visit(project.at('activity'));
    await report(reader, 'Icon grid', 'It is 20');
    await reader.sees('A reviewer will see it');
    await reader.open('Memories');
    await reader.open('Activity');
    await cue(reader, 'Icon grid').getByRole('button', { name: 'Not helpful', pressed: true }).waitFor();
    await reader.press('Helpful', cue(reader, 'Icon grid'));
    await reader.sees('You have reported this memory');
    const [open] = await openReports(project);

    await project.call('POST', `/votes/${open.vote_id}/ignore`);
    await reader.page.reload();
    await reader.sees('A reviewer has closed your report');
    await report(reader, 'Icon grid');
    await reader.sees('A reviewer will see it');
    assert.deepEqual((await openReports(project)).map(({ reason }) => reason), ['It is 20']);

    await reader.press('Helpful', cue(reader, 'Icon grid'));
    await reader.press('Retract the report and vote up');
    await cue(reader, 'Icon grid').getByRole('button', { name: 'Helpful', exact: true, pressed: true }).waitFor();
    assert.deepEqual(await openReports(project), []);
  });

  it('says why no reviewer will see a report on a deleted or personal memory', async () => {
    const { writer } = team;
    const project = server.project('unseen-reports');
    const gone = await project.add('Icon grid', 'Icons are drawn on a 24 pixel grid.');
    const own = await project.add('My editor', 'My editor wraps lines at eighty columns.', { scope: 'personal' }, writer.token);
    for (const memory of [gone, own]) await serve(project, memory, writer);
    await project.call('DELETE', `/memories/${gone.id}`);
    await writer.visit(project.at('activity'));
    for (const [title, why] of [['Icon grid', 'is deleted'], ['My editor', 'is personal']]) {
      await report(writer, title, 'Wrong');
      await writer.sees(why, cue(writer, title));
    }
    assert.equal(await writer.page.getByText('A reviewer will see it').count(), 0);
  });

  it('lets a reviewer edit and retract their own report, even with both boxes unticked', async () => {
    const { reviewer, reviewer: { page } } = team;
    const project = server.project('own-report');
    const memory = await project.add('Icon grid', 'Icons are drawn on a 24 pixel grid.');
    await serve(project, memory, reviewer);
    await project.call('POST', '/votes', { memory_id: memory.id, vote_type: 'dislike', request_review: true }, reviewer.token);
    await reviewer.visit(project.at('review?tab=reports'));
    await reviewer.press('Edit');
    await page.getByLabel('Request review').uncheck();
    await reviewer.press('Save');
    await reviewer.sees('only a thumb down', page.locator('.report'));
    await reviewer.press('Retract');
    await page.locator('.report').waitFor({ state: 'detached' });
    assert.equal((await project.call('GET', `/memories/${memory.id}/why`)).dislikes, 0);
  });

  it('offers no deletion of another project’s global memory that shares a path with a local one', async () => {
    const { admin } = team;
    const [home, away] = ['home', 'away'].map((name) => server.project(name));
    const global = await away.add('Licence headers', 'Every source file starts with the licence header.', { scope: 'global' });
    const local = await home.add('Licence headers', 'Vendored folders keep their own notices.');
    assert.equal(global.path, local.path);
    await serve(home, global, team.reader);
    await home.call('POST', '/votes', { memory_id: global.id, vote_type: 'dislike', request_review: true }, team.reader.token);
    await admin.visit(home.at('review?tab=reports'));
    await admin.sees('Only project away can delete');
    assert.equal(await admin.button('Delete Memory').count(), 0);
    await away.call('DELETE', `/memories/${global.id}`);
  });

  it('does not call a lesson stored that is not served', async () => {
    const { reader } = team;
    await reader.visit(server.project('gated').at('activity'));
    await server.turn({ project: 'gated', prompt: 'From now on, always sign release tags.', text: 'Understood.' });
    await reader.sees('Proposed 1 lesson');
    await reader.sees('so not served');
  });
};
