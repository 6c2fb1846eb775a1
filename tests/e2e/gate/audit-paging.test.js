// Reading an audit log that has many rows, or large ones.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { addCalls } from '../support/storage.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

async function setUp(t, fill) {
  const world = await newWorld(t);
  await (await world.hub()).stop();
  fill(world);
  await world.hub({ policy: ALLOW_ALL });
  return world;
}

const countDown = (from) => Array.from({ length: from }, (_, i) => from - i);

test('a reply is bounded, and its pages, the audit command and a replay reach every row', async (t) => {
  const world = await setUp(t, (filled) => addCalls(filled, 100, { command: "'rm ' || hex(zeroblob(29500))" }));
  const ids = [];
  for (let before = 1e9; before !== undefined; ) {
    const { body } = await world.operator('GET', `/api/audit?limit=1000&before=${before}`);
    assert.ok(JSON.stringify(body).length < 4.2 * 2 ** 20);
    ids.push(...body.entries.map(({ id }) => id));
    before = body.next_before;
  }
  assert.deepEqual(ids, countDown(100));

  const listed = JSON.parse((await world.cli(['audit', '--json', '--limit', '90'])).stdout);
  assert.deepEqual([listed.entries.map(({ id }) => id), listed.next_before], [ids.slice(0, 90), 11]);
  const denyAll = world.file('deny.yaml', ALLOW_ALL.replace('allow', 'deny'));
  const replayed = await world.cli(['policy', 'replay', denyAll, '--json', '--limit', '1000']);
  assert.equal(JSON.parse(replayed.stdout).changes.length, 100);
});

test('calls go on beside searches of the whole log, which find its oldest row', async (t) => {
  const world = await setUp(t, (filled) => {
    addCalls(filled, 1, { caller: 'rare' });
    addCalls(filled, 100_000);
  });
  const searches = Array.from({ length: 16 }, () => world.audit('caller=rare'));
  const leaving = new AbortController();
  const left = world.http('GET', '/api/audit?caller=nobody', undefined, { token: world.operatorToken, signal: leaving.signal }).catch(() => {});
  const first = Promise.race(searches).then(() => 'a search');
  const calls = (async () => {
    for (let i = 0; i < 2; i++) await world.tool('x', 'workspace_list');
    return 'the calls';
  })();
  assert.equal(await Promise.race([first, calls]), 'the calls');
  leaving.abort();
  await left;
  for (const found of await Promise.all(searches)) assert.deepEqual(found.map(({ id }) => id), [1]);
});
