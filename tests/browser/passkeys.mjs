// Passkeys with Chromium's virtual authenticator, on a site that lies under a path.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { after, test } from 'node:test';
import { startApp } from './app.mjs';
import { pem } from './relay.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const EMAIL = 'ada@example.com';
const PASSWORD = 'harbour lantern gravel';
const [ES256, RS256] = [-7, -257];

const browser = await launchBrowser();
after(() => browser.close());

const proxy = https.createServer({ key: pem, cert: pem }, (request, response) => {
  if (!request.url.startsWith('/app/')) return response.writeHead(404).end();
  const { method, headers } = request;
  const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  request.pipe(http.request(app.url + request.url.slice(4), { method, headers }, relay).on('error', () => response.destroy()));
});
await once(proxy.listen(0, '127.0.0.1'), 'listening');
after(() => proxy.close());
const app = await startApp({ SF_BASE_URL: `https://127.0.0.1:${proxy.address().port}/app` });

test('passkeys are added, used in every way, renamed and removed', async () => {
  app.addUser(EMAIL, PASSWORD);
  const you = await Visitor.arrive(browser, app, 'passkeys', {});
  const { page } = you;
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('WebAuthn.enable');

  let authenticatorId;
  async function changeDevice() {
    if (authenticatorId) await devTools.send('WebAuthn.removeVirtualAuthenticator', { authenticatorId });
    const options = { protocol: 'ctap2', transport: 'internal', hasResidentKey: true, hasUserVerification: true, isUserVerified: true,
      defaultBackupEligibility: true, defaultBackupState: true };
    ({ authenticatorId } = await devTools.send('WebAuthn.addVirtualAuthenticator', { options }));
  }

  // The authenticator would take up each offer of autofill at once, so it gets one only on request.
  await page.addInitScript(() => {
    if (!location.search.includes('autofill')) PublicKeyCredential.isConditionalMediationAvailable = async () => false;
  });

  // Playwright waits for a navigation that is under way, so the page presses by itself.
  async function pressAgainDuringTheSave() {
    await page.evaluate(() => {
      const form = document.querySelector('[data-passkey] form');
      const { submit } = form;
      const { create } = navigator.credentials;
      const count = (name) => sessionStorage.setItem(name, Number(sessionStorage.getItem(name)) + 1);
      navigator.credentials.create = (options) => (count('made'), create(options));
      form.submit = () => {
        count('sent');
        setTimeout(() => (form.requestSubmit(), setTimeout(() => submit.call(form))));
      };
    });
    await you.press('Add a passkey');
    assert.deepEqual(await page.evaluate(() => [sessionStorage.made, sessionStorage.sent]), ['1', '1']);
    await you.sees(/Your passkey is added[^]*If you lose your phone/);
    await you.press('I have saved them');
  }

  async function add(name, algorithm) {
    await you.press('Add a passkey');
    await page.evaluate((alg) => {
      const create = navigator.credentials.create.bind(navigator.credentials);
      navigator.credentials.create = ({ publicKey }) =>
        create({ publicKey: { ...publicKey, pubKeyCredParams: publicKey.pubKeyCredParams.filter((kind) => kind.alg === alg) } });
    }, algorithm);
    await you.type('Name of the passkey', name);
    await you.type('Password', PASSWORD);
    await you.looks(`add${algorithm}`);
    await (algorithm === ES256 ? pressAgainDuringTheSave() : you.press('Add a passkey'));
    await you.sees(algorithm === ES256 ? /Recovery codes left: 10/ : /Your passkey is added/);
    const { credentials } = await devTools.send('WebAuthn.getCredentials', { authenticatorId });
    assert.equal(credentials[0].privateKey.length > 1000, algorithm === RS256);
  }

  async function givePassword() {
    await you.type('Email', EMAIL);
    await you.type('Password', PASSWORD);
    await you.press('Sign in');
  }

  const signOut = () => page.context().clearCookies();

  await changeDevice();
  await you.visit('/account');
  await you.sees(/Passkeys work only at this address/);
  await you.looks('elsewhere');
  you.site = you.site.replace('127.0.0.1', 'localhost');
  await you.press(you.site);
  await givePassword();
  await add('Phone', ES256);

  await signOut();
  await you.visit('/account');
  assert.equal(await page.getByLabel('Email').getAttribute('autocomplete'), 'username webauthn');
  await you.looks('login');
  await you.press('Sign in with a passkey');
  you.isAt('/account');

  await changeDevice();
  await add('Laptop', RS256);
  await you.looks('account');
  await you.audit();

  await signOut();
  await page.goto(`${you.site}/login?next=/account&autofill`, { waitUntil: 'commit' });
  await page.waitForURL(`${you.site}/account`);

  await signOut();
  await you.visit('/account');
  await givePassword();
  you.isAt('/login/verify');
  await you.looks('verify');
  await you.press('Use a passkey');
  you.isAt('/account');

  await you.visit('/account/confirm');
  await you.press('Use a passkey');
  you.isAt('/account');

  await you.press('Rename', '#passkeys li:has-text("Laptop")');
  await you.type('Name of the passkey', 'Old laptop');
  await you.press('Rename');
  await you.press('Remove', '#passkeys li:has-text("Old laptop")');
  await you.type('Password', PASSWORD);
  await you.looks('remove');
  await you.press('Remove');
  await you.sees(/Your passkey is removed/);

  await signOut();
  await you.visit('/login');
  await page.getByRole('button', { name: 'Sign in with a passkey' }).click();
  await page.getByRole('alert').getByText('This passkey is not accepted').waitFor();

  await page.context().close();
  await app.stop();
});
