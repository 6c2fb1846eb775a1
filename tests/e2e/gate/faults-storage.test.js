// A state folder that is deleted, moved, full or locked, and a disk that is slow or loses power.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { addToken } from '../support/chat.js';
import { extension } from '../support/extension.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { preload } from '../support/storage.js';
import { isAlive, newWorld, ROOT, until } from '../support/world.js';

async function setUp(t, prepare = () => ({})) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS, env: prepare(world) });
  const { calls } = await extension(t, world, 'x');
  const exec = (command) => world.call('x', 'terminal_exec', { terminal_id: 't', command });
  return { world, hub, calls, exec };
}

test('calls are refused while the database is not in its place, and stop finds that hub and its agents', async (t) => {
  const { world, hub, calls, exec } = await setUp(t);
  const [agent, bystander] = [await world.agent('app'), await setUp(t)];
  async function assertRefused() {
    const { status, body } = await exec('ls');
    assert.equal(status, 503);
    assert.match(body.error, /cannot be recorded.*deleted, moved or replaced/);
    assert.match((await world.cli(['status'])).stdout, /deleted, moved or replaced/);
  }

  for (const moved of [world.state, `${world.state}/hub.db`]) {
    fs.renameSync(moved, `${world.dir}/away`);
    await assertRefused();
    fs.cpSync(`${world.dir}/away`, moved, { recursive: true });
    await assertRefused();
    fs.rmSync(moved, { recursive: true });
    fs.renameSync(`${world.dir}/away`, moved);
    assert.equal((await exec('ls')).status, 200);
  }
  assert.deepEqual((await world.audit('tool=terminal_exec')).map(({ outcome }) => outcome), ['done', 'not_sent', 'not_sent', 'done', 'not_sent', 'not_sent']);

  fs.rmSync(world.state, { recursive: true });
  await assertRefused();
  assert.equal(calls.length, 2);
  assert.equal((await world.cli(['stop'])).stdout, 'Stopped the hub and 1 agent.\n');
  await until(() => !isAlive(hub.pid) && !isAlive(agent.pid));
  assert.equal((await bystander.exec('ls')).status, 200);
});

test('on a full disk, doctor and status name it, and whatever stops something still works', async (t) => {
  const { world, hub, exec } = await setUp(t);
  const agent = await world.agent('app');
  const limitFiles = (bytes) => Promise.all([hub, agent].map(({ pid }) => world.spawn('prlimit', [`--fsize=${bytes}:`, '--pid', String(pid)]).result()));
  const terminal = { terminal_id: await world.tool('app', 'terminal_create') };
  const view = async () => (await world.operator('GET', '/api/workspaces/app/terminals')).body.result;
  await world.tool('app', 'terminal_exec', { ...terminal, command: 'sh -c "echo be\'\'gun; exec sleep 600"' });
  await world.tool('app', 'terminal_read', { ...terminal, until: 'begun', wait: 20 });
  const held = exec('touch x');
  await world.approval();
  await limitFiles(1);

  assert.match((await world.cli(['status'])).stdout, /problem .*disk/);
  const doctor = await world.cli(['doctor', '--json']);
  assert.equal(doctor.code, 1);
  assert.ok(JSON.parse(doctor.stdout).checks.some(({ state, detail }) => state === 'failed' && /disk/.test(detail)));

  await world.answer('deny');
  assert.match((await held).body.error, /denied by the operator/);
  for (const input of [{ text: 'y\n' }, { key: 'enter' }, { text: '\x03ls\n' }]) assert.equal((await world.call('app', 'terminal_input', { ...terminal, ...input })).status, 503);
  await world.tool('app', 'terminal_input', { ...terminal, key: 'ctrl-c' });
  await until(async () => !(await view())[0].running);
  await world.tool('app', 'terminal_kill', terminal);

  await limitFiles('unlimited');
  assert.deepEqual((await world.audit('limit=2')).map(({ tool, outcome }) => [tool, outcome]), [['terminal_kill', 'done'], ['terminal_input', 'done']]);
  assert.doesNotMatch((await world.cli(['status'])).stdout, /problem/);
  await limitFiles(1);
  assert.equal((await world.cli(['stop'])).stdout, 'Stopped the hub and 1 agent.\n');
});

test('rights are taken away on a full disk, at once and for good', async (t) => {
  const { world, hub, exec } = await setUp(t);
  const limitFiles = (bytes) => world.spawn('prlimit', [`--fsize=${bytes}:`, '--pid', String(hub.pid)]).result();
  const add = async (name) => (await world.operator('POST', '/api/tokens', { name })).body.token;
  const opens = async (token) => (await world.http('GET', '/api/workspaces', undefined, { token })).status === 200;
  const listed = async (what) => (await world.operator('GET', `/api/${what}`)).body[what].map(({ name, id }) => name ?? id);
  const [first, second, kept] = [await add('first'), await add('second'), await add('kept')];
  const code = (await world.cli(['open', '--print'])).stdout.match(/sbl_\w+/)[0];
  const session = (await world.http('POST', '/api/console/session', { code })).body.token;
  for (const command of ['touch a', 'touch b']) await Promise.all([exec(command), world.answer('always')]);

  await limitFiles(1);
  for (const route of ['tokens/first', 'grants/1']) assert.equal((await world.operator('DELETE', `/api/${route}`)).status, 200);
  assert.deepEqual([await opens(first), await listed('tokens'), await listed('grants')], [false, ['kept', 'second'], [2]]);
  await limitFiles('unlimited');
  await Promise.all([exec('touch a'), world.answer('deny')]);
  const again = await add('first');

  await limitFiles(1);
  for (const route of ['tokens/second', 'grants/2']) await world.operator('DELETE', `/api/${route}`);
  await world.http('DELETE', '/api/console/session', undefined, { token: session });
  assert.equal(await opens(session), false);
  await hub.stop('SIGKILL');
  await world.hub();
  assert.deepEqual(await Promise.all([first, second, session, again, kept].map(opens)), [false, false, false, true, true]);
  assert.deepEqual([await listed('grants'), fs.readdirSync(world.state).filter((name) => /revoked/.test(name))], [[], []]);
});

test("calls are refused without a wait for another program's lock on the database", async (t) => {
  const { world, calls, exec } = await setUp(t);
  // It lets go after a while, so calls that waited for the lock would run.
  const script = 'import sqlite3, sys, select; db = sqlite3.connect(sys.argv[1]); db.execute("BEGIN IMMEDIATE"); print("locked", flush=True); sys.stdin.read(1); select.select([sys.stdin], [], [], 1.9)';
  const locker = world.spawn('python3', ['-I', '-c', script, `${world.state}/hub.db`], { input: null });
  await locker.says(/locked/);
  locker.child.stdin.write('.');
  const { status, body } = await exec('ls');
  assert.deepEqual([status, calls], [503, []]);
  assert.match(body.error, /locked; end the other program/);

  locker.child.stdin.end();
  await locker.result();
  assert.equal((await exec('ls')).status, 200);
});

test('answers, grants and revocations wait for the disk, and other calls do not', async (t) => {
  const { world, hub, calls, exec } = await setUp(t, ({ dir }) => {
    execFileSync('cc', ['-shared', '-fPIC', '-o', `${dir}/hold-sync.so`, `${ROOT}/tests/e2e/support/hold-sync.c`]);
    return { ...preload(`${dir}/hold-sync.so`), HOLD_SYNC: `${dir}/hold` };
  });
  await addToken(world, 'ci');
  const changes = [
    ...['once', 'deny', 'always'].map((decision) => () => [exec('touch x'), world.answer(decision)].slice(decision === 'deny' ? 1 : 0)),
    () => [world.operator('DELETE', '/api/grants/1')],
    () => [world.operator('DELETE', '/api/tokens/ci')],
  ];
  for (const change of changes) {
    const flag = world.file('hold', '');
    let ended = false;
    [hub.stderr, calls.length] = ['', 0];
    const pending = change().map((promise) => promise.finally(() => (ended = true)));
    await until(() => ended || hub.stderr.includes('a sync is held'));
    assert.equal((await exec('ls')).status, 200);
    assert.deepEqual([ended, calls.map((call) => call.arguments.command)], [false, ['ls']]);
    fs.rmSync(flag);
    for (const { status = 200 } of await Promise.all(pending)) assert.equal(status, 200);
  }
});

test('a call that ran never reads "not sent" after the last commits are lost', async (t) => {
  const { world, hub, exec } = await setUp(t);
  const held = exec('touch x');
  await world.approval();
  const synced = fs.statSync(`${world.state}/hub.db-wal`).size;
  await world.answer('once');
  assert.equal((await held).status, 200);

  await hub.stop('SIGKILL');
  fs.truncateSync(`${world.state}/hub.db-wal`, synced);
  await world.hub();
  assert.equal((await world.audit())[0].outcome, 'unknown');
});
