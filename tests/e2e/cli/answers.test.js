// Which lines answer an approval, typed on a real terminal.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { calls, newChatWorld } from '../support/model.js';
import { onTerminal } from '../support/tmux.js';
import { PROGRAM } from '../support/world.js';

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
  model.script(run('touch made'), 'Understood.');
  const terminal = await onTerminal(world, [PROGRAM, 'chat', 'app']);
  await terminal.shows(/^›/m);
  await terminal.press('go', 'Enter');
  await terminal.shows(/allow\?/);

  const sentences = ['a better way is to ask', 'no, use yarn', 'no use yarn', 'yes but later', 'always use tabs', 'a touch more care', 'a tou', 'once more'];
  for (const sentence of sentences) {
    await terminal.press(sentence, 'Enter');
    await terminal.shows(new RegExp(`↳ steering: ${sentence}\\n[^]*allow\\?`));
  }
  await terminal.press('Deny', 'Enter');
  await terminal.shows(/Understood\./);
  const sent = JSON.stringify(model.requests[1].messages);
  assert.deepEqual(sentences.filter((sentence) => !sent.includes(sentence)), []);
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
