// A repository's .signalbox/policy.yaml: it holds at once, only tightens, fails closed, and is guarded.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

const { shell } = await import('../support/sandbox.js');
const { odd, serversWorld } = await import('../support/servers.js');
const { ALLOW_ALL, until } = await import('../support/world.js');

const FILE = 'home/app/.signalbox/policy.yaml';
const rule = (match, action, more = '') => `rules:\n  - {match: ${match}, action: ${action}${more}}\n`;
const NEVER = rule("{command: '^touch deployed'}", 'deny', ', reason: ask the release manager');

test('a team policy', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { policy: null });
  shell(world, 'git init -q -b main app; cd app; mkdir sub; echo a >sub/a; git add -A; git commit -qm one; git branch before');
  const [agent, sub] = await Promise.all(['app', 'app/sub'].map((name) => serveContained(world, world.folder(`home/${name}`))));
  const file = path.join(agent.root, '.signalbox/policy.yaml');
  const run = (command, where = agent) => world.call(where.name, 'agent_execute_command', { command });
  const denied = async (call, pattern) => {
    const { status, body } = await call;
    assert.equal(status, 403, JSON.stringify(body));
    assert.match(body.error, pattern);
    return body.error;
  };

  await t.test('each change on disk holds for the next call', async () => {
    await agent.succeeds('touch deployed; rm deployed');
    world.file(FILE, NEVER);
    await denied(run('ls && env touch deployed'), /ask the release manager \(\.signalbox\/policy\.yaml:2\)/);
    assert.ok(!fs.existsSync(path.join(agent.root, 'deployed')));
    assert.doesNotMatch(JSON.stringify(await world.audit()), /\^touch|cnVsZXM6/);
    world.file(FILE, NEVER.replace('deployed', 'released'));
    await agent.succeeds('touch deployed');
    fs.rmSync(file);
    await agent.succeeds('touch released');
    world.file(FILE, Buffer.from(`\uFEFF${NEVER.replaceAll('\n', '\r\n')}`, 'utf16le'));
    const { body } = await world.operator('POST', '/api/policy/explain', { workspace: agent.name, tool: 'agent_execute_command', arguments: { command: 'touch deployed' } });
    assert.deepEqual([body.verdict, body.parts[0].file, body.parts[0].line], ['deny', '.signalbox/policy.yaml', 2]);
    world.file(FILE, rule('{tool: workspace_chat}', 'deny'));
    await denied(world.call(agent.name, 'workspace_chat', { message: 'Hi' }), /policy\.yaml:2/);
  });

  await t.test('a yes runs it contained, and "always" holds unless the rule forbids it', async () => {
    world.file(FILE, rule("{command: '^touch'}", 'confirm'));
    const [result, card] = await Promise.all([agent.run('touch .envrc'), world.answer('always')]);
    assert.equal(card.contained, true);
    assert.match(result.note, /could run later/);
    await agent.fails('touch .envrc');
    world.file(FILE, rule("{command: '^touch'}", 'confirm', ', remember: false'));
    await Promise.all([denied(run('touch .envrc'), /denied by the operator/), world.answer('deny')]);
  });

  await t.test('a connection meets the rules that hold when it is made', async () => {
    world.file(FILE, '');
    const running = agent.run('touch began; until [ -e go ]; do sleep 0.02; done; curl -fsS http://prod.test/');
    await until(() => fs.existsSync(path.join(agent.root, 'began')));
    world.file(FILE, rule('{tool: network_connect, arguments: {host: ^prod}}', 'deny', ', reason: not from here'));
    world.file('home/app/go', '');
    assert.match((await running).note, /not from here/);
  });

  await t.test("a subfolder obeys its repository's, with paths from the top, also after git init", async () => {
    world.file(FILE, rule('{path: ^sub/a$}', 'deny'));
    await sub.succeeds('git init -q');
    await denied(world.call(sub.name, 'agent_read_file', { path: 'a' }), /\.\.\/\.signalbox\/policy\.yaml:2/);
    await sub.fails('rm ../.signalbox/policy.yaml');
    fs.rmSync(path.join(sub.root, '.git'), { recursive: true });
  });

  await t.test('a wrong file stops what runs or changes, and says where', async () => {
    const secret = world.file('home/private', 'hunter2: [\n');
    for (const [make, cause] of [
      [() => world.file(FILE, rule('{command: ^ls}', 'allow')), /policy\.yaml:2: .*can only tighten/],
      [() => world.file(FILE, `# ${'x'.repeat(70_000)}`), /policy\.yaml:1: .*larger than 64 KiB/],
      [() => fs.symlinkSync(secret, file), /policy\.yaml:1: it is a link/],
      [() => shell(world, `mkfifo ${file}`), /policy\.yaml:1: it is a link, a folder or the like/],
      [() => world.file(FILE.replace('yaml', 'yml'), NEVER), /policy\.yml:1: this file would be ignored/],
    ]) {
      fs.rmSync(file);
      make();
      assert.doesNotMatch(await denied(run('ls'), cause), /hunter2/);
    }
    await denied(world.call(agent.name, 'agent_write_file', { path: 'b', content: '' }), /corrected or removed/);
    await world.tool(agent.name, 'agent_read_file', { path: 'sub/a' });
    fs.rmSync(file.replace('yaml', 'yml'));
    world.file(FILE, 'rules:\n  - mach: {}\n');
    const [status, doctor] = await Promise.all([world.cli(['status']), world.cli(['doctor'])]);
    for (const { stdout } of [status, doctor]) assert.match(stdout, /\.signalbox\/policy\.yaml:2: /);
    assert.equal(doctor.code, 1);
    world.file(FILE, NEVER);
    const { files } = (await world.operator('GET', `/api/policy/team?workspace=${agent.name}`)).body;
    assert.deepEqual(files.map(({ error, rules }) => [error, rules.map(({ line }) => line)]), [[null, [2]]]);
    assert.equal((await world.http('GET', '/api/policy/team')).status, 401);
  });

  await t.test('slow regexes cannot hold the hub', async () => {
    world.file(FILE, `rules:\n${"  - {match: {command: '^ls (a|aa)+$'}, action: deny}\n".repeat(200)}`);
    const line = Array(200).fill(`ls ${'a'.repeat(20)}b`).join(';');
    const began = performance.now();
    const errors = await Promise.all(Array.from({ length: 12 }, () => denied(run(line), /too long/)));
    // Each call owes a second of rest, and two may be owed. A hub that gets little processor time has rested meanwhile.
    if (performance.now() - began < 8000) assert.match(errors.join(), /try again in a few seconds/);
  });

  await t.test('no contained command changes it', async () => {
    world.file(FILE, '');
    shell(world, 'cd app; git add .signalbox; git commit -qm team');
    world.file(FILE, NEVER);
    for (const line of [
      'echo >.signalbox/policy.yaml', 'rm .signalbox/policy.yaml', 'mv .signalbox aside', 'sed -i d .signalbox/policy.yaml',
      'chmod 0 .signalbox', 'touch .signalbox/policy.yml', 'ln .signalbox/policy.yaml twin', 'git stash', 'git rm -qf .signalbox/policy.yaml',
      'git mv .signalbox aside', 'git checkout -f before', 'git checkout -- .signalbox',
    ]) {
      // In a script, no rule sees it.
      world.file('home/app/script', line);
      await agent.fails('sh script');
      assert.equal(fs.readFileSync(file, 'utf8'), NEVER, line);
      await denied(run('touch deployed'), /release manager/);
    }
  });
});

test("a team policy holds for a server's tools, and writing it asks under any policy", async (t) => {
  const { world, list } = await serversWorld(t, { a: odd('a') }, { policy: ALLOW_ALL });
  const [{ name: tool }] = (await list()).tools;
  world.file(FILE, rule(`{tool: ${tool}}`, 'deny'));
  assert.match((await world.call('app', 'workspace_call', { tool, arguments: {} })).body.error, /policy\.yaml:2/);
  const [{ status }, card] = await Promise.all([world.call('app', 'agent_write_file', { path: '.signalbox/policy.yaml', content: '' }), world.answer('deny')]);
  assert.deepEqual([status, card.reason, card.proposal], [403, "it may change the team's policy", null]);
});
