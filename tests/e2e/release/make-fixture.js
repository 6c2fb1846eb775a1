// Has a build of release 0.1 write tests/cases/release-0.1/stored. Usage: make-fixture.js BUILD_FOLDER
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

assert.equal(process.argv.length, 3, 'usage: make-fixture.js BUILD_FOLDER');
// The support files read this as they load.
process.env.SIGNALBOX_BUILD = process.argv[2];
const { addToken, PIXEL } = await import('../support/chat.js');
const { calls, latch } = await import('../support/model.js');
const { until } = await import('../support/world.js');
const { SECRETS, STORED, WORKSPACES, ask, databaseName, exchanges, goOn, newSetup, python, readTree, sha256, writeTree } =
  await import('./fixture.js');

const setup = await newSetup();
const { world, model, keyed, chats } = setup;
const root = (name) => path.join(world.home, name);
const run = (command) => calls('agent_execute_command', { command });

const POLICY = `backend: {name: own, url: '${world.url}', path: /mcp/own}
rules:
  - match: {command: forbidden}
    action: deny
    reason: it is forbidden
  - match: {command: asked}
    action: confirm
    reason: it needs an answer
  - match: {tool: agent_write_file, path: asked}
    action: confirm
  - match: {tool: agent_memory_list, arguments: {tag: asked}}
    action: confirm
  - match: {tool: '.*'}
    action: allow
`;

const OLD_MEMORY = { value: 'from memory.json', category: 'old', tags: ['moved'], created_at: '2025-01-02T03:04:05+00:00', updated_at: '2025-02-03T04:05:06+00:00' };
const IMPORTED = JSON.stringify({ imported: OLD_MEMORY, 'imported-then-deleted': OLD_MEMORY });

const APP = {
  'AGENTS.md': { mode: '644', text: 'Keep answers short.\n' },
  'notes.txt': { mode: '644', text: 'first line\nzweite Zeile: ä 中 😀\n' },
  'run.sh': { mode: '755', text: '#!/bin/sh\necho run\n' },
  'image.bin': { mode: '640', hex: Buffer.from(Array.from({ length: 256 }, (_, i) => i)).toString('hex') },
  empty: { mode: '600', text: '' },
  current: { link: 'notes.txt' },
  dangling: { link: 'nowhere' },
  private: { mode: '750' },
  'private/ä b.txt': { mode: '400', text: 'CRLF\r\nno last newline' },
};

/** The digests of the random secrets that the release made, each with that of its stand-in. */
const digests = new Map();

async function ok(request) {
  const { status, body } = await request;
  assert.equal(status, 200, JSON.stringify(body));
  return body;
}

async function makeTokens() {
  const flags = { plain: [], scoped: ['--workspace', 'a*'], builder: ['--workspace', 'build-*', '--agent'], backend: ['--backend', 'own'], revoked: [] };
  const tokens = {};
  for (const name of Object.keys(flags)) {
    tokens[name] = await addToken(world, name, ...flags[name]);
    if (name !== 'revoked') digests.set(sha256(tokens[name]), sha256(SECRETS[name]));
  }
  await ok(world.operator('DELETE', '/api/tokens/revoked'));
  return tokens;
}

async function makeConsoleKeys() {
  const newCode = async () => (await ok(world.operator('POST', '/api/console/link'))).path.split('=')[1];
  const session = (await ok(world.http('POST', '/api/console/session', { code: await newCode() }))).token;
  for (const [name, key] of Object.entries({ session, link: await newCode() })) {
    digests.set(sha256(`${key} ${SECRETS.operator}`), sha256(`${SECRETS[name]} ${SECRETS.operator}`));
  }
}

async function makeCalls(tokens) {
  const command = (line, options) => world.call('app', 'agent_execute_command', { command: line }, options);
  const answered = (call, ...answer) => Promise.all([call, world.answer(...answer)]);

  await command('echo "it\'s ä 中 😀"\necho second line');
  await command('echo PASSWORD=test-only-hidden', { token: tokens.plain });
  await command('echo forbidden');
  await world.call('app', 'agent_read_file', { path: 'missing' });
  await answered(command('echo asked once'), 'once');
  await answered(command('echo asked in vain'), 'deny');
  await answered(command('echo asked exactly'), 'always');
  await answered(command('echo asked prefix one', { token: tokens.scoped }), 'always', { prefix: 'echo asked prefix' });
  await answered(world.call('app', 'agent_write_file', { path: 'asked.txt', content: 'one' }), 'always');
  await answered(world.call('app', 'agent_memory_list', { tag: 'asked', limit: 5 }), 'always');
  await answered(command('echo asked and revoked'), 'always');
  await ok(world.operator('DELETE', '/api/grants/5'));
}

async function makeMemories() {
  const save = (workspace, args) => world.tool(workspace, 'agent_memory_save', args);
  await save('app', { key: 'style', value: 'replaced' });
  await save('app', { key: 'style', value: `it's "tabs"\nä 中 😀 ${'long '.repeat(50)}`, category: 'code', tags: ['a', 'ü'] });
  await save('app', { key: 'style', value: 'the global one', scope: 'global' });
  await save('lib', { key: 'only-lib', value: 'of the other workspace' });
  await world.tool('app', 'agent_memory_delete', { key: 'imported-then-deleted' });
}

async function makeChats(tokens, trees) {
  const { app } = chats;
  const ids = {};

  const todos = [{ content: 'Read the notes', status: 'completed' }, { content: 'Write the report', status: 'in_progress' }];
  model.script(
    { thinking: 'Where to begin?', text: 'Looking.', calls: [{ name: 'todo_write', args: { todos } }, { name: 'agent_read_file', args: { path: 'notes.txt' } }] },
    run('echo forbidden'),
    run('echo asked in a chat'),
    calls('task', { agent: 'explore', prompt: 'Find the script.' }),
    calls('agent_read_file', { path: 'run.sh' }),
    'It is run.sh.',
    'All read: ä 中 😀',
  );
  const attachments = [
    { type: 'file', path: 'draft.txt', text: 'an unsaved buffer' },
    { type: 'selection', path: 'notes.txt', start_line: 1, end_line: 1, text: 'a selected line' },
    { type: 'image', url: PIXEL, name: 'pixel.png', width: 1, height: 1 },
  ];
  [{ chat_id: ids.tools }] = await Promise.all([app.say('Read the notes.', { attachments }), world.answer('once')]);
  await ok(app.http('POST', `chats/${ids.tools}`, { title: 'A title of my own', agent: 'plan', model: 'chosen', effort: 'low' }));
  await app.say('/file run.sh', { chat_id: ids.tools });

  model.script('A cleared answer.', 'A compacted answer.', 'The summary so far.', 'A later answer.');
  ids.compacted = (await app.say('A cleared request.')).chat_id;
  for (const text of ['/clear', 'A compacted request.', '/compact', 'A later request.']) await app.say(text, { chat_id: ids.compacted });

  model.script('Round one.', 'NOT MET: the report is missing', 'Round two.', 'No verdict here');
  ids.goal = (await app.say('/goal The report is written')).chat_id;

  model.script('For a token.', { status: 500, body: { error: 'the server fell over' } });
  ids.token = (await app.as(tokens.scoped).say('From a token.')).chat_id;
  await app.as(tokens.scoped).send('This one fails.', { chat_id: ids.token });

  model.script('An OpenAI answer.');
  await ok(world.operator('POST', '/v1/chat/completions', { model: 'app', messages: [{ role: 'user', content: 'An OpenAI request.' }] }));
  ids.openai = (await ok(app.http('GET', 'chats'))).chats[0].id;

  trees.beforeFirst = readTree(root('app'));
  model.script(
    calls('agent_edit_file', { path: 'notes.txt', old_text: 'first', new_text: 'edited' }),
    calls('agent_write_file', { path: 'new/deep/file.txt', content: 'new\n' }),
    'Edited.',
  );
  ids.undo = (await app.say('Edit with the file tools.')).chat_id;
  trees.beforeSecond = readTree(root('app'));
  const changes = "printf '\\377\\0\\1' > image.bin; chmod 600 run.sh; ln -sfn run.sh current; rm -rf private dangling empty; mkdir empty; ln -s new added";
  model.script(run(changes), 'Changed.');
  await app.say('Change more with a command.', { chat_id: ids.undo });
  return ids;
}

async function makeModelServers() {
  const change = (body) => ok(chats.lib.http('POST', 'model-servers', body));
  await change({ name: 'spare', url: `${model.url}/spare` });
  await change({ name: 'keyed', url: keyed.url, key: SECRETS.modelKey, active: true });
  await chats.lib.say('/effort high');
}

/** Leaves a turn that is half done and a call that is held, for a crash to cut short. */
async function leaveWorkUnderWay(trees) {
  trees.beforeCrash = readTree(root('lib'));
  keyed.script(run('echo changed > lib.txt'), { text: 'The last words', beforeEnd: latch() });
  const { chat_id: id } = await chats.lib.begin('Work until the crash.');
  await until(async () => (await chats.lib.events(id, 'delta')).map(({ text }) => text).join('') === 'The last words');
  world.call('app', 'agent_execute_command', { command: 'echo asked at the crash' }).catch(() => {});
  await world.approval();
  await until(async () => (await world.audit())[0].outcome === 'pending');
  return id;
}

function dump(file) {
  const script = `db = sqlite3.connect(sys.argv[1])
sys.stdout.reconfigure(encoding='utf-8')
for name in 'auto_vacuum', 'journal_mode', 'application_id', 'user_version':
    print(f'PRAGMA {name} = {db.execute("PRAGMA " + name).fetchone()[0]};')
print(*db.iterdump(), sep='\\n')`;
  return python(script, [path.join(world.state, file)]);
}

function save(name, contents) {
  const text = setup.withPlaceholders(typeof contents === 'string' ? contents : `${JSON.stringify(contents, null, 1)}\n`);
  for (const place of [path.dirname(world.dir), Buffer.from(world.dir).toString('hex').toUpperCase(), '127.0.0.1']) {
    assert.ok(!text.includes(place), `${name} holds ${place}`);
  }
  fs.mkdirSync(STORED, { recursive: true });
  fs.writeFileSync(path.join(STORED, name), text);
}

function saveState() {
  let hub = dump('hub.db');
  for (const [made, standIn] of digests) {
    assert.ok(hub.includes(made));
    hub = hub.replace(made, standIn);
  }
  save('hub.sql', hub);
  save('memory.sql', dump('memory.db'));
  for (const name of WORKSPACES) {
    for (const kind of ['chats', 'undo']) save(`${kind}-${name}.sql`, dump(`${kind}/${databaseName(world, name)}`));
  }
  for (const name of ['operator.token', 'model-servers.json']) save(name, fs.readFileSync(path.join(world.state, name), 'utf8'));
  save('policy.yaml', POLICY);
  save('imported-memory.json', `${IMPORTED}\n`);
  save('workspaces.json', Object.fromEntries(WORKSPACES.map((name) => [name, readTree(root(name))])));
}

/** By subject. The audit log comes first, as later questions add to it. */
function questions(ids) {
  const get = (...routes) => routes.map((route) => ({ get: route }));
  const filters = ['limit=1000', 'limit=2&before=6', 'workspace=lib', 'verdict=deny', 'caller=scoped', 'tool=agent_write_file', 'outcome=not_sent'];
  const memory = (workspace, tool, args) => ({ workspace, tool: `agent_memory_${tool}`, arguments: args });
  const chat = (id) => `/api/workspaces/app/chats/${id}`;
  return {
    audit: [...get(...filters.map((filter) => `/api/audit?${filter}`), '/api/policy/rules'), { cli: ['audit', '--limit', '3'] }],
    grants: get('/api/grants'),
    tokens: get('/api/tokens'),
    memories: [
      ...WORKSPACES.flatMap((name) => [memory(name, 'list', {}), memory(name, 'load', { key: 'style' })]),
      ...['imported', 'imported-then-deleted', 'only-lib'].map((key) => memory('app', 'load', { key })),
      memory('app', 'search', { query: 'ü' }),
    ],
    'model servers': get(...WORKSPACES.map((name) => `/api/workspaces/${name}/model-servers`)),
    chats: get('/api/workspaces/app/chats', ...Object.values(ids).flatMap((id) => [chat(id), `${chat(id)}/events?after=0`])),
  };
}

try {
  assert.equal((await world.cli(['--version'])).stdout, 'signalbox 0.1.0\n');
  world.file(path.join(world.state, 'operator.token'), `${SECRETS.operator}\n`, { mode: 0o600 });
  world.file('home/.config/signalbox/policy.yaml', POLICY);
  world.file('home/.lmstudio_agent_mcp/memory.json', IMPORTED);
  writeTree(world.folder('home/app'), APP);
  writeTree(world.folder('home/lib'), { 'lib.txt': { mode: '644', text: 'as it was\n' } });

  let hub = await setup.startHub('--confirm-timeout', '0.05');
  const [appAgent, libAgent] = await setup.startAgents();
  await world.call('app', 'agent_execute_command', { command: 'echo asked, and nobody answers' });
  await hub.stop();
  hub = await setup.startHub();

  const tokens = await makeTokens();
  await makeCalls(tokens);
  await makeMemories();
  const trees = {};
  const ids = await makeChats(tokens, trees);
  await makeModelServers();
  const program = { workspace: 'program', extension_url: new URL(model.url).origin, secret: SECRETS.workspace, root: '/srv/program' };
  await ok(world.http('POST', '/api/register', program));
  const madeAt = Date.now();
  await makeConsoleKeys();
  const crashed = await leaveWorkUnderWay(trees);
  await hub.stop('SIGKILL');
  await libAgent.stop('SIGKILL');
  await appAgent.stop();
  // The agents are still registered, at ports that the fixture must not name.
  python('db = sqlite3.connect(sys.argv[1]); db.execute("DELETE FROM workspaces WHERE name != \'program\'"); db.commit()', [path.join(world.state, 'hub.db')]);
  saveState();

  // The answers come from the release's own files, so a fault in dumping or restoring shows too.
  await setup.startHub();
  await setup.startAgents();
  const answers = questions(ids);
  for (const question of Object.values(answers).flat()) question.answer = await ask(world, question);
  const histories = {};
  for (const name of ['tools', 'compacted']) histories[name] = exchanges(await goOn(setup, ids[name]));
  save('answers.json', { madeAt, chats: { ...ids, crashed }, trees, histories, answers });
} finally {
  await Promise.all([world.close(), model.close(), keyed.close()]);
}
