// Fills in the status from a WebSocket, and connects again when that closes.
const element = (id) => document.getElementById(id);
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString('en', { maximumFractionDigits: 1 })} MB`;
const span = (seconds) => `${Math.floor(seconds / 86400)} d ${new Date(seconds * 1000).toISOString().slice(11, 19)}`;
const address = new URL(element('status').dataset.socket, location.href).href.replace(/^http/, 'ws');

function connect() {
  const socket = new WebSocket(address);
  socket.onmessage = ({ data }) => {
    const status = JSON.parse(data);
    element('link').textContent = 'Live';
    element('uptime').textContent = span(status.uptime);
    element('memory').textContent = megabytes(status.freeMemory);
    element('disk').textContent = megabytes(status.freeDisk);
    element('waiting').textContent = status.firmware ? `${status.firmware.toLocaleString('en')} bytes` : 'None';
    element('time').textContent = new Date(status.time).toLocaleString();
    element('doubt').hidden = status.clockBelievable;
  };
  socket.onclose = ({ code }) => {
    element('link').textContent = 'Not connected';
    // 1008 says that the session has ended.
    if (code === 1008) location.assign(element('status').dataset.home);
    else setTimeout(connect, 2000);
  };
}

connect();
