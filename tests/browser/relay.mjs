// A relay on loopback that plays a slow network: it can delay the answer to a post.
import { once } from 'node:events';
import http from 'node:http';

export async function startRelay() {
  let hold = null;
  const relay = {
    target: null, // the app's address, which is known once the app has started

    // Keeps back the next post's answer until another post arrives. Resolves when it has the answer.
    holdNextAnswer: () => new Promise((answered) => (hold = { answered })),

    stop() {
      server.close();
      server.closeAllConnections();
    },
  };

  let release = () => {};
  const server = http.createServer((request, response) => {
    const { method, headers } = request;
    let held = null;
    if (method === 'POST') {
      release();
      [held, hold] = [hold, null];
    }
    const onward = http.request(`${relay.target}${request.url}`, { method, headers, agent: false }, async (answer) => {
      if (held) {
        await new Promise((resolve) => {
          release = resolve;
          held.answered();
        });
      }
      answer.pipe(response.writeHead(answer.statusCode, answer.rawHeaders));
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(relay, { url: `http://127.0.0.1:${server.address().port}` });
}
