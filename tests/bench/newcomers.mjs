// newcomers.mjs URL PASSWORD FIRST COUNT [MAIL] signs people in through the page, one after another,
// each with no cookies and a new address. Given the folder MAIL, whoever is told to wait takes a
// mailed link instead. For each it prints the seconds from the first click to the account page, or
// "inf" if that never came, the number of proofs that it took, and 1 if it took a link.
import fs from 'node:fs';
import os from 'node:os';
import { takeLink } from '../browser/app.mjs';
import { launchBrowser } from '../browser/visitor.mjs';

const [url, password, first, count, mail] = process.argv.slice(2);

// The browser stands in for other people's machines, so it gets the time that the server leaves.
// It has a session of its own, which Linux may weigh against all the rest as one group.
const NICENESS = 10;
os.setPriority(NICENESS);
const browser = await launchBrowser();
const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
const group = `/proc/${processInfo[0].id}/autogroup`;
if (fs.existsSync(group)) fs.writeFileSync(group, String(NICENESS));

const page = await browser.newPage();
let proofs, mailed;
page.on('request', (request) => (proofs += 'x-proof-of-work' in request.headers()));

// The page may say so from the start, or once the password has been tried, which may still win.
async function takeLinkIfToldToWait() {
  // The click leaves the page, so this may run again on the next one.
  await page.waitForFunction(() => {
    if (location.pathname !== '/login') return true;
    if (!document.querySelector('#sf-form .notice')) return false;
    document.querySelector('button[formaction*="/login/link"]').click();
    return true;
  }, null, { polling: 20 });
  await page.waitForURL(({ pathname }) => pathname !== '/login');
  if (new URL(page.url()).pathname === '/account') return;
  mailed = 1;
  await page.goto(await takeLink(mail, `${url}/login/link/confirm`));
  await page.click('main button');
}

for (let i = Number(first); i < Number(first) + Number(count); i++) {
  proofs = mailed = 0;
  await page.context().clearCookies();
  await page.setExtraHTTPHeaders({ 'X-Forwarded-For': `198.18.${i >> 8}.${i & 255}` });
  await page.goto(`${url}/login?next=/account`);
  await page.fill('#email', `newcomer${i}@example.com`);
  await page.fill('#password', password);
  const warned = mail && await page.locator('#sf-form .notice').count();
  const started = performance.now();
  const arrived = page.waitForURL((address) => address.pathname === '/account', { timeout: 30_000 });
  const seconds = arrived.then(() => (performance.now() - started) / 1000, () => 'inf');
  if (!warned) await page.keyboard.press('Enter');
  if (mail) await takeLinkIfToldToWait().catch(console.error);
  console.log(await seconds, proofs, mailed);
}
await browser.close();
