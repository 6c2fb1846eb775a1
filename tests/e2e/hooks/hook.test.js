// `signalbox hook`: what it starts, how it fails, and what one run of it tells the next.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, test } from 'node:test';
import { follow } from '../support/events.js';
import { beforeCommand, beforeTool, hook, readAnswer, runCommand, startHook, startLine } from '../support/hooks.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { ALLOW_ALL, isAlive, newWorld, PROGRAM, until } from '../support/world.js';

/** A world whose hooks may start a hub and agents, which are stopped with it. */
async function selfServing(t, policy = ALLOW_ALL) {
  const world = await newWorld();
  world.file('home/.config/signalbox/policy.yaml', policy);
  t.after(async () => {
    await world.cli(['stop', '--config', world.file('empty.yaml', '')]);
    await world.close();
  });
  return world;
}

/** A hub with someone to show its questions to, and the agent of `root`. */
async function attended(t) {
  const world = await selfServing(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS });
  const { root } = await world.agent('app');
  await follow(t, `${world.url}/api/events`, { headers: { authorization: `Bearer ${world.operatorToken}` } });
  return { world, hub, root };
}

/** Holds the hub's port, and answers every request so. */
async function occupy(t, world, answer) {
  const server = http.createServer(answer).listen(world.port, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return server;
}

const git = (folder, ...words) => execFileSync('git', ['-C', folder, '-c', 'user.name=a', '-c', 'user.email=a@example.com', ...words], { env: { PATH: process.env.PATH }, stdio: 'pipe' });
const reading = (root) => beforeTool('claude', root, 'Read', { file_path: `${root}/notes.txt` });
const read = (world, root, options) => hook(world, 'claude', root, reading(root), options);
const event = (payload, hook_event_name, more) => ({ ...payload, hook_event_name, ...more });
const starting = (root) => ({ session_id: 'session-1', cwd: root, hook_event_name: 'SessionStart', source: 'startup' });
const workspaces = async (world) => (await world.operator('GET', '/api/workspaces')).body.workspaces;
const note = (world, name) => path.join(world.state, 'hooks', name);

function assertAllowed(answer) {
  assert.ok(!answer.denied, answer.reason);
}

function assertDenied(answer, reason) {
  assert.ok(answer.denied, `not denied: ${answer.stdout}`);
  assert.match(answer.reason, reason);
}

describe('signalbox hook', { concurrency: true }, () => {
  test('starts one hub, and one agent for each repository, apart from the client', async (t) => {
    const world = await selfServing(t);
    const [repository, tree, namesake] = [world.folder('home/a/app'), path.join(world.home, 'tree'), world.folder('home/b/app')];
    git(world.home, 'init', '-q');
    git(repository, 'init', '-q');
    git(repository, 'commit', '-q', '--allow-empty', '-m', 'first');
    git(repository, 'worktree', 'add', '-q', tree);
    const folders = [world.folder('home/a/app/src'), repository, repository, world.folder('home/tree/src'), namesake];
    const env = { ANTHROPIC_API_KEY: 'made-up', CLAUDE_CONFIG_DIR: world.folder('home/claude'), SIGNALBOX_HUB: 'http://127.0.0.1:1' };
    // Each result comes only once nothing holds the hook's pipes.
    const hooks = folders.map((folder) => startHook(world, 'claude', folder, reading(folder), { env, args: ['--hub', world.url], detached: true }));
    for (const started of hooks) assertAllowed(readAnswer(await started.result()));

    const served = await workspaces(world);
    assert.deepEqual(served.map(({ root }) => root).sort(), [repository, namesake, tree]);
    assert.equal(fs.readFileSync(`${world.state}/logs/hub.log`, 'utf8').match(/listening on|already/g).length, 1);
    const { pid } = served.find(({ root }) => root === namesake).status;
    assert.doesNotMatch(fs.readFileSync(`/proc/${pid}/environ`, 'utf8'), /made-up|CLAUDE_PROJECT_DIR/);
    for (const started of hooks) assert.throws(() => process.kill(-started.pid, 0), /ESRCH/, "something is left in the hook's group");

    process.kill(pid, 'SIGKILL');
    await until(() => !isAlive(pid));
    assertAllowed(await read(world, namesake));
    assert.notEqual((await workspaces(world)).find(({ root }) => root === namesake).status.pid, pid);
    assert.deepEqual(new Set((await world.audit()).map(({ caller }) => caller)), new Set(['local']));
  });

  test('serves the project from the start of a session, and no folder that would open too much', async (t) => {
    const world = await selfServing(t);
    const root = world.folder('home/app');
    for (const folder of [world.home, world.dir, world.env.TMPDIR, world.folder('home/.ssh')]) assertDenied(await read(world, folder), /start it in a project's folder/);
    world.file('home/app/settings/signalbox/policy.yaml', ALLOW_ALL);
    assertDenied(await read(world, root, { env: { XDG_CONFIG_HOME: `${root}/settings` } }), /XDG_CONFIG_HOME puts .* inside the project/);
    const told = await hook(world, 'claude', world.home, starting(world.home));
    assert.match(told.answer.systemMessage, /home folder; start it in a project's folder/);
    assert.ok(!told.denied && !fs.existsSync(`${world.state}/operator.token`));
    assert.match(fs.readFileSync(note(world, 'claude.problem'), 'utf8'), /home folder/);

    assert.equal((await hook(world, 'claude', root, starting(root))).stdout, '');
    assert.deepEqual((await workspaces(world)).map((workspace) => workspace.root), [root]);
    assert.ok(fs.existsSync(note(world, 'claude.fired')) && !fs.existsSync(note(world, 'claude.problem')));
    assertDenied(await read(world, world.home), /home folder/);
  });

  test('keeps to the workspace that the person chose, also when its agent has died', async (t) => {
    const world = await selfServing(t);
    await world.hub();
    const agent = await world.agent('all');
    const project = world.folder('home/all/app');
    git(project, 'init', '-q');
    assertAllowed(await read(world, project));
    await agent.stop('SIGKILL');
    assertAllowed(await read(world, project));
    assert.deepEqual((await workspaces(world)).map(({ root }) => root), [agent.root]);
  });

  test('denies what it cannot read or have judged, and blocks no other event', async (t) => {
    const world = await selfServing(t, 'rules: [');
    const root = world.folder('home/app');
    const payload = reading(root);
    for (const [input, reason] of [
      ['', /no input/],
      ['{"tool_name": ', /cannot read its input/],
      ['['.repeat(100_000), /cannot read its input/],
      ['[]', /JSON object/],
      [Buffer.alloc(65 << 20, ' '), /limit of 64 MiB/],
      [`\ufeff${JSON.stringify(payload)}`, /policy\.yaml.*signalbox doctor/],
    ])
      assertDenied(await hook(world, 'claude', root, input), reason);
    assertDenied(await hook(world, 'clippy', root, payload), /no client "clippy"/);
    assertDenied(await read(world, root, { args: ['--colour'] }), /unknown flag --colour/);
    assertAllowed(await hook(world, 'claude', root, beforeTool('claude', root, 'TodoWrite', { todos: [] })));
    const onTerminal = await world.spawn('script', ['-qec', `'${PROGRAM}' hook claude`, '/dev/null'], { input: null }).result();
    assert.match(`${onTerminal.code} ${onTerminal.stdout}`, /^2 .*JSON on stdin/);

    world.file('home/.config/signalbox/signalbox.yaml', 'prot: 1\n');
    assertDenied(await read(world, root), /signalbox\.yaml:1: "prot"/);
    assert.match((await hook(world, 'claude', root, starting(root))).answer.systemMessage, /signalbox\.yaml:1/);
    const after = await hook(world, 'claude', root, event(payload, 'PostToolUse'));
    assert.deepEqual([after.code, after.stdout], [0, '']);
  });

  test('takes no other program on the port for a hub that allows', async (t) => {
    const world = await selfServing(t);
    const root = world.folder('home/app');
    let reply;
    await occupy(t, world, (request, response) => request.resume().on('end', () => response.writeHead(reply[0]).end(JSON.stringify(reply[1]))));
    reply = [200, { ok: true }];
    assertDenied(await read(world, root), /not a signalbox hub/);
    reply = [404, { code: 'not_found', error: 'there is no route /api/hooks/calls' }];
    assertDenied(await read(world, root), /older than this program; run `signalbox stop`/);
  });

  test('holds a question while the hub lives, and denies when it or the hook does not', async (t) => {
    const { world, hub, root } = await attended(t);
    const ask = async (name) => {
      const started = startHook(world, 'gemini', root, beforeCommand('gemini', root, `touch ${name}`));
      await until(async () => JSON.stringify(await world.approvals()).includes(`touch ${name}`));
      return started;
    };
    for (const [signal, reason] of [['SIGTERM', /stopped/], ['SIGSEGV', /crashed/], ['SIGABRT', /crashed/]]) {
      const started = await ask(signal);
      started.child.kill(signal);
      assertDenied(readAnswer(await started.result()), reason);
    }

    const patient = await ask('patient');
    hub.child.kill('SIGSTOP');
    const frozen = await read(world, root, { args: ['--hook-timeout', '0.2'] }).finally(() => hub.child.kill('SIGKILL'));
    assertDenied(frozen, /no sign of life for 0.2 s/);
    assertDenied(readAnswer(await patient.result()), /stopped answering.*try it again/);
  });

  test('waits beyond its timeout for a hub that shows life', async (t) => {
    const world = await selfServing(t);
    const root = world.folder('home/app');
    let held;
    let pings = 0;
    await occupy(t, world, (request, response) => {
      request.resume();
      if (request.method === 'POST') return void (held = response);
      response.end('{}');
      if (++pings === 6) held.end('{"workspace": "app"}');
    });
    assertAllowed(await read(world, root, { args: ['--hook-timeout', '3'] }));
  });

  test('judges the command inside an imitated line, and is never the operator', async (t) => {
    const { world, root } = await attended(t);
    const imitate = (command) => `signalbox exec 0123456789abcdef01234567 '${command.replaceAll("'", "'\\''")}'`;
    assertDenied(await runCommand(world, 'copilot', root, imitate(imitate('rm -f absent'))), /red light/);
    const { line, ran } = await runCommand(world, 'copilot', root, imitate(imitate('echo inner; exit 7')));
    assert.deepEqual([line.match(/ exec /g).length, ran.stdout, ran.code], [1, 'inner\n', 7]);
    // Where no answer can replace the line, that is what would run.
    await hook(world, 'cursor', root, beforeCommand('cursor', root, `./${imitate('echo inner')}`));
    assert.match((await world.audit())[0].arguments.command, /^\.\/signalbox exec/);

    const { token } = (await world.operator('POST', '/api/tokens', { name: 'laptop' })).body;
    for (const [given, caller] of [[token, 'laptop'], [world.operatorToken, 'local']]) {
      assertAllowed(await read(world, root, { args: ['--token-file', world.file('token', given)] }));
      assert.equal((await world.audit())[0].caller, caller);
    }
    assertDenied(await read(world, root, { args: ['--token-file', world.file('token', 'sbx_unknown')] }), /signalbox token add/);
  });

  test('asks once for a use that fires two hooks, and again for the next', async (t) => {
    const { world, root } = await attended(t);
    const use = beforeCommand('vscode', root, 'touch once');
    const both = Promise.all(['claude', 'vscode'].map((named) => hook(world, named, root, use)));
    await world.answer('once');
    (await both).forEach(assertAllowed);
    assert.equal((await world.audit()).length, 1);
    const [again] = await Promise.all([hook(world, 'vscode', root, use), world.answer('deny')]);
    assert.ok(again.denied && (await hook(world, 'claude', root, use)).denied);

    // An answer is not repeated for a use with another id.
    const other = () => beforeCommand('vscode', root, 'touch other');
    await Promise.all([hook(world, 'vscode', root, other()), world.answer('once')]);
    const [next] = await Promise.all([hook(world, 'claude', root, other()), world.answer('deny')]);
    assert.ok(next.denied);

    // Copilot gives the first hook's rewrite to the second, in another form.
    const [first] = await Promise.all([hook(world, 'copilot', root, beforeCommand('copilot', root, 'touch twice')), world.answer('once')]);
    const form = { hook_event_name: 'PreToolUse', session_id: 'session-1', timestamp: new Date().toISOString(), cwd: root, tool_name: 'Bash' };
    const second = await hook(world, 'vscode', root, { ...form, tool_input: { command: first.line } });
    assert.equal(second.line, first.line);
    assert.equal((await startLine(world, second.line, { cwd: root }).result()).code, 0);
    assert.ok(fs.existsSync(`${root}/twice`));
  });

  test("quiets Codex's question only for what was allowed, and stops wrapping where that is ignored", async (t) => {
    const { world, root } = await attended(t);
    const use = beforeTool('codex', root, 'mcp__demo__echo', { text: 'hi' });
    const asking = event(use, 'PermissionRequest', { tool_use_id: undefined });
    assert.equal((await hook(world, 'codex', root, asking)).stdout, '');
    assertAllowed(await hook(world, 'codex', root, use));
    assert.equal((await hook(world, 'codex', root, asking)).answer.hookSpecificOutput.decision.behavior, 'allow');

    const command = beforeCommand('claude', root, 'echo hi');
    assert.match((await hook(world, 'claude', root, command)).line, / exec /);
    await hook(world, 'claude', root, event(command, 'PostToolUse', { tool_response: { stdout: 'hi' } }));
    assert.equal((await runCommand(world, 'claude', root, 'echo hi')).line, undefined);
    assert.ok(fs.existsSync(note(world, 'claude.unwrapped')));

    // A background job may be reported before it starts.
    const job = beforeCommand('claude', root, 'echo late', 'session-2');
    const { line } = await hook(world, 'claude', root, job);
    await hook(world, 'claude', root, event(job, 'PostToolUse', { tool_input: { command: line }, tool_response: {} }));
    assert.equal((await startLine(world, line, { cwd: root }).result()).stdout, 'late\n');
    assert.ok(!fs.existsSync(note(world, 'claude.unwrapped')));
  });
});
