// sockets.js serve PORT is an echo server made with ws.
// sockets.js hold PORT COUNT opens idle sockets, says so, and keeps them until its input ends.
// sockets.js echo PORT COUNT SECONDS keeps one message of 64 bytes in flight on each socket, and prints the rate.
const { once } = require('node:events');
const { WebSocket, WebSocketServer } = require('ws');

const [role, port, count, seconds] = process.argv.slice(2);

async function openAll() {
  const sockets = [];
  while (sockets.length < count) {
    sockets.push(new WebSocket(`ws://127.0.0.1:${port}/echo`));
    await once(sockets.at(-1), 'open');
  }
  return sockets;
}

const roles = {
  serve() {
    new WebSocketServer({ host: '127.0.0.1', port }).on('connection', (socket) => {
      socket.on('message', (data, binary) => socket.send(data, { binary })).on('error', () => {});
    });
  },

  async hold() {
    await openAll();
    console.log('open');
    process.stdin.on('end', () => process.exit()).resume();
  },

  async echo() {
    const message = 'x'.repeat(64);
    let echoes = 0;
    for (const socket of await openAll()) {
      socket.on('message', () => (echoes++, socket.send(message))).on('close', () => process.exit(1));
      socket.send(message);
    }
    setTimeout(() => (console.log(echoes / seconds, echoes), process.exit()), seconds * 1000);
  },
};
roles[role]();
