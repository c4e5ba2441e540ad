// Shows notes as they are saved and deleted elsewhere. The page works without it.
import { follow } from './sf-events.js';

const template = document.querySelector('#live-note');
const { base, firstPage } = template.dataset;
const EXCERPT = 200;

const cards = () => [...document.querySelectorAll('[data-note]')];
const idOf = (card) => Number(card.dataset.note);

// The page has the notes from `oldest` up to `before`, and other pages have the rest.
const before = firstPage ? Infinity : Number(new URLSearchParams(location.search).get('before'));
const oldest = Number(template.dataset.oldest) || 0;

// Returns the note's card, made in its place if it belongs on this page.
function cardFor(id) {
  const next = cards().find((card) => idOf(card) <= id);
  if (next && idOf(next) === id) return next;
  if (id < oldest || id >= before) return null;

  const card = template.content.firstElementChild.cloneNode(true);
  card.dataset.note = id;
  card.querySelector('a').href = `${base}/notes/${id}`;
  (next ?? template).before(card);
  document.querySelector('#no-notes').hidden = true;
  return card;
}

function show({ id, title, body }) {
  const card = cardFor(id);
  if (!card) return;
  card.querySelector('a').textContent = title;
  card.querySelector('p')?.remove();
  if (!body) return;
  const characters = [...body];
  const excerpt = document.createElement('p');
  excerpt.textContent = characters.slice(0, EXCERPT).join('') + (characters.length > EXCERPT ? '…' : '');
  card.firstElementChild.append(excerpt);
}

function remove(isGone) {
  for (const card of cards()) if (isGone(idOf(card))) card.remove();
  document.querySelector('#no-notes').hidden = cards().length > 0 || oldest > 0;
}

// Events are not stored, so what happened during a gap has to be read.
async function catchUp() {
  const present = new Set();
  for (let next = before; next > oldest;) {
    const response = await fetch(`${base}/api/notes${next < Infinity ? `?before=${next}` : ''}`);
    if (!response.ok) throw new Error(`The notes could not be read: ${response.status}`);
    const batch = await response.json();
    for (const note of batch.notes) {
      present.add(note.id);
      show(note);
    }
    next = batch.next ?? 0;
  }
  remove((id) => !present.has(id));
}

follow(`${base}/api/events`, {
  on: {
    message: (data) => show(JSON.parse(data)),
    deleted: (data) => remove((id) => id === JSON.parse(data).id),
  },
  catchUp,
});
