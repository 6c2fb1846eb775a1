// What happens between a question and its run: later answers, reloads, and a call that cannot begin.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { connect } from '../support/mcp.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { terminalWorld } from '../support/terminal.js';
import { newWorld } from '../support/world.js';

/** `park` makes an MCP call that is told "still pending", and gives its approval's id. */
async function setUp(t) {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS, args: ['--pending-after', '0.1'] });
  const { root } = await world.agent('app');
  const { call } = await connect(t, world);
  const run = (command, more) => call('agent_execute_command', { workspace: 'app', command, ...more });
  async function park(command, more) {
    const { text } = await run(command, more);
    assert.match(text, /still pending/);
    return text.match(/signalbox approve (\w+)/)[1];
  }
  const answer = (id, decision) => world.operator('POST', `/api/approvals/${id}`, { decision });
  return { world, root, run, park, answer };
}

test('a "no" overrules an earlier "yes" to the same thing, and no other', async (t) => {
  const { world, root, run, park, answer } = await setUp(t);
  for (const command of ['touch same', 'touch part', 'touch other']) await answer(await park(command), 'once');

  await answer(await park('touch same', { timeout: 5 }), 'deny');
  assert.match((await run('touch same')).text, /denied by the operator/);

  const terminal_id = await world.tool('app', 'terminal_create');
  await Promise.all([world.call('app', 'terminal_exec', { terminal_id, command: 'ls && touch  "part"' }), world.answer('deny')]);
  await park('touch part');

  await answer(await park('touch changed', { timeout: 5 }), 'deny');
  await answer(await park('touch changed'), 'once');
  for (const command of ['touch changed', 'touch other']) await run(command);
  assert.deepEqual(fs.readdirSync(root), ['changed', 'other']);
});

test('an answer after "still pending" is on record, with word that the call must be repeated', async (t) => {
  const { world, run, park } = await setUp(t);
  for (const [verb, answer, open, ended] of [['approve', 'once', 'pending', 'done'], ['deny', 'deny', 'not_sent', 'not_sent']]) {
    assert.match((await world.cli([verb, await park('touch x')])).stdout, /must repeat the call/);
    let [entry] = await world.audit();
    assert.deepEqual([entry.answer, entry.outcome], [answer, open]);
    assert.match((await world.cli(['audit', '--limit', '1'])).stdout, /(approved once|denied).*must repeat the call/);

    await run('touch x');
    [entry] = await world.audit();
    assert.deepEqual([entry.answer, entry.outcome], [answer, ended]);
    assert.doesNotMatch(entry.error ?? '', /must repeat/);
  }
});

test('a reload withdraws the cards of the calls that it denies, and leaves the others', async (t) => {
  const { world, root, run, park, answer } = await setUp(t);
  const held = world.call('app', 'agent_execute_command', { command: 'touch held' });
  const ids = [(await world.approval()).id, await park('touch parked')];
  await answer(await park('touch approved'), 'once');
  const kept = await park('tee kept');

  world.file('policy.yaml', TRAFFIC_LIGHTS.replace('rm|sudo', 'touch'));
  await world.operator('POST', '/api/policy/reload');
  for (const id of ids) assert.match((await answer(id, 'always')).body.error ?? 'it was taken', /withdrawn/);
  assert.match((await held).body.error, /policy denied `touch held`/);
  assert.deepEqual((await world.approvals()).map(({ id }) => id), [kept]);
  assert.deepEqual((await world.audit('verdict=deny')).map(({ outcome }) => outcome), Array(3).fill('not_sent'));
  assert.match((await run('touch parked')).text, /policy denied/);
  assert.deepEqual([(await world.operator('GET', '/api/grants')).body.grants, fs.readdirSync(root)], [[], []]);
});

test('a call that the agent could not begin is on record as not sent', async (t) => {
  const { world, open } = await terminalWorld(t, { policy: TRAFFIC_LIGHTS });
  const terminal = await open();
  async function outcomeOf(call) {
    const { body } = await call;
    return [body.code, (await world.audit())[0].outcome];
  }
  assert.deepEqual(await outcomeOf(terminal.call('input', { text: 'y' })), ['conflict', 'not_sent']);
  const nowhere = world.call('app', 'agent_execute_command', { command: 'ls', working_directory: 'missing' });
  assert.deepEqual(await outcomeOf(nowhere), ['tool_failed', 'not_sent']);
  assert.deepEqual(await outcomeOf(world.call('app', 'agent_read_file', { path: 'missing' })), ['tool_failed', 'done']);

  await terminal.start('cat');
  const [busy] = await Promise.all([outcomeOf(terminal.call('exec', { command: 'touch x' })), world.answer('once')]);
  assert.deepEqual(busy, ['busy', 'not_sent']);
  assert.match((await world.cli(['audit', '--limit', '1'])).stdout, /approved once.*not run: .*is busy/);

  await terminal.tool('input', { key: 'ctrl-d' });
  await terminal.run('exit');
  await terminal.reaches('exited');
  assert.deepEqual(await outcomeOf(terminal.call('exec', { command: 'ls' })), ['conflict', 'not_sent']);
});
