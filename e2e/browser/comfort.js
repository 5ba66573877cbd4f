// Keeping the reader's place and drafts, long lists, and what a page says of itself.

const assert = require('node:assert/strict');
const { it } = require('node:test');
const { eventually } = require('./harness.js');

module.exports = (team) => {
  const { server } = team;

  it('counts the list, and returns to its filters and scroll position', async () => {
    const { reader, reader: { page } } = team;
    const project = server.project('long-list');
    for (let n = 0; n < 25; n++) await project.add(`Note ${n}`, `Placeholder number ${n}.`, { type: 'cue' });
    await reader.visit(project.at('memories'));
    await page.getByLabel('Type').selectOption('cue');
    await page.waitForURL(/type=cue/);
    await page.locator('a[href*="type=cue"]', { hasText: 'Older' }).waitFor();
    await reader.sees('25 memories');
    const last = page.getByRole('link', { name: 'Note 1', exact: true });
    await last.scrollIntoViewIfNeeded();
    const scrolled = () => page.evaluate(() => scrollY);
    const before = await scrolled();
    assert.ok(before > 500);
    for (const back of [() => page.goBack(), () => page.getByRole('link', { name: '← Memories' }).click()]) {
      await last.click();
      await page.getByRole('heading', { level: 1, name: 'Note 1' }).waitFor();
      await back();
      await last.and(page.locator(':focus')).waitFor();
      assert.ok(Math.abs(await scrolled() - before) < 2);
      assert.equal(await page.getByLabel('Type').inputValue(), 'cue');
    }
  });

  it('keeps a typed form through Escape and Back, over no other page, and Try’s prompt', async () => {
    const { writer, writer: { page } } = team;
    const dialog = page.getByRole('dialog');
    await writer.visit(server.project('drafts').at('try'));
    await page.getByLabel('Prompt').fill('Where do refunds live?');
    await writer.open('Memories');
    await writer.press('Add memory');
    await dialog.getByLabel('Title').fill('Half a thought');
    await writer.type('Escape');
    await writer.sees('This is not saved', dialog);
    await page.goBack();
    await dialog.waitFor({ state: 'detached' });
    assert.equal(await page.getByLabel('Prompt').inputValue(), 'Where do refunds live?');

    await writer.open('Memories');
    for (const kept of ['Half a thought', '']) {
      await writer.press('Add memory');
      assert.equal(await dialog.getByLabel('Title').inputValue(), kept);
      await writer.press('Cancel');
      await dialog.waitFor({ state: 'detached' });
    }
  });

  it('renders tables, and finds a memory by its id, its path or a phrase', async () => {
    const { reader, reader: { page } } = team;
    const project = server.project('search');
    const ports = await project.add('Ports', 'The ports in use:\n\n| Service | Port |\n|---|---|\n| `web` | 8080 |');
    await project.add('Others', 'Use the ports in the list.');
    for (const q of [ports.id.slice(0, 8), ports.path, '"ports in use"']) {
      await reader.visit(project.at(`memories?${new URLSearchParams({ q })}`));
      assert.deepEqual(await page.locator('article.memory h2').allInnerTexts(), ['Ports'], q);
    }
    await reader.press('More');
    await page.getByRole('cell', { name: '8080' }).waitFor();
    await page.getByRole('link', { name: 'Ports' }).click();
    await page.locator('.markdown').getByRole('columnheader', { name: 'Service' }).waitFor();
  });

  it('pages through sessions, and refreshes Home’s totals', async () => {
    const { writer, writer: { page } } = team;
    const project = server.project('many-sessions');
    for (let n = 1; n <= 52; n++) await project.call('POST', `/sessions/s${n}/set_goal`, { goal: `Goal number ${n}.` }, writer.token);
    await writer.visit(project.at('sessions'));
    for (const range of ['1–20', '21–40']) {
      await writer.sees(`${range} of 52`);
      await page.getByRole('link', { name: 'Older' }).click();
    }
    await writer.sees('Goal number 1.');

    await writer.open('Home');
    const total = page.locator('.stat', { hasText: 'Total entries' }).locator('strong');
    for (const n of [1, 2]) {
      await project.add(`Entry ${n}`, `Entry number ${n}.`);
      await eventually(`Home says ${n}`, async () => (await total.innerText()) === String(n));
    }
  });
};
