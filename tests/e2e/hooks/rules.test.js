// `setup CLIENT --hooks` offers the client's own deny and ask rules, which wrapping hides, as rules of ours.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { beforeCommand, hook } from '../support/hooks.js';
import { onTerminal } from '../support/tmux.js';
import { newWorld, PROGRAM } from '../support/world.js';

const POLICY = 'home/.config/signalbox/policy.yaml';

async function claudeWorld(t, permissions) {
  const world = await newWorld(t);
  world.file('home/.claude/settings.json', JSON.stringify({ permissions }));
  return world;
}

async function setup(world, client, ...flags) {
  const { code, stdout, stderr } = await world.cli(['setup', client, '--hooks', ...flags], { input: 'y\n' });
  assert.equal(code, 0, stderr);
  return stdout;
}

/** Answers the question on a terminal, after `meanwhile`, and returns the screen. */
async function answer(world, key, meanwhile) {
  const terminal = await onTerminal(world, [PROGRAM, 'setup', 'claude', '--hooks']);
  await terminal.shows(/Add (this rule|these rules) to .*\[y\/N\]/);
  meanwhile?.();
  await terminal.press(key, 'Enter');
  assert.equal(await terminal.exitCode(), 0);
  return terminal.screen();
}

async function explain(world, client, command) {
  const args = ['policy', 'explain', '--json', '--policy', `${world.dir}/${POLICY}`, '--client', client, '--', command];
  const { verdict, contained } = JSON.parse((await world.cli(args)).stdout);
  return contained ? `${verdict}, contained` : verdict;
}

test("off a terminal it prints each client's rules, which can be pasted, and writes none", async (t) => {
  const world = await claudeWorld(t, { deny: ['Bash(touch:*)', 'Bash(a\x1b[2J)'], ask: ['Bash(git *)', 'Bash(rm:*)'], allow: ['Bash(sudo:*)'] });
  world.file('home/.codex/rules/mine.rules', 'prefix_rule(pattern = [["mv", "cp"]], decision = "forbidden")\nload("x")\n');
  world.file('home/.gemini/policies/mine.toml', '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "ln"\ndecision = "deny"\npriority = 5\n');
  world.file('home/.gemini/policies/broken.toml', '[[rule\n');
  world.file('home/.config/opencode/opencode.jsonc', '\ufeff// mine\r\n{"permission": {"bash": {"*": "ask", "ls *": "allow",}}}');
  world.file('home/.config/opencode/agents/plan.md', '---\npermission:\n  bash: deny\n---\nPlan.\n');

  const said = {};
  for (const client of ['claude', 'codex', 'gemini', 'opencode', 'copilot', 'cursor']) said[client] = await setup(world, client);
  assert.ok(!fs.existsSync(`${world.dir}/${POLICY}`));
  assert.match(said.claude, /own deny and ask rules no longer see them/);
  assert.match(said.claude, /run `signalbox policy init`, paste them at the top of `rules:` in \S+policy\.yaml/);
  assert.match(said.claude, /Not carried over: Bash\(a\\x1b\[2J\), in ~\/\.claude\/settings\.json/);
  assert.match(said.codex, /Not carried over: line 2 \(load/);
  assert.match(said.gemini, /Not carried over: every rule, in ~\/\.gemini\/policies\/broken\.toml/);
  assert.match(said.opencode, /Not carried over: permission\.bash, in \S+plan\.md/);
  assert.match(said.opencode, /"\*": "ask", .* matches `signalbox exec` too/);
  assert.match(said.copilot, /--deny-tool flags cannot be seen/);
  assert.doesNotMatch(said.cursor, /no longer see/);
  assert.match(JSON.parse(await setup(world, 'codex', '--json')).rules.yaml, /client: 'codex', command: '\^\(mv\|cp\)/);

  const printed = Object.values(said).map((text) => text.match(/signalbox they are:\n\n(.*?\n)\n/s)?.[1] ?? '');
  await world.cli(['policy', 'init']);
  fs.appendFileSync(`${world.dir}/${POLICY}`, printed.join(''));
  assert.doesNotMatch((await world.cli(['policy', 'check', `${world.dir}/${POLICY}`])).stdout, /warning/);
  for (const [client, command, expected] of [
    ['claude', 'touch a', 'deny'],
    ['claude', 'git status', 'confirm, contained'],
    ['claude', 'git push', 'confirm'],
    ['claude', 'rm -rf /', 'deny'],
    ['claude', 'sudo id', 'deny'],
    ['codex', 'touch a', 'allow, contained'],
    ['codex', 'cp a b', 'deny'],
    ['gemini', 'ln a b', 'deny'],
    ['opencode', 'make', 'confirm, contained'],
    ['opencode', 'ls', 'allow, contained'],
  ])
    assert.equal(await explain(world, client, command), expected, `${client}: ${command}`);
});

test('a yes creates the policy and reloads the hub, and a second run adds nothing', async (t) => {
  const world = await claudeWorld(t, { deny: ['Bash(touch:*)'] });
  await world.hub();
  const { root } = await world.agent('app');
  assert.match(await answer(world, 'y'), /Added 1 rule to .*\nThe hub has reloaded it/);
  const { denied, reason } = await hook(world, 'claude', root, beforeCommand('claude', root, 'touch a'));
  assert.ok(denied);
  assert.match(reason, /Claude Code's own rule Bash\(touch:\*\), in ~\/\.claude\/settings\.json/);

  const saved = fs.readFileSync(`${world.dir}/${POLICY}`, 'utf8');
  assert.match(saved, /^extends: '?default/);
  assert.match(await setup(world, 'claude'), /has them already: 1 rule\./);
  world.file(POLICY, saved.replace('rules:\n', "rules:\n  - {match: {command: '^touch', contained: true}, action: allow}\n"));
  assert.match(await setup(world, 'claude'), /Not carried over: Bash\(touch:\*\).* the policy allows `touch`/);
});

test("the person's policy keeps its comments, line ends and link, and stays as it is unless all is well", async (t) => {
  const world = await claudeWorld(t, { deny: ["Bash(say 'hi')"] });
  const before = '\ufeff# mine\r\nextends: cautious # careful';
  const real = world.file('dotfiles/policy.yaml', before);
  world.folder('home/.config/signalbox');
  fs.symlinkSync(real, `${world.dir}/${POLICY}`);

  assert.match(await answer(world, 'n'), /They are not in force/);
  assert.match(await answer(world, 'y', () => fs.appendFileSync(real, '!')), /They are not in force/);
  assert.equal(fs.readFileSync(real, 'utf8'), `${before}!`);
  assert.match(await answer(world, 'y'), /Added 1 rule.*\n.*`signalbox policy reload`/);
  const after = fs.readFileSync(real, 'utf8');
  assert.ok(after.startsWith(`${before}!\r\nrules:\r\n  - match:`), after);
  assert.doesNotMatch(after, /[^\r]\n/);
  assert.equal(await explain(world, 'claude', "say 'hi'"), 'deny');

  fs.writeFileSync(real, 'extends: default\nrules: [] # none yet\n');
  await answer(world, 'y');
  assert.match(fs.readFileSync(real, 'utf8'), /^rules: # none yet\n {2}- match:/m);
  fs.writeFileSync(real, 'extends: default\nrulez:\n');
  assert.match(await setup(world, 'claude'), /Correct the policy first: .*policy\.yaml:2: /);
});
