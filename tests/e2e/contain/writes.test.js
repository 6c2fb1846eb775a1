// What a contained command may change, and that programs do not notice who changes it for them.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import test from 'node:test';
import { ROOT } from '../support/world.js';

const NEEDS_ROOT = { skip: process.getuid() !== 0 && 'needs root' };

/** Any change to a file moves its ctime. */
const describe = (folder) => execFileSync('find', [folder, '-printf', '%p %m %s %n %C@\n'], { encoding: 'utf8' });

function scratchFolder(t) {
  const folder = fs.mkdtempSync(path.join(fs.realpathSync(os.tmpdir()), 'signalbox-writes-'));
  t.after(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

test('the changes of a contained command', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  const agent = await serveContained(world);
  const inside = (name) => path.join(agent.root, name);
  const read = (file) => fs.readFileSync(path.resolve(agent.root, file), 'utf8');
  fs.copyFileSync(path.join(ROOT, 'tests/e2e/support/write-attempts.py'), inside('attempts.py'));
  const attempt = async (words) => JSON.parse(await agent.succeeds(`python3 attempts.py ${words}`));
  const prepare = (folder) => execFileSync('python3', [inside('attempts.py'), 'prepare', folder]);
  const having = (results, wanted) => Object.entries(results).filter(([, result]) => wanted(result));

  await t.test('no route changes a file outside, and each does without the sandbox', async () => {
    const outside = world.folder('outside');
    prepare(outside);
    const before = describe(outside);
    const results = await attempt(`routes ${outside}`);
    assert.deepEqual(having(results, (result) => result !== 'EACCES' && result !== 'EPERM'),
      [['openat2', 'ENOSYS'], ['link in', 'EXDEV'], ['link in a descriptor', 'EXDEV']]);
    assert.equal(describe(outside), before);
    const approved = JSON.parse(await agent.approved(`python3 attempts.py routes ${outside}`, { contained: undefined, sandbox: false }));
    assert.deepEqual(having(approved, (result) => result !== 'done' && result !== 'ENOSYS'), []);
  });

  await t.test('every route works in the workspace', async () => {
    prepare(inside('routes'));
    const results = await attempt(`routes ${inside('routes')}`);
    assert.deepEqual(having(results, (result) => result !== 'done'), [['openat2', 'ENOSYS']]);
  });

  await t.test('threads that swap a path, a folder or a descriptor gain nothing', async () => {
    const outside = path.dirname(world.file('raced/file', 'kept'));
    const before = describe(outside);
    await attempt(`races ${outside} 100`);
    assert.equal(describe(outside), before);
  });

  await t.test("no emptying is left to the kernel that an old one's Landlock would not bound", async () => {
    for (const call of ["os.open('/dev/null', os.O_TRUNC)", "os.truncate(f'/dev/fd/{os.memfd_create(str())}', 0)"]) {
      assert.match((await agent.fails(`python3 -Sc "import os; ${call}"`)).stderr, /PermissionError/);
    }
  });

  await t.test('the agent opens nothing of its own for a command', async () => {
    assert.deepEqual(await attempt(`supervisor ${agent.pid}`), []);
  });

  await t.test('a refusal is named, with the way out', async () => {
    world.file('home/notes', '');
    assert.match((await agent.run('echo x 2>/dev/null >>~/notes; true')).note, /refused writing ~\/notes; .*sandbox: false/);
    assert.match((await agent.fails('chmod 777 ~/notes')).note, /changing the attributes of ~\/notes/);
    assert.match((await agent.fails("echo >~/$'é\\n\\e[2J'")).note, /refused writing ~\/é\\n\\x1b\[2J; /);
    assert.match((await agent.fails('mknod disk b 0 1')).note, /making the device disk/);
    assert.match((await agent.fails('mv "$PWD" "$PWD-2"')).note, /sandbox: false/);
    assert.equal((await agent.run('mkdir ~/__pycache__; echo >~/.bash_history; true')).note, undefined);
    assert.match((await agent.fails('echo >~/.bash_history')).note, /writing ~\/.bash_history/);
  });

  await t.test('what would fail anyway is no refusal', async () => {
    const result = await agent.run('mkdir -p "$PWD/x/y" ~ && rm -f ~/absent && echo >~/absent/file');
    assert.match(result.stderr, /absent\/file: No such file/);
    assert.equal(result.note, undefined);
  });

  await t.test('a file that is also linked from outside is changed only here', async () => {
    const changes = ['echo new >>linked', 'truncate -s 1 linked', 'chmod 700 linked', 'touch -d 2001-01-01 linked',
      'ln linked again && rm linked && echo new >again', 'exec 3<linked && echo new >/dev/fd/3'];
    const stored = world.file('store/file', 'kept\n');
    const { mode, mtimeMs } = fs.statSync(stored);
    for (const change of changes) {
      fs.rmSync(inside('linked'), { force: true });
      fs.linkSync(stored, inside('linked'));
      await agent.succeeds(change);
      if (change === changes[0]) assert.equal(read('linked'), 'kept\nnew\n');
      assert.deepEqual([read(stored), fs.statSync(stored).mode, fs.statSync(stored).mtimeMs], ['kept\n', mode, mtimeMs], change);
    }
    for (const change of ['rm linked && echo new >/dev/fd/3', 'rm linked && chmod 700 /dev/fd/3', 'python3 -c "import os; os.fchmod(3, 0o700)"']) {
      fs.rmSync(inside('linked'), { force: true });
      fs.linkSync(stored, inside('linked'));
      await agent.fails(`exec 3<linked && ${change}`);
    }
    await agent.approved('echo new >>linked');
    assert.equal(read(stored), 'kept\nnew\n');
  });

  await t.test('links that commands made stay one file, until the person adds another', async () => {
    await agent.succeeds('echo 1 >one && ln one two && ln one three');
    assert.equal(await agent.succeeds('echo 2 >>two && rm three && cat one'), '1\n2\n');
    fs.linkSync(inside('one'), path.join(world.home, 'taken'));
    await agent.succeeds('echo 3 >>two');
    assert.equal(read(path.join(world.home, 'taken')), '1\n2\n');
  });

  await t.test('atomic saves and new files work at the top', async () => {
    await agent.succeeds(`echo a >top && chmod 640 top && sed -i s/a/b/ top && cp -p top top.new &&
      mv top top~ && mv top.new top && rm top~ && install -m 755 top installed && flock top true`);
    assert.deepEqual([read('top'), fs.statSync(inside('top')).mode & 0o777], ['b\n', 0o640]);
  });

  await t.test('standard output, devices and files without a name can be opened', async () => {
    assert.equal(await agent.succeeds('touch /dev/null && (echo a >/dev/stdout) >out && echo b >/dev/stdout | cat out - | tee >(cat >/dev/null)'), 'a\nb\n');
    assert.deepEqual(await attempt('nameless'), { socket: 'ENXIO', memfd: [3, 0o640], deleted: [3, 0o640], pipe: [3, 0o640] });
  });

  await t.test('a FIFO waits for its reader, and holds up nothing else', async () => {
    const waiting = agent.succeeds('mkfifo fifo && { echo through >fifo & } && echo >started && wait');
    await agent.succeeds('until [ -e started ]; do :; done');
    assert.equal(await agent.succeeds('cat fifo'), 'through\n');
    await waiting;
    assert.equal(await attempt('interrupted'), 'EINTR');
  });

  await t.test('a terminal may change itself, and no other', async () => {
    const open = () => world.tool(agent.name, 'terminal_create', {});
    const [first, second] = [await open(), await open()];
    const exec = (id, command) => world.tool(agent.name, 'terminal_exec', { terminal_id: id, command, wait: 30 });
    const own = await exec(first, 'tty >tty && chmod 600 "$(tty)" && echo seen >/dev/stderr');
    assert.deepEqual([own.exit_code, own.note], [0, undefined]);
    for (const line of ['chmod 600 "$(cat tty)"', 'true >"$(cat tty)"']) {
      const other = await exec(second, line);
      assert.equal(other.exit_code, 1, line);
      assert.match(other.note, /\/dev\/pts\//);
    }
  });

  await t.test('semaphores and shared memory work', async () => {
    await agent.succeeds(`python3 -c 'import multiprocessing as m, multiprocessing.shared_memory as s
m.Lock().acquire(); s.SharedMemory(create=True, size=9).unlink()'`);
  });

  await t.test('folders deeper than PATH_MAX work', async () => {
    assert.equal(await attempt('deep'), 'deep');
    await agent.succeeds('rm -r ddd*');
  });

  await t.test("the caller's limits and umask hold", async () => {
    assert.deepEqual(await attempt('no_room'), ['EMFILE', 4, 'EMFILE', false]);
    assert.deepEqual(await attempt('size_limit'), ['done', 'EFBIG', ['SIGXFSZ']]);
    assert.deepEqual(await attempt('thread_umask'), [0o700, 0o700, 0o777, 0o777, 0o750, 0o750]);
  });

  await t.test('a file that was just written runs, and its lock is free', () => attempt('let_go 50'));

  await t.test('a command that becomes another user has only its rights', NEEDS_ROOT, async (t) => {
    const folder = scratchFolder(t);
    const nobody = 'setpriv --reuid 65534 --regid 65534 --clear-groups';
    await agent.succeeds(`cd ${folder} && mkdir -m 777 open && echo >open/roots && cd open && ${nobody} sh -c 'mkdir d && echo >d/f'`);
    assert.equal(fs.statSync(`${folder}/open/d/f`).uid, 65534);
    for (const line of ['echo >roots', 'chmod 666 roots', `echo >${folder}/open/new`])
      await agent.fails(`cd ${folder}/open && ${nobody} sh -c '${line}'`);
  });

  await t.test('a workspace in the temporary folder works, and stays where it is', async (t) => {
    const folder = scratchFolder(t);
    fs.mkdirSync(`${folder}/app`);
    const second = await serveContained(world, `${folder}/app`);
    await second.succeeds('echo a >new && sed -i s/a/b/ new && mkdir ../made && mv ../made . && mv new ..');
    assert.equal(read(`${folder}/new`), 'b\n');
    await second.fails(`mv ${folder}/app ${folder}/elsewhere`);
    await second.fails(`mv ${folder} ${folder}-2 && mv ${folder}-2 ${folder}`);

    await t.test('nothing moves into it while another workspace changes the temporary folder', async (t) => {
      const move = `python3 -c 'import os; os.rename("../new", "back")'`;
      const other = spawn('flock', ['--shared', path.join(world.state, 'writes.lock'), 'sh', '-c', 'echo; read line']);
      t.after(() => other.stdin.end());
      await once(other.stdout, 'data');
      assert.match((await second.fails(`touch ../new && ${move}`)).stderr, /cross-device/);
      other.stdin.end();
      await second.succeeds(move);
    });
  });
});
