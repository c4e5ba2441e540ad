// Sends the form around this script, and sends it again with a proof of work if the server asks for
// one. The page stays while it does, so the password is never anywhere but in its field.
(() => {
  // Browsers have crypto.subtle only on https and localhost. Without it the form is a plain one.
  if (!window.crypto?.subtle) return;

  const PATIENCE_MS = 100_000;
  const ANSWER_MS = 30_000;
  const MOMENT_MS = 400;
  const BATCH = 64;
  const FIRST_NONCE = 1e9;
  const form = document.currentScript.closest('form');
  const part = (name) => form.querySelector(`[data-sf-work-${name}]`);
  let busy = false;

  // Gives CHALLENGE:NONCE, or nothing if the deadline comes first.
  async function solve(challenge, bits, deadline) {
    // Counting up in place takes half the time of encoding each try. `digest` copies the bytes.
    const [ZERO, NINE] = new TextEncoder().encode('09');
    const bytes = new TextEncoder().encode(`${challenge}:${FIRST_NONCE}`);
    const hashAndCount = () => {
      const digest = crypto.subtle.digest('SHA-256', bytes);
      for (let i = bytes.length - 1; ++bytes[i] > NINE; i--) bytes[i] = ZERO;
      return digest;
    };
    for (let tried = 0; Date.now() < deadline; tried += BATCH) {
      const digests = await Promise.all(Array.from({ length: BATCH }, hashAndCount));
      const found = digests.findIndex((digest) => Math.clz32(new DataView(digest).getUint32(0)) >= bits);
      if (found >= 0) return `${challenge}:${FIRST_NONCE + tried + found}`;
      if (tried % (64 * BATCH) === 0) await breathe();
    }
  }

  // Lets the browser draw and take input. A timer would crawl in a tab that is not in front.
  function breathe() {
    const { port1, port2 } = new MessageChannel();
    return new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  }

  // The live region is there from the start, since a screen reader tells only what changes in one.
  function say(name) {
    for (const old of form.querySelectorAll('[role=alert]')) old.remove();
    part('status').replaceChildren(part(name).content.cloneNode(true));
  }

  // Only the form changes if the answer has it, so that the page's other scripts go on working.
  function show(page) {
    const redrawn = page.querySelector('[data-sf-work-status]')?.closest('form');
    if (redrawn) {
      form.replaceChildren(...redrawn.childNodes);
    } else {
      document.title = page.title;
      document.body.replaceWith(page.body);
    }
    document.querySelector('[autofocus]')?.focus();
  }

  // Gives the answer and its text, or else the name of the sentence that says why there is none.
  async function post(headers, body) {
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(), ANSWER_MS);
    try {
      const response = await fetch(form.action, { method: 'POST', headers, body, signal: request.signal });
      return { response, text: await response.text() };
    } catch {
      return { fault: request.signal.aborted ? 'late' : 'unreachable' };
    } finally {
      clearTimeout(timer);
    }
  }

  async function send() {
    const body = new URLSearchParams(new FormData(form));
    const headers = { 'X-Sf-Form': 'script' };
    const deadline = Date.now() + PATIENCE_MS;
    for (let round = 0; ; round++) {
      const { response, text, fault } = await post(headers, body);
      if (fault) return say(fault);
      if (response.redirected) return location.assign(response.url);
      if (response.ok && response.headers.get('Content-Type') === 'application/json') {
        return location.assign(part('status').dataset.base + JSON.parse(text).location);
      }

      const page = new DOMParser().parseFromString(text, 'text/html');
      const redrawn = page.querySelector('[data-sf-work-status]');
      // A proxy's own error page would take the form away, and what is typed in it.
      if (!redrawn && response.status >= 502) return say({ 503: 'failure', 504: 'late' }[response.status] ?? 'unreachable');
      const { challenge, bits } = redrawn?.dataset ?? {};
      if (!challenge) return show(page);
      if (round === 0) say('wait');
      headers['X-Proof-Of-Work'] = await solve(challenge, Number(bits), deadline);
      if (!headers['X-Proof-Of-Work']) return say('failure');
    }
  }

  form.addEventListener('submit', async (event) => {
    // Such a button leads elsewhere, or changes the language.
    if (event.defaultPrevented || event.submitter?.matches('[name], [formaction]')) return;
    event.preventDefault();
    if (busy) return;
    busy = true;
    part('status').replaceChildren();
    const timer = setTimeout(() => part('status').hasChildNodes() || say('sending'), MOMENT_MS);
    await send().catch(() => say('failure'));
    clearTimeout(timer);
    busy = false;
  });
  addEventListener('pageshow', () => busy || part('status').replaceChildren());
})();
