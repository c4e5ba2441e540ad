// The real sample app, on a free loopback port and in a temporary folder.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const PATIENCE_MS = 60_000;

async function until(what, probe) {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(20)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

async function freePort() {
  const socket = net.createServer().listen(0, '127.0.0.1');
  await once(socket, 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return port;
}

// Waits for a mail with a link to `page`, takes it out of the folder `mail` and gives the link.
export function takeLink(mail, page) {
  return until(`a mail that links to ${page}`, () => {
    const names = fs.existsSync(mail) ? fs.readdirSync(mail) : [];
    for (const file of names.filter((name) => name.endsWith('.eml')).map((name) => path.join(mail, name))) {
      const link = fs.readFileSync(file, 'utf8').split(/\s/).find((word) => word.startsWith(`${page}?`));
      if (link) {
        fs.rmSync(file);
        return link;
      }
    }
  });
}

export async function startApp(settings = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sf-browser-'));
  const address = settings.SF_LISTEN ?? `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const inherited = Object.entries(process.env).filter(([name]) => !/^(SF_(?!LOCALE)|RATE_LIMIT_)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    SF_LISTEN: address,
    SF_DATA_DIR: folder,
    SF_SIGNUP: 'open',
    SF_LOG_LEVEL: 'warn',
    ...settings,
  };

  const server = spawn(process.env.APP, ['serve'], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  const exit = once(server, 'exit');
  process.on('exit', () => {
    server.kill('SIGKILL');
    fs.rmSync(folder, { recursive: true, force: true });
  });
  await until('the app', () => {
    assert.equal(server.exitCode, null, 'the app did not start');
    return fetch(`${url}/readyz`).then((response) => response.ok, () => false);
  });

  return {
    url,
    publicUrl: env.SF_BASE_URL ?? url,
    folder,

    addUser(email, password) {
      execFileSync(process.env.APP, ['user', 'add', email], { env, input: `${password}\n` });
    },

    // Signs in from another device, and gives a function that tells whether that session lives.
    async signInElsewhere(email, password, agent) {
      const body = new URLSearchParams({ email, password });
      const login = await fetch(`${url}/api/login`, { method: 'POST', body, headers: { 'User-Agent': agent } });
      const headers = { Authorization: `Bearer ${(await login.json()).token}` };
      return async () => (await fetch(`${url}/api/me`, { headers })).ok;
    },

    takeLink: (route) => takeLink(path.join(folder, 'mail'), `${env.SF_BASE_URL ?? url}${route}`),

    async stop() {
      server.kill('SIGTERM');
      assert.deepEqual(await exit, [0, null]);
    },
  };
}

// What an authenticator app shows, `ahead` seconds from now.
export function authenticatorCode(secret, ahead = 0) {
  const now = `--now=@${Math.floor(Date.now() / 1000) + ahead}`;
  return execFileSync('oathtool', ['--totp', '--base32', now, secret], { encoding: 'utf8' }).trim();
}
