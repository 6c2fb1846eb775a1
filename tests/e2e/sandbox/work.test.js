// Real tools at work inside the sandbox, and the folders that are opened for them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { NEEDS_LANDLOCK, sandboxWorld, serve, shell, startHub } from '../support/sandbox.js';

const NEW_REPOSITORY = (name) => `git init -q ${name}; git -C ${name} commit -q --allow-empty -m first`;

for (const inTemporary of [false, true]) {
  test(`npm install, a C build and PTYs work, with HOME ${inTemporary ? 'in' : 'outside'} TMPDIR`, NEEDS_LANDLOCK, async (t) => {
    const world = await sandboxWorld(t, { inTemporary });
    world.file('home/greeting/package.json', '{"name": "greeting", "version": "1.0.0"}');
    world.file('home/greeting/index.js', 'module.exports = "hello";');
    world.file('home/app/package.json', '{"name": "app"}');
    world.file('home/app/hello.c', '#include <stdio.h>\nint main(void) { puts("built"); }\n');
    await startHub(world);
    const agent = await serve(world, world.folder('home/app'));

    await agent.succeeds('npm install --offline --install-links --no-audit --no-update-notifier ../greeting');
    assert.equal(await agent.succeeds(`node -p 'require("greeting")'`), 'hello\n');
    assert.ok(fs.existsSync(`${world.home}/.npm/_cacache`));
    assert.equal(await agent.succeeds('make -s hello && ./hello'), 'built\n');

    assert.match(await agent.succeeds(`python3 -c 'import pty; pty.spawn(["tty"])'`), /^\/dev\/pts\/\d+/);
    const tmux = 'SHELL=/bin/sh tmux -S socket -f /dev/null';
    assert.match(await agent.succeeds(`${tmux} new -d 'tty > pane; ${tmux} wait -S done' \\; wait done; cat pane`), /^\/dev\/pts/);
    const terminal_id = await world.tool(agent.name, 'terminal_create');
    const command = `echo a > /dev/tty && echo b > /dev/stdout && python3 -c 'import os; os.openpty()' && ! touch ~/x`;
    const result = await world.tool(agent.name, 'terminal_exec', { terminal_id, command, wait: 20 });
    assert.equal(result.exit_code, 0, result.output);
    assert.match(result.output, /^a\nb\n/);
  });
}

test('git commits in a repository, a subfolder, a worktree and a submodule', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  shell(world, `${NEW_REPOSITORY('main')}; ${NEW_REPOSITORY('library')}; cd main; mkdir -p deep/er
    git worktree add -q ../tree; git submodule add -q ../library module; git commit -qm module`);
  await startHub(world);
  for (const folder of ['main', 'main/deep/er', 'tree', 'main/module']) {
    const agent = await serve(world, `${world.home}/${folder}`);
    await agent.succeeds(`echo text > file && git add file && git commit -qm 'in ${folder}'`);
    assert.equal(shell(world, `git -C ${folder} log -1 --format=%s`), `in ${folder}\n`);
    if (folder !== 'main') await agent.fails('touch ~/main/stray');
  }
});

test('a .git that a command wrote opens nothing at the next start', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  shell(world, `${NEW_REPOSITORY('victim')}; git -C victim worktree add -q ../tree`);
  await startHub(world);
  const target = `${world.home}/victim/.git`;
  for (const [index, plant] of [
    `echo 'gitdir: ${target}' > .git`,
    `echo 'gitdir: ${target}/worktrees/tree' > .git`,
    `ln -s ${target} .git`,
    `mkdir .git && echo ${target} > .git/commondir`,
    `mkdir -p worktrees/w && echo $PWD/.git > worktrees/w/gitdir && echo ${target} > worktrees/w/commondir &&
     echo 'gitdir: worktrees/w' > .git`,
  ].entries()) {
    const root = world.folder(`home/project${index}`);
    const first = await serve(world, root);
    await first.succeeds(plant);
    await first.stop();
    await (await serve(world, root)).fails(`touch ${target}/planted`);
  }
});

test("caches are open, but not their tools' programs or settings", NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  world.file('home/.cargo/bin/cargo', '', { mode: 0o755 });
  world.env.PATH += `:${world.home}/.cargo/bin:${world.folder('home/.cache/uv/bin')}`;
  world.env.GOMODCACHE = world.folder('modules');
  await startHub(world);
  const agent = await serve(world, world.folder('project'));
  await agent.succeeds('touch ~/.cargo/registry/a ~/.cache/pip/a $GOMODCACHE/a');
  for (const file of ['.cargo/bin/a', '.cargo/config.toml', '.cache/uv/bin/a', '.cache/a', '.npmrc']) {
    await agent.fails(`touch ~/${file}`);
  }
});

test('sandbox_writable opens folders, but not through a link that commands can change', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  const root = world.folder('project');
  world.folder('home/data');
  fs.symlinkSync(world.folder('home/private'), `${root}/out`);
  world.file('home/.config/signalbox/signalbox.yaml', `sandbox_writable:\n  - ~/data\n  - ${root}/out\n`);
  await startHub(world);
  const agent = await serve(world, root);
  await agent.says(/sandbox_writable: .*\/out does not exist, or goes through a link/);
  await agent.succeeds('touch ~/data/a');
  await agent.fails('touch out/a');
});
