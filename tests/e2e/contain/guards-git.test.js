// git works when contained, and a checkout that would change a guarded file changes nothing.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

const { shell } = await import('../support/sandbox.js');
const { until } = await import('../support/world.js');

// git changes `+` before the guarded names, and `z` after them. It removes files first of all.
const PROJECT = `git init -q -b main app; cd app; mkdir -p .vscode +gone sub fixture/info
  for f in + +gone/file .mcp.json .vscode/tasks.json sub/.envrc fixture/{HEAD,info/refs} z notes; do echo old >$f; done
  : >fixture/config; chmod +x +; ln -s z +link; git add -A; git commit -qm one
  branch() { git switch -qc $1 main; echo new >+; echo new >z; git rm -qr +gone +link; mkdir +new; echo new >+new/file; eval "$2"; git add -A; git commit -qm $1; }
  branch changes 'echo new >.mcp.json'; branch removes 'rm .mcp.json'; branch adds 'mkdir -p .claude/a; echo new >.claude/a/b'
  branch nested 'echo new >sub/.envrc'; branch fixture 'echo new >fixture/info/refs; rm fixture/config'; branch plain :
  git switch -qc ahead main; echo new >ahead; git add ahead; git commit -qm ahead; git switch -q main`;

const STATE = `git status --branch --show-stash --porcelain=2 --ignored; git for-each-ref refs/heads
  find . -name .git -prune -o -type f -exec cksum {} + -o -printf '%p %y %l\\n' | sort
  find .git -name '*.lock' -o -name 'signalbox*' -o -name rebase-merge -o -name '[MC]*_HEAD'`;

test('git', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  const origin = path.join(world.env.TMPDIR, 'origin.git');
  shell(world, `${PROJECT}; git clone -q --bare . ${origin}; git remote add origin ${origin}; git worktree add -q --detach ../linked`);
  const [agent, linked, empty] = await Promise.all(['app', 'linked', 'empty'].map((name) => serveContained(world, world.folder(`home/${name}`))));
  const outside = (line, where = agent) => shell(world, `cd ${where.root}; ${line}`);
  const quietly = async (line, where = agent) => {
    const result = await where.run(`set -e; ${line}`);
    assert.deepEqual([result.exit_code, result.note], [0, undefined], `${line}: ${result.stderr}`);
    assert.doesNotMatch(result.stderr, /denied|error|fatal/);
    return result.stdout;
  };
  const changeNothing = async (lines, where = agent) => {
    const before = outside(STATE, where);
    for (const line of lines) {
      assert.match((await where.fails(line)).note, /could run later, and so git's whole change to the tree \(it was undone\).*contained: false/, line);
      assert.equal(outside(STATE, where), before, line);
    }
  };

  await t.test('a checkout of a guarded file is undone', async () => {
    outside('echo unsaved >notes');
    await changeNothing(['git checkout changes', 'git switch removes', 'git switch -c new adds', "sh -c 'git switch --detach nested'",
      'git pull --ff-only origin changes', 'git reset --hard removes', 'git restore -s changes .', 'git cherry-pick removes',
      'git rm -r +gone .mcp.json', 'git switch fixture', 'git -c checkout.workers=2 -c checkout.thresholdForParallelism=1 switch adds']);
    outside('git checkout -q ahead');
    await changeNothing(['git merge --no-edit changes', 'git merge --no-edit removes', 'git rebase --autostash adds']);
    outside('git checkout -q notes; echo new >+; echo new >.mcp.json; git stash -q');
    await changeNothing(['git stash pop', 'git rebase removes']);
    await changeNothing(['git checkout changes'], linked);
    await agent.approved('git stash pop && git checkout -f changes && git switch main');
  });

  await t.test('so are a patch and a stash of untracked files, which take no lock', async () => {
    outside('echo unsaved >z; echo mine >untracked; for b in changes removes adds; do git diff main $b -- . :!z >$TMPDIR/$b; done');
    outside('echo new >.mcp.json; git diff -R --no-prefix >$TMPDIR/back');
    await changeNothing(['git apply -p0 $TMPDIR/back', 'git -C . apply $TMPDIR/adds', 'git stash -u || { git stash drop; false; }']);
    outside('git checkout -q .mcp.json; echo mine >.vscode/settings.json');
    await changeNothing(['git apply $TMPDIR/changes', 'git apply $TMPDIR/removes', 'git stash -u || { git stash drop; false; }']);
    await agent.approved('git stash -u && git stash pop && git apply $TMPDIR/changes && git reset -q --hard && git clean -qdf');
    await quietly('git diff main plain | git apply; git stash -qu; test ! -e +new; git stash pop -q; test -e +new; git stash -qu; git stash drop -q');
    assert.equal(outside('git status --porcelain; find .git -name "signalbox*"'), '');
  });

  await t.test('so is one that reaches beyond a workspace that is a subfolder', async () => {
    outside('git clone -q . ../mono; cd ../mono; git switch -qc wide; echo new >z; echo new >sub/a; git add -A; git commit -qm wide');
    outside('cd ../mono; git switch -qc narrow; mkdir sub/b; git mv sub/a sub/b; git commit -qm narrow; git switch -q wide');
    const part = await serveContained(world, path.join(world.home, 'mono/sub'));
    assert.match((await part.fails('git switch main')).note, /removing ~\/mono\/z, and so git's whole change to the tree \(it was undone\)/);
    assert.equal(outside('git status -sb', part), '## wide\n');
    await quietly('cd ..; git switch -q narrow; git switch -q wide', part);
  });

  await t.test('rm -r .git fails with the history whole', async () => {
    const history = 'git fsck --no-progress --no-dangling; git for-each-ref; git reflog; git worktree list; git status --porcelain';
    const before = outside(`git repack -q; ${history}`);
    for (const line of ['rm -rf .git', `node -e "fs.rmSync('.git/objects', { recursive: true })"`]) {
      assert.match((await agent.fails(line)).note, /removing .*\.git.*contained: false/);
    }
    await linked.fails('rm -rf "$(git rev-parse --git-common-dir)"');
    assert.equal(outside(history), before);
    await quietly('touch .git/refs/heads/main.lock .git/index.lock; rm .git/refs/heads/main.lock .git/index.lock');
  });

  await t.test('if the agent dies meanwhile, what was removed is still in the git directory', async () => {
    const doomed = await serveContained(world, world.folder('home/doomed'));
    outside('git init -q; echo unsaved >file', doomed);
    const [, kept] = await Promise.all([
      doomed.run(`python3 -Sc "import os; open('.git/index.lock', 'x'); os.remove('file'); open('.git/waiting', 'x'); import signal; signal.pause()"`).catch(() => {}),
      until(() => fs.existsSync(path.join(doomed.root, '.git/waiting'))).then(async () => {
        await doomed.stop('SIGKILL');
        return outside('ls; cat .git/signalbox-aside/*/*', doomed);
      }),
    ]);
    assert.equal(kept, 'unsaved\n');
  });

  await t.test('everyday commands', async () => {
    await quietly(`git config user.name Other; git switch -q plain; git checkout -qb work; echo more >>z; git commit -qam more
      git branch -m config; echo more >>z; git stash -q; git stash pop -q; git commit -qam again; git merge -q --no-edit ahead
      GIT_SEQUENCE_EDITOR="sed -i 3s/pick/fixup/" git rebase -qi ahead; git rebase -q --exec true HEAD~; git tag -am one v1
      git gc -q; git switch -q main; git branch -qD config; git init -q`);
    assert.equal(outside('git config core.filemode; git status --porcelain --ignored; find .git -name "*.lock" -o -name "signalbox*"'), 'true\n');
  });

  await t.test('pushing and tracking set the upstream', async () => {
    const upstreams = await quietly(`git switch -qc topic; git push -q -u origin topic; git branch -m renamed; git rev-parse --abbrev-ref @{u}
      git fetch -q; git branch -qD plain; git switch -q plain; git rev-parse --abbrev-ref @{u}; git switch -q main; git branch -qd renamed`);
    assert.equal(upstreams, 'origin/topic\norigin/plain\n');
  });

  await t.test('worktrees and clones bring the files that the project tracks', async () => {
    await quietly('git worktree add -q trees/a changes; git worktree add -q --detach .claude/worktrees/b; git worktree add -q --detach "$TMPDIR/c"; git clone -q . copy; git clone -q --bare . copy.git');
    await quietly('git -C trees/a commit -q --allow-empty -m two; git -C copy fetch -q origin; test -f copy/.vscode/tasks.json -a -f trees/a/.mcp.json');
    await agent.fails('git clone -q . other && echo new >other/.mcp.json');
    await quietly('git worktree remove trees/a; rm -rf .claude/worktrees/b "$TMPDIR/c" copy copy.git other; git worktree prune');
    assert.equal(outside('ls .git/worktrees'), 'linked\n');
  });

  await t.test('a linked worktree, whose git directory lies outside', async () => {
    await quietly('git switch -qc there plain; echo more >>z; git commit -qam more; git config user.email a@b.test', linked);
    for (const line of ['rm .git', 'rm "$(git rev-parse --git-dir)/commondir"', 'echo >"$(git rev-parse --git-common-dir)/hooks/update"', 'git config core.pager cat']) {
      assert.match((await linked.fails(line)).note, /contained: false/, line);
    }
  });

  await t.test('new repositories and submodules', async () => {
    await empty.fails('echo "gitdir: $TMPDIR" >.git');
    await quietly(`git init -q; git init -q sub; git init -q --bare bare.git; git commit -q --allow-empty -m one; rm -rf sub
      git worktree add -q here; git worktree move here there; git -C there status; git worktree remove there
      git submodule -q add ${origin} libs/a; git commit -qm two`, empty);
    await quietly('git -C libs/a commit -q --allow-empty -m three; git clone -q --recurse-submodules . again; cp -r bare.git copy.git', empty);
    await quietly('git submodule -q deinit -f libs/a; git submodule -q update --init; git -C libs/a status', empty);
    assert.equal(outside('git config core.filemode; git config core.symlinks || ls -d libs/a/.mcp.json', empty), 'true\nlibs/a/.mcp.json\n');
    await empty.fails('git -C libs/a config core.pager cat');
  });

  await t.test('a rebase leaves the person no exec line', async () => {
    const line = 'GIT_SEQUENCE_EDITOR="sed -i \'1i break\'" git rebase -qi --exec "touch ran" main ahead';
    assert.match((await agent.run(line)).note, /exec lines in \.git\/rebase-merge\/git-rebase-todo/);
    assert.equal(outside('git rebase --continue >/dev/null; git status --porcelain'), '');
    await agent.approved(line);
    assert.equal(outside('git rebase --continue >/dev/null; git status --porcelain'), '?? ran\n');
  });
});
