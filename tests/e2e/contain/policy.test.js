// The default policy with a real agent: which level a line gets, and what a grant does not cover.
import { containedWorld, NEEDS_CONTAINMENT, NEEDS_OTHER_HOST, serveContained } from '../support/contained.js';

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

const { shell } = await import('../support/sandbox.js');

test('the default policy', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { policy: null });
  world.file('home/notes.txt', 'private\n');
  world.file('home/app/a.txt', 'first\n');
  world.file('home/app/peek.sh', 'cat ~/notes.txt\n');
  shell(world, `git init -q --bare "$HOME/app/.remote.git"; cd app; git init -q -b main; echo /.remote.git >.gitignore
    git add .; git commit -qm first; git remote add origin "$PWD/.remote.git"; git worktree add -q ../tree`);
  const agent = await serveContained(world);
  const send = (command) => world.call(agent.name, 'agent_execute_command', { command });
  const asks = async (command, reason, decision = 'once') => {
    const [{ body }, approval] = await Promise.all([send(command), world.answer(decision)]);
    assert.match(approval.reason, reason);
    return body.result;
  };

  await t.test('runs scripts, changes and git unasked, and contained', async () => {
    await agent.succeeds('export A=1; echo $A > b.txt && git add . && git commit -qm second');
    assert.doesNotMatch((await agent.fails('sh peek.sh')).stdout, /private/);
  });

  await t.test('reads another worktree unasked; the home folder asks, and a yes opens it', async () => {
    assert.equal(await agent.succeeds('cat ../tree/a.txt'), 'first\n');
    assert.equal((await asks('cat ~/notes.txt', /contained commands cannot read/)).stdout, 'private\n');
  });

  await t.test('a yes to discarding work opens nothing', async () => {
    world.file('home/app/a.txt', 'changed\n');
    const result = await asks('git checkout a.txt && sh peek.sh', /discards work/);
    assert.equal(fs.readFileSync(`${agent.root}/a.txt`, 'utf8'), 'first\n');
    assert.notEqual(result.exit_code, 0);
    assert.doesNotMatch(result.stdout, /private/);
  });

  await t.test('an approved push over ssh has the keys and the network, in a terminal too', NEEDS_OTHER_HOST, async () => {
    world.file('home/.ssh/id_made_up', 'key\n');
    const ssh = world.file('ssh', '#!/bin/sh\ngrep -q key ~/.ssh/id_made_up && curl -fso /dev/null "http://$1" && exec sh -c "$2"\n', { mode: 0o755 });
    shell(world, `cd app; git config core.sshCommand ${ssh}; git config ssh.variant simple; git remote add forge "forge.test:$PWD/.remote.git"`);
    world.file('home/app/push.sh', 'git push -q forge main:script\n');
    assert.match((await agent.fails('sh push.sh')).note, /\.ssh\/id_made_up.*contained: false/);

    assert.equal((await asks('git push -q forge main:command', /it publishes/)).exit_code, 0);
    const terminal_id = await world.tool(agent.name, 'terminal_create');
    await Promise.all([world.tool(agent.name, 'terminal_exec', { terminal_id, command: 'git push -qu forge main:terminal', wait: 30 }), world.answer('once')]);
    assert.equal(shell(world, 'git -C app/.remote.git branch --format="%(refname:short)"; git -C app config branch.main.remote'), 'command\nterminal\nforge\n');
  });

  await t.test('a grant for a push covers no neighbour and no hook', async () => {
    const push = 'git push -q origin main';
    assert.equal((await asks(push, /it publishes/, 'always')).exit_code, 0);
    await agent.succeeds(push);
    await asks(`${push} && sh peek.sh`, /another part of the line/, 'deny');

    shell(world, 'git -C app config core.hooksPath githooks');
    await agent.succeeds(push);
    world.file('home/app/githooks/pre-push', '#!/bin/sh\nsh peek.sh\n', { mode: 0o755 });
    await asks(push, /hook pre-push/, 'deny');
  });

  await t.test('the file tools ask before they change what is guarded under another name', async () => {
    shell(world, 'cd app; mkdir editor; ln -s editor .vscode; git config core.hooksPath githooks; git config include.path ../shared.conf');
    for (const path of ['githooks/pre-commit', 'editor/tasks.json', 'shared.conf', '.remote.git/hooks/update']) {
      const [, approval] = await Promise.all([world.call(agent.name, 'agent_write_file', { path, content: '' }), world.answer('deny')]);
      assert.match(approval.reason, /run later/);
      assert.ok(!fs.existsSync(`${agent.root}/${path}`), path);
    }
    await world.tool(agent.name, 'agent_write_file', { path: 'src/hooks/config', content: '' });
  });
});
