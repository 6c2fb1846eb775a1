// Where a workspace's servers come from, and what a broken one says.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { odd, serversWorld, support, textOf } from '../support/servers.js';
import { PROGRAM, freePort, isAlive, until } from '../support/world.js';

const surroundings = async (use, name) => JSON.parse(textOf(await use(`${name}__surroundings`)));

test('later sources win, and edits apply without a restart', async (t) => {
  const from = (source, ...names) => Object.fromEntries(names.map((name) => [name, odd(name, source)]));
  const vscode = `\ufeff// saved by an editor\r\n{"inputs": [], /* ours */ "servers": ${JSON.stringify(from('vscode', 'b', 'c', 'd'))},\r\n}`;
  const { world, use, call, log, shown, states } = await serversWorld(t, from('claude', 'a', 'b', 'c', 'd'), { files: { 'home/app/.vscode/mcp.json': vscode } });
  const configure = { servers: from('editor', 'c', 'd') };
  assert.ok([401, 403].includes((await world.http('POST', '/api/workspaces/app/servers', configure)).status));
  assert.equal((await world.operator('POST', '/api/workspaces/app/servers', configure)).status, 200);
  const userFile = `mcp_servers:\n  d:\n    command: ${process.execPath}\n    args: [${support('odd-server.js')}, user]\n`;
  world.file('home/.config/signalbox/signalbox.yaml', userFile);

  const winners = await Promise.all([...'abcd'].map(async (name) => (await surroundings(use, name)).args[0]));
  assert.deepEqual(winners, ['claude', 'vscode', 'editor', 'user']);
  await shown('d', 'connected');
  const all = await states();
  assert.deepEqual([...'abcd'].map((name) => all[name].origin), ['repository', 'repository', 'user', 'user']);

  world.file('home/.config/signalbox/signalbox.yaml', `${userFile}  a: {enabled: false}\n`);
  await shown('a', 'disabled');
  await until(() => !isAlive(log('a')[0].pid));
  assert.match((await call('a__echo')).body.error, /"a" is disabled in .*signalbox\.yaml/);
  assert.ok(isAlive(log('b')[0].pid), 'the others were left alone');
});

test('a server gets the variables that it names and few others, and npx is found under nvm', async (t) => {
  const entry = {
    command: 'npx-of-the-test',
    args: ['${workspaceFolder}/x', 8080, '${1}'],
    cwd: 'sub',
    env: { A: 'x${SET}y', B: '${UNSET:-fallback}', C: '${env:SET}', PORT: 1 },
  };
  const { world, agent, use } = await serversWorld(t, { 'my server': entry }, { env: { SET: 'value', UNRELATED_KEY: 'secret' }, files: { 'home/app/sub/file': '' } });
  const program = (body) => [`#!/bin/sh\n${body}\n`, { mode: 0o755 }];
  world.file('home/.nvm/versions/node/v9.0.0/bin/npx-of-the-test', ...program('exit 1'));
  world.file('home/.nvm/versions/node/v22.1.0/bin/npx-of-the-test', ...program(`exec ${process.execPath} ${support('odd-server.js')} "$@"`));

  const { env, cwd, args } = await surroundings(use, 'my_server');
  assert.deepEqual([env.A, env.B, env.C, env.PORT, env.HOME], ['xvaluey', 'fallback', 'value', '1', world.home]);
  assert.deepEqual([env.SET, env.UNRELATED_KEY], [undefined, undefined]);
  assert.deepEqual([cwd, args], [path.join(agent.root, 'sub'), [`${agent.root}/x`, '8080', '${1}']]);
});

test('each broken server names its cause, and the others go on', async (t) => {
  const sh = (script) => ({ command: 'sh', args: ['-c', `echo '{"pid":'$$} >> pids.log; ${script}`] });
  const broken = {
    unset: [{ ...odd('unset'), env: { KEY: '${NO_SUCH_KEY}' } }, /the variable NO_SUCH_KEY is not set/],
    prompt: [{ url: 'http://127.0.0.1:1/${input:key}' }, /\$\{input:key\} has no value/],
    empty: [{}, /needs a "command" or a "url"/],
    args: [{ command: 'node', args: 'a b' }, /"args" must be a list/],
    scheme: [{ url: 'file:///nowhere' }, /not an http or https URL/],
    missing: [{ command: 'no-such-program-here' }, /cannot run no-such-program-here.*install it/],
    dies: [sh('echo no licence >&2; exit 3'), /exited with status 3.*no licence/],
    junk: [{ ...sh('echo Usage: thing; sleep 600'), startup_timeout: 1.5 }, /within 1.5 s.*not MCP: "Usage: thing"/],
    flood: [sh('exec yes'), /lines of junk/],
    long: [sh('exec cat /dev/zero'), /a line of more than 16 MiB/],
    endless: [odd('endless', 'endless'), /past 1000 pages/],
    down: [{ url: `http://127.0.0.1:${await freePort()}/mcp` }, /nothing accepts connections/],
  };
  const entries = Object.fromEntries(Object.entries(broken).map(([name, [entry]]) => [name, entry]));
  const { world, use, call, shown, log, client } = await serversWorld(t, { ...entries, good: odd('good', 'bad-schema') });

  await Promise.all(
    Object.entries(broken).map(async ([name, [, cause]]) => {
      assert.match((await call(`${name}__echo`)).body.error, cause);
      assert.match((await shown(name, 'failed')).reason, cause);
    }),
  );
  assert.equal(textOf(await use('good__echo', {})), '{}');
  assert.match((await call('good__crooked')).body.error, /left out: its inputSchema/);
  const names = (await (await client()).listTools()).tools.map(({ name }) => name);
  assert.ok(names.includes('good__echo') && !names.includes('good__crooked'));
  await until(() => !log('pids').some(({ pid }) => isAlive(pid)));

  const { stdout } = await world.cli(['status']);
  assert.match(stdout, /dies.*failed.*no licence/);
  assert.match(stdout, /good.*connected.*"crooked" is left out/);
});

test('a bound tools/list comes back while a server is silent, and while the agent is', async (t) => {
  const { agent, client, shown } = await serversWorld(t, { mute: odd('mute', 'silent') });
  const bound = await client();
  const hasBuiltIns = async () => (await bound.listTools(undefined, { timeout: 15_000 })).tools.some(({ name }) => name === 'terminal_create');
  assert.ok(await hasBuiltIns());
  assert.match((await shown('mute', 'starting')).reason, /not answered yet/);
  agent.child.kill('SIGSTOP');
  try {
    assert.ok(await hasBuiltIns());
  } finally {
    agent.child.kill('SIGCONT');
  }
});

test('a broken file names its line, and its last good reading stays in force', async (t) => {
  const { world, agent, use, call, shown, states, define } = await serversWorld(t, { a: odd('a') });
  await use('a__echo');
  world.file('home/app/.mcp.json', '{\n  "mcpServers": {\n    "b" {}\n  }\n}');
  assert.match((await shown('.mcp.json', 'failed')).reason, /^\.mcp\.json:3: /);
  assert.match((await call('b__echo')).body.error, /\.mcp\.json:3: /);
  assert.equal(textOf(await use('a__echo', {})), '{}');

  const other = path.join(world.folder('home/app/.vscode'), 'mcp.json');
  execFileSync('mkfifo', [other]);
  assert.match((await shown('.vscode/mcp.json', 'failed')).reason, /not a plain file/);
  fs.rmSync(other);
  fs.symlinkSync(path.join(world.state, 'operator.token'), other);
  await until(async () => /signalbox's own files/.test((await states())['.vscode/mcp.json']?.reason));
  fs.rmSync(other);

  define({ 'my.db': odd('a'), my_db: odd('b') });
  await until(async () => /"my\.db" is left out, since it and "my_db" both become/.test((await states())['.mcp.json']?.reason));

  define({ signalbox: { command: PROGRAM, args: ['mcp', agent.root] }, viaHttp: { url: `${world.url}/mcp` } });
  await until(async () => Object.keys(await states()).length === 0, 'signalbox not to be a server of its own');
});
