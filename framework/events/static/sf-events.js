// Follows a stream of server-sent events for as long as the page is open.
//
// A browser opens only six connections to a site. So one visible window leads: it holds the stream
// and passes each event on to the others. Web Locks could choose it, but not over plain HTTP.
const ANSWER_MS = 250; // for a leader to speak up, before a window that has asked takes the lead
const PULSE_MS = 3000;
const SILENCE_MS = 10_000; // after which a leader is taken for dead
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;

function retryDelay(failures) {
  return Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
}

// Returns a function that takes events and the news of a gap. Events that come while `catchUp`
// runs are held back, so that what it has read never overwrites something newer.
function receiver(on, catchUp) {
  let held = null;
  let stale = false;
  let failures = 0;
  let retry;

  async function fillGap() {
    clearTimeout(retry);
    stale = true;
    if (held) return;
    held = [];
    while (stale) {
      stale = false;
      try {
        await catchUp();
        failures = 0;
      } catch {
        retry = setTimeout(fillGap, retryDelay(failures++));
      }
    }
    const events = held;
    held = null;
    events.forEach(receive);
  }

  function receive(event) {
    if (event.gap) fillGap();
    else if (held) held.push(event);
    else on[event.name](event.data);
  }
  return receive;
}

// Holds the stream. EventSource gives up for good at a status such as 502 or 401, so this retries.
function openStream(url, names, emit) {
  let source;
  let failures = 0;
  let retry;

  function connect() {
    clearTimeout(retry);
    source = new EventSource(url);
    for (const name of names) source.addEventListener(name, ({ data }) => data === undefined || emit({ name, data }));
    source.onopen = () => {
      failures = 0;
      emit({ gap: true });
    };
    source.onerror = (event) => {
      if (event instanceof MessageEvent) return; // the app's own event of that name
      source.close();
      retry = setTimeout(connect, retryDelay(failures++));
    };
  }

  connect();
  return {
    isOpen: () => source.readyState === EventSource.OPEN,
    hurry: () => source.readyState === EventSource.CLOSED && connect(),
    close() {
      clearTimeout(retry);
      source.close();
    },
  };
}

// Joins the other visible windows. Returns a function to try again at once, and one to leave.
function join(url, names, receive) {
  const channel = new BroadcastChannel(`sf-events ${new URL(url, location.href)} ${names}`);
  const id = Date.now() + Math.random(); // of two leaders, the older stays
  let leader = null; // the one whose events this window has been getting
  let stream = null;
  let timer;

  function after(ms, step) {
    clearTimeout(timer);
    timer = setTimeout(step, ms);
  }

  function pulse() {
    channel.postMessage({ from: id, isOpen: stream.isOpen() });
    after(PULSE_MS, pulse);
  }

  function lead() {
    leader = id;
    stream = openStream(url, names, (event) => {
      channel.postMessage({ from: id, event });
      receive(event);
    });
    pulse();
  }

  channel.onmessage = ({ data: { from, event, isOpen, asks, leaves } }) => {
    if (leaves) return stream || after(Math.random() * ANSWER_MS, lead);
    if (asks) stream?.hurry();
    if (stream && (asks || from > id)) return pulse();
    if (asks || (from !== leader && leader !== null && !stream && event && !event.gap)) return;

    stream?.close();
    stream = null;
    after(SILENCE_MS, lead);
    if (event) receive(event);
    if (from !== leader && (isOpen || (event && !event.gap))) receive({ gap: true });
    leader = from;
  };

  channel.postMessage({ asks: true });
  after(ANSWER_MS, lead);
  return {
    hurry: () => (stream ? stream.hurry() : channel.postMessage({ asks: true })),
    leave() {
      clearTimeout(timer);
      stream?.close();
      if (stream) channel.postMessage({ leaves: true });
      channel.close();
    },
  };
}

// `on` has a function for each name of an event, which gets its data as text. A plain event is named
// "message". `catchUp` reads the present state. It is called whenever events may have been missed,
// the first connection included, and again later if it throws or its promise is rejected.
export function follow(url, { on, catchUp = () => {} }) {
  const receive = receiver(on, catchUp);
  let member = null;

  function update({ type } = {}) {
    const wanted = !document.hidden && type !== 'pagehide';
    if (!wanted) member?.leave();
    member = wanted ? member ?? join(url, Object.keys(on), receive) : null;
  }

  document.addEventListener('visibilitychange', update);
  for (const name of ['pageshow', 'pagehide']) addEventListener(name, update);
  for (const name of ['focus', 'online']) addEventListener(name, () => member?.hurry());
  update();
}
