// The console's routes and `signalbox open`, without a browser.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { newChatWorld } from '../support/model.js';
import { freePort, newWorld, until } from '../support/world.js';

async function newCode(world) {
  const { stdout } = await world.cli(['open', '--print']);
  assert.match(stdout, new RegExp(`^${world.url}/#code=\\w+\n$`));
  return stdout.trim().split('=')[1];
}

const redeem = (world, code) => world.http('POST', '/api/console/session', { code });
const statusWith = async (world, token, url) =>
  (await world.http('GET', '/api/approvals', undefined, { token, url })).status;

function sql(world, statement) {
  const script =
    'import sqlite3, sys\nwith sqlite3.connect(sys.argv[1]) as db: print(db.execute(sys.argv[2]).fetchall())';
  return world.spawn('python3', ['-c', script, path.join(world.state, 'hub.db'), statement]).result();
}

test('the page and its files are public, compressed, and cannot be framed or reach out', async (t) => {
  const world = await newWorld(t);
  await world.hub({ args: ['--require-token'] });
  const page = await world.http('GET', '/');
  assert.equal(page.status, 200);
  for (const directive of [
    "default-src 'none'",
    "script-src 'self';",
    "connect-src 'self';",
    "frame-ancestors 'none'",
  ]) {
    assert.ok(page.headers.get('content-security-policy').includes(directive), directive);
  }
  assert.equal(page.headers.get('set-cookie'), null);

  const script = page.body.match(/src="(\/assets\/[^"]+)"/)[1];
  const gzipped = await world.http('GET', script);
  assert.equal(gzipped.headers.get('content-encoding'), 'gzip');
  const plain = await new Promise((resolve) => http.get(world.url + script, resolve));
  assert.equal(Buffer.concat(await plain.toArray()).toString(), gzipped.body);
  assert.match((await world.http('GET', '/assets/licences.txt')).body, /== @xterm\/xterm\n.*== preact\n/s);
  assert.equal((await world.http('GET', '/assets/..%2Foperator.token')).status, 404);
});

test('a link signs in once, and its session is the operator until it signs out', async (t) => {
  const world = await newWorld(t);
  const remote = `127.0.0.1:${await freePort()}`;
  await world.hub({ args: ['--remote', remote] });
  assert.equal((await world.http('POST', '/api/console/link')).status, 401, 'a caller gets no link');

  const code = await newCode(world);
  assert.equal(await statusWith(world, code), 401, 'a code is no token');
  const { token } = (await redeem(world, code)).body;
  assert.equal(await statusWith(world, token), 200);
  assert.equal(await statusWith(world, token, `http://${remote}`), 401);
  for (const wrong of [code, token, '', 5, undefined])
    assert.match((await redeem(world, wrong)).body.error, /signalbox open/);
  const stored = await sql(world, 'SELECT * FROM console_keys');
  assert.match(stored.stdout, /sbc_/);
  assert.ok(!stored.stdout.includes(token));

  await world.http('DELETE', '/api/console/session', undefined, { token });
  assert.equal(await statusWith(world, token), 401);
});

test('links and sessions expire, and sessions end with the operator token', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub();
  const age = (ms) => sql(world, `UPDATE console_keys SET expires_at = expires_at - ${ms}`);
  const old = (await redeem(world, await newCode(world))).body.token;
  const late = await newCode(world);
  await age(120_000);
  assert.equal((await redeem(world, late)).status, 401);
  assert.equal(await statusWith(world, old), 200);
  await age(7 * 86_400_000);
  assert.equal(await statusWith(world, old), 401);

  const { token } = (await redeem(world, await newCode(world))).body;
  await hub.stop();
  fs.rmSync(path.join(world.state, 'operator.token'));
  await world.hub();
  assert.equal(await statusWith(world, token), 401);
});

test('a session is traded for a code that signs in once, within seconds', async (t) => {
  const world = await newWorld(t);
  await world.hub();
  const handOver = (token, code) => world.http('POST', '/api/console/handover', { code }, { token });
  const [first, second] = [randomUUID(), randomUUID()];
  const { token } = (await redeem(world, await newCode(world))).body;
  assert.equal((await handOver(undefined, first)).status, 401);
  assert.match((await handOver(world.operatorToken, first)).body.error, /only a console's session/);
  assert.match((await handOver(token, 'short')).body.error, /at least 32/);

  assert.equal((await handOver(token, first)).status, 200);
  assert.equal(await statusWith(world, token), 401);
  const next = (await redeem(world, first)).body.token;
  assert.equal((await redeem(world, first)).status, 401);
  assert.equal((await handOver(next, second)).status, 200);
  await sql(world, 'UPDATE console_keys SET expires_at = expires_at - 15000');
  assert.equal((await redeem(world, second)).status, 401);
});

test('open keeps the link out of the browser’s arguments', async (t) => {
  const world = await newWorld(t);
  assert.match((await world.cli(['open'])).stderr, /no hub at .*signalbox up/);
  await world.hub();
  const record = path.join(world.dir, 'arguments');
  const browser = world.file('home/browser', `#!/bin/sh\necho "$@" >'${record}'\n`, { mode: 0o755 });

  const [link] = (await world.cli(['open'], { env: { BROWSER: browser } })).stdout.match(/http\S+/);
  const given = await until(() => fs.existsSync(record) && fs.readFileSync(record, 'utf8').trim());
  assert.equal(given, path.join(world.state, 'open.html'));
  assert.ok(fs.readFileSync(given, 'utf8').includes(link));
  assert.equal(fs.statSync(given).mode & 0o777, 0o600);

  const without = await world.cli(['open'], { env: { BROWSER: path.join(world.dir, 'missing') } });
  assert.match(without.stderr, /cannot start .*missing/);
  assert.match(without.stdout, /#code=/);
});

test('a rule keeps its hits under a grant, and does not inherit another’s', async (t) => {
  const rules = [
    "{match: {command: '^echo'}, action: confirm, reason: echoes}",
    "{match: {tool: '.*', outside: false}, action: allow, reason: the rest}",
  ];
  const policy = (list) => `rules: [${list.join(', ')}]\n`;
  const { world } = await newChatWorld(t, { policy: policy(rules) });
  const run = (command) => world.tool('app', 'agent_execute_command', { command });
  const listed = async () => (await world.operator('GET', '/api/policy/rules')).body.rules;

  await Promise.all([run('echo a'), world.answer('always')]);
  await run('echo a');
  await run('true');
  const place = { file: `${world.dir}/policy.yaml`, line: 1, remember: true };
  assert.deepEqual(await listed(), [
    { number: 1, ...place, action: 'confirm', reason: 'echoes', match: { command: '^echo' }, hits: 2 },
    { number: 2, ...place, action: 'allow', reason: 'the rest', match: { tool: '.*', outside: false }, hits: 1 },
  ]);
  world.file('policy.yaml', policy(rules.toReversed()));
  await world.operator('POST', '/api/policy/reload');
  assert.deepEqual(
    (await listed()).map(({ hits }) => hits),
    [0, 0],
  );
  assert.equal((await world.http('GET', '/api/policy/rules')).status, 401);
});

test('only the operator lists and kills terminals outside the gate', async (t) => {
  const { world } = await newChatWorld(t);
  const id = await world.tool('app', 'terminal_create');
  const route = '/api/workspaces/app/terminals';

  assert.equal((await world.http('GET', route)).status, 401);
  assert.equal((await world.http('DELETE', `${route}/${id}`)).status, 401);
  assert.equal((await world.operator('GET', route)).body.result[0].id, id);
  assert.equal((await world.operator('DELETE', `${route}/${id}`)).status, 200);
  assert.deepEqual((await world.operator('GET', route)).body.result, []);
  assert.equal((await world.audit()).length, 1);
});
