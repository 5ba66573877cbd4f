import '../cairn-memory-card.js';
import { h } from '../dom.js';
import { heading } from '../parts.js';

export default async function activity(page) {
  const feed = h('cairn-activity-feed', { src: page.api.url(''), 'memory-href': page.href('memories/{id}') });
  // When the stream drops, any request finds out why, and the frame then shows it.
  feed.addEventListener('cairn-connection', (event) => event.detail !== 'live' && page.api.get('/v1/me').catch(() => {}));
  return [heading('Activity', 'What Cairn is learning and serving, as it happens.'), feed];
}
