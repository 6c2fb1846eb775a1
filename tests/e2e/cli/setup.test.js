import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { PROGRAM, newWorld } from '../support/world.js';

const command = fs.realpathSync(PROGRAM);
const url = 'http://127.0.0.1:9876/mcp';
const args = ['mcp'];
const CLIENTS = {
  lmstudio: ['.lmstudio/mcp.json', 'mcpServers', { command, args }, { url }],
  vscode: ['.config/Code/User/mcp.json', 'servers', { type: 'stdio', command, args }, { type: 'http', url }],
  claude: ['.claude.json', 'mcpServers', { type: 'stdio', command, args }, { type: 'http', url }],
  cursor: ['.cursor/mcp.json', 'mcpServers', { command, args }, { url }],
  codex: ['.codex/config.toml', 'mcp_servers', { command, args }, { url }],
  opencode: ['.config/opencode/opencode.json', 'mcp', { type: 'local', command: [command, 'mcp'] }, { type: 'remote', url }],
  gemini: ['.gemini/settings.json', 'mcpServers', { command, args }, { type: 'http', url }],
};

const read = (file) => fs.readFileSync(file, 'utf8');

function load(file) {
  if (!file.endsWith('.toml')) return JSON.parse(read(file));
  const script = 'import json, sys, tomllib; print(json.dumps(tomllib.load(open(sys.argv[1], "rb"))))';
  return JSON.parse(execFileSync('python3', ['-c', script, file]));
}

/** Nothing here connects to the default hub: only --http with a folder asks one anything. */
async function defaultWorld(t) {
  const world = await newWorld(t);
  delete world.env.SIGNALBOX_HUB;
  return world;
}

async function setup(world, words, options) {
  const result = await world.cli(['setup', ...words], options);
  assert.equal(result.code, 0, result.stderr);
  return result.stdout;
}

for (const [client, [name, section, stdio, http]] of Object.entries(CLIENTS)) {
  test(`${client} gets its entry once, and can switch transport`, async (t) => {
    const world = await defaultWorld(t);
    const file = path.join(world.home, name);
    const printed = await setup(world, [client, '--print']);
    assert.deepEqual(fs.readdirSync(world.home), []);

    assert.ok((await setup(world, [client])).includes(file));
    assert.deepEqual(load(file), { [section]: { signalbox: stdio } });
    assert.equal(read(file), printed);
    const before = fs.statSync(file);
    assert.equal(before.mode & 0o777, 0o600);
    assert.match(await setup(world, [client]), /already/);
    assert.equal(fs.statSync(file).ino, before.ino);

    await setup(world, [client, '--http']);
    assert.deepEqual(load(file), { [section]: { signalbox: http } });
  });
}

test('the entry carries the folder, the hub and the state folder', async (t) => {
  const world = await newWorld(t);
  const name = 'a "b" \\ é&\x7f';
  const folder = world.folder(name);
  for (const client of ['cursor', 'codex']) {
    const [file, section] = CLIENTS[client];
    await setup(world, [client, name, '--state-dir', 'state']);
    const expected = ['mcp', folder, '--hub', world.url, '--state-dir', `${world.dir}/state`];
    assert.deepEqual(load(`${world.home}/${file}`)[section].signalbox.args, expected);
  }
});

test('--http names the workspace as the hub knows it, or else by its folder', async (t) => {
  const world = await newWorld(t);
  const root = world.folder('my app');
  const urlOf = async () => {
    const words = ['cursor', root, '--http', '--print', '--hub', `http://localhost:${world.port}`];
    return JSON.parse(await setup(world, words)).mcpServers.signalbox.url;
  };
  assert.equal(await urlOf(), `${world.url}/mcp?workspace=my%20app`);
  await world.hub();
  await world.agent('unused', { root, args: ['--name', 'shop'] });
  assert.equal(await urlOf(), `${world.url}/mcp?workspace=shop`);
});

test("the clients' own variables and files are honoured", async (t) => {
  const world = await defaultWorld(t);
  const moved = world.folder('moved');
  world.file('home/.lmstudio-home-pointer', `${JSON.stringify(`${moved}/lm`)}\n`);
  const env = { CODEX_HOME: moved, XDG_CONFIG_HOME: moved, CLAUDE_CONFIG_DIR: moved, GEMINI_CLI_HOME: moved };
  const jsonc = world.file('moved/opencode/opencode.jsonc', '{"mcp": {"servers": {}}}');
  for (const [client, file] of Object.entries({
    codex: 'config.toml',
    vscode: 'Code/User/mcp.json',
    claude: '.claude.json',
    gemini: '.gemini/settings.json',
    lmstudio: 'lm/mcp.json',
    opencode: 'opencode/opencode.jsonc',
  })) {
    await setup(world, [client], { env });
    assert.ok(read(`${moved}/${file}`).includes(command), client);
  }
  assert.deepEqual(Object.keys(load(jsonc).mcp.servers), ['signalbox']);
  assert.deepEqual(fs.readdirSync(world.home), ['.lmstudio-home-pointer']);
});

test('an edit follows the style of the file, and keeps its link and mode', async (t) => {
  const world = await defaultWorld(t);
  const lines = (...middle) =>
    ['\ufeff// mine', '{', '\t"mcpServers": {', '\t\t"a": {"url": "http://a//b"}, // first', ...middle, '\t},', '}', ''].join('\r\n');
  const real = world.file('dotfiles/mcp.json', lines());
  fs.chmodSync(real, 0o664);
  const link = `${world.folder('home/.cursor')}/mcp.json`;
  fs.symlinkSync('../../dotfiles/mcp.json', link);
  await setup(world, ['cursor', '--http']);
  assert.equal(read(real), lines('\t\t"signalbox": {', `\t\t\t"url": "${url}"`, '\t\t},'));
  assert.ok(fs.lstatSync(link).isSymbolicLink());
  assert.equal(fs.statSync(real).mode & 0o777, 0o664);
  assert.deepEqual(fs.readdirSync(path.dirname(real)), ['mcp.json']);
});

test('an update keeps what the user added to the entry', async (t) => {
  const world = await defaultWorld(t);
  const texts = {
    cursor: (program) => `{"mcpServers": {"signalbox": {"command": "${program}", /* why */ "args": ["mcp"], "env": {}}}}`,
    codex: (program) => `[mcp_servers."signalbox"]\ncommand = "${program}" # why\nargs = ['mcp']\n[mcp_servers.signalbox.env]\nA = "1"`,
  };
  for (const [client, text] of Object.entries(texts)) {
    const file = world.file(`home/${CLIENTS[client][0]}`, text('/old/signalbox'));
    await setup(world, [client]);
    assert.equal(read(file), text(command));
  }
});

test('an entry that is switched off, or lacks its token, is pointed out', async (t) => {
  const world = await defaultWorld(t);
  world.file(`home/${CLIENTS.codex[0]}`, '[mcp_servers.signalbox]\ncommand = "old"\nenabled = false\n');
  assert.match((await world.cli(['setup', 'codex'])).stdout, /switched off/);
  assert.match((await world.cli(['setup', 'cursor', '--http', '--token-file', world.file('token', 'x')])).stdout, /Authorization: Bearer/);
  assert.doesNotMatch((await world.cli(['setup', 'cursor', '--http'])).stdout, /switched off|Authorization/);
});

test('a file that cannot be edited is left alone', async (t) => {
  const world = await defaultWorld(t);
  for (const [client, text, cause] of [
    ['cursor', '{\n"a": 1\n"b": 2}', /mcp\.json:3: /],
    ['cursor', '{}\n/* open', /mcp\.json:2: this comment is never closed/],
    ['cursor', '{"a": 1,\n"a": 2}', /mcp\.json:2: duplicate/],
    ['cursor', '{"a": [,]}', /mcp\.json:1: /],
    ['cursor', '{\n"mcpServers": []}', /mcp\.json:2: this value must be an object/],
    ['cursor', '[]', /mcp\.json:1: this value must be an object/],
    ['cursor', '['.repeat(100_000), /mcp\.json:1: /],
    ['cursor', Buffer.from('\ufeff{}', 'utf16le'), /UTF-8/],
    ['codex', 'a = 1\nmodel = gpt\n', /config\.toml:2: .*needs quotes/],
    ['codex', '[a]\n[a]\n', /config\.toml:2: .*already defined/],
    ['codex', `a = ${'['.repeat(100_000)}`, /config\.toml:1: .*nested/],
    ['codex', 'mcp_servers = { a = { command = "a" } }\n', /not written as a \[table\]/],
  ]) {
    const file = world.file(`home/${CLIENTS[client][0]}`, text);
    const { code, stderr } = await world.cli(['setup', client]);
    assert.equal(code, 1);
    assert.match(stderr, cause);
    assert.match(stderr, /--print/);
    assert.deepEqual(fs.readFileSync(file), Buffer.from(text));
  }
});

test('a wrong client or folder is named, and nothing is written', async (t) => {
  const world = await defaultWorld(t);
  const unknown = await world.cli(['setup', 'emacs']);
  assert.equal(unknown.code, 2);
  assert.match(unknown.stderr, /emacs.*lmstudio, vscode, claude, cursor, codex, opencode, gemini/);
  assert.equal((await world.cli(['setup', '--print'])).code, 2);
  const missing = await world.cli(['setup', 'cursor', 'nowhere']);
  assert.equal(missing.code, 1);
  assert.match(missing.stderr, /nowhere/);
  assert.deepEqual(fs.readdirSync(world.home), []);
});

test('up names the command for each client that lacks the entry, once', async (t) => {
  const world = await newWorld(t);
  world.folder('home/.cursor');
  world.file('home/.claude.json', '{}');
  await setup(world, ['codex']);
  const suggestions = async () => {
    const up = world.start(['up', world.folder('project'), '--port', String(world.port)]);
    await up.says(/serving /);
    await up.stop();
    const { stdout, stderr } = await up.result();
    return [...(stdout + stderr).matchAll(/`signalbox setup ([a-z]+)`/g)].map((match) => match[1]);
  };
  assert.deepEqual(await suggestions(), ['claude', 'cursor']);
  assert.deepEqual(await suggestions(), []);
  world.folder('home/.gemini');
  assert.deepEqual(await suggestions(), ['gemini']);
});
