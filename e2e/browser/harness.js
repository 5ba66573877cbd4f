// A real server in a temporary folder, and people with a browser each.

const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { isDeepStrictEqual, promisify } = require('node:util');
const axe = require('axe-core');
const { chromium } = require('playwright-core');

const patience = 60_000;
const run = promisify(execFile);

async function eventually(what, condition) {
  for (const deadline = Date.now() + patience; !(await condition());) {
    assert.ok(Date.now() < deadline, `never true: ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

class Server {
  dir = fs.mkdtempSync(path.join(os.tmpdir(), 'cairn-browser-'));
  url = 'http://127.0.0.1:0';
  #events = 0;

  constructor() {
    fs.writeFileSync(path.join(this.dir, 'cairn.yaml'), 'projects:\n  gated:\n    review_mode: before\n');
  }

  /** A project of a test's own, so that it depends on no other test. */
  project(name) {
    return new Project(this, name);
  }

  /** Runs a command, with none of the user's own Cairn settings. */
  async cairn(...args) {
    const own = Object.entries(process.env).filter(([name]) => !name.startsWith('CAIRN_') || name === 'CAIRN_MODEL_DIR');
    const env = { ...Object.fromEntries(own), CAIRN_DATA_DIR: this.dir, XDG_CONFIG_HOME: this.dir, CAIRN_PROJECT: 'demo', CAIRN_PUSH_MAX_CONSECUTIVE_FAILURES: '1' };
    return (await run(process.env.CAIRN_BINARY, args, { env, cwd: this.dir })).stdout;
  }

  /** Starts the server, at the address that it had before, and returns what it printed. */
  async up(...flags) {
    const printed = await this.cairn('up', '--detach', '--http', new URL(this.url).host, '--nats', '127.0.0.1:0', ...flags);
    [this.url, this.nats] = ['HTTP', 'NATS'].map((name) => printed.match(new RegExp(`${name} +(\\S+)`))[1]);
    this.token = fs.readFileSync(path.join(this.dir, 'admin.token'), 'utf8').trim();
    return printed;
  }

  async remove() {
    await this.cairn('down');
    fs.rmSync(this.dir, { recursive: true, force: true });
  }

  async call(method, route, body, token = this.token, type = 'application/json') {
    const response = await fetch(this.url + (route.startsWith('/v1/') ? route : `/v1/projects/demo${route}`), {
      method, body: JSON.stringify(body), headers: { Authorization: `Bearer ${token}`, 'Content-Type': type },
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${route}: ${text}`);
    return text && JSON.parse(text);
  }

  add(title, content, more) {
    return this.call('POST', '/memories', { type: 'convention', category: 'general', title, content, ...more });
  }

  turn(data, token) {
    const event = { specversion: '1.0', type: 'cairn.response.persisted', source: '/browser', id: `turn-${++this.#events}`, data: { project: 'demo', ...data } };
    return this.call('POST', '/v1/events', event, token, 'application/cloudevents+json');
  }

  settle() {
    return eventually('the server has settled', async () => {
      const status = await this.call('GET', '/v1/status');
      return !status.pending && !status.unwritten;
    });
  }

  /** Publishes what is no event. Only NATS takes that in, and makes a dead letter of it. */
  publishGarbage() {
    const { hostname, port } = new URL(this.nats);
    return new Promise((resolve, reject) => {
      const socket = net.connect(port, hostname).on('error', reject);
      socket.once('data', () => socket.write(`CONNECT ${JSON.stringify({ auth_token: this.token, verbose: false })}\r\nPUB cairn.in.demo.response.persisted 7\r\ngarbage\r\nPING\r\n`));
      socket.on('data', (data) => data.includes('PONG') && socket.end(resolve));
    });
  }
}

class Project {
  #agents = 0;

  constructor(server, name) {
    Object.assign(this, { server, name });
  }

  call(method, route, body, token) {
    return this.server.call(method, `/v1/projects/${this.name}${route}`, body, token);
  }

  /** A page's address, for Person.visit. */
  at(address) {
    return `${address}${address.includes('?') ? '&' : '?'}project=${this.name}`;
  }

  /** A person's entry. */
  add(title, content, more, token) {
    return this.call('POST', '/memories', { type: 'convention', category: 'general', title, content, ...more }, token);
  }

  /** Unverified lessons, from an agent each. */
  async learn(...contents) {
    const saved = [];
    for (const content of contents) {
      saved.push(await this.call('POST', '/agents/builder/remember', { content, all_types: true, agent_id: `builder_${++this.#agents}` }));
    }
    return saved;
  }

  now({ id }) {
    return this.call('GET', `/memories/${id}`);
  }

  /** Waits until a memory's fields have the given values. */
  becomes(memory, wanted) {
    return eventually(`${memory.title} has ${JSON.stringify(wanted)}`, async () => {
      const latest = await this.now(memory);
      return Object.entries(wanted).every(([name, value]) => isDeepStrictEqual(latest[name], value));
    });
  }
}

const launch = () => chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});

/** A browser profile of its own. Console errors, and requests to anywhere but the test's own servers, land in `errors`. */
class Person {
  errors = [];

  static async open(browser, server) {
    const person = new Person();
    const page = await (await browser.newContext({ viewport: { width: 1280, height: 800 } })).newPage();
    page.setDefaultTimeout(patience);
    page.on('console', (message) => message.type() === 'error' && person.errors.push(message.text()));
    page.on('pageerror', (error) => person.errors.push(error.stack));
    page.on('request', (request) => new URL(request.url()).hostname !== '127.0.0.1' && person.errors.push(`fetched ${request.url()}`));
    page.on('dialog', (dialog) => person.errors.push(`a script ran: ${dialog.message()}`) && dialog.dismiss());
    return Object.assign(person, { page, server });
  }

  async signIn(name, role) {
    Object.assign(this, await this.server.call('POST', '/v1/tokens', { name, role, kind: 'person', projects: ['*'] }));
    await this.page.goto(`${this.server.url}/ui/?project=demo`);
    await this.page.getByLabel('Token').fill(this.token);
    await this.press('Sign in');
    await this.sees('Total entries');
    return this;
  }

  async visit(address) {
    await this.page.goto(`${this.server.url}/ui/${address}${address.includes('project=') ? '' : `${address.includes('?') ? '&' : '?'}project=demo`}`);
    await this.page.locator('h1').first().waitFor();
  }

  button(name, within = this.page) { return within.getByRole('button', { name, exact: true }); }

  press(name, within) { return this.button(name, within).click(); }

  sees(text, within = this.page) { return within.getByText(text).filter({ visible: true }).first().waitFor(); }

  async type(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Follows a link of the sidebar, without loading the page afresh. */
  async open(section) {
    await this.page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name: section }).click();
    await this.page.getByRole('heading', { level: 1, name: section }).waitFor();
  }

  /** Takes the errors that a test caused on purpose. There must be some, and no others. */
  expectErrors(pattern) {
    assert.ok(this.errors.length > 0, `nothing like ${pattern} was logged`);
    assert.deepEqual(this.errors.splice(0).filter((error) => !pattern.test(error)), []);
  }

  /** Checks what is on the screen, wide and light and then narrow and dark, with axe-core and for sideways scrolling. */
  async audit(looks = [[360, 'dark'], [1280, 'light']]) {
    await this.page.evaluate(axe.source);
    for (const [width, colorScheme] of looks) {
      await this.page.setViewportSize({ width, height: 800 });
      await this.page.emulateMedia({ colorScheme });
      const { violations } = await this.page.evaluate(() => window.axe.run({ preload: false, resultTypes: ['violations'] }));
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), [], `${this.page.url()} ${colorScheme}`);
      assert.ok(await this.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${this.page.url()} is wider than ${width}`);
    }
  }
}

module.exports = { Person, Server, eventually, launch, run };
