// Files with unsaved changes, as an agent sees them. A shell stands in for the editor's window.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { calls, newChatWorld } from '../support/model.js';
import { ALLOW_ALL } from '../support/world.js';

async function openWindow(world, files) {
  const script = 'mkdir -p "$1/$$.7" && exec 7<"$1/$$.7" && echo ready && read -r _';
  const window = world.spawn('sh', ['-c', script, 'sh', path.join(world.state, 'unsaved')], { input: null });
  await window.says(/ready/);
  files.forEach((file, index) => fs.symlinkSync(file, path.join(world.state, `unsaved/${window.pid}.7/${index}`)));
  return window;
}

test('no file tool or undo changes a file with unsaved changes, until its window has gone', async (t) => {
  const { world, agent, model } = await newChatWorld(t, { policy: ALLOW_ALL });
  const inRoot = (name) => path.join(agent.root, name);
  const write = (name, extra) => world.call('app', 'agent_write_file', { path: name, content: 'theirs', ...extra });
  const say = (message, chat_id) => world.operator('POST', '/api/chat', { workspace: 'app', message, chat_id });
  world.file('home/app/turn.txt', 'before');
  model.script(calls('agent_edit_file', { path: 'turn.txt', old_text: 'before', new_text: 'after' }), 'Done.');
  const { chat_id } = (await say('Edit it')).body;

  world.file('home/app/a.txt', 'mine');
  fs.symlinkSync('a.txt', inRoot('soft'));
  fs.linkSync(inRoot('a.txt'), inRoot('hard'));
  const opened = path.join(world.home, 'opened');
  fs.symlinkSync(agent.root, opened);
  const window = await openWindow(world, ['a.txt', 'deleted.txt', 'turn.txt'].map((name) => path.join(opened, name)));

  const edit = world.call('app', 'agent_edit_file', { path: 'a.txt', old_text: 'mine', new_text: 'theirs' });
  for (const { status, body } of await Promise.all([edit, write('a.txt', { append: true }), ...['a.txt', 'soft', 'hard', 'deleted.txt'].map((name) => write(name))])) {
    assert.equal(status, 409);
    assert.match(body.error, /has unsaved changes in the user's editor.*ask the user to save/);
  }
  assert.equal((await write('other.txt')).status, 200);
  assert.match((await say('/undo', chat_id)).body.error, /turn\.txt/);
  await say('/undo all', chat_id);
  assert.deepEqual(['a.txt', 'turn.txt'].map((name) => fs.readFileSync(inRoot(name), 'utf8')), ['mine', 'after']);

  // What a crash leaves does not count, even once another process has the number.
  await window.stop('SIGKILL');
  fs.renameSync(path.join(world.state, `unsaved/${window.pid}.7`), path.join(world.state, `unsaved/${process.pid}.1`));
  assert.equal((await write('a.txt')).status, 200);
  assert.deepEqual(fs.readdirSync(path.join(world.state, 'unsaved')), []);
});
