// What only a browser shows of signing in: a bad connection, its bubbles, Back, and saving a secret.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { authenticatorCode, startApp } from './app.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const PASSWORD = 'harbour lantern gravel';

const [app, browser] = await Promise.all([startApp(), launchBrowser()]);
after(() => browser.close().then(app.stop));

async function atSignIn(t, email, next) {
  app.addUser(email, PASSWORD);
  const you = await Visitor.arrive(browser, app, 'owner', { permissions: ['clipboard-read', 'clipboard-write'] });
  t.after(() => you.page.context().close());
  await you.visit(next);
  await you.type('Email', email);
  await you.type('Password', PASSWORD);
  return you;
}

async function assertSaves({ page }, secrets) {
  await page.getByRole('button', { name: 'Copy' }).click();
  await page.getByText('Copied.').waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), secrets.join('\n'));
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name: 'Download' }).click()]);
  assert.equal(fs.readFileSync(await download.path(), 'utf8'), `${secrets.join('\n')}\n`);
}

test('offline, behind a failing proxy, and behind one that holds the request', async (t) => {
  const you = await atSignIn(t, 'proxy@example.com', '/account');
  const { page } = you;
  const says = (text) => page.getByRole('status').getByText(text).waitFor();
  const login = ({ pathname }) => pathname === '/login';
  await page.clock.install();

  await page.context().setOffline(true);
  await page.keyboard.press('Enter');
  await says('could not be reached');
  await page.context().setOffline(false);

  await page.route(login, () => {}, { times: 1 });
  await page.keyboard.press('Enter');
  await says('Sending');
  await page.clock.fastForward(30_000);
  await says('did not answer in time');

  await page.route(login, (route) => route.fulfill({ status: 502, body: 'Bad Gateway' }), { times: 1 });
  await page.keyboard.press('Enter');
  await says('could not be reached');
  await you.press('Sign in');
  you.isAt('/account');
});

test('a key outlasts Reload and a switch of language, and bubbles speak that language', async (t) => {
  const you = await atSignIn(t, 'key@example.com', '/account/keys');
  const { page } = you;
  await you.press('Sign in');
  await you.type('What is it for?', 'Script');
  await you.press('Make an API key');
  const key = await page.locator('.secret').innerText();
  await assertSaves(you, [key]);
  await you.audit();
  await you.looks('key');
  await page.reload();
  await you.press('Deutsch', 'footer');
  assert.equal(await page.locator('.secret').innerText(), key);
  await you.visit('/account');
  assert.equal(await page.locator('#keys h3').count(), 1);
  await you.looks('account');

  await you.visit('/account/password');
  const bubble = (field) => page.locator(field).evaluate((input) => input.validationMessage);
  const { missing, tooShort } = await page.locator('script[data-missing]').evaluate(({ dataset }) => ({ ...dataset }));
  await page.locator('#new').pressSequentially('short');
  await page.keyboard.press('Enter');
  assert.match(missing, /Feld/);
  assert.deepEqual([await bubble('#current'), await bubble('#new')], [missing, `${tooShort} ${await page.getAttribute('#new', 'minlength')}`]);
  await page.fill('#current', PASSWORD);
  await page.fill('#new', 'meadow trumpet saddle');
  await page.keyboard.press('Enter');
  await page.waitForURL(`${app.url}/account`);
});

test('recovery codes are saved, and Back after a mistyped code sends nothing again', async (t) => {
  const you = await atSignIn(t, 'code@example.com', '/account/2fa');
  const { page } = you;
  await you.press('Sign in');
  await you.type('Password', PASSWORD);
  await you.press('Continue');
  const secret = await page.locator('.secret').textContent();
  await you.type('Six-digit code', authenticatorCode(secret));
  await you.press('Turn on');
  await assertSaves(you, await page.locator('.codes code').allInnerTexts());
  await you.looks('codes');

  await you.press('Sign out', 'header');
  await you.type('Email', 'code@example.com');
  await you.type('Password', PASSWORD);
  await you.press('Sign in');
  await you.type('Six-digit code', authenticatorCode(secret, 3000));
  await you.press('Continue');
  await you.sees(/That code is wrong/);
  await you.looks('verify');
  await you.type('Six-digit code', authenticatorCode(secret, 30));
  await you.press('Continue');
  const back = await page.goBack();
  assert.deepEqual([back.request().method(), back.status()], ['GET', 200]);
});
