import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { newWorkspace } from '../support/tools.js';
import { until } from '../support/world.js';

test('nothing runs while the served folder is gone', async (t) => {
  const { world, root, ok, get } = await newWorkspace(t, { policy: null });
  const moved = `${root}-moved`;
  const terminal_id = await world.tool('app', 'terminal_create');
  const statusSaysGone = async () => /the folder is gone/.test((await world.cli(['status'])).stdout);

  async function assertRefused() {
    for (const [tool, args] of [
      ['agent_write_file', { path: 'a/b.txt', content: 'x' }],
      ['agent_write_file', { path: '.env', content: 'it would ask' }],
      ['agent_read_file', { path: 'kept' }],
      ['agent_search', {}],
      ['agent_execute_command', { command: 'ls' }],
      ['agent_memory_save', { key: 'k', value: 'v' }],
      ['terminal_create', {}],
      ['terminal_exec', { terminal_id, command: 'ls' }],
    ]) {
      const { status, body } = await world.call('app', tool, args);
      assert.match(body.error ?? '', /the folder is gone/, tool);
      assert.equal(status, 502);
    }
    assert.equal((await world.audit())[0].outcome, 'not_sent');
  }

  await t.test('renamed', async () => {
    fs.renameSync(root, moved);
    await until(statusSaysGone);
    await assertRefused();
    assert.ok(!fs.existsSync(root));
  });

  await t.test('put back', async () => {
    fs.renameSync(moved, root);
    await ok('agent_write_file', { path: 'kept', content: 'x' });
    assert.equal(get('kept'), 'x');
    await until(async () => !(await statusSaysGone()));
  });

  await t.test('moved with a folder above it', async () => {
    const above = world.folder('above');
    await world.agent('deep', { root: world.folder('above/middle/deep') });
    fs.renameSync(above, `${above}-moved`);
    await until(statusSaysGone, 'the status, ahead of the next heartbeat', 10_000);
    fs.renameSync(`${above}-moved`, above);
    await until(async () => !(await statusSaysGone()));
  });

  await t.test('deleted and made anew', async () => {
    fs.rmSync(root, { recursive: true });
    await until(statusSaysGone, 'the status, ahead of the next heartbeat', 10_000);
    fs.mkdirSync(root);
    await assertRefused();
    assert.deepEqual(fs.readdirSync(root), []);
    await until(statusSaysGone);
    assert.equal(await world.tool('app', 'terminal_kill', { terminal_id }), 'Killed');
  });
});
