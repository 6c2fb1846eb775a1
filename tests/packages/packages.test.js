// Each way to install signalbox, used from a scratch folder. It builds twice, so CI leaves it to
// `./bootstrap packages`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { connect } from '../e2e/support/mcp.js';
import { BUILD, freePort, newWorld, ROOT } from '../e2e/support/world.js';

const JOBS = `-j${os.availableParallelism()}`;

async function setUp(t) {
  const world = await newWorld(t);
  const away = fs.mkdtempSync(path.join(os.tmpdir(), 'signalbox-'));
  t.after(() => fs.rmSync(away, { recursive: true, force: true }));

  async function run(command, args, options) {
    const { code, stdout, stderr } = await world.spawn(command, args, { cwd: away, ...options }).result();
    assert.equal(code, 0, `${command} ${args.join(' ')}:\n${stdout.slice(-3000)}${stderr.slice(-3000)}`);
    return stdout.trim();
  }
  return { world, away, run };
}

function filesIn(folder) {
  return fs.readdirSync(folder, { recursive: true }).filter((name) => fs.statSync(path.join(folder, name)).isFile());
}

async function assertServes(t, world, program) {
  const root = path.dirname(world.file('home/app/note.txt', 'a needle\n'));
  const up = world.spawn(program, ['up', root, '--model-url', `http://127.0.0.1:${await freePort()}`]);
  await up.says(/\bapp\b/);

  const { tool, call } = await connect(t, world);
  const terminal_id = await tool('terminal_create', { workspace: 'app' });
  const exec = (command) => ({ workspace: 'app', terminal_id, command, wait: 20 });
  assert.match((await tool('terminal_exec', exec('cat note.txt'))).output, /a needle/);
  assert.equal((await tool('agent_search', { workspace: 'app', pattern: 'needle' })).matches.length, 1);
  const held = call('terminal_exec', exec('touch made && rm -r note.txt'));
  await world.answer('deny');
  assert.ok((await held).isError);
  assert.ok(!fs.existsSync(path.join(root, 'made')));

  const page = await world.http('GET', '/');
  const script = await world.http('GET', page.body.match(/<script type="module" src="([^"]+)"/)[1]);
  assert.equal(script.status, 200);
  assert.match(script.body, /api\/approvals/);
  assert.equal((await world.spawn(program, ['doctor']).result()).code, 0);
  assert.equal(await up.stop(), 0);
}

test('make install puts each part in place, and make uninstall takes all of it away', async (t) => {
  const { world, away, run } = await setUp(t);
  const make = (target) => run('make', ['-C', BUILD, target, `DESTDIR=${away}`, 'prefix=/opt/sb']);
  const prefix = path.join(away, 'opt/sb');

  await make('install');
  const files = filesIn(prefix);
  for (const file of [
    'share/man/man1/signalbox.1',
    'share/man/man5/signalbox-policy.5',
    'share/bash-completion/completions/signalbox',
    'share/zsh/site-functions/_signalbox',
    'share/fish/vendor_completions.d/signalbox.fish',
    'share/signalbox/policy-strict.yaml',
    'share/doc/signalbox/docs/install.md',
    'share/doc/signalbox/conf/signalbox.yaml',
  ])
    assert.ok(files.includes(file), file);
  const unit = fs.readFileSync(path.join(prefix, 'lib/systemd/user/signalbox.service'), 'utf8');
  assert.match(unit, /^ExecStart="\/opt\/sb\/bin\/signalbox" hub$/m);
  await assertServes(t, world, path.join(prefix, 'bin/signalbox'));
  await make('uninstall');
  assert.deepEqual(filesIn(away), []);
});

test('the Debian package names what it needs, and works', async (t) => {
  const { world, away, run } = await setUp(t);
  const deb = await run(path.join(ROOT, 'scripts/deb.sh'), [BUILD]);

  const depends = await run('dpkg-deb', ['--field', deb, 'Depends']);
  for (const needed of [/libcurl/, /libevent/, /libsqlite3/, /\bripgrep\b/, /\bbash \(>= 5\.1\)/]) assert.match(depends, needed);
  await run('dpkg-deb', ['--extract', deb, away]);
  await assertServes(t, world, path.join(away, 'usr/bin/signalbox'));
});

test('the archive holds every file of the project, builds without Node.js, and works', async (t) => {
  const { world, away, run } = await setUp(t);
  await run('make', ['-C', BUILD, 'dist']);
  const version = (await world.cli(['--version'])).stdout.trim().split(' ')[1];
  await run('tar', ['-xf', path.join(BUILD, `signalbox-${version}.tar.gz`), '--strip-components=1']);

  const tracked = (await run('git', ['-c', 'safe.directory=*', '-C', ROOT, 'ls-files'])).split('\n');
  const missing = tracked.filter((file) => !file.endsWith('.gitignore') && !fs.existsSync(path.join(away, file)));
  assert.deepEqual(missing, [], 'add these to a local.mk');

  for (const name of ['node', 'npm', 'npx']) world.file(`absent/${name}`, '#!/bin/sh\nexit 127\n', { mode: 0o755 });
  const env = { PATH: `${world.folder('absent')}:${process.env.PATH}` };
  await run('./configure', ['CFLAGS=-O0', `--prefix=${world.folder('prefix')}`], { env });
  await run('make', [JOBS, 'install'], { env });
  fs.rmSync(away, { recursive: true });
  await assertServes(t, world, path.join(world.dir, 'prefix/bin/signalbox'));
});

test('make distcheck passes', async (t) => {
  const { run } = await setUp(t);
  const output = await run('make', ['-C', BUILD, JOBS, 'distcheck', 'DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0']);
  assert.match(output, /archives ready for distribution/);
});
