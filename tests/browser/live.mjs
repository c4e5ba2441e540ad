// The notes page shows what is saved elsewhere, without a reload.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startSite } from './relay.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const EMAIL = 'ada@example.com';
const PASSWORD = 'harbour lantern gravel';

const browser = await launchBrowser();
after(() => browser.close());

test('new and changed notes appear as text, newest first', async () => {
  const app = await startSite();
  app.addUser(EMAIL, PASSWORD);
  const you = await Visitor.arrive(browser, app, 'live', {});
  const { page } = you;
  const send = (method, route, data) => page.request.fetch(route, { method, data, failOnStatusCode: true });
  await send('POST', '/api/login', { email: EMAIL, password: PASSWORD });
  await Promise.all([page.waitForResponse('**/api/events'), page.goto('/notes')]);
  await you.sees(/No notes yet/);

  await send('POST', '/api/notes', { title: 'First' });
  await send('POST', '/api/notes', { title: '<b>Second</b>', body: 'Bread' });
  await send('PATCH', '/api/notes/1', { title: 'Renamed', body: 'x'.repeat(300) });
  await page.getByRole('link', { name: 'Renamed' }).waitFor();
  const live = await page.locator('main').innerText();
  assert.match(live, /<b>Second<\/b>\s+Bread\s+Renamed\s+x{200}…/);
  await you.looks('notes');

  await page.reload();
  assert.equal(await page.locator('main').innerText(), live);
  await page.context().close();
  await app.stop();
});

async function signedIn(t) {
  const app = await startSite();
  app.addUser(EMAIL, PASSWORD);
  const context = await browser.newContext({ baseURL: app.url, ignoreHTTPSErrors: true });
  t.after(() => context.close().then(app.stop));
  const signIn = () => context.request.post('/api/login', { data: { email: EMAIL, password: PASSWORD }, failOnStatusCode: true });
  await signIn();

  const login = await fetch(`${app.directUrl}/api/login`, { method: 'POST', body: new URLSearchParams({ email: EMAIL, password: PASSWORD }) });
  const headers = { Authorization: `Bearer ${(await login.json()).token}` };
  async function elsewhere(method, route, fields) {
    assert.ok((await fetch(app.directUrl + route, { method, headers, body: new URLSearchParams(fields) })).ok);
  }
  return { app, context, signIn, elsewhere };
}

function lists(page, ...titles) {
  const shown = (wanted) => [...document.querySelectorAll('[data-note] a')].map((link) => link.textContent).join() === wanted;
  return page.waitForFunction(shown, titles.join());
}

test('the list catches up after a 502 and after a new sign-in, on deletions too', async (t) => {
  const { app, context, signIn, elsewhere } = await signedIn(t);
  for (const title of ['One', 'Two']) await elsewhere('POST', '/api/notes', { title });
  const page = await context.newPage();
  const refusal = (status) => page.waitForResponse((response) => response.status() === status);
  await Promise.all([page.waitForResponse('**/api/notes'), page.goto('/notes')]);

  const badGateway = refusal(502);
  app.goDown();
  await badGateway;
  await elsewhere('DELETE', '/api/notes/1');
  await elsewhere('POST', '/api/notes', { title: 'Three' });
  app.comeBack();
  await lists(page, 'Three', 'Two');

  const signedOut = refusal(401);
  await context.request.post('/api/logout', { data: {}, failOnStatusCode: true });
  await elsewhere('PATCH', '/api/notes/2', { title: 'Renamed' });
  await signedOut;
  await lists(page, 'Three', 'Two');
  await signIn();
  await lists(page, 'Three', 'Renamed');

  for (const id of [2, 3]) await elsewhere('DELETE', `/api/notes/${id}`);
  await page.getByText('No notes yet').waitFor();
});

test('seven visible windows share one stream, and another takes it over', async (t) => {
  const { context, elsewhere } = await signedIn(t);
  const pages = [];
  for (let count = 0; count < 7; count++) {
    const page = await context.newPage();
    await Promise.all([page.waitForResponse('**/api/notes'), page.goto('/notes')]);
    pages.push(page);
  }
  await elsewhere('POST', '/api/notes', { title: 'One' });
  for (const page of pages) await lists(page, 'One');
  for (const page of pages) assert.equal(await page.evaluate(() => document.hidden), false);

  assert.ok((await pages.shift().goto('/files')).ok());
  await elsewhere('POST', '/api/notes', { title: 'Two' });
  for (const page of pages) await lists(page, 'Two', 'One');
});
