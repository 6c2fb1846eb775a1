// Servers to stand behind the proxy.
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { support } from './servers.js';
import { ROOT, freePort } from './world.js';

const EVERYTHING = path.join(ROOT, 'tests/node_modules/@modelcontextprotocol/server-everything/dist/index.js');

/** The reference server, of the handshake family. `transport` is streamableHttp or sse. */
export async function everything(world, transport = 'streamableHttp') {
  const port = await freePort();
  const server = world.spawn(process.execPath, ['--import', support('loopback-only.js'), EVERYTHING, transport], { env: { PORT: port } });
  await server.says(/on port/);
  return Object.assign(server, { url: `http://127.0.0.1:${port}/${transport === 'sse' ? 'sse' : 'mcp'}` });
}

/** The official SDK's server, speaking only the stateless revision; with `key` it wants that token. */
export async function statelessOnly(world, key) {
  const port = await freePort();
  await world.spawn(process.execPath, [support('stateless-server.js')], { env: { PORT: port, KEY: key } }).says(/listening/);
  return { url: `http://127.0.0.1:${port}/mcp` };
}

/** A backend whose `answer(message, response, request)` gives the result, or deals with `response` itself. */
export async function scripted(t, answer) {
  const received = [];
  const server = http.createServer(async (request, response) => {
    const message = request.method === 'POST' ? await json(request) : {};
    received.push({ ...message, headers: request.headers });
    const result = answer(message, response, request);
    if (result) response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}

/** The arguments that serve `url` at /mcp/NAME under `rules`. */
export function proxyArgs(world, name, url, rules, more = '') {
  return ['--proxy', world.file(`${name}.yaml`, `backend: {name: ${name}, url: '${url}', path: /mcp/${name}${more}}\n${rules}`)];
}
