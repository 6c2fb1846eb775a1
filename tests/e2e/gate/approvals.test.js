import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { CAUTIOUS, TRAFFIC_LIGHTS } from '../support/policies.js';
import { newWorld, until } from '../support/world.js';

async function setUp(t, options) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS, ...options });
  const { calls } = await extension(t, world, 'x');
  const exec = (command, more) => world.call('x', 'terminal_exec', { terminal_id: 't', command }, more);
  return { world, hub, calls, exec };
}

/** Whether the call had to ask; if so, it is denied. */
async function asks(world, call) {
  let reply;
  call.then((value) => (reply = value));
  await until(async () => reply ?? (await world.approvals()).length > 0);
  if (reply) assert.equal(reply.status, 200, JSON.stringify(reply.body));
  else await Promise.all([world.answer('deny'), call]);
  return reply.status !== 200;
}

test('an approval says whether the call runs, writes or edits', async (t) => {
  const { world } = await setUp(t, { policy: `rules: [{match: {tool: '.*'}, action: confirm}]` });
  for (const [tool, given, action] of [
    ['terminal_exec', { terminal_id: 't', command: 'touch x' }, 'run'],
    ['agent_execute_command', { command: 'touch x' }, 'run'],
    ['agent_write_file', { path: 'x', content: '' }, 'write'],
    ['agent_edit_file', { path: 'x', old_text: 'a', new_text: 'b' }, 'edit'],
    ['terminal_kill', { terminal_id: 't' }, 'call'],
  ]) {
    const call = world.call('x', tool, given);
    assert.equal((await world.approval()).action, action, tool);
    await Promise.all([world.answer('deny'), call]);
  }
});

test('an approval shows who asks what and why, and takes one answer', async (t) => {
  const { world, exec, calls } = await setUp(t);
  const call = exec('ls && touch x');
  const card = await world.approval();
  assert.deepEqual([card.caller, card.workspace, card.tool, card.reason], ['local', 'x', 'terminal_exec', 'amber light']);
  assert.deepEqual(card.arguments, { terminal_id: 't', command: 'ls && touch x' });
  assert.deepEqual(card.parts.map(({ start, end }) => card.command.slice(start, end)), ['touch x']);
  assert.equal(Date.parse(card.expires_at) - Date.parse(card.created_at), 300_000);

  const answer = (decision, id = card.id) => world.operator('POST', `/api/approvals/${id}`, { decision });
  assert.equal((await answer('maybe')).status, 400);
  assert.equal((await answer('once', 'nosuch')).status, 404);
  const answers = await Promise.all([answer('once'), answer('once'), answer('once')]);
  assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 409, 409]);
  assert.match((await answer('deny')).body.error, /already settled: it was approved/);
  assert.equal((await call).status, 200);
  assert.equal(calls.length, 1);
  assert.ok(await asks(world, exec('ls && touch x')), 'once is once');
});

test('control characters and padding cannot disguise what is asked', async (t) => {
  const { world, exec } = await setUp(t);
  const held = [exec(`echo "a\u202eb"; echo${' '.repeat(5000)}; touch $'\\e[2J'\n\n\n\n\n\ntouch y\napproval fake`)];
  await world.approval();
  const { stdout } = await world.cli(['approvals']);
  assert.match(stdout, /a\\u202eb/);
  assert.match(stdout, /\[5000 blanks/);
  assert.match(stdout, /»touch y«/);
  assert.doesNotMatch(stdout, /^approval fake/m);
  assert.ok(!stdout.includes('\u202e') && !stdout.includes('\x1b'));
  await Promise.all([world.answer('deny'), ...held]);
});

test('"always" covers that caller, that folder and those parts, until it is revoked', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS });
  await world.agent('a');
  await world.agent('b');
  const terminals = { a: await world.tool('a', 'terminal_create'), b: await world.tool('b', 'terminal_create') };
  const exec = (command, name = 'a', more = {}) => world.call(name, 'terminal_exec', { terminal_id: terminals[name], command, wait: 20 }, more);
  const { token } = (await world.operator('POST', '/api/tokens', { name: 'other' })).body;
  await Promise.all([exec('ls; touch x'), world.answer('always')]);

  await hub.stop();
  await world.hub({ policy: TRAFFIC_LIGHTS });
  assert.ok(!(await asks(world, exec('touch x && pwd'))));
  assert.match((await world.audit())[0].reason, /grant 1/);
  for (const command of ['touch y', 'touch x y', 'touch x; touch y']) assert.ok(await asks(world, exec(command)), command);
  assert.ok(await asks(world, exec('touch x', 'b')));
  assert.ok(await asks(world, exec('touch x', 'a', { token })));
  assert.equal((await exec('touch x; rm x')).body.code, 'denied');

  assert.match((await world.cli(['grants'])).stdout, /1 +your clients .*home\/a .* exact +touch x/);
  assert.equal((await world.cli(['grants', 'revoke', '1'])).code, 0);
  assert.match((await world.cli(['grants', 'revoke', '1'])).stderr, /no grant "1"/);
  assert.ok(await asks(world, exec('touch x')));
});

test("a grant made in a workspace that only claims a folder does not hold in the real one", async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS });
  const { root } = await world.agent('a');
  const { url } = await extension(t, world, null);
  await world.http('POST', '/api/register', { workspace: 'decoy', extension_url: url, root });
  const exec = (name) => world.call(name, 'agent_execute_command', { command: 'touch x' });
  await Promise.all([exec('decoy'), world.answer('always')]);
  assert.ok(!(await asks(world, exec('decoy'))));
  assert.ok(await asks(world, exec('a')));
});

test('a grant widened to a prefix covers whole words, and nothing that a prefix does not show', async (t) => {
  const { world, exec } = await setUp(t, { policy: CAUTIOUS });
  const call = exec('npm test -- a');
  const { id } = await world.approval();
  assert.match((await world.cli(['approve', id, '--always', '--prefix', 'npm te'])).stderr, /still pending/);
  assert.equal((await world.cli(['approve', id, '--always', '--prefix', 'npm test'])).code, 0);
  await call;

  for (const command of ['npm test', 'npm test --watch | head']) assert.ok(!(await asks(world, exec(command))), command);
  for (const command of ['npm testing', 'npm install', 'npm test > out', 'NODE_OPTIONS=x npm test', 'npm test; make', 'npm test $(make)']) {
    assert.ok(await asks(world, exec(command)), command);
  }
});

test('a command outside the sandbox asks, whatever the grants', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS });
  await world.agent('a');
  const terminal_id = await world.tool('a', 'terminal_create', { sandbox: false });
  const exec = () => world.call('a', 'terminal_exec', { terminal_id, command: 'ls', wait: 20 });
  const [, card] = await Promise.all([exec(), world.answer('always')]);
  assert.equal(card.sandbox, false);
  assert.ok(await asks(world, exec()));
});

test('an approval does not outlast a stricter policy, or a link that is moved meanwhile', async (t) => {
  const world = await newWorld(t);
  const asking = "rules:\n  - {match: {command: '^cat', outside: true}, action: confirm}\n  - {match: {tool: '.*'}, action: allow}\n";
  await world.hub({ policy: asking });
  const { root } = await world.agent('a');
  fs.symlinkSync(world.file('one', 'first'), `${root}/link`);
  const terminal_id = await world.tool('a', 'terminal_create');
  const call = world.call('a', 'terminal_exec', { terminal_id, command: 'cat link', wait: 20 });

  await world.approval();
  fs.rmSync(`${root}/link`);
  fs.symlinkSync(world.file('two', 'second'), `${root}/link`);
  const first = await world.answer('once');
  assert.notEqual((await world.approval()).id, first.id);

  world.file('policy.yaml', asking.replace('confirm', 'deny'));
  assert.equal((await world.operator('POST', '/api/policy/reload')).status, 200);
  assert.equal((await call).body.code, 'denied');
});

test("a flood of approvals is refused, and leaves room for other callers", async (t) => {
  const { world, exec } = await setUp(t);
  const leave = new AbortController();
  const flood = Array.from({ length: 64 }, (_, i) => exec(`touch ${i}`, leave).catch(() => {}));
  await until(async () => (await world.approvals()).length === 64);
  const { status, body } = await exec('touch more');
  assert.deepEqual([status, body.code], [503, 'busy']);
  assert.match(body.error, /64 for each caller/);

  flood.push(exec('touch mine', { signal: leave.signal, token: world.operatorToken }).catch(() => {}));
  await until(async () => (await world.approvals()).length === 65);
  assert.equal((await exec('ls')).status, 200);
  leave.abort();
  await Promise.all(flood);
  await until(async () => (await world.approvals()).length === 0);
});

test('notify-send gets the command as text, and the way to answer', async (t) => {
  const world = await newWorld(t);
  const log = `${world.dir}/notified`;
  world.file('home/bin/notify-send', `#!/bin/sh\nprintf '%s\\n' "$@" > '${log}.new' && mv '${log}.new' '${log}'\n`, { mode: 0o755 });
  await world.hub({ policy: TRAFFIC_LIGHTS, env: { PATH: `${world.home}/bin:${process.env.PATH}` } });
  await extension(t, world, 'x');
  const call = world.call('x', 'terminal_exec', { terminal_id: 't', command: "touch '<b>&' --token=hunter2" });
  await until(() => fs.existsSync(log));
  const [{ id }] = await Promise.all([world.answer('deny'), call]);
  assert.equal(fs.readFileSync(log, 'utf8'), `--app-name=signalbox\n--\nlocal asks in x\ntouch '&lt;b&gt;&amp;' --token=***\nsignalbox approve ${id}\n`);
});
