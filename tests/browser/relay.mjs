// The app behind a relay on loopback, which speaks https as a proxy does. It can play a slow
// network, by delaying the answer to a post, and a proxy whose app is away.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { startApp } from './app.mjs';

// The key and the certificate, which `run` has made.
export const pem = fs.readFileSync(process.env.TLS_PEM);

// As startApp, but `url` leads through the relay, and `directUrl` past it.
export async function startSite(settings = {}) {
  let hold = null;
  let down = false;
  let release = () => {};
  const server = https.createServer({ key: pem, cert: pem }, (request, response) => {
    if (down) return response.writeHead(502).end();
    const { method, headers } = request;
    let held = null;
    if (method === 'POST') {
      release();
      [held, hold] = [hold, null];
    }
    const onward = http.request(`${app.url}${request.url}`, { method, headers, agent: false }, async (answer) => {
      if (held) {
        await new Promise((resolve) => {
          release = resolve;
          held.answered();
        });
      }
      response.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
      pipeline(answer, response, () => {});
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${server.address().port}`;
  const app = await startApp({ SF_BASE_URL: url, ...settings });

  return {
    ...app,
    url,
    directUrl: app.url,

    // Keeps back the next post's answer until another post arrives. Resolves when it has the answer.
    holdNextAnswer: () => new Promise((answered) => (hold = { answered })),

    // Cuts every connection, and answers 502 until it comes back.
    goDown() {
      down = true;
      server.closeAllConnections();
    },

    comeBack() {
      down = false;
    },

    stop() {
      server.close();
      server.closeAllConnections();
      return app.stop();
    },
  };
}
