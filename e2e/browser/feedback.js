// Activity, votes and Review.

const assert = require('node:assert/strict');
const http = require('node:http');
const { it } = require('node:test');
const { eventually } = require('./harness.js');

module.exports = (team) => {
  const { server } = team;
  const card = ({ page }, text) => page.locator('cairn-memory-card', { hasText: text }).first();

  async function report(person, query, title, reason) {
    await server.call('POST', '/cues', { query }, person.token);
    const cue = card(person, query).locator('li', { hasText: title });
    await person.press('Not helpful', cue);
    await person.page.keyboard.type(reason);
    await cue.getByLabel('Generally unhelpful').check();
    await cue.getByLabel('Request review').check();
    await person.press('Send', cue);
    await person.sees('Reported.', cue);
  }

  it('follows a turn on one card, and shows its prompt to its author alone', async () => {
    const { reader, reviewer } = team;
    for (const person of [reader, reviewer]) {
      await person.visit('activity');
      await person.sees('Live');
    }
    await reviewer.page.evaluate(() => {
      const { prototype } = customElements.get('cairn-memory-card');
      const { update } = prototype;
      prototype.update = function record(event) {
        update.call(this, event);
        (this.seen ??= []).push(this.getAttribute('status'));
      };
    });
    await server.turn({ prompt: 'Look at ticket 4471 first. We always store timestamps in UTC.', text: 'Understood.' }, reviewer.token);
    for (const text of ['Stored 1 lesson', 'A person stated', 'Convention · created']) await reviewer.sees(text, card(reviewer, 'ticket 4471'));
    assert.deepEqual(await card(reviewer, 'ticket 4471').evaluate((element) => element.seen), ['pending', 'success']);
    await card(reader, 'timestamps in UTC').waitFor();
    assert.equal(await reader.page.getByText('ticket 4471').count(), 0);
  });

  it('takes thumbs up and down', async () => {
    const { reader, reader: { page } } = team;
    const { cues: [cue] } = await server.call('POST', '/cues', { query: 'Which time zone do we store timestamps in?' }, reader.token);
    await reader.button('Helpful', card(reader, 'Which time zone')).first().click();
    await eventually('the like is counted', async () => (await server.call('GET', `/memories/${cue.id}/why`)).likes === 1);
    await report(reader, 'How do exports stream rows with a cursor?', 'Exports stream', 'Out of date');
    await report(reader, 'Do we store timestamps in UTC?', 'timestamps in UTC', 'Too vague');
    await report(reader, 'Does the CSV writer quote every field?', 'CSV writer', 'A mistake of mine');
    await page.getByLabel('Only what was stored or served').check();
    assert.equal(await page.locator('cairn-memory-card[quiet]:visible').count(), 0);
    await reader.audit();
  });

  it('lets a reader edit and retract their own reports', async () => {
    const { reader, reader: { page } } = team;
    await reader.visit('review');
    await reader.press('Retract', page.locator('.report', { hasText: 'A mistake of mine' }));
    await page.getByText('A mistake of mine').waitFor({ state: 'detached' });
    await reader.press('Edit', page.locator('.report', { hasText: 'Too vague' }));
    await page.getByLabel('Reason').fill('Which timestamps?');
    await page.getByLabel('Generally unhelpful').uncheck();
    await reader.press('Save');
    await reader.sees('Which timestamps?', page.locator('.report'));
    assert.equal(await reader.button('Delete Memory').count(), 0);
    await reader.audit();
  });

  it('refreshes the feedback widget every minute', async () => {
    const other = await team.stranger();
    await other.page.clock.install();
    await other.signIn('second-reviewer', 'reviewer');
    const counts = () => other.page.locator('.feedback strong').allInnerTexts();
    assert.deepEqual(await counts(), ['1', '2']);
    const { entries: [{ vote_id: id }] } = await server.call('GET', '/votes/my-reports', undefined, team.reader.token);
    await server.call('PUT', `/votes/report/${id}`, { is_generally_bad: true }, team.reader.token);
    await other.page.clock.fastForward(60_000);
    await eventually('the widget has changed', async () => (await counts()).join() === '2,2');
    await other.page.context().close();
  });

  it('lets a reviewer settle reports and the queue', async () => {
    const { reviewer, reviewer: { page } } = team;
    const doubted = await server.add('Deploys wait for Friday', 'Deploy on Fridays only.');
    await server.call('POST', `/memories/${doubted.id}/wrong`, { reason: 'We deploy daily' });
    await reviewer.visit('');
    await page.getByRole('link', { name: 'Open Review' }).click();
    const stale = page.locator('.report', { hasText: 'Out of date' });
    for (const text of ['reader', 'How do exports stream rows', 'rows.Next()']) await reviewer.sees(text, stale);
    await reviewer.audit();

    const [{ id }] = (await server.call('GET', '/memories?q=exports+cursor')).memories;
    await reviewer.press('Delete Memory', stale);
    await reviewer.press('Delete Memory', page.getByRole('dialog'));
    await stale.waitFor({ state: 'detached' });
    assert.equal((await server.call('GET', `/memories/${id}`)).status, 'deleted');
    await reviewer.press('Ignore Feedback', page.locator('.report', { hasText: 'Which timestamps?' }));
    await page.getByText('Which timestamps?').waitFor({ state: 'detached' });
    await reviewer.visit('review?reason=withheld');
    await reviewer.press('Keep', page.locator('.entry', { hasText: 'We deploy daily' }));
    await reviewer.sees('0 waiting');
    assert.equal((await server.call('GET', `/memories/${doubted.id}`)).status, 'active');
  });

  it('embeds the card in a page of another origin', async () => {
    const files = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };
    const product = http.createServer(async (request, response) => {
      const copy = await fetch(`${server.url}/ui${request.url}`);
      response.writeHead(copy.status, { 'Content-Type': files[request.url.match(/\.\w+$/)?.[0]] ?? 'text/plain' }).end(await copy.text());
    });
    await new Promise((resolve) => product.listen(0, '127.0.0.1', resolve).unref());
    const guest = await team.stranger();
    await guest.page.goto(`http://127.0.0.1:${product.address().port}/example.html`);
    await guest.sees('Reading a turn');
    await guest.press('Send the finishing event');
    await guest.sees('Money is kept in integer cents');
    await guest.page.getByLabel('Project address').fill(`${server.url}/v1/projects/demo`);
    await guest.page.getByLabel('Token').fill(team.reader.token);
    await guest.press('Follow');
    const cue = card(guest, 'Which time zone').locator('li').first();
    await guest.sees('A reviewer has closed your report', cue);
    await guest.press('Helpful', cue);
    await cue.locator('.like[aria-pressed=true]').waitFor();
    assert.deepEqual(guest.errors, []);
    await guest.page.context().close();
    product.close();
  });
};
