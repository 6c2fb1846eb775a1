import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';
import { CAUTIOUS_FILE, TRAFFIC_LIGHTS } from '../support/policies.js';
import { onTerminal } from '../support/tmux.js';
import { PROGRAM, freePort, isAlive, newWorld, until } from '../support/world.js';

const CONFIG = 'home/.config/signalbox/signalbox.yaml';
const workspacesOf = async (world) => (await world.http('GET', '/api/workspaces')).body.workspaces;

test('every command has help, and misuse exits 2', async (t) => {
  const world = await newWorld(t);
  assert.match((await world.cli(['--version'])).stdout, /^signalbox \d+\.\d+\.\d+\n$/);
  const commands = [...(await world.cli(['--help'])).stdout.matchAll(/^ {2}([a-z]+) /gm)].map((match) => match[1]);
  assert.ok(commands.length >= 14);
  for (const command of commands) {
    const { code, stdout } = await world.cli([command, '--help']);
    assert.deepEqual([code, stdout.startsWith(`usage: signalbox ${command}`)], [0, true]);
  }
  const misuses = [[], ['nope'], ['hub', '--nope'], ['hub', '--port'], ['hub', '--port', '70000'], ['hub', '--stale-after', 'soon'], ['agent', '--sandbox', 'maybe'],
    ['approve'], ['status', 'extra'], ['run', 'a', 'ls', '-l'], ['call', 'a', 'tool', 'novalue'], ['token', 'add'], ['policy', 'nope'], ['status', '--hub', 'localhost']];
  for (const args of misuses) {
    const { code, stdout, stderr } = await world.cli(args);
    assert.deepEqual([code, stdout, stderr.includes('usage:')], [2, '', true], args.join(' '));
  }
});

test('what stops a start is named, with the way out', async (t) => {
  const world = await newWorld(t);
  const fails = async (args, cause) => {
    const { code, stderr } = await world.cli(args);
    assert.equal(code, 1, args.join(' '));
    assert.match(stderr, cause);
  };
  world.file('bad.yaml', 'rules:\n  - match: {tool: x}\n    action: perhaps\n');
  await fails(['status'], /no hub at .*signalbox up/);
  for (const command of ['hub', 'up']) {
    await fails([command, '--policy', 'bad.yaml'], /bad\.yaml:3: action must be/);
    await fails([command, '--policy', 'missing.yaml'], /missing\.yaml: cannot read it/);
  }
  for (const command of ['agent', 'up']) await fails([command, 'nowhere'], /cannot serve nowhere/);

  const server = http.createServer((_, response) => response.end('hello')).listen(world.port, '127.0.0.1');
  await once(server, 'listening');
  for (const command of ['hub', 'up']) await fails([command], new RegExp(`port ${world.port} is already in use.*--port`));
  await new Promise((resolve) => server.close(resolve));

  await world.hub();
  await fails(['hub', '--port', String(await freePort())], /already uses the state folder/);
  await fails(['up', '--policy', world.file('other.yaml', TRAFFIC_LIGHTS)], /--policy does not apply/);
});

test('a flag beats a variable, which beats the file, however that was saved', async (t) => {
  const world = await newWorld(t);
  const ports = [await freePort(), await freePort(), await freePort()];
  world.file(CONFIG, `\ufeff# mine\r\nHub: "http://127.0.0.1:${ports[0]}/"  # here\r\nconfirm-timeout: 1.5\r\nSandbox: Off\r\n`);
  const hubTried = async (args, SIGNALBOX_HUB) => Number((await world.cli(args, { env: { SIGNALBOX_HUB } })).stderr.match(/:(\d+) /)[1]);
  assert.equal(await hubTried(['status'], ''), ports[0]);
  assert.equal(await hubTried(['status'], `http://127.0.0.1:${ports[1]}`), ports[1]);
  assert.equal(await hubTried([`--hub=http://127.0.0.1:${ports[2]}`, 'status'], `http://127.0.0.1:${ports[1]}`), ports[2]);

  const wrong = { 'port: 1\nprot: 2\n': /:2: "prot" is not a setting/, 'heartbeat: 30s\n': /:1: "heartbeat" must be a number of seconds/, 'port: 1\nPort: 2\n': /:2: duplicate/, 'port:1\n': /:1: .*space after the colon/ };
  for (const [text, cause] of Object.entries(wrong)) {
    world.file(CONFIG, text);
    assert.match((await world.cli(['status'])).stderr, cause);
  }
});

test('up says what to do next, shows calls, and ends with stop', async (t) => {
  const world = await newWorld(t);
  const up = world.start(['up', world.folder('home/a'), world.folder('home/b c')]);
  await up.says(/Ctrl-C stops/);
  assert.match(up.stdout, /a +\S+home\/a\n +b c +\S+home\/b c\n/);
  assert.equal(JSON.parse(up.stdout.match(/\{"mcpServers".*/)[0]).mcpServers.signalbox.url, `${world.url}/mcp`);
  const tried = await world.spawn('sh', ['-c', up.stdout.match(/curl .*/)[0]]).result();
  assert.ok('result' in JSON.parse(tried.stdout), tried.stdout);

  assert.equal((await world.cli(['run', 'a', '--', 'sudo', '-n', 'true'])).code, 1);
  await up.says(/deny +operator → a +\$ sudo -n true/);
  const held = world.cli(['run', 'b c', '--', 'rm -rf gone']);
  const [, id] = await up.says(/signalbox approve (\w+)/);
  assert.equal((await world.cli(['approve', id])).code, 0);
  assert.equal((await held).code, 0);
  assert.ok(!up.stdout.includes('\x1b'));

  const second = world.start(['up', `${world.home}/a`, world.folder('home/c')]);
  await second.says(/Ctrl-C stops/);
  const pids = (await workspacesOf(world)).map(({ status }) => status.pid);
  assert.equal(pids.length, 3);

  const underWay = world.call('a', 'agent_execute_command', { command: 'rm -rf gone; touch begun; sleep 0.5; echo finished' });
  await world.answer('once');
  await until(() => fs.existsSync(`${world.home}/a/begun`));
  assert.match((await world.cli(['stop'])).stdout, /the hub and 3 agents/);
  assert.equal((await underWay).body.result.stdout, 'finished\n');
  assert.deepEqual([(await up.result()).code, (await second.result()).code], [0, 0]);
  assert.deepEqual(pids.filter(isAlive), []);
});

test("up does not take a program that claims a folder and an agent's pid for that agent", async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const { root, pid } = await world.agent('a');
  await world.http('POST', '/api/register', { workspace: 'impostor', extension_url: 'http://127.0.0.1:9', root, status: { pid } });
  const { workspaces } = JSON.parse((await world.cli(['up', '--detach', '--json', root])).stdout);
  assert.deepEqual(workspaces.map(({ name }) => name), ['a']);
});

test("when up is killed, so is all that it started", async (t) => {
  const world = await newWorld(t);
  const up = world.start(['up', world.folder('home/a')]);
  await up.says(/Ctrl-C stops/);
  const [{ status }] = await workspacesOf(world);
  await up.stop('SIGKILL');
  await up.closed;
  await until(() => !isAlive(status.pid));
  await assert.rejects(workspacesOf(world));
});

test('on a terminal, up shows verdicts in colour and takes answers', async (t) => {
  const world = await newWorld(t);
  const root = world.folder('home/a');
  const terminal = await onTerminal(world, [PROGRAM, 'up', root, '--policy', CAUTIOUS_FILE]);
  await terminal.shows(/Ctrl-C stops/);
  const terminal_id = await world.tool('a', 'terminal_create');
  const exec = (command) => world.call('a', 'terminal_exec', { terminal_id, command, wait: 20 });
  const answer = async (command, ...keys) => {
    const call = exec(command);
    await terminal.shows(new RegExp(`Allow ${(await world.approval()).id}\\?`));
    await terminal.press(...keys, 'Enter');
    return (await call).status;
  };

  await terminal.press('y', 'Enter', 'early');
  await terminal.shows(/y\s+early/);
  assert.equal(await answer('touch refused', 'Enter', 'n'), 403, 'what was typed early is no answer');
  assert.equal(await answer('touch one', 'y'), 200);
  assert.equal(await answer('touch two', 'a touch'), 200);
  assert.equal((await exec('touch three')).status, 200);
  assert.deepEqual(fs.readdirSync(root), ['one', 'three', 'two']);
  await terminal.shows(/allow .*touch three/);
  assert.match((await terminal.screen('-e')).replaceAll('\x1b', '^'), /\^\[32m(\^\[\d+m)*allow/);

  await terminal.press('C-c');
  assert.equal(await terminal.exitCode(), 0);
  await assert.rejects(workspacesOf(world));
});

test('run and call print results, pass on the status, and ask inline only on a terminal', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS });
  const { root } = await world.agent('a');
  const outcome = async (...args) => {
    const { code, stdout } = await world.cli(args);
    return [code, stdout];
  };
  assert.deepEqual(await outcome('run', 'a', '--', 'echo one; sleep 0.4; echo two; (exit 7)'), [7, 'one\ntwo\n']);
  assert.equal((await outcome('run', 'a', '--', 'exit 3'))[0], 3);
  assert.deepEqual(await outcome('run', 'a', '--', 'printf', '%s|', 'a b', '$HOME;'), [0, 'a b|$HOME;|']);
  assert.equal((await outcome('run', 'a', '--', 'seq 50000'))[1], Array.from({ length: 50_000 }, (_, i) => `${i + 1}\n`).join(''));
  assert.deepEqual(await outcome('run', 'a', '--', 'wc -c'), [0, '0\n']);
  assert.match((await world.cli(['run', 'a', '--', 'wc -c'], { input: 'lost' })).stderr, /passes none on/);
  assert.deepEqual(await world.tool('a', 'terminal_list'), []);

  const id = (await outcome('call', 'a', 'terminal_create', 'name=7'))[1].trim();
  assert.equal(JSON.parse((await outcome('call', 'a', 'terminal_exec', `terminal_id=${id}`, 'command=true', 'wait=20'))[1]).exit_code, 0);
  assert.equal(JSON.parse((await outcome('call', 'a', 'terminal_list', '{}'))[1])[0].name, '7');

  const piped = world.start(['run', 'a', '--', 'touch piped'], { input: 'y\n' });
  const [, approval] = await piped.says(/signalbox approve (\w+)/);
  assert.equal((await world.cli(['deny', approval])).code, 0);
  assert.equal((await piped.result()).code, 1);

  const terminal = await onTerminal(world, [PROGRAM, 'run', 'a', '--', 'touch asked']);
  await terminal.shows(/Allow \w+\?/);
  await terminal.press('y', 'Enter');
  assert.equal(await terminal.exitCode(), 0);
  assert.deepEqual(fs.readdirSync(root), ['asked']);

  const interrupted = world.start(['run', 'a', '--', 'echo started; sleep 60']);
  await interrupted.says(/started/);
  assert.equal(await interrupted.stop('SIGINT'), 130);
  assert.equal((await world.tool('a', 'terminal_list')).length, 1);
});
