import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { GENERATIONS, connect } from '../support/mcp.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

/** Create, run, read, read on, list and kill, through `tool(name, arguments)`. */
async function workflow(tool, root) {
  const terminal_id = await tool('terminal_create', { name: 'Build' });
  assert.match(terminal_id, /^term_/);
  assert.equal(await tool('terminal_exec', { terminal_id, command: 'pwd' }), 'Executed');
  const first = await tool('terminal_read', { terminal_id, since_index: 0, wait: 20 });
  assert.ok(first.output.includes(`${root}\n`), first.output);

  await tool('terminal_exec', { terminal_id, command: 'echo $((6 * 7))' });
  const second = await tool('terminal_read', { terminal_id, since_index: first.next_index, wait: 20 });
  assert.match(second.output, /^42$/m);
  assert.ok(!second.output.includes(`${root}\n`));

  assert.ok((await tool('terminal_list', {})).some(({ id, name }) => id === terminal_id && name === 'Build'));
  assert.equal(await tool('terminal_kill', { terminal_id }), 'Killed');
}

function curlTool(world, workspace) {
  return async (name, args) => {
    const url = `${world.url}/api/workspaces/${workspace}/tools/${name}`;
    const { stdout } = await world.spawn('curl', ['-s', url, '-d', JSON.stringify(args)]).result();
    return JSON.parse(stdout).result;
  };
}

test('every client runs the workflow in two workspaces at once', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const roots = { a: (await world.agent('a')).root, b: (await world.agent('b')).root };
  const inBoth = (toolFor) => Promise.all(Object.entries(roots).map(([name, root]) => workflow(toolFor(name), root)));

  for (const generation of GENERATIONS) {
    await t.test(generation, async (t) => {
      const mcp = await connect(t, world, { generation });
      assert.deepEqual(await mcp.tool('workspace_list'), Object.entries(roots).map(([name, root]) => ({ name, root })));
      await inBoth((workspace) => (name, args) => mcp.tool(name, { workspace, ...args }));
    });
  }
  await t.test('curl', () => inBoth((workspace) => curlTool(world, workspace)));
});

test('allow, deny, and confirm that is approved, denied or unanswered', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS });
  const { root } = await world.agent('a');
  const terminal_id = await world.tool('a', 'terminal_create');
  const edges = {
    async api(command) {
      const { status, body } = await world.call('a', 'terminal_exec', { terminal_id, command, wait: 20 });
      assert.deepEqual([status, body.code], body.error ? [403, 'denied'] : [200, undefined]);
      return { isError: status !== 200, text: body.error ?? JSON.stringify(body.result) };
    },
  };
  for (const generation of GENERATIONS) {
    const mcp = await connect(t, world, { generation });
    edges[generation] = (command) => mcp.call('terminal_exec', { workspace: 'a', terminal_id, command, wait: 20 });
  }

  for (const exec of Object.values(edges)) {
    world.file('home/a/keep', '');
    fs.rmSync(`${root}/made`, { force: true });
    assert.equal(JSON.parse((await exec('echo hi; false')).text).exit_code, 1);

    for (const command of ['ls; rm keep', 'echo $(rm keep)']) {
      const denied = await exec(command);
      assert.ok(denied.isError);
      assert.match(denied.text, /rm keep.*red light/);
    }
    const [refused] = await Promise.all([exec('touch made'), world.answer('deny')]);
    assert.match(refused.text, /denied by the operator/);
    assert.deepEqual(fs.readdirSync(root), ['keep']);

    const [approved] = await Promise.all([exec('touch made'), world.answer('once')]);
    assert.ok(!approved.isError);
    assert.deepEqual(fs.readdirSync(root), ['keep', 'made']);
  }

  await hub.stop();
  await world.hub({ policy: TRAFFIC_LIGHTS, args: ['--confirm-timeout', '0.1'] });
  for (const exec of Object.values(edges)) assert.match((await exec('touch late')).text, /want of an answer/);
  assert.ok(!fs.existsSync(`${root}/late`));
});

test('after kill -9 of the hub, the next call reaches the same shell', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: ALLOW_ALL });
  await world.agent('a');
  const terminal_id = await world.tool('a', 'terminal_create');
  const exec = async (command) => (await world.tool('a', 'terminal_exec', { terminal_id, command, wait: 20 })).output;
  const before = await exec('kept=yes; echo $$ $kept');
  const cut = world.call('a', 'terminal_read', { terminal_id, until: 'never', wait: 60 }).catch(() => 'cut');
  await until(async () => (await world.audit())[0].outcome === 'running');

  await hub.stop('SIGKILL');
  assert.equal(await cut, 'cut');
  await world.hub({ policy: ALLOW_ALL });
  assert.equal(await exec('echo $$ $kept'), before);
  assert.deepEqual((await world.audit()).map(({ outcome }) => outcome), ['done', 'unknown', 'done', 'done']);
});

test('an agent that dies in mid-call gives outcome_unknown, and then unreachable', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  const agent = await world.agent('a');
  const terminal_id = await world.tool('a', 'terminal_create');
  const call = world.call('a', 'terminal_exec', { terminal_id, command: 'echo ran >> log; sleep 60', wait: 60 });
  await until(() => fs.existsSync(`${agent.root}/log`) && fs.statSync(`${agent.root}/log`).size > 0);
  await agent.stop('SIGKILL');

  const { status, body } = await call;
  assert.deepEqual([status, body.code], [502, 'outcome_unknown']);
  assert.equal((await world.call('a', 'terminal_list')).body.code, 'unreachable');
  assert.deepEqual((await world.audit('limit=2')).map(({ outcome }) => outcome), ['not_sent', 'unknown']);
  assert.equal(fs.readFileSync(`${agent.root}/log`, 'utf8'), 'ran\n');
});

test('a call is not sent again when a reused connection closes without a reply', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  const { calls } = await extension(t, world, 'x', ({ tool }, response) => (tool === 'terminal_list' ? [] : void response.destroy()));
  await world.tool('x', 'terminal_list');
  assert.equal((await world.call('x', 'terminal_kill', { terminal_id: 't' })).body.code, 'outcome_unknown');
  await world.tool('x', 'terminal_list');
  assert.deepEqual(calls.map(({ tool }) => tool), ['terminal_list', 'terminal_kill', 'terminal_list']);
});

test('a call is on record before it is sent', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: ALLOW_ALL });
  await extension(t, world, 'x', () => void hub.child.kill('SIGKILL'));
  await assert.rejects(world.call('x', 'terminal_exec', { terminal_id: 't', command: 'make' }));
  await hub.exited;
  await world.hub();
  const [{ command, verdict, outcome }] = await world.audit();
  assert.deepEqual([command, verdict, outcome], ['make', 'allow', 'unknown']);
});

test('a slow workspace times out with a reason, and holds up no other', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL, args: ['--call-timeout', '1'] });
  const slow = await extension(t, world, 'slow', () => undefined);
  await extension(t, world, 'quick', () => []);
  const leave = new AbortController();
  const stuck = Array.from({ length: 40 }, () => world.call('slow', 'terminal_read', { terminal_id: 't', wait: 60 }, leave).catch(() => 'left'));
  await until(() => slow.calls.length === 40);
  assert.deepEqual(await world.tool('quick', 'terminal_list'), []);

  const { status, body } = await world.call('slow', 'terminal_list');
  assert.deepEqual([status, body.code], [504, 'timeout']);
  assert.match(body.error, /"slow" did not answer within 1 s.*may have run/);
  leave.abort();
  assert.deepEqual(new Set(await Promise.all(stuck)), new Set(['left']));
});

test('junk from a workspace is an error, not a result', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  const replies = [[200, '<html>'], [200, '{}'], [500, ''], [302, '']];
  let next = 0;
  await extension(t, world, 'x', (_, response) => void response.writeHead(replies[next][0], { location: '/execute' }).end(replies[next++][1]));
  for (const [status] of replies) assert.match((await world.call('x', 'terminal_list')).body.error, new RegExp(`HTTP ${status} without a JSON result`));
});

test('bad calls get a clear error, and are not forwarded', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  const { calls } = await extension(t, world, 'x');
  const exec = (extra) => ['terminal_exec', { terminal_id: 't', command: 'ls', ...extra }];
  const cases = [
    [['nope', {}], 404, 'unknown_tool', /the tools are .*terminal_exec/],
    [['server_start', {}], 404, 'unknown_tool', /no tool is named/],
    [['terminal_exec', '{"command": "ls",'], 400, 'bad_request', /invalid JSON/],
    [['terminal_exec', '{"terminal_id": "t", "command": "ls", "command": "rm x"}'], 400, 'bad_request', /duplicate/],
    [['terminal_exec', { command: 'ls' }], 400, 'bad_request', /missing argument "terminal_id"/],
    [exec({ command: ['ls'] }), 400, 'bad_request', /"command" must be a string, not an array/],
    [exec({ wait: 'soon' }), 400, 'bad_request', /"wait" must be a number/],
    [exec({ wait: -1 }), 400, 'bad_request', /from 0 to 600/],
    [exec({ timeout: 1 }), 400, 'bad_request', /unknown argument "timeout".*wait\?/],
    [exec({ workspace: 'other' }), 400, 'bad_request', /only the workspace "x"/],
    [exec({ command: 'x'.repeat(65_537) }), 413, 'too_large', /64 KiB/],
    [exec({ command: 'x'.repeat(17 << 20) }), 413, 'too_large', /16 MiB/],
  ];
  for (const [[tool, args], status, code, cause] of cases) {
    const reply = await world.call('x', tool, args);
    assert.deepEqual([reply.status, reply.body.code], [status, code], String(cause));
    assert.match(reply.body.error, cause);
  }
  assert.equal((await world.http('GET', '/api/workspaces/x/tools/terminal_list')).status, 405);
  assert.equal((await world.http('POST', '/api/workspaces/x%00y/tools/terminal_list')).status, 400);
  assert.deepEqual(calls, []);

  await world.tool('x', ...exec({ wait: '2.5', workspace: 'x' }));
  assert.deepEqual(calls[0].arguments, { terminal_id: 't', command: 'ls', wait: 2.5 });
});

test('an unknown terminal is named, and nobody is asked about it', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  await world.agent('a');
  for (const command of ['ls', 'touch x']) {
    const { status, body } = await world.call('a', 'terminal_exec', { terminal_id: 'term_gone', command });
    assert.equal(status, 404);
    assert.match(body.error, /term_gone/);
  }
});

async function rawRequest(world, bytes) {
  const socket = net.connect(world.port, '127.0.0.1');
  await once(socket, 'connect');
  socket.write(bytes);
  return text(socket);
}

test('broken and oversized HTTP is refused at once in JSON, and pipelining works', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  await extension(t, world, 'x', () => 'slowly');
  assert.match(await rawRequest(world, 'nonsense\r\n\r\n'), /^HTTP\/1.1 400 [^]*"code":"bad_request"/);
  assert.match(await rawRequest(world, 'POST /mcp HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n'), /^HTTP\/1.1 413 [^]*"code":"too_large"/);
  const call = 'POST /api/workspaces/x/tools/terminal_list HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}';
  assert.match(await rawRequest(world, `${call}${call}GET /health HTTP/1.1\r\nConnection: close\r\n\r\n`), /slowly[^]*slowly[^]*extensions_count/);
});

test('on SIGTERM the hub finishes what is under way, refuses what is held, and exits 0', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS });
  let release;
  const { calls } = await extension(t, world, 'x', () => new Promise((resolve) => (release = resolve)));
  const running = world.call('x', 'terminal_list');
  const held = world.call('x', 'terminal_exec', { terminal_id: 't', command: 'touch x' });
  await world.approval();
  await until(() => release);

  const stopped = hub.stop();
  assert.match((await held).body.error, /hub is stopping.*did not run/);
  release('finished');
  assert.deepEqual((await running).body, { result: 'finished' });
  assert.equal(await stopped, 0);
  assert.equal(calls.length, 1);
});
