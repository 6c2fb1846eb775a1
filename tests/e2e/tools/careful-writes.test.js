// A change to a file takes nothing away: not others' work, nor the file's links and attributes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { newWorkspace } from '../support/tools.js';
import { until } from '../support/world.js';

const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' });
const range = (count) => [...Array(count).keys()];

test('an approval holds only for the change that it showed', async (t) => {
  const { world, call, put, get, at } = await newWorkspace(t, { policy: null });

  /** Changes the file while the call waits, and returns the preview of the second question. */
  async function askedAgain(tool, args, saved, decision = 'once') {
    let result;
    const calling = call(tool, args).then((value) => (result = value));
    await world.approval();
    put(args.path, saved);
    await world.answer(decision);
    await until(async () => result ?? (await world.approvals())[0]);
    assert.equal(result, undefined, 'it did not ask again');
    assert.equal(get(args.path), saved);
    const { preview, reason } = await world.answer('once');
    assert.match(reason, /^the file has changed since you were asked; .*\.env/);
    assert.ok((await calling).success);
    return preview;
  }

  await t.test('a file that appeared, a write, an edit and an append', async () => {
    const write = { path: '.env', content: 'A=1\n' };
    assert.match(await askedAgain('agent_write_file', write, 'B=2\n'), /-B=2\n\+A=1/);
    assert.match(await askedAgain('agent_write_file', write, 'A=3\n'), /-A=3\n\+A=1/);
    const edit = { path: '.env', old_text: '1', new_text: '2', replace_all: true };
    assert.match(await askedAgain('agent_edit_file', edit, 'A=1\nB=1\n'), /\+B=2/);
    assert.match(await askedAgain('agent_write_file', { ...write, append: true }, 'A=2\nB=2\nC='), /\+C=A=1/);
  });

  await t.test('an edit that was shown as failing', async () => {
    assert.match(await askedAgain('agent_edit_file', { path: '.env', old_text: 'Z', new_text: 'Y' }, 'Z\n'), /\+Y/);
  });

  await t.test('saving the same contents, or adding lines before an append, asks nothing', async () => {
    put('.env', 'A=1\n');
    for (const [append, meanwhile, expected] of [
      [false, () => put('.env', 'A=1\n'), 'B=2\n'],
      [true, () => fs.appendFileSync(at('.env'), 'C=3\n'), 'B=2\nC=3\nB=2\n'],
    ]) {
      const calling = call('agent_write_file', { path: '.env', content: 'B=2\n', append });
      await world.approval();
      meanwhile();
      await world.answer('once');
      await calling;
      assert.equal(get('.env'), expected);
    }
  });

  await t.test('also after "always"', async () => {
    assert.match(await askedAgain('agent_write_file', { path: '.env', content: '' }, 'D=4\n', 'always'), /-D=4/);
  });
});

test('changing a file', async (t) => {
  const { world, ok, fails, put, get, at, root } = await newWorkspace(t);
  const append = (file, content, encoding) => ({ path: file, content, append: true, encoding });
  const edit = (file) => ({ path: file, old_text: 'old', new_text: 'new' });
  const everyChange = (file) => [
    ['agent_edit_file', edit(file)],
    ['agent_write_file', { path: file, content: 'whole\n' }],
    ['agent_write_file', append(file, 'more\n')],
  ];

  await t.test('keeps the lines of a program that holds it open', async () => {
    const log = fs.openSync(put('log', 'old\n'), 'a');
    await ok('agent_write_file', append('log', 'ours\n'));
    fs.writeSync(log, 'second\n');
    await ok('agent_edit_file', edit('log'));
    fs.writeSync(log, 'third\n');
    fs.closeSync(log);
    assert.equal(get('log'), 'new\nours\nsecond\nthird\n');
  });

  await t.test('appends nothing that such a program would overwrite', async () => {
    const log = fs.openSync(at('log'), 'w');
    fs.writeSync(log, 'first\n');
    await fails('agent_write_file', append('log', 'ours\n'), new RegExp(`process ${process.pid} .* with >`));
    fs.closeSync(log);
    await ok('agent_write_file', append('log', 'ours\n'));
    assert.equal(get('log'), 'first\nours\n');
  });

  await t.test('loses nothing when two agents append or edit at once', async () => {
    put('sub/edited', range(60).map((i) => `<${i}>\n`).join(''));
    await world.agent('sub', { root: at('sub') });
    const through = (i, tool, args) =>
      i % 2 === 0 ? world.tool('sub', tool, args) : world.tool('app', tool, { ...args, path: `sub/${args.path}` });
    await Promise.all(range(60).map((i) => through(i, 'agent_write_file', append('appended', `${i}\n`))));
    await Promise.all(range(60).map((i) => through(i, 'agent_edit_file', { path: 'edited', old_text: `<${i}>`, new_text: `${i}` })));
    for (const file of ['sub/appended', 'sub/edited']) {
      assert.deepEqual(get(file).trim().split('\n').map(Number).sort((a, b) => a - b), range(60));
    }
  });

  await t.test('waits for a lock without holding up other calls', async () => {
    put('locked/a', 'old');
    const holder = world.spawn('flock', [at('locked'), '-c', 'echo held; cat'], { input: null });
    await holder.says(/held/);
    const editing = ok('agent_edit_file', edit('locked/a'));
    await until(async () => (await world.audit())[0].outcome === 'running');
    assert.equal((await ok('agent_read_file', { path: 'locked/a' })).content, 'old');
    holder.child.stdin.end();
    await editing;
    assert.equal(get('locked/a'), 'new');
  });

  await t.test('never mixes two encodings', async () => {
    for (const [before, encoding, cause] of [
      [Buffer.from('café\n', 'latin1'), undefined, /not valid utf-8.*latin-1/],
      [Buffer.from('café\n'), 'latin-1', /set encoding to "utf-8"/],
      [Buffer.from('tea\n'), 'utf-16', /set encoding to "utf-8"/],
      [Buffer.from('tea\n', 'utf16le'), undefined, /NUL/],
      [Buffer.from('\ufefftea\n', 'utf16le'), 'latin-1', /set encoding to "utf-16le"/],
      [Buffer.from('\ufefftea\n', 'utf16le'), 'utf-16be', /set encoding to "utf-16le"/],
    ]) {
      put('text', before);
      await fails('agent_write_file', append('text', 'thé\n', encoding), cause);
      assert.deepEqual(get('text', null), before);
    }
    put('text', Buffer.from('café\n', 'latin1'));
    await ok('agent_write_file', append('text', 'tea\n'));
    await ok('agent_write_file', append('text', 'thé\n', 'latin-1'));
    assert.equal(get('text', 'latin1'), 'café\ntea\nthé\n');
  });

  await t.test('changes it under all of its names', async () => {
    fs.linkSync(put('one', 'an old text\n'), at('two'));
    for (const [tool, args] of everyChange('one')) {
      const before = get('two');
      await ok(tool, args);
      assert.notEqual(get('two'), before);
      assert.equal(get('two'), get('one'));
    }
    assert.equal(get('two'), 'whole\nmore\n');
  });

  await t.test("refuses a hard link to a package store, or to one of signalbox's files", async () => {
    const stored = world.file('store/0a1b', 'old\n');
    put('env/pyvenv.cfg', '');
    for (const file of ['node_modules/a/index.js', 'lib/python3/site-packages/a.py', 'env/share/a']) {
      world.folder(path.dirname(at(file)));
      fs.linkSync(stored, at(file));
      for (const [tool, args] of everyChange(file)) await fails(tool, args, /package store/);
    }
    assert.equal(fs.readFileSync(stored, 'utf8'), 'old\n');
    put('node_modules/a/copy.js', 'old');
    await ok('agent_edit_file', edit('node_modules/a/copy.js'));

    fs.linkSync(path.join(world.dir, 'policy.yaml'), at('rules'));
    for (const [tool, args] of everyChange('rules')) await fails(tool, args, /closed to tools/);
  });

  await t.test('keeps its owner, mode, ACL and extended attributes, and gains none', async () => {
    const listAttributes = 'import os, sys; f = sys.argv[1]; print(sorted((a, os.getxattr(f, a)) for a in os.listxattr(f)))';
    const describe = (file) => run('stat', '-c', '%u %g %a', file) + run('python3', '-c', listAttributes, file);
    const [shared, plain] = ['shared', 'plain'].map((name) => put(`acl/${name}`, 'old\n', { mode: 0o600 }));
    run('setfacl', '-m', 'u:12345:rw', shared);
    run('python3', '-c', 'import os, sys; os.setxattr(sys.argv[1], "user.origin", b"mine")', shared);
    if (process.getuid() === 0) fs.chownSync(shared, 23456, 23456);
    run('setfacl', '-d', '-m', 'u:54321:rw', at('acl'));
    for (const file of [shared, plain]) {
      const before = describe(file);
      for (const [tool, args] of everyChange(file)) await ok(tool, args);
      assert.equal(describe(file), before);
    }
  });

  await t.test('so does `signalbox setup`', async () => {
    const config = world.file('home/.cursor/mcp.json', '{}\n', { mode: 0o600 });
    run('setfacl', '-m', 'u:12345:r', config);
    fs.linkSync(config, at('dotfile'));
    const before = run('getfacl', '-p', config);
    assert.equal((await world.cli(['setup', 'cursor'])).code, 0);
    assert.match(get('dotfile'), /signalbox/);
    assert.equal(run('getfacl', '-p', config), before);
    assert.deepEqual(fs.readdirSync(path.dirname(config)), ['mcp.json']);
  });

  assert.equal(run('find', root, '-name', '.signalbox-*'), '');
});
