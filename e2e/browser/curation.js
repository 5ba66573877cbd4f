// Conflicts, and people who change one memory at the same time.

const assert = require('node:assert/strict');
const { it } = require('node:test');

const limits = ['The attachment size limit is 10 MB.', 'The attachment size limit is 25 MB.'];

module.exports = (team) => {
  const { server } = team;
  const card = ({ page }, text) => page.locator('article.memory', { hasText: text });

  it('settles a conflict side by side, and then serves only the side that was kept', async () => {
    const { reviewer, reviewer: { page } } = team;
    const project = server.project('conflict');
    const [small] = await project.learn(...limits);
    await reviewer.visit(project.at(`memories/${small.id}`));
    await reviewer.sees('25 MB', page.locator('.sides'));
    await reviewer.open('Memories');
    await reviewer.sees('Disputed', card(reviewer, '25 MB'));
    await reviewer.press('Verify', card(reviewer, '10 MB'));
    await page.locator('dialog .sides').waitFor();
    await reviewer.audit();
    await reviewer.press('Keep this one', page.locator('.side', { hasText: '10 MB' }));
    await reviewer.sees('Superseded', card(reviewer, '25 MB'));
    assert.deepEqual((await project.call('POST', '/cues', { query: limits[1] })).cues.map((cue) => cue.id), [small.id]);
  });

  it('deletes one card on a double click, and brings its conflict back on Undo', async () => {
    const { reviewer, reviewer: { page } } = team;
    const project = server.project('double-click');
    const [small, large] = await project.learn(...limits);
    await reviewer.visit(project.at('memories'));
    const { x, y } = await reviewer.button('Delete', card(reviewer, '25 MB')).boundingBox();
    await page.mouse.click(x + 5, y + 5);
    await page.locator('.gone').waitFor();
    await card(reviewer, '10 MB').getByText('Disputed').waitFor({ state: 'detached' });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.mouse.click(x + 5, y + 5); // as someone slower would
    await reviewer.press('Undo', page.locator('.gone'));
    await reviewer.sees('Disputed', card(reviewer, '10 MB'));
    await project.becomes(small, { status: 'active', revision: small.revision, conflicts_with: [large.id] });
    await project.becomes(large, { status: 'active', conflicts_with: [small.id] });
  });

  it('warns instead of verifying unseen text, and leaves opened cards open', async () => {
    const { reviewer, writer } = team;
    const project = server.project('unseen');
    const [icons] = await project.learn('Icons are drawn on a 24 pixel grid.', 'The linter skips generated files.');
    await reviewer.visit(project.at('memories'));
    for (const text of ['Icons', 'linter']) await reviewer.press('More', card(reviewer, text));
    await project.call('PATCH', `/memories/${icons.id}`, { content: 'Icons may be any size.' }, writer.token);
    await reviewer.press('Verify', card(reviewer, 'Icons'));
    await reviewer.sees('so it was not verified');
    reviewer.expectErrors(/409/);
    await project.becomes(icons, { confidence: 0.9 });
    await reviewer.press('Verify', card(reviewer, 'any size'));
    await reviewer.sees('95%', card(reviewer, 'any size'));
    assert.equal(await reviewer.button('Less').count(), 2);
    assert.equal(await reviewer.page.locator('.toast').count(), 1);
    assert.equal(await reviewer.page.locator('#toasts :focus').count(), 0);
  });

  it('shows another’s edit beside mine, and says when the memory has been deleted', async () => {
    const { writer, writer: { page } } = team;
    const project = server.project('two-editors');
    const memory = await project.add('Paging', 'Page by cursor.');
    const dialog = page.getByRole('dialog');
    await writer.visit(project.at(`memories/${memory.id}`));
    await writer.press('Edit');
    await dialog.getByLabel('Content').fill('Page by key.');
    await project.call('PATCH', `/memories/${memory.id}`, { content: 'Page by offset.' });
    await writer.press('Save');
    await writer.sees('Page by offset.', dialog.locator('.theirs'));
    assert.equal(await dialog.getByLabel('Content').inputValue(), 'Page by key.');
    await project.becomes(memory, { content: 'Page by offset.' });
    await writer.audit();

    await project.call('DELETE', `/memories/${memory.id}`);
    await writer.press('Save');
    await writer.sees('this memory is deleted', dialog);
    await writer.press('Cancel');
    await writer.sees('so it is not served');
    writer.expectErrors(/409/);
    await project.becomes(memory, { content: 'Page by offset.' });
  });

  it('says that an entry merged or was redacted, and lets its author withdraw it', async () => {
    const { writer, writer: { page } } = team;
    const project = server.project('entries');
    const theirs = await project.add('Paging', 'Page by cursor.', { code_example: 'next()' });
    async function add(typed) {
      await writer.press('Add memory');
      for (const [label, text] of Object.entries({ Category: 'api', ...typed })) await page.getByRole('dialog').getByLabel(label).fill(text);
      await writer.press('Add');
    }
    await writer.visit(project.at('memories'));
    await add({ Title: 'Paging', Content: 'Page by cursor.', 'Code example': 'more()' });
    const merged = page.getByRole('dialog', { name: 'Merged with an existing memory' });
    await writer.sees('more()', merged);
    await merged.getByRole('link', { name: 'Paging' }).click();
    await page.waitForURL(new RegExp(theirs.id));
    await writer.sees('next()');
    assert.equal(await page.getByRole('button', { name: /Withdraw|Delete/ }).count(), 0);

    await writer.open('Memories');
    await add({ Title: 'Deploy key', Content: `Deploy with ghp_${'a1B2c3'.repeat(6)} from CI.` });
    await writer.sees('looked like a secret');
    await writer.press('Withdraw', card(writer, 'Deploy key'));
    await page.locator('.gone').waitFor();
    assert.equal((await project.call('GET', '/stats')).total, 1);
  });

  it('edits when a memory is told, and offers a guard only to a reviewer', async () => {
    const { reviewer, writer } = team;
    const project = server.project('occasions');
    const memory = await project.add('No force pushes', 'Never force-push to main.');
    for (const person of [writer, reviewer]) {
      await person.visit(project.at(`memories/${memory.id}`));
      await person.press('Edit');
      await person.page.getByText('When agents are told').click();
    }
    assert.equal(await writer.page.getByLabel('Guard').count(), 0);
    await writer.press('Cancel');
    const dialog = reviewer.page.getByRole('dialog');
    await dialog.getByLabel('Applies when').fill('rewrite history\n\ntidy a branch, or rebase it');
    await dialog.getByLabel('Commands').fill('git push --force');
    for (const label of ['Always', 'Guard']) await dialog.getByLabel(label).check();
    await reviewer.press('Save');
    await reviewer.sees('Guard', reviewer.page.locator('.heading'));
    await project.becomes(memory, {
      always: true, guard: true, applies_when: ['rewrite history', 'tidy a branch, or rebase it'], triggers: { paths: [], commands: ['git push --force'], errors: [] },
    });
  });
};
