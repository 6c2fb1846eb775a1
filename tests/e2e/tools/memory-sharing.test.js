import assert from 'node:assert/strict';
import test from 'node:test';
import { addToken } from '../support/chat.js';
import { newWorkspace } from '../support/tools.js';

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
});
