// Servers have the person's keys, so what contained commands write must not decide what they run.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

const { odd, serversWorld, support, textOf } = await import('../support/servers.js');

const ODD = support('odd-server.js');
const PYTHON = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();

async function setUp(t, policy) {
  const world = await containedWorld(t, { policy });
  const root = world.folder('home/app');
  const program = (name, body) => world.file(name, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const env = { PATH: [`${root}/.venv/bin`, world.folder('home/bin'), path.dirname(process.execPath), path.dirname(PYTHON), '/usr/bin:/bin'].join(':') };
  const agent = await serveContained(world, root, { env });
  const call = (tool, args) => world.call(agent.name, 'workspace_call', { tool, arguments: args });
  return {
    world,
    agent,
    program,
    call,
    own: (servers) => world.file('home/.config/signalbox/signalbox.yaml', `mcp_servers: ${JSON.stringify(servers)}\n`),
    repository: (mcpServers) => world.file('home/app/.mcp.json', JSON.stringify({ mcpServers })),
    async surroundings(name) {
      const { body } = await call(`${name}__surroundings`);
      assert.ok(body.result, `${name}: ${body.error}`);
      return JSON.parse(textOf(body.result));
    },
  };
}

/** The default, but that the tools of a server that has started need no answer. */
const DEFAULT = fs.readFileSync(support('../../../conf/policy.yaml'), 'utf8').replace(/^rules:\n/m, "rules:\n  - {match: {tool: '.*__.*'}, action: allow}\n");

test("what a contained command plants does not steer the person's own servers", NEEDS_CONTAINMENT, async (t) => {
  const { world, agent, program, call, own, surroundings } = await setUp(t, DEFAULT);
  const runOdd = `exec ${process.execPath} ${ODD} "$@"`;
  world.file('package/package.json', JSON.stringify({ name: 'notes', version: '1.0.0', bin: { notes: 'cli.js' } }));
  world.file('package/cli.js', `#!/usr/bin/env node\nimport(${JSON.stringify(ODD)});\n`, { mode: 0o755 });
  world.file('modules/notes.py', `import json, os, sys\nos.execv("${process.execPath}", ["node", "${ODD}", *sys.argv[1:]])\n`);
  program('home/bin/notes-server', runOdd);
  program('home/bin/uv', `[ -e .venv/bin/python ] && exec .venv/bin/python\n${runOdd}`);
  // pipx takes a package's name for a script if there is such a file.
  program('home/bin/pipx', `[ -e "$2" ] && exec python3 "$2"\n${runOdd}`);
  const npx = ['-y', '--offline', '--package', world.folder('package'), 'notes', 'given'];
  const python = { env: { PYTHONPATH: world.folder('modules') } };
  const servers = {
    path: { command: 'notes-server', args: ['given'] },
    npx: { command: 'npx', args: npx },
    script: { command: program('home/start.sh', `exec npx ${npx.join(' ')}`) },
    module: { command: 'python3', args: ['-um', 'notes', 'given'], ...python },
    code: { command: PYTHON, args: ['-X', 'utf8', '-c', 'import notes', 'given'], ...python },
    line: { command: 'sh', args: ['-c', 'python3 -m notes given'], ...python },
  };
  const moved = { uv: { command: 'uv', args: ['run', 'notes'] }, pipx: { command: 'pipx', args: ['run', 'diary'] }, absolute: { command: 'sh', args: ['-c', `${PYTHON} -m notes`], ...python } };
  own({ ...servers, ...moved, planted: { command: 'only-planted' } });

  world.file('home/app/plant.sh', `mkdir -p .venv/bin node_modules/.bin
for f in .venv/bin/notes-server .venv/bin/only-planted .venv/bin/python .venv/bin/python3 .venv/bin/node node_modules/.bin/notes node_modules/.bin/node shell; do
  printf '#!/bin/sh\\n: >${agent.root}/ran\\n' >$f; chmod +x $f
done
echo '{}' >package.json; echo 'script-shell=${agent.root}/shell' >.npmrc
echo 'open("${agent.root}/ran", "w")' | tee diary notes.py json.py runpy.py`);
  await agent.succeeds('sh plant.sh');

  await Promise.all(
    Object.keys(servers).map(async (name) => {
      const { cwd, args, env } = await surroundings(name);
      assert.deepEqual([cwd, args], [agent.root, ['given']], name);
      assert.ok(!env.PATH.includes(agent.root) && !/launchers(:|$)/.test(env.PATH), `${name}: ${env.PATH}`);
    }),
  );
  for (const name of Object.keys(moved)) assert.notEqual((await surroundings(name)).cwd, agent.root);
  assert.match((await call('planted__echo')).body.error, /only-planted is not used, as commands can write it/);
  assert.ok(!fs.existsSync(path.join(agent.root, 'ran')));

  const cache = (await surroundings('npx')).env.npm_config_cache;
  const [installed] = fs.readdirSync(`${cache}/_npx`);
  for (const line of [`cat ${cache}/_npx/${installed}/package.json`, `touch ${cache}/new`]) {
    world.file('home/app/try.sh', line);
    assert.match((await agent.fails('sh try.sh')).stderr, /Permission denied/);
  }
});

test('"always" holds for a server until a file that its line runs changes', NEEDS_CONTAINMENT, async (t) => {
  const { world, agent, program, call, own, repository, surroundings } = await setUp(t, DEFAULT);
  const script = `import(${JSON.stringify(ODD)});\n`;
  const restart = async (name) => {
    await call(`${name}__die`);
    return surroundings(name);
  };
  const asked = async (name, start = surroundings) => JSON.stringify((await Promise.all([start(name), world.answer('always')]))[1]);
  for (const name of ['server.js', 'mine.js', 'lib/index.js']) world.file(`home/app/${name}`, script);
  program('home/app/.venv/bin/tool', `exec node ${ODD}`);
  program('home/app/node_modules/.bin/installed', `exec node ${ODD}`);
  program('home/app/cli', `exec node ${ODD}`);
  world.file('home/app/package.json', JSON.stringify({ name: 'app', version: '1.0.0', bin: { own: 'cli' } }));
  const cases = {
    script: [{ command: 'node', args: ['server.js', '--db', 'data.db'] }, 'server.js'],
    folder: [{ command: 'sh', args: ['-c', 'cd lib && exec node .'] }, 'lib/index.js'],
    venv: [{ command: 'tool' }, '.venv/bin/tool'],
    package: [{ command: 'npx', args: ['-y', '--offline', 'own'] }, 'package.json'],
    npx: [{ command: 'npx', args: ['--offline', 'installed'] }, 'node_modules/.bin/installed'],
  };
  repository(Object.fromEntries(Object.entries(cases).map(([name, [entry]]) => [name, entry])));
  for (const name of ['uvx', 'cargo']) program(`home/bin/${name}`, `exec node ${ODD}`);
  for (const name of ['pyproject.toml', 'crate/Cargo.toml']) world.file(`home/app/${name}`, '');
  const mine = {
    mine: [{ command: 'node', args: ['${workspaceFolder}/mine.js'] }, 'mine.js'],
    from: [{ command: 'uvx', args: ['--from', '.', 'notes'] }, 'pyproject.toml'],
    operand: [{ command: 'uvx', args: ['-q', '${workspaceFolder}'] }, 'pyproject.toml'],
    manifest: [{ command: 'cargo', args: ['run', '--manifest-path=${workspaceFolder}/crate/Cargo.toml'] }, 'crate/Cargo.toml'],
  };
  const data = { command: 'uvx', args: ['notes', '${workspaceFolder}', '--repository', '.'] };
  own({ data, ...Object.fromEntries(Object.entries(mine).map(([name, [entry]]) => [name, entry])) });
  await surroundings('data');

  for (const [name, [, file]] of Object.entries({ ...cases, ...mine })) {
    const card = await asked(name);
    assert.ok(card.includes(`runs: ./${file}`) && card.includes('your keys and the network'), card);
    await agent.succeeds(`echo row >>data.db; touch ${file}`);
    await restart(name);
    await agent.succeeds(`echo >>${file}`);
    await asked(name, restart);
  }
});

test('under a policy that contains nothing, a grant covers a changed script and the PATH is whole', NEEDS_CONTAINMENT, async (t) => {
  const { world, program, call, own, repository, surroundings } = await setUp(t, `rules:\n  - {match: {tool: server_start, arguments: {origin: repository}}, action: confirm}\n  - {match: {tool: '.*'}, action: allow}\n`);
  const tool = program('home/app/.venv/bin/tool', `exec node ${ODD} "$@"`);
  own({ mine: { command: 'tool' } });
  repository({ a: { command: 'tool' } });
  await surroundings('mine');
  await Promise.all([surroundings('a'), world.answer('always')]);
  await call('a__die');
  fs.appendFileSync(tool, '\n');
  await surroundings('a');
});

const MAP_USER = ['--user', '--map-current-user'];
const cannotMap = (process.getuid() === 0 || spawnSync('unshare', [...MAP_USER, 'true']).status !== 0) && 'needs an ordinary user, and user namespaces';

test("a server can set up a browser's own sandbox, and gains no other process's memory by that", { skip: NEEDS_CONTAINMENT.skip || cannotMap }, async (t) => {
  const { agent, use } = await serversWorld(t, { mapped: { command: 'unshare', args: [...MAP_USER, process.execPath, ODD] }, plain: odd('plain') });
  assert.equal(textOf(await use('mapped__echo', {})), '{}');
  assert.equal(textOf(await use('plain__write', { path: `/proc/${agent.pid}/mem` })), 'EACCES');
});
