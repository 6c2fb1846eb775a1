import assert from 'node:assert/strict';
import test from 'node:test';
import { addToken } from '../support/chat.js';
import { newWorkspace } from '../support/tools.js';
import { until } from '../support/world.js';

test('memory that agents and callers share', async (t) => {
  const { world, ok } = await newWorkspace(t);
  await ok('agent_memory_save', { key: 'shared', value: 'hush', scope: 'global' });

  await t.test('a token for one workspace reaches no global memory', async () => {
    const token = await addToken(world, 'ci', '--workspace', 'app');
    const call = (tool, args) => world.call('app', `agent_memory_${tool}`, args, { token });
    const key = 'shared';
    for (const [tool, args] of Object.entries({ load: { key }, delete: { key }, save: { key, value: 'x' }, list: {}, search: { query: key } })) {
      assert.equal((await call(tool, { ...args, scope: 'global' })).status, 403, tool);
    }
    for (const tool of ['load', 'delete']) assert.match((await call(tool, { key })).body.error, /closed to this token/);
    assert.equal((await call('list', {})).body.result.count, 0);
    assert.equal((await call('search', { query: 'hush' })).body.result.count, 0);

    assert.equal((await call('save', { key, value: 'own', overwrite: false })).status, 200);
    assert.equal((await call('load', { key })).body.result.value, 'own');
    assert.equal((await call('delete', { key })).status, 200);
    assert.equal((await ok('agent_memory_load', { key })).value, 'hush');
  });

  await t.test('a save that waits for a stopped writer holds up no other call', async () => {
    const hold = 'import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute("BEGIN IMMEDIATE"); print("held"); sys.stdin.read()';
    const writer = world.spawn('python3', ['-uc', hold, `${world.state}/memory.db`], { input: null });
    await writer.says(/held/);
    const saving = world.call('app', 'agent_memory_save', { key: 'later', value: 'x' });
    await until(async () => (await world.audit())[0].tool === 'agent_memory_save');
    assert.equal((await ok('agent_memory_load', { key: 'shared' })).value, 'hush');
    writer.child.stdin.end();
    assert.equal((await saving).status, 200);
  });
});
