// An appliance's life in Chromium, from the box to the factory reset.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { startApp } from '../browser/app.mjs';
import { Visitor, launchBrowser } from '../browser/visitor.mjs';

const CODE = 'K7QM-2XWD';
const PASSWORD = 'copper kettle morning tide';
const app = await startApp({ SF_SIGNUP: 'closed', SF_USERNAMES: 'true', SF_SETUP_CODE: CODE });
const browser = await launchBrowser();
const owner = await Visitor.arrive(browser, app, 'console', { viewport: { width: 900, height: 600 } });
const guest = await Visitor.arrive(browser, app, 'guest', { viewport: { width: 360, height: 640 } });

async function check(scene) {
  await owner.looks(scene);
  await owner.audit();
}

await owner.visit('/login');
await owner.looks('login');
await owner.press('Set up the first one');
await check('setup');
await owner.type('Set-up code', CODE.toLowerCase());
await owner.type('User name', 'Ada');
await owner.type('New password', PASSWORD);
await owner.press('Create the account');
owner.isAt('/');

const image = { name: 'new.bin', mimeType: 'application/octet-stream', buffer: randomBytes(300_001) };
const stored = path.join(app.folder, 'firmware.bin');
async function upload(digest) {
  await owner.type('SHA-256', digest);
  await owner.page.getByLabel('Image').setInputFiles(image);
  await owner.press('Upload');
}
await upload('0'.repeat(64));
await owner.sees(/another SHA-256/);
assert.ok(!fs.existsSync(stored));
await upload(` ${createHash('sha256').update(image.buffer).digest('hex').toUpperCase()} `);
assert.deepEqual(fs.readFileSync(stored), image.buffer);
await owner.page.getByText('300,001 bytes').waitFor();
await check('status');
fs.truncateSync(stored, 1234);
await owner.page.getByText('1,234 bytes').waitFor();

await owner.press('Manage accounts');
await owner.press('Add an account');
await check('new-user');
await owner.type('User name', 'bob');
await owner.type('Features', 'viewer');
await owner.press('Add the account');
await check('user');
await owner.press('Make a reset link');
await check('link');
await guest.page.goto(await owner.page.locator('.secret').innerText());
await guest.type('New password', PASSWORD);
await guest.press('Save password');
await guest.type('Password', PASSWORD);
await guest.press('Sign in');
await guest.page.getByText('1,234 bytes').waitFor();
assert.equal((await guest.page.request.post('/firmware', { multipart: { sha256: 'x', image } })).status(), 403);

await owner.press('Back to the account');
await owner.press('End all sessions');
await owner.sees(/signed out everywhere/);
await owner.press('Set a password');
await check('password');
await owner.press('Back to the account');
await owner.press('Audit log');
await owner.sees(/sessions-ended\s+bob · by ada/);
await check('events');

await owner.press('Limits and bans');
await owner.type('Client', '203.0.113.0/24');
await owner.press('Ban');
await check('limits');
await owner.press('Lift the ban');
await owner.sees(/Nobody is banned/);

await owner.press('Accounts');
await check('users');
await owner.type('Name contains', 'AD');
await owner.press('Search');
assert.equal(await owner.page.locator('main li').count(), 1);
await owner.press('ada');
await owner.press('Delete account');
await owner.press('Delete account');
await owner.sees(/last administrator/);
await check('delete');

await owner.visit('/admin/users');
await owner.press('Factory reset');
await check('factory-reset');
await owner.type('Password', PASSWORD);
await owner.page.getByRole('checkbox').check();
await owner.press('Erase everything');
owner.isAt('/setup');
await owner.sees(/Everything is erased/);
assert.ok(!fs.existsSync(stored));

await browser.close();
await app.stop();
