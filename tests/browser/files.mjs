// Uploads as a browser sends them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { startApp } from './app.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const EMAIL = 'ada@example.com';
const PASSWORD = 'harbour lantern gravel';

const browser = await launchBrowser();
after(() => browser.close());

test('a file keeps its name, can be replaced, and a large one is refused in words', async (t) => {
  const app = await startApp({ SAMPLE_FILE_QUOTA: String(3 << 20) });
  t.after(app.stop);
  app.addUser(EMAIL, PASSWORD);
  const you = await Visitor.arrive(browser, app, 'files', {});
  const { page } = you;
  const post = (route, data) => page.request.post(route, { data, failOnStatusCode: true });
  await post('/api/login', { email: EMAIL, password: PASSWORD });
  await you.visit('/files');

  async function upload(name, size) {
    const file = path.join(app.folder, name);
    fs.writeFileSync(file, '');
    fs.truncateSync(file, size);
    await page.getByLabel('File', { exact: true }).setInputFiles(file);
    await you.press('Upload');
  }

  for (const name of ['27" monitor.jpg', 'AC\\DC', 'Re\u0301sume\u0301.pdf']) await upload(name, 1);
  for (const size of [2 << 20, 5 << 19]) await upload('R\u00e9sum\u00e9.pdf', size);
  await you.sees(/Your file is stored[^]*R\u00e9sum\u00e9.pdf 2.5 MiB/);
  assert.deepEqual(await page.locator('article a').allInnerTexts(), ['27" monitor.jpg', 'AC\\DC', 'R\u00e9sum\u00e9.pdf']);
  await you.looks('stored');

  await page.locator('summary').nth(1).click();
  await you.press('Delete it for good', 'details[open]');
  await you.sees(/The file is deleted/);

  await upload('large', 100 << 20);
  await you.sees(/larger than the 511 KiB left of your storage/);
  await post('/api/logout', {});
  await upload('large', 100 << 20);
  await you.sees(/Your session has ended/);
  await page.context().close();
});
