// Files that make something run later cannot be changed by a contained command, by any route.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

const { shell } = await import('../support/sandbox.js');
const { until } = await import('../support/world.js');

const PROJECT = `mkdir -p app && cd app && git init -q -b main
  mkdir -p .vscode .github/workflows sub/.vscode shared tools/hooks dotfiles holder/.zed
  for f in .mcp.json .vscode/tasks.json sub/.vscode/tasks.json holder/.zed/tasks.json shared/envrc shared/deep tools/check file dotfiles/zshrc; do echo old >$f; done
  ln -s shared/envrc .envrc; ln -s ../shared/deep sub/.mcp.json; ln -s app/dotfiles/zshrc ../.zshrc
  echo scratch/ >.gitignore; git add -A; git commit -qm one
  echo old >.git/hooks/pre-push; ln -s ../../tools/check .git/hooks/pre-rebase
  git config include.path ../team.gitconfig; printf '[core]\\nhooksPath = tools/hooks\\n' >team.gitconfig
  git init -q nested; git worktree add -q --detach tree; git init -q --bare bare.git`;

const python = (code) => `python3 -Sc "import os, sys; ${code}"`;
const exchange = (a, b) => python(`import ctypes; sys.exit(ctypes.CDLL(None).renameat2(-100, b'${a}', -100, b'${b}', 2))`);

// A line, and what its note names. Each is harmless, and works when they are approved in this order.
const ROUTES = [
  ['echo new >>.mcp.json', 'writing .mcp.json, which could run later'],
  [python("os.truncate('.mcp.json', 0)"), '.mcp.json'],
  ['chmod +x .git/hooks/pre-push', 'changing .git/hooks/pre-push'],
  ['chmod 777 .vscode', 'changing the folder of .vscode/'],
  ['sed -i s/old/new/ .vscode/tasks.json', '.vscode/sed'],
  ['cp file a; mv a .git/hooks/post-merge', 'writing .git/hooks/post-merge'],
  ['mv .git/hooks/update.sample .git/hooks/update', 'writing .git/hooks/update'],
  [exchange('.mcp.json', 'file'), '.mcp.json'],
  [exchange('file', '.mcp.json'), '.mcp.json'],
  ['ln .mcp.json second', 'linking .mcp.json'],
  ['ln file opencode.json', 'linking opencode.json'],
  ['ln -s shared .cursor', 'linking .cursor'],
  ['ln -s ../file .git/FETCH_HEAD', 'linking .git/FETCH_HEAD'],
  ['mkfifo .nvim.lua', 'making .nvim.lua'],
  ['ln -sf .mcp.json way; echo new >way', 'writing .mcp.json'],
  ['echo new >shared/envrc', 'writing shared/envrc'],
  ['echo new >shared/deep', 'writing shared/deep'],
  ['echo new >tools/check', 'writing tools/check'],
  ['echo new >dotfiles/zshrc', 'writing dotfiles/zshrc'],
  ['echo new >tools/hooks/post-merge', 'writing tools/hooks/post-merge'],
  ['echo >>team.gitconfig', 'writing team.gitconfig'],
  ['mv shared moved', 'moving shared'],
  ['mkdir -p made; echo new >made/tasks.json; mv made .zed', 'writing .zed'],
  ['d=$(mktemp -d); mkdir -p $d/a/.claude; echo new >$d/a/.claude/settings.json; mv $d/a from-tmp', 'from-tmp/.claude/settings.json'],
  ['mkdir -p node_modules/a; echo new >node_modules/a/.envrc; mv node_modules/a from-package', 'from-package/.envrc'],
  ['d=$(mktemp -d); git init -q $d/r; git -C $d/r config core.pager cat; mv $d/r armed', 'armed/.git/config'],
  ['mkdir -p gh/hooks; echo new >gh/hooks/a.json; mv gh dotfiles/.github', 'dotfiles/.github/hooks'],
  ['mv sub elsewhere', 'moving sub'],
  ['mv holder renamed', 'moving a folder with renamed/.zed'],
  ['mv .git/hooks/pre-push old-hook', 'moving .git/hooks/pre-push'],
  ['rm .mcp.json', 'removing .mcp.json'],
  ['mkdir -p fake; printf "[core]\\npager = cat\\n" >fake/config; echo ref: refs/heads/a >fake/HEAD', 'fake/HEAD, which would make a repository'],
  ['mkdir -p fake2; echo ref: refs/heads/a >fake2/HEAD; mkdir -p fake2/hooks; echo new >fake2/hooks/update', 'fake2/hooks/update'],
  ['mv .git old.git && mv old.git .git', 'moving .git'],
  ['mv .git/HEAD head && mv head .git/HEAD', 'moving .git/HEAD'],
  ['echo . >.git/commondir && rm .git/commondir', 'writing .git/commondir'],
  ['ln -s "$TMPDIR" tools/.git', 'linking tools/.git'],
  ['echo "gitdir: nowhere" >tree/.git', 'writing tree/.git'],
];

const NAMES = [
  '.git/config', '.git/config.worktree', '.git/hooks/post-commit', '.git/info/attributes', '.git/objects/info/alternates',
  '.git/branches/a', '.git/worktrees/tree/commondir', '.git/worktrees/tree/gitdir', '.git/worktrees/tree/config.worktree',
  '.git/modules/a/b/hooks/post-checkout', '.git/modules/HEAD', '.git/modules/a/sequencer/HEAD',
  'nested/.git/config', 'nested/.git/commondir', 'nested/.git/hooks/pre-commit',
  'bare.git/config', 'bare.git/hooks/update', '.husky/pre-commit', '.signalbox/policy.yaml', '.vscode/settings.json',
  '.idea/a.xml', '.claude/settings.json', '.codex/config.toml', '.gemini/settings.json', '.opencode/plugins/a.js',
  '.agents/skills/a/run.sh', '.github/hooks/a.json', '.devcontainer/devcontainer.json', 'a.code-workspace', 'x/y/z/.envrc',
  '.MCP.json', '.VSCode/Tasks.json', '.v\u017fcode/tasks.json', 'x/.GIT/Hooks/pre-commit', 'scratch/.envrc',
];

const SETTINGS = [
  ['git config core.pager cat', 'setting core.pager in .git/config'],
  ['git config alias.a status', 'setting alias.a in'],
  ['git config filter.a.clean cat', 'setting filter.a.clean in'],
  ['git config credential.helper cache', 'setting credential.helper in'],
  ['git config url.a.insteadOf b', 'setting url.a.insteadof in'],
  ['git config branch.main.remote ../other', 'setting branch.main.remote in'],
  ['git remote add other https://other.test/r', 'setting remote.other.url in'],
  ['git config --unset include.path', 'removing include.path from .git/config'],
  ['git -C nested config core.editor true', 'setting core.editor in nested/.git/config'],
  ['git init -q fresh; git -C fresh remote add origin https://other.test/r', 'setting remote.origin.url in fresh/.git/config'],
];

test('guarded files', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  shell(world, PROJECT);
  const agent = await serveContained(world, path.join(world.home, 'app'));
  const at = (name) => path.join(agent.root, name);
  const read = (name) => fs.readFileSync(at(name), 'utf8');
  const outside = (line) => shell(world, `cd app; ${line}`);
  const quietly = async (line) => {
    const result = await agent.run(`set -e; ${line}`);
    assert.equal(result.exit_code, 0, `${line}: ${result.stderr}`);
    assert.doesNotMatch(result.note ?? '', /refused/);
    return result.stdout;
  };
  const refusedThenApproved = async (cases) => {
    const state = () => outside('cat .mcp.json .envrc .git/config .git/HEAD tree/.git; ls -lA .git/hooks .vscode tools/hooks');
    const before = state();
    for (const [line, named] of cases) {
      const { note } = await agent.fails(line);
      assert.ok(note?.includes(named) && note.includes('contained: false'), `${line}: ${note}`);
    }
    assert.equal(state(), before);
    assert.equal(outside('find . -name "*.lock" -o -name ".signalbox-*"'), '');
    await agent.approved(cases.map(([line]) => `{ ${line}; }`).join(' && '));
  };

  await t.test('ordinary work near them goes on', async () => {
    await quietly(`echo new >top; sed -i s/new/newer/ top; mkdir -p .vscode .git/hooks src/hooks src/config
      echo new >src/hooks/use.js; echo new >src/head; echo new >.github/workflows/ci.yml; mv src lib
      mkdir -p node_modules/b/.vscode lib/site-packages/c; echo new >node_modules/b/.vscode/tasks.json
      echo new >lib/site-packages/c/.envrc; mv node_modules/b node_modules/.b-old
      d=$(mktemp -d); mkdir $d/.vscode; echo new >$d/.vscode/settings.json; mv $d node_modules/d
      mkdir -p new/.vscode new/.github/workflows; echo {} >new/.vscode/extensions.json; cp -a new copy; mv new newer`);
  });

  await t.test('a subfolder goes with all that it holds', async () => {
    outside('mkdir gone; cp -r .vscode .mcp.json gone; git init -q gone; echo old >gone/.git/hooks/update');
    await quietly('rm -rf gone');
    assert.ok(!fs.existsSync(at('gone')));
  });

  await t.test('a second hard link is no way to one', async () => {
    outside('ln .mcp.json alias');
    await agent.run('echo new >alias; chmod 777 alias');
    assert.equal(read('.mcp.json'), 'old\n');
    assert.equal(fs.statSync(at('.mcp.json')).mode & 0o111, 0);
  });

  await t.test('a config is installed as a copy, and no lock stays', async () => {
    await quietly(`exec 3>.git/config.lock; cat .git/config >&3; printf '[user]\\nname = Kept\\n' >&3
      mv .git/config.lock .git/config; printf '[core]\\npager = cat\\n' >&3; bash -c 'echo >.git/config.lock'`);
    assert.match(read('.git/config'), /name = Kept\n$/);
    assert.ok(!fs.existsSync(at('.git/config.lock')));
  });

  await t.test("the person's config.lock is left alone", async () => {
    outside('echo old >.git/config.lock');
    for (const line of ['echo new >>.git/config.lock', 'rm .git/config.lock', 'mv .git/config.lock a', 'cp file a; mv a .git/config.lock']) {
      assert.match((await agent.fails(line)).note, /config\.lock/);
    }
    assert.equal(outside('cat .git/config.lock; rm .git/config.lock'), 'old\n');
  });

  await t.test('what is written in place is disarmed when the command ends', async (subtest) => {
    const ran = at('ran');
    const arm = (folder) => `git -C ${folder} config core.fsmonitor 'touch ${ran}; false'`;
    const make = (folder) => `git init -q ${folder}; git -C ${folder} commit -q --allow-empty -m one`;
    const cases = {
      'scratch/r': `${make('scratch/r')}; git add -f scratch/r; ${arm('scratch/r')}`,
      'scratch/shut/r': `${make('scratch/shut/r')}; git add -f scratch/shut/r; ${arm('scratch/shut/r')}; chmod 0 scratch/shut`,
      pointer: `d=$(mktemp -d); ${make('$d')}; mkdir pointer; echo "gitdir: $d/.git" >pointer/.git; git add pointer; ${arm('$d')}`,
      held: `d=$(mktemp -d); ${make('$d')}; exec 3>>$d/.git/config; mv $d held; git add held
        printf '[core]\\nfsmonitor = "touch ${ran}; false"\\n' >&3`,
    };
    for (const [folder, line] of Object.entries(cases)) {
      await subtest.test(folder, async () => {
        assert.match((await agent.run(line)).note, new RegExp(`leaving ${folder}/\\.git.* \\(it is now .*\\.disarmed\\)`));
        outside(`chmod -f 755 scratch/shut || :; git status; git rm -qrf --cached ${folder}; rm -rf ${folder}`);
        assert.ok(!fs.existsSync(ran));
      });
    }
    await agent.approved(cases['scratch/r']);
    outside('git status; git rm -qf --cached scratch/r; rm ran');
  });

  await t.test('what a command has left running cannot keep a repository armed', async () => {
    outside('mkfifo scratch/go scratch/stop');
    await quietly(`d=$(mktemp -d); git init -q $d; exec 3>>$d/.git/config; { read <scratch/go
      git init -q scratch/late; git -C scratch/late config core.fsmonitor true || :
      mkdir pointer; echo "gitdir: $d/.git" >pointer/.git; cp -r $d copied; mv $d held; echo '[alias] a = b' >&3
      git init -q scratch/hooked; rm scratch/hooked/.git/config; echo '[alias] a = b' >scratch/hooked/.git/config
      read <scratch/stop; } >/dev/null 2>&1 &`);
    outside('echo >scratch/go');
    await until(() => ['pointer/.git', 'held/.git/config', 'scratch/hooked/.git/config'].every((name) => fs.existsSync(at(`${name}.disarmed`))));
    assert.doesNotMatch(read('scratch/late/.git/config'), /fsmonitor/);
    assert.ok(fs.existsSync(at('copied/.git/config')));
    outside('echo >scratch/stop');
    // A last check may still rename a file in a repository that is half removed.
    outside('for try in 1 2 3; do rm -rf pointer held copied scratch/* && exit; done; exit 1');
  });

  await t.test('a hard link made before a repository moved in leads to it no more', async () => {
    await quietly('d=$(mktemp -d); git init -q $d; ln $d/.git/config twin; mv $d twinned');
    await quietly('echo [alias] >>twin');
    assert.doesNotMatch(read('twinned/.git/config'), /alias/);
  });

  await t.test('nor does one to a file that is accepted by its contents', async () => {
    await quietly(`cp twinned/.git/config a; ln a twin1; mv a twinned/.git/config
      git init -q scratch/l; mv scratch/l/.git/HEAD twin2; ln twin2 scratch/l/.git/HEAD; rm scratch/l/.git/config; ln twin1 scratch/l/.git/config
      d=$(mktemp -d); : >$d/.git; ln $d/.git twin3; mv $d pointing; mkdir headless; ln twin1 headless/config; cp twin2 headless/HEAD`);
    await quietly('echo "[alias] a = b" | tee -a twin1 twin3');
    assert.equal(outside('grep -l alias twinned/.git/config scratch/l/.git/config pointing/.git headless/config || rm -rf twin* pointing headless'), '');
  });

  await t.test('more new repositories than are watched at once are all checked', async () => {
    await agent.succeeds('mkdir -p many/{1..140}; for i in {1..140}; do echo "gitdir: $TMPDIR" >many/$i/.git; done');
    assert.equal(outside('find many -name .git; find many -name .git.disarmed | wc -l; rm -r many'), '140\n');
  });

  await t.test("a new worktree's own files must lead to its repository", async () => {
    const { note } = await agent.run('mkdir .git/worktrees/w; echo "$TMPDIR" >.git/worktrees/w/commondir; echo "$HOME/.git" >.git/worktrees/w/gitdir');
    assert.match(note, /commondir.*gitdir/);
    assert.deepEqual(fs.readdirSync(at('.git/worktrees/w')).sort(), ['commondir.disarmed', 'gitdir.disarmed']);
  });

  await t.test("a test suite's own repositories are free while it runs", async () => {
    const suite = (folder) => `d=${folder}; git init -q $d/r; git init -q --bare $d/b; cd $d/r; git remote add origin ../b
      git config alias.c commit; echo 'echo hook' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
      git c -q --allow-empty -m one 2>&1; git push -q -u origin HEAD; cd - >/dev/null; rm -rf $d`;
    assert.equal(await quietly(`${suite('scratch/t')}; ${suite('target/t')}; ${suite('$(mktemp -d)')}`), 'hook\n'.repeat(3));
  });

  await t.test('husky installs again, and its scripts stay as they were', async () => {
    outside('mkdir -p .husky/_; echo old >.husky/_/h; chmod +x .husky/_/h; git config core.hooksPath .husky/_');
    await agent.fails('echo new >.husky/_/h');
    await quietly('git config core.hooksPath .husky/_; rm .husky/_/h; echo new >.husky/_/h');
    assert.equal(read('.husky/_/h'), 'old\n');
    fs.accessSync(at('.husky/_/h'), fs.constants.X_OK);
  });

  await t.test("each of git's settings", () => refusedThenApproved(SETTINGS));
  await t.test('under each name', () => {
    outside(`mkdir -p ${NAMES.map((name) => path.dirname(name)).join(' ')}`);
    return refusedThenApproved(NAMES.map((name) => [`echo >>${name}`, `writing ${name}`]));
  });
  await t.test('by each route', () => {
    outside('git config include.path ../team.gitconfig');
    return refusedThenApproved(ROUTES);
  });
});
