// Signing in by a mailed link.
import { after, test } from 'node:test';
import { startApp } from './app.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const EMAIL = 'ada@example.com';

const browser = await launchBrowser();
const app = await startApp();
after(() => Promise.all([browser.close(), app.stop()]));
app.addUser(EMAIL, 'harbour lantern gravel');

for (const javaScriptEnabled of [true, false]) {
  test(`a link signs in after a scanner has opened it, with scripts ${javaScriptEnabled ? 'on' : 'off'}`, async () => {
    const you = await Visitor.arrive(browser, app, 'link', { javaScriptEnabled, viewport: { width: 360, height: 740 } });
    const check = async (scene) => {
      if (!javaScriptEnabled) return;
      await you.audit();
      await you.looks(scene);
    };
    await you.visit('/notes');
    await check('sign-in');
    await you.type('Email', javaScriptEnabled ? EMAIL : '');
    await you.press('Email me a sign-in link');
    if (!javaScriptEnabled) {
      await you.type('Email', EMAIL);
      await you.press('Send the link');
    }
    await you.sees(/Check your email\s+ada@example.com/);
    await check('sent');

    const link = await app.takeLink('/login/link/confirm');
    const scanner = await Visitor.arrive(browser, app, 'scanner', {});
    await scanner.page.goto(link);
    await scanner.visit('/notes');
    scanner.isAt('/login');

    await you.page.goto(link);
    await you.sees(/ada@example.com/);
    await check('confirm');
    await you.press('Sign in');
    you.isAt('/notes');

    await scanner.page.goto(link);
    await scanner.sees(/This link no longer works/);
    await Promise.all([you, scanner].map(({ page }) => page.context().close()));
  });
}
