// What a local server is given: variables, the home folder, inputs, the shell's PATH and caches.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { CAN_MOUNT, NEEDS_LANDLOCK } from '../support/sandbox.js';
import { odd, serversWorld, support, textOf } from '../support/servers.js';
import { ALLOW_ALL, PROGRAM, newWorld, until } from '../support/world.js';

const RUN_ODD = `exec ${process.execPath} ${support('odd-server.js')} "$@"`;
const surroundings = async (use, name) => JSON.parse(textOf(await use(`${name}__surroundings`)));
const program = (world, name, body) => world.file(name, `#!/bin/sh\nset -e\n${body}\n`, { mode: 0o755 });

test('defaults nest, and ~ is the home folder wherever a path starts with it', async (t) => {
  const args = ['~/srv.sh', '${NOTES:-${HOME}/notes}', '${A:-${B:-${SET}}}x', '${SET:-${UNSET}}', '${A:-{"a":1}}', '${A:-~/n}', '~', '~other', 'a~/b'];
  const servers = { a: { command: 'sh', args, env: { DATA: '~/data' } }, unset: { command: 'sh', args: ['${A:-${UNSET}}'] }, dies: { ...odd('dies'), env: { KEY: '${A:-${SET}}' } } };
  const { world, use, call, shown } = await serversWorld(t, servers, { env: { SET: 'the-value' }, files: { 'home/srv.sh': RUN_ODD } });
  const seen = await surroundings(use, 'a');
  assert.deepEqual(seen.args, [`${world.home}/notes`, 'the-valuex', 'the-value', '{"a":1}', `${world.home}/n`, world.home, '~other', 'a~/b']);
  assert.equal(seen.env.DATA, `${world.home}/data`);
  assert.match((await shown('a', 'connected')).target, / "\$\{HOME\}"\/notes "\$\{SET\}"x /);
  assert.match((await shown('unset', 'failed')).reason, /the variable UNSET is not set/);
  assert.match((await call('dies__die')).body.error, /out of cheese \$\{SET\}/);
});

test("a server is found on the PATH of the person's shell, even by the first call", async (t) => {
  const files = { 'home/.bashrc': 'sleep 0.3; PATH=$HOME/tools:$PATH\n' };
  const { world, use } = await serversWorld(t, { a: { command: 'only-in-the-shell' } }, { files, env: { SHELL: '/bin/bash' } });
  program(world, 'home/tools/only-in-the-shell', RUN_ODD);
  assert.equal(textOf(await use('a__echo', {})), '{}');
});

test('an input is supplied once, for one workspace, and is shown nowhere', async (t) => {
  const entry = odd('a');
  const servers = { a: { ...entry, args: [...entry.args, '--key=${input:token}', '${input:region}'], env: { KEY: '${input:token}' } } };
  const file = (region) => JSON.stringify({ inputs: [{ id: 'token', password: true }, { id: 'region', default: region }], servers });
  const { world, agent, use, call, shown, states } = await serversWorld(t, {}, { policy: `rules:\n  - {match: {tool: server_start}, action: confirm}\n  - {match: {tool: '.*'}, action: allow}\n`, files: { 'home/app/.vscode/mcp.json': file('north') } });
  const input = (args, value) => world.cli(['input', ...args], { input: value, cwd: agent.root });
  const missing = async () => assert.ok((await shown('a', 'failed')).reason.includes(`\`signalbox input set token ${agent.root}\``));
  const started = async (decision = 'once') => Promise.all([surroundings(use, 'a'), world.answer(decision)]);

  assert.equal((await input(['set', 'token', world.folder('home/other')], 'of-another')).code, 0);
  await missing();
  for (const bad of ['', '\n', 'a\0b', 'x'.repeat(16385), Buffer.from([0xff])]) assert.equal((await input(['set', 'token'], bad)).code, 1);
  const slip = await input(['set', 'token', 'plain-words'], '');
  assert.ok(slip.code === 2 && !slip.stderr.includes('plain-words'));

  assert.equal((await input(['set', 'token'], 'first plain words\n')).code, 0);
  await shown('a', 'idle');
  const [seen, card] = await started('always');
  assert.deepEqual([seen.args, seen.env.KEY], [['--key=first plain words', 'north'], 'first plain words']);
  const { error } = (await call('a__die')).body;
  assert.match(error, /out of cheese \$\{input:token\}/);
  assert.doesNotMatch(JSON.stringify([card, await shown('a', 'failed'), await world.audit(), agent.stderr]), /plain words/);
  assert.equal((await input(['list'])).stdout, 'token\n');
  const kept = path.join(world.state, 'inputs');
  assert.deepEqual(fs.readdirSync(kept).map((name) => fs.statSync(path.join(kept, name)).mode & 0o777), [0o600, 0o600]);

  const typing = world.spawn('script', ['-qec', `${PROGRAM} input set token`, '/dev/null'], { input: null, cwd: agent.root });
  await typing.says(/not shown/);
  const long = 'typed'.repeat(1000);
  typing.child.stdin.write(`${long}é\x7f\n`);
  const typed = await typing.result();
  assert.ok(typed.code === 0 && !typed.stdout.includes('typed'), typed.stdout);
  assert.equal((await surroundings(use, 'a')).env.KEY, long, 'the grant holds for the new value');

  world.file('home/app/.vscode/mcp.json', file('south'));
  const [changed, asked] = await started();
  assert.equal(changed.args[1], 'south');
  assert.match(JSON.stringify(asked), /region=south/);

  assert.equal((await input(['remove', 'token'])).code, 0);
  await missing();
  assert.equal((await input(['remove', 'token'])).code, 1);
  for (const name of fs.readdirSync(kept)) fs.writeFileSync(path.join(kept, name), '{"token": "plain words');
  assert.match((await call('b__echo')).body.error, /is damaged; delete it/);
  await until(async () => (await states()).inputs);
});

// These write where uvx and @playwright/mcp do.
const UVX = 'for d in "${UV_TOOL_DIR:-$HOME/.local/share/uv/tools}" "${UV_CACHE_DIR:-$HOME/.cache/uv}" "${UV_PYTHON_INSTALL_DIR:-$HOME/.local/share/uv/python}"; do mkdir -p "$d"; : >"$d/.lock"; done';
const PLAYWRIGHT = 'c=${XDG_CACHE_HOME:-$HOME/.cache}; mkdir -p "$c/ms-playwright-mcp/mcp-chrome" "$c/ms-playwright/mcp-chrome"; echo cookie >"$c/ms-playwright-mcp/mcp-chrome/Cookies"; "$c/ms-playwright/chromium-1/chrome"';

for (const [where, folder, options] of [['a project', 'home/app', NEEDS_LANDLOCK], ['the home folder', 'home', { skip: NEEDS_LANDLOCK.skip || (!CAN_MOUNT && 'needs mounts') }]]) {
  test(`in ${where}, each server has caches that no command and no other server can touch`, options, async (t) => {
    const world = await newWorld(t);
    const mcpServers = { uv: { command: program(world, 'uvx', `${UVX}\n${RUN_ODD}`) }, browser: { command: program(world, 'playwright', `${PLAYWRIGHT}\n${RUN_ODD}`) } };
    program(world, 'cache/ms-playwright/chromium-1/chrome', 'true');
    world.file(`${folder}/.mcp.json`, JSON.stringify({ mcpServers }));
    const stale = path.dirname(world.file('home/.local/state/signalbox/servers/0123456789abcdef/workspace', path.join(world.dir, 'gone')));
    await world.hub({ policy: ALLOW_ALL });
    await world.agent('app', { root: world.folder(folder), args: ['--name', 'app'], env: { XDG_CACHE_HOME: world.folder('cache') } });
    const use = (tool, args) => world.tool('app', 'workspace_call', { tool, arguments: args });
    const write = async (name, file) => textOf(await use(`${name}__write`, { path: file }));

    const cookies = `${(await surroundings(use, 'browser')).env.XDG_CACHE_HOME}/ms-playwright-mcp/mcp-chrome/Cookies`;
    assert.equal(fs.readFileSync(cookies, 'utf8'), 'cookie\n');
    for (const command of [`cat ${cookies}`, `touch ${cookies}.new`]) assert.notEqual((await world.tool('app', 'agent_execute_command', { command })).exit_code, 0, command);
    assert.notEqual(await write('uv', cookies), 'written');
    assert.notEqual(await write('browser', path.join(world.state, 'new')), 'written');
    assert.equal(await write('browser', cookies), 'written');
    await until(() => !fs.existsSync(stale), 'the caches of a workspace that is gone to be removed');
  });
}
