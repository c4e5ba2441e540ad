// The sign-in page answers a flood's 503 with a proof of work.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { after, test } from 'node:test';
import { startApp } from './app.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const EMAIL = 'ada@example.com';
const PASSWORD = 'harbour lantern gravel';

const browser = await launchBrowser();
after(() => browser.close());

// The page that a stranger at this address gets once the hashing queue is full.
async function refusalInAFlood(app) {
  const guess = async (_, i) => {
    const body = new URLSearchParams({ email: `${i}@example.com`, password: 'guess' });
    const response = await fetch(`${app.url}/login`, { method: 'POST', body, headers: { Connection: 'close' } });
    return { status: response.status, contentType: 'text/html', body: await response.text() };
  };
  for (let wave = 0; wave < 5; wave++) {
    // A server with no thread free may hang up on a guesser who is slow to speak.
    const answers = await Promise.allSettled(Array.from({ length: 40 }, guess));
    const refusal = answers.find(({ value }) => value?.status === 503);
    if (refusal) return refusal.value;
  }
  assert.fail('the queue never filled');
}

test('a newcomer waits, and gets in without typing the password again', async (t) => {
  const app = await startApp({ SF_THREADS: 16, RATE_LIMIT_LOGIN_IP_POINTS: 1000 });
  t.after(() => app.stop());
  app.addUser(EMAIL, PASSWORD);
  const refusal = await refusalInAFlood(app);
  const you = await Visitor.arrive(browser, app, 'flood', { locale: 'de' });
  const { page } = you;
  await you.visit('/login?next=/account');
  await page.fill('#email', EMAIL);
  await page.fill('#password', 'wrong');
  await you.press('Anmelden');
  assert.equal(await page.getByRole('alert').count(), 1);

  // The next post gets that refusal, and the one after it is held while the page is looked at.
  const proofIn = (request) => request.headers()['x-proof-of-work'];
  let release;
  const looked = new Promise((resolve) => (release = resolve));
  await page.route(({ pathname }) => pathname === '/login', (route) =>
    proofIn(route.request()) ? looked.then(() => route.continue()) : route.fulfill(refusal));
  await page.fill('#password', PASSWORD);
  const [proof] = await Promise.all([page.waitForRequest(proofIn).then(proofIn), page.keyboard.press('Enter')]);
  assert.ok(refusal.body.includes(`data-challenge="${proof.replace(/:\d+$/, '')}"`));
  assert.match(createHash('sha256').update(proof).digest('hex'), /^0000/);
  assert.match(await page.getByRole('status').innerText(), /Browser arbeitet/);
  assert.deepEqual(you.problems.splice(0), [`503 for ${page.url()}`]);
  await you.audit();
  await you.looks('waiting');

  release();
  await page.waitForURL(`${app.url}/account`);
  await you.sees(/ada@example.com/);
  await page.context().close();
});

test('a newcomer who is told to wait can take a mailed link instead', async (t) => {
  const app = await startApp({ SF_THREADS: 16, RATE_LIMIT_LOGIN_IP_POINTS: 1000 });
  t.after(() => app.stop());
  app.addUser(EMAIL, PASSWORD);
  const refusal = await refusalInAFlood(app);
  const you = await Visitor.arrive(browser, app, 'flood-link', {});
  await you.visit('/login?next=/account');
  await you.page.route(({ pathname }) => pathname === '/login', (route) => route.fulfill(refusal));
  await you.type('Email', EMAIL);
  await you.type('Password', PASSWORD);
  await you.page.keyboard.press('Enter');
  await you.page.getByText('The other ways to sign in, below, do not.').waitFor();

  await Promise.all([you.page.waitForURL(/login\/link/), you.page.getByText('Email me a sign-in link').click()]);
  await you.page.goto(await app.takeLink('/login/link/confirm'));
  await you.press('Sign in');
  you.isAt('/account');
  await you.page.context().close();
});
