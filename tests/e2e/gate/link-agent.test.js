// The agent's end of the link (protocol/link.h), against a scripted hub.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { LINK_VERSION } from '../support/link.js';
import { odd } from '../support/servers.js';
import { isAlive, newWorld, until } from '../support/world.js';

const HOUR = 3_600_000;
const HUB_IS_OLDER = /the hub is an older version.*`signalbox stop`/;
const AGENT_IS_OLDER = /agent is an older version.*end the agent/;
const WAIT_FOR_GO = 'until [ -e ~/app/go ]; do sleep 0.02; done';

const passed = (time) => until(() => Date.now() > time);

/** An agent and its hub. Change `hub.reply`, `hub.aheadMs` or `hub.delay` to script the hub's replies. */
async function linked(t, script = {}) {
  const world = await newWorld(t);
  const hub = { reply: { link_version: LINK_VERSION }, aheadMs: 0, delay() {}, received: [], ...script };
  const server = http.createServer(async (request, response) => {
    const body = JSON.parse(await text(request));
    const reply = { status: 'ok', time: Date.now() + hub.aheadMs, ...hub.reply };
    hub.received.push(body);
    if (request.url === '/api/heartbeat') await hub.delay();
    response.end(JSON.stringify(reply));
  });
  await once(server.listen(world.port, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const agent = await world.agent('app', { args: ['--heartbeat', '0.1'] });
  const [registration] = hub.received;
  const post = (route, body) => world.http('POST', route, body, { url: registration.extension_url, token: registration.secret });
  const send = (route, body) => post(route, { link_version: LINK_VERSION, id: randomUUID(), deadline: Date.now() + hub.aheadMs + 60_000, ...body });
  const execute = (tool, args, more) => send('/execute', { tool, arguments: args, ...more });
  return {
    world,
    hub,
    agent,
    registration,
    post,
    send,
    execute,
    write: (name, more) => execute('agent_write_file', { path: name, content: 'x' }, more),
    has: (name) => fs.existsSync(path.join(agent.root, name)),
    /** Waits until the agent has read a reply that was made after now. */
    heartbeat() {
      const count = hub.received.length;
      return until(() => hub.received.length >= count + 2);
    },
  };
}

function assertTooLate({ status, body }) {
  assert.deepEqual([status, body.code], [504, 'timeout']);
  assert.match(body.error, /did not run/);
}

test('a request of another version runs nothing, and says which side to restart', async (t) => {
  const { agent, registration, post, send, write, has } = await linked(t);
  assert.equal(registration.link_version, LINK_VERSION);
  for (const [link_version, sentence] of [[undefined, HUB_IS_OLDER], [LINK_VERSION - 1, HUB_IS_OLDER], [LINK_VERSION + 1, AGENT_IS_OLDER]]) {
    assert.match((await write('refused', { link_version })).body.error, sentence);
    for (const route of ['/inspect', '/operator', '/cancel', '/a-later-route']) {
      assert.match((await send(route, { link_version, tool: 'terminal_list', arguments: {} })).body.error, sentence);
    }
    assert.equal((await post('/ping', { link_version })).status, 200);
  }
  assert.equal((await write('written')).status, 200);
  assert.deepEqual([has('refused'), has('written')], [false, true]);
  assert.doesNotMatch(agent.stderr, /older/);
});

test("the agent logs once that the hub's replies have another version", async (t) => {
  const { hub, agent, heartbeat } = await linked(t, { reply: { time: undefined } });
  await agent.says(HUB_IS_OLDER);
  await heartbeat();
  hub.reply = { link_version: LINK_VERSION + 1 };
  await agent.says(AGENT_IS_OLDER);
  await heartbeat();
  assert.equal(agent.stderr.match(/older version/g).length, 2);
});

test('a cancel ends the request with that id, and no other', async (t) => {
  const { world, agent, send, execute, write, has } = await linked(t);
  const start = (id) => execute('agent_execute_command', { command: `echo $$ >${id}.tmp; mv ${id}.tmp ${id}; ${WAIT_FOR_GO}` }, { id });
  const [first, second] = [start('first'), start('second')];
  await until(() => has('first') && has('second'));

  assert.equal((await send('/cancel', { id: 'first' })).status, 200);
  assert.match((await first).body.error, /cancelled/);
  await until(() => !isAlive(Number(fs.readFileSync(path.join(agent.root, 'first'), 'utf8'))));
  world.file('home/app/go', '');
  assert.equal((await second).body.result.exit_code, 0);

  assert.equal((await send('/cancel', { id: 'second' })).status, 200);
  assert.equal((await send('/cancel', { id: undefined })).status, 400);

  await t.test('also when it overtakes the request', async () => {
    assert.equal((await send('/cancel', { id: 'late' })).status, 200);
    assert.match((await write('overtaken', { id: 'late' })).body.error, /did not run/);
    assert.ok(!has('overtaken'));
  });
});

test('a request that arrives after its deadline is dropped', async (t) => {
  const { send, write, has } = await linked(t);
  const deadline = Date.now() - 1;
  assertTooLate(await write('late', { deadline }));
  for (const route of ['/inspect', '/operator']) assertTooLate(await send(route, { tool: 'terminal_list', arguments: {}, deadline }));
  assert.ok(!has('late'));
});

test('a deadline does not end what has begun', async (t) => {
  const { world, execute, has } = await linked(t);
  const deadline = Date.now() + 2000;
  const running = execute('agent_execute_command', { command: `touch begun; ${WAIT_FOR_GO}` }, { deadline });
  await until(() => has('begun'));
  await passed(deadline);
  world.file('home/app/go', '');
  assert.equal((await running).body.result.exit_code, 0);
});

test('a command whose deadline passes while it waits for its terminal is dropped', async (t) => {
  const { world, execute, has } = await linked(t);
  world.file('home/.bashrc', WAIT_FOR_GO);
  const terminal_id = (await execute('terminal_create', {})).body.result;
  const deadline = Date.now() + 1000;
  const waiting = execute('terminal_exec', { terminal_id, command: 'touch late' }, { deadline });
  await passed(deadline);
  world.file('home/app/go', '');
  assertTooLate(await waiting);
  assert.equal((await execute('terminal_exec', { terminal_id, command: 'touch timely', wait: 20 })).status, 200);
  assert.deepEqual([has('late'), has('timely')], [false, true]);
});

test('a call whose deadline passes while its MCP server starts is dropped', async (t) => {
  const { world, agent, execute, has } = await linked(t);
  const { command, args } = odd('slow');
  const slow = { command: 'sh', args: ['-c', `${WAIT_FOR_GO}; exec "$@"`, 'sh', command, ...args] };
  world.file('home/app/.mcp.json', JSON.stringify({ mcpServers: { slow } }));
  const write = (name, more) => execute('workspace_call', { tool: 'slow__write', arguments: { path: path.join(agent.root, name) } }, more);
  const { starts } = await until(async () => (await write('unstarted')).body.result);
  assert.equal((await execute('server_start', starts[0])).status, 200);

  const deadline = Date.now() + 1000;
  const waiting = write('late', { deadline });
  await passed(deadline);
  world.file('home/app/go', '');
  assertTooLate(await waiting);
  assert.equal((await write('timely')).status, 200);
  assert.deepEqual([has('late'), has('timely')], [false, true]);
});

test("deadlines are on the hub's clock, however wrong the agent's is", async (t) => {
  const { hub, write, has, heartbeat } = await linked(t, { aheadMs: -HOUR });
  for (const aheadMs of [-HOUR, HOUR, 0]) {
    if (hub.aheadMs !== aheadMs) {
      hub.aheadMs = aheadMs;
      await heartbeat();
    }
    assert.equal((await write('timely')).status, 200);
    assertTooLate(await write('late', { deadline: Date.now() + aheadMs - 30_000 }));
  }
  assert.ok(!has('late'));
});

test("a reply that was slow to come back does not set back the hub's clock", async (t) => {
  const { hub, write } = await linked(t);
  let held = 0;
  hub.delay = () => (held++ === 0 ? passed(Date.now() + 2000) : new Promise(() => {}));
  await until(() => held === 2);
  assertTooLate(await write('late', { deadline: Date.now() - 1 }));
});
