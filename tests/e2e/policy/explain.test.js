// Explain gives what a real call gets.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { NEEDS_LANDLOCK } from '../support/sandbox.js';
import { newWorld, until } from '../support/world.js';

const POLICY = `extends: default
rules:
  - {match: {command: '^touch ci', caller: ci}, action: deny}
  - {match: {command: '^touch asks', contained: true}, action: confirm}
  - {match: {command: '^touch always', contained: true}, action: confirm, remember: false}
  - {match: {command: '^touch keys'}, action: allow, sandboxed: true}
`;
const run = (command, more) => ({ tool: 'agent_execute_command', arguments: { command, ...more } });

async function setUp(t) {
  const world = await newWorld(t);
  world.file('home/vault/.env', 'KEY=1\n');
  world.file('home/app/.signalbox/policy.yaml', "rules:\n  - {match: {command: '^touch never'}, action: deny}\n  - {match: {command: '^touch team'}, action: confirm}\n");
  await world.hub({ policy: POLICY });
  await Promise.all([world.agent('app'), world.agent('vault')]);
  const token = async (wanted) => (await world.operator('POST', '/api/tokens', wanted)).body.token;
  const tokens = { ci: await token({ name: 'ci', workspace: 'app' }) };
  const call = (caller, workspace, question) => world.call(workspace, question.tool, question.arguments, { token: tokens[caller] });
  await Promise.all([call('local', 'app', run('touch asks')), world.answer('always')]);
  await Promise.all([call('ci', 'app', run('touch asks-ci')), world.answer('always')]);
  return { world, tokens, call };
}

test('explain agrees with real calls, for each caller and with its grants', NEEDS_LANDLOCK, async (t) => {
  const { world, tokens, call } = await setUp(t);
  fs.symlinkSync(world.file('home/.ssh/id_ed25519', 'not a key\n'), `${world.home}/app/notes`);
  const cases = [
    ['local', 'app', run('touch plain'), 'allow', 'contained'],
    ['local', 'app', run('touch keys'), 'allow', 'sandboxed'],
    ['local', 'app', run('touch ci'), 'allow', 'contained'],
    ['ci', 'app', run('touch ci'), 'deny', null],
    ['local', 'app', run('touch asks'), 'allow', 'contained'],
    ['ci', 'app', run('touch asks'), 'confirm', 'contained'],
    ['ci', 'app', run('touch asks-ci'), 'allow', 'contained'],
    ['local', 'app', run('touch asks-ci'), 'confirm', 'contained'],
    ['local', 'app', run('touch asks; touch always'), 'confirm', 'contained'],
    ['local', 'app', run('touch asks', { contained: false }), 'confirm', 'sandboxed'],
    ['local', 'app', run('touch plain', { sandbox: false }), 'confirm', 'unsandboxed'],
    ['local', 'app', run('cat notes'), 'confirm', 'sandboxed'],
    ['local', 'app', { tool: 'agent_read_file', arguments: { path: 'notes' } }, 'confirm', null],
    ['local', 'app', run('touch never'), 'deny', null],
    ['ci', 'app', run('touch team'), 'confirm', 'contained'],
    ['local', 'vault', run('ls'), 'allow', 'contained'],
    ['local', 'vault', run('touch plain'), 'confirm', 'contained'],
    ['ci', 'vault', run('ls'), 'deny', null],
  ];
  for (const [caller, workspace, question, verdict, level] of cases) {
    const what = `${caller} in ${workspace}: ${JSON.stringify(question.arguments)}`;
    const { body } = await world.operator('POST', '/api/policy/explain', { ...question, workspace, caller, client: 'claude' });
    assert.deepEqual([body.verdict, body.level], [verdict, level], `${what}: ${body.reason}`);
    const own = await world.http('POST', '/api/policy/explain', { ...question, workspace }, { token: tokens[caller] });
    if (own.status === 200) assert.deepEqual(own.body, body, what);

    let status, card;
    const pending = call(caller, workspace, question).then((reply) => (status = reply.status));
    await until(async () => status ?? (card = (await world.approvals())[0]));
    if (card) await world.answer('deny');
    await pending;
    assert.equal(card ? 'confirm' : status === 200 ? 'allow' : 'deny', verdict, what);
    if (own.status !== 200) continue;
    const [entry] = await world.audit();
    assert.deepEqual([entry.reason, Boolean(entry.contained)], [body.reason, level === 'contained'], what);
  }
});

test('policy explain finds the workspace, and names the file, the grant and the level', NEEDS_LANDLOCK, async (t) => {
  const { world, tokens } = await setUp(t);
  const explain = async (...args) => (await world.cli(['policy', 'explain', ...args], { cwd: world.folder('home/app/src') })).stdout;
  const { id } = (await world.operator('GET', '/api/grants')).body.grants.find(({ caller }) => caller === 'ci');

  assert.match(await explain('--caller', 'ci', '--', 'touch asks-ci'), new RegExp(`workspace app[^]*grant ${id}\\)\n.*policy\\.yaml:4\nverdict: allow.*\nIt would run contained`));
  const granted = JSON.parse(await explain('--caller', 'ci', '--json', '--', 'touch asks-ci'));
  assert.deepEqual([granted.policy_verdict, granted.parts[0].grant], ['confirm', id]);
  assert.match(await explain('--', 'touch keys'), /It would run sandboxed/);
  assert.match(await explain('--', 'touch never'), /\.signalbox\/policy\.yaml:2\nverdict: deny/);
  assert.match(await explain('--workspace', 'vault', '--', 'touch plain'), /verdict: confirm .*secret file/);

  const ask = (more, token) => world.http('POST', '/api/policy/explain', { ...run('touch asks'), workspace: 'app', ...more }, { token });
  assert.equal((await ask({ caller: 'local' }, tokens.ci)).status, 403);
  for (const wrong of [{ client: 5 }, { caller: 'x'.repeat(65) }]) assert.equal((await ask(wrong, world.operatorToken)).status, 400);

  world.file('policy.yaml', "extends: default\nrules:\n  - {match: {command: '^touch', contained: true}, action: confirm, reason: it makes a file}\n");
  assert.match((await world.cli(['policy', 'reload'])).stdout, new RegExp(`policy\\.yaml:3 asks \\(it makes a file\\), but grant ${id} allows touch asks-ci`));
});

test("a backend's token is explained by that backend's rules", async (t) => {
  const world = await newWorld(t);
  const backend = (name, url) => ['--proxy', world.file(`${name}.yaml`, `backend: {name: ${name}, url: '${url}', path: /mcp/${name}}\nrules:\n  - {match: {command: '^ls'}, action: deny}\n  - {match: {tool: '.*'}, action: allow}\n`)];
  await world.hub({ policy: 'rules: []\n', args: [...backend('own', world.url), ...backend('other', 'http://127.0.0.1:1')] });
  const decided = async (caller, command) => {
    const { body } = await world.operator('POST', '/api/policy/explain', { ...run(command), caller });
    return [body.verdict, body.parts[0].line];
  };
  for (const name of ['own', 'other']) await world.operator('POST', '/api/tokens', { name, backend: name });
  assert.deepEqual(await Promise.all([decided('own', 'ls'), decided('own', 'pwd'), decided('other', 'pwd')]), [['deny', 3], ['deny', null], ['allow', 4]]);
});
