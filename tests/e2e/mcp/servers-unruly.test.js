// Servers that hang, keep crashing, never settle, or send more than can be held.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proxyArgs, scripted } from '../support/backends.js';
import { latch } from '../support/model.js';
import { serversWorld, support } from '../support/servers.js';
import { ALLOW_ALL, isAlive, newWorld, until } from '../support/world.js';

const unruly = (name, ...faults) => ({ command: process.execPath, args: [support('unruly-server.js'), ...faults], env: { LOG: `${name}.log` } });

test('unruly servers', { concurrency: true }, async (t) => {
  const servers = { restless: unruly('restless', 'restless'), ...Object.fromEntries(['frozen', 'slow', 'stuck', 'crashing'].map((name) => [name, unruly(name)])) };
  const { call, use, log, shown, states } = await serversWorld(t, servers, { args: ['--call-timeout', '0.5'] });
  const ready = (name) => until(async () => (await call(`${name}__echo`)).status === 200);
  const pids = (name) => log(name).flatMap(({ pid }) => pid ?? []);
  const hasFrozen = latch();

  await Promise.all([
    t.test('one that announces a change after each listing is listed ever more rarely', async () => {
      await ready('restless');
      const listings = () => log('restless').slice(log('restless').findLastIndex(({ method }) => method === 'tools/call')).filter(({ method }) => method === 'tools/list');
      await until(() => listings().length >= 7);
      assert.ok(listings()[6].at - listings()[5].at > 500);
    }),

    t.test('one that hangs is stopped and started again, and one with a slow call is left alone', async (t) => {
      t.after(hasFrozen.open);
      await Promise.all([ready('frozen'), ready('slow')]);
      assert.equal((await call('slow__slow')).status, 504);
      assert.equal((await call('frozen__freeze')).status, 504);
      hasFrozen.open();
      assert.match((await shown('frozen', 'failed')).reason, /hung/);
      await until(() => !isAlive(pids('frozen')[0]));
      await ready('frozen');
      assert.equal((await states()).slow.state, 'connected');
      await use('slow__echo');
      assert.deepEqual([pids('frozen').length, pids('slow').length], [2, 1]);
    }),

    t.test('so is one that lists its tools but answers no call', async () => {
      await ready('stuck');
      for (let i = 0; i < 3; i++) assert.equal((await call('stuck__slow')).status, 504);
      assert.match((await shown('stuck', 'failed')).reason, /hung/);
    }),

    t.test('one that keeps crashing is started again after a pause', async () => {
      const refusal = await until(async () => (await call('crashing__die')).body.error.match(/.*keeps failing.*/)?.[0], 'a pause', 15_000);
      assert.match(refusal, /status 7.*not sent: try again in \d+ s/);
      assert.ok(pids('crashing').length >= 3);
      await ready('crashing');
    }),

    // This keeps a core busy, so it runs while the others only wait.
    hasFrozen.then(() => t.test('a message with too many values is refused with that limit, however it comes', refusesCrowds)),
  ]);
});

async function refusesCrowds(t) {
  const crowd = (id, count, more = '') => `{"jsonrpc":"2.0","id":${id},"result":{"tools":[[${'0,'.repeat(count)}0]]${more}}}`;
  const { url } = await scripted(t, ({ id, method, params }, response, request) => {
    if (method === 'initialize') return { protocolVersion: '2025-11-25', capabilities: {} };
    if (method === 'server/discover' || id === undefined) return void response.writeHead(id === undefined ? 202 : 400).end();
    if (request.url === '/paged') return void response.end(crowd(id, 1_010_000, ',"nextCursor":"again"'));
    if (method === 'tools/list') return { tools: ['plain', 'streamed'].map((name) => ({ name, inputSchema: { type: 'object' } })) };
    if (params.name === 'plain') response.end(crowd(id, 2_100_000));
    else response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${crowd(id, 2_100_000)}\n\n`);
  });

  const { call } = await serversWorld(t, { local: unruly('local'), remote: { url }, paged: { url: `${url}/paged` } });
  for (const tool of ['remote__plain', 'remote__streamed', 'local__crowd', 'paged__any']) assert.match((await call(tool)).body.error, /2000000 values/, tool);

  const world = await newWorld(t);
  await world.hub({ args: proxyArgs(world, 'b', url, ALLOW_ALL) });
  for (const name of ['plain', 'streamed']) {
    const { body } = await world.http('POST', '/mcp/b', { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } });
    assert.match(body.result.content[0].text, /more than 2000000 values.*may have run/);
  }
}
