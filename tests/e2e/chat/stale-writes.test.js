import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { read } from '../support/chat.js';
import { calls, newChatWorld } from '../support/model.js';

const POLICY = `rules:
  - match: {tool: agent_read_file, path: asks}
    action: confirm
  - match: {tool: '.*'}
    action: allow
`;
const write = (file, content, append) => calls('agent_write_file', { path: file, content, append });
const edit = (file, from, to) => calls('agent_edit_file', { path: file, old_text: from, new_text: to });

test('a model does not overwrite what it has not seen', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY });
  const put = (file, text) => world.file(path.join(agent.root, file), text);
  const get = (file) => fs.readFileSync(path.join(agent.root, file), 'utf8');
  const afterSaving = (file, text, answer) => () => {
    put(file, text);
    return answer;
  };

  /** Runs one turn: its chat's id, and the results of all the chat's calls. */
  async function turn(answers, id) {
    model.script(...answers, 'Done');
    const { chat_id } = await chat.say('Work', { chat_id: id });
    const results = await chat.events(chat_id, 'tool_result');
    return { id: chat_id, results, oks: results.map(({ ok }) => ok) };
  }

  await t.test('a write after your save is refused until it reads again', async () => {
    put('a', 'one\n');
    const { id, results } = await turn([read('a'), afterSaving('a', 'mine\n', write('./a', 'two\n')), write('a', 'two\n')]);
    assert.equal(get('a'), 'mine\n');
    assert.match(results[1].output, /has changed since.*read it again/);
    await turn([read('a'), write('a', 'three\n')], id);
    assert.equal(get('a'), 'three\n');
  });

  await t.test('its own changes do not count, nor do they hide yours', async () => {
    put('b', 'one\n');
    const own = [read('b'), edit('b', 'one', 'two'), write('b', 'more\n', true), write('b', 'three\n')];
    const { oks } = await turn([...own, afterSaving('b', 'three\nmine\n', edit('b', 'three', 'four')), write('b', 'five\n')]);
    assert.deepEqual(oks, [true, true, true, true, true, false]);
    assert.equal(get('b'), 'four\nmine\n');
  });

  await t.test('/undo of its own write does not count, but a save that /undo brings back does', async () => {
    put('d', 'one\n');
    const { id } = await turn([write('d', 'two\n')]);
    await chat.say('/undo', { chat_id: id });
    await turn([write('d', 'three\n')], id);
    assert.equal(get('d'), 'three\n');
    put('d', 'mine\n');
    await turn([edit('d', 'mine', 'four')], id);
    await chat.say('/undo', { chat_id: id });
    await turn([write('d', 'five\n')], id);
    assert.equal(get('d'), 'mine\n');
  });

  await t.test("a write's diff shows no line that was not read", async () => {
    put('asks', 'one\n');
    put('asks-long', 'one\nhush\n');
    const answering = world.answer('once').then(() => world.answer('once'));
    const { results, oks } = await turn([
      read('asks'),
      afterSaving('asks', 'hush\n', write('asks', 'two\n', true)),
      calls('agent_read_file', { path: 'asks-long', limit: 1 }),
      write('asks-long', 'two\n'),
    ]);
    await answering;
    assert.deepEqual(oks, [true, true, true, true]);
    assert.doesNotMatch(JSON.stringify(results), /hush/);
  });

  await t.test('a command or an attachment shows a file too, but naming it is not reading it again', async () => {
    const run = (command, working_directory) => calls('agent_execute_command', { command, working_directory });
    const file = 'sub/e f.txt';
    for (const look of [run(`cat '${file}'`), run('cd sub && head -1 *.txt|cat'), run('grep -n one e\\ f.txt', 'sub')]) {
      put(file, 'one\ntwo\n');
      const refused = [look, afterSaving(file, 'mine\n', run(`wc -l '${file}'`)), write(file, 'lost\n')];
      assert.deepEqual((await turn([...refused, run(`cat '${file}'`), write(file, 'a\nb\n')])).oks, [true, true, false, true, true]);
      assert.deepEqual((await turn([run(`head -1 '${file}'`), write(file, 'new\n')])).oks, [true, true]);
    }
    for (const attachment of [{ type: 'file' }, { type: 'file', text: 'one\ntwo\n' }, { type: 'selection', text: 'two' }]) {
      for (const [answer, expected] of [[afterSaving('g', 'mine\n', write('g', 'new\n')), 'mine\n'], [write('g', 'new\n'), 'new\n']]) {
        put('g', 'one\ntwo\n');
        model.script(answer, 'Done');
        await chat.say('Work', { attachments: [{ path: 'g', ...attachment }] });
        assert.equal(get('g'), expected);
      }
    }
  });

  await t.test('that holds in a later turn, after a restart', async () => {
    put('c', 'one\n');
    const { id } = await turn([read('c')]);
    await agent.stop();
    put('c', 'mine\n');
    await world.agent('app', { args: ['--model-url', model.url] });
    await turn([write('c', 'two\n')], id);
    assert.equal(get('c'), 'mine\n');
  });
});
