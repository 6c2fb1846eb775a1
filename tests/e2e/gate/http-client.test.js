// Outgoing HTTP against servers that misbehave. No request leaves this machine.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import test from 'node:test';
import zlib from 'node:zlib';
import { serversWorld } from '../support/servers.js';
import { newWorkspace } from '../support/tools.js';
import { newWorld, until } from '../support/world.js';

async function serve(t, handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** Searches through a proxy that answers by itself, which takes libcurl. */
async function searchFails(t, handler, pattern) {
  const env = { SIGNALBOX_BING_URL: 'http://engine.invalid', http_proxy: `http://${await serve(t, handler)}` };
  const { call } = await newWorkspace(t, { env });
  assert.match((await call('agent_web_search', { query: 'a', engine: 'bing' }, { timeout: 10_000 })).error, pattern);
}

test('a compressed reply is unpacked no further than the limit', async (t) => {
  const block = zlib.deflateRawSync(Buffer.alloc(16 << 20), { finishFlush: zlib.constants.Z_FULL_FLUSH });
  const zeros = Buffer.concat([zlib.gzipSync('').subarray(0, 10), ...Array(4096).fill(block)]);
  const body = zlib.gzipSync(zlib.gzipSync(zeros));
  await searchFails(t, (request, response) => response.writeHead(200, { 'content-encoding': 'gzip, gzip, gzip' }).end(body), /too large/);
});

test('trailers have the limit that headers have', async (t) => {
  const trailers = `X: ${'a'.repeat(1000)}\r\n`.repeat(1000);
  const reply = `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n${trailers}`;
  await searchFails(t, ({ socket }) => socket.write(reply), /not valid HTTP/);
});

test('a configured Content-Type takes the place of ours', async (t) => {
  const type = 'application/json; charset=utf-8';
  let types;
  const address = await serve(t, (request, response) => {
    types ??= request.headersDistinct['content-type'];
    response.writeHead(401).end();
  });
  const { list } = await serversWorld(t, { typed: { type: 'http', url: `http://${address}/mcp`, headers: { 'content-type': type } } });
  await list();
  assert.deepEqual(await until(() => types), [type]);
});

test('without libcurl, plain HTTP to this machine works, and the rest says why it does not', async (t) => {
  const world = await newWorld(t);
  for (const name of ['libcurl.so.4', 'libcurl-gnutls.so.4']) world.file(`lib/${name}`, '');
  const env = { LD_LIBRARY_PATH: path.join(world.dir, 'lib') };
  await world.hub({ env });
  await world.agent('app', { env });
  assert.equal((await world.cli(['status'], { env })).code, 0);
  await world.tool('app', 'terminal_list');

  await world.http('POST', '/api/register', { workspace: 'secure', extension_url: `https://${await serve(t)}` });
  const { body } = await world.call('secure', 'terminal_list');
  assert.equal(body.code, 'unreachable');
  assert.match(body.error, /libcurl 7\.80 or later.*libcurl\.so\.4: file too short.*install it/);
});
