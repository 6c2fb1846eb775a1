// The supervisor itself: other processes are out of a command's reach, and it holds nothing up.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { isAlive, until } from '../support/world.js';

const CHANGES = ['prlimit --nofile=50 -p', 'renice -n 5 -p', 'ionice -c 3 -p', 'chrt -b -p 0', 'taskset -p 0xffff'];

test('the supervisor', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  const agent = await serveContained(world);
  const threadCount = () => fs.readdirSync(`/proc/${agent.pid}/task`).length;
  // Not sockets, since the hub keeps its connections for a while.
  const fileCount = () => execSync(`ls -l /proc/${agent.pid}/fd 2>/dev/null | grep -v socket:`, { encoding: 'utf8' }).split('\n').length;

  await t.test("a command cannot change the person's process, unless approved, or signal it", async () => {
    const { pid } = world.spawn('sleep', ['60']);
    for (const change of CHANGES) {
      const { note } = await agent.fails(`${change} ${pid} 2>/dev/null`);
      assert.match(note, new RegExp(`refused changing process ${pid}, .*contained: false`), change);
    }
    await agent.approved(CHANGES.map((change) => `${change} ${pid}`).join(' && '));
    assert.match((await agent.fails(`kill ${pid} 2>/dev/null`)).note, new RegExp(`refused signalling process ${pid}, `));
    assert.ok(isAlive(pid));
    assert.match((await agent.fails('renice -n 5 -p $PPID')).note, /refused changing process/);
  });

  await t.test('it can change and signal what it started, also a daemon and a group', async () => {
    const changes = CHANGES.map((change) => `${change} $daemon`).join(' && ');
    const result = await agent.run(`daemon=$(setsid sleep 60 >/dev/null & echo $!); ${changes} && kill $daemon && set -m && { sleep 60 & kill -- -$!; }`);
    assert.deepEqual([result.exit_code, result.note], [0, undefined], result.stderr);
  });

  await t.test('a command whose call hangs does not keep others from starting', async () => {
    await agent.succeeds('mktemp');
    // As an agent that was stopped at the wrong moment would.
    const lock = path.join(world.state, 'writes.lock');
    const holder = world.spawn('python3', ['-c', `import fcntl; f = open("${lock}"); fcntl.flock(f, fcntl.LOCK_EX); print("held", flush=True); input()`], { input: null });
    await holder.says(/held/);
    const hanging = agent.succeeds(': >begun; : >$TMPDIR/late');
    await until(() => fs.existsSync(path.join(agent.root, 'begun')));
    assert.equal(await agent.approved('echo started'), 'started\n');
    await holder.stop();
    await hanging;
  });

  await t.test('after many commands at once, their threads and files go', async () => {
    const [threads, files, keptThreads] = [threadCount(), fileCount(), 8];
    const go = world.file('home/app/go', '');
    const running = Array.from({ length: 24 }, () => agent.succeeds('while [ -e go ]; do sleep 0.05; done'));
    await until(() => threadCount() > running.length);
    fs.rmSync(go);
    await Promise.all(running);
    await until(() => threadCount() <= threads + keptThreads && fileCount() <= files);
  });
});
