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
