// A system clock that is wrong for a while deletes nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { preload, runSql } from '../support/storage.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

const DAY_MS = 86_400_000;

async function setUp(t) {
  const world = await newWorld(t);
  const setClock = (offset) => fs.renameSync(world.file('next-offset', offset), `${world.dir}/offset`);
  const env = {
    ...preload('/usr/$LIB/faketime/libfaketimeMT.so.1'),
    FAKETIME_TIMESTAMP_FILE: `${world.dir}/offset`,
    FAKETIME_NO_CACHE: '1',
    FAKETIME_DONT_FAKE_MONOTONIC: '1',
    NO_FAKE_STAT: '1',
  };
  const startHub = (...args) => world.hub({ policy: ALLOW_ALL, env, args });
  const call = () => world.tool('x', 'workspace_list');
  setClock('+0');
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
