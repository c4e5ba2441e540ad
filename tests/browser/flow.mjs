// An account's whole life in Chromium: once with a mouse, and once by keyboard without JavaScript.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, test } from 'node:test';
import { authenticatorCode, startApp } from './app.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const EMAIL = 'zoë@example.com';
const PASSWORDS = ['harbour lantern gravel', 'żółta łódź na jeziorze', 'maple orbit seventeen'];
const IPHONE = 'Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) Version/17.0 Mobile Safari/604.1';

const browser = await launchBrowser();
after(() => browser.close());

async function signIn(you, password) {
  await you.type('Email', EMAIL);
  await you.type('Password', password);
  await you.press('Sign in');
}

async function useUpTheLimit({ you, check }) {
  await you.visit('/');
  await you.sees(/Requests left: 3/);
  await check('home');
  for (let i = 0; i < 4; i++) await you.press('Send a request');
  await you.sees(/Requests left: 0[^]*Too many requests[^]*You can try again in \d+ minutes/);
  await check('home-limited');
}

async function signUp({ you, app, check }) {
  await you.press('Open the sign-in page');
  await check('sign-in');
  await you.press('Create an account');
  await you.type('Email', EMAIL);
  await you.press('Send the link');
  await you.sees(/Check your email/);
  await check('sign-up-sent');

  await you.page.goto(await app.takeLink('/signup/confirm'));
  await you.type('New password', PASSWORDS[0]);
  await check('sign-up-confirm');
  await you.press('Create an account');
  await you.sees(/Your account is ready/);
}

async function keepNotes({ you, check }) {
  await you.press('Sign out', 'header');
  await you.press('Notes', 'header');
  you.isAt('/login');
  await signIn(you, PASSWORDS[0]);
  you.isAt('/notes');

  await you.press('New note');
  await you.type('Title', '<b>Shopping</b>');
  await you.type('Text', '\nBread & butter\nApples');
  await you.press('Save');
  await check('notes');
  await you.press('<b>Shopping</b>');
  assert.equal(await you.page.getByLabel('Text').inputValue(), '\nBread & butter\nApples');
  await check('note');
  await you.unfold('Delete');
  await you.press('Yes, delete it');
  await you.sees(/No notes yet/);
}

async function manageTheAccount({ you, app, check }) {
  const phoneIsSignedIn = await app.signInElsewhere(EMAIL, PASSWORDS[0], IPHONE);
  await you.press('Account', 'header');
  await you.sees(/Safari on iPhone/);
  await check('account');
  assert.ok(await phoneIsSignedIn());
  await you.press('Sign out');
  assert.ok(!(await phoneIsSignedIn()));

  await you.press('Change password');
  await you.type('Current password', PASSWORDS[0]);
  await you.type('New password', PASSWORDS[1]);
  await check('password');
  await you.press('Save password');
  await you.sees(/Your password is changed/);
}

async function enrol({ you, check }) {
  await you.press('Set up');
  await you.type('Password', PASSWORDS[1]);
  await you.press('Continue');
  await you.unfold('Can’t scan it?');
  await check('enrol');
  const secret = await you.page.locator('.secret').innerText();
  const picture = await you.page.locator('main svg').screenshot();
  const scanned = execFileSync('zbarimg', ['--quiet', '--raw', '--nodbus', '-'], { input: picture, encoding: 'utf8' });
  assert.equal(new URL(scanned).searchParams.get('secret'), secret.replaceAll(/\s/g, ''));
  await you.type('Six-digit code', authenticatorCode(secret));
  await you.press('Turn on');
  await check('recovery-codes');
  const firstCodes = await you.page.locator('.codes li').allInnerTexts();
  await you.page.reload();
  assert.deepEqual(await you.page.locator('.codes li').allInnerTexts(), firstCodes);
  await you.press('I have saved them');

  await check('account-with-second-factor');
  await you.press('Make new codes');
  await you.type('Password', PASSWORDS[1]);
  await you.type('Code from your app, or a recovery code', firstCodes[0]);
  await check('renew-codes');
  await you.press('Make new codes');
  const recoveryCodes = await you.page.locator('.codes li').allInnerTexts();
  await you.press('I have saved them');

  await you.press('Sign out', 'header');
  await you.press('Notes', 'header');
  await signIn(you, PASSWORDS[1]);
  await check('second-factor');
  await you.type('Six-digit code', authenticatorCode(secret, 30)); // the last one is spent
  await you.press('Continue');
  you.isAt('/notes');
  return recoveryCodes;
}

async function recover({ you, app, check }, recoveryCodes) {
  await you.press('Sign out', 'header');
  await you.type('Email', EMAIL);
  await you.press('Forgot your password?');
  assert.equal(await you.page.getByLabel('Email').inputValue(), EMAIL);
  await check('reset');
  await you.press('Send the link');
  const link = await app.takeLink('/reset/confirm');
  await you.page.goto(link);
  await you.type('New password', PASSWORDS[2]);
  await you.press('Save password');
  await you.sees(/Your new password is set/);

  await signIn(you, PASSWORDS[2]);
  await you.unfold('Don’t have your phone?');
  await you.type('Recovery code', recoveryCodes[0]);
  await you.press('Use recovery code');
  await you.press('Account', 'header');
  await you.sees(new RegExp(`Recovery codes left: ${recoveryCodes.length - 1}`));

  await you.press('Turn off');
  await you.type('Password', PASSWORDS[2]);
  await you.type('Code from your app, or a recovery code', recoveryCodes[1]);
  await you.press('Turn off');
  await you.sees(/Two-factor sign-in is off/);

  await you.page.goto(link);
  await you.sees(/This link no longer works/);
  await check('dead-link');
}

async function resetAnotherAccount({ you, app, check }) {
  app.addUser('bob@example.com', PASSWORDS[0]);
  await you.visit('/reset');
  await you.type('Email', 'bob@example.com');
  await you.press('Send the link');
  await you.page.goto(await app.takeLink('/reset/confirm'));
  await you.type('New password', PASSWORDS[1]);
  await you.press('Save password');
  await you.sees(/bob@example.com has its new password/);
  await check('reset-done');
}

async function guess({ you, check }) {
  await you.visit('/logout');
  await check('sign-out');
  await you.press('Sign out');
  for (let i = 0; i < 6; i++) await signIn(you, 'a wrong password');
  await you.sees(/Too many requests[^]*You can try again in \d+ minutes/);
  await check('sign-in-limited');
}

// deployed.c passes the settings of a site behind nginx, which one visitor then tries.
const deployment = JSON.parse(process.env.DEPLOYMENT ?? 'null');
const visitors = deployment ? { deployed: { ignoreHTTPSErrors: true } } : {
  desktop: { viewport: { width: 1100, height: 720 } },
  phone: { viewport: { width: 360, height: 700 }, colorScheme: 'dark', keyboard: true, javaScriptEnabled: false },
};

for (const [name, options] of Object.entries(visitors)) {
  test(name, async (t) => {
    // Windows so long that a slow machine regains no points on the way.
    const app = await startApp({
      RATE_LIMIT_REPORTS_POINTS: '3',
      RATE_LIMIT_REPORTS_DURATION: '1h',
      RATE_LIMIT_LOGIN_DURATION: '1h',
      ...deployment,
    });
    t.after(() => app.stop());
    const you = await Visitor.arrive(browser, app, name, options);
    const check = async (scene) => {
      await you.looks(scene);
      if (name === 'desktop') await you.audit();
    };

    const stage = { you, app, check };
    await useUpTheLimit(stage);
    await signUp(stage);
    await keepNotes(stage);
    await manageTheAccount(stage);
    await recover(stage, await enrol(stage));
    await resetAnotherAccount(stage);
    await guess(stage);
    await you.page.context().close();
  });
}

test('a required second factor, a new email and deletion', { skip: Boolean(deployment) }, async (t) => {
  const app = await startApp({ SF_SECOND_FACTOR: 'required' });
  t.after(() => app.stop());
  app.addUser(EMAIL, PASSWORDS[0]);
  const you = await Visitor.arrive(browser, app, 'required', visitors.desktop);
  const check = (scene) => you.looks(scene).then(() => you.audit());

  await you.visit('/notes');
  await signIn(you, PASSWORDS[0]);
  await check('must-enrol');
  await you.type('Password', PASSWORDS[0]);
  await you.press('Continue');
  await you.type('Six-digit code', authenticatorCode(await you.page.locator('.secret').textContent()));
  await you.press('Turn on');
  const [recoveryCode, otherCode] = await you.page.locator('.codes li').allInnerTexts();
  await you.press('I have saved them');
  you.isAt('/notes');

  await you.visit('/account/email');
  await you.type('New email', 'zoe@example.org');
  await you.type('Password', PASSWORDS[0]);
  await you.type('Code from your app, or a recovery code', otherCode);
  await check('email');
  await you.press('Send the link');
  await you.sees(/zoe@example.org/);
  await check('email-sent');
  await you.press('Back to your account');
  await you.sees(/A change to zoe@example.org waits/);
  await check('email-pending');
  const link = await app.takeLink('/email/confirm');
  const stranger = await Visitor.arrive(browser, app, 'stranger', {});
  await stranger.page.goto(link);
  await stranger.sees(/give the password of the account[^]*Code from your app/);
  await stranger.audit();
  await stranger.page.context().close();
  await you.page.goto(link);
  await check('email-confirm');
  await you.press('Change email');
  await you.sees(/sign in as zoe@example.org/);
  await check('email-done');

  await you.visit('/account/delete');
  await you.type('Password', PASSWORDS[0]);
  await you.type('Code from your app, or a recovery code', recoveryCode);
  await check('delete');
  await you.press('Delete account');
  await you.sees(/Your account was deleted/);
  await check('deleted');
  await you.page.context().close();
});
