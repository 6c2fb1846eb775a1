// One line for a REPL costs one call, and under the default policy no question.
import { NEEDS_CONTAINMENT } from '../support/contained.js';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

const { terminalWorld } = await import('../support/terminal.js');
const { ROOT } = await import('../support/world.js');

test('input to a program', NEEDS_CONTAINMENT, async (t) => {
  const { world, agent, open } = await terminalWorld(t, { policy: fs.readFileSync(`${ROOT}/conf/policy.yaml`, 'utf8') });
  const terminal = await open();
  const say = (text, wait = 30) => terminal.tool('input', { text, wait });
  const refused = async (text) => {
    const [{ status }, card] = await Promise.all([terminal.call('input', { text }), world.answer('deny')]);
    assert.equal(status, 403);
    return card;
  };
  const interrupt = async () => assert.equal((await terminal.tool('input', { key: 'ctrl-c', wait: 30 })).state, 'idle');

  await t.test('with wait, it returns the answer as soon as the program waits again, or ends', async () => {
    await terminal.start('PYTHON_BASIC_REPL=1 python3 -q');
    await terminal.reaches('waiting');
    const first = await say('6 * 7\n');
    assert.deepEqual([first.output, first.state], ['6 * 7\n42\n>>> ', 'waiting']);
    assert.match((await say('import time; time.sleep(0.2); print("la" + "te")\n')).output, /late\n>>> $/);
    assert.match((await say('1 + 1\n2 + 2\n')).output, /^1 \+ 1\n[^]*\b4\n>>> $/);
    assert.equal((await say('time.sleep(60)\n', 0.05)).state, 'running');
    assert.match((await terminal.tool('input', { key: 'ctrl-c', wait: 30 })).output, /KeyboardInterrupt\n>>> $/);
    const last = await say('exit(3)\n');
    assert.deepEqual([last.state, last.exit_code], ['idle', 3]);
  });

  await t.test('a program with an event loop, and a script that asks, take it straight after their start', async () => {
    await terminal.start('node');
    assert.match((await say('6 * 7\n')).output, /\n42\n/);
    assert.equal((await terminal.tool('input', { key: 'ctrl-d', wait: 30 })).state, 'idle');
    world.file(`${agent.root}/ask.sh`, 'read -r name; echo "hello $name"; read -r');
    await terminal.start('bash -e ask.sh');
    assert.match((await say('you\n')).output, /hello you\n/);
    assert.equal(await terminal.tool('input', { key: 'enter' }), 'Sent');
    await terminal.reaches('idle');
    assert.deepEqual(await world.audit('verdict=confirm'), []);
  });

  await t.test("it asks where it would reach a shell's prompt, past the rules", async () => {
    for (const shell of ['sh', 'bash --norc -o emacs -i']) {
      await terminal.start(shell);
      assert.match((await refused('touch typed\n')).level_note, /run contained/);
      assert.equal((await terminal.tool('input', { key: 'ctrl-d', wait: 30 })).state, 'idle');
    }
    assert.ok(!fs.existsSync(`${agent.root}/typed`));
  });

  await t.test('it asks where the program has your keys', async () => {
    await Promise.all([terminal.tool('exec', { command: 'cat', contained: false }), world.answer('once')]);
    await terminal.reaches('waiting');
    assert.match((await refused('hello\n')).level_note, /your keys/);
    await interrupt();
  });
});
