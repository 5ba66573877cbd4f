import { fill, h } from '../dom.js';
import { capital, count, list } from '../format.js';
import { checkbox, field, form, keepTyped, select } from '../forms.js';
import { badge, button, empty, heading, memoryLink, note, panel } from '../parts.js';

const meanings = {
  meaning: 'How close it is in meaning',
  passage: 'Its closest passage',
  keywords: 'Shared words, the rare ones most',
  phrases: 'Shared pairs of words',
  distinctness: 'How little it resembles the rest',
  trigger: 'A file, command or error set it off',
  dispute: 'It disagrees with another cue',
  confidence: 'How far it is trusted',
  votes: 'Thumbs up, less thumbs down',
};

function scored(page, cue) {
  const parts = Object.entries(cue.explain ?? {}).filter(([, value]) => Math.abs(value) >= 0.0005).sort((a, b) => b[1] - a[1]);
  return h('li.stack.tight',
    h('.spread', h('span', badge(capital(cue.type), cue.type), ' ', memoryLink(page, cue)), h('strong.figure', cue.score.toFixed(3))),
    h('ul.shares.score', parts.map(([name, value]) => h('li',
      h('span', { title: meanings[name] }, capital(name)),
      h('span.meter', { '--share': Math.abs(value) / Math.max(1, cue.score), 'data-tone': value < 0 && 'bad' }),
      h('span', `${value < 0 ? '−' : '+'}${Math.abs(value).toFixed(3)}`)))));
}

const glossary = () => h('details', h('summary', 'What the parts mean'), h('dl.definitions', Object.entries(meanings).map(([name, text]) => [h('dt', capital(name)), h('dd', text)])));

const exactText = (text, length) => panel('What the agent gets', h('pre.given', text), h('span.muted', length));

const nearMiss = (page, miss) => h('li.stack.tight',
  h('.spread',
    h('span', memoryLink(page, { id: miss.memory_id, title: miss.title })),
    h('span.figure', miss.score.toFixed(2), miss.bar > 0 && h('span.muted', ` of ${miss.bar.toFixed(2)}`))),
  h('small.muted', miss.detail));

/** One reply: the text and its scores, or the reason for silence, and then the nearest memories that were left out. */
function outcome(page, title, about, { cues, text, explanation: { detail, nearest } }) {
  const given = cues.length > 0;
  return panel(title, [
    note(about),
    given ? [h('pre.given', text), h('ul.rows', cues.map((cue) => scored(page, cue)))] : h('p', h('strong', 'Nothing. '), detail),
    nearest.length > 0 && h('details', { open: !given },
      h('summary', 'Left out, with score and bar'), h('ul.rows', nearest.map((miss) => nearMiss(page, miss)))),
  ], given && h('span.muted', count(cues.length, 'cue')));
}

export default async function tryPage(page) {
  const { agent_types: agentTypes } = await page.api.get('/v1/agent-types');
  const answer = h('', { 'aria-live': 'polite' }, empty('Ask as an agent would', 'You will see the exact text that it is given, and why.'));
  const agent = select({ name: 'agent_type' }, [['', 'Any agent'], ...agentTypes.map((type) => [type.name, type.name])]);
  const nothing = (why) => empty('The agent would be told nothing', why);

  async function findCues({ files, edited, ...typed }) {
    if (!files && !typed.query && !typed.command && !typed.error) throw new Error('Type a prompt, or give a file, a command or an error.');
    const request = { ...typed, files: list(files), edited: Boolean(edited), explain: true };
    const replies = await Promise.all([page.api.post('/cues', request), page.api.post('/cues', { ...request, unasked: true })]);
    page.keep('replies', replies);
    showCues(replies);
  }

  function showCues([asked, unasked]) {
    fill(answer, h('.stack',
      h('.columns.even',
        outcome(page, 'A search returns', 'When an agent or a person asks for it.', asked),
        outcome(page, 'A hook would offer', 'Unasked, in a new session. The bar is higher.', unasked)),
      asked.cues.length > 0 && glossary()));
  }

  async function brief() {
    const reply = await page.api.post('/briefing', { agent_type: agent.value, unasked: true });
    page.keep('replies', null);
    fill(answer, reply.text ? exactText(reply.text, count(reply.memories.length, 'memory', 'memories')) : nothing('There is nothing to brief it on yet.'));
  }

  // Asking again would count as another use, so coming back shows the answer that was given.
  if (page.kept('replies')) showCues(page.kept('replies'));
  return [
    heading('Try', 'See what an agent would be told.'),
    h('.panel', keepTyped(page, form([
      field('Prompt', h('textarea', { name: 'query', rows: 3, autofocus: true, placeholder: 'Add a refund endpoint to the payments API' }), 'Ctrl+Enter asks'),
      h('details', h('summary', 'Files, command, error and agent'), h('.pair',
        field('Files', h('input.mono', { name: 'files' }), 'separated by commas'), field('Command', h('input.mono', { name: 'command' })),
        field('Error', h('input.mono', { name: 'error' })), field('Agent type', agent),
        checkbox('The files were edited, not just read', 'edited'))),
    ], [button('Show the briefing', brief), h('button.primary', 'Get cues')], findCues))),
    answer,
  ];
}
