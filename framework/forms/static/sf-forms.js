// What only a browser can do for a form: keep Back and Reload safe, stop a post that is too large, and
// word the browser's own complaints in the page's language.
(() => {
  const { user, redrawn, maxBody, tooLong, missing, tooShort, tooLow, tooHigh, malformed } = document.currentScript.dataset;
  const tokens = [...document.querySelectorAll('input[name=sf_form]')];
  const main = document.getElementById('sf-form') ?? document.querySelector('[role=alert]')?.closest('form');
  const versioned = [...document.querySelectorAll('form[data-sf-versioned]')];
  const PAUSE_MS = 500; // browsers limit how often a page may replace its state
  const VERSION = 3; // its place among the parts of a token
  const isChoice = (field) => ['checkbox', 'radio'].includes(field.type);
  const fields = [...new Set([main, ...versioned])].flatMap((form) => [...(form?.elements ?? [])]).filter((field) =>
    field.name && field.matches('input, textarea, select') && !field.matches('[autocomplete$=password], [autocomplete=one-time-code]') &&
    !['hidden', 'password', 'file', 'submit', 'button'].includes(field.type));

  function read(field) {
    if (field.options) return [...field.selectedOptions].map((option) => option.value);
    return isChoice(field) ? field.checked : field.value;
  }

  function write(field, value) {
    if (field.options) for (const option of field.options) option.selected = value.includes(option.value);
    else field[isChoice(field) ? 'checked' : 'value'] = value;
  }

  const key = (field) => `${field.name} ${fields.filter(({ name }) => name === field.name).indexOf(field)}`;
  const keys = fields.map(key);
  const readAll = () => Object.fromEntries(fields.map((field, i) => [keys[i], read(field)]));
  const drawn = JSON.stringify(readAll());

  // Typed text comes back with the version that it began with, unless the page holds that text anyway.
  function restore({ version, typed }) {
    if (!typed || JSON.stringify(typed) === drawn) return;
    for (const token of version ? tokens : []) {
      const parts = token.value.split('.');
      if (parts[VERSION]) parts[VERSION] = version;
      token.value = parts.join('.');
    }
    fields.forEach((field, i) => keys[i] in typed && write(field, typed[keys[i]]));
  }

  // Replacing the state of a post's answer makes it a plain page, to which Back sends no form again.
  function remember() {
    const version = tokens[0]?.value.split('.')[VERSION];
    const now = readAll();
    const typed = refused || JSON.stringify(now) !== drawn ? now : null;
    const sfForm = { user, version, typed, refused };
    if ((version || typed || kept) && JSON.stringify(sfForm) !== JSON.stringify(history.state?.sfForm)) {
      history.replaceState({ ...history.state, sfForm }, '');
    }
  }

  const kept = history.state?.sfForm;
  const arrival = performance.getEntriesByType('navigation')[0]?.type;
  const returns = kept?.user === user && redrawn === undefined && (arrival === 'back_forward' || (arrival === 'reload' && kept.refused));
  const refused = returns ? kept.refused : redrawn !== undefined;
  if (returns) restore(kept);
  remember();

  // Some browsers put typed text back and some do not, so it is kept here, from the first key on.
  let pause;
  function rememberSoon() {
    if (!history.state?.sfForm?.typed) remember();
    clearTimeout(pause);
    pause = setTimeout(remember, PAUSE_MS);
  }
  if (versioned.length) {
    document.addEventListener('input', rememberSoon);
    for (const type of ['change', 'click', 'submit']) document.addEventListener(type, remember, { capture: true });
  }
  // Without this script, the browser must not put text back into a form that has a version.
  for (const form of versioned) form.removeAttribute('autocomplete');

  function complaint({ validity, minLength, min, max, title }) {
    if (validity.valueMissing) return missing;
    if (validity.tooShort) return `${tooShort} ${minLength}`;
    if (validity.tooLong) return tooLong;
    if (validity.rangeUnderflow) return `${tooLow} ${min}`;
    if (validity.rangeOverflow) return `${tooHigh} ${max}`;
    return title || malformed;
  }

  // A complaint keeps its field invalid, so each is taken back before the browser looks again.
  const complaints = new Map();
  function complain(field, sentence) {
    field.setCustomValidity(sentence);
    complaints.set(field, sentence);
  }
  for (const type of ['input', 'click']) {
    document.addEventListener(type, () => {
      for (const [field, sentence] of complaints) if (field.validationMessage === sentence) field.setCustomValidity('');
      complaints.clear();
    }, { capture: true });
  }
  document.addEventListener('invalid', ({ target }) => target.validity.customError || complain(target, complaint(target)), { capture: true });

  function sizeOf(form) {
    const multipart = form.enctype === 'multipart/form-data';
    const PART_HEAD = 200;
    let size = 0;
    for (const [name, value] of new FormData(form)) {
      const sent = typeof value === 'string' ? value.replace(/\r?\n/g, '\r\n') : value;
      size += multipart ? PART_HEAD + new Blob([name, sent]).size : `${new URLSearchParams([[name, sent]])}&`.length;
    }
    return size;
  }

  // The server would refuse the post unread, and so could not hand the text back.
  document.addEventListener('submit', (event) => {
    const form = event.target;
    const path = new URL(form.getAttribute('action') ?? '', location.href).pathname;
    if (!Number(maxBody) || path !== location.pathname || event.submitter?.hasAttribute('formaction')) return;
    if (sizeOf(form) <= maxBody) return;
    const length = (field) => field.files?.[0]?.size ?? field.value.length;
    const [longest] = [...form.querySelectorAll('input:not([type=hidden]), textarea')].sort((a, b) => length(b) - length(a));
    if (!longest) return;
    event.preventDefault();
    complain(longest, tooLong);
    longest.reportValidity();
  }, { capture: true });
})();
