// A workspace's own servers start, and are called, only through the gate.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { NEEDS_ANY_LANDLOCK } from '../support/sandbox.js';
import { odd, serversWorld, support, textOf } from '../support/servers.js';
import { isAlive, until } from '../support/world.js';

const USER_CONFIG = 'home/.config/signalbox/signalbox.yaml';
const userConfig = (servers) => `mcp_servers: ${JSON.stringify(servers)}\n`;
const rules = (...list) => `rules:\n${list.map(([match, action]) => `  - {match: ${match}, action: ${action}}\n`).join('')}`;
const ASK_TO_START = rules(['{tool: server_start}', 'confirm'], ["{tool: '.*'}", 'allow']);
const serversOf = (tools) => [...new Set(tools.filter(({ name }) => name.includes('__')).map(({ name }) => name.split('__')[0]))].sort();

test("a repository's server asks first, and a grant holds for that exact definition", async (t) => {
  const entry = { ...odd('a'), env: { LOG: 'a.log', KEY: '${KEY}' } };
  entry.args.push('--key=${KEY}');
  const { world, agent, define, list, log, shown } = await serversWorld(t, { a: entry }, { policy: null, env: { KEY: 'open-sesame' } });
  await shown('a', 'idle');

  let listing = list();
  const approval = await world.approval();
  assert.equal(approval.tool, 'server_start');
  assert.match(approval.arguments.command, /odd-server\.js '?--key='?"\$\{KEY\}"$/);
  assert.match(approval.preview, /variable: KEY=\$\{KEY\}/);
  await world.answer('deny');
  assert.deepEqual((await listing).tools, []);
  assert.match((await listing).servers[0].reason, /denied by the operator/);
  assert.deepEqual(log('a'), []);

  listing = list();
  await world.answer('always');
  assert.deepEqual(serversOf((await listing).tools), ['a']);
  assert.doesNotMatch(JSON.stringify([approval, await world.audit()]), /open-sesame/);

  await agent.stop();
  await world.agent('app', { env: { KEY: 'open-sesame' } });
  assert.deepEqual(serversOf((await list()).tools), ['a']);

  define({ a: { ...entry, env: { ...entry.env, EXTRA: '1' } } });
  listing = list();
  assert.equal((await world.answer('deny')).arguments.definition.env.EXTRA, '1');
  assert.deepEqual((await listing).tools, []);
  await until(() => !log('a').some(({ pid }) => pid && isAlive(pid)));
});

test('a definition that changes while the operator reads it is not started', async (t) => {
  const { world, define, call, log } = await serversWorld(t, { a: odd('shown') }, { policy: ASK_TO_START });
  const calling = call('a__echo');
  await world.approval();
  define({ a: odd('swapped') });
  await world.answer('once');
  assert.match((await calling).body.error, /has changed meanwhile/);
  assert.deepEqual([log('shown'), log('swapped')], [[], []]);
});

test("the user's own server starts unasked, and another's approval holds up no listing", async (t) => {
  // A copy, as this checkout may lie where commands can write.
  const mine = { ...odd('mine'), args: ['~/odd-server.mjs'] };
  const files = { 'home/odd-server.mjs': fs.readFileSync(support('odd-server.js')), [USER_CONFIG]: userConfig({ mine }) };
  const { world, list, client, call, log } = await serversWorld(t, { theirs: odd('theirs') }, { policy: null, files });
  const bound = await client();
  const [listing, { tools }] = await Promise.all([list(), bound.listTools()]);
  assert.deepEqual(serversOf(listing.tools), ['mine']);
  assert.ok(tools.some(({ name }) => name === 'terminal_create'));
  const pending = await world.approvals();
  assert.equal(pending.length, 1, 'both listings share one question');
  assert.match(listing.servers.find(({ name }) => name === 'theirs').reason, new RegExp(`signalbox approve ${pending[0].id}`));

  await world.answer('once');
  assert.deepEqual(log('theirs'), [], 'nobody is waiting for it');
  assert.deepEqual(serversOf((await list()).tools), ['mine', 'theirs']);
  assert.deepEqual(serversOf((await bound.listTools()).tools), ['mine', 'theirs']);

  assert.equal((await call('mine__invented')).body.code, 'unknown_tool', 'nobody is asked about that');
  const calling = call('mine__echo', { n: 1 });
  const { tool, arguments: args } = await world.answer('once');
  assert.deepEqual([tool, args], ['mine__echo', { n: 1 }]);
  assert.equal(textOf((await calling).body.result), '{"n":1}');
});

test('the policy and the audit log see the inner name and arguments, however it is called', async (t) => {
  const policy = rules(['{tool: a__die}', 'deny'], ["{tool: a__echo, arguments: {word: '^no'}}", 'deny'], ["{tool: '.*'}", 'allow']);
  const { world, call, list, client, log } = await serversWorld(t, { a: odd('a') }, { policy });
  assert.equal((await call('a__die')).status, 403);
  assert.deepEqual(log('a'), [], 'a denied call starts nothing');

  const [bound, unbound] = [await client(), await client('/mcp')];
  const ways = [
    (name, args) => bound.callTool({ name, arguments: args }),
    (tool, args) => bound.callTool({ name: 'workspace_call', arguments: { tool, arguments: args } }),
    (tool, args) => unbound.callTool({ name: 'workspace_call', arguments: { workspace: 'app', tool, arguments: args } }),
  ];
  const result = { content: [{ type: 'audio', data: 'AAAA', mimeType: 'audio/wav' }], structuredContent: { a: [1] }, isError: true, _meta: { x: 1 } };
  for (const way of ways) {
    assert.equal((await way('a__echo', { word: 'nope' })).isError, true);
    assert.equal(textOf(await way('a__echo', { workspace: 'its own' })), '{"workspace":"its own"}');
    assert.deepEqual(await way('a__verbatim', { result }), result);
  }
  for (const args of [{ word: 'yes', Word: 'nope' }, { PATH: 'nope' }]) assert.match((await call('a__echo', args)).body.error, /only in letter case/);
  assert.doesNotMatch(JSON.stringify(log('a')), /nope/);
  assert.equal((await world.audit('verdict=deny')).filter(({ tool }) => tool === 'a__echo').length, 3);
  for (const { tools } of [await list(), await bound.listTools()]) {
    assert.ok(tools.some(({ name }) => name === 'a__echo'));
    assert.ok(!tools.some(({ name }) => name === 'a__die' || name === 'server_start'));
  }
  assert.deepEqual(serversOf((await unbound.listTools()).tools), []);
  assert.equal((await call('terminal_create')).body.code, 'unknown_tool');
  assert.equal((await world.call('app', 'server_start', { name: 'a', origin: 'user', definition: {} })).body.code, 'unknown_tool');
});

test('a start that is still pending is joined by the retry, and withdrawn if its caller leaves', async (t) => {
  const { world, client, call, log } = await serversWorld(t, { a: odd('a'), b: odd('b') }, { policy: ASK_TO_START, args: ['--pending-after', '0.5'] });
  const bound = await client();
  const echo = () => bound.callTool({ name: 'a__echo', arguments: {} });
  const { id } = await until(async () => (await echo(), (await world.approvals())[0]));
  assert.match(textOf(await echo()), new RegExp(`still pending.*signalbox approve ${id}`));
  await world.answer('once');
  assert.equal(textOf(await echo()), '{}');

  const leave = new AbortController();
  const calling = call('b__echo', {}, { signal: leave.signal });
  await world.approval();
  leave.abort();
  await assert.rejects(calling);
  await until(async () => (await world.approvals()).length === 0);
  assert.deepEqual(log('b'), []);
});

test('a call is judged again after the wait for its server', async (t) => {
  const { world, call, log } = await serversWorld(t, { a: odd('a') }, { policy: ASK_TO_START });
  const calling = call('a__echo');
  await world.approval();
  world.file('policy.yaml', rules(['{tool: a__echo}', 'deny'], ["{tool: '.*'}", 'allow']));
  await world.operator('POST', '/api/policy/reload');
  await world.answer('once');
  assert.equal((await calling).status, 403);
  assert.ok(!log('a').some(({ method }) => method === 'tools/call'));
});

test('a local server runs in the sandbox', NEEDS_ANY_LANDLOCK, async (t) => {
  const { world, agent, use } = await serversWorld(t, { a: odd('a') });
  assert.equal(textOf(await use('a__write', { path: path.join(agent.root, 'inside') })), 'written');
  assert.equal(textOf(await use('a__write', { path: path.join(world.folder('elsewhere'), 'outside') })), 'EACCES');
});
