import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { calls, latch } from '../support/model.js';
import { startWithout } from '../support/sandbox.js';
import { picture, run, undoWorld, write } from '../support/undo.js';
import { until } from '../support/world.js';

test('takes back every kind of change, turn by turn, in a folder that is no repository', async (t) => {
  const files = { 'a.txt': 'one\r\n', 'run.sh': 'x', 'src/deep/b.c': 'b', 'was-folder/f': 'f', 'was-file': 'w', empty: '' };
  const { root, model, shell, turn, undo } = await undoWorld(t, { files });
  shell('ln -s a.txt link; ln -s nowhere dangling; mkdir hollow private; chmod 700 private; printf "\\0\\377" > binary');
  const first = picture(root);
  await turn(write('a.txt', 'two\r\n'), run('echo new > "-odd\nname"'));
  const second = picture(root);
  await turn(run(`chmod +x run.sh; chmod 755 private; mv src lib; rm -r hollow binary empty dangling was-file was-folder
    ln -sfn run.sh link; echo x > was-folder; mkdir -p was-file/x made/ro; echo y > made/ro/y; chmod 555 made/ro
    printf 'six\\r\\n' > a.txt; touch $'\\xff'`));

  assert.match(await undo(), /Restored: `a.txt`.*\n- Removed: .*\n\n.*ignored files, files over 10 MiB/);
  assert.deepEqual(picture(root), second);
  await undo();
  assert.deepEqual(picture(root), first);
  assert.match(await undo(), /nothing to undo/);
  await turn();
  assert.match(model.lastText, /took back the changes[^]*a\.txt/);
});

test("leaves git's data alone, runs nothing of the repository's, and covers nested repositories", async (t) => {
  const { world, root, shell, turn, undo } = await undoWorld(t, { files: { 'a.txt': 'one\r\n', 'inner/b.log': 'b' } });
  const ran = path.join(world.dir, 'ran');
  const trap = world.file('trap', `#!/bin/sh\ntouch ${ran}\n`, { mode: 0o755 });
  shell(`git init -q; git init -q inner; git add a.txt; echo '*.log' > .gitignore; echo '* text filter=trap' > .gitattributes
    for key in core.fsmonitor filter.trap.clean filter.trap.smudge; do git config $key ${trap}; done
    for hook in post-checkout post-index-change; do cp ${trap} .git/hooks/$hook; done`);
  const before = picture(root);
  await turn(run('echo two > a.txt; rm inner/b.log; echo c > inner/c'));
  await undo();
  assert.deepEqual(picture(root), before);
  assert.ok(!fs.existsSync(ran));
});

test('refuses to overwrite a later edit, and can take back the rest', async (t) => {
  const { shell, read, turn, undo } = await undoWorld(t, { files: { a: 'a', b: 'b', gone: 'g' } });
  await turn(run('echo 1 > a; echo 1 > b; rm gone; mkdir new; echo 1 > new/c'));
  shell('echo 2 > a; echo mine > gone; echo mine > new/d; echo mine > unrelated');
  assert.match(await undo('', 409), /nothing was undone; edited since that turn: `a`, `gone`\. `\/undo rest`/);
  assert.equal(read('b'), '1\n');
  assert.match(await undo('rest'), /edited since: `a`, `gone`\n.*hold other files: `new`/);
  assert.deepEqual(['a', 'b', 'gone', 'new/c', 'new/d', 'unrelated'].map(read), ['2\n', 'b', 'mine\n', null, 'mine\n', 'mine\n']);
  await undo('everything', 400);
});

test('says what it does not cover, and never removes what it has no copy of', async (t) => {
  const files = { '.gitignore': '\ufeff.env\r\n/build/\r\n*.key\r\n', '.env': 'secret', 'a.key': 'key', 'build/deep/out': 'o', 'src/a': 'a' };
  const { shell, read, turn, undo } = await undoWorld(t, { files });
  shell('truncate -s 11M huge; mkfifo pipe');
  await turn(run('echo src > .gitignore; echo 1 > src/a; echo more >> huge; mv a.key moved'), run('echo changed > build/deep/out'));
  const reply = await undo();
  for (const named of ['`huge` (over 10 MiB)', '`build` (ignored)', '`a.key` (ignored)', '`moved`']) assert.ok(reply.includes(named), reply);
  assert.deepEqual(['.gitignore', '.env', 'moved', 'src/a', 'build/deep/out'].map(read), [files['.gitignore'], 'secret', 'key', 'a', 'changed\n']);

  await turn(write('src/a', 'kept'));
  await turn(run('echo again > build/deep/out'));
  assert.match(await undo(), /left nothing to take back/);
  assert.equal(read('src/a'), 'kept');
});

test('ignores just what git ignores', async (t) => {
  const names = ['a', 'b.c', 'ab', '#x', 'a b'];
  const patterns = ['a', '*.c', 'a*', '?b', '[ab]*', '**', '*', 'b.c', '\\#x', 'a\\ b', 'd', '[!a]*'];
  let seed = 7;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const rule = () => pick(['', '', '!']) + pick(['', '', '/', '**/', 'd/', '*/', 'd/**/']) + pick(patterns) + pick(['', '', '/', '/**', ' ', '/a']);
  const files = {};
  for (let i = 0; i < 150; i++) {
    for (const folder of ['', 'd/', 'd/d/', 'ae/']) for (const name of names) files[`case${i}/${folder}${name}`] = 'old';
    files[`case${i}/.gitignore`] = `${rule()}\n${rule()}\n${rule()}\n!.gitignore\n`;
    files[`case${i}/d/.gitignore`] = `${rule()}\n!.gitignore`;
  }
  const { shell, read, turn, undo } = await undoWorld(t, { files });
  const kept = new Set(shell('git init -q; git ls-files -z --others --exclude-standard').split('\0'));
  await turn(run('find case* -type f ! -name .gitignore -delete'));
  await undo();
  const tried = Object.keys(files).filter((name) => !name.endsWith('.gitignore'));
  assert.deepEqual(tried.filter((name) => kept.has(name) !== (read(name) === 'old')), []);
  assert.ok(kept.size > 1000 && kept.size < tried.length - 300, `${kept.size}`);
});

test('writes through no link, and to no guarded file', async (t) => {
  const { world, hub, shell, read, turn, undo } = await undoWorld(t, { files: { 'd/gone': 'old', 'e/f': 'old', g: 'old', h: 'old' } });
  const outside = path.dirname(world.file('outside/f', 'theirs'));
  world.file('outside/h', 'new\n');
  const before = picture(outside);
  await turn(run(`rm -r d/gone e g; ln -s ${outside} e; ln -s ${outside}/f g; echo new > h`));
  shell(`rmdir d; ln -s ${outside} d; ln -f ${outside}/h h`);
  assert.match(await undo('', 409), /`d\/gone`/);
  await undo('all');
  assert.deepEqual(picture(outside), before);
  assert.deepEqual(['e/f', 'g', 'h'].map(read), ['old', 'old', 'old']);

  const rules = "rules:\n  - match: {tool: '.*'}\n    action: allow\n";
  await turn(write('rules.yaml', rules), write('g', 'new'));
  await hub.stop();
  await world.hub({ args: ['--policy', path.join(world.home, 'app/rules.yaml')] });
  await world.tool('app', 'terminal_list');
  assert.match(await undo(), /signalbox's own: `rules.yaml`/);
  assert.deepEqual(['rules.yaml', 'g'].map(read), [rules, 'old']);
});

test("two chats at once take back their own changes, and ask about the rest", async (t) => {
  const { world, chat, model, shell, read, turn, undo } = await undoWorld(t, { files: { a: 'old', b: 'old', c: 'old', d: 'old' } });
  model.script(run(`echo new > a; until [ -e ${world.dir}/go ]; do sleep 0.02; done`));
  const slow = await chat.begin('work');
  await until(() => read('a') === 'new\n');
  await turn(write('b', 'new'), calls('agent_read_file', { path: 'b' }));
  await turn(run('echo new > c'));
  assert.match(await undo('', 409), /another chat was at work.*`c`/);
  model.script(() => (shell('echo mine > d'), 'done'));
  world.file('go', '');
  await chat.done(slow);

  const refused = await chat.send('/undo', { chat_id: slow.chat_id });
  assert.match(refused.body.error, /may have changed: `c`\./);
  await undo('all');
  await undo();
  assert.deepEqual(['a', 'b', 'c', 'd'].map(read), ['new\n', 'old', 'old', 'mine\n']);
  await chat.say('/undo', { chat_id: slow.chat_id });
  assert.deepEqual(['a', 'd'].map(read), ['old', 'mine\n']);
});

test('outlives the agent, also in the middle of a turn', async (t) => {
  const { world, agent, chat, model, read, turn, undo } = await undoWorld(t, { files: { a: 'old', b: 'old' } });
  const id = await turn(write('a', 'new'));
  model.script(run('echo new > b'), { text: 'never', after: latch() });
  await chat.begin('work', { chat_id: id });
  await model.request(4);
  await agent.stop('SIGKILL');
  await world.agent('app', { args: ['--model-url', model.url] });
  assert.match(await undo('', 409), /cut short.*`b`/);
  await undo('all');
  await undo();
  assert.deepEqual(['a', 'b'].map(read), ['old', 'old']);
});

// SQLite syncs with fdatasync(), so the snapshots still work.
test('replaces a file only once what it restores is on the disk', async (t) => {
  const { world, model, agent, root, read, turn, undo } = await undoWorld(t, { files: { a: 'old' } });
  await turn(write('a', 'new'));
  await agent.stop();
  const unsynced = startWithout(world, 'fsync', ['agent', root, '--model-url', model.url]);
  await unsynced.says(/serving /);
  assert.match(await undo('', 422), /undone only in part: `a: /);
  assert.deepEqual([fs.readdirSync(root), read('a')], [['a'], 'new']);

  await unsynced.stop();
  await world.agent('app', { args: ['--model-url', model.url] });
  await undo();
  assert.equal(read('a'), 'old');
});

test('keeps its history within the bound, but for what /redo needs, and drops it with the chat', async (t) => {
  const { world, root, chat, turn, undo, redo } = await undoWorld(t, { agentArgs: ['--undo-history', '2'] });
  const stored = () => fs.readdirSync(`${world.state}/undo`).reduce((sum, name) => sum + fs.statSync(`${world.state}/undo/${name}`).size, 0);
  const rewrite = () => turn(run('head -c 500000 /dev/urandom > data'));
  for (let i = 0; i < 12; i++) await rewrite();
  const before = picture(root);
  const id = await rewrite();
  assert.ok(stored() < 3.5e6, `${stored()} bytes`);
  await undo();
  assert.deepEqual(picture(root), before);

  await turn(run('head -c 3M /dev/urandom > only'));
  await undo();
  await rewrite();
  assert.match(await redo(), /Restored: `only`/);
  await chat.http('DELETE', `chats/${id}`);
  await chat.say('/undo');
  assert.ok(stored() < 0.7e6, `${stored()} bytes`);
});

test('a workspace that is too large, or a damaged store, costs a warning and not the turn', async (t) => {
  const { world, chat, shell, read, turn } = await undoWorld(t);
  const warning = async () => (await chat.events(await turn(write('a', 'new')), 'notice')).at(-1).text;
  shell('for i in $(seq 110); do truncate -s 10M sparse$i; done');
  assert.match(await warning(), /will not cover this turn: .* more than 1024 MiB; .*\.gitignore/);
  shell('rm sparse*');
  for (const name of fs.readdirSync(`${world.state}/undo`)) if (name.endsWith('.db')) fs.writeFileSync(`${world.state}/undo/${name}`, 'x'.repeat(4096));
  assert.match(await warning(), /remove that file to start afresh/);
  assert.equal(read('a'), 'new');
});

test('--undo off takes no snapshots', async (t) => {
  const { world, turn, undo } = await undoWorld(t, { agentArgs: ['--undo', 'off'] });
  await turn(write('a', 'new'));
  assert.match(await undo('', 422), /--undo off/);
  assert.ok(!fs.existsSync(`${world.state}/undo`));
});
