// Which lines answer an approval, typed on a real terminal.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { calls, newChatWorld } from '../support/model.js';
import { onTerminal } from '../support/tmux.js';
import { PROGRAM, newWorld } from '../support/world.js';

const policy = `rules:
  - match: {tool: 'agent_execute_command|terminal_exec'}
    action: confirm
  - match: {tool: '.*'}
    action: allow
`;
const run = (command) => calls('agent_execute_command', { command });
const grantsOf = async (world) => JSON.parse((await world.cli(['grants', '--json'])).stdout).grants.map(({ kind, command }) => [kind, command]);

for (const [name, args, question] of [
  ['up', (root) => ['up', root], /Allow \w+\?/],
  ['run', () => ['run', 'app', '--', 'touch -m made'], /Allow \w+\?/],
  ['call', () => ['call', 'app', 'agent_execute_command', 'command=touch -m made'], /Allow \w+\?/],
  ['chat with a prompt', () => ['chat', 'app', 'go'], /Allow \w+\?/],
  ['chat', () => ['chat', 'app'], /allow\?/],
]) {
  test(`"a WORDS" grants that prefix in ${name}`, async (t) => {
    const { world, model, agent } = await newChatWorld(t, { policy });
    model.script(run('touch -m made'), 'Made it.');
    const terminal = await onTerminal(world, [PROGRAM, ...args(agent.root)]);
    let call;
    if (name === 'up') call = world.call('app', 'agent_execute_command', { command: 'touch -m made' });
    if (name === 'chat') {
      await terminal.shows(/^›/m);
      await terminal.press('go', 'Enter');
    }
    await terminal.shows(question);
    await terminal.press('a touch -m', 'Enter');
    await terminal.shows(/\[exit 0\]|Made it\.|approved always/);
    await call;
    assert.deepEqual(await grantsOf(world), [['prefix', 'touch -m']]);
    assert.deepEqual(fs.readdirSync(agent.root), ['made']);
  });
}

test('in the chat, a sentence that starts like an answer is a message, and the question stays open', async (t) => {
  const { world, model, agent } = await newChatWorld(t, { policy });
  model.script(run('touch made'), 'Understood.', 'Noted.');
  const terminal = await onTerminal(world, [PROGRAM, 'chat', 'app']);
  await terminal.shows(/^›/m);
  await terminal.press('go', 'Enter');
  await terminal.shows(/allow\?/);

  const sentences = ['a better way is to ask', 'now use yarn', 'n.txt is wrong', 'yes but later', 'yes, no', 'always for me', 'always use tabs', 'a touch more care', 'a tou', 'once more'];
  for (const sentence of sentences) {
    await terminal.press(sentence, 'Enter');
    await terminal.shows(new RegExp(`↳ steering: ${sentence}\\n[^]*allow\\?`));
  }
  await terminal.press('no, after this turn', 'M-Enter');
  await terminal.shows(/queued: no, after this turn[^]*allow\?/);
  await terminal.press(`no, ${'long '.repeat(410)}`, 'Enter');
  await terminal.shows(/It goes as a message[^]*allow\?/);
  await terminal.press('?', 'Enter');
  await terminal.shows(/n TEXT +deny it, and tell the caller why[^]*allow\?/);
  await terminal.press('No need to make it', 'Enter');
  await terminal.shows(/Understood\./);
  const sent = JSON.stringify(model.requests[1].messages);
  assert.match(model.requests[1].messages.find(({ role }) => role === 'tool').content, /No need to make it/);
  assert.deepEqual([...sentences, 'no, long long'].filter((sentence) => !sent.includes(sentence)), []);
  assert.deepEqual([await grantsOf(world), fs.readdirSync(agent.root)], [[], []]);
});

test('in the chat, a prefix that cannot be granted is refused with the cause', async (t) => {
  const { world, model } = await newChatWorld(t, { policy });
  model.script(run('touch "$(cat names)" > "$TARGET"'));
  const terminal = await onTerminal(world, [PROGRAM, 'chat', 'app']);
  await terminal.shows(/^›/m);
  await terminal.press('go', 'Enter');
  await terminal.shows(/allow\?/);
  await terminal.press('a touch', 'Enter');
  await terminal.shows(/"touch" is not the first words[^]*allow\?/);
  assert.deepEqual(await grantsOf(world), []);
});

/** A hub that asks about each command by name, and `ask`, which raises a question and returns its call. */
async function askingWorld(t) {
  const world = await newWorld(t);
  await world.hub({ policy: "rules: [{match: {command: '^(touch|mkdir|echo) '}, action: confirm, reason: it is watched}, {match: {tool: '.*'}, action: allow}]" });
  const agent = await world.agent('app');
  const ask = (command) => world.call('app', 'agent_execute_command', { command });
  /** The newest grant, as [kind, everywhere, minutes left]. It is revoked, so that the next call asks. */
  const takeGrant = async () => {
    const [grant, ...more] = (await world.operator('GET', '/api/grants')).body.grants;
    assert.deepEqual(more, []);
    await world.operator('DELETE', `/api/grants/${grant.id}`);
    return [grant.kind, grant.everywhere, grant.expires_at && Math.round((Date.parse(grant.expires_at) - Date.now()) / 60_000)];
  };
  return { world, agent, ask, takeGrant };
}

test('each way to say always, and a reason for no', async (t) => {
  const { world, agent, ask, takeGrant } = await askingWorld(t);
  const terminal = await onTerminal(world, [PROGRAM, 'up', agent.root]);
  const answer = async (command, line) => {
    const call = ask(command);
    await terminal.shows(new RegExp(`Allow ${(await world.approval()).id}\\?`));
    await terminal.press('-l', `${line}\r`);
    return (await call).body;
  };
  for (const [command, line, grant] of [
    ['touch x', 'a', ['action', false, null]],
    ['touch x', 'Always  Everywhere', ['action', true, null]],
    ['touch x', 'a exact', ['exact', false, null]],
    ['touch x', 'a for 2h', ['action', false, 120]],
    ['touch x', 'a exact for 30m everywhere', ['exact', true, 30]],
    ['touch -m x', 'a touch -m everywhere for 1.5d', ['prefix', true, 2160]],
    ['touch everywhere', 'a touch everywhere', ['prefix', false, null]],
  ]) {
    await answer(command, line);
    assert.deepEqual(await takeGrant(), grant, line);
  }
  for (const [line, reason] of [['n use yarn', 'use yarn'], ['no, not now', 'not now'], ['deny: later', 'later'], ['no need for it', 'no need for it'], ['No!', null]]) {
    const { error } = await answer('touch never', line);
    assert.ok(error.includes(reason ?? 'denied'), error);
    assert.equal((await world.audit('limit=1'))[0].answer_reason, reason);
  }
  await terminal.shows(/denied by the operator\) +"use yarn"/);

  const call = ask('touch never && mkdir never');
  await terminal.shows(/mkdir never[^]*Allow/);
  assert.equal((await terminal.screen()).split('│ touch never && mkdir never')[1].match(/it is watched/g).length, 1);
  await terminal.press('yes please', 'Enter');
  await terminal.shows(/a exact +allow it, and from now on only this very call[^]*Allow/);
  await terminal.press('a for 2x', 'Enter');
  await terminal.shows(/a for 2x\nThat is not an answer.*\n +y +allow it once[^]*Allow/);
  await terminal.press('-l', `n ${'x'.repeat(2040)}y\r`);
  await terminal.shows(/2,?000[^]*Allow/);
  await terminal.press('n', 'Enter');
  assert.equal((await call).status, 403);
  assert.ok(!fs.existsSync(`${agent.root}/never`));
});

test('the same answers as flags', async (t) => {
  const { world, ask, takeGrant } = await askingWorld(t);
  const answer = async (command, ...flags) => {
    const call = ask('touch x');
    const { code, stderr } = await world.cli([command, (await world.approval()).id, ...flags]);
    assert.equal(code, 0, stderr);
    return (await call).body;
  };
  for (const [flags, grant, row] of [
    [['--always'], ['exact', false, null], /your clients +\S+\/home\/app and its worktrees +never +exact/],
    [['--proposed', '--for', '7d'], ['action', false, 10_080], /worktrees +\d{4}-\d\d-\d\d [\d:]+ +action/],
    [['--everywhere', '--for=600'], ['exact', true, 10], /your clients +everywhere +\d{4}-/],
  ]) {
    await answer('approve', ...flags);
    assert.match((await world.cli(['grants'])).stdout, row);
    assert.deepEqual(await takeGrant(), grant);
  }

  const call = ask('touch x');
  const { id } = await world.approval();
  assert.match((await world.cli(['approvals'])).stdout, /--reason TEXT[^]*--proposed[^]*--always[^]*--everywhere[^]*--for 2h/);
  for (const flags of [['--proposed', '--prefix', 'touch'], ...['0', '-1h', '2x', '2 h', '1e3', '367d', 'h', '1.2.3'].map((time) => [`--for=${time}`])])
    assert.equal((await world.cli(['approve', id, ...flags])).code, 2, flags.join(' '));
  await world.cli(['deny', id, '--reason', 'use \x1b[2J yarn']);
  assert.match((await call).body.error, /yarn/);
  assert.match((await world.cli(['audit'])).stdout, /denied by the operator\) +"use \\+x1b\[2J yarn"/);
});
