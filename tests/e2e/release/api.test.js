// The routes, metrics and tools in the manual of release 0.1 are all still there.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import test from 'node:test';
import { KEYS } from '../support/lm-studio.js';
import { connect } from '../support/mcp.js';
import { odd } from '../support/servers.js';
import { ROOT } from '../support/world.js';
import { failing, filled, manual, missingFields, newReleaseWorld } from './release.js';

test('routes', async (t) => {
  const { routes, metrics, mcpRevisions } = manual('api');
  const { world, model, studio, chat, hold } = await newReleaseWorld(t);
  const newCode = async () => (await world.operator('POST', '/api/console/link')).body.path.split('=')[1];
  const newSession = async () => (await world.http('POST', '/api/console/session', { code: await newCode() })).body.token;
  const begun = await chat.begin('Hello.');
  await chat.done(begun);
  const names = {
    chat: begun.chat_id,
    message: begun.message_id,
    terminal: await world.tool('app', 'terminal_create'),
    approval: await hold('now'),
    code: await newCode(),
    origin: new URL(model.url).origin,
    studio: studio.url,
    model: KEYS.qwen,
  };

  /** Says what is wrong with a route's answer, if anything is. */
  async function faultOf({ route, body, status = 200, fields, stream, session }) {
    const [method, target] = route.split(' ');
    const response = await fetch(world.url + target, {
      method,
      headers: { authorization: `Bearer ${session ? await newSession() : world.operatorToken}`, accept: 'application/json, text/event-stream' },
      body: body && JSON.stringify(body),
    });
    if (response.status !== status) return `${route} answers ${response.status}: ${await response.text()}`;
    if (stream) {
      await response.body.cancel();
      return response.headers.get('content-type') === 'text/event-stream' ? undefined : `${route} does not stream`;
    }
    const text = await response.text();
    const missing = fields ? missingFields(JSON.parse(text), fields) : [];
    return missing.length > 0 ? `${route} lacks ${missing.join(', ')} in ${text}` : undefined;
  }

  await t.test('each answers, with its fields', async () => {
    const faults = [];
    for (const route of filled(routes, names)) faults.push(await faultOf(route));
    assert.deepEqual(faults.filter(Boolean), []);
  });

  await t.test('an invented route, method or field is reported', async () => {
    assert.match(await faultOf({ route: 'GET /api/invented' }), /answers 404/);
    assert.match(await faultOf({ route: 'DELETE /api/status' }), /answers 405/);
    assert.match(await faultOf({ route: 'GET /api/status', fields: 'version invented' }), /lacks invented in/);
  });

  await t.test('metrics keep their names and labels', async () => {
    const lines = (await world.http('GET', '/metrics')).body.split('\n');
    const isServed = ([name, labels]) =>
      lines.some((line) => line.split(/[{ ]/)[0] === name && labels.every((label) => new RegExp(`[{,]${label}=`).test(line)));
    const invented = [['signalbox_invented', []], ['signalbox_calls_total', ['invented']]];
    assert.deepEqual(await failing([...Object.entries(metrics), ...invented], isServed), invented);
  });

  await t.test('each revision of MCP is spoken', async (t) => {
    async function isAgreed(protocolVersion) {
      const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
      const { body } = await world.http('POST', '/mcp', { jsonrpc: '2.0', id: 1, method: 'initialize', params });
      return body.result.protocolVersion === protocolVersion;
    }
    assert.deepEqual(await failing([...mcpRevisions, '1999-01-01'], isAgreed), ['1999-01-01']);
    const stateless = await connect(t, world, { generation: 'v2 stateless' });
    assert.equal((await stateless.tool('workspace_list'))[0].name, 'app');
  });
});

/** Serves a page for each search engine, and returns the flags that send searches there. */
async function localEngines(t) {
  const pages = { searxng: 'json', duckduckgo: 'html', bing: 'html', baidu: 'json', google: 'html' };
  const server = http.createServer((request, response) => {
    const engine = request.url.split('/')[1];
    response.end(fs.readFileSync(path.join(ROOT, `tests/pages/${engine}.${pages[engine]}`)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return Object.keys(pages).flatMap((engine) => [`--${engine}-url`, `http://127.0.0.1:${server.address().port}/${engine}`]);
}

test('tools', async (t) => {
  const { calls, keys, encodings } = manual('tools');
  const files = { '.mcp.json': JSON.stringify({ mcpServers: { odd: odd('odd') } }), 'skills/greet.md': 'Greets.\n' };
  const { world, agent, chat } = await newReleaseWorld(t, { files, agentArgs: await localEngines(t) });
  const mcp = await connect(t, world);
  const invented = [{ tool: 'agent_invented', arguments: {} }, { tool: 'terminal_list', arguments: { invented: 1 } }];

  await t.test('each runs with all its arguments, and its result has its fields', async () => {
    async function faultOf({ tool, arguments: args, fields }) {
      const { text, isError } = await mcp.call(tool, tool === 'workspace_list' ? args : { workspace: 'app', ...args })
        .catch((error) => ({ text: error.message, isError: true }));
      if (isError) return `${tool} fails: ${text}`;
      const missing = fields ? missingFields(JSON.parse(text), fields) : [];
      return missing.length > 0 ? `${tool} lacks ${missing.join(', ')} in ${text}` : undefined;
    }

    const names = { terminal: await world.tool('app', 'terminal_create'), chat: (await chat.say('Hello.')).chat_id };
    const faults = [];
    for (const call of filled(calls, names)) faults.push(await faultOf(call));
    assert.deepEqual(faults.filter(Boolean), []);
    for (const call of [...invented, { tool: 'workspace_list', arguments: {}, fields: '0.invented' }]) {
      assert.match(await faultOf(call), /invented/);
    }
  });

  await t.test('each is listed, with its arguments', async () => {
    const { tools } = await mcp.client.listTools();
    function isListed({ tool, arguments: args, unlisted = [] }) {
      const schema = tools.find(({ name }) => name === tool)?.inputSchema;
      return schema && Object.keys(args).every((name) => name in schema.properties || unlisted.includes(name));
    }
    assert.deepEqual(await failing([...calls, ...invented], isListed), invented);
  });

  await t.test('terminal_input takes each key', async () => {
    const terminal = { terminal_id: await world.tool('app', 'terminal_create') };
    // In raw mode no key ends the program.
    await world.tool('app', 'terminal_exec', { ...terminal, command: 'stty raw -echo; echo ready; cat >/dev/null' });
    assert.ok((await world.tool('app', 'terminal_read', { ...terminal, wait: 30, until: '^ready' })).matched);
    const isSent = async (key) => (await world.call('app', 'terminal_input', { ...terminal, key })).status === 200;
    assert.deepEqual(await failing([...keys, 'invented'], isSent), ['invented']);
  });

  await t.test('each spelling of an encoding writes and reads its bytes', async () => {
    async function roundTrips([encoding, hex]) {
      const file = { path: `${encoding}.txt`, encoding };
      if ((await world.call('app', 'agent_write_file', { ...file, content: 'ä' })).status !== 200) return false;
      const { content } = await world.tool('app', 'agent_read_file', file);
      return content === 'ä' && fs.readFileSync(path.join(agent.root, file.path), 'hex') === hex;
    }
    assert.deepEqual(await failing([...Object.entries(encodings), ['invented', 'c3a4']], roundTrips), [['invented', 'c3a4']]);
  });
});
