// Shows new and changed notes as they are saved elsewhere. The page works without it.
const template = document.querySelector('#live-note');
const { base, firstPage } = template.dataset;
const EXCERPT = 200;

// Returns the note's card, made in its place if it belongs on this page.
function cardFor(id) {
  const cards = [...document.querySelectorAll('[data-note]')];
  const next = cards.find((card) => Number(card.dataset.note) <= id);
  if (Number(next?.dataset.note) === id) return next;
  if (!firstPage || (cards.length && !next)) return null;

  const card = template.content.firstElementChild.cloneNode(true);
  card.dataset.note = id;
  card.querySelector('a').href = `${base}/notes/${id}`;
  (next ?? template).before(card);
  document.querySelector('#no-notes')?.remove();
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

// Events are not stored, so what was saved during a gap has to be read.
async function catchUp() {
  const response = await fetch(`${base}/api/notes${location.search}`);
  if (response.ok) (await response.json()).notes.reverse().forEach(show);
}

let events;
let missed = false;

// A browser opens only six connections to a site, so a hidden tab gives its own back.
function follow() {
  events?.close();
  missed ||= document.hidden;
  if (document.hidden) return;
  events = new EventSource(`${base}/api/events`);
  events.onmessage = ({ data }) => show(JSON.parse(data));
  events.onopen = () => {
    if (missed) catchUp();
    missed = true;
  };
}

document.addEventListener('visibilitychange', follow);
follow();
