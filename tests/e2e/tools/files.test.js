import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { CAUTIOUS } from '../support/policies.js';
import { newWorkspace } from '../support/tools.js';
import { until } from '../support/world.js';

const MIB = 1 << 20;
const numbered = (count) => Array.from({ length: count }, (_, i) => `line ${i + 1}\n`).join('');

test('all built-in tools are listed in 12 KB, with their documented defaults', async (t) => {
  const { client } = await newWorkspace(t, { policy: null });
  const { tools } = await client.listTools();
  assert.equal(tools.filter(({ name }) => name.startsWith('agent_')).length, 13);
  assert.ok(Buffer.byteLength(JSON.stringify({ tools })) <= 12_000);
  const schema = (tool) => tools.find(({ name }) => name === tool).inputSchema.properties;
  assert.equal(schema('agent_read_file').limit.default, 200);
  assert.deepEqual(schema('agent_execute_command').timeout, { type: 'number', minimum: 1, maximum: 600, default: 60 });
});

test('reading', async (t) => {
  const { ok, fails, put, at, world, agent } = await newWorkspace(t);
  const read = (args) => ok('agent_read_file', args);

  await t.test('pages by lines', async () => {
    put('a.txt', numbered(250));
    assert.deepEqual(await read({ path: 'a.txt', offset: 10, limit: 2 }), {
      success: true, path: at('a.txt'), offset: 10, limit: 2, total_lines: 250, truncated: true, next_offset: 12,
      content: 'line 11\nline 12',
    });
    assert.equal((await read({ path: 'a.txt' })).content, numbered(200).trimEnd());
    const all = await read({ path: at('a.txt'), limit: null });
    assert.deepEqual([all.limit, all.truncated, all.content], [null, false, numbered(250).trimEnd()]);
    const past = await read({ path: '~/app/a.txt', offset: '999' });
    assert.deepEqual([past.offset, past.truncated, past.content], [250, false, '']);
    assert.equal((await read({ path: 'a.txt', max_bytes: 256 })).next_offset, 33);
    await fails('agent_read_file', { path: 'a.txt', offset: -1 }, /offset/);
  });

  await t.test('takes files as they are saved', async () => {
    put('windows.txt', '\ufeffone\r\ntwo\r\n');
    put('latin.txt', Buffer.from('café\n', 'latin1'));
    put('wide.txt', Buffer.from('\ufeffcafé\r\n', 'utf16le'));
    put('gbk.txt', Buffer.from([0xd6, 0xd0, 0xce, 0xc4]));
    put('empty.txt', '');
    assert.equal((await read({ path: 'windows.txt' })).content, 'one\ntwo');
    for (const encoding of ['latin-1', 'Windows_1252']) assert.equal((await read({ path: 'latin.txt', encoding })).content, 'café');
    assert.equal((await read({ path: 'wide.txt', encoding: 'UTF-16' })).content, 'café');
    assert.equal((await read({ path: 'gbk.txt', encoding: 'gbk' })).content, '中文');
    assert.equal((await read({ path: 'empty.txt' })).total_lines, 0);
    await fails('agent_read_file', { path: 'latin.txt' }, /not valid utf-8 text \(byte 0xe9 at offset 3\).*encoding/);
    await fails('agent_read_file', { path: 'wide.txt' }, /set encoding to "utf-16le"/);
    await fails('agent_read_file', { path: 'latin.txt', encoding: 'klingon' }, /unknown encoding "klingon"/);
    await fails('agent_read_file', { path: 'latin.txt', encoding: 'ascii//IGNORE' }, /unknown encoding/);
  });

  await t.test('names what is wrong with a file', async () => {
    put('image.png', Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex'));
    put('limit.txt', 'x\n'.repeat(5 * MIB));
    put('huge.txt', `${'x\n'.repeat(5 * MIB)}x`);
    execFileSync('mkfifo', [at('pipe')]);
    fs.symlinkSync('loop', at('loop'));
    assert.equal((await read({ path: 'limit.txt' })).total_lines, 5 * MIB);
    await fails('agent_read_file', { path: 'huge.txt' }, /too large: the limit is 10 MiB/);
    await fails('agent_read_file', { path: 'image.png' }, /binary/);
    await fails('agent_read_file', { path: 'pipe' }, /named pipe/);
    await fails('agent_write_file', { path: 'pipe', content: 'x' }, /named pipe/);
    await fails('agent_read_file', { path: '/dev/null' }, /device/);
    await fails('agent_read_file', { path: '.' }, /directory/);
    await fails('agent_read_file', { path: 'missing' }, /does not exist/);
    await fails('agent_read_file', { path: 'loop' }, /circle/);
    assert.equal((await world.call('app', 'agent_read_file', { path: 'missing' })).body.code, 'tool_failed');
  });

  await t.test("never hands out the agent's environment", async () => {
    await fails('agent_read_file', { path: '/proc/self/environ' }, /\/proc/);
    await fails('agent_read_file', { path: `/proc/${agent.pid}/status` }, /closed to tools/);
  });
});

test('writing', async (t) => {
  const { ok, fails, put, get, at, root } = await newWorkspace(t);
  const write = (args) => ok('agent_write_file', args);

  await t.test('creates folders unless told not to', async () => {
    await fails('agent_write_file', { path: 'a/b/c.txt', content: 'é', create_dirs: false }, /create_dirs/);
    await fails('agent_write_file', { path: 'a/', content: 'é' }, /names a directory/);
    assert.ok(!fs.existsSync(at('a')));
    assert.deepEqual(await write({ path: 'a/b/c.txt', content: 'é' }), {
      success: true, path: at('a/b/c.txt'), bytes_written: 2, operation: 'overwrite',
    });
    assert.equal(get('a/b/c.txt'), 'é');
  });

  await t.test('append appends', async () => {
    await write({ path: 'log', content: 'one\n', append: true });
    const result = await write({ path: 'log', content: 'two\n', append: true });
    assert.deepEqual([result.operation, result.bytes_written, get('log')], ['append', 4, 'one\ntwo\n']);
    for (const content of ['a', 'b']) await write({ path: 'wide', content, encoding: 'utf-16', append: true });
    assert.equal(get('wide', 'utf16le'), '\ufeffab');
    await fails('agent_write_file', { path: 'wide', content: 'c', append: true }, /utf-16le/);
  });

  await t.test('keeps the mode, and a link stays a link', async () => {
    fs.chmodSync(put('run.sh', 'old'), 0o751);
    fs.symlinkSync('run.sh', at('link'));
    await write({ path: 'link', content: 'new' });
    assert.equal(get('run.sh'), 'new');
    assert.equal(fs.statSync(at('run.sh')).mode & 0o777, 0o751);
    assert.ok(fs.lstatSync(at('link')).isSymbolicLink());
  });

  await t.test('refuses a read-only file', { skip: process.getuid() === 0 && 'root may write it' }, async () => {
    put('locked', 'old', { mode: 0o444 });
    await fails('agent_write_file', { path: 'locked', content: 'new' }, /Permission denied/);
  });

  await t.test('leaves the file alone when it fails', async () => {
    put('kept', 'x'.repeat(10 * MIB));
    await fails('agent_write_file', { path: 'kept', content: 'a中', encoding: 'latin-1' }, /no character "中"/);
    await fails('agent_write_file', { path: 'kept', content: 'y', append: true }, /limit is 10 MiB/);
    assert.equal(get('kept').length, 10 * MIB);
    assert.deepEqual(fs.readdirSync(root).filter((name) => name.startsWith('.signalbox')), []);
  });
});

test('a write that is killed leaves the old file or the new', async (t) => {
  const { world, agent: first, root, put, get } = await newWorkspace(t);
  const versions = ['a', 'b'].map((letter) => letter.repeat(4 * MIB));
  const hasDraft = (pid) => fs.readdirSync(`/proc/${pid}/fd`).some((fd) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/fd/${fd}`).startsWith(`${root}/`);
    } catch {
      return false;
    }
  });
  for (let round = 0; round < 3; round++) {
    const agent = round === 0 ? first : await world.agent('app');
    put('big', versions[0]);
    let answered = false;
    const writing = world.call('app', 'agent_write_file', { path: 'big', content: versions[1] }).finally(() => (answered = true));
    while (!answered && !hasDraft(agent.pid)) await new Promise(setImmediate);
    await agent.stop('SIGKILL');
    await writing;
    assert.ok(versions.includes(get('big')));
  }
});

test('editing', async (t) => {
  const { ok, fails, put, get, at } = await newWorkspace(t);

  await t.test('returns the diff, and keeps the mark, line ends and mode', async () => {
    fs.chmodSync(put('a.py', '\ufeffdef f():\r\n    if x:\r\n        y()'), 0o700);
    const result = await ok('agent_edit_file', { path: 'a.py', old_text: 'if x:\n    y()\n', new_text: 'if x:\n    z()\n    y()\n' });
    assert.equal(get('a.py'), '\ufeffdef f():\r\n    if x:\r\n        z()\r\n        y()');
    assert.equal(result.path, at('a.py'));
    assert.match(result.diff, /^--- a\.py\n\+\+\+ a\.py\n@@ -1,3 \+1,4 @@\n.*\n\+ {8}z\(\)\r\n/s);
    assert.equal(fs.statSync(at('a.py')).mode & 0o777, 0o700);
    put('wide.txt', Buffer.from('\ufeffa\r\nb\r\n', 'utf16le'));
    await ok('agent_edit_file', { path: 'wide.txt', old_text: 'b', new_text: 'é' });
    assert.equal(get('wide.txt', 'utf16le'), '\ufeffa\r\né\r\n');
  });

  await t.test('does not guess', async () => {
    put('b.txt', 'x = 1\ny\nx = 1\n');
    await fails('agent_edit_file', { path: 'b.txt', old_text: 'x = 1', new_text: 'x = 2' }, /lines 1, 3/);
    await fails('agent_edit_file', { path: 'b.txt', old_text: 'x = 11', new_text: 'x = 2' }, /not found.*\n1: x = 1/s);
    await fails('agent_edit_file', { path: 'none', old_text: 'x', new_text: 'y' }, /agent_write_file/);
    assert.equal(get('b.txt'), 'x = 1\ny\nx = 1\n');
    const result = await ok('agent_edit_file', { path: 'b.txt', old_text: '1', new_text: '2', replace_all: true });
    assert.deepEqual([result.replacements, get('b.txt')], [2, 'x = 2\ny\nx = 2\n']);
  });
});

test('the state folder and the policy are closed, even with all allowed and no sandbox', async (t) => {
  const { ok, fails, at, world } = await newWorkspace(t, { args: ['--sandbox', 'off'] });
  const token = path.join(world.state, 'operator.token');
  const policy = path.join(world.dir, 'policy.yaml');
  fs.symlinkSync(world.state, at('state'));
  for (const target of [token, 'state/operator.token', policy]) {
    await fails('agent_read_file', { path: target }, /closed to tools/);
    await fails('agent_write_file', { path: target, content: '' }, /closed to tools/);
    await fails('agent_edit_file', { path: target, old_text: 'a', new_text: 'b' }, /closed to tools/);
    await fails('agent_search', { path: target, pattern: '.' }, /closed to tools/);
  }
  assert.deepEqual((await ok('agent_search', { path: world.dir, pattern: `${world.operatorToken}|action` })).matches, []);
});

test('under the cautious policy', async (t) => {
  const { ok, call, put, get, at, world } = await newWorkspace(t, { policy: CAUTIOUS });
  const outside = world.file('home/outside.txt', 'outside\n');

  await t.test('the workspace and memory need no approval', async () => {
    await ok('agent_write_file', { path: 'src/a.txt', content: 'one\n' });
    await ok('agent_edit_file', { path: 'src/a.txt', old_text: 'one', new_text: 'two' });
    await ok('agent_read_file', { path: at('src/a.txt') });
    await ok('agent_search', { pattern: 'two' });
    await ok('agent_execute_command', { command: 'cat a.txt', working_directory: 'src' });
    await ok('agent_memory_save', { key: 'k', value: 'v' });
    await ok('agent_memory_delete', { key: 'k' });
    put('.claude/skills/notes/SKILL.md', 'Notes');
    await ok('agent_list_skills', {});
    await ok('agent_run_skill', { name: 'notes' });
  });

  await t.test('the rest asks', async () => {
    put('.env', 'KEY=1\n');
    put('.claude/skills/hello.sh', '#!/bin/sh\necho hello\n', { mode: 0o755 });
    fs.symlinkSync(outside, at('link'));
    fs.symlinkSync('.env', at('plain'));
    fs.symlinkSync(world.home, at('up'));
    for (const [tool, args] of [
      ...[outside, '../outside.txt', '~/outside.txt', 'link', '.env', 'plain'].map((file) => ['agent_read_file', { path: file }]),
      ...['link', 'up/new', '.git/hooks/pre-commit', '.mcp.json', '.vscode/tasks.json'].map((file) => ['agent_write_file', { path: file, content: '' }]),
      ['agent_edit_file', { path: '.env', old_text: 'KEY=2', new_text: 'x' }],
      ['agent_search', { path: 'up', pattern: 'outside' }],
      ['agent_list_skills', { skills_dir: 'up' }],
      ['agent_run_skill', { name: 'hello' }],
      ['agent_web_search', { query: 'x', engine: 'searxng' }],
      ['agent_execute_command', { command: 'cat outside.txt', working_directory: 'up' }],
      ['agent_execute_command', { command: 'cat link', shell: false }],
      ['agent_execute_command', { command: 'ls', env: { LD_PRELOAD: './none.so' } }],
      ['agent_execute_command', { command: 'ls', sandbox: false }],
    ]) {
      let result;
      const calling = call(tool, args).then((value) => (result = value));
      await until(async () => result ?? (await world.approvals())[0]);
      assert.equal(result, undefined, `${tool} ${JSON.stringify(args)} did not ask`);
      await world.answer('deny');
      assert.match((await calling).error, /denied by the operator/);
    }
    assert.equal(fs.readFileSync(outside, 'utf8'), 'outside\n');
  });

  await t.test('an approval shows the diff', async () => {
    put('.mcp.json', '{\n"a": 1\n}\n');
    for (const [tool, args, shown] of [
      ['agent_edit_file', { old_text: '1', new_text: '2' }, /-"a": 1\n\+"a": 2\n/],
      ['agent_write_file', { content: '{\n"a": 3\n}\n' }, /-"a": 2\n\+"a": 3\n/],
    ]) {
      const before = get('.mcp.json');
      const calling = ok(tool, { path: '.mcp.json', ...args });
      assert.match((await world.approval()).preview, shown);
      assert.equal(get('.mcp.json'), before);
      await world.answer('once');
      await calling;
    }
    assert.equal(get('.mcp.json'), '{\n"a": 3\n}\n');
  });

  await t.test('a link swapped in during the approval is not followed', async () => {
    const calling = call('agent_write_file', { path: '.vscode/outside.txt', content: 'changed' });
    await world.approval();
    fs.symlinkSync(world.home, at('.vscode'));
    await world.answer('once');
    await world.answer('deny');
    assert.equal((await calling).success, false);
    assert.equal(fs.readFileSync(outside, 'utf8'), 'outside\n');
  });
});
