// The MCP client, against the reference servers and against odd ones.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';

import { odd, serversWorld, support, textOf } from '../support/servers.js';
import { ROOT, freePort, isAlive, until } from '../support/world.js';

const EVERYTHING = path.join(ROOT, 'tests/node_modules/@modelcontextprotocol/server-everything/dist/index.js');

/** The same server, starting only after the client has stopped waiting for server/discover. */
const late = ({ command, args, env }) => ({ command: 'sh', args: ['-c', 'sleep 1.2; exec "$0" "$@"', command, ...args], env });

async function serveEverything(world, transport, port) {
  const server = world.spawn(process.execPath, ['--import', support('loopback-only.js'), EVERYTHING, transport], { env: { PORT: port } });
  await server.says(/on port/);
  return server;
}

test('the reference server works over stdio, Streamable HTTP and SSE', async (t) => {
  const [httpPort, ssePort] = [await freePort(), await freePort()];
  const { world, use, client } = await serversWorld(t, {
    stdio: { command: process.execPath, args: [EVERYTHING, 'stdio'] },
    http: { type: 'http', url: `http://127.0.0.1:${httpPort}/mcp` },
    sse: { type: 'sse', url: `http://127.0.0.1:${ssePort}/sse` },
    guessed: { url: `http://127.0.0.1:${ssePort}/sse` },
  });
  const [overHttp] = await Promise.all([serveEverything(world, 'streamableHttp', httpPort), serveEverything(world, 'sse', ssePort)]);
  const bound = await client();
  const names = ['stdio', 'http', 'sse', 'guessed'];

  await Promise.all(
    names.map(async (name) => {
      assert.equal(textOf(await use(`${name}__echo`, { message: 'hi' })), 'Echo: hi');
      const image = await bound.callTool({ name: `${name}__get-tiny-image`, arguments: {} });
      assert.equal(image.content.find(({ type }) => type === 'image').mimeType, 'image/png');
      const weather = await bound.callTool({ name: `${name}__get-structured-content`, arguments: { location: 'Chicago' } });
      assert.equal(typeof weather.structuredContent.temperature, 'number');
    }),
  );
  const { tools } = await bound.listTools();
  for (const name of names) assert.deepEqual(tools.find((tool) => tool.name === `${name}__echo`).inputSchema.required, ['message']);

  await overHttp.stop();
  await serveEverything(world, 'streamableHttp', httpPort);
  assert.equal(textOf(await use('http__echo', { message: 'in a new session' })), 'Echo: in a new session');
});

test('a server of the stateless revision works over stdio and HTTP', async (t) => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/mcp`;
  const { world, use, call } = await serversWorld(
    t,
    {
      local: { command: process.execPath, args: [support('stateless-server.js')] },
      late: late({ command: process.execPath, args: [support('stateless-server.js')] }),
      remote: { url, headers: { Authorization: 'Bearer ${KEY}' } },
      keyless: { url },
    },
    { env: { KEY: 'open-sesame' } },
  );
  await world.spawn(process.execPath, [support('stateless-server.js')], { env: { PORT: port, KEY: 'open-sesame' } }).says(/listening/);

  for (const name of ['local', 'late', 'remote']) assert.equal(textOf(await use(`${name}__greet`, { city: 'Zürich' })), 'hello Zürich');
  assert.match((await call('keyless__greet')).body.error, /"keyless" failed: it answered HTTP 401/);
  assert.doesNotMatch(JSON.stringify(await world.audit()), /open-sesame/);
});

test('over HTTP a cut stream is resumed and a lost session renewed, but no call runs twice', async (t) => {
  const ran = [];
  const deleted = [];
  let session = 0;
  let owed;
  const server = http.createServer(async (request, response) => {
    const stream = (text) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(text);
    if (request.url === '/elsewhere') return stream(`event: endpoint\ndata: http://localhost:${server.address().port}/mcp\n\n`);
    if (request.method === 'DELETE') return deleted.push(request.headers['mcp-session-id']) && response.end();
    if (request.method === 'GET') return stream(request.headers['last-event-id'] === 'e1' ? `data: ${owed}\n\n` : '');
    const { id, method, params } = await json(request);
    const answer = (result) => JSON.stringify({ jsonrpc: '2.0', id, result });
    if (method === 'initialize') return response.setHeader('mcp-session-id', ++session).end(answer({ protocolVersion: '2025-11-25', capabilities: {} }));
    if (request.headers['mcp-session-id'] !== String(session)) return response.writeHead(404).end();
    if (id === undefined) return response.writeHead(202).end();
    if (method === 'tools/list') return response.end(answer({ tools: ['plain', 'cut', 'drop'].map((name) => ({ name, inputSchema: { type: 'object' } })) }));
    ran.push(params.name);
    owed = answer({ content: [{ type: 'text', text: params.name }] });
    if (params.name === 'drop') request.socket.destroy();
    else if (params.name === 'cut') stream('id: e1\ndata:\n\n');
    else response.end(owed);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const { use, call, define } = await serversWorld(t, { a: { url: `${origin}/mcp` }, b: { type: 'sse', url: `${origin}/elsewhere` } });

  assert.equal(textOf(await use('a__cut')), 'cut');
  assert.equal((await call('a__drop')).body.code, 'outcome_unknown');
  session++;
  const results = await Promise.all([use('a__plain'), use('a__plain')]);
  assert.deepEqual([results.map(textOf), ran, session], [['plain', 'plain'], ['cut', 'drop', 'plain', 'plain'], 3]);
  assert.match((await call('b__plain')).body.error, /an endpoint at another origin/);
  define({});
  await until(() => deleted.includes('3'));
});

test('old and sloppy servers work, with their lists whole and their big lines too', async (t) => {
  const { use, list } = await serversWorld(t, {
    chatty: odd('chatty', 'banner'),
    deaf: odd('deaf', 'ignores-unknown'),
    touchy: odd('touchy', 'exits-on-unknown'),
    late: late(odd('late', 'exits-on-unknown')),
  });
  for (const name of ['chatty', 'deaf', 'touchy', 'late']) assert.equal(textOf(await use(`${name}__echo`, { name })), JSON.stringify({ name }));
  assert.equal((await list()).tools.length, 4 * 10, 'they come two to a page');
  for (const bytes of [200_000, 3_000_000]) assert.equal(textOf(await use('chatty__big', { bytes })), 'x'.repeat(bytes));
  assert.deepEqual(JSON.parse(textOf(await use('chatty__curious'))), { ping: {}, sampling: -32601 });

  await use('chatty__grow');
  await until(async () => (await list()).tools.some(({ name }) => name === 'chatty__grown'));
});

test('progress is passed on and outlasts the call timeout; silence and cancelling stop a call', async (t) => {
  const { world, call, client, log } = await serversWorld(t, { a: odd('a') }, { args: ['--call-timeout', '1.5'] });
  await until(async () => (await call('a__echo')).status === 200);
  const bound = await client();
  const reports = [];
  const slow = bound.callTool({ name: 'a__slow', arguments: { steps: 14, stepMs: 250 } }, undefined, { onprogress: (report) => reports.push(report) });

  const silent = await call('a__hang');
  assert.equal(silent.status, 504);
  assert.match(silent.body.error, /"a" failed: it did not answer within 1.5 s; the call may have run/);
  assert.equal(textOf(await slow), 'finished');
  // The SDK drops a report that arrives together with the result.
  assert.deepEqual(reports.slice(0, 10), Array.from({ length: 10 }, (_, index) => ({ progress: index + 1, total: 14 })));

  const cancel = new AbortController();
  const cancelled = bound.callTool({ name: 'a__slow', arguments: { steps: 1000, stepMs: 50 } }, undefined, { signal: cancel.signal, onprogress: () => cancel.abort() });
  await assert.rejects(cancelled);
  const calls = log('a').filter(({ params }) => params?.name === 'hang' || params?.arguments?.steps === 1000);
  const cancellations = () => log('a').filter(({ method }) => method === 'notifications/cancelled');
  await until(() => cancellations().length === 2);
  assert.deepEqual(cancellations().map(({ params }) => params.requestId), calls.map(({ id }) => id));
  assert.equal((await world.audit()).find(({ tool }) => tool === 'a__hang').outcome, 'unknown');
});

test('a call that killed its server is not repeated, and the next one starts it again', async (t) => {
  const server = odd('a');
  const { world, call, use, log, shown } = await serversWorld(t, { a: { ...server, env: { ...server.env, KEY: '${KEY}' } } }, { env: { KEY: 'open-sesame' } });
  const { status, body } = await call('a__die');
  assert.deepEqual([status, body.code], [502, 'outcome_unknown']);
  assert.match(body.error, /exited with status 7.*out of cheese \$\{KEY\}.*may have run/);
  assert.match((await shown('a', 'failed')).reason, /out of cheese \$\{KEY\}/);

  assert.equal(textOf(await use('a__echo', {})), '{}');
  assert.equal(log('a').filter(({ params }) => params?.name === 'die').length, 1);
  assert.equal((await world.audit()).filter(({ tool }) => tool === 'server_start').length, 2);
});

test('a server started through sh -c and stopped 100 times leaves no process', async (t) => {
  const { agent, define, call, log } = await serversWorld(t, {});
  const pids = () => log('pids').flat();
  const script = 'sleep 600 & echo "[$$,$!]" >> pids.log; wait';
  let waiting;
  for (let round = 1; round <= 100; round++) {
    define({ a: { command: 'sh', args: ['-c', script, `round-${round}`] } });
    waiting = call('a__echo');
    await until(() => pids().length === 2 * round);
  }
  await until(() => pids().filter(isAlive).length === 2, 'only the last one to be running');
  await agent.stop();
  await waiting;
  assert.deepEqual(pids().filter(isAlive), []);
});
