// What release 0.1 stored opens whole. The steps share one restored state folder, in this order.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { assertWellFormed, PIXEL } from '../support/chat.js';
import { until } from '../support/world.js';
import { SECRETS, ask, exchanges, goOn, newSetup, python, readTree, restore } from './fixture.js';
import { assertKeeps } from './release.js';

test('the state folder of release 0.1', async (t) => {
  const setup = await newSetup(t);
  const { world, model, keyed, chats } = setup;
  const { answers, chats: ids, histories, trees } = restore(setup);
  await setup.startHub('--confirm-timeout', '0.01');
  await setup.startAgents();
  const tree = (name) => readTree(path.join(world.home, name));
  const statusAs = async (name, method, route, body) => (await world.http(method, route, body, { token: SECRETS[name] })).status;

  for (const [subject, questions] of Object.entries(answers)) {
    await t.test(`${subject}: the answers are the release's`, async () => {
      for (const { answer, ...question } of questions) {
        assertKeeps({ question, answer: await ask(world, question) }, { question, answer });
      }
    });
  }

  await t.test('the audit log can be replayed, and goes on after its last entry', async () => {
    const stored = answers.audit[0].answer.body.entries;
    const stricter = world.file('stricter.yaml', "rules:\n  - match: {command: 'second line'}\n    action: deny\n  - match: {tool: '.*'}\n    action: allow\n");
    assert.match((await world.cli(['policy', 'replay', stricter])).stdout, /allow.*deny.*second line/);

    await world.tool('app', 'terminal_list');
    const entries = await world.audit('limit=1000');
    assert.equal(entries[0].tool, 'terminal_list');
    assertKeeps(entries.slice(-stored.length), stored);
    assert.ok(entries.every((entry) => entry.contained === false));
  });

  await t.test('tokens keep their rights and their limits', async () => {
    const seenBy = async (name) => (await world.http('GET', '/api/workspaces', undefined, { token: SECRETS[name] })).body.workspaces.map((each) => each.name).sort();
    assert.deepEqual(await seenBy('plain'), ['app', 'lib', 'program']);
    assert.deepEqual(await seenBy('scoped'), ['app']);
    assert.equal(await statusAs('revoked', 'GET', '/api/workspaces'), 401);

    const registration = { workspace: 'build-one', extension_url: new URL(model.url).origin };
    assert.equal(await statusAs('plain', 'POST', '/api/register', registration), 403);
    assert.equal(await statusAs('builder', 'POST', '/api/register', registration), 200);

    const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
    assert.equal(await statusAs('backend', 'POST', '/mcp/own', ping), 200);
    assert.equal(await statusAs('backend', 'POST', '/mcp', ping), 403);
  });

  await t.test('a console session and a link still sign in', async () => {
    assert.equal(await statusAs('session', 'GET', '/api/grants'), 200);
    assert.equal((await world.http('GET', '/api/grants', undefined, { token: `${SECRETS.session}-other` })).status, 401);
    const signIn = async () => (await world.http('POST', '/api/console/session', { code: SECRETS.link })).status;
    assert.deepEqual([await signIn(), await signIn()], [200, 401]);
  });

  await t.test('a registered program is called at once, with its secret', async () => {
    assert.equal(await world.tool('program', 'terminal_create'), 'answered');
    assert.equal(model.log.at(-1).headers.authorization, `Bearer ${SECRETS.workspace}`);
  });

  await t.test('a model server stays chosen, with its key and the effort', async () => {
    keyed.script('With the key.');
    assert.equal((await chats.lib.say('Hello.')).reply, 'With the key.');
    assert.equal(keyed.requests[0].reasoning_effort, 'high');
  });

  await t.test('a chat goes on with its history, attachments and settings', async () => {
    const request = await goOn(setup, ids.tools);
    assertWellFormed(request);
    assertKeeps(exchanges(request), histories.tools);
    for (const part of ['Read the notes.', 'an unsaved buffer', 'a selected line', PIXEL]) {
      assert.ok(JSON.stringify(request.messages[1]).includes(part), part);
    }
    assert.match(JSON.stringify(request.messages.at(-1)), /echo run/, 'the file that /file chose');
    assert.deepEqual([request.model, request.reasoning_effort], ['chosen', 'low']);
    assert.ok(!request.tools.some((tool) => tool.function.name === 'agent_write_file'), 'the plan agent');
  });

  await t.test('a compacted chat goes on from its summary', async () => {
    const request = await goOn(setup, ids.compacted);
    assertKeeps(exchanges(request), histories.compacted);
    const text = JSON.stringify(request.messages);
    assert.match(text, /The summary so far\..*A later request\./);
    assert.doesNotMatch(text, /A cleared|A compacted answer/);
  });

  await t.test('a paused goal resumes', async () => {
    model.script('Round three.', JSON.stringify({ met: true, feedback: 'Written.' }));
    await chats.app.say('/goal resume', { chat_id: ids.goal });
    assertKeeps((await chats.app.state(ids.goal)).goal, { objective: 'The report is written', status: 'met' });
    assert.match(JSON.stringify(model.requests.at(-2).messages), /Round one\..*the report is missing.*Round two\./);
  });

  await t.test("a chat stays its owner's", async () => {
    const route = `/api/workspaces/app/chats/${ids.token}`;
    assert.deepEqual([await statusAs('scoped', 'GET', route), await statusAs('plain', 'GET', route)], [200, 404]);
  });

  await t.test("an OpenAI client's conversation goes on in its chat", async () => {
    const said = [['user', 'An OpenAI request.'], ['assistant', 'An OpenAI answer.'], ['user', 'And then?']];
    model.script('The same chat.');
    await world.operator('POST', '/v1/chat/completions', { model: 'app', messages: said.map(([role, content]) => ({ role, content })) });
    assert.deepEqual((await chats.app.events(ids.openai, 'assistant')).map(({ text }) => text), ['An OpenAI answer.', 'The same chat.']);
  });

  await t.test('/undo takes back stored turns, with modes, links and binary contents, and /redo brings them back', async () => {
    const changed = tree('app');
    for (const expected of [trees.beforeSecond, trees.beforeFirst]) {
      assert.notDeepEqual(tree('app'), expected);
      await chats.app.say('/undo', { chat_id: ids.undo });
      assert.deepEqual(tree('app'), expected);
    }
    for (const expected of [trees.beforeSecond, changed]) {
      await chats.app.say('/redo', { chat_id: ids.undo });
      assert.deepEqual(tree('app'), expected);
    }
  });

  await t.test('a turn that a crash cut short keeps its last words, and can be taken back', async () => {
    const { text, partial } = await until(async () => (await chats.lib.events(ids.crashed, 'assistant'))[1]);
    assert.deepEqual([text, partial], ['The last words', true]);
    assert.notDeepEqual(tree('lib'), trees.beforeCrash);
    await chats.lib.say('/undo all', { chat_id: ids.crashed });
    assert.deepEqual(tree('lib'), trees.beforeCrash);
  });

  await t.test('grants allow what they did, and nothing more', async () => {
    const command = (line, caller) => ['agent_execute_command', { command: line }, { token: SECRETS[caller] }];
    const allowed = [
      command('echo asked exactly'),
      command('echo asked prefix two', 'scoped'),
      ['agent_write_file', { path: 'asked.txt', content: 'two' }],
      ['agent_memory_list', { tag: 'asked', limit: 5 }],
    ];
    const unanswered = [
      command('echo asked exactly so'),
      command('echo asked exactly', 'plain'),
      command('echo asked prefix two'),
      command('echo asked and revoked'),
      ['agent_write_file', { path: 'asked-too.txt', content: '' }],
      ['agent_memory_list', { tag: 'asked', limit: 6 }],
    ];
    for (const call of allowed) await world.tool('app', ...call);
    for (const call of unanswered) assert.equal((await world.call('app', ...call)).body.unanswered, true, JSON.stringify(call));
  });
});

test('a name that release 0.1 had registered stays with its folder', async (t) => {
  const setup = await newSetup(t);
  const { world } = setup;
  restore(setup);
  python('db = sqlite3.connect(sys.argv[1]); db.execute("UPDATE workspaces SET root = ?, is_local = 1, stale_since = 1", sys.argv[2:]); db.commit()', [
    path.join(world.state, 'hub.db'),
    world.folder('home/shop/program'),
  ]);
  await setup.startHub();
  await (await world.agent('blog/program')).says(/blog-program/);
});
