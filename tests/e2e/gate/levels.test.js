// Which level a call is sent at, when its output is masked, and what a yes or a grant is good for.
import assert from 'node:assert/strict';
import test from 'node:test';
import { connect } from '../support/mcp.js';
import { standInAgent } from '../support/stand-in-agent.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const POLICY = `rules:
  - match: {command: '^publish'}
    action: confirm
  - match: {command: '^view'}
    action: allow
  - match: {command: '^discard', contained: true}
    action: confirm
  - match: {command: '.*', contained: true}
    action: allow
  - match: {tool: 'agent_execute_command|network_connect'}
    action: confirm
  - match: {tool: '.*'}
    action: allow
`;

const termsOf = (message) => ['contained', 'unasked', 'mask'].filter((member) => message[member]).join(' ');

async function begin(t, options) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: POLICY, ...options });
  const app = await standInAgent(t, world, 'app');
  return {
    world,
    hub,
    app,
    grants: async () => (await world.operator('GET', '/api/grants')).body.grants,
    /** The card, and the terms on which the command then ran. */
    async answered(command, decision, extra, agent = app) {
      const [message, card] = await Promise.all([agent.run(command), world.answer(decision, extra)]);
      return { card, terms: termsOf(message) };
    },
    async reload(policy) {
      world.file('policy.yaml', policy);
      assert.equal((await world.operator('POST', '/api/policy/reload', {})).status, 200);
    },
  };
}

test('levels', async (t) => {
  const { world, app, answered, reload, grants } = await begin(t);

  await t.test('what runs without a yes is masked', async () => {
    assert.equal(termsOf(await app.run('make')), 'contained mask');
    assert.equal(termsOf(await app.run('view 1')), 'unasked mask');
    await world.tool('app', 'agent_read_file', { path: 'a' });
    assert.equal(termsOf(app.executed.at(-1)), 'mask');
    assert.deepEqual((await world.audit('limit=3')).map((row) => row.contained), [false, false, true]);
  });

  await t.test('a card names the level, and its yes lifts the mask', async () => {
    const narrow = await answered('discard && make', 'once');
    assert.deepEqual([narrow.terms, narrow.card.contained], ['contained', true]);
    assert.match(narrow.card.level_note, /will run contained/);
    const wide = await answered('publish', 'once');
    assert.deepEqual([wide.terms, wide.card.contained], ['', false]);
    assert.match(wide.card.level_note, /keys and the network/);
  });

  await t.test('an exact grant stands for that yes, but not for a neighbour, and a prefix does not', async () => {
    await answered('publish a', 'always');
    assert.equal(termsOf(await app.run('publish a')), 'unasked');
    assert.equal(termsOf(await app.run('publish a; view 2')), 'unasked mask');
    await answered('discard all b', 'always', { prefix: 'discard all' });
    assert.equal(termsOf(await app.run('discard all c')), 'contained mask');
  });

  await t.test('a grant for a contained line does not run it sandboxed', async () => {
    await answered('discard x', 'always');
    assert.equal((await grants()).at(-1).contained, true);
    await reload("rules:\n  - match: {tool: '.*'}\n    action: confirm\n");
    for (const command of ['discard x', 'discard all d']) assert.equal((await answered(command, 'once')).terms, '');
    await answered('discard x', 'always');
    assert.equal(termsOf(await app.run('discard x')), '');
    await reload(POLICY);
    assert.equal(termsOf(await app.run('discard x')), 'contained');
  });

  for (const [cause, change] of [
    ['a reload', () => reload(POLICY.replace("'^publish'", "'^publish|^discard'"))],
    ['a changed fact', () => (app.facts.contained = false)],
  ]) {
    await t.test(`a yes to a contained line is asked anew once ${cause} has widened it`, async () => {
      const call = app.call(`discard after ${cause}`);
      assert.equal((await world.approval()).contained, true);
      await change();
      await world.answer('once');
      assert.match((await world.answer('deny')).level_note, /keys and the network/);
      assert.equal((await call).status, 403);
      app.facts = {};
      await reload(POLICY);
    });
  }

  await t.test('a workspace that cannot contain says why, and costs no further request', async () => {
    const old = await standInAgent(t, world, 'old', { status: { containment: { available: false, reason: 'the kernel is too old' } } });
    old.facts.contained = false;
    assert.equal(termsOf(await old.run('view 3')), 'unasked mask');
    assert.equal(old.requests, 1);
    assert.equal((await answered('make', 'once', {}, old)).card.contained, false);
    await world.http('POST', '/api/register', { workspace: 'theirs', extension_url: 'http://127.0.0.1:1' });

    const explain = async (workspace) => (await world.http('POST', '/api/policy/explain', { tool: 'agent_execute_command', arguments: { command: 'make' }, workspace })).body.contained;
    assert.deepEqual([await explain('app'), await explain('old'), await explain('theirs')], [true, false, false]);
    const { stdout } = await world.cli(['status']);
    assert.match(stdout, /^app +- +yes /m);
    assert.match(stdout, /old is not contained: the kernel is too old\ntheirs is not contained: another program serves it/);
    assert.match((await world.cli(['doctor'])).stdout, /app is contained[^]*old is not contained: the kernel is too old/);
    await reload(ALLOW_ALL);
    assert.match((await world.cli(['status'])).stdout, /app is not contained: the policy has no rule/);
    assert.equal(termsOf(await app.run('make')), '');
  });
});

test('of two policies, one that contains a line is enough', async (t) => {
  const world = await newWorld(t);
  const backend = (name, rules) => ['--proxy', world.file(`${name}.yaml`, `backend: {name: ${name}, url: '${world.url}', path: /mcp/${name}}\n${rules}`)];
  await world.hub({ policy: POLICY, args: [...backend('plain', ALLOW_ALL), ...backend('tight', POLICY.replace("'^view'", "'^other'"))] });
  const app = await standInAgent(t, world, 'app');
  for (const [route, command] of [['/mcp/plain', 'make'], ['/mcp/tight', 'view'], ['/mcp/tight', 'other']]) {
    const client = await connect(t, world, { route });
    await client.tool('agent_execute_command', { workspace: 'app', command });
    assert.deepEqual([app.executed.at(-1).arguments.command, termsOf(app.executed.at(-1))], [command, 'contained mask']);
  }
});

test('of two policies that ask, a grant must answer each', async (t) => {
  const world = await newWorld(t);
  const asking = (command) => `rules:\n- {match: {command: '${command}'}, action: confirm}\n- {match: {tool: '.*'}, action: allow}\n`;
  const block = `backend: {name: wide, url: '${world.url}', path: /mcp/wide}\n`;
  await world.hub({ policy: asking('^echo db \\w+'), args: ['--proxy', world.file('wide.yaml', block + asking('^echo'))] });
  await world.agent('app');
  const client = await connect(t, world, { route: '/mcp/wide' });
  const answered = async (command) => (await Promise.all([
    world.answer('always', { proposed: true }), client.tool('agent_execute_command', { workspace: 'app', command })]))[0];
  assert.deepEqual((await answered('echo db list')).proposal.covers, ['echo db  (with any arguments)', 'echo db list  (with any arguments)']);
  await answered('echo db wipe');
});

test('"always" for a registry holds in every workspace, and for another host in one', async (t) => {
  const { world, app, grants } = await begin(t);
  const other = await standInAgent(t, world, 'other');
  const [here, there] = [await app.run('make'), await other.run('make')];
  for (const host of ['pypi.org:443', 'example.test:443']) await Promise.all([app.connect(here, host), world.answer('always')]);
  assert.deepEqual((await grants()).map(({ root }) => root), ['every workspace', app.root]);
  assert.deepEqual(await other.connect(there, 'files.pythonhosted.org:443'), { held: false, result: 'Allowed' });
  const [refused] = await Promise.all([other.connect(there, 'example.test:443'), world.answer('deny')]);
  assert.equal(refused.code, 'denied');
});

test('a workspace with a secret file asks once', async (t) => {
  const { world, hub, app, answered, grants } = await begin(t);
  const forget = async () => world.operator('DELETE', `/api/grants/${(await grants()).find(({ kind }) => kind === 'secrets').id}`);
  // The stream of a call's events begins when it is held.
  const hold = (command, { token, signal } = {}) =>
    fetch(`${world.url}/api/workspaces/app/tools/agent_execute_command`, {
      method: 'POST',
      signal,
      headers: { accept: 'text/event-stream', ...(token && { authorization: `Bearer ${token}` }) },
      body: JSON.stringify({ command }),
    });
  app.facts.secret_file = '.env';

  await t.test('not for a known reader, nor for a line that is not contained', async () => {
    await app.run('ls');
    await app.run('view');
  });

  await t.test('a no refuses all that waited for it', async () => {
    const calls = await Promise.all(['make a', 'make b', 'make c'].map((command) => hold(command)));
    await world.answer('deny');
    for (const call of calls) assert.match(await call.text(), /denied by the operator/);
    assert.deepEqual(await grants(), []);
  });

  await t.test('if the first caller leaves, the next is asked', async () => {
    const hangUp = new AbortController();
    await hold('make first', { signal: hangUp.signal });
    const second = await hold('make second');
    hangUp.abort();
    await until(async () => (await world.approvals())[0]?.command === 'make second');
    await world.answer('deny');
    assert.match(await second.text(), /denied by the operator/);
  });

  await t.test('one yes serves concurrent calls and all local callers, and lifts no mask', async () => {
    const calls = await Promise.all([hold('make d'), hold('make e'), hold('make f', { token: world.operatorToken })]);
    assert.equal((await world.approvals()).length, 1);
    const card = await world.answer('once');
    assert.deepEqual([card.secret_file, card.contained, card.parts], ['.env', true, []]);
    for (const call of calls) assert.match(await call.text(), /event: result/);
    assert.deepEqual(app.executed.slice(-3).map(termsOf), Array(3).fill('contained mask'));
    assert.equal((await world.audit()).filter(({ answer }) => answer === 'once').length, 1);
  });

  await t.test('it outlasts a restart, after which the agent need not look', async () => {
    await hub.stop();
    await world.hub({ policy: POLICY });
    assert.ok(!('secret_file' in (await app.run('make g')).facts));
  });

  await t.test('a token is asked for itself', async () => {
    const { token } = (await world.operator('POST', '/api/tokens', { name: 'ci' })).body;
    const [call, card] = await Promise.all([app.call('make', {}, { token }), world.answer('deny')]);
    assert.deepEqual([call.status, card.caller], [403, 'ci']);
  });

  await t.test("once revoked it asks again, on the card of a line's own question too", async () => {
    await forget();
    const plain = app.run('make h');
    await world.approval();
    const discarding = app.run('discard');
    const card = await until(async () => (await world.approvals())[1]);
    assert.deepEqual([card.secret_file, card.parts.length], ['.env', 1]);
    await world.operator('POST', `/api/approvals/${card.id}`, { decision: 'once' });
    assert.deepEqual([termsOf(await discarding), termsOf(await plain)], ['contained', 'contained mask']);
    await forget();
    assert.equal((await answered('make i', 'always')).terms, 'contained mask');
    assert.deepEqual((await grants()).map(({ kind }) => kind), ['secrets']);
  });
});
