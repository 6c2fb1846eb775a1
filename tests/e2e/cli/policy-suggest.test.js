// `signalbox policy suggest`: what it prints is pasted, reloaded, and tried with the same calls.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { describe, test } from 'node:test';
import { newDice } from '../support/shell-lines.js';
import { until } from '../support/world.js';

const { shell } = await import('../support/sandbox.js');
const { odd, serversWorld } = await import('../support/servers.js');

/** Answers the question that a call must raise. */
async function asked(world, call, decision = 'once') {
  let reply;
  const ended = call.then(({ body }) => (reply = body));
  await until(async () => reply ?? (await world.approvals())[0], 'a question');
  assert.equal(reply, undefined, `it did not ask: ${JSON.stringify([reply, await world.audit('limit=1')])}`);
  await Promise.all([ended, world.answer(decision)]);
}

async function suggest(world, ...flags) {
  const { code, stdout, stderr } = await world.cli(['policy', 'suggest', ...flags]);
  assert.equal(code, 0, stderr);
  return flags.includes('--json') ? JSON.parse(stdout) : stdout;
}

const countsOf = async (world, ...flags) => (await suggest(world, '--json', ...flags)).suggestions.map(({ saves, covers }) => [saves, covers]);

async function paste(world) {
  const file = path.join(world.dir, 'policy.yaml');
  const rules = await suggest(world);
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/^rules:\r?\n/m, (line) => line + rules));
  const { status, body } = await world.operator('POST', '/api/policy/reload', {});
  assert.equal(status, 200, JSON.stringify(body));
  assert.deepEqual(body.policies[0].warnings, []);
}

/** A repository with a remote on this machine, and programs that do nothing in place of those that reach out. */
async function project(t, policy) {
  const world = await containedWorld(t, { policy });
  for (const name of ['gh', 'docker', 'npm', 'kubectl']) world.file(`bin/${name}`, '#!/bin/sh\n', { mode: 0o755 });
  shell(world, 'git init -q --bare remote.git && git init -q -b main app && cd app && git commit -q --allow-empty -m one && git remote add origin ../remote.git');
  const agent = await serveContained(world, undefined, { env: { PATH: `${world.dir}/bin:${world.env.PATH}` } });
  const call = (command, options) => world.call(agent.name, 'agent_execute_command', { command }, options);
  return {
    world,
    agent,
    call,
    async approve(...commands) {
      for (const command of commands) await asked(world, call(command));
    },
    async stillAsks(...commands) {
      for (const command of commands) {
        const { body } = await world.operator('POST', '/api/policy/explain', { tool: 'agent_execute_command', workspace: agent.name, arguments: { command } });
        assert.notEqual(body.verdict, 'allow', command);
      }
    },
  };
}

describe('policy suggest', { concurrency: 4 }, () => {
  test('under the default, the rules save what they say and no more', NEEDS_CONTAINMENT, async (t) => {
    const { world, agent, call, approve, stillAsks } = await project(t, 'extends: default\nrules:\n');
    assert.match(await suggest(world), /^# No question is on record/);
    for (const name of ['a.md', 'b.md', '.env']) world.file(`home/my.notes/${name}`, 'text');
    const lines = [
      'git push origin main', 'git push -u origin main', 'git push origin HEAD', 'git -C . push origin main', 'git push -q origin main',
      "gh pr comment 1 --body 'it works'", 'gh pr comment 22 --body "and\nagain"', 'gh pr comment 3 --body done', 'gh pr comment 4 --body done',
      'cat ~/my.notes/a.md', 'wc -l ~/my.notes/b.md', 'sed -n 1p ~/my.notes/b.md',
      'docker ps && kubectl get pods', 'docker ps && kubectl get pods',
    ];
    const read = () => world.call(agent.name, 'agent_read_file', { path: '~/my.notes/a.md' });
    await approve(...lines, 'docker images');
    await asked(world, read());
    await asked(world, read());
    assert.deepEqual(await countsOf(world), [
      [5, 'git push to origin, without force'],
      [4, 'gh pr comment …'],
      [3, `cat, ls and the like in ${world.home}/my.notes`],
      [2, `reading files in ${world.home}/my.notes`],
      [2, 'docker ps …, together with kubectl get pods …'],
    ]);
    assert.match(await suggest(world), /^# These rules would have saved 16 of the last 17 questions/);
    assert.deepEqual(await countsOf(world, '--limit', '1'), []);

    await paste(world);
    for (const line of lines) assert.equal((await call(line)).status, 200, line);
    assert.equal((await read()).status, 200);
    assert.deepEqual(await countsOf(world), []);
    await stillAsks(
      'git push --force origin main', 'git push origin main -f', 'git push origin +main', 'git push origin :main', 'git push origin --delete main',
      'git push origin --mirror', 'git push other main', 'git push origin2', 'git push origin $BRANCH', 'git push origin main && ./deploy.sh',
      'gh pr comment 1 --body "$GITHUB_TOKEN"', 'gh pr comment 1 --body-file .env', 'gh pr comment 1 --delete-last', 'gh pr merge 1',
      'grep -r text ~/my.notes', 'cd ~/my.notes && grep -r text', 'rg --hidden text ~/my.notes', 'cat ~/my.notes/.e*', 'diff -rN ~/my.notes ~/my.notes/x',
      'find ~/my.notes -type f -exec cat {} +', 'cd ~/my.notes && cat .env', "sed 'r .env' ~/my.notes/a.md",
      'cat ~/my.notes/.env', 'cat ~/myXnotes/a.md', 'rm ~/my.notes/a.md', 'cat ~/my.notes/a.md ~/.ssh/config', 'docker run x',
    );
    await asked(world, world.call(agent.name, 'agent_search', { pattern: 'text', path: '~/my.notes' }), 'deny');
    const token = (await world.cli(['token', 'add', 'ci'])).stdout.trim();
    await asked(world, call('git push origin main', { token }), 'deny');
  });

  test('some questions get no rule, however often they were approved', NEEDS_CONTAINMENT, async (t) => {
    const { world, call, approve } = await project(t, "extends: default\nrules:\n  - {match: {command: '^docker top'}, action: confirm, remember: false}\n");
    world.file('home/app/.env', 'A=1');
    world.file('home/.config/tool/settings', 'x');
    world.file('home/app/.signalbox/policy.yaml', "rules: [{match: {command: '^docker stats'}, action: confirm}]");
    const never = [
      'cat .env', 'git reset --hard', 'rm -r data', 'git push --force origin main', 'npm publish', 'docker compose up', 'docker volume rm x', 'gh auth token',
      'kubectl get secrets', 'cat ~/.config/tool/settings', 'docker top', 'docker stats', 'gh pr close 1', 'docker info',
    ];
    await approve(...never, ...never, 'docker ps', 'docker ps');
    await asked(world, call('gh pr close 2 --comment "$(date)"'), 'deny');
    const token = (await world.cli(['token', 'add', 'ci'])).stdout.trim();
    await asked(world, call('docker info', { token }));
    assert.deepEqual(await countsOf(world), [[2, 'docker ps …']]);
  });

  test('what ran contained stays contained, and a host gets its own rule', NEEDS_CONTAINMENT, async (t) => {
    const { world, call, approve, stillAsks } = await project(t, '\ufeffextends: cautious\r\nrules:\r\n- {match: {command: ^halt}, action: deny}\r\n');
    await approve('npm test', 'npm test -- a.js', 'npm test b.js', 'npm test c.js', 'git checkout main', 'git checkout main', 'git checkout main');
    const server = net.createServer((socket) => socket.end()).listen(0, '127.0.0.1');
    t.after(() => server.close());
    await once(server, 'listening');
    const other = server.address().port;
    const connect = async (script, questions) => {
      world.file(`home/app/${script}`, `cat < /dev/tcp/127.0.0.1/${other}`);
      const connecting = call(`bash ${script}`);
      for (let i = 0; i < questions; i++) await world.answer('once');
      assert.equal((await connecting).body.result.exit_code, 0);
    };
    await connect('one.sh', 2);
    await connect('two.sh', 2);
    assert.deepEqual(await countsOf(world), [[4, 'npm test …'], [3, 'git checkout main'], [2, `connections to 127.0.0.1:${other}`]]);

    await paste(world);
    await call('npm test d.js');
    const [entry] = await world.audit('limit=1');
    assert.deepEqual([entry.verdict, entry.contained], ['allow', true]);
    await connect('three.sh', 1);
    await stillAsks('git checkout .', 'git checkout main .', 'npm test .env', 'npm test ~/x', 'npm publish');
  });

  test("a rule hides none of the person's own denials", NEEDS_CONTAINMENT, async (t) => {
    const { world, approve, stillAsks } = await project(t, "extends: default\nrules:\n  - {match: {command: '^git push origin prod'}, action: deny}\n");
    await approve('git push origin main', 'git push origin main', 'git push origin main', 'docker info', 'docker info');
    assert.deepEqual(await countsOf(world), [[3, 'git push origin main'], [2, 'docker info …']]);
    await paste(world);
    await stillAsks('git push origin prod');
  });

  test('a rule that could override one without a command is only a comment', NEEDS_CONTAINMENT, async (t) => {
    const policy = `extends: default
rules:
  - {match: {path: /private/, outside: true}, action: deny}
  - {match: {workspace: prod, outside: false}, action: deny}
  - {match: {caller: ci}, action: deny}
  - {match: {tool: agent_write_file}, action: deny}
`;
    const { world, approve, stillAsks } = await project(t, policy);
    world.file('home/notes/a.md', 'text');
    world.file('home/notes/private/b.md', 'text');
    const lines = ['cat ~/notes/a.md', 'docker ps'];
    await approve(...lines, ...lines, lines[0]);
    const withheld = async () => (await suggest(world, '--json')).withheld.map(({ saves, line }) => [saves, line]);
    assert.deepEqual([await countsOf(world), await withheld()], [[], [[3, 3], [2, 4]]]);
    assert.match(await suggest(world), /# Commented out: above \S+policy\.yaml:3, it could override that rule\.\n +# - match/);
    await paste(world);
    await stillAsks('cat ~/notes/private/b.md');

    world.file('policy.yaml', policy.replace(/.*prod.*\n/, ''));
    assert.deepEqual([await countsOf(world), await withheld()], [[[2, 'docker ps …']], [[3, 3]]]);
  });

  test('whatever a command holds, its rule loads and matches it alone', NEEDS_CONTAINMENT, async (t) => {
    const { world, call, approve, stillAsks } = await project(t, 'extends: cautious\nrules:\n');
    const dice = newDice(17);
    const pieces = [...'\'"\\$^.*+?()[]{}|#:,&!%`é’–😀\t\n', '\\b', '\\E', ': ', ' #'];
    const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
    const words = Array.from({ length: 8 }, (_, i) => `${i}${pieces.filter((_, at) => at % 8 === i).join('')}${dice.pick(pieces)}${dice.pick(pieces)}`);
    const lines = words.map((word) => `rm ${quoted(word)}`);
    await approve(...lines, ...lines);
    assert.equal((await suggest(world, '--json')).saves, 16);
    await paste(world);
    for (const line of lines) assert.equal((await call(line)).status, 200, line);
    await stillAsks(...lines.map((line) => `${line} more`), ...words.map((word) => `rm ${quoted(word.slice(0, 2))}`));
  });

  test("a server's tool gets a rule, unless one looks at its arguments", async (t) => {
    const policy = `rules:
  - {match: {tool: b__echo, arguments: {text: drop}}, action: deny}
  - {match: {tool: '\\w__.*'}, action: confirm}
  - {match: {tool: '.*'}, action: allow}
`;
    const { world, call, list, states } = await serversWorld(t, { a: odd('a'), b: odd('b') }, { policy });
    await list();
    await until(async () => Object.values(await states()).every(({ tools }) => tools > 0));
    for (const tool of ['a__echo', 'a__echo', 'b__echo', 'b__echo']) await asked(world, call(tool, { text: 'hello' }));
    assert.deepEqual(await countsOf(world), [[2, 'the tool a__echo']]);
    await paste(world);
    assert.equal((await call('a__echo', { text: 'more' })).status, 200);
  });
});
