// newcomers.mjs URL PASSWORD FIRST COUNT signs people in through the page, one after another, each
// with no cookies and a new address. For each it prints the seconds from the click to the next page,
// or "inf" if that never came, and the number of proofs that it took.
import { launchBrowser } from '../browser/visitor.mjs';

const [url, password, first, count] = process.argv.slice(2);
const browser = await launchBrowser();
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
