// Runs the passkey ceremony that a page's [data-passkey] element names. Its sentences are in the page.
const control = document.querySelector('[data-passkey]');
const alertBox = document.querySelector('#passkey-alert');
const { origin, base, failed, exists, unsupported, offline } = alertBox.dataset;

const ANSWER_MS = 30_000;

const toBytes = (text) => Uint8Array.from(atob(text.replace(/-/g, '+').replace(/_/g, '/')), (c) => c.charCodeAt(0));
const toText = (buffer) =>
  btoa(String.fromCharCode(...new Uint8Array(buffer))).replace(/\+/g, '-').replace(/\//g, '_').replace(/=/g, '');
const withBytes = (item) => item && { ...item, id: toBytes(item.id) };

class Refusal extends Error {}

async function post(path, fields) {
  // With this Accept, errors keep their usual shape whatever the app's onError makes of others.
  const headers = { 'Content-Type': 'application/json', Accept: 'application/vnd.steadfast+json' };
  const request = { method: 'POST', headers, body: JSON.stringify(fields), signal: AbortSignal.timeout?.(ANSWER_MS) };
  const reply = await fetch(`${base}/api/passkeys/${path}`, request)
    .then((response) => response.json())
    .catch(() => ({ error: offline }));
  if (reply.ok) return reply;
  const [field, fault] = Object.entries(reply.fieldErrors ?? {})[0] ?? [];
  throw Object.assign(new Refusal(fault ?? reply.error), { field, code: reply.code });
}

async function fetchOptions(path, fields) {
  const { publicKey } = await post(path, fields);
  return {
    ...publicKey,
    challenge: toBytes(publicKey.challenge),
    user: withBytes(publicKey.user),
    allowCredentials: publicKey.allowCredentials?.map(withBytes),
    excludeCredentials: publicKey.excludeCredentials?.map(withBytes),
  };
}

// Older browsers, and the credentials of some password managers, have no toJSON().
function toJson({ id, response }) {
  const names = ['clientDataJSON', 'attestationObject', 'authenticatorData', 'signature', 'userHandle'];
  const parts = names.filter((name) => response[name]).map((name) => [name, toText(response[name])]);
  return { id, response: { ...Object.fromEntries(parts), transports: response.getTransports?.() } };
}

function say(sentence) {
  alertBox.textContent = sentence;
  alertBox.hidden = !sentence;
}

function explain(error) {
  // The page itself says what to do once its sign-in or its confirmation has expired.
  if (['invalid_challenge', 'confirmation_needed'].includes(error.code)) return location.assign(location.pathname + location.search);
  say(error instanceof Refusal ? error.message : error.name === 'InvalidStateError' ? exists : failed);
  if (error.field) document.getElementById(error.field)?.select();
}

// Makes a listener that ignores a second press while the first is at work.
function oneAtATime(work) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    say('');
    await work().catch(explain);
    busy = false;
  };
}

function setUpAdding(form) {
  // A code works once, so a second try after a cancelled prompt uses the same options.
  let publicKey;
  let staleAt = 0;

  // Another passkey would replace, on the device, the one that is being saved. So a further press does
  // nothing, until the answer is overdue and the same one is sent again.
  let overdueAt;
  const save = () => {
    overdueAt = Date.now() + ANSWER_MS;
    form.querySelector('progress')?.removeAttribute('hidden');
    form.submit();
  };
  addEventListener('pageshow', ({ persisted }) => persisted && overdueAt && location.reload());

  const add = async () => {
    if (overdueAt) return Date.now() >= overdueAt && save();
    if (Date.now() >= staleAt) {
      publicKey = await fetchOptions('options', { password: form.elements.password?.value, code: form.elements.code?.value });
      staleAt = Date.now() + publicKey.timeout;
    }
    form.elements.credential.value = JSON.stringify(toJson(await navigator.credentials.create({ publicKey })));
    save();
  };
  form.addEventListener('submit', oneAtATime(add));
  form.elements.name.focus();
}

function setUpSigning({ passkey: ceremony, challenge, next }) {
  let autofill;

  const finish = async (credential) => {
    await post(ceremony, { challenge, credential: toJson(credential) });
    location.replace(next);
  };

  // Offers passkeys among the email field's suggestions, with a new challenge before each expires.
  async function offer() {
    autofill?.abort();
    const { signal } = (autofill = new AbortController());
    if (ceremony !== 'login' || !(await PublicKeyCredential.isConditionalMediationAvailable?.())) return;
    let credential;
    try {
      const publicKey = await fetchOptions('login/options', {});
      setTimeout(() => signal.aborted || offer(), publicKey.timeout);
      credential = await navigator.credentials.get({ publicKey, signal, mediation: 'conditional' });
    } catch {
      return; // Nobody has asked for a passkey yet, and the button reports the same fault.
    }
    await finish(credential).catch((error) => {
      explain(error);
      offer();
    });
  }

  // A browser runs one request at a time, so the offer makes way for the button.
  const ask = async () => {
    autofill.abort();
    try {
      const publicKey = await fetchOptions(`${ceremony}/options`, { challenge });
      await finish(await navigator.credentials.get({ publicKey }));
    } catch (error) {
      offer();
      throw error;
    }
  };
  control.querySelector('button').addEventListener('click', oneAtATime(ask));
  offer();
}

if (location.origin !== origin) {
  document.querySelector('#passkey-elsewhere').hidden = false;
} else if (!window.PublicKeyCredential) {
  say(unsupported);
} else {
  control.hidden = false;
  if (control.dataset.passkey === 'add') setUpAdding(control.querySelector('form'));
  else setUpSigning(control.dataset);
}
