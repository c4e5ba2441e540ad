// newcomers.mjs URL PASSWORD FIRST COUNT signs people in through the page, one after another, each
// with no cookies and a new address. For each it prints the seconds from the click to the next page,
// or "inf" if that never came, and the number of proofs that it took.
import fs from 'node:fs';
import os from 'node:os';
import { launchBrowser } from '../browser/visitor.mjs';

const [url, password, first, count] = process.argv.slice(2);

// The browser stands in for other people's machines, so it gets the time that the server leaves.
// It has a session of its own, which Linux may weigh against all the rest as one group.
const NICENESS = 10;
os.setPriority(NICENESS);
const browser = await launchBrowser();
const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
const group = `/proc/${processInfo[0].id}/autogroup`;
if (fs.existsSync(group)) fs.writeFileSync(group, String(NICENESS));

const page = await browser.newPage();
let proofs;
page.on('request', (request) => (proofs += 'x-proof-of-work' in request.headers()));

for (let i = Number(first); i < Number(first) + Number(count); i++) {
  proofs = 0;
  await page.context().clearCookies();
  await page.setExtraHTTPHeaders({ 'X-Forwarded-For': `198.18.${i >> 8}.${i & 255}` });
  await page.goto(`${url}/login?next=/account`);
  await page.fill('#email', `newcomer${i}@example.com`);
  await page.fill('#password', password);
  const started = performance.now();
  const arrived = page.waitForURL((address) => address.pathname === '/account', { timeout: 30_000 });
  await page.keyboard.press('Enter');
  console.log(await arrived.then(() => (performance.now() - started) / 1000, () => 'inf'), proofs);
}
await browser.close();
