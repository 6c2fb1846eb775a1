// A system clock that is wrong for a while deletes nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { calls, ChatClient, newModel } from '../support/model.js';
import { fakeClock, runSql } from '../support/storage.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const DAY_MS = 86_400_000;

async function setUp(t) {
  const world = await newWorld(t);
  const { env, setClock } = fakeClock(world);
  const startHub = (...args) => world.hub({ policy: ALLOW_ALL, env, args });
  const call = () => world.tool('x', 'workspace_list');
  return { world, env, setClock, startHub, call };
}

test('the audit log and console sessions outlast a jump ahead, also one that is there at the start', async (t) => {
  const { world, setClock, startHub, call } = await setUp(t);
  const hub = await startHub();
  const link = async () => (await world.cli(['open', '--print'])).stdout.match(/sbl_\w+/)[0];
  const signIn = async (code) => (await world.http('POST', '/api/console/session', { code })).body.token;
  const token = await signIn(await link());
  await call();

  setClock('+365d');
  await Promise.all(Array.from({ length: 110 }, call));
  const early = await link();
  assert.ok(Date.parse((await world.audit())[0].time) > Date.now() + 364 * DAY_MS);
  await hub.stop();
  await startHub();
  setClock('+0');
  assert.equal((await world.audit('limit=1000')).length, 111);
  assert.equal((await world.http('GET', '/api/approvals', undefined, { token })).status, 200);
  assert.equal(await signIn(early), undefined);
});

test('what was recorded during a jump back is kept, and old rows go whatever lies before them', async (t) => {
  const { world, setClock, startHub, call } = await setUp(t);
  const ids = async () => (await world.audit()).map(({ id }) => id);
  let hub = await startHub();
  setClock('-365d');
  for (let i = 0; i < 3; i++) await call();
  setClock('+0');
  await hub.stop();
  hub = await startHub();
  assert.deepEqual(await ids(), [3, 2, 1]);

  await hub.stop();
  runSql(world, `UPDATE audit SET time = ${Date.now()} + ${DAY_MS} * iif(id = 1, 365, -500) WHERE id < 3`);
  await startHub();
  assert.deepEqual(await ids(), [3]);
});

test('silent workspaces, chats and snapshots outlast a jump ahead', async (t) => {
  const { world, env, setClock, startHub } = await setUp(t);
  const model = await newModel(t);
  const startAgent = (name) => world.agent(name, { env, args: ['--model-url', model.url] });
  const write = (name) => model.script(calls('agent_write_file', { path: name, content: 'x' }), { text: 'Done.' });
  let hub = await startHub('--stale-after', '0.05');
  await extension(t, world, 'silent');
  await until(async () => (await world.call('silent', 'terminal_list')).status === 404);
  await hub.stop();
  hub = await startHub();
  let agent = await startAgent('app');
  const chat = new ChatClient(world, 'app');
  const unlisted = await chat.say('/help');
  write('made');
  const { chat_id } = await chat.say('Write it');
  await agent.stop();
  await hub.stop();

  setClock('+365d');
  await startHub();
  [agent] = await Promise.all([startAgent('app'), startAgent('other')]);
  write('elsewhere');
  await new ChatClient(world, 'other').say('Write it');
  assert.match((await world.call('silent', 'terminal_list')).body.error, /stopped sending heartbeats/);
  assert.equal((await chat.http('GET', `chats/${unlisted.chat_id}`)).status, 200);
  await chat.say('/undo', { chat_id });
  assert.ok(!fs.existsSync(`${agent.root}/made`));
});
