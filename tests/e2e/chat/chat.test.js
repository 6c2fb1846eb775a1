// The loop: answers, tools through the gate, modes, attachments.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { assertExtends, assertWellFormed, eventsOf, exists, PIXEL, POLICY, read, toolNames, touch } from '../support/chat.js';
import { calls, latch, newChatWorld } from '../support/model.js';
import { isAlive, until } from '../support/world.js';

test('a turn thinks, edits a file through the gate and answers', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: null, files: { 'a.txt': 'one\ntwo\n' } });
  assert.deepEqual(model.log, [], 'an agent that has not been asked contacts no model server');
  model.script(
    { thinking: 'Look first.', ...read('a.txt') },
    calls('agent_edit_file', { path: 'a.txt', old_text: 'two', new_text: 'three' }),
    'Changed it.',
    'You are welcome.',
  );

  const { chat_id: id, reply } = await chat.say('Change two to three');
  assert.equal(reply, 'Changed it.');
  assert.equal(fs.readFileSync(path.join(agent.root, 'a.txt'), 'utf8'), 'one\nthree\n');
  assert.equal(model.requests[1].messages.at(-1).content, 'one\ntwo');
  assert.equal((await chat.events(id, 'assistant'))[0].thinking, 'Look first.');
  assert.match((await chat.events(id, 'tool_result'))[1].diff, /^-two\n\+three$/m);
  assert.deepEqual(await chat.events(id, 'delta'), []);
  assert.deepEqual(
    (await world.audit()).map(({ tool, caller }) => `${caller} ${tool}`),
    ['local agent_edit_file', 'local agent_read_file'],
  );

  await chat.say('Thanks', { chat_id: id });
  assertExtends(model.requests);
  model.requests.forEach(assertWellFormed);
});

test('the first request stays within 10,000 bytes, however many skills and subagents there are', async (t) => {
  const files = {};
  const front = (name) => `---\nname: ${name}\ndescription: ${'Does a thing at length. '.repeat(30)}\n---\nBody`;
  for (let i = 0; i < 60; i++) {
    files[`.claude/skills/skill-${i}/SKILL.md`] = front(`skill-${i}`);
    files[`.opencode/agent/agent-${i}.md`] = front(`agent-${i}`);
  }
  const { model, chat } = await newChatWorld(t, { files });
  model.script('Hello');
  await chat.say('Hi');
  const [first] = model.requests;
  assert.ok(first.bytes <= 10_000, `${first.bytes} bytes`);
  for (const name of ['agent_execute_command', 'terminal_exec', 'agent_run_skill', 'agent_list_skills', 'task']) {
    assert.ok(toolNames(first).includes(name), name);
  }
  assert.ok(first.tools.every((tool) => !('workspace' in tool.function.parameters.properties)));
});

test('a streamed turn shows its text before the model has finished', async (t) => {
  const { world, model } = await newChatWorld(t);
  const end = latch();
  model.script({ thinking: 'Hm, well.', text: 'Hello there', beforeEnd: end });
  const body = JSON.stringify({ workspace: 'app', message: 'Hi', stream: true });
  const seen = { names: [], text: '', thinking: '' };
  let last;
  for await (const { name, data } of eventsOf(await fetch(`${world.url}/api/chat`, { method: 'POST', body }))) {
    seen.names.push(name);
    last = data;
    if (name !== 'delta') continue;
    seen.text += data.text ?? '';
    seen.thinking += data.thinking ?? '';
    if (seen.text === 'Hello there') end.open();
  }
  assert.equal(seen.thinking, 'Hm, well.');
  assert.deepEqual([seen.names[0], ...seen.names.slice(-3)], ['accepted', 'assistant', 'meter', 'done']);
  assert.equal(last.reply, 'Hello there');
  assert.match(last.chat_id, /^chat_/);
});

test('a denied command runs in no mode', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY });
  for (const mode of ['auto', 'manual', 'bypass']) {
    model.script(touch('forbidden'), 'It was denied.');
    const { chat_id: id } = await chat.as(world.operatorToken).say('Go', { mode });
    assert.match(model.lastText, /^Error: .*denied/i);
    assert.equal((await chat.as(world.operatorToken).event(id, 'tool_result')).code, 'denied');
  }
  assert.ok(!exists(agent, 'forbidden'));
});

test('auto asks where the policy does, manual always, and bypass never', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY });
  model.script(touch('asked-1'), 'Done', touch('plain'), 'Refused', touch('asked-2'), 'Done');

  const auto = await chat.begin('Go');
  const held = await chat.event(auto.chat_id, 'approval');
  assert.equal(held.approval.id, (await world.answer('once')).id);
  await chat.done(auto);
  assert.ok(exists(agent, 'asked-1'));

  const manual = await chat.begin('Go', { mode: 'manual' });
  await world.answer('deny');
  await chat.done(manual);
  assert.match(model.lastText, /denied by the operator/);
  assert.ok(!exists(agent, 'plain'));

  const refused = await chat.send('Go', { mode: 'bypass' });
  assert.deepEqual([refused.status, refused.body.code], [403, 'forbidden']);
  await chat.as(world.operatorToken).say('Go', { mode: 'bypass' });
  assert.ok(exists(agent, 'asked-2'));
});

test('plan offers and admits only tools that change nothing, and the chat stays in it', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { files: { 'a.txt': 'text' } });
  const operator = chat.as(world.operatorToken);
  model.script(read('a.txt'), calls('agent_write_file', { path: 'new', content: '' }), 'A plan', touch('new'), 'No');
  const { chat_id: id } = await operator.say('Plan it', { agent: 'plan', mode: 'bypass' });
  await operator.say('Do it', { chat_id: id });

  assert.deepEqual(toolNames(model.requests[0]).filter((name) => /write_file|edit|exec/.test(name)), []);
  assert.deepEqual((await operator.events(id, 'tool_result')).map(({ ok }) => ok), [true, false, false]);
  assert.ok(!exists(agent, 'new'));

  model.script(touch('new'), 'Done');
  await operator.say('Now do it', { chat_id: id, agent: 'build' });
  assert.ok(exists(agent, 'new'));
});

test('the todo list is live', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const end = latch();
  const list = (status) => [{ content: 'First', status }, { content: 'Second', status: 'pending' }];
  model.script(calls('todo_write', { todos: list('in_progress') }), {
    after: end,
    ...calls('TodoWrite', { todos: JSON.stringify(list('done')) }),
  }, calls('todo_write', { todos: 7 }), 'Done');
  const sent = await chat.begin('Go');
  assert.deepEqual((await chat.event(sent.chat_id, 'todos')).todos, list('in_progress'));
  end.open();
  await chat.done(sent);
  assert.deepEqual((await chat.state(sent.chat_id)).todos, list('completed'));
  assert.match(model.lastText, /^Error: "todos" must be a list/);
});

test('stop keeps what was said, ends a command, withdraws an approval, and the chat goes on', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY });
  const stop = async (sent) => {
    assert.equal((await chat.http('POST', `chats/${sent.chat_id}/stop`)).status, 200);
    assert.equal((await chat.done(sent)).outcome, 'stopped');
  };
  model.script({ text: 'Half an ans', beforeEnd: latch() });
  const first = await chat.begin('One');
  const again = { chat_id: first.chat_id };
  await until(async () => (await chat.events(first.chat_id, 'delta')).some(({ text }) => text.endsWith('ans')));
  await stop(first);
  const { text, partial } = await chat.event(first.chat_id, 'assistant');
  assert.deepEqual([text, partial], ['Half an ans', true]);

  const slow = calls('agent_execute_command', { command: 'echo $$ > pid.tmp; mv pid.tmp pid; sleep 600' });
  model.script({ calls: [...slow.calls, ...touch('later').calls] });
  const second = await chat.as(world.operatorToken).begin('Two', { ...again, mode: 'bypass' });
  await until(() => exists(agent, 'pid'));
  await stop(second);
  await until(() => !isAlive(Number(fs.readFileSync(path.join(agent.root, 'pid'), 'utf8'))));

  model.script(touch('asked'), 'Back');
  const third = await chat.begin('Three', again);
  await world.approval();
  await stop(third);
  await until(async () => (await world.approvals()).length === 0);

  assert.equal((await chat.say('Four', again)).reply, 'Back');
  assertWellFormed(model.requests.at(-1));
  assert.ok(!exists(agent, 'later') && !exists(agent, 'asked'));
});

test('AGENTS.md is in the prompt, a subfolder’s comes with a read there, and the prompt stays frozen', async (t) => {
  const files = { 'AGENTS.md': '\uFEFFUse tabs.\r\n', 'lib/AGENTS.md': 'No globals here.', 'lib/a.c': 'a', 'lib/b.c': 'b' };
  const { world, model, agent, chat } = await newChatWorld(t, { files });
  model.script(read('lib/a.c'), read('lib/b.c'), 'Done', 'Again', 'Fresh');
  const { chat_id: id } = await chat.say('Go');
  assert.match(model.requests[0].messages[0].content, /AGENTS\.md\nUse tabs\.\n$/);
  assert.match(model.requests[1].messages.at(-1).content, /^a\n[^]*No globals here/);
  assert.equal(model.lastText, 'b');

  fs.rmSync(path.join(agent.root, 'AGENTS.md'));
  fs.symlinkSync(world.file('outside.md', 'Private notes'), path.join(agent.root, 'AGENTS.md'));
  await chat.say('More', { chat_id: id });
  assertExtends(model.requests);

  const fresh = await chat.say('New chat');
  assert.doesNotMatch(model.requests.at(-1).messages[0].content, /Private notes|Use tabs/);
  assert.match((await chat.event(fresh.chat_id, 'notice')).text, /AGENTS\.md.*inside the workspace/);
});

test('files, selections and images go along, and files pass the policy', async (t) => {
  const { model, chat } = await newChatWorld(t, { policy: POLICY, files: { 'a.txt': 'on disk', 'secret.txt': 'hush' } });
  model.script('Seen');
  const attachments = [
    { type: 'file', path: 'a.txt' },
    { type: 'file', path: 'b.txt', text: 'unsaved' },
    { type: 'selection', path: 'c.js', start_line: 3, end_line: 4, text: 'chosen' },
    { type: 'image', url: PIXEL, name: 'pixel.png' },
  ];
  const { chat_id: id } = await chat.say('Look', { attachments });
  const [words, image] = model.lastText;
  assert.match(words.text, /^Look[^]*"a.txt">\non disk[^]*"b.txt">\nunsaved[^]*"c.js" lines="3-4">\nchosen/);
  assert.deepEqual(image, { type: 'image_url', image_url: { url: PIXEL } });
  assert.equal((await chat.event(id, 'user')).attachments[3].name, 'pixel.png');

  const denied = await chat.send('Look', { attachments: [{ type: 'file', path: 'secret.txt' }] });
  assert.deepEqual([denied.status, denied.body.code], [403, 'denied']);
  assert.equal(model.requests.length, 1);
});

test('an image that the server refuses does not spoil the chat', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.script({ status: 500, body: { error: { message: 'image input is not supported' } } }, 'Fine');
  const { body } = await chat.send('Look', { attachments: [{ type: 'image', url: PIXEL }] });
  assert.match(body.error, /image input is not supported/);
  await chat.say('Words then', { chat_id: body.chat_id });
  assert.equal(model.lastText, 'Words then');
});

test('tool output is capped to suit the context', async (t) => {
  const files = { 'big.txt': `${'x'.repeat(200)}\n`.repeat(1000) };
  const sizes = [];
  for (const context of [16384, 65536]) {
    const { model, chat } = await newChatWorld(t, { context, files });
    model.script(read('big.txt'), calls('agent_execute_command', { command: 'seq 100000' }), 'Done');
    await chat.say('Go');
    const page = model.requests[1].messages.at(-1).content;
    assert.match(page, new RegExp(`For more, use offset ${page.match(/^x+$/gm).length}\\b`));
    assert.match(model.lastText, /^1\n[^]*\n100000\n\[exit code 0\]$/);
    assert.ok(Math.max(page.length, model.lastText.length) < context * 0.6);
    sizes.push([page.length, model.requests[0].max_tokens]);
  }
  assert.ok(sizes[1][0] > 3 * sizes[0][0] && sizes[1][1] > 3 * sizes[0][1], String(sizes));
});

test('a model that repeats a call, or a cycle of calls, is warned and then stopped', async (t) => {
  const { model, chat } = await newChatWorld(t, { files: { a: 'a', b: 'b' } });
  model.otherwise = read('a');
  const { status, body } = await chat.send('Go');
  assert.deepEqual([status, body.code], [422, 'model_failed']);
  assert.match(body.error, /kept repeating/);
  assert.deepEqual(model.requests.map(({ messages }) => /Warning/.test(messages.at(-1).content)), [false, false, false, true, true]);

  model.otherwise = () => read(model.requests.length % 2 ? 'a' : 'b');
  assert.match((await chat.send('Again', { chat_id: body.chat_id })).body.error, /kept repeating/);
  assert.equal(model.requests.length, 15);
  assertWellFormed(model.requests.at(-1));
});

test('misspelt names from small models are accepted, and real mistakes are reported', async (t) => {
  const { model, chat } = await newChatWorld(t, { files: { 'a.txt': 'one\ntwo' } });
  const cases = [
    [calls('Read', { filePath: 'a.txt', offset: '1' }), /^two$/],
    [calls('AGENT_READ_FILE', { file_path: 'a.txt', limit: 1, workspace: 'other' }), /^one\n/],
    [calls('bash', { cmd: 'echo hi', description: 'Greets' }), /^hi\n\[exit code 0\]$/],
    [calls('edit', { path: 'a.txt', oldString: 'one', newString: '1' }), /^Edited/],
    [calls('grep', JSON.stringify('{"pattern": "two"}')), /a\.txt:2: two/],
    [calls('terminal_list', ''), /^\[\]$/],
    [calls('teleport'), /no tool "teleport"; the tools are agent_read_file, /],
    [calls('workspace_chat', { message: 'Hi' }), /no tool "workspace_chat"/],
    [calls('agent_read_file', {}), /^Error: .*path/],
  ];
  model.script(...cases.map(([answer]) => answer), 'Done');
  await chat.say('Go');
  cases.forEach(([, expected], i) => assert.match(model.requests[i + 1].messages.at(-1).content, expected));
  assertWellFormed(model.requests.at(-1));
});

test('bad messages are refused with their cause, and leave no chat', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const cases = [
    [{ message: '  ' }, 400, /"message"/],
    [{ message: 7 }, 400, /"message"/],
    [{ message: 'x'.repeat(2 ** 20 + 1) }, 413, /1 MiB/],
    [{ workspace: undefined }, 400, /"workspace"/],
    [{ workspace: 'other' }, 404, /app/],
    [{ mode: 'yolo' }, 400, /auto, manual or bypass/],
    [{ agent: 'nobody' }, 400, /build, plan/],
    [{ agent: 'explore' }, 400, /build, plan/],
    [{ effort: 'huge' }, 400, /"effort"/],
    [{ queue: 'yes' }, 400, /"queue"/],
    [{ chat_id: 'chat_gone' }, 404, /chat_gone/],
    [{ attachments: [{ type: 'image', url: 'picture.png' }] }, 400, /data:image/],
    [{ attachments: [{ type: 'selection', path: 'a' }] }, 400, /"text"/],
    [{ message: '/nonsense' }, 400, /\/help/],
  ];
  for (const [fields, expectedStatus, cause] of cases) {
    const { status, body } = await chat.send('Hi', fields);
    assert.equal(status, expectedStatus, body.error);
    assert.match(body.error, cause);
  }
  assert.deepEqual((await chat.http('GET', 'chats')).body, { chats: [] });
  assert.deepEqual(model.log, []);
});
