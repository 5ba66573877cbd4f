// <cairn-memory-card> shows one of Cairn's operations, and <cairn-activity-feed> keeps a live list of them.
// This script stands alone: load it as a module in any page.

const maxCards = 100;
const retryAfter = 2000;
// The server speaks every five seconds, so a longer silence is a dead connection.
const longestSilence = 15_000;
// How long the feed gathers its cards' questions about votes, and how many it asks at once.
const gatherFor = 20;
const votesAtOnce = 200;

const styles = new CSSStyleSheet();
styles.replaceSync(`
  :host { display: block; color: var(--cairn-text, light-dark(#21231f, #e9e8e3)); overflow-wrap: anywhere;
    --muted: var(--cairn-muted, light-dark(#62655d, #a3a59d)); --line: var(--cairn-line, light-dark(#e3e1d9, #31342f));
    --accent: var(--cairn-accent, light-dark(#1f6f60, #6cc5b0)); --surface: var(--cairn-surface, light-dark(#fff, #1d1f1c));
    --bad: light-dark(#b3362b, #f39288); --busy: light-dark(#b97d1c, #e6b566); }
  :host([hidden]), [hidden] { display: none !important; }
  * { box-sizing: border-box; margin: 0; }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
  article, .cards, form { display: grid; grid-template-columns: minmax(0, 1fr); gap: 10px; }
  article { gap: 6px; padding: 14px 18px; border: 1px solid var(--line); border-radius: 12px; background: var(--surface); }
  header, .item, .bar, .buttons, label { display: flex; align-items: center; gap: 8px; }
  header strong, .item > span, .state { flex: 1; }
  strong { font-weight: 600; }
  small, .muted { color: var(--muted); }
  header small { flex: none; max-width: 45%; text-align: right; }
  article > :not(header) { margin-left: 17px; }
  .dot { flex: none; width: 9px; height: 9px; border-radius: 50%; background: var(--accent); }
  [data-status=pending] .dot, [data-state=connecting] .dot { background: var(--busy); }
  [data-status=error] .dot, [data-state=lost] .dot, [data-state=refused] .dot { background: var(--bad); }
  [data-quiet] .dot { background: var(--muted); opacity: .45; }
  [data-quiet] strong { font-weight: 500; color: var(--muted); }
  @media (prefers-reduced-motion: no-preference) { [data-status=pending] .dot { animation: pulse 1s infinite alternate; } }
  @keyframes pulse { to { opacity: .3; } }
  blockquote { padding-left: 10px; border-left: 2px solid var(--line); color: var(--muted); }
  ul { padding: 0; list-style: none; }
  li { padding: 7px 0; border-top: 1px solid var(--line); }
  li:last-child { padding-bottom: 0; }
  .item small { display: block; }
  a { color: inherit; font-weight: 500; text-decoration: none; }
  a:hover { color: var(--accent); text-decoration: underline; }
  code { font: .88em ui-monospace, Menlo, Consolas, monospace; }
  button, textarea { font: inherit; color: inherit; background: none; border: 1px solid var(--line); border-radius: 8px; padding: 6px 12px; }
  button { cursor: pointer; flex: none; }
  button:hover, button[aria-pressed=true] { border-color: var(--accent); color: var(--accent); }
  button[type=submit] { background: var(--accent); border-color: var(--accent); color: var(--surface); }
  .thumb { display: grid; place-items: center; width: 34px; height: 34px; padding: 0; color: var(--muted); }
  .thumb svg { width: 17px; fill: none; stroke: currentColor; stroke-width: 1.7; stroke-linejoin: round; }
  .thumb[aria-pressed=true] svg { fill: color-mix(in srgb, currentColor 25%, transparent); }
  .dislike svg { rotate: 180deg; }
  form { padding: 10px 0 4px; }
  label.reason { display: grid; gap: 4px; }
  input { accent-color: var(--accent); width: 16px; height: 16px; }
  .problem { color: var(--bad); }
  .bar { margin-bottom: 12px; color: var(--muted); flex-wrap: wrap; }
  .none { padding: 56px 24px; text-align: center; color: var(--muted); border: 1px dashed color-mix(in srgb, var(--muted) 40%, transparent); border-radius: 12px; }
  .cards.busy-only > [quiet] { display: none; }
`);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

function shadowOf(host, ...children) {
  const root = host.attachShadow({ mode: 'open' });
  root.adoptedStyleSheets = [styles];
  root.append(...children);
}

function thumbIcon() {
  const [picture, outline] = ['svg', 'path'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
  picture.setAttribute('viewBox', '0 0 24 24');
  outline.setAttribute('d', 'M3 11h4v10H3zM7 11l4-8c2 0 3 1.3 2.6 3.2L13 9h6c1.4 0 2.3 1.2 2 2.5l-1.6 7.7c-.2 1-1.1 1.8-2.2 1.8H7z');
  picture.append(outline);
  return picture;
}

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const withCode = (text) => text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? make('code', {}, part) : part));

const plural = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;
const isReport = (vote) => Boolean(vote?.is_generally_bad || vote?.request_review);

/** What became of a report. */
function fateOf(vote) {
  if (!isReport(vote)) return '';
  if (vote.memory_status === 'deleted') return 'This memory is deleted and no longer served, so no reviewer will see your report.';
  if (vote.memory_scope === 'personal') return 'This memory is personal, so no reviewer will see your report. You can edit or delete it yourself.';
  return vote.ignored ? 'A reviewer has closed your report. Sending it again reopens it.' : 'Reported. A reviewer will see it.';
}

/** Says how many lessons are in use, and how many are held back. */
function storedHeadline(items) {
  const by = Object.groupBy(items, ({ status = 'active' }) => status);
  const said = ([status, { length }]) => `${status === 'active' ? 'stored' : status} ${plural(length, 'lesson')}`;
  return capital(Object.entries(by).map(said).join(', ')) || 'Nothing to remember';
}

/**
 * One operation. Give update() each progress event of one event_group_id.
 * Set `vote` to an async function that posts a vote, and served cues get thumbs.
 * Set `findVote` to one that gives the person's vote on a memory's id, and the thumbs show it.
 * The attribute memory-href, in which {id} stands for a memory's id, makes titles into links.
 */
class MemoryCard extends HTMLElement {
  #article = make('article');
  #stored = new Map();
  /** For each cue's id, what shows a vote on its thumbs. */
  #thumbs = new Map();
  #query = '';
  #lastID;

  constructor() {
    super();
    shadowOf(this, this.#article);
  }

  update({ id, type, time, data }) {
    if (id && id === this.#lastID) return;
    this.#lastID = id;
    this.#query = data.query || this.#query;
    for (const item of data.stored_items ?? []) this.#stored.set(item.id, item);
    const cues = data.cues ?? [];
    const quiet = data.status === 'success' && !cues.length && !this.#stored.size;
    this.setAttribute('status', data.status);
    this.toggleAttribute('quiet', quiet);
    this.#article.dataset.status = data.status;
    this.#article.toggleAttribute('data-quiet', quiet);

    const moment = time ? new Date(time) : new Date();
    const today = moment.toDateString() === new Date().toDateString();
    const clock = moment.toLocaleString([], { weekday: today ? undefined : 'short', hour: 'numeric', minute: '2-digit' });
    const items = [...[...this.#stored.values()].map((item) => this.#item(item)), ...cues.map((cue) => this.#item(cue, data.retrieval_id))];
    this.#article.replaceChildren(...[
      make('header', {}, make('span', { className: 'dot' }), make('strong', {}, this.#headline(type, data)), make('small', {}, [data.user_id, clock].filter(Boolean).join(' · '))),
      this.#query && make('blockquote', {}, this.#query),
      data.reasoning && make('p', { className: 'muted' }, data.reasoning),
      data.summary?.includes('Skipped') && make('p', { className: 'muted' }, data.summary),
      data.error && make('p', { className: 'problem' }, capital(data.error)),
      items.length && make('ul', {}, items),
    ].filter(Boolean));
  }

  /** Shows a vote that was cast elsewhere, if it is on one of this card's cues. */
  showVote(vote) {
    this.#thumbs.get(vote.memory_id)?.(vote);
  }

  #headline(type, { status, cues, summary }) {
    if (status === 'pending') return 'Reading a turn…';
    if (status === 'error') return 'Could not store this turn';
    if (type !== 'cairn.memory.retrieved') return storedHeadline([...this.#stored.values()]);
    if (summary === 'Briefing') return 'Served a briefing';
    return cues?.length ? `Served ${plural(cues.length, 'cue')}` : 'No cue was relevant';
  }

  #item(item, retrievalID) {
    const href = this.getAttribute('memory-href')?.replace('{id}', encodeURIComponent(item.id));
    const held = item.status && item.status !== 'active' && `${item.status}, so not served`;
    const about = [item.type, held || item.action, item.score && `score ${item.score.toFixed(2)}`].filter(Boolean).join(' · ');
    const line = make('div', { className: 'item' },
      make('span', {}, make(href ? 'a' : 'span', href ? { href } : {}, withCode(item.title)), make('small', {}, capital(about))));
    const row = make('li', {}, line);
    if (retrievalID && this.vote) this.#addThumbs(row, line, { retrieval_id: retrievalID, memory_id: item.id });
    return row;
  }

  #addThumbs(row, line, subject) {
    const said = make('p', { role: 'status' });
    const thumb = (kind, label, onclick) => make('button', { type: 'button', className: `thumb ${kind}`, title: label, ariaLabel: label, ariaPressed: 'false', onclick }, thumbIcon());
    let current;
    const show = (vote) => {
      current = vote;
      up.ariaPressed = String(vote?.vote_type === 'like');
      down.ariaPressed = String(vote?.vote_type === 'dislike');
      Object.assign(said, { className: 'muted', textContent: fateOf(vote) });
    };
    const lookUp = () => this.findVote?.(subject.memory_id).then(show, () => {});
    const cast = async (pressed, vote) => {
      try {
        const saved = { ...vote, ...await this.vote({ ...subject, ...vote }) };
        show(saved);
        if (saved.reason?.includes('[REDACTED]')) said.append(' Part of your reason looked like a secret, and was saved as [REDACTED].');
        close(pressed);
      } catch (error) {
        Object.assign(said, { className: 'problem', textContent: capital(error.message) });
      }
    };
    const close = (focused) => {
      form.hidden = true;
      focused.focus();
    };
    const like = () => cast(up, { vote_type: 'like' });
    // Each person has one vote on a memory, so a thumb up takes the place of their report.
    const up = thumb('like', 'Helpful', async () => {
      await lookUp();
      if (!isReport(current) || current.ignored) return like();
      said.replaceChildren('You have reported this memory. ', make('button', { type: 'button', onclick: like }, 'Retract the report and vote up'));
    });
    let typed = false;
    const down = thumb('dislike', 'Not helpful', async () => {
      form.hidden = false;
      reason.focus();
      await looking;
      if (typed || current?.vote_type !== 'dislike') return;
      reason.value = current.reason ?? '';
      bad.checked = current.is_generally_bad;
      review.checked = current.request_review;
    });
    const reason = make('textarea', { rows: 2 });
    const [bad, review] = [make('input', { type: 'checkbox' }), make('input', { type: 'checkbox' })];
    const onsubmit = (event) => {
      event.preventDefault();
      cast(down, { vote_type: 'dislike', reason: reason.value, is_generally_bad: bad.checked, request_review: review.checked });
    };
    const form = make('form', { hidden: true, onsubmit, oninput: () => (typed = true) },
      make('label', { className: 'reason' }, 'What was wrong with it?', reason),
      make('label', {}, bad, 'Generally unhelpful'), make('label', {}, review, 'Request review'),
      make('div', { className: 'buttons' }, make('button', { type: 'submit' }, 'Send'), make('button', { type: 'button', onclick: () => close(down) }, 'Cancel')));
    form.addEventListener('keydown', (event) => event.key === 'Escape' && close(down));
    line.append(up, down);
    row.append(form, said);
    this.#thumbs.set(subject.memory_id, show);
    const looking = lookUp();
  }
}

const states = { connecting: 'Connecting…', live: 'Live', lost: 'Connection lost. Reconnecting…' };

/**
 * A project's activity. The attribute src is the project's address, such as https://HOST/v1/projects/NAME.
 * Set the property `token` unless the page is Cairn's own. It fires cairn-connection with the new state as its detail.
 */
class ActivityFeed extends HTMLElement {
  static observedAttributes = ['src'];

  #cards = new Map();
  #list = make('div', { className: 'cards' });
  #none = make('p', { className: 'none' }, 'Nothing has happened lately. Turns and cues appear here as your agents work.');
  #state = make('span', { className: 'state', role: 'status' }, states.connecting);
  #bar = make('div', { className: 'bar' }, make('span', { className: 'dot' }), this.#state, make('label', {},
    make('input', { type: 'checkbox', onchange: (event) => this.#list.classList.toggle('busy-only', event.target.checked) }), 'Only what was stored or served'));
  #following;
  /** The ids whose votes are about to be asked for, and the promise of those votes. */
  #asking;
  #lastID = '';

  constructor() {
    super();
    shadowOf(this, this.#bar, this.#none, this.#list);
    this.#bar.dataset.state = 'connecting';
  }

  connectedCallback() {
    document.addEventListener('visibilitychange', this.#restart);
    this.#restart();
  }

  disconnectedCallback() {
    document.removeEventListener('visibilitychange', this.#restart);
    this.#following?.abort();
  }

  attributeChangedCallback() {
    this.#cards.clear();
    this.#list.replaceChildren();
    [this.#lastID, this.#none.hidden] = ['', false];
    this.#restart();
  }

  // A hidden tab gives its connection up, since a browser allows only six to one server.
  #restart = () => {
    this.#following?.abort();
    const { signal } = (this.#following = new AbortController());
    if (!this.isConnected || document.hidden || !this.getAttribute('src')) return;
    if (this.#bar.dataset.state === 'live') this.#show('connecting');
    queueMicrotask(() => this.#follow(signal));
  };

  async #follow(signal) {
    while (!signal.aborted) {
      try {
        await this.#read(signal);
      } catch (error) {
        if (error.status >= 400 && error.status < 500 && error.status !== 429) return this.#show('refused', capital(error.message));
      }
      if (!signal.aborted) this.#show('lost');
      await new Promise((resolve) => setTimeout(resolve, retryAfter));
    }
  }

  // EventSource cannot send a token, so this reads the stream itself.
  async #read(signal) {
    const silence = new AbortController();
    let timer = setTimeout(() => silence.abort(), longestSilence);
    try {
      const response = await this.#fetch('/activity', { signal: AbortSignal.any([signal, silence.signal]) }, this.#lastID && { 'Last-Event-ID': this.#lastID });
      this.#show('live');
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = '', chunk; !(chunk = await reader.read()).done;) {
        clearTimeout(timer);
        timer = setTimeout(() => silence.abort(), longestSilence);
        const lines = (rest + chunk.value).split('\n');
        rest = lines.pop();
        for (const line of lines) if (line.startsWith('data: ')) this.#take(JSON.parse(line.slice(6)));
      }
    } finally {
      clearTimeout(timer);
    }
  }

  async #fetch(route, options, headers) {
    const credentials = this.token ? { Authorization: `Bearer ${this.token}` } : { 'Cairn-Dashboard': '1' };
    const response = await fetch(this.getAttribute('src').replace(/\/$/, '') + route, { ...options, headers: { ...credentials, ...headers } })
      .catch(() => Promise.reject(new Error('Cairn cannot be reached.')));
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    throw Object.assign(new Error(problem.detail ?? `the server answered ${response.status}`), { status: response.status });
  }

  async #vote(vote) {
    const response = await this.#fetch('/votes', { method: 'POST', body: JSON.stringify(vote) }, { 'Content-Type': 'application/json' });
    const saved = await response.json();
    for (const card of this.#cards.values()) card.showVote(saved);
    return saved;
  }

  // A replay makes many cards at once, so their questions go in one request.
  async #findVote(id) {
    if (!this.#asking || this.#asking.ids.size === votesAtOnce) {
      const ids = new Set();
      const votes = new Promise((resolve) => setTimeout(resolve, gatherFor)).then(async () => {
        if (this.#asking?.ids === ids) this.#asking = null;
        const response = await this.#fetch(`/votes?${new URLSearchParams({ memory_ids: [...ids] })}`, { cache: 'no-store' });
        return (await response.json()).votes;
      });
      this.#asking = { ids, votes };
    }
    this.#asking.ids.add(id);
    return (await this.#asking.votes).find((vote) => vote.memory_id === id);
  }

  #take(event) {
    this.#lastID = event.id;
    this.#none.hidden = true;
    const group = event.data.event_group_id;
    if (!this.#cards.has(group)) {
      const card = document.createElement('cairn-memory-card');
      card.vote = (vote) => this.#vote(vote);
      card.findVote = (id) => this.#findVote(id);
      if (this.hasAttribute('memory-href')) card.setAttribute('memory-href', this.getAttribute('memory-href'));
      this.#cards.set(group, card);
      this.#list.prepend(card);
    }
    this.#cards.get(group).update(event);
    if (this.#cards.size > maxCards) {
      const [oldest, card] = [...this.#cards].find(([, each]) => each !== this.shadowRoot.activeElement);
      card.remove();
      this.#cards.delete(oldest);
    }
  }

  #show(state, text = states[state]) {
    if (this.#bar.dataset.state === state) return;
    this.#bar.dataset.state = state;
    this.#state.textContent = text;
    if (state !== 'connecting') this.dispatchEvent(new CustomEvent('cairn-connection', { detail: state }));
  }
}

if (!customElements.get('cairn-memory-card')) {
  customElements.define('cairn-memory-card', MemoryCard);
  customElements.define('cairn-activity-feed', ActivityFeed);
}
