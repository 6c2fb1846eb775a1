// Too many connections, too few descriptors, too little memory or disk, and damaged files.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { descriptors, mappedMiB, residentMiB, wakeUps } from '../support/usage.js';
import { ALLOW_ALL, newWorld, PROGRAM, until } from '../support/world.js';

const MIB = 1 << 20;
// AddressSanitizer reserves terabytes and holds on to what is freed, so memory says nothing there.
const isSanitized = (pid) => mappedMiB(pid) > 1e6;

async function limit({ world }, { pid }, setting) {
  const { code, stderr } = await world.spawn('prlimit', ['--pid', String(pid), `--${setting}:`]).result();
  assert.equal(code, 0, stderr);
}

async function setUp(t) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: ALLOW_ALL });
  const startAgent = () => world.agent('app', { args: ['--model-url', `${world.url}/no-model`] });
  return { world, hub, agent: await startAgent(), startAgent };
}

/** Opens connections that each send `bytes(i)` and read nothing. Returns what closes them. */
async function connections(t, port, count, bytes = () => '') {
  const sockets = [];
  const close = () => sockets.forEach((socket) => socket.destroy());
  t.after(close);
  for (let i = 0; i < count; i++) {
    sockets.push(net.connect(port, '127.0.0.1').on('error', () => {}).pause());
    await once(sockets[i], 'connect');
    sockets[i].write(bytes(i));
  }
  return close;
}

test('1,000 idle or slow connections hold up no call and no stop, with the usual 1,024 descriptors', async (t) => {
  const world = await newWorld(t);
  const hub = world.spawn('prlimit', ['--nofile=1024:4096', PROGRAM, 'hub', '--port', String(world.port)]);
  await hub.says(/listening on/);
  const together = 40;
  const waiting = [];
  await extension(t, world, 'x', () => new Promise((resolve) => waiting.push(resolve) === together && waiting.forEach((answer) => answer('ok'))));
  const beforeMiB = residentMiB(hub.pid);

  const starts = ['', 'POST /mcp HT', 'POST /mcp HTTP/1.1\r\nAccept: ', `POST /mcp HTTP/1.1\r\nContent-Length: ${16 * MIB}\r\n\r\n{"a`];
  await connections(t, world.port, 1000, (i) => starts[i % starts.length]);
  await until(() => descriptors(hub.pid) > 1000);
  assert.deepEqual(await Promise.all(Array.from({ length: together }, () => world.tool('x', 'terminal_list'))), Array(together).fill('ok'));
  assert.ok(isSanitized(hub.pid) || residentMiB(hub.pid) < beforeMiB + 16);
  assert.equal(await hub.stop(), 0);
});

test('a hub out of descriptors says that the call was not sent, does not spin, and recovers', async (t) => {
  const scene = await setUp(t);
  const { world, hub } = scene;
  const { calls } = await extension(t, world, 'x');
  const [socket, idle] = [net.connect(world.port, '127.0.0.1').setEncoding('utf8'), descriptors(hub.pid)];
  t.after(() => socket.destroy());
  const exchange = async (request) => (await once((socket.write(request), socket), 'data'))[0];
  assert.match(await exchange('GET /api/workspaces HTTP/1.1\r\n\r\n'), /^HTTP\/1.1 200/);

  const most = idle + 10;
  await limit(scene, hub, `nofile=${most}`);
  const close = await connections(t, world.port, 40);
  await until(() => descriptors(hub.pid) >= most);
  const reply = await exchange('POST /api/workspaces/x/tools/terminal_list HTTP/1.1\r\nContent-Length: 0\r\n\r\n');
  assert.match(reply, /^HTTP\/1.1 502[^]*too many open files[^]*was not sent/i);
  assert.deepEqual(calls, []);
  // A loop that spins never goes to sleep.
  const slept = wakeUps(hub.pid);
  await until(() => wakeUps(hub.pid) >= slept + 3);

  close();
  await until(async () => (await world.call('x', 'terminal_list')).status === 200);
  assert.equal(calls.length, 1);
});

test('an agent short of descriptors fails each call with the cause, leaks none, and recovers', async (t) => {
  const scene = await setUp(t);
  const { world, agent } = scene;
  const calls = [['agent_execute_command', { command: 'true' }], ['terminal_create', {}]];
  await world.tool('app', 'terminal_list');
  const idle = descriptors(agent.pid);
  for (const spare of [1, 2, 3, 4]) {
    await limit(scene, agent, `nofile=${idle + spare}`);
    for (const [tool, args] of calls) assert.match((await world.call('app', tool, args)).body.error, /too many open files/i, `${tool} with ${spare} to spare`);
  }
  await until(() => descriptors(agent.pid) <= idle);
  await limit(scene, agent, 'nofile=1024');
  for (const [tool, args] of calls) await world.tool('app', tool, args);
});

test('a caller that never reads costs one reply, however much it asks for, and holds up no stop', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: ALLOW_ALL });
  const { calls } = await extension(t, world, 'x', ({ tool }) => (tool === 'terminal_read' ? 'x'.repeat(12 * MIB) : 'ok'));
  const request = 'POST /api/workspaces/x/tools/terminal_read HTTP/1.1\r\nContent-Length: 19\r\n\r\n{"terminal_id":"t"}';
  await connections(t, world.port, 1, () => request.repeat(100));
  await until(async () => (await world.audit())[0]?.outcome === 'done');

  assert.equal(await world.tool('x', 'terminal_list'), 'ok');
  assert.equal(await hub.stop(), 0);
  assert.deepEqual(calls.map(({ tool }) => tool), ['terminal_read', 'terminal_list']);
});

test('input past each limit is refused with its cause, with 200 MiB to spare', async (t) => {
  const scene = await setUp(t);
  const { world, hub, agent } = scene;
  const answers = { endless: (response) => response.write('x'.repeat(MIB), (error) => error || answers.endless(response)), crowded: (response) => response.end(`{"result":[${'{},'.repeat(3e6)}0]}`) };
  await extension(t, world, 'x', (message, response) => void answers[message.arguments.terminal_id](response));
  for (const each of isSanitized(hub.pid) ? [] : [hub, agent]) await limit(scene, each, `as=${Math.round(mappedMiB(each.pid) + 200) * MIB}`);
  fs.truncateSync(world.file(`${agent.root}/huge`, 'text\n'), 1024 * MIB);

  const crowd = `{"a":[${'{},'.repeat(5e6)}0]}`;
  const post = (route, body, options) => () => world.http('POST', route, body, options);
  const tool = (name, args, workspace = 'app') => () => world.call(workspace, name, args);
  const cases = [
    [post('/mcp', 'x'.repeat(17 * MIB)), 413, /limit of 16 MiB/],
    [post('/mcp', '{}', { headers: { padding: 'x'.repeat(70_000) } }), 400, /64 KiB/],
    [post('/api/register', { workspace: 'x'.repeat(MIB) }), 413, /limit of \d+ KiB/],
    [post('/mcp', '['.repeat(50_000)), 400, /depth/],
    [post('/mcp', Array(101).fill({})), 400, /1 to 100/],
    [post('/mcp', crowd), 400, /more than 100000 values/],
    [tool('terminal_list', crowd), 413, /more than 100000 values/],
    [tool('agent_execute_command', { command: 'x'.repeat(8 * MIB) }), 413, /command/],
    [tool('agent_write_file', { path: 'f', content: 'x'.repeat(15 * MIB) }), 413, /content/],
    [tool('agent_memory_save', { key: 'k', value: 'x'.repeat(2 * MIB) }), 413, /value/],
    [tool('agent_edit_file', { path: 'huge', old_text: 'text', new_text: 'more' }), 422, /huge.*MiB/],
    [tool('terminal_read', { terminal_id: 'endless' }, 'x'), 502, /too large/],
    [tool('terminal_read', { terminal_id: 'crowded' }, 'x'), 502, /without a JSON result/],
  ];
  for (const [send, expected, cause] of cases) {
    const { status, body } = await send();
    assert.match(body.error.message ?? body.error, cause);
    assert.equal(status, expected, String(cause));
  }
  const flood = await world.tool('app', 'agent_execute_command', { command: `head -c ${256 * MIB} /dev/zero` });
  assert.ok(flood.exit_code === 0 && flood.stdout.length < MIB);
});

test('many large uploads at once are refused before they fill the memory, and small calls go on', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: ALLOW_ALL });
  if (!isSanitized(hub.pid)) await limit({ world }, hub, `as=${Math.round(mappedMiB(hub.pid) + 256) * MIB}`);
  const unfinished = Buffer.from(`POST /mcp HTTP/1.1\r\nContent-Length: ${16 * MIB}\r\n\r\n${' '.repeat(15 * MIB)}`);
  const sockets = Array.from({ length: 24 }, () => net.connect(world.port, '127.0.0.1').on('error', () => {}));
  const refusals = [];
  t.after(() => sockets.forEach((socket) => socket.destroy()));
  for (const socket of sockets) socket.once('data', (reply) => refusals.push(String(reply))).write(unfinished);

  await until(() => refusals.length >= 16); // eight fit into 128 MiB
  for (const refusal of refusals) assert.match(refusal, /^HTTP\/1.1 413[^]*too many large ones/);
  assert.deepEqual(await world.tool('x', 'workspace_list'), []);
  for (const socket of sockets) socket.destroy();
  await until(async () => (await world.call('x', 'workspace_list', `{}${' '.repeat(15 * MIB)}`)).status === 200);
});

test('on a full disk an agent keeps files and memories as they were, and goes on when there is room', async (t) => {
  const scene = await setUp(t);
  const { world, agent } = scene;
  const file = world.file(`${agent.root}/notes`, 'precious');
  const long = 'x'.repeat(100_000);
  const changes = [['agent_write_file', { path: 'notes', content: `precious${long}` }], ['agent_edit_file', { path: 'notes', old_text: 'precious', new_text: long }], ['agent_memory_save', { key: 'k', value: long }]];
  await world.tool('app', 'agent_memory_save', { key: 'k', value: 'precious' });

  await limit(scene, agent, 'fsize=4096');
  for (const [tool, args] of changes) assert.match((await world.call('app', tool, args)).body.error, /too large|disk/i, tool);
  assert.deepEqual([fs.readFileSync(file, 'utf8'), fs.readdirSync(agent.root)], ['precious', ['notes']]);
  assert.equal((await world.tool('app', 'agent_memory_load', { key: 'k' })).value, 'precious');

  await limit(scene, agent, 'fsize=unlimited');
  for (const [tool, args] of changes) await world.tool('app', tool, args);
});

test("an agent's damaged or newer database is refused, untouched, and its other tools work", async (t) => {
  const { world, agent, startAgent } = await setUp(t);
  await world.tool('app', 'agent_memory_save', { key: 'k', value: 'v' });
  await agent.stop();
  const file = `${world.state}/memory.db`;
  const [sound, newer] = [fs.readFileSync(file), fs.readFileSync(file)];
  newer.writeUInt32BE(999, 60);
  for (const [contents, cause] of [[newer, /newer version/], [sound.subarray(0, 4096), /malformed.*move it away/]]) {
    fs.writeFileSync(file, contents);
    const next = await startAgent();
    assert.match((await world.call('app', 'agent_memory_save', { key: 'k', value: 'w' })).body.error, cause);
    await world.tool('app', 'terminal_list');
    await next.stop();
    assert.ok(fs.readFileSync(file).equals(contents));
  }
});

test("a hub's database that is cut short, or overwritten in the middle, is refused, untouched", async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: ALLOW_ALL });
  await world.tool('x', 'workspace_list');
  await hub.stop();
  const file = `${world.state}/hub.db`;
  const sound = fs.readFileSync(file);
  for (const contents of [sound.subarray(0, sound.length / 2), Buffer.from(sound).fill('junk', 4096)]) {
    fs.writeFileSync(file, contents);
    const { code, stderr } = await world.cli(['hub', '--port', String(world.port)]);
    assert.equal(code, 1);
    assert.match(stderr, /malformed.*move it away/);
    assert.ok(fs.readFileSync(file).equals(contents));
  }
});
