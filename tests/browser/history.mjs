// Back, Reload, several tabs and a closed browser, with scripts on unless a test says otherwise.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { authenticatorCode } from './app.mjs';
import { startSite } from './relay.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const PASSWORD = 'harbour lantern gravel';

const [app, browser] = await Promise.all([
  startSite({ RATE_LIMIT_REPORTS_POINTS: '1', RATE_LIMIT_REPORTS_DURATION: '1h', RATE_LIMIT_LOGIN_IP_POINTS: '100' }),
  launchBrowser(),
]);
after(() => browser.close().then(app.stop));

async function arrive(t, site = app, options = {}) {
  const you = await Visitor.arrive(browser, site, 'history', { viewport: { width: 375, height: 400 }, ...options });
  t.after(() => you.page.context().close());
  return you;
}

async function signIn(you, email, password = PASSWORD) {
  await you.type('Email', email);
  await you.type('Password', password);
  await you.press('Sign in');
}

async function newcomer(t, email, route, site = app, options = {}) {
  site.addUser(email, PASSWORD);
  const you = await arrive(t, site, options);
  await you.visit(route);
  await signIn(you, email);
  return you;
}

async function anotherTab(you, route) {
  const tab = Object.assign(new Visitor(), you, { page: await you.page.context().newPage() });
  await tab.visit(route);
  return tab;
}

async function save(you, title, text) {
  await you.type('Title', title);
  await you.type('Text', text);
  await you.press('Save');
}

const field = (you, label) => you.page.getByLabel(label, { exact: true });
const holds = async (you, label, value) => assert.equal(await field(you, label).inputValue(), value);
const paste = (you, text) => field(you, 'Text').evaluate((box, value) => (box.value = value), text);
const endSession = (you) => you.page.context().clearCookies({ name: '__Host-sf_session' });

// Saves a note, has another tab save newer text, and goes Back to the form.
async function goBackToOlderText(you) {
  await save(you, 'Note', 'First');
  await you.press('Note');
  const route = new URL(you.page.url()).pathname;
  await save(you, 'Note', 'Older');
  const tab = await anotherTab(you, route);
  await save(tab, 'Note', 'Newer');
  await tab.page.close();
  await you.page.goBack();
}

test('Back to a note that has changed since', async (t) => {
  const you = await newcomer(t, 'back@example.com', '/notes/new');
  await goBackToOlderText(you);
  await you.page.waitForFunction(() => document.getElementById('body').value === 'Older');
  await you.press('Save');
  await you.sees(/has changed since you opened it[^]*Newer/);
  await holds(you, 'Text', 'Older');
  await you.audit();
  await you.page.reload();
  await holds(you, 'Text', 'Older');

  await you.page.goBack();
  await you.unfold('Delete');
  await you.press('Yes, delete it');
  await you.sees(/has changed since you opened it[^]*Newer/);
  await you.unfold('Delete');
  await you.press('Yes, delete it');
  await you.sees(/The note is deleted/);

  const plain = await newcomer(t, 'plain@example.com', '/notes/new', app, { javaScriptEnabled: false });
  await goBackToOlderText(plain);
  await plain.press('Save');
  await plain.sees(/Your note is saved[^]*Newer/);
});

test('Back to a note that shows its newest text', async (t) => {
  const you = await newcomer(t, 'newest@example.com', '/notes/new');
  await save(you, 'Note', 'First');
  await you.press('Note');
  const tab = await anotherTab(you, new URL(you.page.url()).pathname);
  await you.visit('/files');
  await save(tab, 'Note', 'Newer');
  await tab.page.close();
  for (const [shown, typed] of [['Newer', 'Mine'], ['Mine', 'Mine again']]) {
    await you.page.goBack();
    await holds(you, 'Text', shown);
    await save(you, 'Note', typed);
    await you.sees(/Your note is saved/);
  }
});

test('two tabs after the session has ended, and a closed browser', async (t) => {
  const email = 'tabs@example.com';
  const you = await newcomer(t, email, '/notes/new');
  const tab = await anotherTab(you, '/notes/new');
  await endSession(you);
  await save(you, 'One', 'First tab');
  await save(tab, 'Two', 'Second tab');
  await signIn(tab, email);
  await holds(tab, 'Text', 'Second tab');
  await tab.audit();
  await field(tab, 'Title').press('Enter');
  await tab.page.getByText('Your note is saved').waitFor();

  const later = await arrive(t);
  const lasting = (await you.page.context().cookies()).filter(({ name, expires }) => expires > 0 && name !== '__Host-sf_session');
  await later.page.context().addCookies(lasting);
  await later.visit('/notes/new');
  await signIn(later, email);
  await holds(later, 'Text', 'First tab');
  await later.press('Cancel');
  later.isAt('/notes');
  await later.visit('/notes/new');
  await holds(later, 'Text', '');
});

test('a NUL, and more than the server takes', async (t) => {
  const you = await newcomer(t, 'paste@example.com', '/notes/new');
  await you.type('Title', 'Pasted');
  await paste(you, 'before\0after');
  await you.press('Save');
  await holds(you, 'Text', 'beforeafter');
  await you.page.waitForFunction(() => document.activeElement.role === 'alert');
  const { y, height } = await you.page.getByRole('alert').boundingBox();
  assert.ok(y >= 0 && y + height <= 400, `the error is at ${y}`);

  await paste(you, '€ '.repeat(110_000));
  await you.page.getByRole('button', { name: 'Save' }).click();
  assert.match(await field(you, 'Text').evaluate((box) => box.validationMessage), /too long to send/);
  await you.type('Text', 'Shorter');
  await you.press('Save');
  await you.sees(/Your note is saved/);
});

test('the last point of the quota', async (t) => {
  const scarce = await startSite({ RATE_LIMIT_API_QUOTA_POINTS: '1' });
  const you = await newcomer(t, 'last@example.com', '/notes/new', scarce);
  t.after(() => scarce.stop());
  await save(you, 'Last', 'Point');
  await you.sees(/What you sent is saved[^]*Too many requests/);
});

test('Back after a mistyped code or a switch of language', async (t) => {
  const you = await newcomer(t, 'code@example.com', '/notes/new');
  await you.type('Text', 'Typed');
  await you.press('Deutsch', 'footer');
  await you.visit('/files');
  await you.page.goBack();
  await holds(you, 'Text', 'Typed');
  await you.press('English', 'footer');

  await you.visit('/account/2fa');
  await you.type('Password', PASSWORD);
  await you.press('Continue');
  const secret = await you.page.locator('.secret').textContent();
  await you.type('Six-digit code', authenticatorCode(secret, 3000));
  await you.press('Turn on');
  await you.visit('/files');
  await you.page.goBack();
  assert.equal(await you.page.locator('.secret').textContent(), secret);
});

test('a wait, in another language', async (t) => {
  const you = await arrive(t);
  await you.visit('/');
  for (let i = 0; i < 2; i++) await you.press('Send a request');
  await you.press('Deutsch', 'footer');
  await you.sees(/\d+ Minuten/);
  await you.press('English', 'footer');

  await you.visit('/login');
  for (let i = 0; i < 6; i++) await signIn(you, 'nobody@example.com', `wrong ${i}`);
  await you.sees(/\d+ seconds/);
  await you.press('Deutsch', 'footer');
  await you.sees(/\d+ Sekunden/);
});

test('a download without a session', async (t) => {
  const you = await newcomer(t, 'files@example.com', '/files');
  await field(you, 'File').setInputFiles({ name: 'plan.txt', mimeType: 'text/plain', buffer: Buffer.from('a') });
  await you.press('Upload');
  await endSession(you);
  await you.press('plan.txt');
  you.isAt('/login');
  await you.type('Email', 'files@example.com');
  await you.type('Password', PASSWORD);
  const [download] = await Promise.all([you.page.waitForEvent('download'), field(you, 'Password').press('Enter')]);
  assert.equal(download.suggestedFilename(), 'plan.txt');
  await you.sees(/You are signed in/);
  await you.audit();
  await you.press('Go to the home page');
  you.isAt('/');
});
