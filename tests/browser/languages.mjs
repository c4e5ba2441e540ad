// Each language on the narrowest phone, in the dark.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { startApp } from './app.mjs';
import { launchBrowser, Visitor } from './visitor.mjs';

const PASSWORD = 'harbour lantern gravel';
const languages = {
  de: { name: 'Deutsch', email: 'E-Mail-Adresse', password: 'Passwort', signIn: 'Anmelden' },
  es: { name: 'Español', email: 'Correo electrónico', password: 'Contraseña', signIn: 'Iniciar sesión' },
  pl: { name: 'Polski', email: 'Adres e-mail', password: 'Hasło', signIn: 'Zaloguj się' },
};

const [app, browser] = await Promise.all([startApp(), launchBrowser()]);
after(() => browser.close().then(app.stop));

test('a page in an added Arabic runs from right to left, and its styles follow', async (t) => {
  const locales = path.join(app.folder, 'locales');
  fs.mkdirSync(locales);
  fs.writeFileSync(path.join(locales, 'ar.po'), 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\nmsgid "Password"\nmsgstr "كلمة المرور"\n');
  const compile = new URL('../../framework/cmake/Catalogues.cmake', import.meta.url).pathname;
  execFileSync('cmake', ['-DDOMAIN=added', `-DLOCALES=${locales}`, `-DOUTPUT=${locales}`, '-P', compile]);
  const arabic = await startApp({ SF_LOCALE_DIR: locales });
  t.after(arabic.stop);
  const you = await Visitor.arrive(browser, arabic, 'ar', { locale: 'ar-EG', viewport: { width: 320, height: 640 } });
  await you.visit('/login');
  await you.type('Email', 'ada@example.com');
  await you.type('كلمة المرور', 'a wrong password');
  await you.press('Sign in');
  const style = (selector, name) => you.page.locator(selector).first().evaluate((element, it) => getComputedStyle(element)[it], name);
  assert.equal(await you.page.locator('html').getAttribute('dir'), 'rtl');
  assert.equal(await style('.alert', 'borderRightWidth'), '3px');
  assert.equal(await style('.alert', 'borderLeftWidth'), '0px');
  assert.equal(await style('input[name=email]', 'direction'), 'ltr');
  await you.looks('sign-in');
  await you.page.context().close();
});

for (const [language, words] of Object.entries(languages)) {
  test(words.name, async () => {
    const email = `a-rather-long-address-that-has-to-wrap-somewhere-${language}@example.com`;
    app.addUser(email, PASSWORD);
    const you = await Visitor.arrive(browser, app, language, {
      viewport: { width: 320, height: 640 },
      colorScheme: 'dark',
    });

    await you.page.goto('/account');
    await you.press(words.name, 'footer');
    assert.equal(await you.page.locator('html').getAttribute('lang'), language);
    await you.type(words.email, email);
    await you.type(words.password, 'a wrong password');
    await you.press(words.signIn);
    await you.looks('sign-in');
    await you.audit();

    await you.type(words.password, PASSWORD);
    await you.press(words.signIn);
    you.isAt('/account');
    await you.audit();

    const routes = '/ /account /account/password /account/2fa /account/2fa/off /notes /notes/1 /reset /signup';
    for (const route of routes.split(' ')) {
      await you.page.goto(route);
      await you.looks(route.slice(1).replaceAll('/', '-') || 'home');
    }
    await you.page.context().close();
  });
}
