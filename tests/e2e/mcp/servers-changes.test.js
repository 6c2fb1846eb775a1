// A bound client that lists again whenever it is told to stays in step with the workspace's servers.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

import { follow } from '../support/events.js';
import { odd, serversWorld } from '../support/servers.js';
import { ALLOW_ALL, PROGRAM, until } from '../support/world.js';

const STREAM = { accept: 'text/event-stream' };

/** The official client, which lists at each notification. `has` waits until it knows of a tool, or does not. */
async function follower(t, transport, stateless) {
  let names = [];
  const onChanged = (_, tools) => (names = tools?.map(({ name }) => name) ?? names);
  const client = new Client({ name: 'test', version: '1' }, {
    listChanged: { tools: { debounceMs: 0, onChanged } },
    ...(stateless && { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
  });
  await client.connect(transport);
  t.after(() => client.close());
  return { client, isListening: () => names.length > 0, has: (name, wanted = true) => until(() => names.includes(name) === wanted, () => `${name}: ${wanted} in ${names}`) };
}

test('clients of both families, over HTTP and stdio, hear of each change', async (t) => {
  const { world, hub, agent, define, use } = await serversWorld(t, {});
  const overHttp = () => new StreamableHTTPClientTransport(new URL(`${world.url}/mcp?workspace=app`));
  const overStdio = () => new StdioClientTransport({ command: PROGRAM, args: ['mcp', agent.root], env: world.env });
  const followers = await Promise.all([overStdio, overHttp].flatMap((transport) => [false, true].map((stateless) => follower(t, transport(), stateless))));
  const allHave = (name, wanted, some = followers) => Promise.all(some.map(({ has }) => has(name, wanted)));
  const reload = () => world.operator('POST', '/api/policy/reload');

  // A client opens its stream in the background.
  await until(async () => followers.every(({ isListening }) => isListening()) || !(await reload()));
  define({ a: odd('a') });
  await allHave('a__echo');
  await use('a__grow');
  await allHave('a__grown');
  world.file('policy.yaml', ALLOW_ALL.replace('rules:', 'rules:\n  - match: {tool: a__grown}\n    action: deny'));
  await reload();
  await allHave('a__grown', false);

  // What changed while the hub was away is told once `signalbox mcp` next has a message for it.
  await hub.stop();
  define({ b: odd('b') });
  await world.hub({ policy: ALLOW_ALL });
  const relayed = followers.slice(0, 2);
  await Promise.all(relayed.map(({ client }) => client.callTool({ name: 'workspace_list' })));
  await allHave('b__echo', true, relayed);
  await allHave('a__echo', false, relayed);
  await Promise.all(followers.map(({ client }) => client.close()));
});

test('a start that is approved after the listing has ended brings its tools', async (t) => {
  const { world } = await serversWorld(t, { a: odd('a') }, { policy: null });
  const { client, has } = await follower(t, new StreamableHTTPClientTransport(new URL(`${world.url}/mcp?workspace=app`)), true);
  assert.ok(!(await client.listTools()).tools.some(({ name }) => name === 'a__echo'));
  await world.answer('once');
  await has('a__echo');
  assert.deepEqual(await world.approvals(), []);
});

test("a crash and a restart notify nobody, nor does what lies outside a token's scope", async (t) => {
  const { world, call, use, shown } = await serversWorld(t, { a: odd('a') });
  await use('a__echo');
  await shown('a', 'connected');
  async function listen(name, workspace) {
    const { token } = (await world.operator('POST', '/api/tokens', { name, workspace })).body;
    return follow(t, `${world.url}/mcp?workspace=app`, { headers: { ...STREAM, authorization: `Bearer ${token}` } });
  }
  const streams = { inside: await listen('inside', 'app'), outside: await listen('outside', 'other') };

  await call('a__die');
  await shown('a', 'failed');
  await use('a__echo');
  await shown('a', 'connected');
  await world.operator('POST', '/api/policy/reload');
  for (const [name, stream] of Object.entries(streams)) {
    await world.operator('DELETE', `/api/tokens/${name}`);
    await stream.ended;
  }
  assert.deepEqual([streams.inside.events.length, streams.outside.events.length], [1, 0]);
  assert.equal((await world.http('GET', '/mcp', undefined, { headers: STREAM })).status, 405);
});
