import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { newChatWorld, newModel } from '../support/model.js';
import { freePort, newWorld } from '../support/world.js';

/** Runs the doctor. `found` gives the first finding of a check in that state whose detail matches. */
async function examine(world, args = [], options = {}) {
  const { code, stdout, stderr } = await world.cli(['doctor', '--json', ...args], options);
  const { ok, checks } = JSON.parse(stdout);
  assert.equal(code, ok ? 0 : 1, stderr);
  assert.equal(ok, !checks.some(({ state }) => state === 'failed'));
  for (const { state, detail, mend } of checks) assert.equal(Boolean(mend), state !== 'ok', detail);

  function found(check, state, pattern) {
    const finding = checks.find((it) => it.check === check && it.state === state && pattern.test(it.detail));
    assert.ok(finding, `no ${check} ${state} ${pattern} in ${stdout}`);
    return finding;
  }
  return { ok, found };
}

test('a sound set-up passes, and the check leaves no trace', async (t) => {
  const { world, model } = await newChatWorld(t, { policy: null });
  const other = await extension(t, world, 'other');
  await world.cli(['setup', 'codex']);

  const { ok, found } = await examine(world);
  assert.ok(ok);
  found('hub', 'ok', new RegExp(world.url));
  found('agents', 'ok', /^app answers/);
  found('agents', 'ok', /not asked: 1/);
  found('policy', 'ok', /built-in policy, with \d+ rules/);
  found('model', 'ok', /^app: .* 1 model$/);
  found('clients', 'ok', /^Codex/);
  found('programs', 'ok', /^bash \d/);
  found('programs', 'ok', /^rg \d/);
  assert.deepEqual([await world.audit(), other.calls, model.requests], [[], [], []]);
  assert.match((await world.cli(['doctor'])).stdout, /^ok +agents +app answers$/m);
});

test('an agent of another version fails the check, and status and up say which to restart', async (t) => {
  const { world, agent } = await newChatWorld(t);
  const other = await extension(t, world, null);
  const registration = { workspace: 'old', extension_url: other.url, root: world.folder('old'), features: ['facts'], status: { pid: agent.pid } };
  assert.equal((await world.operator('POST', '/api/register', registration)).status, 200);
  const sentence = /the agent of "old" is an older version.*; end that agent/;

  const { ok, found } = await examine(world);
  assert.equal(ok, false);
  assert.match(found('agents', 'failed', /^the agent of "old" is an older version/).mend, /^end that agent/);
  found('agents', 'ok', /^app answers/);
  assert.throws(() => found('agents', 'ok', /not asked/));
  assert.match((await world.cli(['status'])).stdout, sentence);
  assert.match((await world.cli(['up', '--detach', registration.root])).stderr, sentence);
  assert.deepEqual(other.calls, []);
});

test('without a hub it still checks the files, the clients and the model server', async (t) => {
  const world = await newWorld(t);
  const model = await newModel(t);
  world.file('home/.config/signalbox/policy.yaml', 'rules:\n  - match: {tool: x}\n    action: permit\n');
  world.file('home/.config/signalbox/signalbox.yaml', `model_url: http://127.0.0.1:${model.port}\n`);
  world.file('home/.cursor/mcp.json', '\ufeff// mine\r\n{"mcpServers": {"signalbox": {"command": "/gone/\\u001b[2J"},}}');
  world.file('home/.lmstudio/mcp.json', '{"mcpServers": {"signalbox": {"url": "http://127.0.0.1:9/mcp"}}}');
  world.file('home/.gemini/settings.json', '{\n"a": }');
  world.folder('home/.codex');

  const { found } = await examine(world);
  assert.match(found('hub', 'failed', /no hub at/).mend, /signalbox up/);
  found('policy', 'failed', /policy\.yaml:3: action must be/);
  found('model', 'ok', /1 model$/);
  assert.match(found('clients', 'failed', /^Cursor starts \/gone/).mend, /signalbox setup cursor`/);
  assert.match(found('clients', 'warning', /^LM Studio connects to/).mend, /signalbox setup lmstudio --http/);
  found('clients', 'warning', /settings\.json:2: /);
  found('clients', 'warning', /^Codex has no entry/);
  assert.ok(!(await world.cli(['doctor'])).stdout.includes('\x1b'));
  assert.ok(!fs.existsSync(world.state));

  for (const [client, ...flags] of [['cursor'], ['lmstudio', '--http']]) await world.cli(['setup', client, ...flags]);
  const fixed = await examine(world, ['--model-url', `http://127.0.0.1:${await freePort()}`]);
  fixed.found('clients', 'ok', /^Cursor/);
  fixed.found('clients', 'ok', /^LM Studio/);
  assert.match(fixed.found('model', 'warning', /connect/i).mend, /--model-url/);
});

test('it finds a dead agent, a lifted sandbox, an edited policy and an exposed token', async (t) => {
  const { world, agent } = await newChatWorld(t);
  await world.agent('bare', { args: ['--sandbox', 'off', '--model-url', `http://127.0.0.1:${await freePort()}`] });
  await agent.stop('SIGKILL');
  fs.appendFileSync(`${world.dir}/policy.yaml`, '# more\n');
  fs.chmodSync(`${world.state}/operator.token`, 0o644);

  const { found } = await examine(world);
  found('agents', 'failed', /^app: /);
  found('agents', 'ok', /^bare answers/);
  found('sandbox', 'warning', /^bare: off/);
  found('model', 'warning', /^bare: .*127\.0\.0\.1/);
  assert.match(found('policy', 'warning', /has changed/).mend, /policy reload/);
  assert.match(found('hub', 'failed', /operator\.token is open/).mend, /chmod 600/);

  fs.appendFileSync(`${world.dir}/policy.yaml`, 'rulez: []\n');
  (await examine(world)).found('policy', 'failed', /unknown key "rulez"/);
});

test('it tells another program from a hub, and an old bash from a new one', async (t) => {
  const world = await newWorld(t);
  const stranger = await extension(t, world, null);
  const withBash = (version) => {
    world.file('home/bin/bash', `#!/bin/sh\necho 'GNU bash, version ${version}(1)-release'\n`, { mode: 0o755 });
    return examine(world, ['--hub', stranger.url], { env: { PATH: world.folder('home/bin') } });
  };

  const { found } = await withBash('5.0.17');
  found('hub', 'failed', /not a signalbox hub/);
  found('model', 'warning', /not checked/);
  found('programs', 'failed', /version 5\.0\.17, and terminals need 5\.1/);
  assert.match(found('programs', 'failed', /^rg is not on the PATH/).mend, /ripgrep/);
  (await withBash('5.10.0')).found('programs', 'ok', /^bash 5\.10\.0/);
});
