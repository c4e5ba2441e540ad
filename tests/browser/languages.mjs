// Each language on the narrowest phone, in the dark.
import assert from 'node:assert/strict';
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
