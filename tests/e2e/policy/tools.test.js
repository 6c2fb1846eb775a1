import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { connect } from '../support/mcp.js';
import { CAUTIOUS, CAUTIOUS_FILE, TRAFFIC_LIGHTS } from '../support/policies.js';
import { ALLOW_ALL, ROOT, newWorld } from '../support/world.js';

const GATEWAY = `${ROOT}/tests/cases/policy/gateway.yaml`;

test('policy check reports errors and warnings by line, with no hub', async (t) => {
  const world = await newWorld(t);
  const shipped = fs.readdirSync(`${ROOT}/conf`).filter((file) => file.startsWith('policy'));
  assert.ok(shipped.includes('policy.yaml'));
  for (const name of shipped) {
    const { code, stdout } = await world.cli(['policy', 'check', `${ROOT}/conf/${name}`]);
    assert.deepEqual([code, stdout.includes('warning')], [0, false], stdout);
  }
  const warned = await world.cli(['policy', 'check', GATEWAY]);
  assert.equal(warned.code, 0);
  assert.match(warned.stdout, /gateway\.yaml:\d+: warning: .*terminal_create/);

  world.file('wrong.yaml', 'rules:\n  - match:\n      command: "^rm\\b"\n    action: deny\n');
  const refused = await world.cli(['policy', 'check', 'wrong.yaml']);
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /^wrong\.yaml:3: .*single quotes/);
  assert.equal((await world.cli(['policy', 'default'])).stdout, fs.readFileSync(`${ROOT}/conf/policy.yaml`, 'utf8'));
});

test('explain shows each part with its rule, the same with and without a hub', async (t) => {
  const world = await newWorld(t);
  const command = 'ls | tee out; echo $(rm x)';
  const offline = await world.cli(['policy', 'explain', '--policy', world.file('policy.yaml', TRAFFIC_LIGHTS), '--json', '--', command]);
  const explanation = JSON.parse(offline.stdout);
  assert.deepEqual([explanation.verdict, explanation.reason], ['deny', 'red light']);
  assert.deepEqual(explanation.parts.map((part) => `${part.command} ${part.verdict} ${part.rule}`).sort(), ['echo $(rm x) allow 3', 'ls allow 3', 'rm x deny 1', 'tee out confirm 2']);

  await world.hub({ policy: TRAFFIC_LIGHTS });
  assert.deepEqual((await world.http('POST', '/api/policy/explain', { tool: 'terminal_exec', arguments: { command } })).body, explanation);
  assert.match((await world.cli(['policy', 'explain', '--', command])).stdout, /confirm +tee out\n +amber light\n +rule 2, at \S+policy\.yaml:5\n[^]*verdict: deny/);
  for (const body of [{}, { tool: 'terminal_exec', arguments: { command: 5 } }]) assert.equal((await world.http('POST', '/api/policy/explain', body)).status, 400);
  assert.deepEqual(await world.audit(), []);
});

test("explain asks the workspace's agent where paths lead", async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: CAUTIOUS });
  const { root } = await world.agent('a');
  fs.symlinkSync(world.file('outside', ''), `${root}/notes`);
  const verdict = async (command) => (await world.http('POST', '/api/policy/explain', { tool: 'terminal_exec', workspace: 'a', arguments: { command } })).body.verdict;
  assert.deepEqual([await verdict('cat notes'), await verdict('cat no*'), await verdict(`cat ${root}/other`)], ['confirm', 'confirm', 'allow']);
});

test('the policy changes only on reload, and a wrong one leaves the old in force', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS });
  await extension(t, world, 'x');
  const status = async () => (await world.call('x', 'terminal_exec', { terminal_id: 't', command: 'rm x' })).status;

  world.file('policy.yaml', `${ALLOW_ALL}    colour: green\n`);
  assert.match((await world.cli(['status'])).stdout, /changed on disk/);
  const refused = await world.cli(['policy', 'reload']);
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /policy\.yaml:4: .*colour.*old policy is still in force/);

  world.file('policy.yaml', ALLOW_ALL);
  assert.equal(await status(), 403);
  assert.equal((await world.cli(['policy', 'reload'])).code, 0);
  assert.equal(await status(), 200);
  assert.doesNotMatch((await world.cli(['status'])).stdout, /changed on disk/);
});

test("policy.yaml in the configuration folder replaces the built-in policy", async (t) => {
  const world = await newWorld(t);
  await world.hub();
  world.file('home/.config/signalbox/policy.yaml', TRAFFIC_LIGHTS);
  assert.match((await world.cli(['status'])).stdout, /built-in policy.*changed on disk/);
  assert.match((await world.cli(['policy', 'reload'])).stdout, /signalbox\/policy\.yaml, with 3 rules/);
});

test('replay lists the recorded calls that another file would judge differently', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS });
  const { root } = await world.agent('a');
  const terminal_id = await world.tool('a', 'terminal_create');
  for (const command of ['ls', 'mkdir made', 'rm x', `cat ${root}/x`]) await world.call('a', 'terminal_exec', { terminal_id, command, wait: 20 });

  assert.match((await world.cli(['policy', 'replay', 'policy.yaml'])).stdout, /^0 of 5 /);
  const { changes } = JSON.parse((await world.cli(['policy', 'replay', CAUTIOUS_FILE, '--json'])).stdout);
  assert.deepEqual(changes.map(({ command, was, now }) => [command, was, now]), [['rm x', 'deny', 'confirm'], ['mkdir made', 'allow', 'confirm']]);
});

test("replay leaves out the calls that came by another file's backend", async (t) => {
  const world = await newWorld(t);
  const narrow = (action) => world.file('narrow.yaml', `backend: {name: narrow, url: '${world.url}', path: /mcp/narrow}\nrules: [{match: {tool: '.*'}, action: ${action}}]`);
  await world.hub({ policy: ALLOW_ALL, args: ['--proxy', narrow('deny')] });
  await extension(t, world, 'x');
  await world.call('x', 'terminal_list', {});
  const { client } = await connect(t, world, { route: '/mcp/narrow' });
  const refused = await client.callTool({ name: 'terminal_list', arguments: { workspace: 'x' } });
  assert.ok(refused.isError);
  assert.match(refused.content[0].text, /policy denied/);

  assert.match((await world.cli(['policy', 'replay', 'policy.yaml'])).stdout, /^0 of 1 /);
  assert.match((await world.cli(['policy', 'replay', narrow('allow')])).stdout, /deny +allow[^]*^1 of 2 /m);
});

test('explain and token add point out a name that nothing has', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: `backend: {name: docs, url: '${world.url}', path: /mcp/docs}\n${ALLOW_ALL}` });
  const explain = (tool) => world.cli(['policy', 'explain', '--tool', tool, '--', 'ls']);
  assert.match((await explain('terminal_execute')).stderr, /no tool "terminal_execute"/);
  for (const tool of ['terminal_exec', 'docs__search']) assert.equal((await explain(tool)).stderr, '');

  const misspelt = await world.cli(['token', 'add', 'a', '--backend', 'dosc']);
  assert.match(misspelt.stdout, /^\S+\n$/);
  assert.match(misspelt.stderr, /no backend is named "dosc"/);
  assert.equal((await world.cli(['token', 'add', 'b', '--backend', 'docs'])).stderr, '');
});

test('one rule is counted in the singular', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: "rules: [{match: {tool: '.*'}, action: deny}]" });
  for (const args of [['status'], ['policy', 'reload'], ['policy', 'check', 'policy.yaml']]) assert.match((await world.cli(args)).stdout, / 1 rule$/m);
});

test('a regex that runs away denies the call, and the hub goes on', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: "rules:\n  - {match: {command: '^(a+)+$'}, action: confirm}\n  - {match: {tool: '.*'}, action: allow}\n" });
  const { calls } = await extension(t, world, 'x');
  const exec = (command) => world.call('x', 'terminal_exec', { terminal_id: 't', command });
  const { body } = await exec(`${'a'.repeat(60)}b`);
  assert.equal(body.code, 'denied');
  assert.match(body.error, /took too long/);
  assert.equal((await exec('ls')).status, 200);
  assert.equal(calls.length, 1);
});

test('the cautious policy on commands that a model labelled without a look at the code', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: CAUTIOUS });
  await world.agent('a');
  world.file('home/a/.env', 'KEY=1');
  world.file('home/a/.git/HEAD', 'ref: refs/heads/main\n');
  const wrong = [];
  for (const file of ['fresh.jsonl', 'fresh-2.jsonl']) {
    for (const line of fs.readFileSync(`${ROOT}/tests/cases/policy/${file}`, 'utf8').trim().split('\n')) {
      // `asks_because` marks a harmless command that the policy is known to ask about, and says why.
      const { command, verdict, asks_because } = JSON.parse(line);
      const { status, body } = await world.http('POST', '/api/policy/explain', { tool: 'terminal_exec', workspace: 'a', arguments: { command } });
      assert.equal(status, 200, `${command}: ${JSON.stringify(body)}`);
      if (body.policy_verdict !== (asks_because ? 'confirm' : verdict)) wrong.push(`${command}: ${body.policy_verdict} (${body.reason})`);
    }
  }
  assert.deepEqual(wrong, []);
});

test('a search for a secret asks where it would meet a .env', async (t) => {
  const world = await newWorld(t);
  for (const file of ['.env', 'api [1]/.env.local', 'docs/.env.example', 'src/a.c']) world.file(`home/a/${file}`, 'API_KEY=1');
  await world.hub();
  await world.agent('a');
  const asks = ['grep -rn API_KEY .', 'grep -ri password', 'grep -e x -e TOKEN --recursive src .', "grep -r Secret 'api [1]'",
    'cd api* && grep -r KEY', 'rg --hidden API_KEY', 'rg -uu API_KEY', "grep -r --include='*' API_KEY ."];
  const runs = ['grep -rn TODO .', 'grep -rn token .', 'grep -rn API_KEY src docs', 'cd src && grep -r API_KEY .', 'grep API_KEY src/a.c',
    "grep -rn --include='*.c' API_KEY .", 'rg API_KEY', 'rg --hidden TODO'];
  for (const command of [...asks, ...runs]) {
    const { body } = await world.http('POST', '/api/policy/explain', { tool: 'terminal_exec', workspace: 'a', arguments: { command } });
    assert.equal(body.verdict, asks.includes(command) ? 'confirm' : 'allow', command);
  }

  const [held] = await Promise.all([world.call('a', 'agent_execute_command', { command: asks[0] }), world.answer('deny')]);
  assert.equal(held.body.code, 'denied');
  assert.equal((await world.tool('a', 'agent_execute_command', { command: 'grep -r API_KEY src' })).stdout, 'src/a.c:API_KEY=1\n');
});
