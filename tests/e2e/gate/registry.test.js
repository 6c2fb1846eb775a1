import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { connect } from '../support/mcp.js';
import { ALLOW_ALL, freePort, newWorld, until } from '../support/world.js';

const names = async (world) => (await world.http('GET', '/api/health')).body.workspaces;

test('an editor extension registers, beats and unregisters, with and without /api', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  for (const prefix of ['/api', '']) {
    const workspace = 'app [Dev Container: Ünï/x]';
    const registered = await world.http('POST', `${prefix}/register`, { workspace, extension_url: 'http://localhost:9', metadata: {} });
    assert.deepEqual(registered.body, { status: 'registered', workspace, endpoint: '/' });
    assert.deepEqual((await world.http('POST', `${prefix}/heartbeat`, { workspace })).body, { status: 'ok' });
    assert.deepEqual((await world.http('GET', `${prefix}/health`)).body, { status: 'ok', extensions_count: 1, workspaces: [workspace] });

    const [listed] = (await world.http('GET', `${prefix}/workspaces`)).body.workspaces;
    assert.equal(listed.name, workspace);
    assert.equal(listed.url, 'http://localhost:9');
    assert.match(String(listed.last_heartbeat_seconds_ago), /^\d+(\.\d)?$/);
    assert.ok(Math.abs(Date.parse(listed.registered_at) - Date.now()) < 60_000);

    assert.equal((await world.http('POST', `${prefix}/unregister`, { workspace })).status, 200);
    assert.deepEqual(await names(world), []);
  }
});

test("an extension's three kinds of result, and its failures, reach an MCP client", async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  const results = { terminal_create: 'k3j2', terminal_read: { output: 'a\0b', next_index: 0 }, terminal_list: [], terminal_kill: 'Error: Terminal not found' };
  const { calls } = await extension(t, world, 'a/b c', ({ tool }) => results[tool]);
  const mcp = await connect(t, world);
  const workspace = 'a/b c';

  assert.equal(await mcp.tool('terminal_create', { workspace, name: 'Build' }), 'k3j2');
  assert.deepEqual(await mcp.tool('terminal_read', { workspace, terminal_id: 'k3j2' }), results.terminal_read);
  assert.deepEqual(await world.tool(workspace, 'terminal_list'), []);
  assert.deepEqual(await mcp.call('terminal_kill', { workspace, terminal_id: 'x' }), { text: 'Error: Terminal not found', isError: true });
  assert.deepEqual(calls.slice(0, 2), [
    { tool: 'terminal_create', arguments: { name: 'Build', cwd: '' } },
    { tool: 'terminal_read', arguments: { terminal_id: 'k3j2', since_index: 0 } },
  ]);
});

test('wrong registrations are refused with their cause', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const url = 'http://127.0.0.1:9';
  const cases = [
    ['{"workspace":', 400, /invalid JSON at line 1/],
    ['[]', 400, /must be a JSON object/],
    [{ workspace: 'a' }, 400, /^Missing required fields: workspace, extension_url$/],
    [{ workspace: 7, extension_url: url }, 400, /Missing required/],
    [{ workspace: 'é'.repeat(101), extension_url: url }, 400, /200 bytes/],
    ...['a\nb', 'a\x1b[2J', 'a\u202eb'].map((workspace) => [{ workspace, extension_url: url }, 400, /printable/]),
    ...['file:///etc', 'ftp://127.0.0.1', '127.0.0.1:9'].map((bad) => [{ workspace: 'a', extension_url: bad }, 400, /http or https/]),
    ...[`${url}/x`, `${url}?`, `${url}#`, 'http://u:p@127.0.0.1:9'].map((bad) => [{ workspace: 'a', extension_url: bad }, 400, /origin/]),
    ...['localhost', '[::1]', '127.1', '0.0.0.0'].map((host) => [{ workspace: 'a', extension_url: `http://${host}:${world.port}` }, 400, /hub's own/]),
    [{ workspace: 'a', extension_url: 'http://agent.invalid' }, 403, /needs a token/],
    [{ workspace: 'a', extension_url: url, root: 'relative' }, 400, /absolute path/],
  ];
  for (const [body, status, cause] of cases) {
    const reply = await world.http('POST', '/api/register', body);
    assert.equal(reply.status, status, JSON.stringify(body));
    assert.match(reply.body.error, cause);
  }
  assert.equal((await world.http('POST', '/api/heartbeat', {})).body.error, 'Missing workspace');
  assert.deepEqual((await world.http('POST', '/api/heartbeat', { workspace: 'X' })).body, { error: "Workspace 'X' not registered", code: 'unknown_workspace' });
  assert.deepEqual(await names(world), []);
});

test('names match exactly, and the error lists up to 20', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  for (let i = 10; i < 35; i++) await world.http('POST', '/api/register', { workspace: `alpha${i}`, extension_url: 'http://127.0.0.1:9' });
  for (const name of ['lpha10', 'ALPHA10', 'alpha10 ']) {
    const { status, body } = await world.call(name, 'terminal_list');
    assert.deepEqual([status, body.code], [404, 'unknown_workspace']);
    assert.equal(body.error.split(';')[1].match(/"alpha\d+"/g).length, 20);
  }
});

test('a silent workspace leaves the listings, and its next heartbeat brings it back', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ args: ['--stale-after', '0.2'] });
  await extension(t, world, 'quiet', () => []);
  await until(async () => (await names(world)).length === 0);
  assert.match((await world.call('quiet', 'terminal_list')).body.error, /stopped sending heartbeats/);

  await hub.stop();
  await world.hub();
  assert.deepEqual(await names(world), []);
  await world.http('POST', '/api/heartbeat', { workspace: 'quiet' });
  assert.deepEqual(await world.tool('quiet', 'terminal_list'), []);
});

test("a restarted hub knows a workspace's last status before its next heartbeat", async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub();
  await extension(t, world, 'app', () => []);
  const status = { sandbox: { state: 'on' } };
  await world.http('POST', '/api/heartbeat', { workspace: 'app', status });
  await hub.stop('SIGKILL');
  await world.hub();
  assert.deepEqual((await world.operator('GET', '/api/workspaces')).body.workspaces[0].status, status);
});

test('a name is taken only from a holder that no longer accepts connections', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const first = await extension(t, world, 'app', () => 'first');
  const second = await extension(t, world, null, () => 'second');
  const register = (url) => world.http('POST', '/api/register', { workspace: 'app', extension_url: url });

  assert.equal((await register(first.url)).status, 200);
  const refused = await register(second.url);
  assert.deepEqual([refused.status, refused.body.code], [409, 'name_taken']);
  assert.equal(await world.tool('app', 'terminal_list'), 'first');
  assert.deepEqual(first.calls.map(({ tool }) => tool), ['terminal_list']);

  await first.close();
  assert.equal((await register(second.url)).status, 200);
  assert.equal(await world.tool('app', 'terminal_list'), 'second');
});

test('a holder that goes while it is asked loses its name, and one that only hangs up keeps it', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  let dying = false;
  const holder = net.createServer((socket) => {
    if (dying) holder.close();
    socket.destroy();
  });
  t.after(() => holder.close());
  await once(holder.listen(0, '127.0.0.1'), 'listening');
  const register = (port) => world.http('POST', '/api/register', { workspace: 'app', extension_url: `http://127.0.0.1:${port}` });

  assert.equal((await register(holder.address().port)).status, 200);
  assert.equal((await register(await freePort())).status, 409);
  dying = true;
  assert.equal((await register(await freePort())).status, 200);
});

test("an agent qualifies its folder's name, but not one that was given", async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const { root } = await world.agent('work/app');
  await world.agent('play/app');
  assert.deepEqual(await names(world), ['app', 'play-app']);

  const named = await world.cli(['agent', world.folder('home/other'), '--name', 'app']);
  assert.equal(named.code, 1);
  assert.match(named.stderr, /"app" is taken by .*work\/app.*--name/);
  const twice = await world.cli(['agent', root]);
  assert.equal(twice.code, 1);
  assert.match(twice.stderr, /already served as "app"/);
});

test('an agent waits for a hub, returns to one that forgot it, and unregisters when it stops', async (t) => {
  const world = await newWorld(t);
  const agent = world.start(['agent', world.folder('home/a'), '--heartbeat', '0.1']);
  await agent.says(/no hub at .* trying again/);
  const hub = await world.hub();
  await until(async () => (await names(world)).includes('a'));

  await hub.stop();
  fs.rmSync(`${world.state}/hub.db`);
  await world.hub();
  await until(async () => (await names(world)).includes('a'));
  assert.deepEqual(await world.tool('a', 'terminal_list'), []);

  assert.equal(await agent.stop(), 0);
  assert.deepEqual(await names(world), []);
});

test('a killed agent is succeeded at once, on the same port too', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const args = ['--port', String(await freePort())];
  await (await world.agent('a', { args })).stop('SIGKILL');
  await (await world.agent('a', { args })).stop('SIGKILL');
  await world.agent('a');
  assert.deepEqual(await names(world), ['a']);
  assert.deepEqual(await world.tool('a', 'terminal_list'), []);
});
