import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { follow } from '../support/events.js';
import { extension } from '../support/extension.js';
import { CAUTIOUS, TRAFFIC_LIGHTS } from '../support/policies.js';
import { newWorld, until } from '../support/world.js';

async function setUp(t, args) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS, args });
  const { calls } = await extension(t, world, 'x', () => 'a private result');
  const exec = (command, workspace = 'x') => world.call(workspace, 'terminal_exec', { terminal_id: 't', command });
  return { world, hub, calls, exec };
}

const stored = (world) => ['hub.db', 'hub.db-wal'].map((file) => fs.readFileSync(`${world.state}/${file}`, 'latin1')).join('');

test('an entry says who asked, the verdict and rule, who answered, the outcome and the duration', async (t) => {
  const { world, exec } = await setUp(t);
  await extension(t, world, 'y');
  await exec('ls');
  await exec('rm x', 'y');
  await Promise.all([exec('touch x'), world.answer('once')]);

  const entries = await world.audit();
  assert.deepEqual(entries.map((entry) => ['id', 'caller', 'workspace', 'command', 'verdict', 'rule', 'answered_by', 'outcome'].map((key) => entry[key])), [
    [3, 'local', 'x', 'touch x', 'confirm', 2, 'operator', 'done'],
    [2, 'local', 'y', 'rm x', 'deny', 1, null, 'not_sent'],
    [1, 'local', 'x', 'ls', 'allow', 3, null, 'done'],
  ]);
  assert.equal(entries[1].reason, 'red light');
  assert.ok(entries.every(({ time, duration_ms }) => Math.abs(Date.parse(time) - Date.now()) < 60_000 && duration_ms >= 0));
  assert.ok(!stored(world).includes('a private result'));

  const filters = { 'limit=2': [3, 2], 'before=3': [2, 1], 'workspace=x': [3, 1], 'verdict=deny': [2], 'verdict=allow&workspace=y': [], "workspace=x'%20OR%201--": [] };
  for (const [query, ids] of Object.entries(filters)) assert.deepEqual((await world.audit(query)).map(({ id }) => id), ids, query);
  for (const query of ['limit=1001', 'limit=x', 'before=-1', 'verdict=maybe']) assert.equal((await world.operator('GET', `/api/audit?${query}`)).status, 400);

  assert.match((await world.cli(['audit', '--verdict', 'deny'])).stdout, /^2 .* deny +local → y +\$ rm x +\(red light\)\n$/);
  assert.deepEqual(JSON.parse((await world.cli(['audit', '--json'])).stdout).entries, entries);
});

test('obvious secrets are masked in the record, but reach the workspace', async (t) => {
  const { world, exec, calls } = await setUp(t);
  const commands = ['API_KEY=hunter2 make', 'curl -H "Authorization: Bearer hunter2" x', 'git clone https://me:hunter2@host/r', 'rm --password hunter2'];
  for (const command of commands) await exec(command);
  await world.call('x', 'agent_execute_command', { command: 'ls', env: { DB_PASSWORD: 'hunter2' } });
  assert.doesNotMatch(JSON.stringify(await world.audit()), /hunter2/);
  assert.doesNotMatch(stored(world), /hunter2/);
  assert.deepEqual(calls.slice(0, 3).map((call) => call.arguments.command), commands.slice(0, 3));
});

test('a secret that was taken for a path is masked too', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: CAUTIOUS });
  const { root } = await world.agent('a');
  fs.symlinkSync('.', `${root}/link`);
  const call = world.call('a', 'agent_execute_command', { command: 'tool link --token hunter2 https://me:hunter2@host/x' });
  await Promise.all([call, world.answer('deny')]);
  assert.match((await world.audit())[0].command, /--token \*\*\*/);
  assert.doesNotMatch(stored(world), /hunter2/);
});

test('a long command is kept whole, and other arguments are bounded', async (t) => {
  const { world, exec } = await setUp(t);
  const command = `echo ${'x'.repeat(60_000)}; ls tail`;
  await exec(command);
  await world.call('x', 'agent_write_file', { path: 'f', content: 'y'.repeat(1 << 20) });
  const [write, long] = await world.audit();
  assert.equal(long.command, command);
  assert.match(write.arguments.content, /^y{1024} … \[1047552 more bytes\]$/);
});

test('retention drops the oldest entries, by count and by age', async (t) => {
  const { world, hub, exec } = await setUp(t, ['--audit-rows', '100']);
  for (let batch = 0; batch < 12; batch++) await Promise.all(Array.from({ length: 25 }, () => exec('rm x')));
  const kept = await world.audit('limit=1000');
  assert.ok(kept.length >= 100 && kept.length < 230, `${kept.length} are kept`);
  assert.equal(kept[0].id, 300);

  await hub.stop();
  await until(() => Date.now() > Date.parse(kept[0].time) + 900);
  await world.hub({ policy: TRAFFIC_LIGHTS, args: ['--audit-days', '0.00001'] });
  await exec('ls');
  assert.deepEqual((await world.audit()).map(({ id }) => id), [301]);
});

test('events and audit --follow show calls, approvals and workspaces as they happen', async (t) => {
  const { world, exec } = await setUp(t);
  await exec('ls before');
  const stream = await follow(t, `${world.url}/api/events`, { headers: { authorization: `Bearer ${world.operatorToken}` } });
  const follower = world.start(['audit', '--follow', '--json', '--workspace', 'x']);
  await follower.says(/ls before/);

  await extension(t, world, 'y');
  await exec('ls elsewhere', 'y');
  const [, { id }] = await Promise.all([exec('touch after'), world.answer('once')]);
  await stream.next((event) => event.type === 'workspace' && event.name === 'y' && event.change === 'registered');
  await stream.next((event) => event.type === 'call' && event.command === 'touch after' && event.outcome === 'done');
  assert.deepEqual(stream.events.filter(({ name }) => name === 'approval').map(({ data }) => [data.id, data.change]), [[id, 'pending'], [id, 'approved']]);

  await follower.says(/touch after.*\n/);
  assert.deepEqual(follower.stdout.trim().split('\n').map((line) => JSON.parse(line).command), ['ls before', 'touch after']);
});

test('a reader of events that never reads is dropped', async (t) => {
  const { world, exec } = await setUp(t);
  const socket = net.connect(world.port, '127.0.0.1').on('error', () => {});
  socket.write(`GET /api/events HTTP/1.1\r\nAuthorization: Bearer ${world.operatorToken}\r\n\r\n`);
  await once(socket, 'readable');
  const calls = 200;
  for (let i = 0; i < calls; i++) await exec(`rm ${'x'.repeat(60_000)}`);

  let received = 0;
  await once(socket.on('data', (bytes) => (received += bytes.length)), 'close');
  assert.ok(received < calls * 60_000);
  assert.equal((await exec('ls')).status, 200);
});

test('when the log cannot be written, calls are refused and the hub goes on', async (t) => {
  const { world, hub, exec, calls } = await setUp(t);
  const limitFiles = (bytes) => world.spawn('prlimit', [`--fsize=${bytes}:`, '--pid', String(hub.pid)]).result();
  const held = exec('touch x');
  await world.approval();
  assert.equal((await limitFiles(1)).code, 0);

  await world.answer('once');
  for (const { status, body } of [await held, await exec('ls')]) {
    assert.deepEqual([status, body.code], [503, 'busy']);
    assert.match(body.error, /did not run.*audit log.*disk/);
  }
  assert.equal((await exec('rm x')).body.code, 'denied');
  assert.equal((await world.http('GET', '/api/health')).status, 200);
  assert.deepEqual(calls, []);

  await limitFiles('unlimited');
  assert.equal((await exec('ls')).status, 200);
  assert.deepEqual((await world.audit()).map(({ outcome }) => outcome), ['done', 'not_sent', 'not_sent', 'not_sent']);
});

test('a damaged or newer database is refused, untouched', async (t) => {
  const { world, hub } = await setUp(t);
  await hub.stop();
  const file = `${world.state}/hub.db`;
  const newer = fs.readFileSync(file);
  newer.writeUInt32BE(999, 60);
  for (const [contents, cause] of [[newer, /newer version/], [Buffer.from('junk'.repeat(4096)), /not a database.*move it away/]]) {
    fs.writeFileSync(file, contents);
    const { code, stderr } = await world.cli(['hub']);
    assert.equal(code, 1);
    assert.match(stderr, cause);
    assert.ok(fs.readFileSync(file).equals(contents));
  }
});
