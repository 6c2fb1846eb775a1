// What the default policy lets run unasked really works contained, and the rest asks in plain words.
import { containedWorld, NEEDS_CONTAINMENT, serveContained } from '../support/contained.js';

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';

const { shell } = await import('../support/sandbox.js');

const SECRET = 'q8Zr2LmX9vKp4TnB7wYc';

function judging(world, agent) {
  const explain = async (args, tool = 'agent_execute_command') =>
    (await world.operator('POST', '/api/policy/explain', { workspace: agent.name, tool, arguments: args })).body;
  return {
    async runs(command) {
      const { verdict, contained, reason } = await explain({ command });
      assert.deepEqual([verdict, contained], ['allow', true], `${command}: ${reason}`);
      return agent.run(command);
    },
    async asks(args, reason, tool) {
      const answer = await explain(typeof args === 'string' ? { command: args } : args, tool);
      assert.equal(answer.verdict, 'confirm', JSON.stringify(args));
      assert.match(answer.reason, reason);
      return answer;
    },
  };
}

test('what the default policy runs and asks', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { policy: null });
  const readable = ['.claude/skills/a/SKILL.md', '.codex/skills/.system/SKILL.md', '.agents/skills/a/SKILL.md',
    '.claude/plugins/cache/a/SKILL.md', '.codex/plugins/cache/a/SKILL.md', 'go/pkg/mod/a/go.mod'];
  for (const name of [...readable, 'kept/b/SKILL.md', 'app/a.txt', 'app/src/secrets/store.go', 'app/src/secrets/aws/kms.go', 'app/token/token.go']) {
    world.file(`home/${name}`, 'text\n');
  }
  world.file('home/.codex/auth.json', SECRET);
  shell(world, `ln -s ~/kept/b .claude/skills/b; cd app; git init -q -b main; echo old >credentials; git add .; git commit -qm first
    git rm -q credentials; git commit -qm second; git remote add origin git@example.com:a/b.git; git worktree add -q ../tree; git init -q ../other`);
  const agent = await serveContained(world);
  const { runs, asks } = judging(world, agent);
  const prints = async (command, expected) => {
    const { stdout, stderr, exit_code } = await runs(command);
    assert.deepEqual([stdout, exit_code], [expected, 0], `${command}: ${stderr}`);
  };

  await t.test('shell plumbing runs', async () => {
    await prints('set -e; export A=1; B=2 sh -c \'echo $A$B\'', '12\n');
    await prints('ls *.txt | xargs cat; ls *.txt | xargs -I{} sh -c \'echo {}; cat {}\'', 'text\na.txt\ntext\n');
    await prints('tmp=$(mktemp -d)\ngit clone -q . "$tmp"\ncat "$tmp/a.txt"\nrm -rf "$tmp"\ntest ! -e "$tmp"', 'text\n');
    await prints('mkdir -p src/__pycache__/a; find . -name __pycache__ -prune -exec rm -rf {} +; ls src', 'secrets\n');
  });

  await t.test('a folder is build output only until git tracks a file in it', async () => {
    await prints('mkdir -p vendor/a dist; touch vendor/a/a.go dist/a.js; git add vendor; rm -r dist', '');
    await asks('rm -rf vendor', /vendor, where git tracks files/);
    await prints('git rm -rq --cached vendor', '');
    await prints('rm -rf vendor; test ! -e vendor', '');
  });

  await t.test('a login zsh runs', { skip: spawnSync('zsh', ['--version']).error && 'needs zsh' }, async () => {
    await prints("zsh -lc 'git branch --show-current'", 'main\n');
  });

  await t.test('the system, skills, caches and other worktrees are read', async () => {
    const paths = [...readable, '.claude/skills/b/SKILL.md', 'tree/a.txt'];
    await prints(`cat ${paths.map((name) => `~/${name}`).join(' ')}`, 'text\n'.repeat(paths.length));
    await prints('head -c 4 /etc/passwd; ls /tmp /usr >/dev/null', 'root');
    assert.match((await runs('ls ~/.cursor/skills ~/.cargo/registry/src ~/.claude/skills/gone')).stderr, /No such file/);
    await asks('cat ~/.codex/auth.json', /~\/\.codex\/auth\.json holds credentials/);
    await asks('ls ~/.claude', /~\/\.claude lies outside/);
  });

  await t.test('a plain word is a secret only as a file', async () => {
    await prints('cat src/secrets/store.go; git add src/secrets src/secrets/aws token; git branch password', 'text\n');
    await asks('git show HEAD~:credentials', /credentials may hold secrets/);
    await asks('git log -p -- credentials', /credentials may hold secrets/);
    world.file('home/app/api/token', SECRET);
    world.file('home/app/secrets/db', SECRET);
    await asks('cat api/token', /api\/token may hold secrets/);
    await asks('tar c secrets', /secrets may hold secrets/);
  });

  await t.test('a .env is listed and searched, and its secret is not shown', async () => {
    world.file('home/app/.env', `DB_URL=postgres://app:${SECRET}@db/app\n`);
    await prints('test -f .env && ls .env', '.env\n');
    assert.match((await runs('grep -rn DB_URL .')).stdout, /DB_URL=postgres:\/\/app:\[masked/);
    shell(world, 'ln -s .env app/notes');
    await asks('cat notes', /\.env may hold secrets/);
  });

  await t.test('a push says where it goes, from any folder', async () => {
    await asks('git add . && git push origin main', /^it publishes to origin/);
    await asks({ command: 'git push', working_directory: '../other' }, /^it publishes to /);
  });
});

test('a served home folder warns, and keeps its credentials from every tool', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { policy: null });
  const held = ['.config/gh/hosts.yml', '.ssh/config', '.bash_history'];
  for (const name of [...held, 'notes/a']) world.file(`home/${name}`, 'needle\n');
  const agent = await serveContained(world, world.home);
  const { runs, asks } = judging(world, agent);

  await agent.says(/workspace holds your home folder/);
  const status = await world.cli(['status']);
  assert.match(status.stdout + status.stderr, /workspace holds your home folder/);
  for (const path of held) {
    assert.equal((await asks(`cat ${path}`, /holds credentials/)).contained, false);
    await asks({ path }, /may hold secrets/, 'agent_read_file');
    await asks({ path, content: '' }, /may hold secrets/, 'agent_write_file');
  }
  await asks({ pattern: 'needle', path: '.config/gh' }, /may hold secrets/, 'agent_search');
  for (const [path, isNoted] of [['.', true], ['.config', true], ['notes', false]]) {
    const { note = '' } = await world.tool(agent.name, 'agent_search', { pattern: 'in no file', path });
    assert.equal(/credentials.* were not searched/.test(note), isNoted, path);
  }
  const { matches } = await world.tool(agent.name, 'agent_search', { pattern: 'needle' });
  assert.deepEqual(matches.map(({ path }) => path), ['notes/a']);
  assert.equal((await runs('grep -rs needle .')).stdout, './notes/a:needle\n');
});
