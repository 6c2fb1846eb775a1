// Outgoing HTTP against servers that misbehave. No request leaves this machine.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import test from 'node:test';
import zlib from 'node:zlib';
import { chunk, newChatWorld } from '../support/model.js';
import { serversWorld } from '../support/servers.js';
import { newWorkspace } from '../support/tools.js';
import { until } from '../support/world.js';

async function serve(t, handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** Searches through a proxy that answers by itself. */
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

test('a model server may obey "Connection: close" without repeating it', async (t) => {
  const { model, chat } = await newChatWorld(t, { files: { a: 'first file' } });
  const toolCall = { index: 0, id: 'x', function: { name: 'agent_read_file', arguments: '{"path":"a"}' } };
  const answers = [chunk({ tool_calls: [toolCall] }, 'tool_calls'), chunk({ content: 'Done' }, 'stop')];
  // Its close is slow to arrive: the client sees it only after sending more.
  const server = net.createServer((socket) => {
    let request = '';
    let answered = false;
    socket.on('error', () => {}).on('data', (bytes) => {
      if (answered) return socket.destroy();
      request += bytes.toString('latin1');
      const bodyStart = request.indexOf('\r\n\r\n') + 4;
      if (bodyStart < 4 || request.length - bodyStart < Number(request.match(/^content-length: (\d+)/im)?.[1] ?? 0)) return;
      answered = /^connection: close/im.test(request);
      const body = answered ? answers.shift() : JSON.stringify({ data: model.models });
      request = '';
      socket.write(`HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
    });
  });
  await model.close();
  await once(server.listen(model.port, '127.0.0.1'), 'listening');
  t.after(() => server.close());

  const { body } = await chat.send('Go');
  assert.equal(body.reply, 'Done', body.error);
});
