// Where "always" is offered, and that cards and lists say what it covers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { calls, newChatWorld } from '../support/model.js';
import { CAUTIOUS } from '../support/policies.js';
import { NEEDS_ANY_LANDLOCK, startWithout } from '../support/sandbox.js';
import { terminalWorld } from '../support/terminal.js';
import { onTerminal } from '../support/tmux.js';
import { newWorld, PROGRAM } from '../support/world.js';

const grantsOf = async (world) => (await world.operator('GET', '/api/grants')).body.grants;

/** The pending card must not offer "always", which counts as "once" if it is sent all the same. */
async function answerUnoffered(world, call) {
  const card = await world.approval();
  const before = await grantsOf(world);
  assert.deepEqual(card.parts.filter((part) => part.can_remember || part.words), []);
  const { stdout } = await world.cli(['approvals']);
  assert.doesNotMatch(stdout, /always/);
  assert.match(stdout, /asks every time/);

  const route = `/api/approvals/${card.id}`;
  assert.equal((await world.operator('POST', route, { decision: 'always', prefix: card.command.split(' ')[0] })).status, 400);
  const { body } = await world.operator('POST', route, { decision: 'always' });
  assert.equal((await call).status, 200);
  assert.equal((await world.audit('verdict=confirm'))[0].answer, 'once');
  assert.deepEqual(await grantsOf(world), before);
  assert.deepEqual([card.always, body.decision], [[], 'once']);
  assert.match(body.note, /allowed once/);
  return { card, stdout };
}

test('"always" is neither offered nor recorded for a variable, or in manual mode', async (t) => {
  const { world, model } = await newChatWorld(t, { policy: CAUTIOUS });
  await answerUnoffered(world, world.call('app', 'agent_execute_command', { command: 'touch "x$RANDOM"' }));
  for (const command of ['ls', 'touch manual']) {
    model.script(calls('agent_execute_command', { command }), 'Done.');
    await answerUnoffered(world, world.operator('POST', '/api/chat', { workspace: 'app', message: 'go', mode: 'manual' }));
  }

  const terminal = await onTerminal(world, [PROGRAM, 'run', 'app', '--', 'touch "x$RANDOM"']);
  await terminal.shows(/Allow \w+\? \[y\] once, \[n\] deny/);
});

test('with no sandbox, a command that asks says so, and no grant or mode answers for it', NEEDS_ANY_LANDLOCK, async (t) => {
  const { world, model, agent } = await newChatWorld(t, { policy: CAUTIOUS });
  world.file(`${agent.root}/script`, '#!/bin/sh\n', { mode: 0o755 });
  const run = (command = './script') => world.call('app', 'agent_execute_command', { command });
  assert.equal((await Promise.all([world.answer('always'), run()]))[0].sandbox, true);
  await agent.stop();

  const words = ['agent', agent.root, '--model-url', model.url];
  for (const start of [() => startWithout(world, 'landlock', words), () => world.start([...words, '--sandbox', 'off'])]) {
    const bare = start();
    await bare.says(/serving /);
    assert.equal((await run('ls')).status, 200);
    const granted = run();
    assert.equal(await Promise.race([granted.then(() => 'it ran'), world.approval().then(({ sandbox }) => sandbox)]), false);
    assert.match((await answerUnoffered(world, granted)).stdout, /no sandbox/);

    const terminal_id = await world.tool('app', 'terminal_create');
    const [inTerminal] = await Promise.all([world.answer('deny'), world.call('app', 'terminal_exec', { terminal_id, command: './script' })]);
    model.script(calls('agent_execute_command', { command: './script' }), 'Done.');
    const [bypassing] = await Promise.all([world.answer('deny'), world.operator('POST', '/api/chat', { workspace: 'app', message: 'go', mode: 'bypass' })]);
    assert.deepEqual([inTerminal.sandbox, bypassing.sandbox], [false, false]);
    await bare.stop();
  }
});

test('input is approved for the program and the question that its card shows, and for no other', async (t) => {
  const policy = "rules: [{match: {tool: terminal_input}, action: confirm}, {match: {tool: '.*'}, action: allow}]";
  const { world, agent, open } = await terminalWorld(t, { policy });
  world.file(`${agent.root}/ask`, 'for q in "$@"; do read -p "Delete the $q? " a; echo "$q=$a" >> answers; done');
  const terminal = await open();
  const asked = async (what) => (await terminal.shows(new RegExp(`Delete the ${what}\\?`))) && terminal.reaches('waiting');
  await terminal.start('bash ask cache logs photos');
  await asked('cache');
  const { card, stdout } = await answerUnoffered(world, terminal.call('input', { text: 'y\n' }));
  for (const shown of [card.preview, stdout]) assert.match(shown, /bash ask cache.*Delete the cache\?/s);

  await asked('logs');
  const input = terminal.call('input', { text: 'y\n' });
  await world.approval();
  await terminal.type('n\n');
  await asked('photos');
  await world.answer('once');
  assert.match((await world.approval()).preview, /Delete the photos\?\s*$/);

  await terminal.type('n\n');
  await terminal.reaches('idle');
  await terminal.start('bash ask backups');
  await asked('backups');
  await world.answer('once');
  assert.match((await world.answer('deny')).preview, /goes to: bash ask backups/);
  assert.equal((await input).status, 403);
  assert.equal(fs.readFileSync(`${agent.root}/answers`, 'utf8'), 'cache=y\nlogs=n\nphotos=n\n');
});

test('a card and the list of grants say the same of what a grant covers', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: CAUTIOUS });
  const { root } = await world.agent('app');
  for (const folder of ['one', 'two']) world.folder(`${root}/${folder}`);
  world.file(`${root}/x.sh`, 'true');
  const exec = (command, more) => ['agent_execute_command', { command, ...more }];
  const cases = [
    [exec('rm -rf build'), "rm -rf build  (in the workspace's top folder)"],
    [exec('cd one && rm -rf build'), 'rm -rf build  (in one)'],
    [exec('rm -rf build', { working_directory: 'two' }), 'rm -rf build  (in two)'],
    [exec('cat x.sh | sh'), /^cat x\.sh \| +sh {2}\(in/],
    [exec('A=1 touch a > b; touch "x$RANDOM"'), /^A=1 touch a >b {2}\(in/],
    [['agent_write_file', { path: '.env', content: 'A=1' }], 'agent_write_file .env  (with any content)'],
  ];
  for (const [[tool, given], expected] of cases) {
    const call = world.call('app', tool, given);
    await world.approval();
    const { stdout } = await world.cli(['approvals']);
    const [card] = await Promise.all([world.answer('always'), call]);
    const { covers } = (await grantsOf(world)).at(-1);
    (typeof expected === 'string' ? assert.equal : assert.match)(covers, expected);
    assert.deepEqual(card.always[0].covers, [covers]);
    assert.equal(card.always[0].whole, !card.command.includes('RANDOM'));
    assert.ok(stdout.includes(`always covers: ${covers}\n`), stdout);
  }
  const listed = (await world.cli(['grants'])).stdout;
  for (const { covers } of await grantsOf(world)) assert.ok(listed.includes(covers), listed);

  const call = world.call('app', ...exec(`touch "it's a" b c d --token=hunter2`));
  const { always } = await world.approval();
  const quoted = "touch 'it'\\''s a'";
  assert.deepEqual(always.map(({ prefix }) => prefix), [null, `${quoted} b c`, `${quoted} b`, quoted, 'touch']);
  await Promise.all([world.answer('always'), call]);
  assert.doesNotMatch(JSON.stringify(await grantsOf(world)), /hunter2/);
});
