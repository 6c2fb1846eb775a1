import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { addWorkspace, newWorkspace } from '../support/tools.js';

const OLD_FILE = 'home/.lmstudio_agent_mcp/memory.json';
const keys = (memories) => memories.map(({ key }) => key);
const oldEntry = (value) => ({
  value, category: 'user', tags: ['old'], created_at: '2024-01-02T03:04:05+00:00', updated_at: '2024-02-03T04:05:06+00:00',
});

test('memory', async (t) => {
  const { ok, fails, world, agent, root } = await newWorkspace(t);
  const save = (key, value, args) => ok('agent_memory_save', { key, value, ...args });
  const list = async (args) => keys((await ok('agent_memory_list', args)).entries);
  const search = async (query, args) => keys((await ok('agent_memory_search', { query, ...args })).matches);

  await t.test('saves, loads and deletes', async () => {
    const saved = await save('user.lang', 'zh-CN', { category: 'user', tags: [' lang ', '', 'lang'] });
    assert.deepEqual([saved.operation, saved.category, saved.tags], ['created', 'user', ['lang']]);
    const first = await ok('agent_memory_load', { key: 'user.lang' });
    assert.deepEqual([first.value, first.category, first.tags], ['zh-CN', 'user', ['lang']]);
    assert.match(first.created_at, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00$/);
    await fails('agent_memory_save', { key: 'user.lang', value: 'x', overwrite: false }, /already exists/);
    assert.equal((await save('user.lang', 'de')).operation, 'updated');
    const second = await ok('agent_memory_load', { key: 'user.lang' });
    assert.deepEqual([second.value, second.category, second.created_at], ['de', 'general', first.created_at]);
    assert.equal((await ok('agent_memory_delete', { key: 'user.lang' })).deleted, true);
    await fails('agent_memory_delete', { key: 'user.lang' }, /not found/);
    await fails('agent_memory_load', { key: 'user.lang' }, /not found/);
    await fails('agent_memory_save', { key: 'k'.repeat(201), value: '' }, /limit is 200/);
    await save('中'.repeat(200), '');
    await ok('agent_memory_delete', { key: '中'.repeat(200) });
  });

  await t.test('lists and searches, newest first', async () => {
    await save('a', `Ünïcode ${'é'.repeat(300)} end`, { category: 'one', tags: ['red'] });
    await save("b'; --", '100% a.c', { category: 'two', tags: ['reddish'] });
    await save('c', 'abc', { category: 'two' });
    assert.deepEqual(await list({}), ['c', "b'; --", 'a']);
    assert.deepEqual(await list({ limit: 1, category: null, tag: null }), ['c']);
    assert.deepEqual(await list({ category: 'two' }), ['c', "b'; --"]);
    const [entry, ...others] = (await ok('agent_memory_list', { tag: 'red' })).entries;
    assert.deepEqual([entry.snippet, entry.value, others], [`Ünïcode ${'é'.repeat(192)}...`, undefined, []]);
    assert.deepEqual(await search('üNÏ'), ['a']);
    assert.deepEqual(await search('É END'), ['a']);
    assert.deepEqual(await search('%'), ["b'; --"]);
    assert.deepEqual(await search('a.c'), ["b'; --"]);
    assert.deepEqual(await search('a.c$', { use_regex: true }), ['c', "b'; --"]);
    assert.deepEqual(await search('RED', { category: 'one' }), ['a']);
    assert.deepEqual(await search('red', { limit: 1 }), ["b'; --"]);
    await fails('agent_memory_search', { query: '(', use_regex: true }, /invalid regex/);
    await save('slow', `${'a'.repeat(60)}!`);
    await fails('agent_memory_search', { query: '^(a+)+$', use_regex: true }, /too long/);
  });

  await t.test('belongs to the folder, but for the global scope', async () => {
    const other = await addWorkspace(t, world, 'other');
    await save('shared', 'for all', { scope: 'global' });
    assert.deepEqual(keys((await other.ok('agent_memory_list', {})).entries), ['shared']);
    await other.fails('agent_memory_delete', { key: 'a' }, /not found/);
    await other.ok('agent_memory_save', { key: 'shared', value: 'mine' });
    assert.equal((await other.ok('agent_memory_load', { key: 'shared' })).value, 'mine');
    assert.equal((await other.ok('agent_memory_list', {})).count, 1);
    assert.equal((await other.ok('agent_memory_load', { key: 'shared', scope: 'global' })).value, 'for all');

    await agent.stop('SIGKILL');
    await world.agent('', { root, args: ['--name', 'renamed'] });
    assert.equal((await world.tool('renamed', 'agent_memory_load', { key: 'c' })).value, 'abc');
  });
});

test('a full scope refuses more, and keeps what it has', async (t) => {
  const { ok, fails } = await newWorkspace(t);
  const value = 'x'.repeat(1 << 20);
  await ok('agent_memory_save', { key: 'small', value: 'kept' });
  for (let i = 0; i < 15; i++) await ok('agent_memory_save', { key: `big${i}`, value });
  await fails('agent_memory_save', { key: 'small', value }, /full.*delete some/);
  assert.equal((await ok('agent_memory_load', { key: 'small' })).value, 'kept');
  await ok('agent_memory_delete', { key: 'big0' });
  await ok('agent_memory_save', { key: 'small', value });
});

test('two agents that import and save at once lose nothing', async (t) => {
  const one = await newWorkspace(t);
  const { world } = one;
  const two = await addWorkspace(t, world, 'two');
  const text = JSON.stringify(Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`old${i}`, oldEntry(`value ${i}`)])));
  const file = world.file(OLD_FILE, text);
  await Promise.all(Array.from({ length: 200 }, (_, i) =>
    world.tool(i % 2 ? 'app' : 'two', 'agent_memory_save', { key: `new${i}`, value: 'v', scope: i % 4 < 2 ? 'global' : 'workspace' })));
  for (const { ok } of [one, two]) assert.equal((await ok('agent_memory_list', { limit: 1000 })).count, 300 + 100 + 50);
  assert.deepEqual(await two.ok('agent_memory_load', { key: 'old7' }), { success: true, key: 'old7', ...oldEntry('value 7'), scope: 'global' });

  await one.ok('agent_memory_delete', { key: 'old7' });
  const three = await addWorkspace(t, world, 'three');
  await three.fails('agent_memory_load', { key: 'old7' }, /not found/);
  assert.equal(fs.readFileSync(file, 'utf8'), text);
});

test('a broken memory.json is reported, left alone, and imported once it is fixed', async (t) => {
  const { world } = await newWorkspace(t);
  const file = world.file('home/mine.json', '');
  const { ok, fails } = await addWorkspace(t, world, 'mine', { env: { LMSTUDIO_AGENT_MEMORY_FILE: file } });
  assert.equal((await ok('agent_memory_list', {})).count, 0);
  for (const [text, cause] of [['{"a": {"value": "precious"', /line 1/], ['[]', /not an object/], ['{"a": "x", "b": {}}', /"b" has no "value"/]]) {
    fs.writeFileSync(file, text);
    assert.match((await ok('agent_memory_save', { key: 'newer', value: 'kept', scope: 'global' })).warning, cause);
    assert.match(await fails('agent_memory_list', {}, /mine\.json cannot be imported/), cause);
    await fails('agent_memory_load', { key: 'a' }, cause);
    assert.equal((await ok('agent_memory_load', { key: 'newer' })).value, 'kept');
    assert.equal((await ok('agent_memory_list', { scope: 'workspace' })).count, 0);
    assert.equal(fs.readFileSync(file, 'utf8'), text);
  }
  fs.writeFileSync(file, `\ufeff{\r\n"a": {"value": "precious"},\r\n"newer": "older"}\r\n`);
  assert.equal((await ok('agent_memory_load', { key: 'a' })).value, 'precious');
  const { value, warning } = await ok('agent_memory_load', { key: 'newer' });
  assert.deepEqual([value, warning], ['kept', undefined]);
});
