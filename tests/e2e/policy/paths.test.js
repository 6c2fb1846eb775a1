// The default policy on real links, globs and working directories, as only an agent can see them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { newWorld } from '../support/world.js';

async function newTerminal(t) {
  const world = await newWorld(t);
  world.file('home/private/key', 'outside\n');
  await world.hub();
  const { root } = await world.agent('api');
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
