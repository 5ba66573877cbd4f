import { connection } from '../api.js';
import '../cairn-memory-card.js';
import { h } from '../dom.js';
import { heading } from '../parts.js';

export default async function activity(page) {
  const feed = h('cairn-activity-feed', { src: page.api.url(''), 'memory-href': page.href('memories/{id}') });
  // When the stream drops, any request finds out why, and the frame then shows it.
  feed.addEventListener('cairn-connection', (event) => event.detail !== 'live' && page.api.get('/v1/me').catch(() => {}));
  // A stream can stay open with nobody at its other end. Putting the feed in its place again has it reconnect.
  connection.addEventListener('lost', () => feed.parentNode?.append(feed), { signal: page.signal });
  return [heading('Activity', 'What Cairn is learning and serving, as it happens.'), feed];
}
