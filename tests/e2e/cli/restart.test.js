// What is started again, or found running, has the name and the settings that people expect.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

import { ALLOW_ALL, PROGRAM, newWorld } from '../support/world.js';

const NO_WRITES = "rules:\n- {match: {tool: agent_write_file}, action: deny, reason: no writes}\n- {match: {tool: '.*'}, action: allow}\n";

/** A world whose detached processes are stopped too. */
async function detachingWorld(t) {
  const world = await newWorld();
  const clients = [];
  t.after(async () => {
    await Promise.all(clients.map((client) => client.close()));
    await world.cli(['stop']);
    await world.close();
  });
  async function connect(...args) {
    const client = new Client({ name: 'test', version: '1' });
    clients.push(client);
    await client.connect(new StdioClientTransport({ command: PROGRAM, args: ['mcp', ...args], env: world.env, stderr: 'ignore' }));
    return async () => (await client.callTool({ name: 'agent_write_file', arguments: { path: 'a', content: 'x' } })).content[0].text;
  }
  return { world, connect, root: world.folder('home/app') };
}

const workspaces = async (world) => (await world.http('GET', '/api/workspaces')).body.workspaces;
const names = async (world) => Object.fromEntries((await workspaces(world)).map(({ name, root }) => [path.relative(world.home, root), name]));

test('a hub and an agent that a client starts again have the settings of those they replace', async (t) => {
  const { world, connect, root } = await detachingWorld(t);
  const hub = await world.hub({ policy: NO_WRITES });
  const agent = await world.agent('app', { args: ['--name', 'prod', '--sandbox', 'off'] });
  const before = (await workspaces(world))[0].status.sandbox;
  const write = await connect(root);

  await agent.stop();
  await hub.stop('SIGKILL');
  assert.match(await write(), /no writes/);
  const [after] = await workspaces(world);
  assert.equal(after.name, 'prod');
  assert.notDeepEqual(after.status.sandbox, before);

  await world.cli(['stop']);
  fs.rmSync(path.join(world.dir, 'policy.yaml'));
  assert.match(await write(), /did not start.*policy\.yaml/);
  assert.ok(!fs.existsSync(path.join(root, 'a')));

  await world.cli(['stop']);
  fs.rmSync(world.state, { recursive: true });
  assert.match(await write(), /settings were lost/);

  assert.equal((await world.cli(['up', '--detach', root])).code, 0);
  await world.cli(['stop']);
  assert.match(await write(), /"success":true/);
});

test('a client without the person’s XDG_CONFIG_HOME starts the hub on the same policy', async (t) => {
  const { world, connect, root } = await detachingWorld(t);
  world.file('home/elsewhere/signalbox/policy.yaml', NO_WRITES);
  await (await world.hub({ env: { XDG_CONFIG_HOME: path.join(world.home, 'elsewhere') } })).stop();
  assert.match(await (await connect(root))(), /no writes/);
});

test('up refuses what the running agent of a folder would not obey', async (t) => {
  const { world, root } = await detachingWorld(t);
  const up = (...flags) => world.cli(['up', '--detach', root, ...flags]);
  const running = ['--sandbox', 'off', '--model-url', `${world.url}/one`];
  assert.equal((await up(...running)).code, 0);

  for (const [flags, flag] of [
    [['--sandbox', 'on'], '--sandbox'],
    [['--model-url', `${world.url}/two`], '--model-url'],
    [['--name', 'other'], '--name'],
    [['--config', world.file('strict.yaml', 'sandbox: on\n')], '--sandbox'],
  ]) {
    const { code, stdout, stderr } = await up(...flags);
    assert.deepEqual([code, stdout], [1, ''], flag);
    assert.match(stderr, new RegExp(`already served .* ${flag} would not apply; .*signalbox stop`));
  }
  assert.match((await world.cli(['up', root, '--sandbox', 'on'])).stderr, /--sandbox would not apply/);
  assert.match((await up('--config', world.file('guarded.yaml', 'require_token: true\n'))).stderr, /--require-token does not apply/);
  for (const flags of [[], running, ['--name', 'app']]) assert.equal((await up(...flags)).code, 0);

  const afterEdit = (text) => world.file('home/.config/signalbox/signalbox.yaml', text) && up();
  assert.match((await afterEdit('require_token: true\n')).stderr, /--require-token does not apply/);
  assert.match((await afterEdit('model: other\n')).stderr, /--model would not apply/);
  assert.match((await afterEdit('sandbox: on\n')).stderr, /--sandbox would not apply/);
  assert.equal((await afterEdit(`model_url: ${world.url}/two\nmcp_servers: {}\n`)).code, 0, 'a flag beats the file');
});

test('a name stays with its folder, until that is gone or the name is chosen for another', async (t) => {
  const world = await newWorld(t);
  let hub = await world.hub({ policy: ALLOW_ALL });
  async function serve(...folders) {
    const agents = [];
    for (const [folder, ...args] of folders.map((words) => words.split(' '))) agents.push(await world.agent(folder, { args }));
    const served = await names(world);
    for (const agent of agents) await agent.stop();
    return served;
  }
  const first = { 'shop/api': 'api', 'blog/api': 'blog-api' };

  assert.deepEqual(await serve('shop/api', 'blog/api'), first);
  await hub.stop();
  hub = await world.hub({ policy: ALLOW_ALL });
  assert.deepEqual(await serve('blog/api', 'shop/api'), first);

  fs.renameSync(path.join(world.home, 'shop'), path.join(world.home, 'store'));
  assert.deepEqual(await serve('blog/api', 'store/api'), { 'store/api': 'api', 'blog/api': 'blog-api' });
  assert.deepEqual(await serve('blog/api --name api'), { 'blog/api': 'api' });
  assert.deepEqual(await serve('store/api'), { 'store/api': 'store-api' });
  await hub.stop();
});
