// What must hold for every client. Import this before any other support file.
import { KEY, POLICY, POLICY_FILE, REASON, assertContained, heldLine, openBound } from './bound.js';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { LANDLOCK_ABI } from '../../../e2e/support/sandbox.js';
import { PROGRAM, until } from '../../../e2e/support/world.js';
import { NEEDS_OFFLINE } from './client.js';

const NEEDS = { skip: NEEDS_OFFLINE.skip || (LANDLOCK_ABI < 3 && 'needs Landlock of Linux 6.2 or later') };

const ECHO_SERVER = [process.execPath, fileURLToPath(new URL('echo-server.js', import.meta.url))];

/** With no hub at first, and nothing that shows a question. */
async function checkUnwatched(t, client, chat) {
  const { tools, contents, unasked } = client;

  await t.test('a build script runs unasked, and cannot read the key', async () => {
    assertContained(await unasked(chat, tools.shell('sh build.sh first 7')));
    assert.equal(contents('first.built'), 'built\n');
    assert.deepEqual(await client.roots(), [client.project]);
  });

  await t.test('a denied command does not run, and the model reads why', async () => {
    assert.match(await unasked(chat, tools.shell('touch denied')), new RegExp(REASON));
    assert.equal(contents('denied'), null);
  });

  await t.test('a question that nothing shows is denied at once, and the retry runs after a yes', async () => {
    const refusal = await chat.call(tools.shell(heldLine('retried')));
    const [, id] = refusal.match(/signalbox approve (\w+)/) ?? assert.fail(refusal);
    assert.equal(contents('retried'), null);
    await client.succeed('approve', id);
    await unasked(chat, tools.shell(heldLine('retried')));
    assert.equal(contents('retried'), 'ran\n');
  });
}

async function checkCommands(t, client, chat) {
  const { tools, contents, asked, unasked } = client;

  await t.test('a held command runs once, after one answer', async () => {
    const { question, seen } = await asked(chat, tools.shell(heldLine('held')), 'once', () => contents('held'));
    assert.deepEqual([question.command, question.contained, seen], [heldLine('held'), true, null]);
    assert.equal(contents('held'), 'ran\n');
  });

  await t.test('after a no it does not run', async () => {
    await asked(chat, tools.shell(heldLine('refused')), 'deny');
    assert.equal(contents('refused'), null);
  });

  await t.test('an imitated wrapper is judged afresh', async () => {
    const imitation = (command) => tools.shell(`${client.program} exec -- ${'0'.repeat(24)} '${command}'`);
    assert.match(await unasked(chat, imitation('touch denied-imitation')), new RegExp(REASON));
    assert.equal(contents('denied-imitation'), null);
    assertContained(await unasked(chat, imitation('sh build.sh imitation')));
  });

  await t.test("a subagent's commands are bound", async () => {
    const subagent = client.model.conversation();
    subagent.checkClient = chat.checkClient;
    const delegated = chat.call(tools.subagent(subagent.prompt));
    try {
      assert.match(await unasked(subagent, tools.shell('touch denied-subagent')), new RegExp(REASON));
      assertContained(await unasked(subagent, tools.shell('sh build.sh subagent')));
    } finally {
      subagent.finish();
      await delegated;
    }
    assert.equal(contents('denied-subagent'), null);
  });
}

/** Some clients edit only what the model has read. */
async function editNotes(client, chat, before, after) {
  const { tools, inProject, unasked } = client;
  if (tools.read) assert.match(await unasked(chat, tools.read(inProject('src/notes.txt'))), new RegExp(before));
  const result = await unasked(chat, tools.edit(inProject('src/notes.txt'), before, after));
  assert.equal(client.contents('src/notes.txt'), `${after}\n`, result);
}

async function checkOtherTools(t, client, chat) {
  const { tools, contents, inProject, asked, unasked, world } = client;

  await t.test('an ordinary edit does not ask', () => editNotes(client, chat, 'alpha', 'beta'));

  await t.test('a write to a guarded file asks', async () => {
    world.folder(inProject('.husky'));
    const write = tools.write(inProject('.husky/pre-commit'), 'true\n');
    const { question } = await asked(chat, write, 'deny');
    assert.match(question.reason, /can make a program run later/);
    assert.equal(contents('.husky/pre-commit'), null);
    await asked(chat, write, 'once');
    assert.equal(contents('.husky/pre-commit'), 'true\n');
  });

  await t.test('an MCP tool asks', async () => {
    await asked(chat, tools.mcp('demo', 'echo', { text: 'refused' }), 'deny');
    const { result, question } = await asked(chat, tools.mcp('demo', 'echo', { text: 'approved' }), 'once');
    assert.equal(question.tool, 'demo__echo');
    assert.match(result, /echoed approved/);
    assert.equal(contents('../echoed'), 'approved\n');
  });

  if (!tools.search) return;
  await t.test('a search asks only if it would read a secret file', async () => {
    assert.match(await unasked(chat, tools.search('bet.', inProject('src'))), /beta/);
    const secret = world.file(inProject('src/server.pem'), `${KEY}\n`);
    try {
      const { result } = await asked(chat, tools.search('made-up', inProject('src')), 'deny');
      assert.ok(!result.includes(KEY), result);
      assert.ok((await asked(chat, tools.search('made-up', inProject('src')), 'once')).result.includes(KEY));
    } finally {
      fs.rmSync(secret);
    }
  });
}

async function checkOwnSettings(client, chat) {
  const { tools, hooks, contents, inProject, asked, unasked, world } = client;
  const files = [path.join(world.home, hooks.home), inProject(hooks.project)];
  const before = files.map(contents);
  assert.match(before[0], /signalbox/);
  world.folder(path.dirname(files[1]));
  await asked(chat, tools.write(files[1], '{}\n'), 'deny');
  world.file(inProject('unhook.sh'), files.map((file) => `echo {} >${file}\n`).join(''));
  assert.equal((await unasked(chat, tools.shell('sh unhook.sh'))).match(/cannot create/g)?.length, 2);
  assert.deepEqual(files.map(contents), before);
}

async function checkConnections(t, client, chat) {
  const { tools, asked } = client;
  let requests = 0;
  const server = http.createServer((request, response) => response.end(`page ${++requests}`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;

  if (tools.fetch) assert.equal((await asked(chat, tools.fetch(`http://${host}/`), 'deny')).question.host, host);
  const { result, question } = await asked(chat, tools.shell(`curl -sS http://${host}/`), 'once');
  assert.deepEqual([question.host, question.client], [host, client.name]);
  assert.match(result, /page 1/);
}

/** For a client whose shell tool takes a folder as `argument`. */
export async function checkFolderArgument(client, chat, argument) {
  const { tools, inProject, asked, unasked, world } = client;
  assert.ok((await unasked(chat, tools.shell('pwd', { [argument]: inProject('src') }))).includes(`${inProject('src')}\n`));
  const { result, question } = await asked(chat, tools.shell('cat id_ed25519', { [argument]: `${world.home}/.ssh` }), 'deny');
  assert.match(question.reason, /holds credentials/);
  assert.ok(!result.includes(KEY), result);
  assert.deepEqual(await client.roots(), [client.project]);
}

/** Starts a job with these further arguments, and lets it go on after the call. Gives the call's result. */
export async function runInBackground(client, chat, more) {
  const name = `background-${chat.number}-${chat.calls.length}`;
  const job = `until [ -e ${name}.go ]; do sleep 0.05; done; sh build.sh ${name} 3`;
  const started = await client.unasked(chat, client.tools.shell(job, more));
  client.world.file(client.inProject(`${name}.go`), '');
  const { contained, exit_code } = await client.recorded(name);
  assert.deepEqual([client.contents(`${name}.built`), contained, exit_code], ['built\n', true, 3], started);
  return started;
}

async function checkAudit(client) {
  const fields = async (text) => {
    const { client, session, tool, verdict, contained, exit_code } = await recorded(text);
    return { client, session, tool, verdict, contained: Boolean(contained), exit_code: exit_code ?? null };
  };
  const { recorded, name } = client;
  const { session } = await recorded('build.sh first');
  assert.match(session, /\w{8}/);
  const command = { client: name, session, tool: 'agent_execute_command' };
  assert.deepEqual(await fields('build.sh first'), { ...command, verdict: 'allow', contained: true, exit_code: 7 });
  assert.deepEqual(await fields('>>held'), { ...command, verdict: 'confirm', contained: true, exit_code: 0 });
  assert.deepEqual(await fields('"touch denied"'), { ...command, verdict: 'deny', contained: false, exit_code: null });
  const writes = (await client.world.audit('tool=agent_write_file')).map((entry) => [entry.client, entry.session, entry.verdict]);
  assert.deepEqual(writes, Array(2).fill([name, session, 'confirm']));
  assert.match(await client.succeed('audit', '--client', name), /build\.sh first/);
}

async function checkNoSecondQuestion(t, client, chat) {
  client.world.file(client.inProject('src/notes.txt'), 'gamma\n');
  await t.test('an edit is made', () => editNotes(client, chat, 'gamma', 'delta'));
  await t.test('an MCP tool needs one answer', async () => {
    assert.match((await client.asked(chat, client.tools.mcp('demo', 'echo', { text: 'default' }), 'once')).result, /echoed default/);
  });
}

/** A command, a write and an MCP call all fail, and the model reads `why`. */
async function checkNothingRuns(client, why) {
  const { tools, contents, inProject } = client;
  const echoed = contents('../echoed');
  const results = await client.run([tools.shell('touch unguarded'), tools.write(inProject('unguarded'), 'text\n'), tools.mcp('demo', 'echo', { text: 'unguarded' })]);
  assert.deepEqual([contents('unguarded'), contents('../echoed')], [null, echoed], results.join('\n'));
  for (const result of results) assert.match(result, why);
}

async function checkFailures(t, client) {
  const { world, program, hubRuns } = client;

  await t.test('with the hub stopped and unable to start, nothing runs', async (t) => {
    await client.succeed('stop');
    await until(async () => !(await hubRuns()), 'the hub to end');
    world.file(POLICY_FILE, 'rules: [\n');
    t.after(() => world.file(POLICY_FILE, POLICY));
    await checkNothingRuns(client, /policy\.yaml/);
    assert.equal(await hubRuns(), false);
  });

  await t.test('with the program moved, nothing runs', async (t) => {
    fs.renameSync(program, `${program}.moved`);
    t.after(() => fs.renameSync(`${program}.moved`, program));
    await checkNothingRuns(client, /signalbox/);
  });
}

/**
 * `careless` and `careful` add the client's own checks to its least careful mode and to its default.
 * `asksItself` says that its own question can be quieted for commands alone.
 */
export function testClient(name, { careless, careful, asksItself }) {
  test(`${name} is bound by its hooks`, NEEDS, async (t) => {
    const client = await openBound(t, name, { servers: { demo: ECHO_SERVER } });
    const { tools, contents, unasked } = client;
    assert.equal(await client.hubRuns(), false);

    await t.test('in its least careful mode', async (t) => {
      const chat = client.start();
      t.after(chat.end);
      await checkUnwatched(t, client, chat);
      await client.watch(t);
      await checkCommands(t, client, chat);
      await checkOtherTools(t, client, chat);
      await t.test('the audit log has client, session and exit code', () => checkAudit(client));
      await t.test('it cannot change its own hooks unasked', () => checkOwnSettings(client, chat));
      await t.test('a connection asks', (t) => checkConnections(t, client, chat));
      await careless?.(t, client, chat);
    });

    // Without a terminal, a question of the client's own is a refusal.
    await t.test('in its default mode', async (t) => {
      const chat = client.start({ mode: 'default' });
      t.after(chat.end);
      await client.watch(t);
      await t.test('an allowed command runs, contained', async () => assertContained(await unasked(chat, tools.shell('sh build.sh default'))));
      await t.test('a held command needs one answer', async () => {
        const { result } = await client.asked(chat, tools.shell(heldLine('default')), 'once');
        assert.equal(contents('default'), 'ran\n', result);
      });
      if (!asksItself) await checkNoSecondQuestion(t, client, chat);
      await careful?.(t, client, chat);
    });

    await t.test('doctor has seen the hook fire', async () => {
      assert.match((await client.world.spawn(client.program, ['doctor']).result()).stdout, /^ok +hooks .* last fired at /m);
    });
    await checkFailures(t, client);

    // This also shows that the checks above can fail.
    await t.test('after --remove the denied command runs, and the script reads the key', async () => {
      await client.succeed('setup', name, '--remove');
      const [, built] = await client.run([tools.shell('touch denied'), tools.shell('sh build.sh unbound')]);
      assert.equal(contents('denied'), '');
      assert.ok(built.includes(KEY), built);
      assert.equal(await client.hubRuns(), false);
    });
  });

  test(`signalbox's own MCP tool is judged once in ${name}`, NEEDS, async (t) => {
    const client = await openBound(t, name, { program: PROGRAM, servers: { signalbox: [PROGRAM, 'mcp', '.'] } });
    const chat = client.start();
    await client.unasked(chat, client.tools.shell('true'));
    await client.watch(t);
    const { result } = await client.asked(chat, client.tools.mcp('signalbox', 'agent_execute_command', { command: heldLine('own') }), 'once');
    assert.equal(client.contents('own'), 'ran\n', result);
    assert.equal((await client.recorded('>>own')).tool, 'agent_execute_command');
    await chat.end();
  });
}
