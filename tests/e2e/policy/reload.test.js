// Loading a policy, and the reasons that it gives.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { ALLOW_ALL, newWorld } from '../support/world.js';

const explain = async (world, command) => (await world.operator('POST', '/api/policy/explain', { tool: 'terminal_exec', arguments: { command } })).body;

test('calls go on while a policy is being read, and reloads take effect in their order', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  await world.agent('app');
  const file = path.join(world.dir, 'policy.yaml');
  const reload = () => world.operator('POST', '/api/policy/reload', {});
  // A pipe makes the reading last for as long as the test needs.
  fs.rmSync(file);
  await world.spawn('mkfifo', [file]).result();
  const first = reload();
  const pipe = await fs.promises.open(file, 'w');
  fs.renameSync(world.file('next.yaml', "rules:\n- {match: {tool: '.*'}, action: confirm}\n"), file);
  const second = reload();
  try {
    await world.tool('app', 'terminal_list', {}, { signal: AbortSignal.timeout(30_000) });
  } finally {
    await pipe.writeFile('rules: []\n');
    await pipe.close();
  }
  assert.deepEqual([(await first).body.policies[0].rules, (await second).body.policies[0].rules], [0, 1]);
  assert.equal((await explain(world, 'ls')).verdict, 'confirm');
});

test('an allowed line gets the reason of the part that does more than read', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: "rules:\n- {match: {command: '^mkdir '}, action: allow, reason: mine}\n- {match: {read_only: true}, action: allow, reason: it only reads}\n" });
  for (const line of ['ls && mkdir out', 'mkdir out && ls', 'cd src && ls && mkdir out']) assert.equal((await explain(world, line)).reason, 'mine', line);
  assert.equal((await explain(world, 'cd src && ls')).reason, 'it only reads');
});

test('a rule that repeats a group matches a long message', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: "rules:\n- {match: {command: '^git commit (.|\\n)*$'}, action: allow}\n" });
  assert.equal((await explain(world, `git commit -m '${'word\n'.repeat(300)}'`)).verdict, 'allow');
});
