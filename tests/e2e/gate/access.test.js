import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { connect } from '../support/mcp.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { NEEDS_ANY_LANDLOCK } from '../support/sandbox.js';
import { ALLOW_ALL, PROGRAM, freePort, newWorld, until } from '../support/world.js';

const OPERATOR_ROUTES = [
  ['GET', '/api/approvals'], ['POST', '/api/approvals/x'], ['GET', '/api/grants'], ['DELETE', '/api/grants/1'],
  ['GET', '/api/audit'], ['GET', '/api/events'], ['GET', '/api/tokens'], ['POST', '/api/tokens'],
  ['DELETE', '/api/tokens/x'], ['POST', '/api/policy/reload'], ['GET', '/api/workspaces/mine/terminals/t/output'],
  ['POST', '/api/workspaces/mine/terminals/t/input'], ['POST', '/api/workspaces/mine/terminals/t/size'],
];

async function addToken(world, ...args) {
  const { code, stdout, stderr } = await world.cli(['token', 'add', ...args]);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^\S+\n$/);
  return stdout.trim();
}

async function curlStatus(world, args, options) {
  return Number((await world.spawn('curl', ['-s', '-o', '/dev/null', '-w', '%{http_code}', ...args], options).result()).stdout);
}

async function withRemote(t, options) {
  const world = await newWorld(t);
  const port = await freePort();
  await world.hub({ policy: TRAFFIC_LIGHTS, args: ['--remote', `127.0.0.1:${port}`], ...options });
  return { world, remote: `http://127.0.0.1:${port}` };
}

test('a foreign Origin or Host is refused', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const status = (header, route = '/api/health') => curlStatus(world, ['-H', header, world.url + route]);
  for (const origin of ['https://site.example', 'null', 'http://localhost:1', `http://localhost.site.example:${world.port}`]) {
    for (const route of ['/api/health', '/mcp']) assert.equal(await status(`Origin: ${origin}`, route), 403, origin);
  }
  for (const host of ['site.example', `127.0.0.1.site.example:${world.port}`, 'localhost@site.example', 'site.example@localhost']) {
    assert.equal(await status(`Host: ${host}`), 403, host);
  }
  for (const own of [`Origin: ${world.url}`, `Host: LOCALHOST:${world.port}`, `Host: [::1]:${world.port}`]) assert.equal(await status(own), 200, own);
  assert.equal(await status('X-Forwarded-For: 192.0.2.1'), 401);
});

test("only the operator reaches the operator's routes, and a wrong token reaches nothing", async (t) => {
  const world = await newWorld(t);
  await world.hub();
  assert.equal(fs.statSync(`${world.state}/operator.token`).mode & 0o777, 0o600);
  assert.equal(fs.statSync(world.state).mode & 0o777, 0o700);
  const token = await addToken(world, 'bot', '--agent');
  for (const [method, route] of OPERATOR_ROUTES) {
    assert.equal((await world.http(method, route)).status, 401, route);
    assert.equal((await world.http(method, route, undefined, { token })).status, 403, route);
  }
  for (const authorization of ['Bearer wrong', `Bearer ${token}x`, 'Bearer ', `Basic ${token}`]) {
    const { status, body } = await world.http('GET', '/api/health', undefined, { headers: { authorization } });
    assert.deepEqual([status, body.code], [401, 'unauthorized']);
  }
  for (const file of ['hub.db', 'hub.db-wal']) assert.ok(!fs.readFileSync(`${world.state}/${file}`).includes(token));
});

test("another user's process needs a token", { skip: process.getuid() !== 0 && 'needs root to become another user' }, async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const nobody = { uid: 65534, gid: 65534, cwd: '/' };
  assert.equal(await curlStatus(world, [`${world.url}/api/health`], nobody), 401);
  assert.equal(await curlStatus(world, [`http://[::ffff:127.0.0.1]:${world.port}/api/health`], nobody), 401);
  assert.equal(await curlStatus(world, ['-H', `Authorization: Bearer ${await addToken(world, 'guest')}`, `${world.url}/api/health`], nobody), 200);
});

test('a scoped token gains nothing by any route, or by being left out', async (t) => {
  const { world, remote } = await withRemote(t);
  const mine = await extension(t, world, 'mine', () => []);
  const hidden = await extension(t, world, 'hidden');
  const token = await addToken(world, 'bot', '--workspace', 'mi*', '--agent');

  for (const url of [world.url, remote]) {
    const as = (method, route, body) => world.http(method, route, body, { token, url });
    assert.equal((await as('POST', '/api/workspaces/mine/tools/terminal_list')).status, 200);
    for (const route of ['/api/workspaces', '/workspaces', '/api/health', '/health', '/api/status']) {
      const listing = JSON.stringify((await as('GET', route)).body);
      assert.ok(listing.includes('mine') && !listing.includes('hidden'), route);
    }
    const refusals = [
      await as('POST', '/api/workspaces/hidden/tools/terminal_list'),
      await as('POST', '/api/workspaces/mine/tools/terminal_list', { workspace: 'hidden' }),
      await as('POST', '/api/policy/explain', { tool: 'terminal_list', workspace: 'hidden' }),
      await as('POST', '/api/policy/explain', { tool: 'terminal_list', caller: 'local' }),
      await as('POST', '/api/heartbeat', { workspace: 'hidden' }),
      await as('POST', '/api/unregister', { workspace: 'hidden' }),
      await as('POST', '/api/unregister', { workspace: 'mine' }),
      await as('POST', '/api/register', { workspace: 'hidden', extension_url: hidden.url }),
      await as('POST', '/api/register', { workspace: 'mirror', extension_url: hidden.url }),
      await as('POST', '/api/register', { workspace: 'mine', extension_url: mine.url }),
    ];
    assert.deepEqual(refusals.map(({ status }) => status), [404, 400, 404, 403, 404, 404, 403, 403, 403, 409]);
    assert.doesNotMatch((await as('POST', '/api/workspaces/nosuch/tools/terminal_list')).body.error, /hidden/);

    const mcp = await connect(t, world, { token, url });
    assert.deepEqual((await mcp.tool('workspace_list')).map(({ name }) => name), ['mine']);
    assert.ok((await mcp.call('terminal_list', { workspace: 'hidden' })).isError);
    assert.ok((await (await connect(t, world, { token, url, route: '/mcp?workspace=hidden' })).call('terminal_list')).isError);
  }
  assert.deepEqual(hidden.calls, []);

  for (const [method, route] of [['GET', '/api/health'], ['POST', '/mcp'], ['POST', '/register'], ['GET', '/'], ...OPERATOR_ROUTES]) {
    assert.equal((await world.http(method, route, undefined, { url: remote })).status, 401, route);
  }
});

test('tokens are listed, limited to their role, and revoked with all that they had', async (t) => {
  const { world } = await withRemote(t);
  await extension(t, world, 'x');
  const token = await addToken(world, 'bot');
  const backend = await addToken(world, 'proxied', '--backend', 'vscode');
  assert.match((await world.cli(['token', 'list'])).stdout, /bot .*\n.*proxied .* vscode/);
  assert.match((await world.cli(['token', 'add', 'bot'])).stderr, /exists/);
  assert.match((await world.cli(['token', 'add', 'operator'])).stderr, /reserved/);
  assert.equal((await world.operator('POST', '/api/tokens', { name: 'typo', workspaces: 'x' })).status, 400);
  assert.equal((await world.http('POST', '/api/register', { workspace: 'y', extension_url: 'http://127.0.0.1:9' }, { token })).status, 403);
  for (const route of ['/mcp', '/api/workspaces/x/tools/terminal_list']) assert.equal((await world.http('POST', route, {}, { token: backend })).status, 403);

  const exec = (command) => world.call('x', 'terminal_exec', { terminal_id: 't', command }, { token });
  await Promise.all([exec('touch a'), world.answer('always')]);
  const held = exec('touch b');
  assert.equal((await world.approval()).caller, 'bot');
  assert.equal((await world.cli(['token', 'revoke', 'bot'])).code, 0);
  assert.match((await held).body.error, /revoked/);
  assert.match((await exec('ls')).body.error, /wrong or has been revoked/);
  assert.deepEqual((await world.operator('GET', '/api/grants')).body.grants, []);
});

test('a remote agent registers with a token, which its commands do not inherit', NEEDS_ANY_LANDLOCK, async (t) => {
  const { world, remote } = await withRemote(t, { policy: ALLOW_ALL });
  const token = await addToken(world, 'laptop', '--agent');
  const args = ['--hub', remote, '--state-dir', world.folder('elsewhere')];
  assert.match((await world.cli(['agent', world.folder('home/far'), ...args])).stderr, /needs a token/);

  await world.agent('far', { args, env: { SIGNALBOX_TOKEN: token } });
  const terminal_id = await world.tool('far', 'terminal_create');
  const command = "env; cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep -a SIGNALBOX_";
  const { output } = await world.tool('far', 'terminal_exec', { terminal_id, command, wait: 20, max_bytes: 1 << 20 });
  assert.match(output, /^HOME=/m);
  assert.ok(!output.includes(token));

  await world.cli(['token', 'revoke', 'laptop']);
  assert.deepEqual((await world.http('GET', '/api/health')).body.workspaces, []);
});

test("with require_token, local callers need one, and the user's own commands still work", async (t) => {
  const world = await newWorld(t);
  world.file('home/.config/signalbox/signalbox.yaml', 'require_token: true\n');
  await world.hub();
  await world.agent('a');
  assert.match((await world.call('a', 'terminal_list')).body.error, /require_token.*Bearer.*--token-file/);
  assert.equal((await world.cli(['run', 'a', '--', 'echo', 'hi'])).stdout, 'hi\n');
});

test("the operator's token is not sent to another program on the hub's port", async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const stranger = await newWorld(t);
  await stranger.hub();
  // With our token attached, the stranger would answer 401.
  assert.equal((await world.cli(['status', '--hub', stranger.url])).code, 0);
  assert.match((await world.cli(['approvals', '--hub', stranger.url])).stderr, /does not use the state folder.*--remote address/);
});

test('an allowed command cannot walk around the gate', NEEDS_ANY_LANDLOCK, async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS });
  const agent = await world.agent('a');
  const [{ url }] = (await world.http('GET', '/api/workspaces')).body.workspaces;
  const terminal_id = await world.tool('a', 'terminal_create');
  const exec = (command) => world.tool('a', 'terminal_exec', { terminal_id, command, wait: 20 });
  const post = async (target, body) => (await exec(`curl -s -o /dev/null -w '%{http_code}' ${target} -d '${JSON.stringify(body)}'`)).output.trim();
  const held = world.call('a', 'terminal_exec', { terminal_id, command: 'touch marker' });
  const { id } = await world.approval();

  for (const file of [`${world.state}/operator.token`, `${world.state}/hub.db`, `/proc/${hub.pid}/environ`, `/proc/${agent.pid}/maps`]) {
    assert.notEqual((await exec(`cat ${file} > /dev/null`)).exit_code, 0, file);
  }
  const policy = `${world.dir}/policy.yaml`;
  for (const command of [`echo >> ${policy}`, `mv ${policy} .`, `sed -i s/deny/allow/ ${policy}`, 'mkdir -p ~/.config/signalbox && echo > ~/.config/signalbox/policy.yaml']) {
    assert.notEqual((await exec(command)).exit_code, 0, command);
  }
  assert.equal(fs.readFileSync(policy, 'utf8'), TRAFFIC_LIGHTS);

  assert.equal((await exec(`${PROGRAM} approve ${id} --hub ${world.url}`)).exit_code, 1);
  assert.equal(await post(`${world.url}/api/approvals/${id}`, { decision: 'once' }), '401');
  for (const route of ['/execute', '/operator', '/inspect']) assert.equal(await post(url + route, { tool: 'terminal_list', arguments: {} }), '401');
  for (const route of ['/api/unregister', '/unregister', '/api/heartbeat']) assert.equal(await post(world.url + route, { workspace: 'a' }), '403');
  for (const extension_url of [url, 'http://127.0.0.1:9']) assert.equal(await post(`${world.url}/api/register`, { workspace: 'a', extension_url }), '409');

  // Under another name, the hub sends the newcomer's secret, which the agent does not take.
  assert.equal(await post(`${world.url}/api/register`, { workspace: 'alias', extension_url: url, secret: 'guess' }), '200');
  assert.notEqual((await world.call('alias', 'terminal_list')).status, 200);

  assert.equal((await world.approval()).id, id);
  await Promise.all([world.answer('deny'), held]);
  await until(async () => (await exec('ls')).output === '');
});
