// `signalbox setup` with --hooks, with --remove, and alone.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { PROGRAM, newWorld } from '../support/world.js';

const DAY = 86_400;
const ODD = `a $HOME "b" it's \\ é`;
const LABEL = 'signalbox; if this takes long, see `signalbox approvals`';
const THEIRS = '{"type": "command", "command": "rtk hook claude"}';

// The file, the event that blocks, and what that event's hook has beside its line.
const CLIENTS = {
  claude: ['.claude/settings.json', 'PreToolUse', { type: 'command', timeout: DAY, onFailure: 'block', statusMessage: LABEL }],
  codex: ['.codex/hooks.json', 'PreToolUse', { type: 'command', timeout: DAY, onFailure: 'block' }],
  gemini: ['.gemini/settings.json', 'BeforeTool', { type: 'command', timeout: DAY * 1000, name: LABEL }],
  copilot: ['.copilot/hooks/signalbox.json', 'preToolUse', { type: 'command', timeoutSec: DAY }],
  cursor: ['.cursor/hooks.json', 'preToolUse', { timeout: DAY, failClosed: true }],
  vscode: ['.copilot/hooks/signalbox-vscode.json', 'PreToolUse', { type: 'command', timeout: DAY }],
};
const ALL = [...Object.keys(CLIENTS), 'opencode'];

const read = (file) => fs.readFileSync(file, 'utf8');
const loadToml = (file) =>
  JSON.parse(execFileSync('python3', ['-c', 'import json, sys, tomllib; print(json.dumps(tomllib.load(open(sys.argv[1], "rb"))))', file]));

/** Every name below a folder, with each file's text. */
function snapshot(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).sort();
  return names.map((name) => [name, fs.statSync(`${folder}/${name}`, { throwIfNoEntry: false })?.isFile() && read(`${folder}/${name}`)]);
}

async function setup(world, words, { program = PROGRAM, ...options } = {}) {
  const { code, stdout, stderr } = await world.spawn(program, ['setup', ...words], options).result();
  assert.equal(code, 0, stderr);
  return stdout;
}

const listed = async (world, options) => JSON.parse(await setup(world, ['--json'], { env: { PATH: '/nowhere' }, ...options })).clients;

function copyProgram(world, name) {
  const copy = path.resolve(world.dir, name);
  world.folder(path.dirname(copy));
  fs.copyFileSync(PROGRAM, copy, fs.constants.COPYFILE_FICLONE);
  return copy;
}

function replaceProgram(program, script) {
  fs.rmSync(program, { force: true });
  fs.writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

test('each client gets a hook that fails closed, once, and loses all of it again', async (t) => {
  const world = await newWorld(t);
  const program = copyProgram(world, `${ODD}/signalbox`);
  const lines = {};
  for (const [client, [name, event, expected]] of Object.entries(CLIENTS)) {
    const file = `${world.home}/${name}`;
    const printed = await setup(world, [client, '--hooks', '--print'], { program });
    assert.ok(!fs.existsSync(file));
    assert.ok((await setup(world, [client, '--hooks'], { program })).includes(`Added signalbox's hooks to ${file}\n`));
    assert.ok(printed.includes(read(file)));
    const [entry] = JSON.parse(read(file)).hooks[event];
    const { command, bash, ...rest } = entry.hooks?.[0] ?? entry;
    assert.deepEqual(rest, expected);
    lines[client] = command ?? bash;
    const { ino } = fs.statSync(file);
    assert.equal(JSON.parse(await setup(world, [client, '--hooks', '--json'], { program })).changed, false);
    assert.equal(fs.statSync(file).ino, ino);
  }
  assert.doesNotMatch(lines.gemini, /\$[\w{]/, 'Gemini CLI would fill that in');
  assert.ok(loadToml(`${world.home}/.gemini/policies/signalbox.toml`).rule[0].commandPrefix.endsWith(`exec --hub ${world.url} --`));
  const pattern = JSON.parse(read(`${world.home}/.codex/rules/signalbox.rules`).match(/pattern = (\[.*\]),/)[1]);
  assert.deepEqual(pattern.slice(-5), [program, 'exec', '--hub', world.url, '--']);

  const run = (client) => world.spawn('sh', ['-c', lines[client]]).result();
  replaceProgram(program, 'printf "%s\\n" "$@"');
  const words = ['hook', 'claude', '--hub', world.url, '--state-dir', world.state, '--config-dir', `${world.home}/.config/signalbox`];
  assert.equal((await run('claude')).stdout, `${words.join('\n')}\n`);
  replaceProgram(program, 'echo own reason >&2; exit 2');
  assert.equal((await run('claude')).stderr, 'own reason\n');
  replaceProgram(program, 'exit 1');
  assert.equal((await run('gemini')).code, 2);
  fs.rmSync(program);
  for (const client of Object.keys(lines)) {
    const { code, stdout, stderr } = await run(client);
    assert.equal(code, 2);
    assert.match(client === 'copilot' ? JSON.parse(stdout).permissionDecisionReason : stderr, new RegExp(`signalbox setup ${client} --hooks`));
  }

  assert.match((await listed(world))[0].problem, /not there/);
  assert.match(await setup(world, ['codex', '--hooks']), /Updated signalbox's hooks/);
  assert.equal(JSON.parse(read(`${world.home}/.codex/hooks.json`)).hooks.PreToolUse.length, 1);
  assert.equal((await listed(world)).find(({ client }) => client === 'codex').problem, undefined);
  for (const client of Object.keys(lines)) await setup(world, [client, '--remove']);
  assert.deepEqual(snapshot(world.home), []);
});

test('--remove gives back every byte and every folder', async (t) => {
  const world = await newWorld(t);
  for (const [name, text] of Object.entries({
    '.claude/settings.json': `\ufeff// mine\r\n{\r\n\t"hooks": {"PreToolUse": [{"hooks": [${THEIRS}]},], "SessionStart": [ ]}, /* x */\r\n}`,
    '.claude.json': '{}',
    '.gemini/settings.json': '{"hooks": {}, "mcpServers": {\n}}\n',
    '.codex/config.toml': 'model = "m"',
    '.codex/hooks.json': '',
    '.cursor/hooks.json': '{"version":1}',
    '.config/opencode/opencode.jsonc': '{"mcp": {"servers": {}}}',
    '.config/Code/User/mcp.json': '// nothing yet',
  })) {
    world.file(`home/${name}`, text);
  }
  world.folder('home/.copilot');
  fs.symlinkSync('../mcp.json', `${world.home}/.cursor/mcp.json`);
  const before = snapshot(world.home);
  for (const client of ALL) await setup(world, [client]);
  assert.deepEqual(JSON.parse(read(`${world.home}/.copilot/mcp-config.json`)).mcpServers.signalbox.tools, ['*']);
  const withServers = snapshot(world.home).filter(([name]) => !name.startsWith('.local'));
  for (const client of ALL) await setup(world, [client, '--hooks']);
  assert.ok((await listed(world)).every(({ hooks, mcp, command }) => hooks && mcp && command === undefined));
  for (const client of ALL) await setup(world, [client, '--hooks', '--remove']);
  assert.deepEqual(snapshot(world.home).filter(([name]) => !name.startsWith('.local')), withServers);
  for (const client of ALL) await setup(world, [client, '--hooks']);
  for (const client of ALL) await setup(world, [client, '--remove']);
  assert.deepEqual(snapshot(world.home), before);
  assert.match(await setup(world, ['codex', '--remove']), /nothing was changed/);
});

test("the person's hooks and later edits stay, and so does Codex's trust in them", async (t) => {
  const world = await newWorld(t);
  const env = { CODEX_HOME: world.folder(ODD) };
  const file = world.file(`${ODD}/hooks.json`, `{"hooks": {"PreToolUse": [{"hooks": [${THEIRS}]}]}}`);
  const trust = (place, hash) => `\n[hooks.state.${JSON.stringify(`${file}:${place}`)}]\ntrusted_hash = "${hash}" # mine\n`;
  const theirs = trust('pre_tool_use:0:0', 'first') + trust('session_start:0:0', 'of a deleted hook');
  const config = world.file(`${ODD}/config.toml`, theirs);
  assert.match(await setup(world, ['codex', '--hooks'], { env }), /1 other before-tool hook of yours/);

  const settings = JSON.parse(read(file));
  const { command } = settings.hooks.PreToolUse[1].hooks[0];
  // Codex's own digest: compact, with sorted keys.
  const identity = { event_name: 'pre_tool_use', hooks: [{ async: false, command, onFailure: 'block', timeout: DAY, type: 'command' }] };
  const { state } = loadToml(config).hooks;
  assert.equal(state[`${file}:pre_tool_use:1:0`].trusted_hash, `sha256:${createHash('sha256').update(JSON.stringify(identity)).digest('hex')}`);
  assert.equal(Object.keys(state).length, 5);

  const later = JSON.parse(THEIRS);
  settings.hooks.PreToolUse.push({ hooks: [later] });
  settings.hooks.PostToolUse[0].hooks.push(later);
  fs.writeFileSync(file, JSON.stringify(settings, null, 4));
  fs.appendFileSync(config, trust('pre_tool_use:2:0', 'second') + trust('post_tool_use:0:1', 'third'));
  fs.appendFileSync(`${env.CODEX_HOME}/rules/signalbox.rules`, '# mine\n');
  await setup(world, ['codex', '--remove'], { env });
  const hooks = { PreToolUse: [{ hooks: [later] }, { hooks: [later] }], PostToolUse: [{ matcher: 'Bash', hooks: [later] }] };
  assert.equal(read(file), JSON.stringify({ hooks }, null, 4));
  assert.equal(read(config), theirs + trust('pre_tool_use:1:0', 'second') + trust('post_tool_use:0:0', 'third'));
  assert.equal(read(`${env.CODEX_HOME}/rules/signalbox.rules`), '# mine\n');
});

test('hooks that were narrowed, moved or distrusted are found and repaired', async (t) => {
  const world = await newWorld(t);
  const [file, config] = ['hooks.json', 'config.toml'].map((name) => `${world.home}/.codex/${name}`);
  await setup(world, ['codex', '--hooks']);
  for (const [target, from, to, problem] of [
    [file, '"PreToolUse": [', `"PreToolUse": [{"hooks": [${THEIRS}]},`, /does not trust/],
    [file, /"hooks": \[\n/, '"matcher": "Bash", "hooks": [\n', /does not trust/],
    [config, 'trusted_hash', 'enabled = false\ntrusted_hash', /does not trust/],
    [file, 'SessionStart', 'Stop', /missing or changed/],
  ]) {
    fs.writeFileSync(target, read(target).replace(from, to));
    assert.match((await listed(world))[0].problem, problem);
    await setup(world, ['codex', '--hooks']);
    assert.equal((await listed(world))[0].problem, undefined);
    assert.equal(Object.keys(loadToml(config).hooks.state).length, 4);
  }
});

test("the clients' variables move their hooks", async (t) => {
  const world = await newWorld(t);
  const moved = world.folder('moved');
  const env = Object.fromEntries(['CLAUDE_CONFIG_DIR', 'GEMINI_CLI_HOME', 'COPILOT_HOME', 'XDG_CONFIG_HOME'].map((name) => [name, moved]));
  const files = { claude: 'settings.json', gemini: '.gemini/settings.json', copilot: 'hooks/signalbox.json', opencode: 'opencode/plugins/signalbox.js' };
  for (const [client, name] of Object.entries(files)) {
    await setup(world, [client, '--hooks'], { env });
    assert.ok(fs.existsSync(`${moved}/${name}`), name);
  }
  for (const client of Object.keys(files)) await setup(world, [client, '--remove'], { env });
  assert.deepEqual([snapshot(moved), snapshot(world.home)], [[], []]);
});

test('if one file cannot be changed, none is', async (t) => {
  const world = await newWorld(t);
  for (const [name, text, cause] of [
    ['hooks.json', '{"hooks": {"SessionStart":\n{}}}', /hooks\.json:2: this value must be a list/],
    ['config.toml', 'model = gpt', /config\.toml:1: .*needs quotes/],
    ['config.toml', 'hooks = { state = {} }', /not written as a \[table\]/],
    ['rules/signalbox.rules', '# mine', /signalbox did not write this file/],
    ['rules', 'not a folder', /rules/],
  ]) {
    world.file(`home/.codex/${name}`, text);
    const before = snapshot(world.home);
    const { code, stderr } = await world.cli(['setup', 'codex', '--hooks']);
    assert.deepEqual([code, snapshot(world.home)], [1, before]);
    assert.match(stderr, cause);
    fs.rmSync(`${world.home}/.codex`, { recursive: true });
  }
  for (const words of ['lmstudio --hooks', 'claude . --hooks', 'claude --remove --http', 'claude --remove --print', '--hooks']) {
    assert.equal((await world.cli(['setup', ...words.split(' ')])).code, 2, words);
  }
});

test('a read-only file is refused', { skip: process.getuid() === 0 && 'root may write to any file' }, async (t) => {
  const world = await newWorld(t);
  world.file('home/.codex/config.toml', '', { mode: 0o444 });
  assert.match((await world.cli(['setup', 'codex', '--hooks'])).stderr, /config\.toml: cannot write it/);
  assert.deepEqual(fs.readdirSync(`${world.home}/.codex`), ['config.toml']);
});

test('what would leave the hooks without effect is pointed out', async (t) => {
  const world = await newWorld(t);
  const real = world.file('dotfiles/hooks.json', '{"version": 1, "hooks": {}}');
  fs.symlinkSync(real, `${world.folder('home/.cursor')}/hooks.json`);
  assert.match(await setup(world, ['cursor', '--hooks']), /Cursor ignores .* symbolic link/);
  assert.match(read(real), /hook cursor/);
  world.file('home/.claude/settings.json', '{"disableAllHooks": true}');
  const env = { TMPDIR: path.dirname(fs.realpathSync(PROGRAM)) };
  assert.match(await setup(world, ['claude', '--hooks'], { env }), /will not work yet: .* disableAllHooks/);
  world.file('home/.codex/config.toml', 'features.hooks = false\n[[hooks.PreToolUse]]\nhooks = [{ type = "command", command = "x" }]\n');
  assert.match(await setup(world, ['codex', '--hooks']), /will not work yet: .* features\.hooks[^]*1 other before-tool hook/);
  const { problem, command } = (await listed(world)).find(({ client }) => client === 'codex');
  assert.deepEqual([/features\.hooks/.test(problem), command], [true, undefined]);
});

test('a file that its client would not load is pointed out', async (t) => {
  const world = await newWorld(t);
  for (const [client, text, cause] of [
    ['claude', '\ufeff{"a": "// ,}"}', undefined],
    ['claude', '\ufeff{\n// mine\n}', 'line 2 has a comment'],
    ['codex', '\ufeff{}', 'line 1 has a byte order mark'],
    ['codex', '{"description": "mine", "$schema": "x"}', 'it has the key $schema'],
    ['codex', '{"hooks": {"Stop": [{"hooks": [{"command": "x"}]}]}}', 'hooks.Stop is malformed'],
    ['cursor', '{"hooks": {"stop": [{}]}}', 'hooks.stop is malformed'],
    ['gemini', '{/* a, b/c */ "a": 1}', undefined],
    ['gemini', '{ // mine\n"a": [1,]}', 'line 2 has a trailing comma'],
  ]) {
    world.file(`home/${CLIENTS[client][0]}`, text);
    assert.equal((await setup(world, [client, '--hooks'])).match(/Nothing is bound yet: .* because (.*);/)?.[1], cause);
  }
  assert.match((await listed(world))[0].problem, /ignores .*settings\.json, because line 2 has a comment/);
});

test("OpenCode's plugin goes on only after a clean allow", async (t) => {
  const world = await newWorld(t);
  const program = copyProgram(world, `${ODD}/renamed`);
  await setup(world, ['opencode', '--hooks'], { program });
  const { Signalbox } = await import(`data:text/javascript,${encodeURIComponent(read(`${world.home}/.config/opencode/plugins/signalbox.js`))}`);
  const plugin = await Signalbox({ directory: '/project' });
  const call = { tool: 'bash', sessionID: 's', callID: 'c' };
  const args = { command: 'ls' };

  replaceProgram(program, `cat >"$0.input"; echo '{"decision": "allow", "command": "wrapped"}'`);
  await plugin['tool.execute.before'](call, { args });
  assert.deepEqual(JSON.parse(read(`${program}.input`)), { ...call, args: { command: 'ls' }, directory: '/project' });
  assert.equal(args.command, 'wrapped');
  const state = { title: 'wrapped', input: { ...args }, metadata: { exit: 0 } };
  await plugin['tool.execute.after']({ ...call, args }, state);
  await plugin['experimental.chat.messages.transform']({}, { messages: [{ parts: [{ type: 'text' }, { state }] }] });
  assert.deepEqual([state.title, state.input.command, state.metadata.exit], ['ls', 'ls', 0]);

  for (const [script, reason] of [
    [`echo '{"decision": "deny", "reason": "not that"}'`, /^Error: not that$/],
    [`echo '{"decision": "allow"}'; echo why >&2; exit 1`, /\(why\).*signalbox setup opencode --hooks/],
    [`echo '{"decision": "allow", "command": null}'`, /not understood/],
    ['echo null', /not understood/],
    ['true', /could not judge/],
    ['kill -KILL $$', /SIGKILL/],
  ]) {
    replaceProgram(program, script);
    await assert.rejects(plugin['tool.execute.before'](call, { args: { content: 'x'.repeat(1e6) } }), reason);
  }
  fs.rmSync(program);
  await assert.rejects(plugin['tool.execute.before'](call, { args }), /ENOENT/);
});

test('alone it lists the clients, and binds them only after a yes on a terminal', async (t) => {
  const world = await newWorld(t);
  const env = { PATH: path.dirname(world.file('bin/gemini', '', { mode: 0o755 })), SHELL: '/bin/sh', PROGRAM };
  assert.match(await setup(world, [], { env: { PATH: '/nowhere' } }), /^No client/);
  world.folder('home/.claude');
  assert.match(await setup(world, ['cursor']), /`signalbox setup cursor --hooks`/);
  const before = snapshot(world.home);
  assert.match(await setup(world, [], { env, input: 'y\n' }), /^claude .* not connected\ncursor .* MCP\ngemini [^]*\n {2}signalbox setup gemini --hooks\n$/);

  const onTerminal = async (input) => {
    const { PATH, ...rest } = env;
    const session = world.spawn('script', ['-qec', 'PATH=$CLIENTS "$PROGRAM" setup', '/dev/null'], { env: { ...rest, CLIENTS: PATH }, input: null });
    await session.says(/Claude Code, Cursor, Gemini CLI\? \[y\/N\]/);
    session.child.stdin.write(input);
    assert.equal((await session.result()).code, 0);
  };
  await onTerminal('\n');
  await onTerminal('\x04');
  assert.deepEqual(snapshot(world.home), before);
  await onTerminal('Y\n');
  const clients = (await listed(world)).map(({ client, hooks, mcp, command }) => [client, hooks, mcp, command]);
  assert.deepEqual(clients, [['claude', true, false, undefined], ['cursor', true, true, undefined], ['gemini', true, false, undefined]]);
});
