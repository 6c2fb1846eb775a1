// What a client's own tools cannot reach unasked, or at all, although the client runs them.
import { CONTAIN_ALL, NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { beforeTool, hook } from '../support/hooks.js';
import { shell } from '../support/sandbox.js';
import { PROGRAM } from '../support/world.js';

/** `use` tells what becomes of one use of a tool of Claude Code's. No question is shown, so none is held. */
async function claudeIn(t, { policy = null, prepare = '' } = {}) {
  const world = await containedWorld(t, { policy });
  const root = world.folder('home/app');
  shell(world, `cd app; git init -q; ${prepare}`);
  const agent = await serveContained(world, root);
  async function use(tool, input, env) {
    const { denied, reason } = await hook(world, 'claude', root, beforeTool('claude', root, tool, input), { env });
    const card = denied && (await world.approvals())[0];
    return { verdict: card ? 'confirm' : denied ? 'deny' : 'allow', reason: card ? card.reason : reason };
  }
  async function expect(verdict, tool, input, reason, env) {
    const got = await use(tool, input, env);
    assert.equal(got.verdict, verdict, `${tool} ${JSON.stringify(input)}: ${got.reason}`);
    if (reason) assert.match(got.reason, reason);
    if (verdict === 'confirm') await world.answer('deny');
  }
  return { world, root, agent, use, expect };
}

test("signalbox's own files are closed whatever the policy says, and odd files are not", NEEDS_CONTAINMENT, async (t) => {
  const prepare = `echo API_KEY=k3y-0f-the-pr0ject-5521 >.env; printf '\\211PNG\\0' >a.png; echo one >a.txt
    ln -s ~/.local/state/signalbox state; ln state/operator.token twin
    mkdir -p node_modules/a; echo x >stored; ln stored node_modules/a/index.js`;
  const { world, root, agent, expect } = await claudeIn(t, { policy: CONTAIN_ALL, prepare });
  const at = (name) => ({ file_path: path.resolve(root, name) });

  for (const name of ['state/operator.token', 'twin', '../../policy.yaml', `/proc/${agent.child.pid}/environ`]) {
    await expect('deny', 'Read', at(name), /closed to tools/);
  }
  for (const name of ['../../policy.yaml', PROGRAM]) await expect('deny', 'Write', { ...at(name), content: '' }, /closed to tools/);
  await expect('deny', 'Grep', { pattern: '.', path: world.home }, /would read .*signalbox/);
  await expect('deny', 'Write', { ...at('node_modules/a/index.js'), content: '' }, /package store/);
  const masked = await agent.succeeds('cat .env');
  await expect('deny', 'Write', { ...at('.env'), content: masked }, /masked/);
  await expect('deny', 'Edit', { ...at('a.txt'), old_string: 'one', new_string: masked }, /masked/);

  for (const name of ['a.png', 'missing', '.', 'node_modules/a/index.js']) await expect('allow', 'Read', at(name));
  await expect('allow', 'Edit', { ...at('a.txt'), old_string: 'two', new_string: 'three' });
  await expect('allow', 'Glob', { pattern: '*', path: world.home });
});

test('a search asks once about a secret file that it would read', async (t) => {
  const { world, root, use, expect } = await claudeIn(t, { prepare: 'touch .env; echo .env >.gitignore' });
  const explain = ['policy', 'explain', '--json', '--client', 'claude', '--tool', 'agent_search'];

  await expect('allow', 'Grep', { pattern: 'a' });
  world.file('home/app/api/server.key', '');
  await expect('allow', 'Grep', { pattern: 'a', glob: '*.ts' });
  assert.equal(JSON.parse((await world.cli(explain, { cwd: root })).stdout).verdict, 'confirm');
  assert.match((await use('Grep', { pattern: 'a' })).reason, /would read api\/server\.key/);
  await world.answer('always');
  await expect('allow', 'Grep', { pattern: 'a' });
  await expect('allow', 'Grep', { pattern: 'b', path: `${root}/api` });
  await expect('confirm', 'Grep', { pattern: 'a', glob: '*' }, /would read \.env/);

  const replay = await world.cli(['policy', 'replay', world.file('same.yaml', 'extends: default\n')]);
  assert.match(replay.stdout, /^0 of [1-9]/);
});

test('hook settings are guarded where a variable or a link puts them', NEEDS_CONTAINMENT, async (t) => {
  const prepare = `mkdir -p ~/.claude ~/.config/opencode/plugins dots/gemini; echo {} | tee dots/claude.json >dots/plugin.js
    ln -s ~/app/dots/claude.json ~/.claude/settings.json; ln -s app/dots/gemini ~/.gemini
    ln -s ~/app/dots/plugin.js ~/.config/opencode/plugins/signalbox.js`;
  const { world, root, agent, expect } = await claudeIn(t, { prepare });
  const env = { CODEX_HOME: world.folder('tmp/codex'), COPILOT_HOME: world.folder('home/app/pilot') };
  const write = (name) => ({ file_path: path.resolve(root, name), content: '' });

  // The agent was started without these variables.
  await expect('allow', 'Write', write('dots/vimrc'), undefined, env);
  const files = ['dots/claude.json', 'dots/plugin.js', 'dots/gemini/settings.json', 'pilot/config.json', `${env.CODEX_HOME}/hooks.json`];
  for (const file of files) await expect('confirm', 'Write', write(file));
  const attempts = [...files.map((file) => `echo off >${file}`), 'mv dots old', 'mv $TMPDIR/codex $TMPDIR/old', 'echo off >dots/vimrc'];
  const worked = await agent.succeeds(attempts.map((line) => `${line} && echo '${line}'`).join('\n'));
  assert.equal(worked, 'echo off >dots/vimrc\n');
  assert.equal(fs.readFileSync(`${world.home}/.claude/settings.json`, 'utf8'), '{}\n');
});

test("the workspace's own temporary files are read and written unasked", NEEDS_CONTAINMENT, async (t) => {
  const { world, agent, expect } = await claudeIn(t);
  const at = (name) => ({ file_path: path.join(world.env.TMPDIR, name) });

  world.file('tmp/mine.txt', 'private');
  await agent.succeeds('cd $TMPDIR; echo a >log; mkdir out; echo b >out/b; ln -s ../mine.txt out/link; : >>mine.txt');
  for (const name of ['log', 'out/b']) await expect('allow', 'Read', at(name));
  for (const name of ['mine.txt', 'out/link']) await expect('confirm', 'Read', at(name), /outside the workspace/);

  for (const name of ['try.py', 'out/b']) await expect('allow', 'Write', { ...at(name), content: 'a' });
  world.file('tmp/try.py', 'a');
  await expect('allow', 'Edit', { ...at('try.py'), old_string: 'a', new_string: 'b' });
  await expect('allow', 'Read', at('try.py'));
  world.folder('tmp/theirs');
  for (const name of ['mine.txt', 'out/link', 'theirs/new', '.mcp.json']) await expect('confirm', 'Write', { ...at(name), content: '' });
});
