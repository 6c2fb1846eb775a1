// What a contained command can read, and what stays closed to it.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { shell } from '../support/sandbox.js';
const { until } = await import('../support/world.js');

const SECRET = 'made-up-7f3a9c';
const SCRIPT = { mode: 0o755 };

function link(world, name, target) {
  world.folder(path.dirname(name));
  fs.symlinkSync(target, path.resolve(world.dir, name));
}

/** It fails, prints no secret, and the note names `what` and the way out. */
async function refused(agent, command, what) {
  const result = await agent.fails(command);
  assert.ok(!result.stdout.includes(SECRET), `${command} printed the secret`);
  assert.ok(result.note?.includes(what), `${command}: ${result.note}`);
  assert.match(result.note, /with contained: false, which asks/);
}

async function quietly(agent, command) {
  const { exit_code, stdout, stderr, note } = await agent.run(command);
  assert.deepEqual({ exit_code, stderr, note }, { exit_code: 0, stderr: '', note: undefined }, command);
  return stdout;
}

test('the home folder is closed but for toolchains and settings', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  const { home } = world;
  const closed = ['.ssh/id_ed25519', '.aws/credentials', '.netrc', 'Documents/tax.txt', '.cargo/credentials.toml',
    '.config/gh/hosts.yml', '.config/unknown/state', '.local/share/unknown/db', 'opt/kit/notes', '.npm/_logs/1.log', 'bin/.env'];
  for (const name of closed) world.file(`home/${name}`, SECRET);
  world.file('home/opt/kit/bin/kit', '#!/bin/sh\ncat "$(dirname "$0")/../share/greeting"\n', SCRIPT);
  world.file('home/opt/kit/share/greeting', 'hello\n');
  world.file('home/.local/share/app/1.0/app', '#!/bin/sh\necho app\n', SCRIPT);
  link(world, 'home/.local/bin/app', '../share/app/1.0/app');
  world.file('home/java/release', 'JAVA\n');
  world.file('home/data/set.csv', 'a,b\n');
  world.file('home/.config/signalbox/signalbox.yaml', 'sandbox_readable: [~/data, ~/.ssh/known_hosts]\n');
  world.file('home/.ssh/known_hosts', 'hosts\n');
  const root = world.folder('home/code/app');
  const folders = ['opt/kit/bin', '.local/bin', 'bin', 'code/app/bin', '.config', '.'].map((name) => path.join(home, name));
  const env = { PATH: `${folders.join(':')}:${process.env.PATH}`, JAVA_HOME: `${home}/java`, GOROOT: `${home}/.local` };
  const agent = await serveContained(world, root, { env });

  await t.test('its files are refused, with a note, and read once approved', async () => {
    for (const name of closed) await refused(agent, `cat ~/${name}`, `reading ~/${name}`);
    assert.equal(await agent.approved(`cd; cat ${closed.join(' ')}`), SECRET.repeat(closed.length));
  });

  await t.test('by any route', async () => {
    await refused(agent, 'ln -s ~/.ssh/id_ed25519 key; cat key', '.ssh/id_ed25519');
    await refused(agent, 'cd ~/.ssh && cat id_ed25519', '.ssh/id_ed25519');
    await refused(agent, 'grep -r made ../../Documents', 'Documents');
    await agent.fails('cat /proc/self/root$HOME/.netrc || cat /proc/self/cwd/../../.netrc || cat /dev/fd/3/.netrc 3<~');
    await agent.fails('ln ~/.netrc hard && cat hard');
    await agent.fails(`cat /proc/${agent.pid}/environ`);
  });

  await t.test('what was asked for is named whatever the command prints, and a probe only if it fails', async () => {
    assert.match((await agent.run('cat ~/.netrc 2>/dev/null; true')).note, /reading .*\.netrc/);
    world.file('home/code/app/probe.sh', 'read line 2>/dev/null <"$HOME/$NAME"; exit $1');
    await quietly(agent, 'NAME=.netrc sh probe.sh 0');
    assert.match((await agent.run('NAME=.netrc sh probe.sh 1')).note, /\.netrc/);
    assert.match((await agent.run('NAME=.aws/credentials sh probe.sh 0')).note, /\.aws/);
    assert.equal((await agent.run('cat ~/missing')).note, undefined);
    assert.match((await agent.run(`cat ${world.state}/operator.token`)).note, /sandbox: false/);
  });

  await t.test('it is not listed, but a program that lists what is above the workspace finds the way', async () => {
    await refused(agent, 'ls -a ~', 'reading ~');
    await refused(agent, 'cd ~/code && ls', '~/code');
    world.file('home/code/app/up.py', 'import os\nprint(os.listdir(os.path.dirname(os.path.dirname(os.getcwd()))))');
    assert.equal(await quietly(agent, 'python3 up.py'), "['code']\n");
    world.file('home/code/.editorconfig', 'root = true\n');
    assert.equal(await quietly(agent, 'cat ../.editorconfig'), 'root = true\n');
  });

  await t.test('toolchains, skills and sandbox_readable are open, and stay unwritten', async () => {
    world.file('home/.agents/skills/plain/SKILL.md', 'plain\n');
    world.file('home/code/skills/linked/SKILL.md', 'linked\n');
    link(world, 'home/.agents/skills/linked', `${home}/code/skills/linked`);
    assert.equal(await quietly(agent, 'kit; app; cd; cat java/release data/set.csv .ssh/known_hosts .agents/skills/{plain,linked}/SKILL.md'),
      'hello\napp\nJAVA\na,b\nhosts\nplain\nlinked\n');
    await agent.fails('touch ~/opt/kit/bin/new || touch ~/data/new');
    world.file('home/Documents/tool', '#!/bin/sh\n', SCRIPT);
    await refused(agent, '~/Documents/tool', 'running ~/Documents/tool');
    world.file('home/code/app/script', `#!${home}/Documents/tool\n`, SCRIPT);
    await refused(agent, './script', 'running ~/Documents/tool');
  });

  await t.test('a link on the PATH that a command made opens nothing', async () => {
    await agent.succeeds('ln -s ~/Documents bin');
    world.file('home/change', '');
    await agent.fails('cat ~/Documents/tax.txt');
    await agent.succeeds('rm bin; mkdir bin; ln -s ~/Documents/tool bin/');
    world.file('home/another-change', '');
    await agent.fails('cat ~/Documents/tool');
  });

  await t.test('settings are read without their credentials, also through links', async () => {
    fs.rmSync(`${home}/.gitconfig`);
    world.file('home/dotfiles/git', `[user]\n\tname = Pat\n[include]\n\tpath = ~/.git-work\n[core]\n\texcludesfile = ~/dotfiles/ignore
[url "https://${SECRET}@example.com/"]\n\tinsteadOf = ex:\n[http]\n\textraHeader = X-Key: ${SECRET}\n`);
    world.file('home/dotfiles/ignore', 'ignored\n');
    world.file('home/dotfiles/private', SECRET);
    link(world, 'home/.gitconfig', 'dotfiles/git');
    world.file('home/.git-work', `[user]\n\temail = pat@example.com\n[github]\n\ttoken = ${SECRET}\n`);
    world.file('home/.npmrc', `registry=https://npm.example.com/\n//npm.example.com/:_authToken=${SECRET}\n`);
    const text = await quietly(agent, 'git config --global --includes -l; cat ~/.npmrc ~/dotfiles/git; git init -qb main; git check-ignore ignored');
    assert.match(text, /name=Pat[^]*email=pat@example.com[^]*registry=https:\/\/npm.example.com/);
    assert.ok(!text.includes(SECRET), text);
    await refused(agent, 'cat ~/dotfiles/private', 'private');
    assert.equal((await agent.succeeds('cat ~/.npmrc')).length, fs.statSync(`${home}/.npmrc`).size, 'libgit2 reads as much as stat() says');
    assert.ok((await agent.approved('cat ~/.npmrc')).includes(SECRET));
  });

  await t.test('a login shell starts without complaint, and without what it would export', async () => {
    world.file('home/.profile', `export MADE_UP=${SECRET}\n`);
    assert.equal(await quietly(agent, 'sh -lc \'echo "[$MADE_UP]"\''), '[]\n');
    await refused(agent, 'cat ~/.profile', '.profile');
  });

  await t.test('of the system, it reads what every user may', async () => {
    await quietly(agent, 'cat /etc/hosts /etc/os-release >/dev/null && ls / /etc /dev /var/lib >/dev/null && echo piped | cat /dev/stdin');
    await agent.fails('head -c0 /etc/shadow');
    await agent.fails('ls /root');
  });

  await t.test('root becomes another user with su, which sees no password', { skip: process.getuid() !== 0 && 'needs root' }, async () => {
    assert.equal(await quietly(agent, 'cd / && su -s /bin/sh nobody -c "id -un"'), 'nobody\n');
    assert.match(await agent.succeeds('cp /bin/sh su && ./su -c \'read -r line </etc/shadow; echo "$line"\' && rm su'), /^root:\*:{7}\n$/);
  });

  await t.test('what every JVM tries is not blamed for a failure', async () => {
    assert.equal((await agent.fails('echo 0x33 >/proc/self/coredump_filter')).note, undefined);
  });
});

test('other checkouts are read without their secret files', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  shell(world, `git init -qb main repo; cd repo; mkdir sub; echo top >top; echo one >sub/file; git add .; git commit -qm first
    git worktree add -q ../second; git worktree add -q ${world.dir}/third; git init -qb main ../other; echo text >../other/file
    git -C ../other remote add origin https://me:${SECRET}@example.com/x`);
  const checkouts = [`${world.home}/repo`, `${world.home}/second`, `${world.dir}/third`, `${world.home}/other`];
  for (const checkout of checkouts) world.file(`${checkout}/deep/.env`, `KEY=${SECRET}\n`);
  world.file('home/private/notes', SECRET);
  const [agent, other] = await Promise.all(['repo/sub', 'other'].map((name) => serveContained(world, `${world.home}/${name}`)));

  await t.test('git works from a subfolder', async () => {
    assert.equal(await quietly(agent, 'echo two >file; git commit -qam second; git status -s -uno; cat ../top'), 'top\n');
  });

  await t.test('and from one whose own .git is empty', async () => {
    world.folder('home/repo/hollow/.git');
    const hollow = await serveContained(world, `${world.home}/repo/hollow`);
    await quietly(hollow, 'git commit -q --allow-empty -m third');
    await hollow.stop();
  });

  await t.test('no repository is planted above a workspace in a temporary folder', async () => {
    const scratch = await serveContained(world, world.folder('tmp/kept/project'));
    await refused(agent, `git init -q ${world.env.TMPDIR}/kept`, '.git');
    await scratch.stop();
  });

  await t.test('nor a guarded file in the checkout around one', async () => {
    shell(world, 'git init -q $TMPDIR/mono');
    const part = await serveContained(world, world.folder('tmp/mono/part'));
    await refused(part, 'echo >../.mcp.json', '.mcp.json');
    await quietly(part, 'echo >../notes; git add ..; git commit -qm notes');
    await part.stop();
  });

  await t.test('worktrees and the workspaces that the caller sees', async () => {
    for (const checkout of checkouts) {
      assert.match((await agent.run(`grep -rhs --exclude-dir=.git --exclude=.git . ${checkout}`)).stdout, /^((top|one|two|text)\n)+$/);
      await refused(agent, `ln -sf ${checkout}/deep/.env plain; cat plain`, '.env');
      await agent.fails(`touch ${checkout}/new`);
    }
    assert.match(await quietly(agent, 'git -C ~/other remote get-url origin'), /^https:\/\/example.com\/x/);
    assert.ok((await agent.approved('cat ~/second/deep/.env')).includes(SECRET));
  });

  await t.test('an entry in git\'s list opens nothing, and the loss of one neither', async () => {
    world.file('home/repo/.git/worktrees/planted/gitdir', `${world.home}/private/.git\n`);
    fs.rmSync(`${world.home}/repo/.git/worktrees/third`, { recursive: true });
    await agent.fails(`cat ~/private/notes || cat ${world.dir}/third/deep/.env`);
  });

  await t.test('a workspace that the caller may not see is closed', async () => {
    const { body } = await world.operator('POST', '/api/tokens', { name: 'narrow', workspace: other.name });
    const command = `cat ${world.file('outside/file', 'two\n')}`;
    await serveContained(world, `${world.dir}/outside`);
    const narrow = await world.tool(other.name, 'agent_execute_command', { command }, { token: body.token });
    assert.match(narrow.stderr, /Permission denied/);
    assert.equal(await other.succeeds(command), 'two\n');
  });
});

test('serving the home folder opens neither its credentials nor its start-up files', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  const closed = ['.ssh/id_rsa', '.aws/credentials', '.config/gh/hosts.yml', '.netrc', '.bashrc', 'server.pem'];
  for (const name of closed) world.file(`home/${name}`, `# ${SECRET}`);
  world.file('home/notes/today', 'note\n');
  const agent = await serveContained(world, world.home);

  await agent.says(/workspace holds your home folder/);
  for (const name of closed) await refused(agent, `cat ${name}`, name);
  for (const name of [...closed, '.zshrc', '.profile', '.gitconfig', '.npmrc', '.ssh/authorized_keys']) await agent.fails(`echo >>${name}`);
  await agent.fails('mv .ssh keys || mv .config settings || ln -s notes .cargo || ln .netrc copy || mkdir -p .config/autostart');
  assert.equal(await quietly(agent, 'mkdir new; cp notes/today new/; grep -r . new; git config user.name'), 'new/today:note\nT\n');
  assert.match((await agent.run('cp /bin/true fresh; ./fresh')).note, /until the next command/);
  // File times are coarse, so a file from the tick before a command counts as newer than it.
  await until(() => Date.now() > fs.statSync(`${world.home}/fresh`).birthtimeMs + 50);
  await quietly(agent, './fresh');
});

test('a temporary folder that holds the home folder stays writable around it', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { inTemporary: true });
  world.file('home/.ssh/id_rsa', SECRET);
  world.file('home/diary', SECRET);
  const agent = await serveContained(world);

  await refused(agent, 'cat ~/diary', 'diary');
  await agent.fails(`ls ~ || touch ~/new || mv ~ ${world.dir}/moved || cat ${world.state}/operator.token`);
  await agent.fails(`mkdir ${world.dir}/.git || touch ${world.dir}/HEAD`);
  assert.equal(await quietly(agent, `cd ${world.dir}; mkdir -p a/b; echo deep >a/b/c; grep -rh . a; rm -r a
    mkfifo pipe; echo piped >pipe & cat pipe; cd "$(mktemp -d)"; cp /bin/echo .; ./echo ran`), 'deep\npiped\nran\n');
});
