// A person in front of Chromium, who finds things by their labels.
import assert from 'node:assert/strict';
import { createHash, X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { PATIENCE_MS } from './app.mjs';

const require = createRequire(new URL('../node/package.json', import.meta.url));
const { chromium, firefox } = require('playwright-core');
const axe = require('axe-core');

// Chromium, unless FIREFOX names that program. Neither can look up another host.
export function launchBrowser() {
  if (process.env.FIREFOX) {
    const firefoxUserPrefs = { 'network.dns.disabled': true };
    return firefox.launch({ channel: 'moz-firefox', executablePath: process.env.FIREFOX, firefoxUserPrefs });
  }
  // Chromium caches nothing from a site whose certificate it has merely been told to overlook.
  // The benchmarks have no certificate.
  const key = process.env.TLS_PEM && new X509Certificate(fs.readFileSync(process.env.TLS_PEM)).publicKey.export({ type: 'spki', format: 'der' });
  return chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: [
      '--disable-background-networking',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
      ...(key ? [`--ignore-certificate-errors-spki-list=${createHash('sha256').update(key).digest('base64')}`] : []),
    ],
  });
}

export class Visitor {
  // `keyboard` leaves the mouse alone. The other options are Playwright's, for a context.
  static async arrive(browser, app, name, { keyboard = false, ...options }) {
    const context = await browser.newContext({ baseURL: app.url, locale: 'en-GB', ignoreHTTPSErrors: Boolean(process.env.FIREFOX), ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const problems = [];
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) problems.push(message.text());
    });
    page.on('response', (response) => {
      const worst = response.request().isNavigationRequest() || response.request().headers()['x-sf-form'] ? 499 : 399;
      if (response.status() > worst) problems.push(`${response.status()} for ${response.url()}`);
    });
    return Object.assign(new Visitor(), { name, page, keyboard, problems, site: app.publicUrl ?? app.url });
  }

  visit(route) {
    return this.page.goto(this.site + route);
  }

  async tabTo(target) {
    await target.waitFor();
    // Past the page's end Firefox takes the focus to its own toolbar, so the way back is Shift+Tab.
    const nextKey = (element) => {
      if (element === document.activeElement) return null;
      const behind = document.activeElement.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_PRECEDING;
      return behind ? 'Shift+Tab' : 'Tab';
    };
    for (let presses = 0, key; (key = await target.evaluate(nextKey)); presses++) {
      assert.ok(presses < 40, `Tab never reaches ${target}`);
      await this.page.keyboard.press(key);
    }
  }

  async type(label, text) {
    const field = this.page.getByLabel(label, { exact: true });
    if (!this.keyboard) return field.fill(text);
    await this.tabTo(field);
    await this.page.keyboard.press('ControlOrMeta+a');
    await this.page.keyboard.insertText(text);
  }

  async activate(target) {
    if (!this.keyboard) return target.click();
    await this.tabTo(target);
    await this.page.keyboard.press('Enter');
  }

  unfold(summary) {
    return this.activate(this.page.locator('summary', { hasText: summary }));
  }

  // Uses a link or a button, and waits for the page that follows, or for a script to redraw the form.
  async press(name, within = 'main') {
    const area = this.page.locator(within);
    const target = area.getByRole('button', { name, exact: true }).or(area.getByRole('link', { name, exact: true }));
    const loaded = this.page.waitForEvent('load');
    const pressed = await target.elementHandle();
    const redrawn = this.page.waitForResponse((response) => response.request().headers()['x-sf-form'] && !response.ok())
      .then(() => pressed.waitForElementState('hidden'));
    const answered = Promise.any([loaded, redrawn]).catch(() => assert.fail(`Nothing followed "${name}" at ${this.page.url()}`));
    await Promise.all([answered, this.activate(target)]);
  }

  async sees(pattern) {
    assert.match(await this.page.locator('main').innerText(), pattern);
  }

  isAt(route) {
    assert.equal(new URL(this.page.url()).pathname, new URL(this.site + route).pathname);
  }

  // Checks the page as drawn, and saves a picture if SF_SCREENSHOTS names a folder.
  async looks(scene) {
    const spill = await this.page.evaluate(() => document.documentElement.scrollWidth - window.innerWidth);
    assert.ok(spill <= 0, `${scene} is ${spill} pixels wider than the screen`);
    assert.deepEqual(this.problems, []);
    if (process.env.SF_SCREENSHOTS) {
      const file = path.join(process.env.SF_SCREENSHOTS, `${this.name}-${scene}.png`);
      await this.page.screenshot({ path: file, fullPage: true });
    }
  }

  // Labels, contrast, landmarks and the rest of axe's rules. They need JavaScript.
  async audit() {
    await this.page.evaluate(axe.source);
    const { violations } = await this.page.evaluate(() => axe.run({ preload: false, resultTypes: ['violations'] }));
    assert.deepEqual(violations.map(({ id, nodes }) => `${this.page.url()}: ${id}: ${nodes[0].html}`), []);
  }
}
