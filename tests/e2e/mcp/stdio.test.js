// `signalbox mcp`, and the hub and agents that it starts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Client as StatelessClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as StatelessTransport } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

import { odd, textOf } from '../support/servers.js';
import { ALLOW_ALL, PROGRAM, isAlive, newWorld, until } from '../support/world.js';

/** A world in which nothing runs yet. What gets detached in it is stopped, and its logs are checked. */
async function coldWorld(t, policy = ALLOW_ALL) {
  const world = await newWorld();
  const clients = [];
  const root = world.folder('home/my app');
  world.file('home/.config/signalbox/policy.yaml', policy);
  t.after(async () => {
    await Promise.all(clients.map((client) => client.close()));
    await world.cli(['stop']);
    const folder = path.join(world.state, 'logs');
    const logs = fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => fs.readFileSync(path.join(folder, name), 'utf8')) : [];
    await world.close();
    assert.doesNotMatch(logs.join(''), /Sanitizer|runtime error:/);
  });
  async function connect({ args = [root], env, stateless = false } = {}) {
    const info = { name: 'test', version: '1' };
    const client = stateless ? new StatelessClient(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } }) : new Client(info);
    clients.push(client);
    const Transport = stateless ? StatelessTransport : StdioClientTransport;
    await client.connect(new Transport({ command: PROGRAM, args: ['mcp', ...args], env: { ...world.env, ...env }, stderr: 'ignore' }));
    return client;
  }
  const running = async () => JSON.parse((await world.cli(['up', '--detach', '--json', root])).stdout);
  return { world, root, connect, running };
}

const terminals = async (client) => textOf(await client.callTool({ name: 'terminal_list', arguments: {} }));
const request = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
const messagesOf = (stdout) => stdout.split('\n').slice(0, -1).map((line) => JSON.parse(line));

test('clients of both families that start at once share one hub and agent, which outlive them', async (t) => {
  const { world, root, connect, running } = await coldWorld(t);
  const [first, second, unbound] = await Promise.all([connect(), connect({ stateless: true, args: ['~/my app'] }), connect({ args: [] })]);
  for (const client of [first, second]) {
    const { tools } = await client.listTools();
    assert.ok(!('workspace' in tools.find(({ name }) => name === 'terminal_list').inputSchema.properties));
  }
  assert.deepEqual(JSON.parse(textOf(await unbound.callTool({ name: 'workspace_list', arguments: {} }))), [{ name: 'my app', root }]);

  const terminal = textOf(await first.callTool({ name: 'terminal_create', arguments: {} }));
  await first.close();
  assert.match(await terminals(second), new RegExp(terminal));
  await second.close();
  const { hub, workspaces } = await running();
  assert.deepEqual([hub.started, workspaces[0].started, workspaces[0].name], [false, false, 'my app']);
  assert.ok(isAlive(hub.pid) && isAlive(workspaces[0].pid));
  assert.equal(fs.readFileSync(path.join(world.state, 'logs/hub.log'), 'utf8').trim().split('\n').filter((line) => /listening on/.test(line)).length, 1);
});

test('it brings back a hub or an agent that has gone', async (t) => {
  const { world, connect, running } = await coldWorld(t);
  const client = await connect();
  const terminal = textOf(await client.callTool({ name: 'terminal_create', arguments: {} }));
  const { hub, workspaces } = await running();

  process.kill(hub.pid, 'SIGKILL');
  await until(() => !isAlive(hub.pid));
  assert.match(await terminals(client), new RegExp(terminal));
  process.kill(workspaces[0].pid, 'SIGKILL');
  await until(() => !isAlive(workspaces[0].pid));
  assert.equal(await terminals(client), '[]');
  await world.cli(['stop']);
  assert.equal(await terminals(client), '[]');
});

test('calls run side by side, with progress and cancellation', async (t) => {
  const { world, root, connect } = await coldWorld(t);
  world.file(path.join(root, '.mcp.json'), JSON.stringify({ mcpServers: { a: odd('a') } }));
  const client = await connect();
  const cancel = new AbortController();
  let reports = 0;
  const slow = client.callTool({ name: 'a__slow', arguments: { steps: 1000, stepMs: 50 } }, undefined, { signal: cancel.signal, onprogress: () => reports++ });
  await until(() => reports > 0);

  const numbers = Array.from({ length: 300 }, (_, n) => n);
  const echoes = await Promise.all(numbers.map((n) => client.callTool({ name: 'a__echo', arguments: { n } })));
  assert.deepEqual(echoes.map((result) => JSON.parse(textOf(result)).n), numbers);
  assert.equal(textOf(await client.callTool({ name: 'a__big', arguments: { bytes: 2_000_000 } })).length, 2_000_000);
  cancel.abort();
  await assert.rejects(slow);
  await until(() => fs.readFileSync(path.join(root, 'a.log'), 'utf8').includes('notifications/cancelled'));
});

test('it is only ever a caller', async (t) => {
  const { world, connect, running } = await coldWorld(t);
  await running();
  const token = (await world.cli(['token', 'add', 'studio'])).stdout.trim();
  for (const SIGNALBOX_TOKEN of ['', world.operatorToken, token]) await terminals(await connect({ env: { SIGNALBOX_TOKEN } }));
  assert.deepEqual((await world.audit()).map(({ caller }) => caller), ['studio', 'local', 'local']);
  await assert.rejects(connect({ env: { SIGNALBOX_TOKEN: 'wrong' } }), /token/);
});

test("it starts a hub for a token of this machine's, but leaves a broken tunnel's port free", async (t) => {
  const { world, connect, running } = await coldWorld(t);
  async function assertRefused() {
    const { code, stderr } = await world.cli(['mcp'], { env: { SIGNALBOX_TOKEN: 'from-elsewhere' } });
    assert.equal(code, 1);
    assert.match(stderr, /no hub is at .*open the tunnel/);
    await assert.rejects(world.http('GET', '/api/health', undefined, { headers: { connection: 'close' } }));
  }
  await assertRefused();
  await running();
  const SIGNALBOX_TOKEN = (await world.cli(['token', 'add', 'studio'])).stdout.trim();
  await world.cli(['stop']);
  await assertRefused();
  assert.equal(await terminals(await connect({ env: { SIGNALBOX_TOKEN } })), '[]');
});

test('stdout holds only protocol, bad lines get errors, and the end of stdin ends it', async (t) => {
  const { world, root } = await coldWorld(t, "rules:\n  - {match: {tool: '.*'}, action: confirm}\n");
  const batch = `[${request(3, 'ping').trim()},${request(4, 'ping').trim()}]\n`;
  const input = `\ufeff${request(0, 'ping').trim()}\r\n\nnot json\n{"id":2}\n${'x'.repeat(17 << 20)}\n${batch}${request('last', 'tools/list').trim()}`;
  const { code, stdout } = await world.cli(['mcp', root], { input });
  assert.equal(code, 0);
  const summary = (message) => (Array.isArray(message) ? `batch of ${message.length}` : `${message.id} ${message.error?.code ?? 'ok'}`);
  assert.deepEqual(messagesOf(stdout).map(summary).sort(), ['0 ok', '2 -32600', 'batch of 2', 'last ok', 'null -32600', 'null -32700']);

  const fromFile = await world.spawn('sh', ['-c', '"$0" mcp <"$1"', PROGRAM, world.file('requests', request(1, 'ping'))]).result();
  assert.deepEqual(messagesOf(fromFile.stdout).map(summary), ['1 ok']);

  const waiting = world.start(['mcp', root], { input: null });
  waiting.child.stdin.write(request(1, 'tools/call', { name: 'terminal_create' }));
  await world.approval();
  waiting.child.stdin.end();
  assert.equal((await waiting.result()).code, 0);
  await until(async () => (await world.approvals()).length === 0);
});

test('what cannot start says why', async (t) => {
  const { world, root } = await coldWorld(t, 'rules:\n  - action: perhaps\n');
  const missing = await world.cli(['mcp', path.join(root, 'missing')]);
  assert.deepEqual([missing.code, missing.stdout], [1, '']);
  assert.match(missing.stderr, /cannot serve .*missing/);
  const broken = await world.cli(['mcp', root]);
  assert.deepEqual([broken.code, broken.stdout], [1, '']);
  assert.match(broken.stderr, /the hub did not start: .*policy\.yaml:2: /);
});

test('up --detach passes its flags on, and does not pretend to change a running hub', async (t) => {
  const { world, root } = await coldWorld(t);
  const policy = world.file('deny.yaml', "rules:\n  - {match: {tool: '.*'}, action: deny}\n");
  const started = JSON.parse((await world.cli(['up', '--detach', '--json', '--policy', policy, '--name', 'named', root])).stdout);
  assert.deepEqual([started.hub.started, started.workspaces[0].started], [true, true]);
  assert.equal((await world.call('named', 'terminal_list')).status, 403);

  const other = await world.cli(['up', '--detach', '--policy', world.file('allow.yaml', ALLOW_ALL), root]);
  assert.equal(other.code, 1);
  assert.match(other.stderr, /a hub already runs/);
});

test('Ctrl-C ends the wait for another `up --detach` that is starting things', async (t) => {
  const { world, root } = await coldWorld(t);
  const logs = path.join(world.state, 'logs');
  fs.mkdirSync(logs, { recursive: true, mode: 0o700 });
  await world.spawn('flock', ['--no-fork', logs, 'sh', '-c', 'echo held; exec cat'], { input: null }).says(/held/);

  const up = world.start(['up', '--detach', root]);
  const descriptors = `/proc/${up.pid}/fd`;
  const isLogs = (fd) => fs.statSync(path.join(descriptors, fd), { throwIfNoEntry: false })?.ino === fs.statSync(logs).ino;
  await until(() => fs.readdirSync(descriptors).some(isLogs));
  up.child.kill('SIGINT');
  const { code, stderr } = await up.result();
  assert.deepEqual([code, stderr], [1, 'signalbox: interrupted\n']);
});
