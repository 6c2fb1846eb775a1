// Numbers keep their values on every way through signalbox. All is compared as text, since JSON.parse rounds.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proxyArgs } from '../support/backends.js';
import { extension } from '../support/extension.js';
import { calls, newChatWorld } from '../support/model.js';
import { serversWorld, support } from '../support/servers.js';
import { ALLOW_ALL, freePort, newWorld, until } from '../support/world.js';

const STATELESS = '2026-07-28';
const BIG = '18446744073709551617';
const NUMBERS = `{"row":${BIG},"below":-9223372036854775809,"odd":9007199254740993,"sum":1234567890123456.78,"price":19.99,"others":[1e400,1e-400,-0,5.0,7]}`;
const ARGUMENTS = `{"sent":${NUMBERS}}`;
const SERVERS = { n: { command: process.execPath, args: [support('numbers-server.js')], env: { NUMBERS } } };

const holds = (text, ...parts) => parts.forEach((part) => assert.ok(text.includes(part), `${part} is not in:\n${text}`));
const quoted = (json) => JSON.stringify(json).slice(1, -1);

async function raw(world, route, body, headers) {
  const response = await fetch(world.url + route, { method: body === undefined ? 'GET' : 'POST', body, headers });
  return response.text();
}

const asOperator = (world, route) => raw(world, route, undefined, { authorization: `Bearer ${world.operatorToken}` });

function request(family, method, id, members = '') {
  const stateless = `,"io.modelcontextprotocol/protocolVersion":"${STATELESS}","io.modelcontextprotocol/clientCapabilities":{}`;
  const meta = `"_meta":{"progressToken":${id}${family === 'stateless' ? stateless : ''}}`;
  return `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":{${members}${meta}}}`;
}

const toolCall = (family, name, id, args = ARGUMENTS) => request(family, 'tools/call', id, `"name":"${name}","arguments":${args},`);

/** Returns a function that posts one message's text, and gives the reply's. */
async function client(world, route, family) {
  const common = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  if (family === 'stateless') {
    return (body) => {
      const { method, params } = JSON.parse(body);
      return raw(world, route, body, { ...common, 'mcp-protocol-version': STATELESS, 'mcp-method': method, ...(params.name && { 'mcp-name': params.name }) });
    };
  }
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const { headers } = await world.http('POST', route, { jsonrpc: '2.0', id: 0, method: 'initialize', params }, { headers: common });
  const session = headers.get('mcp-session-id');
  return (body) => raw(world, route, body, { ...common, 'mcp-protocol-version': '2025-11-25', ...(session && { 'mcp-session-id': session }) });
}

async function numbersBackend(world) {
  const port = await freePort();
  await world.spawn(process.execPath, [support('numbers-server.js')], { env: { NUMBERS, PORT: port } }).says(/listening/);
  return `http://127.0.0.1:${port}`;
}

const assertEchoed = (reply) => holds(reply, `"structuredContent":${NUMBERS}`, quoted(`"arguments":${ARGUMENTS}`));

test('numbers pass the proxy unchanged, with and without translation', async (t) => {
  const world = await newWorld(t);
  const url = await numbersBackend(world);
  const backends = ['handshake-json', 'handshake-stream', 'stateless-json', 'stateless-stream'];
  await world.hub({ args: backends.flatMap((name) => proxyArgs(world, name, `${url}/${name.replace('-', '/')}`, ALLOW_ALL)) });

  for (const backend of backends) {
    for (const family of ['handshake', 'stateless']) {
      await t.test(`a ${family} client of a ${backend} backend`, async () => {
        const post = await client(world, `/mcp/${backend}`, family);
        holds(await post(toolCall(family, 'echo', 7, '{}')), '"id":7,', NUMBERS);
        holds(await post(request(family, 'tools/list', 8)), '"id":8,', NUMBERS);
        const reply = await post(toolCall(family, 'echo', BIG));
        assertEchoed(reply);
        holds(reply, `"id":${BIG},`);
        if (backend.endsWith('stream')) holds(reply, `"progressToken":${BIG},"progress":19.99,"total":${BIG}`);
      });
    }
  }
});

test("numbers pass to and from a workspace's server unchanged", async (t) => {
  const { world, agent } = await serversWorld(t, SERVERS);
  const body = `{"tool":"n__echo","arguments":${ARGUMENTS}}`;

  await t.test('over /api', async () => {
    holds(await raw(world, '/api/workspaces/app/tools/workspace_tools', '{}'), NUMBERS);
    assertEchoed(await raw(world, '/api/workspaces/app/tools/workspace_call', body));
    assertEchoed(await raw(world, '/api/workspaces/app/tools/workspace_call', body, { accept: 'text/event-stream' }));
  });
  for (const family of ['handshake', 'stateless']) {
    await t.test(`over /mcp, to a ${family} client`, async () => {
      const post = await client(world, '/mcp?workspace=app', family);
      holds(await post(request(family, 'tools/list', 1)), NUMBERS);
      const reply = await post(toolCall(family, 'n__echo', BIG));
      assertEchoed(reply);
      holds(reply, `"id":${BIG},`, `"progressToken":${BIG},"progress":19.99,"total":${BIG}`);
    });
  }
  await t.test('over stdio', async () => {
    const bridge = world.start(['mcp', agent.root], { input: null });
    bridge.child.stdin.write(`${toolCall('stateless', 'n__echo', BIG)}\n`);
    const [reply] = await bridge.says(/^.*"(result|error)".*\n/m);
    assertEchoed(reply);
    holds(reply, `"id":${BIG},`);
  });
  await t.test('to `signalbox call`', async () => {
    const { stdout } = await world.cli(['call', 'app', 'workspace_call', body]);
    assertEchoed(stdout.replaceAll(/\s/g, ''));
  });
});

test("numbers pass between the chat's model and a server unchanged", async (t) => {
  const { model, chat } = await newChatWorld(t, { files: { '.mcp.json': JSON.stringify({ mcpServers: SERVERS }) } });
  const asText = `<tool_call>{"name":"n__echo","arguments":${ARGUMENTS}}</tool_call>`;
  for (const [answer, expected] of [
    [calls('n__echo', ARGUMENTS), `"arguments":${ARGUMENTS}`],
    [asText, `"arguments":${ARGUMENTS}`],
    [calls('n__echo', { silent: true }), `"structuredContent":${NUMBERS}`],
  ]) {
    model.script(answer, 'Done');
    const { chat_id: id } = await chat.say('Go');
    holds(model.lastText, expected);
    assert.equal((await chat.events(id, 'done')).length, 1);
  }
});

test('the policy, the approval, the audit log and the server have the same number', async (t) => {
  const world = await newWorld(t);
  const rules = String.raw`rules:
  - {match: {tool: echo, arguments: {amount: '^(10000\.|${BIG}$|0$|0\.0$)'}}, action: deny, reason: too much}
  - {match: {tool: echo, arguments: {amount: '^(1234567890123456\.7[89]|19\.99|19\.989999999999998)$'}}, action: confirm}
`;
  await world.hub({ args: proxyArgs(world, 'bank', `${await numbersBackend(world)}/handshake/json`, rules) });
  const post = await client(world, '/mcp/bank', 'handshake');
  const pay = (amount) => post(toolCall('handshake', 'echo', 1, `{"amount":${amount}}`));

  for (const amount of [BIG, '1e4', '1.00000000000000001e4', '-0', '0e99999999999999999999']) holds(await pay(amount), 'too much');
  // Each is asked about, though a grant covers another that is the same double.
  for (const amount of ['1234567890123456.78', '1234567890123456.79', '19.99', '19.989999999999998']) {
    const shown = `{"amount":${amount}}`;
    const paying = pay(amount);
    await world.approval();
    holds(await asOperator(world, '/api/approvals'), shown);
    holds((await world.cli(['approvals'])).stdout, amount);
    await world.answer('always');
    holds(await paying, quoted(shown));
    holds(await pay(`${amount}0`), 'structuredContent');
    await until(async () => (await asOperator(world, '/api/audit?limit=2')).includes(shown));
    holds((await world.cli(['audit', '--json'])).stdout.replaceAll(/\s/g, ''), shown);
  }
});

test('a number of any length is sent whole, and cut like text in the approval and the audit log', async (t) => {
  const world = await newWorld(t);
  const rules = 'rules:\n  - {match: {tool: echo}, action: confirm}\n';
  await world.hub({ args: proxyArgs(world, 'bank', `${await numbersBackend(world)}/handshake/json`, rules) });
  const post = await client(world, '/mcp/bank', 'handshake');
  const sent = `{"amount":${'7'.repeat(100_000)}}`;
  const [reply, approval] = await Promise.all([post(toolCall('handshake', 'echo', 1, sent)), world.answer('once')]);

  holds(reply, quoted(sent));
  assert.equal(approval.abridged, true);
  assert.match((await world.audit())[0].arguments.amount, /^7{1024} … \[98976 more bytes\]$/);
});

test("signalbox's own tools read any number as a number, and as nothing else", async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  await world.agent('app');
  const run = async (args) => (await world.call('app', 'agent_execute_command', args)).body;

  assert.equal((await run('{"command":"echo hi","timeout":30.00000000000000000001}')).result.stdout, 'hi\n');
  assert.match((await run('{"command":"true","timeout":1e400}')).error, /"timeout" must be from/);
  assert.match((await run(`{"command":${BIG}}`)).error, /"command" must be a string, not a number/);
  assert.match((await run(BIG)).error, /must be a JSON object, not a number/);
});

test('a long result is relayed whole, and never if it is not JSON', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  // Only relayed bytes keep the lower case of \u001b, which jansson would print as \u001B.
  const long = 'a "módulo"\t\\ \u001b[0m\n'.repeat(4000);
  let body;
  await extension(t, world, 'app', (message, response) => void response.end(body));
  const post = await client(world, '/mcp?workspace=app', 'handshake');
  const overMcp = async () => JSON.parse(await post(toolCall('handshake', 'terminal_list', 1, '{}'))).result;

  for (const result of [long, { output: long }]) {
    body = JSON.stringify({ result });
    assert.deepEqual(await world.tool('app', 'terminal_list'), result);
    assert.equal((await overMcp()).content[0].text, result === long ? long : JSON.stringify(result));
  }
  body = JSON.stringify({ result: `Error: ${long}` });
  assert.equal((await overMcp()).isError, true);
  for (const flaw of ['\n', '\\x', '\\ud83d', '"', Buffer.from([0xff])]) {
    body = Buffer.concat([`{"result":{"output":"${quoted(long)}`, flaw, '"}}'].map((part) => Buffer.from(part)));
    assert.match((await world.call('app', 'terminal_list')).body.error, /without a JSON result/);
  }
});
