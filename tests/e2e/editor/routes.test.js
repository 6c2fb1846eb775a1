// What hub and agent give an editor's window: the hold, the list of terminals, and a write's texts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ALLOW_ALL, freePort, isAlive, newWorld, until } from '../support/world.js';

const EDITOR = '/api/workspaces/app/editor';

function hold(world, pid) {
  return fs.openSync(path.join(world.state, `run/hold-${pid}`), fs.constants.O_WRONLY | fs.constants.O_NONBLOCK);
}

test('an agent with --grace ends after its last holder, and needs no hub for that', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: ALLOW_ALL });
  const agent = await world.agent('app', { args: ['--grace', '0.1'] });
  const witness = await world.agent('witness', { args: ['--grace', '1'] });
  const byHand = await world.agent('by-hand');
  const terminal = await world.tool('app', 'terminal_create');
  const shell = Number((await world.tool('app', 'terminal_exec', { terminal_id: terminal, command: 'echo $$', wait: 30 })).output);
  const [first, second] = [hold(world, agent.pid), hold(world, agent.pid)];
  assert.throws(() => hold(world, byHand.pid), { code: 'ENOENT' });
  await hub.stop();

  fs.closeSync(first);
  fs.closeSync(hold(world, witness.pid));
  assert.equal((await witness.result()).code, 0);
  assert.ok(isAlive(agent.pid) && isAlive(shell));

  fs.closeSync(second);
  assert.equal((await agent.result()).code, 0);
  await until(() => !isAlive(shell));
  assert.ok(isAlive(byHand.pid));
  assert.throws(() => hold(world, agent.pid), { code: 'ENOENT' });
});

test('a holder that returns within the grace keeps the agent', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const agent = await world.agent('app', { args: ['--grace', '2'] });
  const witness = await world.agent('witness', { args: ['--grace', '3'] });
  fs.closeSync(hold(world, agent.pid));
  await world.operator('GET', `${EDITOR}/terminals`);
  const again = hold(world, agent.pid);
  fs.closeSync(hold(world, witness.pid));
  await witness.result();
  assert.ok(isAlive(agent.pid));
  fs.closeSync(again);
  assert.equal((await agent.result()).code, 0);
});

test('the list of terminals waits for one to come or go, and fails when the agent dies', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  const agent = await world.agent('app');
  const after = (version) => world.operator('GET', `${EDITOR}/terminals?since=${version}&wait=60`);
  const first = (await after(0)).body.result;
  assert.deepEqual([first.pid, first.terminals], [agent.pid, []]);

  const [created, id] = await Promise.all([after(first.version), world.tool('app', 'terminal_create', { name: 'build' })]);
  assert.deepEqual(created.body.result.terminals, [{ id, name: 'build' }]);
  const [killed] = await Promise.all([after(created.body.result.version), world.tool('app', 'terminal_kill', { terminal_id: id })]);
  assert.deepEqual(killed.body.result.terminals, []);

  assert.ok([401, 403].includes((await world.http('GET', `${EDITOR}/terminals`)).status));
  const [orphaned] = await Promise.all([after(killed.body.result.version), agent.stop()]);
  assert.ok([404, 502].includes(orphaned.status));
});

test('a write or an edit is compared without being made', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const file = world.file('home/app/a.txt', 'one\r\ntwo\r\n');
  const { root } = await world.agent('app');
  const compare = (tool, args) => world.operator('POST', `${EDITOR}/change`, { tool, arguments: args });
  const before = 'one\r\ntwo\r\n';

  assert.deepEqual((await compare('agent_edit_file', { path: 'a.txt', old_text: 'two', new_text: 'zwei' })).body.result, { path: file, before, after: 'one\r\nzwei\r\n' });
  assert.deepEqual((await compare('agent_write_file', { path: 'a.txt', content: 'é', append: true })).body.result, { path: file, before, after: `${before}é` });
  assert.deepEqual((await compare('agent_write_file', { path: 'new/b', content: 'x' })).body.result, { path: `${root}/new/b`, before: '', after: 'x' });
  assert.deepEqual([fs.readdirSync(root), fs.readFileSync(file, 'utf8')], [['a.txt'], before]);

  assert.equal((await compare('agent_execute_command', { command: 'true' })).status, 400);
  assert.equal((await compare('agent_write_file', { path: 'a.txt' })).status, 400);
  assert.equal((await compare('agent_write_file')).status, 400);
  assert.ok([401, 403].includes((await world.http('POST', `${EDITOR}/change`, {})).status));
});

test('which passes over a signalbox in a served folder, in a named one, or behind a link into one', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  await world.agent('app');
  const [served, named, installed] = ['app/bin', 'new/bin', '.local/bin'].map((folder) => world.file(`home/${folder}/signalbox`, '#!/bin/sh\n', { mode: 0o755 }));
  const linked = path.join(world.folder('home/bin'), 'signalbox');
  fs.symlinkSync(served, linked);
  const which = (...files) => world.cli(['which', path.join(world.home, 'new')], { env: { PATH: files.map((file) => path.dirname(file)).join(':') } });
  assert.equal((await which(served, named, linked, installed)).stdout, `${installed}\n`);
});

test('up --detach passes on the port, and names the state folder only for its own hub', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const port = await freePort();
  const up = async (...words) => JSON.parse((await world.cli(['up', '--detach', '--json', ...words])).stdout);
  const { hub, workspaces } = await up('--grace=0', `--agent-port=${port}`, world.folder('home/app'));
  const held = hold(world, workspaces[0].pid);
  try {
    assert.equal(hub.state_dir, world.state);
    assert.equal((await world.http('GET', '/api/workspaces')).body.workspaces[0].url, `http://127.0.0.1:${port}`);
    assert.equal((await up('--hub-only', '--state-dir', world.folder('other'))).hub.state_dir, undefined);
  } finally {
    fs.closeSync(held);
  }
  await until(() => !isAlive(workspaces[0].pid));
});
