// Where the supervisor cannot work, the default policy asks as it did without containment.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

const SYSTEMS = {
  listener: /another program already supervises/,
  ptrace: /ptrace_scope/,
  landlock: /no sandbox/,
};

test('without containment, only known readers run unasked', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { policy: null });
  for (const [without, cause] of Object.entries(SYSTEMS)) {
    await t.test(`a system that lacks: ${without}`, async () => {
      world.file(`home/${without}/build.sh`, 'touch built\n');
      const agent = await serveContained(world, world.folder(`home/${without}`), { without });
      assert.equal(await agent.succeeds('ls | wc -l'), '1\n');
      const terminal_id = await world.tool(agent.name, 'terminal_create');
      for (const [tool, more] of [['agent_execute_command'], ['terminal_exec', { terminal_id }]]) {
        const [{ status }] = await Promise.all([world.call(agent.name, tool, { command: 'sh build.sh', ...more }), world.answer('deny')]);
        assert.equal(status, 403);
      }
      assert.ok(!fs.existsSync(`${agent.root}/built`));
      await Promise.all([agent.succeeds('sh build.sh'), world.answer('once')]);
      assert.ok(fs.existsSync(`${agent.root}/built`));
      for (const command of ['status', 'doctor']) assert.match((await world.cli([command])).stdout, cause, command);
      await agent.stop();
    });
  }

  await t.test('a system that has it all', async () => {
    world.file('home/whole/build.sh', 'touch built\n');
    const agent = await serveContained(world, world.folder('home/whole'));
    await agent.succeeds('sh build.sh && ls built');
  });
});
