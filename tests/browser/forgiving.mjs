// Double clicks, lost sessions, old tabs and detours, with scripts off and through a slow relay.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { after, test } from 'node:test';
import { authenticatorCode, startApp } from './app.mjs';
import { startSite } from './relay.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const PASSWORD = 'harbour lantern gravel';
const NEW_PASSWORD = 'maple orbit seventeen';
const TEXT = '\n  Zoë’s <long> text\n\nwith "lines"';

const [app, browser] = await Promise.all([
  startSite({ RATE_LIMIT_REPORTS_POINTS: '1', RATE_LIMIT_REPORTS_DURATION: '1h', RATE_LIMIT_LOGIN_IP_POINTS: '100' }),
  launchBrowser(),
]);
after(() => browser.close().then(app.stop));

async function arrive(t, viewport = { width: 375, height: 553 }) {
  const you = await Visitor.arrive(browser, app, 'forgiving', { viewport, javaScriptEnabled: false });
  t.after(() => you.page.context().close());
  return you;
}

async function anotherTab(you) {
  return Object.assign(new Visitor(), you, { page: await you.page.context().newPage() });
}

// The browser drops the first answer, cookies and all, and shows the second.
async function pressTwice(you, name) {
  const button = you.page.locator('main').getByRole('button', { name, exact: true });
  await button.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await button.boundingBox();
  const click = () => you.page.mouse.click(x + width / 2, y + height / 2);
  await Promise.all([app.holdNextAnswer(), click()]);
  await Promise.all([you.page.waitForEvent('load'), click()]);
}

async function signIn(you, email, password = PASSWORD) {
  await you.type('Email', email);
  await you.type('Password', password);
  await pressTwice(you, 'Sign in');
}

async function newcomer(t, email, route) {
  app.addUser(email, PASSWORD);
  const you = await arrive(t);
  await you.page.goto(route);
  await signIn(you, email);
  return you;
}

async function write(you, title, text = TEXT) {
  await you.type('Title', title);
  await you.type('Text', text);
}

const endSession = (you) => you.page.context().clearCookies({ name: '__Host-sf_session' });
const holds = async (you, label, value) => assert.equal(await you.page.getByLabel(label, { exact: true }).inputValue(), value);
const titles = (you) => you.page.locator('article h2').allInnerTexts();

function runSql(sql) {
  const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=60).executescript(sys.argv[2])';
  execFileSync('python3', ['-c', script, path.join(app.folder, 'app.db'), sql]);
}

test('an account, with every button pressed twice', async (t) => {
  const email = 'twice@example.com';
  const you = await newcomer(t, email, '/account/password');
  await you.type('Current password', PASSWORD);
  await you.type('New password', NEW_PASSWORD);
  await pressTwice(you, 'Save password');
  await you.sees(/Your password is changed/);

  await you.press('Set up');
  await you.type('Password', NEW_PASSWORD);
  await pressTwice(you, 'Continue');
  const secret = await you.page.locator('.secret').textContent();
  const arabic = authenticatorCode(secret).replaceAll(/\d/g, (digit) => '٠١٢٣٤٥٦٧٨٩'[digit]);
  await you.type('Six-digit code', `${arabic.slice(0, 3)}\u00a0${arabic.slice(3)}`);
  await pressTwice(you, 'Turn on');
  const codes = () => you.page.locator('.codes li').allInnerTexts();
  const shown = await codes();
  assert.ok(shown.length > 0);
  await you.page.reload();
  await you.press('Deutsch', 'footer');
  assert.deepEqual(await codes(), shown);
  await you.press('English', 'footer');
  await you.page.goto('/account/2fa');
  await you.sees(/Two-factor sign-in is already on/);

  // A stranger's journey keeps its goal and its email, and the link opens in a browser with no cookie.
  const stranger = await arrive(t);
  await stranger.page.goto('/notes/new');
  await stranger.type('Email', email);
  await stranger.press('Forgot your password?');
  await holds(stranger, 'Email', email);
  await pressTwice(stranger, 'Send the link');
  await stranger.page.reload();
  await stranger.sees(/Check your email[^]*twice@example.com/);
  await stranger.page.context().clearCookies();
  await stranger.page.goto(await app.takeLink('/reset/confirm'));
  await stranger.type('New password', PASSWORD);
  await pressTwice(stranger, 'Save password');
  await stranger.sees(/Your new password is set/);

  await signIn(stranger, email);
  await stranger.unfold('Don’t have your phone?');
  await stranger.type('Recovery code', 'mistyped');
  await stranger.press('Use recovery code');
  assert.ok(await stranger.page.getByLabel('Recovery code').isVisible());
  await stranger.type('Recovery code', shown[0]);
  await pressTwice(stranger, 'Use recovery code');
  stranger.isAt('/notes/new');
  await stranger.page.goto('/login/verify?next=/account');
  await stranger.sees(new RegExp(`Recovery codes left: ${shown.length - 1}`));
});

test('repeats that reach two hosts while the first post runs', async (t) => {
  const other = await startApp({ SF_DATA_DIR: app.folder, SF_BASE_URL: app.url });
  t.after(() => other.stop());
  app.addUser('hosts@example.com', PASSWORD);
  const form = await fetch(`${app.url}/login`);
  const headers = { Cookie: form.headers.get('set-cookie').split(';')[0] };
  const token = (await form.text()).match(/name="sf_form" value="(.+?)"/)[1];
  const body = new URLSearchParams({ sf_form: token, email: 'hosts@example.com', password: PASSWORD });

  const answers = await Promise.all(
    Array(3).fill([app.directUrl, other.url]).flat().map((url) => fetch(`${url}/login`, { method: 'POST', headers, body, redirect: 'manual' })),
  );
  assert.deepEqual(answers.map(({ status }) => status), Array(6).fill(303));
  assert.equal(new Set(answers.map((answer) => answer.headers.get('set-cookie').match(/sf_session=[\w-]+/)[0])).size, 1);
});

test('a note outlasts a session, a language switch and a failure', async (t) => {
  app.addUser('other@example.com', PASSWORD);
  const you = await newcomer(t, 'writer@example.com', '/notes/new');
  await write(you, 'Draft');
  await you.press('Polski', 'footer');
  await holds(you, 'Tytuł', 'Draft');
  await you.press('English', 'footer');
  await endSession(you);
  await pressTwice(you, 'Save');
  await you.sees(/Your session has ended. Sign in to the same account/);
  await you.looks('session-ended');

  await signIn(you, 'other@example.com');
  await holds(you, 'Text', '');
  await you.press('Sign out', 'header');
  await you.page.goto('/notes/new');
  await signIn(you, 'writer@example.com');
  await you.sees(/Here is what you typed/);
  await holds(you, 'Text', TEXT);
  await you.looks('draft');

  runSql('ALTER TABLE notes RENAME TO away');
  await you.press('Save');
  assert.match(you.problems.pop(), /^500 /);
  await holds(you, 'body', TEXT);
  await you.looks('failure');
  await you.press('Español', 'footer');
  await you.press('English', 'footer');
  await you.press('Save');
  assert.match(you.problems.pop(), /^500 /);
  runSql('ALTER TABLE away RENAME TO notes');
  await pressTwice(you, 'Try again');
  await you.sees(/Your note is saved/);
  assert.deepEqual(await titles(you), ['Draft']);
  await you.press('Draft');
  await holds(you, 'Text', TEXT);

  // Another account signs in in a second tab, and the first tab's text stays out of it.
  const tab = await anotherTab(you);
  await you.page.goto('/notes/new');
  await write(you, 'Private');
  await endSession(you);
  await tab.page.goto('/notes');
  await signIn(tab, 'other@example.com');
  await you.press('Save');
  await you.sees(/opened in another account/);
  await tab.page.reload();
  await tab.sees(/No notes yet/);
});

test('an old list of files, after another account has signed in', async (t) => {
  async function upload(visitor) {
    await visitor.page.getByLabel('File', { exact: true }).setInputFiles({ name: 'plan.txt', mimeType: 'text/plain', buffer: Buffer.from('a') });
    await visitor.press('Upload');
  }
  const you = await newcomer(t, 'first@example.com', '/files');
  await upload(you);
  app.addUser('second@example.com', PASSWORD);
  const tab = await anotherTab(you);
  await endSession(you);
  await tab.page.goto('/files');
  await signIn(tab, 'second@example.com');
  await upload(tab);

  await you.page.locator('summary').click();
  await you.press('Delete it for good');
  await you.sees(/opened in another account/);
  await tab.page.reload();
  await tab.sees(/plan\.txt/);
});

test('two tabs on one note', async (t) => {
  const you = await newcomer(t, 'tabs@example.com', '/notes/new');
  await write(you, '\u200b\u2060');
  await you.press('Save');
  await you.sees(/This field is required/);
  await you.type('Title', 'Long');
  // Typing a thousand lines takes Chromium far longer than setting them.
  await you.page.getByLabel('Text').evaluate((box) => (box.value = `${'x'.repeat(49)}\n`.repeat(1000)));
  await pressTwice(you, 'Save');
  assert.deepEqual(await titles(you), ['Long']);
  await you.sees(/x ?…$/);
  await you.press('Long');

  const tab = await anotherTab(you);
  await tab.page.goto(you.page.url());
  await write(tab, 'Newer', 'From the other tab');
  await tab.press('Save');
  await write(you, 'Older');
  await you.press('Save');
  await you.sees(/This has changed[^]*From the other tab/);
  await you.looks('conflict');
  await you.press('Replace the newer text');
  await you.press('Older');

  await tab.page.goto(you.page.url());
  await tab.unfold('Delete');
  await tab.looks('delete');
  await pressTwice(tab, 'Yes, delete it');
  await tab.sees(/The note is deleted[^]*No notes yet/);
  await you.press('Save');
  await you.sees(/You can save your text as a new one/);
  await you.press('Save');
  await you.press('Older');
  await holds(you, 'Text', TEXT);

  runSql(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 44)
          INSERT INTO notes (user_id, title, body) SELECT user_id, i, '' FROM n, notes WHERE title = 'Older' ORDER BY i`);
  await you.page.goto('/notes');
  await you.press('Older notes');
  const secondPage = await titles(you);
  await you.press('Older notes');
  await you.looks('last-page');
  await you.press('Newer notes');
  assert.deepEqual(await titles(you), secondPage);
  await you.page.goto('/notes?before=1');
  await you.sees(/There are no older notes/);

  await you.page.goto('/notes/abc');
  await you.sees(/There is nothing at this address/);
});

test('detours', async (t) => {
  const you = await arrive(t);
  for (const route of ['/language', '/notes/1/delete', '/api/login']) {
    await you.page.goto(route);
    await you.press('Deutsch', 'footer');
    await you.sees(/Fehler 405/);
    await you.press('English', 'footer');
  }

  await you.page.goto('/');
  for (let i = 0; i < 2; i++) await you.press('Send a request');
  const wait = await you.page.getByRole('alert').boundingBox();
  assert.ok(wait.y >= 0 && wait.y + wait.height <= 553, `the wait is at ${wait.y}`);
  await you.looks('wait');
});
