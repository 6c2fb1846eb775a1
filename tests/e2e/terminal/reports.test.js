// What is reported of a command is what happened, however slow the reader or strained the agent.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { terminalWorld } from '../support/terminal.js';
import { ALLOW_ALL, PROGRAM, isAlive, newWorld, until } from '../support/world.js';

const pidIn = (file) => until(() => fs.existsSync(file) && Number(fs.readFileSync(file, 'utf8')));

describe('commands', { concurrency: true }, () => {
  test('run gives every line to a reader that stalls, or fails', async (t) => {
    const { world, agent } = await terminalWorld(t);
    const lines = Array.from({ length: 4000 }, (_, i) => `${String(i + 1).padStart(999, '0')}\n`).join('');
    const running = world.start(['run', 'app', '--', 'echo $$ >pid; seq -f %0999g 4000; touch ended']);
    running.child.stdout.pause();
    await pidIn(`${agent.root}/pid`);
    await pause(6500); // the stall itself: longer than a program waits for other readers
    const ended = fs.existsSync(`${agent.root}/ended`);
    running.child.stdout.resume();
    const { code, stdout } = await running.result();
    assert.ok(stdout === lines, `${stdout.length} of ${lines.length} characters`);
    assert.deepEqual([code, ended], [0, false]);

    const shell = (line) => world.spawn('bash', ['-o', 'pipefail', '-c', line, PROGRAM]).result();
    const full = await shell('"$0" run app -- echo lost >/dev/full');
    assert.equal(full.code, 1);
    assert.match(full.stderr, /cannot write the output.*No space/);
    const cut = await shell('"$0" run app -- yes | head -1');
    assert.deepEqual([cut.code, cut.stdout, cut.stderr], [141, 'y\n', '']);
  });

  test('without since_index, until matches only what the latest command printed', async (t) => {
    const { open } = await terminalWorld(t);
    const terminal = await open();
    const matched = async (args) => (await terminal.read({ until: 'listening', ...args })).matched;
    await terminal.start('echo listening; cat');
    assert.equal(await matched({ wait: 30 }), true);
    await terminal.tool('input', { key: 'ctrl-c' });
    await terminal.start('echo broken; read -r; echo listening');
    assert.equal(await matched({ wait: 0.1 }), false);
    assert.equal(await matched({ since_index: 0 }), true);
    await terminal.tool('input', { key: 'enter' });
    assert.equal(await matched({ wait: 30 }), true);
  });

  test('a command that ended in time has not timed out, though its agent was stopped', async (t) => {
    const { world, agent } = await terminalWorld(t);
    const timeout = 2;
    const call = world.tool('app', 'agent_execute_command', { command: 'echo $$ >pid; until [ -e go ]; do sleep .01; done; echo whole', timeout });
    const pid = await pidIn(`${agent.root}/pid`);
    await world.tool('app', 'terminal_list'); // so the agent has set its timer
    agent.child.kill('SIGSTOP');
    try {
      world.file('home/app/go', '');
      await until(() => !isAlive(pid));
      await pause(timeout * 1000); // the stop itself
    } finally {
      agent.child.kill('SIGCONT');
    }
    const { exit_code, timed_out, stdout } = await call;
    assert.deepEqual([exit_code, timed_out, stdout], [0, false, 'whole\n']);
  });

  test('an agent raises its limit on open files, and names it when that is reached', async (t) => {
    const world = await newWorld(t);
    await world.hub({ policy: ALLOW_ALL });
    const root = world.folder('home/app');
    await world.spawn('bash', ['-c', 'ulimit -Sn 270 && ulimit -Hn 400 && exec "$0" agent "$1"', PROGRAM, root]).says(/serving /);
    const call = (command) => world.call('app', 'agent_execute_command', { command });
    const pids = [];
    let reply;
    while ((reply = await call('sleep 300 & echo $!')).status === 200 && pids.length < 200) pids.push(Number(reply.body.result.stdout));
    assert.ok(pids.length > 270 / 4, `${pids.length} ran: ${reply.body.error}`);
    assert.equal(reply.status, 503);
    assert.match(reply.body.error, /too many open files \(the limit is 400\).*background/);
    await world.tool('app', 'agent_write_file', { path: 'other', content: 'tools work' });
    for (const pid of pids) process.kill(pid);
    assert.equal(await until(async () => (await call('ulimit -Sn')).body.result?.stdout), '270\n');
  });
});
