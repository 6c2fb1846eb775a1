// The hub's end of the link (protocol/link.h): against a scripted agent, and then a real one.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { AS_OUR_AGENT, LINK_VERSION } from '../support/link.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const ASK_ALL = "rules:\n  - match: {tool: '.*'}\n    action: confirm\n";

/** Registers as "app". It answers at once, but leaves a call of terminal_kill open. */
async function scriptedAgent(t, world, registration) {
  const received = [];
  const server = http.createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || '{}');
    received.push({ route: request.url, ...body });
    if (body.tool !== 'terminal_kill') response.end('{"result": []}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const record = { workspace: 'app', extension_url: `http://127.0.0.1:${server.address().port}`, root: '/srv/app' };
  const register = (more) => world.http('POST', '/api/register', { ...record, ...more });
  const { status, body } = await register(registration);
  assert.equal(status, 200);
  return { received, register, reply: body };
}

for (const [which, link_version, sentence] of [
  ['an agent that names no version', undefined, /agent of "app" is an older version.*end that agent/],
  ['a newer agent', LINK_VERSION + 1, /hub is an older version.*agent of "app".*`signalbox stop`/],
]) {
  test(`${which} is sent nothing, and every way in says what to restart`, async (t) => {
    const world = await newWorld(t);
    const hub = await world.hub({ policy: ALLOW_ALL });
    const agent = await scriptedAgent(t, world, { ...AS_OUR_AGENT, link_version });
    const assertRefused = async () => {
      for (const { status, body } of await Promise.all([
        world.call('app', 'terminal_list'),
        world.call('app', 'server__tool'),
        world.http('POST', '/api/chat', { workspace: 'app', message: 'Hi' }),
        world.operator('GET', '/api/workspaces/app/terminals'),
      ])) {
        assert.deepEqual([status, body.code], [502, 'unreachable']);
        assert.match(body.error, sentence);
      }
      const params = { name: 'terminal_list', arguments: { workspace: 'app' } };
      const { result } = (await world.http('POST', '/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params })).body;
      assert.equal(result.isError, true);
      assert.match(result.content[0].text, sentence);
      assert.match((await world.http('GET', '/api/workspaces')).body.workspaces[0].problem, sentence);
    };

    await assertRefused();
    await hub.stop();
    await world.hub({ policy: ALLOW_ALL });
    await assertRefused();
    assert.deepEqual(agent.received, []);

    await agent.register(AS_OUR_AGENT);
    assert.deepEqual(await world.tool('app', 'terminal_list'), []);
    assert.equal((await world.http('GET', '/api/workspaces')).body.workspaces[0].problem, undefined);
  });
}

test('a call that waited for approval is not sent to an agent of another version', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ASK_ALL });
  const agent = await scriptedAgent(t, world, AS_OUR_AGENT);
  const call = world.call('app', 'terminal_list');
  await world.approval();
  await agent.register({ ...AS_OUR_AGENT, link_version: undefined });
  await world.answer('once');

  assert.equal((await call).body.code, 'unreachable');
  assert.deepEqual(agent.received.map(({ route }) => route), ['/inspect']);
});

test('each request has its own id and a deadline, and is cancelled by that id', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL, args: ['--call-timeout', '3'] });
  const began = Date.now();
  const { received, reply } = await scriptedAgent(t, world, AS_OUR_AGENT);
  assert.equal(reply.link_version, LINK_VERSION);
  assert.ok(reply.time >= began && reply.time <= Date.now());

  await world.tool('app', 'terminal_read', { terminal_id: 'term_1', wait: 100 });
  const [answered] = received;
  assert.equal(answered.link_version, LINK_VERSION);
  assert.ok(answered.deadline >= began + 103_000 && answered.deadline <= Date.now() + 103_000);

  const caller = new AbortController();
  const left = world.call('app', 'terminal_kill', { terminal_id: 'term_1' }, { signal: caller.signal });
  await until(() => received.length === 2);
  caller.abort();
  await assert.rejects(left);
  await until(() => received.length === 3);
  assert.equal((await world.call('app', 'terminal_kill', { terminal_id: 'term_2' })).status, 504);
  await until(() => received.length === 5);

  const ids = [answered.id, received[1].id, received[3].id];
  assert.equal(new Set(ids).size, 3);
  assert.deepEqual(
    received.filter(({ route }) => route === '/cancel'),
    ids.slice(1).map((id) => ({ route: '/cancel', link_version: LINK_VERSION, id })),
  );
});

test('another program gets the documented body, and no cancel', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL, args: ['--call-timeout', '1'] });
  const { received, reply } = await scriptedAgent(t, world, {});
  assert.deepEqual(reply, { status: 'registered', workspace: 'app', endpoint: '/' });

  assert.equal((await world.call('app', 'terminal_kill', { terminal_id: 'term_1' })).status, 504);
  await world.tool('app', 'terminal_list');
  assert.deepEqual(received, [
    { route: '/execute', tool: 'terminal_kill', arguments: { terminal_id: 'term_1' } },
    { route: '/execute', tool: 'terminal_list', arguments: {} },
  ]);
});

test('a write that timed out while its agent was stopped does not happen later', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL, args: ['--call-timeout', '2'] });
  const agent = await world.agent('app');
  const file = path.join(agent.root, 'notes.txt');
  await world.tool('app', 'agent_write_file', { path: 'notes.txt', content: 'first' });

  agent.child.kill('SIGSTOP');
  const { status } = await world.call('app', 'agent_write_file', { path: 'notes.txt', content: 'late' });
  fs.writeFileSync(file, 'saved by hand');
  agent.child.kill('SIGCONT');
  assert.equal(status, 504);

  // An agent that stops first finishes the changes that it has begun.
  await world.tool('app', 'terminal_list');
  assert.equal(await agent.stop(), 0);
  assert.equal(fs.readFileSync(file, 'utf8'), 'saved by hand');
});
