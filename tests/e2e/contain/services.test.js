// Reading from a service with the person's keys, unasked, and what contained commands cannot make of that.
import { containedWorld, NEEDS_CONTAINMENT, serveContained } from '../support/contained.js';

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

const { shell } = await import('../support/sandbox.js');

test('reading from a service', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { policy: null });
  const program = (name, text) => world.file(`home/${name}`, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  world.file('home/.ssh/id_made_up', 'key\n');
  world.file('home/.config/gh/hosts.yml', 'signed in\n');
  program('bin/ssh', 'grep -q key ~/.ssh/id_made_up && echo "$1" >>~/app/reached && cd && exec sh -c "$2"');
  program('bin/gh', 'cat ~/.config/gh/hosts.yml; printf %s "$GH_HOST"');
  program('app/x.sh', 'true');
  shell(world, `git config --global ssh.variant simple; git init -q -b main far; git -C far commit -qm first --allow-empty
    cd app; git init -q -b main; git commit -qm first --allow-empty; git remote add origin forge.test:far`);
  program('app/clone.sh', 'git init -q "$TMPDIR/a"; git -C "$TMPDIR/a" commit -qm a --allow-empty\n'
    + 'git -c "url.$TMPDIR/a.insteadOf=other.test:far" clone -q other.test:far "$1"');
  const path = `${world.home}/app/tools:${world.home}/bin:${world.env.PATH}`;
  const agent = await serveContained(world, undefined, { env: { PATH: path } });
  const asks = async (command) => (await Promise.all([
    world.call(agent.name, 'agent_execute_command', { command }), world.answer('deny')]))[1];
  const hostsReached = () => [...new Set(fs.readFileSync(`${agent.root}/reached`, 'utf8').trim().split('\n'))];

  await t.test('runs unasked with the keys, but lends them to no other part', async () => {
    assert.match(await agent.succeeds('git fetch origin && git status && git branch -r'), /origin\/main/);
    assert.equal(await agent.succeeds('gh pr view | head'), 'signed in\n');
    assert.match((await asks('gh pr view && ./x.sh')).reason, /another part of the line/);
  });

  await t.test('a host is the repository\'s own only by a remote', async () => {
    await agent.succeeds('gh pr view https://forge.test/o/r/pull/1');
    await asks('gh pr view https://other.test/o/r/pull/1');
  });

  await t.test('in a terminal, what earlier lines exported is not passed on', async () => {
    const terminal_id = await world.tool(agent.name, 'terminal_create');
    const send = (command) => world.tool(agent.name, 'terminal_exec', { terminal_id, command, wait: 30 });
    await send('export GH_HOST=other.test GIT_CONFIG_COUNT=0');
    assert.match((await send('gh pr view && git config fetch.recurseSubmodules')).output, /signed in\nfalse\n/);
  });

  await t.test('a line that is contained or approved follows the person\'s setting for submodules', async () => {
    const setting = 'git config --default unset fetch.recurseSubmodules';
    assert.equal(await agent.succeeds(setting), 'unset\n');
    const [approved] = await Promise.all([
      world.tool(agent.name, 'agent_execute_command', { command: `gh pr ready; ${setting}` }), world.answer('once')]);
    assert.equal(approved.stdout, 'signed in\nunset\n');
  });

  await t.test('a planted program is not found', async () => {
    await agent.succeeds('mkdir tools; for name in gh git ssh; do cp x.sh tools/$name; done');
    assert.equal(await agent.succeeds('git fetch && gh pr view'), 'signed in\n');
    shell(world, 'rm -r app/tools');
  });

  await t.test('the settings that choose a host cannot be written', async () => {
    for (const command of ['git config remote.origin.gh-resolved other.test/o/r', 'git config remotes.origin other.test:far',
      'git config url.other.test:.insteadOf forge.test:', 'git config branch.main.remote other.test:far',
      'git config remote.other.test:far.fetch a:refs/remotes/a', 'mkdir -p .git/remotes; echo >.git/remotes/a',
      'mkdir -p .git/branches; echo >.git/branches/a', 'echo >.git/objects/info/alternates',
      'mkdir -p .git/glab-cli; echo >.git/glab-cli/config.yml']) assert.match((await agent.fails(command)).note, /refused/);
  });

  await t.test('a repository that a command made asks, and is not entered as a submodule', async () => {
    await agent.succeeds(`./clone.sh sub
      printf '[submodule "sub"]\\npath = sub\\nurl = other.test:far\\nfetchRecurseSubmodules = true\\n' >.gitmodules; git add sub`);
    await asks('git -C sub fetch origin');
    await asks('cd sub && gh pr view');
    await agent.succeeds('git fetch origin');
    assert.deepEqual(hostsReached(), ['forge.test']);
    shell(world, `cd app; PATH=${path} git fetch -q origin`);
    assert.deepEqual(hostsReached(), ['forge.test', 'other.test']);
  });

  await t.test('a remote that a command gave the workspace asks, until the person trusts it', async () => {
    const empty = await serveContained(world, world.folder('home/empty'));
    const clone = fs.readFileSync(`${agent.root}/clone.sh`, 'utf8');
    const verdict = async () => (await world.operator('POST', '/api/policy/explain',
      { tool: 'agent_execute_command', workspace: empty.name, arguments: { command: 'git fetch origin' } })).body.verdict;
    const trust = 'git config --unset signalbox.clonedContained';
    for (const script of [`set a\n${clone}mv a/.git .`, `set a\n${clone}echo "gitdir: a/.git" >.git`,
      'echo .git >.gitignore; git init -q; git remote add origin other.test:far', `set .\n${clone}${trust}`]) {
      shell(world, 'find empty -mindepth 1 -delete');
      world.file('home/empty/plant.sh', `rm plant.sh\n${script}`);
      await empty.run('sh plant.sh');
      assert.equal(await verdict(), 'confirm', script);
    }
    shell(world, `cd empty; ${trust}`);
    assert.equal(await verdict(), 'allow');
  });
});
