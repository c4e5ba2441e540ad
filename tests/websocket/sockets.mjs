// WebSockets as the library ws and Chromium see them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { on, once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { after, test } from 'node:test';
import { startApp } from '../browser/app.mjs';
import { launchBrowser } from '../browser/visitor.mjs';

const WebSocket = createRequire(new URL('../node/package.json', import.meta.url))('ws');
const EMAIL = 'ada@example.com';
const PASSWORD = 'harbour lantern gravel';

const app = await startApp({ SF_SIGNUP: '', SF_MAX_BUFFERED_MB: '16' });
app.addUser(EMAIL, PASSWORD);
after(() => app.stop());

function dial(path, options, url = app.url) {
  const socket = new WebSocket(url.replace('http', 'ws') + path, options);
  const messages = on(socket, 'message');
  socket.next = async () => (await messages.next()).value[0];
  socket.text = async () => String(await socket.next());
  socket.ended = new Promise((resolve) => socket.on('close', (code, reason) => resolve([code, String(reason)])));
  return socket;
}

async function open(...where) {
  const socket = dial(...where);
  await once(socket, 'open');
  return socket;
}

const refusal = (...where) => once(dial(...where), 'open').then(() => 101, (error) => Number(error.message.slice(-3)));

async function signIn() {
  const login = await fetch(`${app.url}/api/login`, { method: 'POST', body: new URLSearchParams({ email: EMAIL, password: PASSWORD }) });
  return { headers: { Authorization: `Bearer ${(await login.json()).token}` } };
}

// Bytes that ws would not send. The mask is all zeros.
const frame = (first, payload) => Buffer.concat([Buffer.from([first, 0x80 | payload.length, 0, 0, 0, 0]), Buffer.from(payload)]);

test('text and bytes of every length come back, in order', async () => {
  const socket = await open('/echo');
  const sizes = [0, 1, 125, 126, 4090, 65535, 65536];
  const sent = sizes.map((size) => randomBytes(size));
  for (const bytes of sent) socket.send(bytes);
  for (let i = 0; i < 2000; i++) socket.send(`żółw ${i}`);
  for (const bytes of sent) assert.deepEqual(await socket.next(), bytes);
  for (let i = 0; i < 2000; i++) assert.equal(await socket.text(), `żółw ${i}`);
  socket.close(1000, 'done');
  assert.deepEqual(await socket.ended, [1000, 'done']);
});

test('fragments are joined, with a ping between them and a character split', async () => {
  const socket = await open('/echo');
  const bytes = Buffer.from('aż');
  socket.send(bytes.subarray(0, 2), { binary: false, fin: false });
  socket.ping('there?');
  assert.equal(String((await once(socket, 'pong'))[0]), 'there?');
  socket.send(bytes.subarray(2), { fin: true });
  assert.equal(await socket.text(), 'aż');

  // The answer to the first shows that half of the second's head has arrived.
  const second = frame(0x81, 'two');
  socket._socket.write(Buffer.concat([frame(0x81, 'one'), second.subarray(0, 3)]));
  assert.equal(await socket.text(), 'one');
  socket._socket.write(second.subarray(3));
  assert.equal(await socket.text(), 'two');
  socket.terminate();
});

test('what breaks a rule closes the socket with its code', async () => {
  const cases = [
    ['/echo', 1007, (socket) => socket.send(Buffer.from([0x61, 0xff]), { binary: false })],
    ['/echo', 1009, (socket) => socket.send(Buffer.alloc(65537))],
    ['/echo', 1009, (socket) => [false, true].forEach((fin) => socket.send(Buffer.alloc(40000), { fin }))],
    ['/echo', 1002, (socket) => socket.send('unmasked', { mask: false })],
    ['/echo', 1002, (socket) => socket._socket.write(frame(0x83, ''))],
    ['/echo', 1002, (socket) => socket._socket.write(frame(0x80, 'continues nothing'))],
    ['/deaf', 1003, (socket) => socket.send('hello')],
  ];
  for (const [path, code, misbehave] of cases) {
    const socket = await open(path);
    misbehave(socket);
    assert.equal((await socket.ended)[0], code, String(misbehave));
  }
});

test('the origin, sign-in and limits guard the upgrade', async () => {
  assert.equal(await refusal('/echo', { origin: 'https://elsewhere.example' }), 403);
  assert.equal(await refusal('/rooms/a'), 401);
  assert.equal(await refusal('/deaf'), 429); // the test before spent its one point
  assert.equal(await refusal('/echo', { protocolVersion: 8 }), 426);
  assert.equal((await fetch(`${app.url}/echo`)).status, 426);
});

test('a limit on messages counts for the client, over all its sockets', async () => {
  const [first, second] = [await open('/limited'), await open('/limited')];
  for (const socket of [first, first, second]) {
    socket.send('hello');
    assert.equal(await socket.text(), 'hello');
  }
  second.send('one too many');
  assert.deepEqual(await second.ended, [1013, 'too_many_messages']);
  first.terminate();
});

test('a room gets what is published, and a socket ends with its session', async () => {
  const [stays, leaves] = [await signIn(), await signIn()];
  const sockets = [await open('/rooms/a', stays), await open('/rooms/a', leaves), await open('/rooms/b', leaves)];
  const [staying, talking, idle] = sockets;
  for (const socket of sockets) assert.deepEqual(JSON.parse(await socket.text()), { hello: EMAIL });
  talking.send('two\ndata: lines');
  assert.equal(await staying.text(), 'two\ndata: lines');

  await fetch(`${app.url}/api/logout`, { method: 'POST', ...leaves });
  talking.send('too late');
  assert.deepEqual(await talking.ended, [1008, 'not_allowed']);
  staying.send('still here');
  assert.equal(await staying.text(), 'still here');
  staying.send('bye');
  assert.deepEqual(await staying.ended, [4000, 'as you wish']);

  const next = await open('/rooms/b', stays);
  idle.on('message', () => assert.fail('an event reached a session that had ended'));
  next.send('not for the one who left');
  assert.deepEqual(await idle.ended, [1008, 'not_allowed']);
  next.terminate();
});

test('what a call sent is dropped if the call fails', async () => {
  const socket = await open('/rooms/c', await signIn());
  await socket.next();
  let more = 0;
  socket.on('message', () => more++);
  socket.send('fail');
  assert.equal((await socket.ended)[0], 1011);
  assert.equal(more, 0);
});

test('a message past the memory budget is refused, and its room comes back', async () => {
  const greedy = await open('/large');
  greedy.on('error', () => {});
  greedy.send(Buffer.alloc(12 << 20));
  assert.equal((await greedy.ended)[0], 1013);
  const modest = await open('/large');
  for (let round = 0; round < 12; round++) {
    modest.send(Buffer.alloc(1 << 20));
    assert.equal((await modest.next()).length, 1 << 20);
  }
  modest.terminate();
});

test('a client that does not answer a ping is closed, and one that does stays', async () => {
  const session = await signIn();
  const [alive, mute] = [await open('/rooms/e', session), await open('/rooms/e', { ...session, autoPong: false })];
  const later = () => fetch(`${app.url}/rooms/e/later`, { method: 'POST' });
  for (const socket of [alive, mute]) await socket.next();
  await Promise.all([once(alive, 'ping'), once(mute, 'ping'), later()]);
  alive.ping(); // its answer shows that the server has read the pong
  await once(alive, 'pong');
  await later();
  assert.deepEqual(await mute.ended, [1001, 'no_pong']);
  alive.send('bye');
  assert.deepEqual(await alive.ended, [4000, 'as you wish']);
});

test('a client that stops reading is cut off, and holds nobody up', async () => {
  const session = await signIn();
  const [talking, stalled] = [await open('/rooms/f', session), await open('/rooms/f', session)];
  for (const socket of [talking, stalled]) await socket.next();
  const COUNT = 400, text = 'x'.repeat(50000);
  let heard = 0;
  stalled.on('error', () => {}).on('message', () => assert.notEqual(++heard, COUNT));
  stalled.pause();
  for (let i = 0; i < COUNT; i++) {
    talking.send(text);
    assert.equal((await talking.next()).length, text.length);
  }
  stalled.resume();
  assert.ok([1006, 1013].includes((await stalled.ended)[0]));
  talking.terminate();
});

test('with nothing set, two workers serve many sockets, which hear that the server stops', async () => {
  const small = await startApp({ SF_SIGNUP: '', SF_THREADS: '2' });
  const sockets = [];
  for (let i = 0; i < 100; i++) sockets.push(await open('/echo', {}, small.url));
  sockets[0].send('hello');
  assert.equal(await sockets[0].text(), 'hello');
  await small.stop();
  for (const socket of sockets) assert.equal((await socket.ended)[0], 1001);
});

test('a burst of messages passes through TLS', async (t) => {
  const folder = fs.mkdtempSync(`${app.folder}/tls-`);
  const env = { ...process.env, SF_DATA_DIR: folder, SF_LISTEN: '127.0.0.1:0', SF_TLS_CERT: 'self-signed', SF_LOG_LEVEL: 'warn' };
  const server = spawn(process.env.APP, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => server.kill());
  const url = String((await once(server.stdout, 'data'))[0]).match(/https:\S+/)[0];
  const socket = await open('/echo', { ca: fs.readFileSync(`${folder}/self-signed.pem`) }, url);
  const sent = Array.from({ length: 300 }, (_, i) => randomBytes((i * 977) % 30000));
  for (const bytes of sent) socket.send(bytes);
  for (const bytes of sent) assert.deepEqual(await socket.next(), bytes);
  socket.close();
  assert.equal((await socket.ended)[0], 1005);
});

test('a page in Chromium talks with its cookie, and one from another origin cannot', async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.request.post(`${app.url}/api/login`, { data: { email: EMAIL, password: PASSWORD }, failOnStatusCode: true });
  const converse = () => page.evaluate((url) => new Promise((resolve) => {
    const socket = new WebSocket(url), heard = [];
    socket.onopen = () => socket.send('ż'.repeat(30000));
    socket.onmessage = ({ data }) => heard.push(data.length) === 2 && socket.close(1000);
    socket.onclose = ({ code, wasClean }) => resolve({ heard, code, wasClean });
  }), `${app.url.replace('http', 'ws')}/rooms/d`);

  await page.goto(`${app.url}/healthz`);
  assert.deepEqual(await converse(), { heard: [JSON.stringify({ hello: EMAIL }).length, 30000], code: 1000, wasClean: true });
  await page.goto(`${app.url.replace('127.0.0.1', 'localhost')}/healthz`);
  assert.deepEqual(await converse(), { heard: [], code: 1006, wasClean: false });
});
