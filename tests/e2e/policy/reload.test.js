// Loading a policy, and the reasons that it gives.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const explain = async (world, command) => (await world.operator('POST', '/api/policy/explain', { tool: 'terminal_exec', arguments: { command } })).body;

test('calls go on while a policy is being read, and reloads take effect in their order', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  await world.agent('app');
  const file = path.join(world.dir, 'policy.yaml');
  const rules = Array.from({ length: 2000 }, (_, n) => `- {match: {command: '^tool${n} '}, action: deny, examples: ['tool${n} a', 'tool${n} b']}\n`);
  world.file(file, `rules:\n${rules.join('')}- {match: {tool: '.*'}, action: allow}\n`);

  let reloaded;
  const reload = world.operator('POST', '/api/policy/reload', {}).then((reply) => (reloaded = reply));
  let answered = 0;
  await until(async () => {
    for (let i = 0; i < 5 && !reloaded; i++, answered++) await world.tool('app', 'terminal_list');
    return reloaded || answered >= 10;
  });
  assert.equal(reloaded, undefined, `only ${answered} calls were answered meanwhile`);
  fs.writeFileSync(`${file}.new`, "rules:\n- {match: {tool: '.*'}, action: confirm}\n");
  fs.renameSync(`${file}.new`, file);
  assert.equal((await world.operator('POST', '/api/policy/reload', {})).status, 200);
  assert.equal((await reload).body.policies[0].rules, 2001);
  assert.equal((await explain(world, 'tool7 a')).verdict, 'confirm');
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
