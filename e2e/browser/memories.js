// Home, Memories, a memory, and Try.

const assert = require('node:assert/strict');
const { it } = require('node:test');
const { eventually } = require('./harness.js');

module.exports = (team) => {
  const { server } = team;
  const card = ({ page }, text) => page.locator('article.memory', { hasText: text });
  const showsCards = ({ page }, n) => eventually(`${n} cards`, async () => (await page.locator('article.memory').count()) === n);

  it('sums a project up, and says how to fill an empty one', async () => {
    const { reader, reader: { page } } = team;
    const { total } = await server.call('GET', '/stats');
    assert.equal(await page.locator('.stat', { hasText: 'Total entries' }).locator('strong').innerText(), String(total));
    await reader.sees(`${total} lessons learnt`);
    await reader.audit();
    await reader.visit('?project=empty');
    await reader.sees('cairn import');
    await reader.audit();
    await page.getByLabel('Project').selectOption('demo');
    await reader.sees('Latest lessons');
    await reader.press('Theme: auto');
    await reader.press('Theme: light');
    await page.reload();
    assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), 'dark');
    await reader.press('Theme: dark');
  });

  it('adds a memory, and keeps what was typed when the save fails', async () => {
    const { reviewer, reviewer: { page } } = team;
    await page.getByRole('link', { name: 'Memories', exact: true }).click();
    await reviewer.press('Add memory');
    const dialog = page.getByRole('dialog');
    await dialog.getByLabel('Type').selectOption('gotcha');
    const typed = { Category: 'no/good', Title: 'Exports stream rows', Content: 'Use a **cursor** in `export/csv.go`.', 'Code example': 'rows.Next()', Tags: 'csv, big files,' };
    for (const [label, text] of Object.entries(typed)) await dialog.getByLabel(label).fill(text);
    await reviewer.press('Add');
    await reviewer.sees(/category/i, dialog.getByRole('alert'));
    reviewer.expectErrors(/422/);
    assert.equal(await dialog.getByLabel('Content').inputValue(), typed.Content);
    await reviewer.audit();
    await dialog.getByLabel('Category').fill('exports');
    await page.keyboard.press('Enter');
    const added = card(reviewer, 'Exports stream rows');
    await reviewer.sees('90%', added);
    await reviewer.press('More', added);
    for (const text of ['rows.Next()', 'big files']) await reviewer.sees(text, added);
    await reviewer.audit();
  });

  it('verifies, edits, deletes and undoes', async () => {
    const { reviewer, reviewer: { page } } = team;
    await reviewer.press('Verify', card(reviewer, 'integer cents'));
    await reviewer.sees('Verified', card(reviewer, 'integer cents'));

    const [{ id }] = (await server.call('GET', '/memories?q=exports')).memories;
    await server.settle();
    await reviewer.press('Edit', card(reviewer, 'Exports stream rows'));
    await page.getByRole('dialog').getByLabel('Title').fill('Exports stream every row');
    await server.call('PATCH', `/memories/${id}`, { tags: ['theirs'] });
    await reviewer.press('Save');
    await reviewer.sees('changed since you opened it');
    reviewer.expectErrors(/409/);
    await reviewer.press('Save');
    await card(reviewer, 'every row').waitFor();
    assert.deepEqual((await server.call('GET', `/memories/${id}`)).tags, ['theirs']);
    await server.settle();

    await reviewer.press('Delete', card(reviewer, 'every row'));
    await card(reviewer, 'every row').waitFor({ state: 'detached' });
    assert.equal((await server.call('GET', `/memories/${id}`)).status, 'deleted');
    await reviewer.press('Undo', page.locator('.gone'));
    await card(reviewer, 'every row').waitFor();
  });

  it('searches, filters and pages through the address, and offers a reader no change', async () => {
    const { reader, reader: { page } } = team;
    for (let n = 0; n < 26; n++) await server.add(`Filler ${n}`, `Placeholder number ${n}.`, { type: 'dependency' });
    await page.keyboard.press('/');
    await page.locator('[type=search]:focus').waitFor();
    await page.keyboard.type('placeholder');
    await page.waitForURL(/q=placeholder/);
    await page.getByLabel('Type').selectOption('dependency');
    await page.waitForURL(/type=dependency/);
    await page.locator('a[href*="type=dependency"]', { hasText: 'Older' }).click();
    await showsCards(reader, 2);
    await page.reload();
    await showsCards(reader, 2);
    assert.equal(await page.getByLabel('Search').inputValue(), 'placeholder');
    await page.getByRole('link', { name: 'Newer' }).click();
    await showsCards(reader, 24);
    assert.equal(await page.getByRole('button', { name: /^(Add memory|Verify|Edit|Delete)$/ }).count(), 0);
    await page.getByLabel('Status').selectOption('stale');
    await page.getByRole('link', { name: 'Clear the search' }).click();
    await showsCards(reader, 24);
    await page.getByLabel('Category').selectOption('exports');
    await showsCards(reader, 1);
  });

  it('shows a memory with its history, evidence and entities', async () => {
    const { reader, reader: { page } } = team;
    await server.add('The CSV writer quotes every field', 'See `export/csv.go` before changing the delimiter.');
    await server.settle();
    await page.getByRole('link', { name: 'Exports stream every row' }).click();
    assert.equal(await page.locator('.markdown strong').innerText(), 'cursor');
    await page.locator('details', { has: page.locator('.removed', { hasText: 'Exports stream rows' }) }).last().locator('summary').click();
    await reader.sees('Exports stream every row', page.locator('.diff .added'));
    await reader.press('export/csv.go');
    await reader.sees('The CSV writer quotes every field');
    await reader.audit();

    const [cents] = (await server.call('GET', '/memories?q=cents')).memories;
    await reader.visit(`memories/${cents.id}`);
    await reader.sees('integer cents', page.locator('blockquote'));
    await page.getByRole('img', { name: /Confidence went from \d+% to 95%/ }).waitFor();
    await reader.sees('admin', page.getByRole('group', { name: 'Sessions that were shown it' }));
  });

  it('links a corrected lesson and its correction', async () => {
    const { reader, reader: { page } } = team;
    for (const [n, prompt] of ['We always use npm to install packages in this repo.', 'Correction: we always use pnpm to install packages in this repo, not npm.'].entries()) {
      await server.turn({ prompt, text: 'Understood.', session_id: `install-${n}` });
      await server.settle();
    }
    await reader.visit('memories?status=superseded');
    await card(reader, 'use npm').getByRole('link').click();
    await page.locator('.panel', { hasText: 'Superseded by' }).getByRole('link').click();
    await reader.sees('use npm', page.locator('.panel', { hasText: 'Supersedes' }));
  });

  it('shows the exact text that an agent would get', async () => {
    const { reader, reader: { page } } = team;
    const query = 'Which type should a money amount be?';
    await reader.visit('try');
    await page.keyboard.type(query);
    await page.keyboard.press('Control+Enter');
    const [search, hook] = ['A search returns', 'A hook would offer'].map((title) => page.locator('.panel', { hasText: title }));
    assert.equal(await search.locator('pre.given').textContent(), (await server.call('POST', '/cues', { query })).text);
    await reader.sees('Meaning', search.locator('.score'));
    await reader.audit();
    await page.getByLabel('Prompt').fill('hello');
    await reader.press('Get cues');
    await reader.sees('small talk', search);
    await reader.sees('small talk', hook);
    await reader.press('Show the briefing');
    await reader.sees('What the agent gets');
  });

  it('keeps stored text as text', async () => {
    const { reviewer, reviewer: { page } } = team;
    const markup = '<img src=http://localhost:1/a.png onerror=alert(1)><script>alert(2)</script>';
    const content = `Zebra ${markup}\n\n[link](javascript:alert(3)) ![picture](http://localhost:1/b.png)`;
    const { id } = await server.add(`Zebra ${markup}`, content, { code_example: markup, tags: ['<b>tag</b>'], affected_files: ['<i>file</i>'] });
    await server.call('POST', `/memories/${id}/verify`);
    await server.call('POST', '/cues', { query: `Zebra ${markup}` }, reviewer.token);
    await server.call('POST', '/votes', { memory_id: id, vote_type: 'dislike', reason: markup, request_review: true }, reviewer.token);
    await server.settle();
    for (const address of ['', 'memories', `memories/${id}`, 'activity', 'review', 'review?tab=reports']) {
      await reviewer.visit(address);
      await reviewer.sees('<script>alert(2)</script>');
      assert.equal(await page.locator('main').locator('img, script, [href^="javascript"]').count(), 0, address);
    }
    await reviewer.press('Ignore Feedback');
    await reviewer.sees('No open reports');
  });
};
