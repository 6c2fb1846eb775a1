// Usage: other-host.js LOG. The only other machine that a test of containment can reach. It writes
// a line of JSON to LOG for all that it hears, does what its parent's messages ask, and ends with that.
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';

const ADDRESSES = { 'loopback.test': [127, 0, 0, 1], 'link-local.test': [169, 254, 7, 7] };
const OWN_ADDRESS = [198, 51, 100, 2];
const TYPE_A = 1;
const NO_SUCH_NAME = 3;

const note = (event) => fs.appendFileSync(process.argv[2], `${JSON.stringify(event)}\n`);

/** Every name is this host's, but for those above and any that starts with "missing.". */
function answer(query) {
  const labels = [];
  let at = 12;
  for (; query[at] > 0; at += query[at] + 1) labels.push(query.toString('latin1', at + 1, at + 1 + query[at]));
  const name = labels.join('.').toLowerCase();
  note({ kind: 'dns', name });
  const head = Buffer.from(query.subarray(0, at + 5));
  const exists = !name.startsWith('missing.');
  const hasRecord = exists && query.readUInt16BE(at + 1) === TYPE_A;
  head.writeUInt16BE(0x8180 | (exists ? 0 : NO_SUCH_NAME), 2);
  head.fill(0, 6, 12).writeUInt16BE(Number(hasRecord), 6);
  const record = [0xc0, 12, 0, TYPE_A, 0, 1, 0, 0, 0, 0, 0, 4, ...(ADDRESSES[name] ?? OWN_ADDRESS)];
  return Buffer.concat([head, Buffer.from(hasRecord ? record : [])]);
}

const dns = dgram.createSocket('udp4', (query, from) => dns.send(answer(query), from.port, from.address)).bind(53);
const udp = dgram.createSocket('udp4', (message) => note({ kind: 'udp', text: String(message) })).bind(7);
const echo = net.createServer({ allowHalfOpen: true }, (socket) => socket.on('error', () => {}).pipe(socket)).listen(7);
const web = http
  .createServer((request, response) => {
    note({ kind: 'http', host: request.headers.host, url: request.url });
    request.resume().on('end', () => response.end(`hello from ${request.headers.host}${request.url}\n`));
  })
  .listen(80);
for (const server of [echo, web]) server.on('connection', (socket) => note({ kind: 'tcp', port: socket.localPort }));

/** As `otherHost` in isolate.js describes them. */
const ERRANDS = {
  async read(port) {
    const socket = net.connect(port, '198.51.100.1');
    const text = await once(socket, 'data').then(String, (error) => error.code);
    socket.destroy();
    return text;
  },
  async serve({ path, text }) {
    await once(net.createServer((socket) => socket.on('error', () => {}).end(text)).listen({ path, writableAll: true }), 'listening');
  },
};

await Promise.all([dns, udp, echo, web].map((server) => once(server, 'listening')));
process.on('message', async ([name, argument]) => process.send({ result: await ERRANDS[name](argument) }));
process.on('disconnect', () => process.exit(0));
process.send('ready');
