// The meter, compaction and overflow.
import assert from 'node:assert/strict';
import test from 'node:test';
import { assertWellFormed, read } from '../support/chat.js';
import { calls, newChatWorld } from '../support/model.js';

const OVERFLOW = {
  status: 400,
  body: { error: { message: 'request (9000 tokens) exceeds the available context size (8192 tokens)', n_ctx: 8192 } },
};
const said = (request) => JSON.stringify(request.messages.slice(1));

test('the meter shows the server’s count, and /compact shows its summary', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.script({ text: 'A long answer', usage: { prompt_tokens: 5000, completion_tokens: 200 } }, 'We greeted.', 'Yes');
  const { chat_id: id } = await chat.say('A long question');
  assert.deepEqual((await chat.state(id)).meter, { used: 5200, limit: 32768 });

  assert.equal((await chat.say('/compact keep the names', { chat_id: id })).reply, 'We greeted.');
  assert.match(model.lastText, /A long question[^]*A long answer[^]*keep the names/);
  const { summary, automatic } = await chat.event(id, 'compaction');
  assert.deepEqual([summary, automatic], ['We greeted.', false]);
  assert.ok((await chat.state(id)).meter.used < 5200);

  await chat.say('Remember?', { chat_id: id });
  assert.match(model.lastText, /We greeted\.\n\nRemember\?$/);
  assert.doesNotMatch(said(model.requests.at(-1)), /A long/);
  assert.equal((await chat.events(id, 'user')).length, 2, 'the transcript keeps everything');
});

test('a compaction that fails loses nothing', async (t) => {
  const { model, chat } = await newChatWorld(t);
  assert.match((await chat.say('/compact')).reply, /nothing to compact/);
  model.script('An answer', { text: '' }, 'Yes');
  const { chat_id: id } = await chat.say('A question');
  assert.match((await chat.send('/compact', { chat_id: id })).body.error, /as it was/);
  await chat.say('Still there?', { chat_id: id });
  assert.match(said(model.requests.at(-1)), /A question.*An answer/);
});

test('a long turn is compacted before it overflows, and keeps its request and todo list', async (t) => {
  const context = 8192;
  const files = Object.fromEntries([...Array(20).keys()].map((i) => [`f${i}`, `${i} words and more `.repeat(200)]));
  const { model, chat } = await newChatWorld(t, { context, files });
  let next = 0;
  model.script(calls('todo_write', { todos: [{ content: 'Read them all', status: 'in_progress' }] }));
  model.otherwise = (request) => (!request.tools ? 'Some files were read.' : next < 20 ? read(`f${next++}`) : 'All read');
  const { chat_id: id, reply } = await chat.say('Read every file');

  assert.equal(reply, 'All read');
  assert.ok((await chat.events(id, 'compaction')).filter(({ automatic }) => automatic).length >= 2);
  for (const request of model.requests) assert.ok(request.bytes / 4 + request.max_tokens <= context * 1.05);
  assert.match(model.requests.at(-1).messages[1].content, /Some files were read[^]*Read them all[^]*Read every file/);
  model.requests.forEach(assertWellFormed);
});

test('after an overflow, told or silent, the chat compacts and asks again', async (t) => {
  const { model, chat } = await newChatWorld(t, { models: [{ id: 'sizeless' }] });
  const full = { text: 'Hello', usage: { prompt_tokens: 20000, completion_tokens: 1 } };
  const late = { raw: ['data: {"error":{"message":"Context size has been exceeded."}}\n\n'] };
  for (const [overflow, limit] of [[OVERFLOW, 8192], [late, 32768], [{ text: '' }, 32768]]) {
    model.script(full, overflow, 'A greeting.', 'Fits now');
    const { chat_id: id } = await chat.say('Hi');
    assert.equal((await chat.say('The exact words', { chat_id: id })).reply, 'Fits now');
    assert.match(model.lastText, /A greeting\.\n\nThe exact words$/);
    assert.equal((await chat.state(id)).meter.limit, limit);
  }
});

test('a message that cannot fit is refused, and does not spoil the chat', async (t) => {
  const { model, chat } = await newChatWorld(t, { context: 8192 });
  model.script(OVERFLOW, 'Hello');
  const first = await chat.send('Told by the server');
  const same = { chat_id: first.body.chat_id };
  const second = await chat.send('word '.repeat(20000), same);
  for (const { status, body } of [first, second]) {
    assert.equal(status, 422);
    assert.match(body.error, /does not fit.*larger context/);
  }
  await chat.say('Short', same);
  assert.deepEqual([model.requests.length, model.lastText], [2, 'Short']);
});

test('a server whose count shrinks is found out', async (t) => {
  const { model, chat } = await newChatWorld(t, { models: [{ id: 'sizeless' }] });
  const counted = (tokens) => ({ text: 'Hello', usage: { prompt_tokens: tokens, completion_tokens: 1 } });
  model.script(counted(4000), counted(2100));
  const { chat_id: id } = await chat.say('One');
  await chat.say('Two', { chat_id: id });
  assert.match((await chat.event(id, 'notice')).text, /drop.*4000 tokens/);
  assert.equal((await chat.state(id)).meter.limit, 4000);
});

test('/clear makes the model forget, and keeps the transcript', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.script(calls('todo_write', { todos: ['Old job'] }), 'Old answer', 'New answer');
  const { chat_id: id } = await chat.say('Old question');
  await chat.say('/clear', { chat_id: id });
  await chat.say('New question', { chat_id: id });
  assert.deepEqual(model.requests.at(-1).messages.slice(1), [{ role: 'user', content: 'New question' }]);
  assert.deepEqual((await chat.state(id)).todos, []);
  assert.equal((await chat.events(id, 'user')).length, 2);
});
