import assert from 'node:assert/strict';
import { test } from 'node:test';
import { follow } from '../support/events.js';
import { extension } from '../support/extension.js';
import { GENERATIONS, connect } from '../support/mcp.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { newWorld, until } from '../support/world.js';

const STATELESS = '2026-07-28';
const request = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
const exec = (id, command, more) => request(id, 'tools/call', { name: 'terminal_exec', arguments: { workspace: 'x', terminal_id: 't', command }, ...more });

async function setUp(t, args) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS, args });
  const { calls } = await extension(t, world, 'x', (message) => message.arguments.command ?? 'ok');
  const post = (body, headers, route = '/mcp') => world.http('POST', route, body, { headers });
  return { world, hub, calls, post };
}

test('the handshake answers each revision with itself, and others with the newest', async (t) => {
  const { post } = await setUp(t);
  const answers = { '2025-03-26': '2025-03-26', '2025-06-18': '2025-06-18', '2025-11-25': '2025-11-25', '2099-01-01': '2025-11-25' };
  for (const [protocolVersion, expected] of Object.entries(answers)) {
    const { body } = await post(request(0, 'initialize', { protocolVersion, capabilities: {} }));
    assert.deepEqual([body.id, body.result.protocolVersion, body.result.serverInfo.name], [0, expected, 'signalbox']);
  }
  assert.equal((await post(request(1, 'ping'), { 'mcp-protocol-version': '1999-01-01' })).status, 400);
});

test("clients' habits are met", async (t) => {
  const { world, post } = await setUp(t);
  const initialized = await post({ jsonrpc: '2.0', method: 'notifications/initialized' });
  assert.deepEqual([initialized.status, initialized.body], [202, '']);
  assert.deepEqual((await post(request('a', 'ping'), { accept: '*/*', 'mcp-session-id': 'from-last-week' }, '/mcp/')).body, { jsonrpc: '2.0', id: 'a', result: {} });
  assert.equal((await post(request(1, 'resources/list'))).body.error.code, -32601);
  for (const method of ['GET', 'DELETE']) assert.equal((await world.http(method, '/mcp')).status, 405);
  for (const route of ['/.well-known/oauth-authorization-server', '/mcp/.well-known/openid-configuration']) {
    const { status, body } = await world.http('GET', route);
    assert.deepEqual([status, typeof body.error], [404, 'string']);
  }
  const sameId = await Promise.all(['echo 1', 'echo 2', 'echo 3'].map((command) => post(exec(1, command))));
  assert.deepEqual(sameId.map(({ body }) => body.result.content[0].text), ['echo 1', 'echo 2', 'echo 3']);
  assert.equal((await world.http('GET', '/api/health', undefined, { url: `http://[::1]:${world.port}` }).catch((error) => {
    // A machine without IPv6 cannot even try.
    assert.match(error.cause.code, /EADDRNOTAVAIL|ENETUNREACH|EAFNOSUPPORT/);
    return { status: 200 };
  })).status, 200);
});

test('malformed messages are JSON-RPC errors, and bad arguments are results', async (t) => {
  const { post, calls } = await setUp(t);
  for (const [body, code] of [['{', -32700], ['7', -32600], ['[]', -32600], [{ id: 1, method: 'ping' }, -32600], [request({}, 'ping'), -32600]]) {
    const reply = await post(body);
    assert.deepEqual([reply.status, reply.body.error.code], [400, code]);
  }
  assert.equal((await post(request(1, 'tools/call', { name: 'nope' }))).body.error.code, -32602);
  const { result } = (await post(request(1, 'tools/call', { name: 'terminal_list' }))).body;
  assert.equal(result.isError, true);
  assert.match(result.content[0].text, /missing argument "workspace"; the open ones are "x"/);
  assert.deepEqual(calls, []);
});

test('a batch is judged element by element', async (t) => {
  const { post, calls } = await setUp(t);
  const { body } = await post([exec(1, 'rm x'), { jsonrpc: '2.0', method: 'notifications/initialized' }, exec(2, 'ls'), 5]);
  const byId = Object.fromEntries(body.map((response) => [response.id, response]));
  assert.deepEqual([byId[1].result.isError, byId[2].result.isError, byId.null.error.code], [true, false, -32600]);
  assert.deepEqual(calls.map((call) => call.arguments.command), ['ls']);
});

test('the stateless revision is held to its rules', async (t) => {
  const { post, calls } = await setUp(t);
  const meta = (version = STATELESS) => ({ _meta: { 'io.modelcontextprotocol/protocolVersion': version, 'io.modelcontextprotocol/clientCapabilities': {} } });
  const headers = (method, more) => ({ 'mcp-protocol-version': STATELESS, 'mcp-method': method, ...more });

  const discovered = await post(request(1, 'server/discover', meta()), headers('server/discover'));
  assert.ok(discovered.body.result.supportedVersions.includes(STATELESS));
  assert.equal(discovered.headers.get('mcp-session-id'), null);
  const { resultType, ttlMs, cacheScope } = (await post(request(1, 'tools/list', meta()), headers('tools/list'))).body.result;
  assert.deepEqual([resultType, ttlMs, cacheScope], ['complete', 0, 'private']);

  const faults = [
    [request(1, 'tools/list', {}), headers('tools/list'), 400, -32602],
    [request(1, 'tools/list', meta()), { 'mcp-method': 'tools/list' }, 400, -32020],
    [request(1, 'tools/list', meta()), headers('tools/call'), 400, -32020],
    [exec(1, 'ls', meta()), headers('tools/call', { 'mcp-name': 'terminal_list' }), 400, -32020],
    [request(1, 'tools/list', meta('2030-01-01')), headers('tools/list', { 'mcp-protocol-version': '2030-01-01' }), 400, -32022],
    [request(1, 'ping', meta()), headers('ping'), 404, -32601],
    [request(1, 'initialize', meta()), headers('initialize'), 404, -32601],
  ];
  for (const [message, sent, status, code] of faults) {
    const reply = await post(message, sent);
    assert.deepEqual([reply.status, reply.body.error.code, reply.body.id], [status, code, 1]);
  }
  assert.deepEqual(calls, []);
  const wrapped = await post(exec(1, 'ls', meta()), headers('tools/call', { 'mcp-name': `=?base64?${btoa('terminal_exec')}?=` }));
  assert.equal(wrapped.body.result.content[0].text, 'ls');
});

test('schemas suit every client, and a bound endpoint needs no workspace', async (t) => {
  const { world } = await setUp(t);
  const { tools } = await (await connect(t, world)).client.listTools();
  for (const { name, description, inputSchema } of tools) {
    assert.ok(name.length <= 32 && description.length > 0, name);
    assert.equal(inputSchema.type, 'object');
    assert.equal(Object.keys(inputSchema.properties)[0], name === 'workspace_list' ? undefined : 'workspace');
    for (const property of Object.values(inputSchema.properties)) assert.equal(property.type === 'array', 'items' in property);
  }

  const bound = await connect(t, world, { route: '/mcp?workspace=x' });
  assert.ok((await bound.client.listTools()).tools.every(({ inputSchema }) => !('workspace' in inputSchema.properties)));
  assert.equal(await bound.tool('terminal_list'), 'ok');
  assert.ok((await bound.call('terminal_list', { workspace: 'y' })).isError);
});

test('a held call reports progress, also to the token 0', async (t) => {
  const { world } = await setUp(t);
  const body = JSON.stringify(exec(0, 'touch x', { _meta: { progressToken: 0 } }));
  const stream = await follow(t, `${world.url}/mcp`, { method: 'POST', body, headers: { accept: 'text/event-stream, application/json' } });
  const { params } = await stream.next((message) => message.method === 'notifications/progress');
  const { id } = await world.answer('once');
  assert.deepEqual(params, { progressToken: 0, progress: 1, message: `waiting for approval: signalbox approve ${id}` });
  assert.equal((await stream.next((message) => message.id === 0)).result.content[0].text, 'touch x');
});

for (const generation of GENERATIONS) {
  test(`${generation}: cancelling withdraws that client's approval alone`, async (t) => {
    const { world, calls } = await setUp(t);
    const clients = [await connect(t, world, { generation }), await connect(t, world, { generation })];
    const leave = new AbortController();
    const call = (i, options) => clients[i].call('terminal_exec', { workspace: 'x', terminal_id: 't', command: `touch ${i}` }, options);
    const cancelled = assert.rejects(call(0, { signal: leave.signal }));
    const kept = call(1);
    await until(async () => (await world.approvals()).length === 2);

    leave.abort();
    await cancelled;
    await until(async () => (await world.approvals()).length === 1);
    await world.answer('once');
    assert.equal((await kept).text, 'touch 1');
    assert.equal(calls.length, 1);
  });

  test(`${generation}: the client goes on after a restart of the hub`, async (t) => {
    const { world, hub } = await setUp(t);
    const mcp = await connect(t, world, { generation });
    await hub.stop('SIGKILL');
    await world.hub();
    assert.equal(await mcp.tool('terminal_list', { workspace: 'x' }), 'ok');
  });
}

test('a late or ambiguous cancellation does nothing', async (t) => {
  const { world, post } = await setUp(t);
  const cancel = () => post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
  await post(exec(1, 'ls'));
  assert.equal((await cancel()).status, 202);

  const held = [post(exec(1, 'touch a')), post(exec(1, 'touch b'))];
  await until(async () => (await world.approvals()).length === 2);
  await cancel();
  await world.answer('once');
  await world.answer('once');
  assert.deepEqual((await Promise.all(held)).map(({ body }) => body.result.isError), [false, false]);
});

test('"still pending" names the approval, and a retry joins it for one run', async (t) => {
  const { world, calls } = await setUp(t, ['--pending-after', '0.1']);
  const mcp = await connect(t, world);
  const retry = (command = 'touch x') => mcp.call('terminal_exec', { workspace: 'x', terminal_id: 't', command });

  const first = await retry();
  const { id } = await world.approval();
  assert.ok(first.isError);
  assert.match(first.text, new RegExp(`still pending.*signalbox approve ${id}`));
  assert.match((await retry()).text, new RegExp(id));
  assert.equal((await world.approvals()).length, 1);

  await world.answer('once');
  assert.equal((await world.audit())[0].outcome, 'pending');
  assert.deepEqual(calls, [], 'nothing runs while nobody waits');
  assert.match((await retry('touch y')).text, /still pending/);
  await world.answer('deny');

  assert.deepEqual(await retry(), { text: 'touch x', isError: false });
  assert.match((await retry('touch y')).text, /denied by the operator/);
  assert.match((await retry()).text, /still pending/);
  assert.equal(calls.length, 1);
});

test("an approved call that nobody claims expires, and another caller cannot claim it", async (t) => {
  const { world, calls, post } = await setUp(t, ['--pending-after', '0.05', '--confirm-timeout', '2']);
  const { token } = (await world.operator('POST', '/api/tokens', { name: 'other' })).body;
  await post(exec(1, 'touch x'));
  await world.answer('once');
  assert.match((await post(exec(1, 'touch x'), { authorization: `Bearer ${token}` })).body.result.content[0].text, /still pending/);
  await until(async () => (await world.audit()).every(({ outcome }) => outcome === 'not_sent'));
  assert.deepEqual(calls, []);
});
