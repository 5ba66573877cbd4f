import './cairn-memory-card.js';

const card = document.querySelector('cairn-memory-card');
card.update({ type: 'cairn.storage.started', data: { status: 'pending', query: 'No, we keep money in integer cents.' } });

document.getElementById('finish').addEventListener('click', () => card.update({
  type: 'cairn.storage.finished',
  data: {
    status: 'success',
    reasoning: 'A person stated or accepted it.',
    stored_items: [{ id: 'example', type: 'convention', action: 'created', title: 'Money is kept in integer cents' }],
  },
}));

const form = document.querySelector('form');
form.elements.src.value = `${location.origin}/v1/projects/demo`;
form.addEventListener('submit', (event) => {
  event.preventDefault();
  const feed = document.querySelector('cairn-activity-feed');
  feed.token = form.elements.token.value;
  feed.setAttribute('src', form.elements.src.value);
  feed.hidden = false;
});
