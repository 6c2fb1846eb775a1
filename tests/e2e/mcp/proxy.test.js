import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CreateMessageRequestSchema, ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { everything, proxyArgs, scripted, statelessOnly } from '../support/backends.js';
import { follow } from '../support/events.js';
import { extension } from '../support/extension.js';
import { GENERATIONS, connect } from '../support/mcp.js';
import { CAUTIOUS, TRAFFIC_LIGHTS } from '../support/policies.js';
import { odd } from '../support/servers.js';
import { ALLOW_ALL, ROOT, freePort, newWorld, until } from '../support/world.js';

const RULES = `rules:
  - {match: {tool: 'get-env|secret'}, action: deny, reason: private}
  - {match: {tool: 'get-sum|ask'}, action: confirm}
  - {match: {tool: echo, arguments: {message: forbidden}}, action: deny}
  - {match: {tool: shell, command: '^rm\\b'}, action: deny}
  - {match: {tool: '.*'}, action: allow}
`;
const call = (name, args = {}, id = 1) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } });
const withPort = (file, port) => fs.readFileSync(`${ROOT}/${file}`, 'utf8').replaceAll('9876', port);
const addToken = async (world, ...args) => (await world.cli(['token', 'add', ...args])).stdout.trim();

for (const arrangement of ['one hub', 'a proxy in front of another hub']) {
  test(`the gateway set-up with ${arrangement}`, async (t) => {
    const behind = await newWorld(t);
    const front = arrangement === 'one hub' ? behind : await newWorld(t);
    const remote = `127.0.0.1:${await freePort()}`;
    const files = ['tests/cases/policy/gateway.yaml', 'conf/policy-strict.yaml'].map((file, i) => front.file(`${i}.yaml`, withPort(file, behind.port)));
    await front.hub({ policy: CAUTIOUS, args: ['--remote', remote, ...files.flatMap((file) => ['--proxy', file])] });
    if (front !== behind) await behind.hub({ policy: CAUTIOUS });
    const { root } = await behind.agent('a');
    const open = async (name, generation) => connect(t, front, { generation, url: `http://${remote}`, route: `/mcp/${name}`, token: await addToken(front, `${name}-${GENERATIONS.indexOf(generation)}`, '--backend', name) });

    for (const generation of GENERATIONS) {
      const strict = await open('remote', generation);
      const terminal = { workspace: 'a', terminal_id: await strict.tool('terminal_create', { workspace: 'a', name: 'Build' }) };
      assert.equal(await strict.tool('terminal_exec', { ...terminal, command: 'pwd' }), 'Executed');
      assert.ok((await strict.tool('terminal_read', { ...terminal, wait: 20 })).output.includes(root));
      assert.equal((await strict.tool('terminal_list', { workspace: 'a' })).length, 1);

      const gateway = await open('vscode', generation);
      const exec = (command) => gateway.call('terminal_exec', { ...terminal, command, wait: 20 });
      assert.deepEqual((await gateway.client.listTools()).tools.map(({ name }) => name), ['terminal_exec']);
      // The terminal is another token's, which a hub behind the proxy cannot tell.
      const [hi] = await Promise.all([exec('echo hi'), front === behind && front.answer('once')]);
      assert.equal(JSON.parse(hi.text).output, 'hi\n');
      assert.match((await exec('ls; rm x')).text, /Dangerous command blocked/);
      assert.match((await gateway.call('terminal_create', { workspace: 'a' })).text, /No matching policy rule/);
      assert.match((await Promise.all([exec('git rebase main'), front.answer('deny')]))[0].text, /denied by the operator/);
      // The proxy's file allows this one, and the hub's own policy still asks.
      assert.ok((await Promise.all([exec('cat ../x'), behind.answer('deny')]))[0].isError);
      assert.equal(await strict.tool('terminal_kill', terminal), 'Killed');
    }
    const token = await addToken(front, 'narrow', '--backend', 'vscode');
    for (const route of ['/mcp', '/mcp/remote', '/api/workspaces/a/tools/terminal_list']) assert.equal((await front.http('POST', route, {}, { token })).status, 403);
    assert.equal((await front.http('POST', '/mcp/vscode', {}, { url: `http://${remote}` })).status, 401);
  });
}

test('when both files ask, the operator is asked once, and "always" satisfies both', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS, args: proxyArgs(world, 'own', world.url, TRAFFIC_LIGHTS.replace('touch|tee', 'touch|make')) });
  await extension(t, world, 'x');
  const mcp = await connect(t, world, { route: '/mcp/own/' });
  const exec = () => mcp.tool('terminal_exec', { workspace: 'x', terminal_id: 't', command: 'touch a; make | tee b' });
  const [, card] = await Promise.all([exec(), world.answer('always')]);
  assert.deepEqual(card.parts.map(({ command }) => command).sort(), ['make', 'tee b', 'touch a']);
  assert.equal(await exec(), 'ok');
  assert.equal((await world.audit()).length, 2);
});

test('tool calls are judged, and all else passes whole', async (t) => {
  const world = await newWorld(t);
  const backend = await everything(world);
  await world.hub({ args: [...proxyArgs(world, 'e', backend.url, RULES), '--call-timeout', '2'] });
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { sampling: {}, elicitation: {} } });
  client.setRequestHandler(CreateMessageRequestSchema, () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'sampled here' } }));
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { name: 'typed here' } }));
  await client.connect(new StreamableHTTPClientTransport(new URL(`${world.url}/mcp/e`)));
  t.after(() => client.close());
  const use = async (name, args = {}, options) => JSON.stringify(await client.callTool({ name, arguments: args }, undefined, options));

  const names = await until(async () => [(await client.listTools()).tools.map(({ name }) => name)].find((list) => list.includes('trigger-sampling-request')));
  assert.ok(names.includes('echo') && names.includes('get-sum') && !names.includes('get-env'));
  assert.match(await use('get-env'), /private.*"isError":true/);
  assert.match(await use('echo', { message: 'forbidden' }), /"isError":true/);
  assert.match((await Promise.all([use('get-sum', { a: 2, b: 3 }), world.answer('once')]))[0], /is 5/);
  assert.deepEqual((await world.audit()).map(({ tool, verdict, outcome }) => `${tool} ${verdict} ${outcome}`), ['get-sum confirm done', 'echo deny not_sent', 'get-env deny not_sent']);

  assert.match(await use('trigger-sampling-request', { prompt: 'hi' }), /sampled here/);
  assert.match(await use('trigger-elicitation-request'), /typed here/);
  const [resource] = (await client.listResources()).resources;
  assert.equal((await client.readResource({ uri: resource.uri })).contents[0].uri, resource.uri);
  assert.ok((await client.getPrompt({ name: 'simple-prompt' })).messages.length > 0);

  const steps = [];
  assert.match(await use('trigger-long-running-operation', { duration: 3, steps: 10 }, { onprogress: ({ progress }) => steps.push(progress) }), /completed/);
  assert.deepEqual(steps.slice(0, 9), [1, 2, 3, 4, 5, 6, 7, 8, 9], 'progress carries a call past the call timeout');
});

test('between families, lists, calls and progress are translated, and the rest is refused', async (t) => {
  const world = await newWorld(t);
  const [old, sse, modern] = await Promise.all([everything(world), everything(world, 'sse'), statelessOnly(world, 'key')]);
  world.file('key', 'key\n');
  await world.hub({ args: [
    ...proxyArgs(world, 'old', old.url, RULES),
    ...proxyArgs(world, 'sse', sse.url, RULES, ', transport: sse'),
    ...proxyArgs(world, 'unsaid', sse.url, RULES),
    ...proxyArgs(world, 'modern', modern.url, RULES, ', token_file: key'),
    ...proxyArgs(world, 'keyless', modern.url, RULES),
  ] });
  const withProgress = async (mcp, name, args) => {
    const steps = [];
    await mcp.tool(name, args, { onprogress: ({ progress }) => steps.push(progress) });
    return steps[0];
  };

  for (const [route, generation] of [['/mcp/old', 'v2 stateless'], ['/mcp/sse', 'v2 stateless'], ['/mcp/unsaid', 'v1'], ['/mcp/old', 'v1']]) {
    const mcp = await connect(t, world, { route, generation });
    const names = (await mcp.client.listTools()).tools.map(({ name }) => name);
    assert.ok(names.includes('echo') && !names.includes('get-env'));
    assert.equal(await mcp.tool('echo', { message: 'hi' }), 'Echo: hi');
    assert.ok((await mcp.call('get-env')).isError);
    assert.equal(await withProgress(mcp, 'trigger-long-running-operation', { duration: 0.4, steps: 2 }), 1);
  }
  for (const generation of GENERATIONS) {
    const mcp = await connect(t, world, { route: '/mcp/modern', generation });
    assert.equal((await mcp.client.listTools()).tools[0].name, 'greet');
    assert.equal(await mcp.tool('greet', { city: 'Oslo' }), 'hello Oslo');
    assert.equal(await withProgress(mcp, 'count', {}), 1);
  }
  const opening = { jsonrpc: '2.0', id: 0, method: 'initialize', params: {} };
  assert.ok((await world.http('POST', '/mcp/modern', opening)).headers.has('mcp-session-id'), "it keeps clients' cancellations apart");
  const refused = await world.http('POST', '/mcp/modern', { jsonrpc: '2.0', id: 1, method: 'resources/subscribe', params: { uri: 'x' } });
  assert.match(refused.body.error.message, /translates lists, calls and progress, but not resources\/subscribe/);
  await assert.rejects(connect(t, world, { route: '/mcp/keyless' }), /token_file/);
});

test('pages, unknown fields and cancellations pass; tokens and disguised calls do not', async (t) => {
  const world = await newWorld(t);
  const tool = (name, type = 'object') => ({ name, inputSchema: { type }, extra: [0.1] });
  const pages = [[tool('a'), tool('secret')], [tool('broken', 'string'), tool('b')]];
  const backend = await scripted(t, ({ id, method, params }, response) => {
    if (id === undefined) return void response.writeHead(202).end();
    if (method === 'tools/list') return params?.cursor ? { tools: pages[1] } : { tools: pages[0], nextCursor: 'next' };
    return params.name === 'slow' ? undefined : { content: [], novel: params };
  });
  await world.hub({ args: proxyArgs(world, 'b', backend.url, RULES) });
  const token = await addToken(world, 'bot');
  const post = (body) => world.http('POST', '/mcp/b', body, { token, headers: { 'mcp-session-id': 's1', cookie: 'c' } });
  const list = async (params) => (await post({ jsonrpc: '2.0', id: 1, method: 'tools/list', params })).body.result;

  assert.deepEqual([await list(), await list({ cursor: 'next' })], [{ tools: [tool('a')], nextCursor: 'next' }, { tools: [tool('b')] }]);
  const novel = { name: 'a', arguments: { n: 1.5, text: 'x'.repeat(200_000) }, task: { ttl: 5 } };
  assert.deepEqual((await post({ ...call('a'), params: novel })).body.result.novel, novel);
  const { headers } = backend.received.at(-1);
  assert.deepEqual([headers['mcp-session-id'], headers.authorization, headers.cookie], ['s1', undefined, undefined]);

  const slow = post(call('slow', {}, 9));
  await until(() => backend.received.at(-1).id === 9);
  await post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 9 } });
  assert.deepEqual(backend.received.at(-1).params, { requestId: 9 });
  assert.ok((await slow).body.result.isError);

  backend.received.length = 0;
  const disguises = [
    [call('secret')],
    { ...call('secret'), id: undefined },
    { ...call('secret'), method: 'Tools/Call' },
    { ...call('secret'), method: 'ping', Method: 'tools/call' },
    { ...call('a'), paramſ: { name: 'secret' } },
    { ...call('a'), params: { name: 'a', Name: 'secret' } },
    call('shell', { command: 'ls', Command: 'rm x' }),
    call('shell', { COMMAND: 'rm x' }),
    call('echo', { Message: 'forbidden' }),
    call('echo', { message: 'hi', meſſage: 'forbidden' }),
    call('a', { workspace: 'mine', wor\u212aspace: 'other' }),
    call('workspace_call', { tool: 'b__shell', arguments: { Command: 'rm x' } }),
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"secret","name":"a"}}',
  ];
  for (const body of disguises) assert.equal((await post(body)).status, 400, JSON.stringify(body));
  assert.match((await post(call('shell', { command: 'ls; rm x' }))).body.result.content[0].text, /denied `rm x`/);
  assert.deepEqual(backend.received, []);
});

test('a subscription passes also when the backend streams it as lines of JSON', async (t) => {
  const world = await newWorld(t);
  const notice = { jsonrpc: '2.0', method: 'notifications/subscriptions/acknowledged' };
  const backend = await scripted(t, (_, response) => void response.writeHead(200, { 'content-type': 'application/json' }).write(`${JSON.stringify(notice)}\n`));
  await world.hub({ args: proxyArgs(world, 'b', backend.url, ALLOW_ALL) });
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'subscriptions/listen' });
  const stream = await follow(t, `${world.url}/mcp/b`, { method: 'POST', body, headers: { accept: 'text/event-stream' } });
  assert.deepEqual(await stream.next(() => true), notice);
});

test('a backend that is down, hung or babbling fails alone, and says why', async (t) => {
  const world = await newWorld(t);
  const good = await scripted(t, () => ({ content: [] }));
  const faulty = await scripted(t, ({ params }, response) => {
    if (params.name === 'junk') response.end('<html>');
    if (params.name === 'die') response.destroy();
  });
  const down = `http://127.0.0.1:${await freePort()}`;
  await world.hub({ args: ['--call-timeout', '1', ...Object.entries({ good: good.url, odd: faulty.url, down }).flatMap(([name, url]) => proxyArgs(world, name, url, ALLOW_ALL))] });
  const use = async (backend, name) => (await world.http('POST', `/mcp/${backend}`, call(name))).body.result;

  const failures = [['down', 'x', /"down" failed: nothing accepts.*did not run/], ['odd', 'junk', /without a JSON-RPC response/], ['odd', 'die', /may have run/], ['odd', 'hang', /silent for 1 s/]];
  for (const [backend, name, cause] of failures) assert.match((await use(backend, name)).content[0].text, cause);
  assert.deepEqual(await use('good', 'x'), { content: [] });
  assert.equal(faulty.received.length, 3);
  assert.deepEqual((await world.audit()).map(({ outcome }) => outcome), ['done', 'unknown', 'unknown', 'unknown', 'not_sent']);
  assert.match((await world.cli(['status'])).stdout, /good at \/mcp\/good → \S+\n[^]*down at \/mcp\/down .*failed: nothing accepts/);
});

test('a call that the backend leaves unanswered ends with the cause, and is cancelled there', async (t) => {
  const world = await newWorld(t);
  const backend = await scripted(t, ({ params }, response) => {
    if (params.name === 'cut') response.writeHead(200, { 'content-type': 'text/event-stream' }).end('data: {junk\n\n');
    else if (params.name !== 'hang') response.writeHead(404).end('Session not found');
  });
  await world.hub({ args: [...proxyArgs(world, 'b', backend.url, RULES), '--call-timeout', '0.5'] });
  const post = (name) => world.http('POST', '/mcp/b', call(name, {}, 7), { headers: { accept: 'text/event-stream', 'mcp-session-id': 's1' } });

  assert.match((await post('cut')).body, /"id":7.*closed the stream without an answer/);
  assert.equal((await post('expired')).status, 404);
  assert.match((await Promise.all([post('ask'), world.answer('once')]))[0].body, /"id":7.*forgotten the session.*did not run/);
  assert.match((await post('hang')).body.result.content[0].text, /silent/);
  const cancellation = await until(() => backend.received.find(({ method }) => method === 'notifications/cancelled'));
  assert.deepEqual([cancellation.params.requestId, cancellation.headers['mcp-session-id']], [7, 's1']);
});

test('a 307 is followed once, and only within the origin', async (t) => {
  const world = await newWorld(t);
  const other = await scripted(t, () => ({ content: [] }));
  const backend = await scripted(t, ({ params }, response, { url }) => {
    if (url === '/mcp/' && params.name === 'slash') return { content: [] };
    response.writeHead(307, { location: params.name === 'away' ? other.url : '/mcp/' }).end();
  });
  await world.hub({ args: proxyArgs(world, 'b', backend.url, ALLOW_ALL) });
  const use = async (name) => (await world.http('POST', '/mcp/b', call(name))).body.result;
  assert.deepEqual(await use('slash'), { content: [] });
  for (const name of ['away', 'circle']) assert.match((await use(name)).content[0].text, /a redirect.*did not run/);
  assert.deepEqual([backend.received.length, other.received.length], [5, 0]);
});

test("revoking a token ends its stream of the backend's notifications", async (t) => {
  const world = await newWorld(t);
  const notice = { jsonrpc: '2.0', method: 'notifications/message' };
  const backend = await scripted(t, (_, response) => void response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${JSON.stringify(notice)}\n\n`));
  await world.hub({ args: proxyArgs(world, 'b', backend.url, ALLOW_ALL) });
  const stream = await follow(t, `${world.url}/mcp/b`, { headers: { accept: 'text/event-stream', authorization: `Bearer ${await addToken(world, 'bot')}` } });
  assert.deepEqual(await stream.next(() => true), notice);
  await world.cli(['token', 'revoke', 'bot']);
  await stream.ended;
});

test("in front of another hub, rules see a server's tool and not workspace_call", async (t) => {
  const [front, behind] = [await newWorld(t), await newWorld(t)];
  behind.file('home/app/.mcp.json', JSON.stringify({ mcpServers: { a: odd('a') } }));
  const rules = "rules:\n  - {match: {tool: a__echo, arguments: {word: no}}, action: deny}\n  - {match: {tool: 'workspace_tools|a__echo'}, action: allow}\n";
  await Promise.all([front.hub({ args: proxyArgs(front, 'h', behind.url, rules) }), behind.hub({ policy: ALLOW_ALL })]);
  await behind.agent('app');
  const mcp = await connect(t, front, { route: '/mcp/h' });
  const use = (tool, args) => mcp.call('workspace_call', { workspace: 'app', tool, arguments: args });

  assert.deepEqual((await mcp.client.listTools()).tools.map(({ name }) => name), ['workspace_tools', 'workspace_call']);
  assert.equal((await use('a__echo', { word: 'yes' })).text, '{"word":"yes"}');
  assert.ok((await use('a__echo', { word: 'no' })).isError);
  assert.ok((await use('a__surroundings')).isError);
  assert.deepEqual((await front.audit()).map(({ workspace, tool, verdict }) => `${workspace} ${tool} ${verdict}`), ['app a__surroundings deny', 'app a__echo deny', 'app a__echo allow']);
});

test("a token's workspaces also bound it at another server", async (t) => {
  const world = await newWorld(t);
  const backend = await scripted(t, () => ({ content: [] }));
  await world.hub({ args: proxyArgs(world, 'b', backend.url, ALLOW_ALL) });
  const token = await addToken(world, 'bot', '--workspace', 'mine');
  const post = async (body, query = '') => (await world.http('POST', `/mcp/b${query}`, body, { token })).body;
  for (const args of [{}, { workspace: 'other' }]) assert.ok((await post(call('t', args))).result.isError);
  assert.ok((await post(call('t', { workspace: 'other' }), '?workspace=mine')).result.isError);
  assert.ok((await post({ jsonrpc: '2.0', id: 1, method: 'resources/list' })).error);
  assert.ok((await post(call('workspace_list'), '?workspace=mine')).error);
  assert.equal((await world.http('GET', '/mcp/b?workspace=other', undefined, { token })).status, 403);
  assert.deepEqual(backend.received, []);
  assert.deepEqual((await post(call('t', { workspace: 'mine' }))).result, { content: [] });
});

test('a wrong backend block is refused with its line', async (t) => {
  const world = await newWorld(t);
  const url = 'http://127.0.0.1:9';
  const blocks = {
    [`backend: {name: a, url: '${url}', path: /mcp}`]: /the hub's own/,
    [`backend: {name: a, url: '${url}', path: /a, transport: stdio}`]: /http or sse/,
    [`backend: {name: a, url: '${url}', path: /a, token_file: missing}`]: /missing: cannot read it/,
    [`backend: {name: b, url: '${url}', path: /mcp/first}`]: /already has a backend/,
    '': /needs a `backend` block/,
  };
  for (const [block, cause] of Object.entries(blocks)) {
    const { code, stderr } = await world.cli(['hub', ...proxyArgs(world, 'first', url, ALLOW_ALL), '--proxy', world.file('p.yaml', `${block}\n${ALLOW_ALL}`)]);
    assert.equal(code, 1);
    assert.match(stderr, /p\.yaml:1: /);
    assert.match(stderr, cause);
  }
});
