import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { newWorkspace } from '../support/tools.js';

const [OLD, NEW] = ['a', 'b'].map((letter) => letter.repeat(2 << 20));

test('a write that is cut short', async (t) => {
  const workspace = await newWorkspace(t);
  const { world, ok, fails, put, get, at } = workspace;
  const run = path.join(world.state, 'run');
  let { agent } = workspace;

  /** Writes the file until the agent can be killed while `isUnderWay`. */
  async function killWhile(file, isUnderWay) {
    for (let round = 0; round < 30; round++) {
      put(file, OLD);
      let answered = false;
      const writing = world.call('app', 'agent_write_file', { path: file, content: NEW }).finally(() => (answered = true));
      while (!answered && !isUnderWay()) await new Promise(setImmediate);
      if (answered) continue;
      await agent.stop('SIGKILL');
      await writing;
      if (isUnderWay()) return;
      agent = await world.agent('app');
    }
    assert.fail('the write was never caught under way');
  }

  await t.test("the next start clears up after it, and deletes nothing of the user's", async () => {
    const other = await world.agent('other');
    const mine = path.basename(put('deep/.signalbox-0123456789ab', 'mine'));
    await killWhile('deep/big', () => fs.readdirSync(at('deep')).length > 2);
    await (await world.agent('held', { args: ['--grace', '60'] })).stop('SIGKILL');
    agent = await world.agent('app');
    assert.deepEqual(fs.readdirSync(at('deep')), [mine, 'big']);
    assert.ok(get('deep/big') === OLD);
    assert.deepEqual(fs.readdirSync(run).sort(), [`agent-${agent.pid}`, `agent-${other.pid}`, 'hub'].sort());
  });

  const isInPlace = () => fs.readdirSync(run).some((name) => name.endsWith('.file'));
  fs.linkSync(put('one', ''), at('two'));

  await t.test('a file that was half written in place is restored', async () => {
    await killWhile('one', isInPlace);
    put('one', NEW.slice(0, 4096) + OLD.slice(4096));
    agent = await world.agent('app');
    assert.ok(get('two') === OLD);
    assert.ok(!isInPlace());
  });

  await t.test('but not over what was saved since', async () => {
    await killWhile('one', isInPlace);
    put('one', 'mine');
    agent = await world.agent('app');
    assert.equal(get('two'), 'mine');
    const [, kept] = await agent.says(/what it held before is in (\S+)/);
    assert.ok(fs.readFileSync(kept, 'utf8') === OLD);
  });

  await t.test('running out of room changes nothing', async () => {
    put('plain', 'mine');
    await world.spawn('prlimit', [`--fsize=${1 << 20}:`, '--pid', String(agent.pid)]).result();
    for (const file of ['plain', 'one']) {
      for (const append of [false, true]) {
        await fails('agent_write_file', { path: file, content: NEW, append }, /it is unchanged/);
        assert.equal(get(file), 'mine');
      }
      await ok('agent_write_file', { path: file, content: 'small' });
    }
  });
});
