// A thief with the password adds a passkey and changes the password, and the owner undoes both.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startApp } from './app.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const EMAIL = 'ada@example.com';
const PASSWORD = 'harbour lantern gravel';
const NEW_PASSWORD = 'meadow copper whistle';

const browser = await launchBrowser();
after(() => browser.close());
const app = await startApp();

async function arrive(name, options) {
  const visitor = await Visitor.arrive(browser, app, name, options);
  visitor.site = visitor.site.replace('127.0.0.1', 'localhost');
  await visitor.page.addInitScript(() => (PublicKeyCredential.isConditionalMediationAvailable = async () => false));
  return visitor;
}

async function signIn(visitor, password) {
  await visitor.type('Email', EMAIL);
  await visitor.type('Password', password);
  await visitor.press('Sign in');
}

test('the owner ends up alone in the account', async () => {
  app.addUser(EMAIL, PASSWORD);
  const thief = await arrive('thief', {});
  const devTools = await thief.page.context().newCDPSession(thief.page);
  await devTools.send('WebAuthn.enable');
  const options = { protocol: 'ctap2', transport: 'internal', hasResidentKey: true, hasUserVerification: true, isUserVerified: true };
  await devTools.send('WebAuthn.addVirtualAuthenticator', { options });
  await thief.visit('/account/passkeys/new');
  await signIn(thief, PASSWORD);
  await thief.type('Name of the passkey', 'Mine now');
  await thief.type('Password', PASSWORD);
  await thief.press('Add a passkey');
  await app.takeLink('/account/recover');
  const changed = await thief.page.request.post(`${thief.site}/api/password`, { data: { currentPassword: PASSWORD, newPassword: 'the password of a thief' } });
  assert.ok(changed.ok());

  const you = await arrive('recovery', { viewport: { width: 360, height: 740 } });
  await you.visit((await app.takeLink('/account/recover')).slice(app.url.length));
  await you.sees(/A passkey was added[^]*UTC · [^]*Your password was changed/);
  await you.page.getByLabel('A passkey was added to your account').check();
  await you.looks('changes');
  await you.audit();
  await you.press('Continue');

  await you.type('Password of that time', 'the password of a thief');
  await you.press('Continue');
  await you.sees(/not a way in which you signed in/);
  await you.type('Password of that time', PASSWORD);
  await you.looks('prove');
  await you.audit();
  await you.press('Continue');

  await you.type('New password', NEW_PASSWORD);
  await you.looks('finish');
  await you.audit();
  await you.press('Restore my account');
  await you.sees(/Your account is restored/);
  await signIn(you, NEW_PASSWORD);
  you.isAt('/account');
  await you.looks('account');

  await thief.visit('/account');
  thief.isAt('/login');
  await thief.page.getByRole('button', { name: 'Sign in with a passkey' }).click();
  await thief.page.getByRole('alert').getByText('This passkey is not accepted').waitFor();
  await app.stop();
});
