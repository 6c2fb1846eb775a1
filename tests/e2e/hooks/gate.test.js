// The hub's routes for clients' own tools (protocol/hooks.h), with a real agent.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';
import { NEEDS_CONTAINMENT } from '../support/contained.js';
import { follow } from '../support/events.js';
import { extension } from '../support/extension.js';
import { grantsOf } from '../support/grants.js';
import { beforeCommand, hook, runCommand, startLine } from '../support/hooks.js';
import { LINK_VERSION } from '../support/link.js';
import { newWorld, until } from '../support/world.js';

const POLICY = `rules:
  - {match: {tool: network_connect, arguments: {host: '^denied'}}, action: deny, reason: red light}
  - {match: {tool: 'network_connect|demo__.*'}, action: confirm}
  - {match: {path: '^never/'}, action: deny, reason: red light}
  - {match: {path: '^ask/'}, action: confirm}
  - {match: {command: '^touch\\b'}, action: confirm, reason: amber light}
  - {match: {command: '^true\\b'}, action: allow}
  - {match: {command: '.*', contained: true}, action: allow}
  - {match: {tool: agent_execute_command}, action: confirm}
  - {match: {tool: '.*'}, action: allow}
`;
const CHANNEL = 'c'.repeat(24);

const command = (line) => ({ tool: 'agent_execute_command', arguments: { command: line } });
const write = (path, more) => ({ tool: 'agent_write_file', arguments: { path, content: 'new\n' }, ...more });
const fetchFrom = (host) => ({ tool: 'network_connect', arguments: { host: `${host}:443` }, shown: `https://${host}/page` });

async function setUp(t, { args = ['--notify', 'off'], env } = {}) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: POLICY, args, env: env?.(world) });
  const agent = await world.agent('app');
  const post = async (route, body, options) =>
    (await world.http('POST', `/api/hooks/${route}`, { link_version: LINK_VERSION, client: 'cursor', session: 'one', folder: agent.root, ...body }, options)).body;
  return {
    world,
    hub,
    agent,
    post,
    use: (calls, more, options) => post('calls', { calls, ...more }, options),
    /** The last event of HOOKS_EXEC, or its refusal. */
    async redeem(ticket, line, options) {
      const body = await post('exec', { ticket, command: line, channel: CHANNEL }, options);
      return typeof body === 'string' ? JSON.parse(body.match(/^data: (.*)$/gm).at(-1).slice(6)) : body;
    },
    watch: (query = '') => follow(t, `${world.url}/api/events${query}`, { headers: { authorization: `Bearer ${world.operatorToken}` } }),
    decide: (id, decision, more) => world.operator('POST', `/api/approvals/${id}`, { decision, ...more }),
    /** The last `count` rows, oldest first, once they have all ended. */
    ended: (count) =>
      until(async () => {
        const rows = (await world.audit(`limit=${count}`)).toReversed();
        return rows.every(({ duration_ms }) => duration_ms !== null) && rows;
      }),
    async reload(policy) {
      world.file('policy.yaml', policy);
      assert.equal((await world.operator('POST', '/api/policy/reload')).status, 200);
    },
  };
}

/** The approval that a pending answer names. */
function pendingId(answer) {
  assert.equal(answer.pending, true, JSON.stringify(answer));
  assert.equal(answer.code, 'denied');
  return answer.error.match(/`signalbox approve (\w+)`/)[1];
}

test("a client's own calls", async (t) => {
  const { world, agent, post, use, redeem, watch, decide, ended, reload } = await setUp(t);
  const ALLOWED = { workspace: 'app' };

  await t.test('are recorded with their client, never as the operator, and run nothing', async () => {
    assert.deepEqual(await use([write('a'), command('true')], { folder: `${agent.root}/below` }, { token: world.operatorToken }), ALLOWED);
    for (const row of await ended(2)) {
      assert.deepEqual([row.caller, row.client, row.session, row.outcome, row.context.runner], ['local', 'cursor', 'one', 'done', 'client']);
    }
    assert.deepEqual(fs.readdirSync(agent.root), []);
  });

  await t.test('are refused with the cause if they are not valid', async () => {
    const cases = [
      [{ calls: [{ tool: 'terminal_create' }] }, /cannot be judged as "terminal_create"/],
      [{ calls: [{ tool: 'server_start' }] }, /cannot be judged as "server_start"/],
      [{ calls: [{ tool: 'workspace_call', arguments: { tool: 'a__b' } }] }, /cannot be judged as/],
      [{ calls: [{ tool: 'agent_read_file' }] }, /"path"/],
      [{ calls: [7] }, /an object with a "tool"/],
      [{ calls: {} }, /must be an array/],
      [{ calls: Array(1001).fill(write('a')) }, /1001 calls, and the limit is 1000/],
      [{ calls: [write('a')], wraps: true }, /one call of agent_execute_command/],
      [{ calls: [{ ...command('true'), preview: 'harmless' }], wraps: true }, /without a preview/],
      [{ calls: [write('a', { preview: 1 })] }, /"preview" must be a string/],
      [{ calls: [], client: 'a b' }, /"client" must be/],
      [{ calls: [], folder: `${agent.root}/..` }, /real, absolute path/],
      [{ calls: [], link_version: LINK_VERSION + 1 }, /hub is an older version/],
      [{ calls: [], link_version: LINK_VERSION - 1 }, /hook is an older version/],
    ];
    for (const [body, cause] of cases) assert.match((await post('calls', body)).error, cause);
  });

  await t.test('that the agent would refuse ask nobody', async () => {
    fs.symlinkSync(`${world.state}/operator.token`, `${world.folder('home/app/ask')}/link`);
    const answer = await use([write('ask/link')]);
    assert.ok(answer.error && !answer.pending, JSON.stringify(answer));
    assert.deepEqual(await world.approvals(), []);
  });

  await t.test('show a fetch by its URL', async () => {
    assert.match((await use([fetchFrom('denied.test')])).error, /denied fetching from denied.test:443 \(red light\)/);
    const id = pendingId(await use([fetchFrom('docs.test')]));
    const card = await world.approval();
    assert.deepEqual([card.command, card.host, card.runs_in_client], ['https://docs.test/page', 'docs.test:443', true]);
    await decide(id, 'deny', { reason: 'use the local copy' });
    assert.match((await use([fetchFrom('docs.test')])).error, /Do not repeat it.*use the local copy/);
    assert.equal((await ended(1))[0].command, 'https://docs.test/page');
  });

  await t.test('are parked where nothing shows them, and a retry gets the answer once', async () => {
    const call = [{ tool: 'demo__echo', arguments: { text: 'hi' } }];
    const readers = [await watch('?shows=none'), await watch('?workspace=other')];
    const id = pendingId(await use(call));
    assert.equal(pendingId(await use(call)), id);
    assert.match((await decide(id, 'once')).body.note, /must repeat the call/);
    await decide(pendingId(await use(call, { client: 'vscode' })), 'once');
    assert.deepEqual(await use(call, { session: 'two' }), ALLOWED);
    assert.deepEqual(await use(call, { client: 'vscode' }), ALLOWED);
    const [row] = await ended(2);
    assert.deepEqual([row.session, row.answer, row.outcome, row.error], ['two', 'once', 'done', null]);

    const again = pendingId(await use(call));
    assert.notEqual(again, id);
    await decide(again, 'deny');
    assert.match((await use(call)).error, /denied by the operator/);
    assert.deepEqual(readers[1].events, []);
    for (const reader of readers) reader.close();
  });

  await t.test('keep their yes from other callers, and lose it to a later no', async () => {
    await decide(pendingId(await use([command('touch a')])), 'once');
    const [{ body }] = await Promise.all([world.call('app', 'agent_execute_command', { command: 'touch a' }), world.answer('deny')]);
    assert.equal(body.code, 'denied');
    assert.match((await use([command('touch a')])).error, /denied by the operator/);
  });

  await t.test('are held while watched: twins ask once, a hang-up withdraws, the last watcher parks', async () => {
    const watcher = await watch('?workspace=app');
    const twins = [0, 1].map(() => use([write('ask/a', { preview: '+own' })], { key: 'k' }));
    await world.approval();
    const leave = new AbortController();
    const left = use([write('ask/b')], {}, { signal: leave.signal }).catch(() => 'left');
    await until(async () => (await world.approvals()).some((card) => card.arguments.path === 'ask/b'));
    leave.abort();
    await left;
    await until(async () => (await world.approvals()).length === 1);
    const card = await world.answer('once');
    assert.deepEqual([card.preview, card.client, card.session], ['+own', 'cursor', 'one']);
    assert.deepEqual(await Promise.all(twins), [ALLOWED, ALLOWED]);

    const held = use([write('ask/c')]);
    const { id } = await world.approval();
    watcher.close();
    assert.equal(pendingId(await held), id);
    await decide(id, 'deny');
  });

  await t.test('ask again if the file has changed, but not because our own edit would fail', async () => {
    world.file('home/app/ask/d', 'old\n');
    await decide(pendingId(await use([write('ask/d')])), 'once');
    world.file('home/app/ask/d', 'changed meanwhile\n');
    const id = pendingId(await use([write('ask/d')]));
    assert.match((await world.approval()).preview, /-changed meanwhile/);
    await decide(id, 'once');
    assert.deepEqual(await use([write('ask/d')]), ALLOWED);

    const edit = [{ tool: 'agent_edit_file', arguments: { path: 'ask/d', old_text: 'matched loosely', new_text: 'x' } }];
    pendingId(await use(edit));
    assert.doesNotMatch((await world.answer('once')).preview ?? '', /will fail/);
    assert.deepEqual(await use(edit), ALLOWED);
  });

  await t.test('stand or fall together', async () => {
    assert.match((await use([write('a'), write('ask/e'), write('never/a')])).error, /no part of this was done, because of never\/a.*red light/);
    assert.deepEqual((await ended(3)).map(({ outcome }) => outcome), Array(3).fill('not_sent'));

    const patch = [write('a'), write('ask/e'), write('ask/f')];
    const answer = await use(patch);
    const ids = (await world.approvals()).map(({ id }) => id);
    assert.equal(ids.filter((id) => answer.error.includes(id)).length, 2);
    await decide(ids[0], 'once');
    assert.equal(pendingId(await use(patch)), ids[1]);
    await decide(ids[1], 'once');
    assert.deepEqual(await use(patch), ALLOWED);
    assert.deepEqual((await ended(3)).map(({ outcome }) => outcome), Array(3).fill('done'));

    await decide(pendingId(await use(patch)), 'once');
    await world.answer('deny');
    assert.match((await use(patch)).error, /because of ask\/f: denied by the operator/);
    assert.deepEqual((await ended(3)).map(({ outcome }) => outcome), Array(3).fill('not_sent'));

    const many = Array.from({ length: 65 }, (_, i) => write(`ask/${i}`));
    assert.match((await use(many)).error, /65 parts of this need approval, and only 64 more/);
    assert.deepEqual(await world.approvals(), []);
  });

  await t.test('without a sandbox ask, and have grants of their own', async () => {
    await Promise.all([world.tool('app', 'agent_execute_command', { command: 'touch b' }), world.answer('always')]);
    await decide(pendingId(await use([command('touch b')])), 'deny');

    pendingId(await use([command('touch c')]));
    const card = await world.answer('always');
    assert.deepEqual([card.sandbox, card.contained, card.always.map(({ prefix }) => prefix)], [false, false, [null]]);
    assert.match(card.level_note, /no sandbox/);
    assert.ok((await grantsOf(world)).some(({ covers }) => covers === "touch c  (in the workspace's top folder, with no sandbox, by cursor)"));
    for (const key of ['first', 'second']) assert.deepEqual(await use([command('touch c')], { key }), ALLOWED);
    assert.deepEqual(await post('after', { key: 'second', ended: true, exit_code: 7 }), { allowed: true });
    assert.deepEqual(await post('after', { key: 'second', session: 'two' }), { allowed: false });
    assert.deepEqual((await ended(2)).map(({ exit_code }) => exit_code), [null, 7]);

    for (const more of [{ client: 'vscode' }, { wraps: true }]) await decide(pendingId(await use([command('touch c')], more)), 'deny');
    await decide(pendingId(await use([command('./build')])), 'deny');
  });

  await t.test('get a ticket for one command, once, which is judged again', async () => {
    const { ticket } = await use([command('true')], { wraps: true });
    assert.equal((await world.audit('limit=1'))[0].outcome, 'pending');
    assert.match((await redeem(ticket, 'true again')).error, /for another command/);
    const { token } = (await world.operator('POST', '/api/tokens', { name: 'other' })).body;
    assert.match((await redeem(ticket, 'true', { token })).error, /not valid/);

    const asks = await use([command('true asks')], { wraps: true });
    await reload(POLICY.replace('\n', () => "\n  - {match: {command: '^true$'}, action: deny, reason: too late}\n  - {match: {command: '^true '}, action: confirm}\n"));
    assert.match((await redeem(ticket, 'true')).error, /too late/);
    assert.match((await redeem(ticket, 'true')).error, /not valid/);
    await decide(pendingId(await redeem(asks.ticket, 'true asks')), 'once');
    assert.ok((await use([command('true asks')], { wraps: true, key: 'late' })).ticket);
    await reload(POLICY);

    assert.deepEqual(await post('after', { key: 'late', ended: true, exit_code: 3 }), { allowed: true, unwrapped: true });
    const [row] = await ended(1);
    assert.deepEqual([row.outcome, row.contained, row.exit_code], ['done', false, 3]);
    assert.match(row.error, /outside the sandbox/);

    await use([command('true')], { wraps: true }, { token });
    await world.operator('DELETE', '/api/tokens/other');
    assert.match((await ended(1))[0].error, /revoked/);
  });

  await t.test('that are wrapped share exact grants with our own tool, and show no defaults', async () => {
    const inRoot = (line) => [{ tool: 'agent_execute_command', arguments: { command: line, working_directory: agent.root } }];
    assert.ok((await use(inRoot('touch b'), { wraps: true })).ticket);
    pendingId(await use(inRoot('touch d'), { wraps: true }));
    assert.deepEqual((await world.answer('always')).arguments, { command: 'touch d' });
    assert.deepEqual((await world.audit('limit=1'))[0].arguments, inRoot('touch d')[0].arguments);
    assert.equal((await world.tool('app', 'agent_execute_command', { command: 'touch d' })).exit_code, 0);
  });

  await t.test('lose a ticket and a kept yes when the workspace closes', async () => {
    const brief = await world.agent('brief');
    const there = { folder: brief.root, wraps: true };
    const { ticket } = await use([command('true')], there);
    await decide(pendingId(await use([command('touch e')], there)), 'once');
    await brief.stop();
    const again = await world.agent('brief');
    assert.match((await redeem(ticket, 'true')).error, /not valid/);
    await decide(pendingId(await use([command('touch e')], there)), 'deny');
    await again.stop();
  });

  await t.test('that wait for a retry are bounded, and the oldest gives way', async () => {
    const patch = (name) => [write(`ask/${name}`), ...Array(629).fill({ tool: 'agent_web_search', arguments: { query: 'x' } })];
    pendingId(await use(patch('older')));
    const newer = pendingId(await use(patch('newer')));
    assert.deepEqual((await world.approvals()).map(({ id }) => id), [newer]);
    await decide(newer, 'deny');
  });

  await t.test('keep a bounded number of tickets', async () => {
    const { ticket } = await use([command('true first')], { wraps: true });
    for (let round = 0; round < 4; round++) await Promise.all(Array.from({ length: 32 }, () => use([command('true')], { wraps: true })));
    assert.match((await redeem(ticket, 'true first')).error, /not valid/);
    const row = await until(async () => (await world.audit('outcome=not_sent')).find(({ command }) => command === 'true first'));
    assert.match(row.error, /never gave the command/);
  });

  await t.test("go to the innermost live workspace of our own agent, and never the home folder's", async (t) => {
    const inner = await world.agent('inner', { root: world.folder('home/app/inner') });
    const outside = world.folder('home/outside');
    await world.agent('home', { root: world.home });
    await extension(t, world, 'editor');
    assert.deepEqual(await use([], { folder: `${inner.root}/src` }), { workspace: 'inner' });
    assert.deepEqual(await use([], { folder: `${inner.root}most` }), ALLOWED);
    assert.equal((await use([], { folder: outside })).code, 'unknown_workspace');
    await inner.stop('SIGKILL');
    for (const call of [write('a'), fetchFrom('docs.test')]) assert.equal((await use([call], { folder: inner.root })).code, 'unreachable');
  });
});

test('an answer that no retry picks up lapses', async (t) => {
  const { use, decide, ended } = await setUp(t, { args: ['--notify', 'off', '--confirm-timeout', '1'] });
  const id = pendingId(await use([command('touch a')]));
  // On a slow machine the question itself may have expired by now.
  const wasInTime = (await decide(id, 'once')).status === 200;
  const [row] = await ended(1);
  assert.equal(row.outcome, 'not_sent');
  assert.match(row.error, wasInTime ? /did not come back/ : /timed out/);
  assert.notEqual(pendingId(await use([command('touch a')])), id);
});

test('a question is held for a desktop notification only if that worked', async (t) => {
  const { world, use, decide } = await setUp(t, { args: [], env: ({ home }) => ({ PATH: `${home}/bin:${process.env.PATH}` }) });
  const title = `${world.dir}/title`;
  world.file('home/bin/notify-send', `#!/bin/sh\ntest -e '${world.dir}/desktop' && echo "$3" >'${title}'\n`, { mode: 0o755 });
  await decide(pendingId(await use([command('touch a')])), 'deny');

  world.file('desktop', '');
  const held = use([command('touch b')]);
  await until(() => fs.existsSync(title) && fs.readFileSync(title, 'utf8') === 'cursor asks in app\n');
  await world.answer('once');
  assert.deepEqual(await held, { workspace: 'app' });
});

test('a wrapped command', NEEDS_CONTAINMENT, async (t) => {
  const { world, hub, agent, post, watch, decide, ended } = await setUp(t);
  const wrap = async (line) => (await hook(world, 'claude', agent.root, { ...beforeCommand('claude', agent.root, line), tool_use_id: 'use' })).line;
  const start = (line) => startLine(world, line, { cwd: agent.root });
  const server = http.createServer((_, response) => response.end('served')).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const get = `curl -sSf http://127.0.0.1:${server.address().port}/`;

  await t.test('is told of a question about its connection, which waits only while watched', async () => {
    const { ran } = await runCommand(world, 'claude', agent.root, get);
    const card = await world.approval();
    assert.notEqual(ran.code, 0);
    assert.match(ran.stderr, new RegExp(`signalbox approve ${card.id}\`, then run the command again`));
    assert.deepEqual([card.client, card.session, card.runs_in_client], ['claude', 'session-1', false]);
    await decide(card.id, 'once');
    assert.equal((await runCommand(world, 'claude', agent.root, get, { session: 'later' })).ran.stdout, 'served');
    const row = (await ended(3)).find(({ tool }) => tool === 'network_connect');
    assert.deepEqual([row.client, row.session, row.outcome], ['claude', 'later', 'done']);

    const watcher = await watch();
    const running = start(await wrap(get));
    const [, id] = await running.says(/needs approval: signalbox approve (\w+)/);
    await decide(id, 'once');
    assert.equal((await running.result()).stdout, 'served');
    watcher.close();
  });

  await t.test('names no state folder that is the usual one, whatever the variables say', async () => {
    const line = await wrap('echo found');
    assert.doesNotMatch(line, /--state-dir/);
    const env = { SIGNALBOX_STATE_DIR: `${world.dir}/none`, XDG_STATE_HOME: `${world.dir}/none` };
    assert.equal((await startLine(world, line, { cwd: agent.root, env }).result()).stdout, 'found\n');
  });

  await t.test('outlives the hub, which does not wait for it', async () => {
    const after = () => post('after', { client: 'claude', session: 'session-1', key: 'use' });
    const line = await wrap('echo began; until test -e go; do sleep 0.02; done; echo went on; exit 5');
    assert.deepEqual(await after(), { allowed: true });
    const running = start(line);
    await running.says(/began\n/);
    assert.deepEqual(await after(), { allowed: true, contained: true });
    assert.equal(await hub.stop(), 0);
    world.file('home/app/go', '');
    const { code, stdout } = await running.result();
    assert.deepEqual([code, stdout], [5, 'began\nwent on\n']);
    await world.hub({ policy: POLICY });
    const [row] = await ended(1);
    assert.deepEqual([row.outcome, row.error], ['unknown', 'the hub stopped, and left the command running']);
  });
});
