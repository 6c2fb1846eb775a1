// What local model servers really send, and how they fail.
import assert from 'node:assert/strict';
import test from 'node:test';
import { assertWellFormed, eventsOf, exists, read } from '../support/chat.js';
import { calls, chunk, latch, newChatWorld } from '../support/model.js';

const DONE = 'data: [DONE]\n\n';
const files = { a: 'first file', b: 'second file' };
const name = 'agent_read_file';
const fragment = (fields, arguments_, named) =>
  chunk({ tool_calls: [{ ...fields, function: { ...(named && { name }), arguments: arguments_ } }] });
const stream = (...pieces) => ({ raw: [...pieces, chunk({}, 'stop'), DONE] });
const results = (request) => request.messages.filter(({ role }) => role === 'tool').map(({ content }) => content);

test('calls are assembled however their fragments are labelled', async (t) => {
  const { model, chat } = await newChatWorld(t, { files });
  const [a, b] = ['{"path":"a"}', '{"path":"b"}'];
  const cases = {
    'joined by index': [
      fragment({ index: 0, id: 'x' }, '', true),
      fragment({ index: 1, id: 'y' }, '{"path"', true),
      fragment({ index: 0, id: '' }, a),
      fragment({ index: 1 }, ':"b"}'),
    ],
    'index always 0': [fragment({ index: 0, id: 'x' }, a, true), fragment({ index: 0, id: 'y' }, b, true)],
    'no index': [fragment({ id: 'x' }, '{"path"', true), fragment({}, ':"a"}'), fragment({ id: 'y' }, b, true)],
    'no id': [fragment({ index: 0 }, a, true), fragment({ index: 1 }, b, true)],
    'neither': [fragment({}, a, true), fragment({}, b, true)],
    'one id twice': [fragment({ index: 0, id: 'x' }, a, true), fragment({ index: 1, id: 'x' }, b, true)],
    'name repeated': [
      fragment({ index: 0, id: 'x' }, '{"path"', true),
      fragment({ index: 0, id: 'x' }, ':"a"}', true),
      fragment({ index: 1, id: 'y' }, { path: 'b' }, true),
    ],
  };
  for (const [what, pieces] of Object.entries(cases)) {
    model.script(stream(...pieces), stream(...pieces), 'Done');
    await chat.say('Go');
    assert.deepEqual(results(model.requests.at(-1)), [files.a, files.b, files.a, files.b], what);
    assertWellFormed(model.requests.at(-1));
  }
  model.script({ raw: [chunk({ content: 'Plain', tool_calls: [] }), chunk({}, 'tool_calls'), DONE] });
  assert.equal((await chat.say('Go')).reply, 'Plain');
});

test('thinking is read under either name or from tags, and replayed as it came', async (t) => {
  const { model, chat } = await newChatWorld(t, { files });
  for (const key of ['reasoning', 'reasoning_content']) {
    model.script(stream(chunk({ [key]: 'Hm.' }), fragment({ index: 0 }, '{"path":"a"}', true)), 'Done');
    await chat.say('Go');
    assert.equal(model.requests.at(-1).messages[2][key], 'Hm.');
  }
  const cases = [
    [chunk({ reasoning: 'Hm.', reasoning_content: 'Hm.' }), chunk({ content: 'A <think> tag' })],
    [...'\n<think>Hm.</think>\n\nA <think> tag'].map((content) => chunk({ content })),
  ];
  for (const pieces of cases) {
    model.script(stream(...pieces));
    const { chat_id: id, reply } = await chat.say('Go');
    assert.deepEqual([reply, (await chat.event(id, 'assistant')).thinking], ['A <think> tag', 'Hm.']);
  }
});

test('a call that was left in the text runs; one that cannot be read is nudged once', async (t) => {
  const { model, chat } = await newChatWorld(t, { files });
  const json = JSON.stringify({ name, arguments: { path: 'a' } });
  const forms = [
    `<tool_call>\n${json}\n</tool_call>\n`,
    `[TOOL_REQUEST]${json}[END_TOOL_REQUEST]`,
    `<tool_call>\n<function=${name}>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>`,
    `<function=${name}><parameter=path>a</parameter></function>`,
  ];
  for (const answer of [...forms.map((form) => ({ text: `Reading.\n${form}` })), { thinking: forms[0] }]) {
    model.script(answer, 'Done');
    await chat.say('Go');
    assert.equal(model.lastText, files.a);
    assert.equal(model.requests.at(-1).messages[2].content, answer.text ? 'Reading.' : '');
  }

  const example = `Like this:\n\`\`\`\n${forms[0]}\`\`\``;
  model.script(example);
  assert.equal((await chat.say('Show me')).reply, example);

  const broken = '<tool_call>{"name": "teleport"}</tool_call>';
  model.script(broken, broken);
  assert.equal((await chat.say('Go')).reply, broken);
  assert.match(model.lastText, /could not be read/);
});

test('arguments that were cut off never run', async (t) => {
  const { model, agent, chat } = await newChatWorld(t);
  const call = (text) => chunk({ tool_calls: [{ index: 0, id: 'x', function: { name: 'agent_execute_command', arguments: text } }] });
  const cases = [
    { raw: [call('{"command": "touch ran'), chunk({}, 'length'), DONE] },
    { raw: [call(''), chunk({}, 'length'), DONE] },
    stream(call('{"command": "touch ran'), 'data: {"choices": [{"del\n\n', call('"}')),
  ];
  for (const answer of cases) {
    model.script(answer, 'Sorry');
    await chat.say('Go');
    assert.match(model.lastText, /cut off/);
    assert.equal(model.requests.at(-1).messages[2].tool_calls[0].function.arguments, '{}');
  }
  model.script({ raw: [call('{"command": "touch ran"}')] });
  assert.match((await chat.send('Go')).body.error, /cut off/);
  assert.ok(!exists(agent, 'ran'));
});

test('each failure is told with the way out, and the chat goes on', async (t) => {
  const { model, chat } = await newChatWorld(t, { files });
  const cases = [
    [{ raw: ['error: {"code":500,"message":"slot died"}\n\n'] }, /slot died.*again/],
    [{ raw: ['{\n  "error": {"message": "unframed"}\n}'] }, /unframed/],
    [{ raw: ['data: {"error":"a bare string"}\n\n'] }, /a bare string/],
    [{ raw: [chunk({ content: 'Half' }), 'event: error\ndata: {"error":{"message":"late"}}\n\n'] }, /late/],
    [{ raw: [] }, /empty stream.*\/compact/],
    [{ raw: [DONE] }, /empty answer/],
    [stream(chunk({ content: ' \n' })), /empty answer/],
    [{ raw: [chunk({ content: 'Half' })] }, /cut off.*again/],
    [{ raw: [chunk({ content: 'Half' })], cut: true }, /cut off.*again/],
    [{ thinking: 'On and on', finish: 'length' }, /output limit of \d+ tokens while thinking/],
    [{ status: 404, body: { error: { message: 'No models loaded', code: 'model_not_found' } } }, /No models loaded.*\/model/],
    [{ status: 401, body: { error: { message: 'Invalid API Key' } } }, /API key/],
    [{ status: 502, body: '<html>Bad \u001b[2Jgateway</html>' }, /502.*\\x1b\[2Jgateway/],
  ];
  model.script('Hello');
  const { chat_id: id } = await chat.say('Hi');
  for (const [answer, cause] of cases) {
    model.script(answer, read('a'), 'Fine');
    const { status, body } = await chat.send('Go', { chat_id: id });
    assert.deepEqual([status, body.code, body.chat_id], [422, 'model_failed', id]);
    assert.match(body.error, cause);
    assert.equal((await chat.say('Again', { chat_id: id })).reply, 'Fine');
  }
  model.requests.forEach(assertWellFormed);
});

test('no server, no model and a wrong key are told apart', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const failure = async () => {
    const { status, body } = await chat.send('Hi');
    assert.deepEqual([status, body.code], [422, 'model_failed']);
    return body.error;
  };
  model.key = 'right';
  assert.match(await failure(), /key/);
  model.key = undefined;
  model.models = [];
  assert.match(await failure(), /no .*model/);
  await model.close();
  assert.match(await failure(), /cannot reach.*--model-url/);
});

test('odd framing reads like the usual', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const usual = chunk({ content: 'Grüße 🙂' }) + chunk({}, 'stop') + DONE;
  const cases = [
    { raw: [`\uFEFF: ping\n\n${usual.replaceAll('data: ', 'data:').replaceAll('\n', '\r\n')}`] },
    { raw: [...Buffer.from(usual)].map((byte) => Buffer.of(byte)) },
    { raw: [chunk({ content: 'Grüße 🙂' }), chunk({}, 'stop').trim()] },
    { raw: [usual], beforeEnd: new Promise(() => {}) },
    { status: 200, body: { choices: [{ message: { content: 'Grüße 🙂' }, finish_reason: 'stop' }] } },
  ];
  for (const answer of cases) {
    model.script(answer);
    assert.equal((await chat.say('Hi')).reply, 'Grüße 🙂');
  }
});

test('an answer that hits the output limit says so', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.script({ text: 'It was a dark and', finish: 'length' });
  const { chat_id: id, reply } = await chat.say('A story');
  assert.match(reply, /^It was a dark and\n\n\[.*output limit/);
  assert.match((await chat.event(id, 'notice')).text, new RegExp(`${model.requests[0].max_tokens} tokens`));
});

test('a field that the server refuses by name is left out', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.script({ status: 400, body: { error: { message: 'Unknown field', param: 'stream_options' } } }, 'Hello');
  assert.equal((await chat.say('Hi')).reply, 'Hello');
  assert.deepEqual(model.requests.map((request) => 'stream_options' in request), [true, false]);
});

test('a plain JSON answer needs no finish reason, and a finished stream need not be closed', async (t) => {
  const { model, chat } = await newChatWorld(t, { files });
  const plain = (message) => ({ status: 200, body: { choices: [{ message }] } });
  model.script(plain({ tool_calls: [{ function: { name, arguments: '{"path":"a"}' } }] }), plain({ content: 'Done' }));
  assert.equal((await chat.say('Go')).reply, 'Done');
  assert.equal(model.lastText, files.a);

  model.script({ raw: [chunk({ content: 'Whole' }, 'stop')], beforeEnd: latch() });
  assert.equal((await chat.say('Go')).reply, 'Whole');
});

test('an overflow is known by its type or code, whatever its words', async (t) => {
  const { model, chat } = await newChatWorld(t);
  for (const sign of [{ type: 'exceed_context_size_error' }, { code: 'context_length_exceeded' }]) {
    model.script({ status: 400, body: { error: { message: 'Too big', ...sign } } });
    assert.match((await chat.send('Go')).body.error, /does not fit the model's context/);
  }
});

test('a few large events do not pass for a reader that lags', async (t) => {
  const { world, model } = await newChatWorld(t, { context: 4_000_000 });
  const [message, content] = ['"'.repeat(1_000_000), '"'.repeat(900_000)];
  const write = (path) => calls('agent_write_file', { path, content });
  model.script(...[...'abc'].map(write), 'Done');
  const response = await fetch(`${world.url}/api/chat`, {
    method: 'POST',
    body: JSON.stringify({ workspace: 'app', message, stream: true }),
  });
  await model.request(4);
  const events = [];
  for await (const event of eventsOf(response)) events.push(event);
  assert.equal(events.find(({ name }) => name === 'user').data.text, message);
  assert.equal(events.filter(({ name }) => name === 'tool_result').length, 3);
  assert.equal(events.at(-1).name, 'done');
});
