// The cautious policy on real links, globs and working directories, as only an agent can see them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { CAUTIOUS } from '../support/policies.js';
import { newWorld } from '../support/world.js';

async function newTerminal(t, prepare, folder = 'home/api') {
  const world = await newWorld(t);
  world.file('home/private/key', 'outside\n');
  await prepare?.(world);
  await world.hub({ policy: CAUTIOUS });
  const { root } = await world.agent('api', { root: world.folder(folder) });
  const id = await world.tool('api', 'terminal_create');
  const send = (command) => world.call('api', 'terminal_exec', { terminal_id: id, command, wait: 20 });

  world.file(`${root}/.env`, 'secret\n');
  world.file(`${root}/src/a.c`, 'first\n');
  world.file(`${root}/src/b c.c`, 'second\n');
  return {
    world,
    root,
    link: (name, target) => fs.symlinkSync(target, path.join(root, name)),
    // A call that asked would be held, so it is raced against the list of approvals.
    async runs(command) {
      let reply;
      const sent = send(command).then((answer) => (reply = answer));
      while (!reply) assert.deepEqual(await world.approvals(), [], `${command} asked`);
      await sent;
      assert.equal(reply.status, 200, JSON.stringify(reply.body));
      return reply.body.result.output.trim();
    },
    async asks(command, reason, decision = 'deny') {
      const sent = send(command);
      assert.match((await world.answer(decision)).reason, reason);
      assert.equal((await sent).status, decision === 'deny' ? 403 : 200);
    },
  };
}

test('a link is judged where it leads', async (t) => {
  const { link, runs, asks } = await newTerminal(t);
  link('notes', '../private/key');
  link('settings', '.env');
  link('door', '../private');
  link('source', 'src/a.c');

  assert.equal(await runs('cat source'), 'first');
  await asks('cat notes', /outside the workspace/);
  await asks('head settings', /\.env/);
  await asks('cat door/../private/key', /outside the workspace/);
  await asks('cd door && cat key', /outside the workspace/);
});

test('a glob is judged by what it matches now', async (t) => {
  const { world, root, link, runs, asks } = await newTerminal(t);

  assert.equal(await runs('cd src && sed -sn 1p *.c'), 'first\nsecond');
  assert.equal(await runs('for f in [ab]*.c; do head "$f"; done'), 'first\nsecond');
  assert.match(await runs('ls *.none'), /No such file/);
  await asks('cat ../.e*', /\.env/);

  const option = world.file(`${root}/src/-i.c`, '');
  await asks('sed -n 1p *.c', /not known/);
  fs.rmSync(option);
  link('src/é.c', '../../private/key');
  await asks('cat ?.c', /outside the workspace/);
  await asks('for f in *.c; do head "$f"; done', /outside the workspace/);
});

test("paths start at the terminal's own working directory", async (t) => {
  const { root, runs, asks } = await newTerminal(t);

  await asks('cat ../src/a.c', /outside the workspace/);
  await runs('cd src');
  assert.equal(await runs('cat ../src/a.c'), 'first');
  await asks('cd ../../private', /outside the workspace/, 'once');
  await asks('cat key', /outside the workspace/);
  await asks('ls', /outside the workspace/);
  assert.equal(await runs(`cd '${root}' && cat src/a.c`), 'first');
});

test('"always" holds only while a path leads to the same file', async (t) => {
  const { world, root, link, runs, asks } = await newTerminal(t);
  link('notes', '../private/key');

  await asks('cat notes', /outside the workspace/, 'always');
  assert.equal(await runs('cat notes'), 'outside');
  fs.rmSync(path.join(root, 'notes'));
  link('notes', world.file('home/private/other', 'other\n'));
  await asks('cat notes', /outside the workspace/);
});

test('a folder’s links count for a program that follows them', async (t) => {
  const { world, root, link, runs, asks } = await newTerminal(t);
  for (const name of ['empty', 'cfg/deep', 'flat', 'hop', 'plain', 'linked']) world.folder(`${root}/${name}`);
  link('cfg/deep/ssh', path.join(world.home, 'private'));
  link('flat/key', path.join(world.home, 'private/key'));
  link('hop/cfg', '../cfg');
  link('linked/values', '../.env');
  link('plain/src', '../src');
  link('plain/loop', '.');

  for (const folder of ['cfg', 'flat', 'hop']) await asks(`diff -rN empty ${folder}`, /outside/);
  await asks('diff -N --to-file=flat empty', /outside/);
  await asks('diff -N empty linked', /\.env/);
  assert.match(await runs('diff -rN empty src'), /first/);
  assert.match(await runs('diff -N empty plain'), /Common|^$/);
});

test('git asks before it prints what lies above the workspace in its repository', async (t) => {
  let blob;
  const { world, root, runs, asks } = await newTerminal(t, async (fresh) => {
    fresh.file('home/all/api/src/a.c', 'first\n');
    fresh.file('home/all/private/key', 'outside\n');
    const script = 'git init -q && git add private api && git -c user.name=a -c user.email=a@localhost commit -qm one && git branch src && git rev-parse HEAD:private/key';
    blob = (await fresh.spawn('sh', ['-c', script], { cwd: `${fresh.home}/all` }).result()).stdout.trim();
  }, 'home/all/api');
  world.file('home/all/private/key', 'outside, changed\n');
  world.file(`${root}/src/a.c`, 'changed\n');
  // git passes over an empty one.
  fs.mkdirSync(`${root}/.git`);

  for (const line of ['show HEAD:private/key', 'show :private/key', 'show :0:private/key', 'cat-file -p HEAD:private/key', `show --stat ${blob}`, `show -s v1-1-g${blob.slice(0, 9)}`,
    `cat-file blob ${blob}`, 'cat-file --batch-all-objects --batch', 'grep outside :/', "grep outside -- ':(top)private'", 'grep outside HEAD:', 'show', 'show HEAD HEAD:./src/a.c',
    'log -p', 'log -p src --', 'log -p --full-diff -- .', "log -p -- ':!src'", 'diff', 'diff --stat -p', 'status -vv', '-C src show HEAD:private/key'])
    await asks(`git ${line}`, /outside/);
  fs.rmdirSync(`${root}/.git`);
  for (const line of ['status --short', 'log --oneline -n 5', 'log --topo-order --no-walk', 'show --stat', 'show HEAD:api/src/a.c', 'show HEAD:./src/a.c', 'diff .', 'diff src/a.c', 'diff --relative',
    'log -p -- src', 'grep -n changed', 'blame src/a.c'])
    assert.doesNotMatch(await runs(`git --no-pager ${line}`), /outside|fatal/);
});
