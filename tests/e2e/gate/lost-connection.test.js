// What becomes of a command when a connection is lost, as against when it is cancelled.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { proxyArgs } from '../support/backends.js';
import { ALLOW_ALL, isAlive, newWorld, until } from '../support/world.js';

const POLICY = "rules:\n  - {match: {command: asked}, action: confirm}\n  - {match: {tool: '.*'}, action: allow}\n";
const STATELESS = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': {} };

async function setUp(t) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: POLICY });
  const agent = await world.agent('app');
  let count = 0;

  /** A command that runs until it is told to finish. */
  function command() {
    const file = path.join(agent.root, String(++count));
    const pid = () => fs.existsSync(`${file}.pid`) && Number(fs.readFileSync(`${file}.pid`, 'utf8'));
    return {
      line: `echo $$ >${count}.pid; until [ -e ${count}.go ]; do sleep 0.02; done; echo output; touch ${count}.done`,
      begun: () => until(pid),
      killed: () => until(() => !isAlive(pid())),
      async finishes() {
        fs.writeFileSync(`${file}.go`, '');
        await until(() => !isAlive(pid()));
        assert.ok(fs.existsSync(`${file}.done`), 'it was killed half way');
      },
    };
  }
  // By the time that a later call has been answered, hub and agent have seen the connection close.
  const settled = () => world.tool('app', 'agent_execute_command', { command: 'true' });
  return { world, hub, agent, command, settled };
}

const callOf = (command, more) => ({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'agent_execute_command', arguments: { workspace: 'app', command }, ...more } });
const CANCEL = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };

test('a command outlives the hub, until its own timeout or its agent stops', async (t) => {
  const { world, hub, agent, command, settled } = await setUp(t);
  const [finishing, endless, left] = [command(), command(), command()];
  for (const [{ line }, timeout] of [[finishing, 60], [left, 60], [endless, 2]]) world.call('app', 'agent_execute_command', { command: line, timeout }).catch(() => {});
  await Promise.all([finishing.begun(), endless.begun(), left.begun()]);
  await hub.stop('SIGKILL');
  await world.hub({ policy: POLICY });
  await settled();

  await finishing.finishes();
  const stopped = agent.stop();
  await endless.killed();
  assert.equal(await stopped, 0);
  await left.killed();
});

test('a write whose caller hung up while its agent was stopped does not happen later', async (t) => {
  const { world, agent, settled } = await setUp(t);
  const caller = new AbortController();
  agent.child.kill('SIGSTOP');
  const write = world.call('app', 'agent_write_file', { path: 'notes', content: 'late' }, { signal: caller.signal });
  await until(async () => (await world.audit())[0]?.outcome === 'running');
  const late = Date.now() + 300;
  await until(() => Date.now() > late);
  caller.abort();
  await assert.rejects(write);
  await until(async () => (await world.audit())[0].outcome === 'unknown');
  const notes = world.file('home/app/notes', 'saved by hand');
  agent.child.kill('SIGCONT');

  await settled();
  assert.equal(fs.readFileSync(notes, 'utf8'), 'saved by hand');
});

test('an MCP client that loses its connection', async (t) => {
  const { world, hub, command, settled } = await setUp(t);
  const front = await newWorld(t);
  await front.hub({ args: proxyArgs(front, 'b', world.url, ALLOW_ALL) });
  let sessions = 0;

  async function callAndDrop(url, revision, line, begun) {
    const isStateless = revision === '2026-07-28';
    const headers = { accept: 'application/json, text/event-stream', 'mcp-protocol-version': revision, 'mcp-session-id': String(++sessions) };
    if (isStateless) Object.assign(headers, { 'mcp-method': 'tools/call', 'mcp-name': 'agent_execute_command' });
    const client = new AbortController();
    const call = world.http('POST', '', callOf(line, isStateless ? { _meta: STATELESS } : {}), { url, headers, signal: client.signal });
    await begun();
    client.abort();
    await assert.rejects(call);
    await front.http('GET', '/api/health');
    await settled();
    return () => world.http('POST', '', CANCEL, { url, headers });
  }

  for (const [way, url, log] of [['directly', `${world.url}/mcp`, world], ['through the proxy', `${front.url}/mcp/b`, front]]) {
    await t.test(`${way}: in a handshake revision its command goes on, until it cancels`, async () => {
      for (const revision of ['2025-03-26', '2025-06-18', '2025-11-25']) {
        const running = command();
        await callAndDrop(url, revision, running.line, running.begun);
        await running.finishes();
      }
      await until(async () => (await log.audit('limit=3')).every(({ outcome }) => outcome === 'done'));
      const running = command();
      const cancel = await callAndDrop(url, '2025-11-25', running.line, running.begun);
      await cancel();
      await running.killed();
    });

    await t.test(`${way}: in the stateless revision that is a cancellation`, async () => {
      const running = command();
      await callAndDrop(url, '2026-07-28', running.line, running.begun);
      await running.killed();
    });
  }

  await t.test('its approval is withdrawn', async () => {
    await callAndDrop(`${world.url}/mcp`, '2025-11-25', 'touch asked', () => world.approval());
    assert.deepEqual(await world.approvals(), []);
  });

  await t.test('`signalbox mcp` cancels when it is told to or ends, but not by being killed', async () => {
    const ends = {
      told: (bridge, running) => (bridge.child.stdin.write(`${JSON.stringify(CANCEL)}\n`), running.killed()),
      ended: (bridge, running) => bridge.stop().then(running.killed),
      killed: (bridge, running) => bridge.stop('SIGKILL').then(settled).then(running.finishes),
    };
    for (const end of Object.values(ends)) {
      const [bridge, running] = [world.start(['mcp'], { input: null }), command()];
      bridge.child.stdin.write(`${JSON.stringify(callOf(running.line))}\n`);
      await running.begun();
      await end(bridge, running);
      assert.equal(bridge.stdout, '');
    }
  });

  await t.test('a hub that is told twice to stop does not wait for such a command', async () => {
    const running = command();
    await callAndDrop(`${world.url}/mcp`, '2025-11-25', running.line, running.begun);
    hub.child.kill();
    await hub.says(/finishing 1 call/);
    assert.equal(await hub.stop(), 0);
    await running.finishes();
  });
});
