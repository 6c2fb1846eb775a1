// network_connect as the hub sees it. Nothing here connects anywhere: a stand-in only asks.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import test from 'node:test';
import { connect } from '../support/mcp.js';
import { standInAgent } from '../support/stand-in-agent.js';
import { freePort, newWorld, until } from '../support/world.js';

const POLICY = `rules:
  - match: {tool: network_connect, arguments: {host: 'denied\\.test:.*'}}
    action: deny
  - match: {tool: network_connect, arguments: {host: 'ask.*'}}
    action: confirm
  - match: {command: '.*', contained: true}
    action: allow
  - match: {tool: '.*'}
    action: allow
`;

test('a connection is a call in the name of whoever started its command', async (t) => {
  const world = await newWorld(t);
  const remotePort = await freePort();
  const args = ['--remote', `127.0.0.1:${remotePort}`];
  let hub = await world.hub({ policy: POLICY, args });
  const app = await standInAgent(t, world, 'app');
  const other = await standInAgent(t, world, 'other');
  const addToken = async (wanted) => (await world.operator('POST', '/api/tokens', wanted)).body.token;
  const install = await app.run('./install');

  await t.test('rules decide, and the log has the host and the command', async () => {
    assert.deepEqual(await app.connect(install, 'open.test:443'), { held: false, result: 'Allowed' });
    assert.equal((await app.connect(install, 'denied.test:443')).code, 'denied');
    const rows = (await world.audit('tool=network_connect')).map((row) => [row.caller, row.command, row.arguments.host, row.verdict, row.outcome]);
    assert.deepEqual(rows, [
      ['local', './install', 'denied.test:443', 'deny', 'not_sent'],
      ['local', './install', 'open.test:443', 'allow', 'done'],
    ]);
  });

  await t.test('fifty connections make one question, which shows the host and the command', async () => {
    const answers = Promise.all(Array.from({ length: 50 }, () => app.connect(install, 'ask.test:443')));
    const card = await world.approval();
    assert.deepEqual([card.tool, card.action, card.host, card.command, card.caller], ['network_connect', 'connect', 'ask.test:443', './install', 'local']);
    await world.answer('always');
    assert.ok((await answers).every((answer) => answer.result === 'Allowed'));
    assert.ok((await answers).some((answer) => answer.held));
    assert.equal((await world.audit('verdict=confirm')).length, 1);
    assert.equal((await app.connect(install, 'ask.test:443')).held, false);
  });

  await t.test('a no refuses it, and hanging up withdraws it', async () => {
    const [refused] = await Promise.all([app.connect(install, 'ask.test:22'), world.answer('deny')]);
    assert.deepEqual([refused.held, refused.code], [true, 'denied']);
    const hangUp = new AbortController();
    const asking = app.connect(install, 'ask.test:22', { signal: hangUp.signal });
    await world.approval();
    hangUp.abort();
    await assert.rejects(asking);
    await until(async () => (await world.approvals()).length === 0);
  });

  await t.test('the hub is denied under any spelling, whatever the rules say', async () => {
    const addresses = Object.values(os.networkInterfaces()).flat().map(({ address, family }) => (family === 'IPv6' ? `[${address}]` : address));
    for (const host of ['localhost', 'localhost.', 'a.localhost', '127.9.9.9', '127.1', '2130706433', '0.0.0.0', '[::]', '[::ffff:127.0.0.1]', os.hostname(), ...addresses])
      for (const port of [world.port, remotePort]) assert.match((await app.connect(install, `${host}:${port}`)).error ?? host, /never reaches the hub/);
    assert.equal((await app.connect(install, `open.test:${world.port}`)).result, 'Allowed');
  });

  await t.test('no caller can ask, and no agent for another', async () => {
    const before = (await world.audit()).length;
    assert.equal((await world.call('app', 'network_connect', { host: 'open.test:443' })).body.code, 'unknown_tool');
    const asOperator = { ...install.origin, text: install.origin.text.replace('local', 'operator') };
    for (const forged of [{ secret: other.secret }, { secret: null }, { origin: null }, { origin: asOperator }, { workspace: 'other', secret: other.secret }])
      assert.equal((await app.connect(install, 'open.test:443', forged)).code, 'forbidden', JSON.stringify(forged));
    for (const invalid of [{ host: null }, { host: '' }, { host: 7 }, { command: {} }])
      assert.equal((await app.connect(install, 'open.test:443', invalid)).code, 'bad_request', JSON.stringify(invalid));
    assert.equal((await world.audit()).length, before);
  });

  await t.test("a token's command connects in its name, also after a restart, until it is revoked", async () => {
    const server = await app.run('./serve', {}, { token: await addToken({ name: 'ci' }) });
    await hub.stop();
    hub = await world.hub({ policy: POLICY, args });
    assert.equal((await app.connect(server, 'open.test:443')).result, 'Allowed');
    const held = app.connect(server, 'ask.test:443');
    assert.equal((await world.approval()).caller, 'ci');
    await world.operator('DELETE', '/api/tokens/ci');
    assert.match((await held).error, /revoked/);
    await addToken({ name: 'ci' });
    assert.match((await app.connect(server, 'open.test:443')).error, /revoked/);
  });

  await t.test('a command is told which other workspaces its caller may see', async () => {
    await standInAgent(t, world, 'claimed', { token: await addToken({ name: 'stranger', agent: true }) });
    assert.deepEqual((await app.run('./a')).workspaces, { visible: [other.root], hidden: [] });
    const { workspaces } = await app.run('./b', {}, { token: await addToken({ name: 'narrow', workspace: 'app' }) });
    assert.deepEqual(workspaces, { visible: [], hidden: [other.root, world.folder('home/claimed')] });
  });
});

test('whoever waits on the command sees its question, and no timeout ends the call meanwhile', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: POLICY, args: ['--call-timeout', '0.3', '--pending-after', '0.05'] });
  const app = await standInAgent(t, world, 'app');
  const client = await connect(t, world);
  const messages = [];
  const onprogress = ({ message }) => messages.push(message);
  const call = client.call('agent_execute_command', { workspace: 'app', command: './slow', timeout: 1 }, { onprogress });
  const connection = app.connect(await until(() => app.executed[0]), 'ask.test:443');
  const { id } = await world.approval();
  await until(() => messages.includes(`running; its connection to ask.test:443 waits for approval: signalbox approve ${id}`));

  // This one waits as long, for no question.
  assert.equal((await app.call('./slow too', { timeout: 1 })).body.code, 'timeout');
  await world.answer('once');
  assert.equal((await connection).result, 'Allowed');
  app.finish();
  assert.equal((await call).isError, false);
});

test('a desktop notification names the host and the command', async (t) => {
  const world = await newWorld(t);
  const log = `${world.dir}/notified`;
  world.file('home/bin/notify-send', `#!/bin/sh\nprintf '%s\\n' "$@" > '${log}.new' && mv '${log}.new' '${log}'\n`, { mode: 0o755 });
  await world.hub({ policy: POLICY, env: { PATH: `${world.home}/bin:${process.env.PATH}` } });
  const app = await standInAgent(t, world, 'app');
  const connection = app.connect(await app.run('./install --token=hunter2'), 'ask.test:443');
  await until(() => fs.existsSync(log));
  await Promise.all([world.answer('deny'), connection]);
  assert.match(fs.readFileSync(log, 'utf8'), /A connection to ask\.test:443, by:\n\.\/install --token=\*\*\*\n/);
  assert.doesNotMatch(JSON.stringify(await world.audit()), /hunter2/);
});
