// What a token's caller starts is the hub's own user's process, and yet no local caller.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { ALLOW_ALL, newWorld, until } from '../support/world.js';

test('a command that a token started gains no rights by leaving the token out', async (t) => {
  const world = await newWorld(t);
  let hub = await world.hub({ policy: ALLOW_ALL });
  const { root } = await world.agent('app');
  await world.agent('payroll');
  const { token } = (await world.operator('POST', '/api/tokens', { name: 'ci', workspace: 'app' })).body;
  const list = `curl -s ${world.url}/api/workspaces`;
  const run = async (command, options) => (await world.tool('app', 'agent_execute_command', { command }, options)).stdout;
  const refused = /started with a token, needs a token/;

  assert.match(await run(list, { token }), refused);
  const own = await run(`${list} -H 'Authorization: Bearer ${token}'`, { token });
  assert.deepEqual(JSON.parse(own).workspaces.map(({ name }) => name), ['app']);

  const id = await world.tool('app', 'terminal_create', {}, { token });
  assert.match((await world.tool('app', 'terminal_exec', { terminal_id: id, command: list, wait: 20 }, { token })).output, refused);

  await run(`mkfifo go; (setsid env -i PATH="$PATH" sh -c 'cat go; ${list} >part; mv part late' >/dev/null 2>&1 &)`, { token });
  await hub.stop();
  hub = await world.hub({ policy: ALLOW_ALL });
  await fs.promises.writeFile(path.join(root, 'go'), '');
  await until(() => fs.existsSync(path.join(root, 'late')));
  assert.match(fs.readFileSync(path.join(root, 'late'), 'utf8'), refused);

  assert.match(await run(list), /payroll/);
  assert.match((await world.spawn('sh', ['-c', list]).result()).stdout, /payroll/);
  await hub.stop();
});
