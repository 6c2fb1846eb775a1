// What the proposed "always" covers, on real folders, links and repositories.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';

import { CAUTIOUS } from '../support/policies.js';
import { newWorld } from '../support/world.js';

async function newProject(t, policy) {
  const world = await newWorld(t);
  const git = (cwd, ...args) => execFileSync('git', args, { cwd, env: world.env, encoding: 'utf8' });
  world.file('home/.gitconfig', '[user]\nname = Me\nemail = me@example.com\n');
  for (const name of ['api', 'wiki']) git(world.folder(`home/${name}`), 'init', '-q');
  world.file('home/wiki/docs/README', 'first\n');
  world.file('home/wiki/top.md', 'second\n');
  world.file('home/wiki/.env', 'DB_URL=a\n');
  world.file('home/diary/today.md', 'private\n');
  fs.symlinkSync('../diary/today.md', `${world.home}/wiki/link`);
  await world.hub({ policy });
  const { root } = await world.agent('api');

  /** Answers a question if one comes: {card, output}. */
  const send = async (command, decision = 'deny') => {
    let reply, card;
    const sent = world.call('api', 'agent_execute_command', { command }).then((answer) => (reply = answer));
    while (!reply)
      if ((await world.approvals()).length > 0) card = await world.answer(decision, decision === 'always' ? { proposed: true } : {});
    await sent;
    return { card, output: reply.body.result?.stdout };
  };
  return { world, send, git: (...args) => git(root, ...args) };
}

test('one answer covers reading a sibling project, but not its secrets, its links or a write', async (t) => {
  const { send } = await newProject(t);

  const { card } = await send('sed -n 1,9p ~/wiki/docs/README && git status --short | head', 'always');
  assert.deepEqual(card.proposal.covers, ['reading in ~/wiki  (not its files of secrets)']);
  for (const line of ['cat ~/wiki/*.md', 'set -e; cd ~/wiki && git status -s >/dev/null && cat top.md', 'git -C ~/wiki status -s >/dev/null; grep -h sec ~/wiki/top.md'])
    assert.deepEqual(await send(line), { card: undefined, output: 'second\n' }, line);
  for (const line of ['cat ~/wiki/.env', 'grep -r DB ~/wiki', 'cat ~/wiki/link', 'cat ~/wiki/../diary/today.md', 'touch ~/wiki/new', 'cat ~/wiki/top.md; touch new'])
    assert.ok((await send(line)).card, line);
});

test("a folder's grant covers no search that would read a secret file, however deep", async (t) => {
  const { send, world } = await newProject(t);
  const searched = async () => (await world.tool('api', 'agent_search', { path: '~/wiki', pattern: 'first|DB' })).matches.map(({ path }) => path);
  world.file('home/wiki/docs/node_modules/a/test.pem', 'third\n');
  await send('cat ~/wiki/top.md', 'always');
  assert.deepEqual(await send('grep -rh first ~/wiki/docs'), { card: undefined, output: 'first\n' });

  world.file('home/wiki/docs/a/b/c/server.key', 'first\n');
  const { card } = await send('grep -rh first ~/wiki/docs');
  assert.match(card.reason, /the search would read a\/b\/c\/server\.key/);
  assert.deepEqual(await searched(), [`${world.home}/wiki/docs/README`]);
  for (let i = 0; i < 40; i++) world.file(`home/wiki/docs/${i}.md`, '');
  assert.match((await send('grep -rh first ~/wiki/docs/*')).card.reason, /server\.key/);
  assert.equal((await send('grep -rh first ~/wiki/docs/*.md')).card, undefined);
});

test('one answer covers commits with any message, but nothing that discards work', async (t) => {
  const { send, git } = await newProject(t, CAUTIOUS);
  const commit = (message) => `git commit -q --allow-empty -m "$(cat <<'EOF'\n${message}\nEOF\n)"`;

  assert.deepEqual((await send(commit('First'), 'always')).card.proposal.covers, ['git commit  (with any arguments)']);
  assert.equal((await send(commit("It's $5\n\nSecond (of two)"))).card, undefined);
  assert.equal(git('log', '--format=%s'), "It's $5\nFirst\n");
  assert.equal((await send('git reset --hard')).card.proposal.wider, false);
});

test('one answer covers pushing to a remote, but no line that would lend the keys to another part', async (t) => {
  const { send, git, world } = await newProject(t);
  git('init', '-q', '--bare', world.folder('home/api/origin.git'));
  git('remote', 'add', 'origin', `${world.home}/api/origin.git`);
  git('remote', 'add', 'far', 'git@example.invalid:me/api.git');
  git('commit', '-q', '--allow-empty', '-m', 'First');

  assert.ok((await send('git push origin HEAD:refs/heads/a', 'always')).card.proposal.wider);
  assert.equal((await send('set -eu; echo start; git push origin HEAD:refs/heads/b 2>&1 | tail -1; date')).card, undefined);
  assert.match(git('ls-remote', 'origin'), /refs\/heads\/b/);
  assert.match((await send('touch a && git push origin HEAD:refs/heads/c')).card.reason, /separate call/);
  for (const line of ['A=1 git push origin', 'env -i git push origin', 'git push origin > log', "zsh -lc 'git push origin'"])
    assert.ok((await send(line)).card, line);

  const explain = async (command) => (await world.operator('POST', '/api/policy/explain', { workspace: 'api', tool: 'agent_execute_command', arguments: { command } })).body;
  assert.equal((await explain('git fetch far')).verdict, 'allow');
  const { verdict, contained, reason } = await explain("zsh -lc 'git fetch far'");
  assert.deepEqual({ verdict, contained }, { verdict: 'confirm', contained: false });
  assert.match(reason, /sent by itself/);
});
