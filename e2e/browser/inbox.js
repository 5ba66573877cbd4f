// The inbox. Nothing here uses the mouse.

const assert = require('node:assert/strict');
const { it } = require('node:test');

const lessons = [
  'Icons are drawn on a 24 pixel grid.', 'The linter skips generated files.', 'Invoices are numbered without gaps.',
  'Staging is rebuilt every night.', 'Feature flags expire after a quarter.',
];
const limits = ['The attachment size limit is 10 MB.', 'The attachment size limit is 25 MB.'];

module.exports = (team) => {
  const { server } = team;
  const waiting = ({ page }, n) => page.locator('.inbox-bar').getByText(`${n} waiting`, { exact: true }).waitFor();

  /** Waits until the entry with a text has the focus, and checks that it starts below the bar and on the screen. */
  async function on({ page }, text) {
    const { y } = await page.locator('.entry:focus', { hasText: text }).boundingBox();
    const bar = await page.locator('.inbox-bar').boundingBox();
    assert.ok(y >= bar.y + bar.height - 1 && y < page.viewportSize().height, `${text} is at ${y}`);
  }

  for (const [width, colorScheme] of [[1280, 'light'], [1280, 'dark'], [360, 'light'], [360, 'dark']]) {
    it(`is triaged by keyboard alone, ${width} wide and ${colorScheme}`, async () => {
      const { reviewer, reviewer: { page } } = team;
      const project = server.project(`keys-${width}-${colorScheme}`);
      const [small, large, icons, linter, invoices, staging, flags] = await project.learn(...limits, ...lessons);
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      await reviewer.visit(project.at('review'));
      await on(reviewer, '10 MB');

      await reviewer.type('y');
      await reviewer.sees('These disagree');
      await reviewer.type('2', 'y', 'n');
      await on(reviewer, 'Invoices');
      await waiting(reviewer, 3);
      await project.becomes(small, { status: 'superseded', superseded_by: large.id });
      await project.becomes(icons, { confidence: 0.95 });
      await project.becomes(linter, { status: 'deleted' });

      await reviewer.type('u');
      await on(reviewer, 'linter');
      await waiting(reviewer, 4);
      await project.becomes(linter, { status: 'active', human_verified: false });
      await reviewer.type('e');
      await page.locator('textarea[name=content]:focus').waitFor();
      await page.keyboard.insertText(' Even in CI.');
      await reviewer.type('Control+Enter');
      await on(reviewer, 'Invoices');
      await project.becomes(linter, { content: `${linter.content} Even in CI.`, confidence: 0.95 });

      await reviewer.type('x', 'j', 'x');
      await reviewer.sees('2 of 3 selected');
      await reviewer.audit([[width, colorScheme]]);
      await reviewer.type('n');
      await on(reviewer, 'Staging');
      await waiting(reviewer, 1);
      for (const memory of [invoices, flags]) await project.becomes(memory, { status: 'deleted' });
      await reviewer.type('u', 'u');
      await project.becomes(linter, { content: linter.content, human_verified: false });

      await reviewer.type('a');
      await reviewer.sees('4 of 4 selected');
      await reviewer.type('y');
      await reviewer.sees('Nothing to review');
      for (const memory of [linter, invoices, staging, flags]) await project.becomes(memory, { status: 'active', confidence: 0.95 });
    });
  }

  it('is filtered, opened and returned to by keyboard, and reads past its first page', async () => {
    const { reviewer, reviewer: { page } } = team;
    const project = server.project('long-inbox');
    const rules = Array.from({ length: 55 }, (_, n) => ({
      file: 'AGENTS.md', key: `rule-${n}`, type: 'cue', category: 'general', title: `Rule ${n}`, content: `Module m${n} has owner o${n}.`,
    }));
    await page.setViewportSize({ width: 1280, height: 800 });
    await project.call('POST', '/rules', { rules });
    await server.turn({ project: project.name, session_id: 'teaching', prompt: 'From now on, always deploy from the release branch.', text: 'Understood.' });
    await server.settle();
    const { total } = await project.call('GET', '/review?source=import&reason=new');
    await reviewer.visit(project.at('review?reason=new'));
    await on(reviewer, 'release branch');
    await reviewer.sees('From now on, always deploy', page.locator('.entry:focus .evidence'));
    await reviewer.sees('teaching', page.locator('.entry:focus .evidence'));

    await reviewer.type('f', 'Tab', 'End');
    await page.waitForURL(/source=import/);
    await waiting(reviewer, total);
    await reviewer.type('Escape', 'j', 'j', 'j', 'j', 'j', 'j');
    const title = await page.locator('.entry:focus').getAttribute('aria-label');
    await reviewer.type('o');
    await page.getByRole('heading', { level: 1, name: title }).waitFor();
    await reviewer.type('Shift+Tab', 'Enter'); // "← Review"
    await page.locator('.entry:focus-within', { hasText: title }).waitFor();
    await reviewer.type('s');
    await reviewer.sees(`${total} of ${total} selected`);
    assert.ok(total > 50, `only ${total} rules were stored`);
  });

  it('approves and rejects what is proposed', async () => {
    const { reviewer } = team;
    const project = server.project('gated');
    const [icons, linter] = await project.learn(...lessons.slice(0, 2));
    await reviewer.visit(project.at(''));
    await reviewer.sees('2 memories await review');
    await reviewer.visit(project.at('review'));
    await reviewer.sees('Proposed', reviewer.page.locator('.entry:focus'));
    await reviewer.type('y', 'n');
    await project.becomes(linter, { status: 'deleted' });
    await reviewer.type('u');
    await project.becomes(linter, { status: 'proposed' });
    await project.call('POST', `/memories/${linter.id}/approve`);

    const { revision } = await project.now(linter);
    const findGone = (gone) => project.call('POST', '/checks', { commit: 'abc', findings: [{ id: linter.id, revision, gone }] });
    await findGone('the code no longer has lint.go');
    await reviewer.visit(project.at('review'));
    await on(reviewer, 'It would become stale');
    await reviewer.audit();
    await findGone('the code no longer has lint.yaml');
    await reviewer.type('y');
    await reviewer.sees('Another change was proposed', reviewer.page.locator('.entry', { hasText: 'lint.yaml' }));
    reviewer.expectErrors(/409/);
    await project.becomes(linter, { status: 'active' });
    await reviewer.type('y');
    await project.becomes(linter, { status: 'stale' });
    await project.becomes(icons, { status: 'active' });
  });

  it('opens an entry again if its text has changed, and keeps both sides when both hold', async () => {
    const { reviewer, reviewer: { page } } = team;
    const project = server.project('raced');
    const [small, large, icons] = await project.learn(...limits, ...lessons.slice(0, 2));
    await reviewer.visit(project.at('review'));
    await project.call('PATCH', `/memories/${icons.id}`, { content: 'Icons may be any size.' }, team.writer.token);
    await reviewer.type('b', 'y');
    await reviewer.sees('Someone changed this memory', page.locator('.entry', { hasText: 'any size' }));
    reviewer.expectErrors(/409/);
    await on(reviewer, 'linter');
    await project.becomes(icons, { confidence: 0.9 });
    for (const side of [small, large]) await project.becomes(side, { status: 'active', human_verified: true, conflicts_with: [] });
  });
};
