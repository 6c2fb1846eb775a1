// What the person says after a turn has begun holds at once: Stop, steering, a stricter mode.
import assert from 'node:assert/strict';
import test from 'node:test';
import { assertExtends, assertWellFormed, exists, POLICY, read, touch } from '../support/chat.js';
import { calls, latch, newChatWorld } from '../support/model.js';
import { onTerminal } from '../support/tmux.js';
import { PROGRAM, until } from '../support/world.js';

const write = (file) => calls('agent_write_file', { path: file, content: 'x' });
const together = (...answers) => ({ calls: answers.flatMap((answer) => answer.calls) });
const delegate = calls('task', { prompt: 'Do it' });
const FILES = { a: 'contents' };

/** Begins a turn whose last scripted answer waits for `release()`. */
async function heldTurn(model, chat, answers, { message = 'Start', ...fields } = {}) {
  const hold = latch();
  const count = model.requests.length + answers.length;
  model.script(...answers.slice(0, -1), { ...answers.at(-1), after: hold });
  const sent = await chat.begin(message, fields);
  await model.request(count);
  return { sent, id: sent.chat_id, same: { chat_id: sent.chat_id }, release: hold.open };
}

test('the model is told that a request was stopped, or failed', async (t) => {
  const { model, chat } = await newChatWorld(t, { files: FILES });
  model.otherwise = 'Fine';
  for (const answers of [[{}], [read('a'), {}]]) {
    const first = model.requests.length;
    const { id, same } = await heldTurn(model, chat, answers, { message: 'Delete every file under src' });
    await chat.http('POST', `chats/${id}/stop`);
    await chat.say('What is 2 + 2?', same);
    assert.equal(model.lastText, 'What is 2 + 2?');
    assert.match(model.requests.at(-1).messages.at(-2).content, /stopped.*withdrawn/);
    assertExtends(model.requests.slice(first));
  }

  model.script({ text: 'I will delete', beforeEnd: latch() });
  const { chat_id } = await chat.begin('Delete it');
  await chat.event(chat_id, 'delta');
  await chat.http('POST', `chats/${chat_id}/stop`);
  model.script({ status: 500, body: { error: 'Down' } });
  await chat.send('Delete another', { chat_id });
  assert.match(model.requests.at(-1).messages.at(-2).content, /^I will[^]*stopped/);
  await chat.say('Hello', { chat_id });
  assert.equal(model.lastText, 'Hello');
  assert.match(model.requests.at(-1).messages.at(-2).content, /failed/);
  model.requests.forEach(assertWellFormed);
});

test('the rest of a step waits until the model has read a steering message', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY });
  model.otherwise = 'Left alone';
  const step = together(touch('asked'), write('unwanted'));
  for (const [decision, answers] of [['deny', [step]], ['once', [step]], ['deny', [together(delegate, write('unwanted')), step]]]) {
    model.script(...answers);
    const { chat_id } = await chat.begin('Go');
    await world.approval();
    const steering = await chat.begin('Do not write it', { chat_id });
    await world.answer(decision);
    assert.equal((await chat.done(steering)).reply, 'Left alone');
    assert.ok(!exists(agent, 'unwanted'));
    assert.match(JSON.stringify(model.requests.at(-1).messages), /not run.*Do not write it/);
  }

  const { same, release } = await heldTurn(model, chat, [write('unwanted')]);
  const steering = await chat.begin('Do not write it', same);
  release();
  await chat.done(steering);
  assert.ok(!exists(agent, 'unwanted'));
  model.requests.forEach(assertWellFormed);
});

test('a goal stops when told to, also before it has begun', async (t) => {
  const { world, model, chat } = await newChatWorld(t, { files: FILES });
  for (const [word, status] of [['stop', 'paused'], ['Stop it, please!', 'paused'], ['cancel', undefined]]) {
    const { sent, id, same } = await heldTurn(model, chat, [{}], { message: '/goal Stop the leak' });
    await chat.say(`/goal ${word}`, same);
    const { goal } = await chat.state(id);
    assert.deepEqual([goal?.status, goal?.objective], [status, status && 'Stop the leak']);
    assert.equal((await chat.done(sent)).outcome, 'stopped');
  }

  for (const word of ['clear', 'pause', 'stop']) {
    const { sent, id, same, release } = await heldTurn(model, chat, [{ text: 'Other work' }]);
    const queued = await chat.begin('/goal Never mind', same);
    await chat.say(`/goal ${word}`, same);
    release();
    assert.deepEqual([(await chat.done(sent)).outcome, (await chat.done(queued)).outcome], ['done', 'cancelled']);
    assert.equal((await chat.state(id)).goal, null);
  }

  const attaching = await chat.begin('/goal Never mind', { mode: 'manual', attachments: [{ type: 'file', path: 'a' }] });
  await world.approval();
  await chat.say('/goal clear', { chat_id: attaching.chat_id });
  assert.equal((await chat.done(attaching)).outcome, 'stopped');
  assert.doesNotMatch(JSON.stringify(model.requests), /Never mind/);
});

test('a stricter mode holds at once for the turn, its subagent and what is queued', async (t) => {
  const { world, model, agent, chat: caller } = await newChatWorld(t, { policy: POLICY });
  const chat = caller.as(world.operatorToken);
  const { id, same, release } = await heldTurn(model, chat, [delegate, write('by-subagent')], { mode: 'bypass' });
  const queued = await chat.begin('Later', { ...same, mode: 'bypass', queue: true });
  assert.equal((await chat.http('POST', `chats/${id}`, { mode: 'careful' })).status, 400);
  for (const mode of ['manual', 'bypass']) assert.equal((await chat.http('POST', `chats/${id}`, { mode })).status, 200);
  assert.deepEqual((await chat.events(id, 'mode')).map(({ mode }) => mode), ['manual']);
  model.script('Refused', write('by-turn'), 'Refused', write('by-queued'), 'Refused');
  release();
  for (const file of ['by-subagent', 'by-turn', 'by-queued']) {
    assert.equal((await world.answer('deny')).arguments.path, file);
    assert.ok(!exists(agent, file));
  }
  await chat.done(queued);
});

test('plan, or a mode on a message, holds at once too, however it is chosen', async (t) => {
  const { model, agent, chat } = await newChatWorld(t, { policy: POLICY, hubArgs: ['--confirm-timeout', '0.05'] });
  model.otherwise = 'Fine';
  const ways = [
    (chat_id) => chat.http('POST', `chats/${chat_id}`, { agent: 'plan' }),
    (chat_id) => chat.say('/agents plan', { chat_id }),
    ...[{ agent: 'plan' }, { mode: 'manual' }].flatMap((choice) => [
      (chat_id) => chat.begin('Afterwards', { chat_id, queue: true, ...choice }),
      (chat_id) => chat.say('/help', { chat_id, ...choice }),
    ]),
  ];
  for (const choose of ways) {
    const { id, same, release } = await heldTurn(model, chat, [delegate, write('file')]);
    const queued = await chat.begin('Later', { ...same, queue: true });
    await choose(id);
    model.script('Refused', write('file'), 'Refused', write('file'), 'Refused');
    release();
    await chat.done(queued);
    await until(async () => !(await chat.state(id)).busy);
    assert.ok(!exists(agent, 'file'));
  }
});

test('plan withdraws a call that waits for approval, and lets an approved one finish', async (t) => {
  const snippet = { '.opencode/command/run.md': '!`touch asked`' };
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY, files: snippet });
  model.otherwise = 'Done';
  for (const [message, ...answers] of [['Go', touch('asked')], ['Go', delegate, touch('asked')], ['/run']]) {
    model.script(...answers);
    const sent = await chat.begin(message);
    await chat.event(sent.chat_id, 'approval');
    await chat.http('POST', `chats/${sent.chat_id}`, { agent: 'plan' });
    await chat.done(sent);
    await until(async () => (await world.approvals()).length === 0);
    assert.ok(!exists(agent, 'asked'));
  }

  model.script(calls('agent_execute_command', { command: 'touch asked; until [ -e go ]; do sleep 0.02; done' }));
  const sent = await chat.begin('Go');
  await world.answer('once');
  await until(() => exists(agent, 'asked'));
  await chat.http('POST', `chats/${sent.chat_id}`, { agent: 'plan' });
  world.file('home/app/go', '');
  assert.equal((await chat.event(sent.chat_id, 'tool_result')).ok, true);
});

test('on a terminal, /mode holds at once, and a message that was not read is shown', async (t) => {
  const { world, model, agent } = await newChatWorld(t);
  const terminal = await onTerminal(world, [PROGRAM, 'chat', 'app']);
  const hold = latch();
  model.script({ ...write('file'), after: hold });
  await terminal.shows(/^›/m);
  await terminal.press('Go', 'Enter');
  await model.request(1);
  await terminal.press('/mode manual', 'Enter', 'Afterwards', 'M-Enter');
  await terminal.shows(/queued: Afterwards\n.*manual/);
  hold.open();
  await terminal.shows(/allow\?/);
  await terminal.press('C-c');
  await terminal.shows(/Not sent: Afterwards/);
  assert.ok(!exists(agent, 'file'));
});
