// Messages sent during a turn.
import assert from 'node:assert/strict';
import test from 'node:test';
import { assertExtends, assertWellFormed, exists, POLICY, read, touch } from '../support/chat.js';
import { latch, newChatWorld } from '../support/model.js';

/** Begins a turn whose first answer waits for `release()`. */
async function heldTurn(model, chat, answer, fields) {
  const hold = latch();
  const count = model.requests.length;
  model.script({ ...answer, after: hold });
  const sent = await chat.begin('Start', fields);
  await model.request(count + 1);
  return { sent, id: sent.chat_id, same: { chat_id: sent.chat_id }, release: hold.open };
}

const transcript = async (chat, id) =>
  (await chat.events(id)).filter(({ type }) => /user|tool_result|assistant/.test(type)).map((event) => event.text ?? event.output);

test('steering lands at the next step and queueing after the turn, each where the model read it', async (t) => {
  const { model, chat } = await newChatWorld(t, { files: { a: 'contents' } });
  const { sent, id, same, release } = await heldTurn(model, chat, read('a'));
  const queued = await chat.begin('Later', { ...same, queue: true });
  const steering = await chat.begin('Use tabs', same);
  assert.deepEqual((await chat.state(id)).pending.map(({ text, queue }) => [text, queue]), [['Later', true], ['Use tabs', false]]);
  model.script('With tabs', 'And later');
  release();

  assert.equal((await chat.done(queued)).reply, 'And later');
  assert.deepEqual((await chat.done(sent)).messages, [sent.message_id, steering.message_id]);
  assert.deepEqual(await transcript(chat, id), ['Start', '', 'contents', 'Use tabs', 'With tabs', 'Later', 'And later']);
  assertExtends(model.requests);
  model.requests.forEach(assertWellFormed);
});

test('steering that comes during the last answer is still read', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const { same, release } = await heldTurn(model, chat, { text: 'Done' });
  const steering = await chat.begin('One more thing', same);
  model.script('That too');
  release();
  assert.equal((await chat.done(steering)).reply, 'That too');
});

test('a waiting message can be switched or cancelled until the model has read it', async (t) => {
  const { model, chat } = await newChatWorld(t, { files: { a: 'contents' } });
  const { id, same, release } = await heldTurn(model, chat, read('a'));
  const pending = (method, { message_id: message }, body) => chat.http(method, `chats/${id}/pending/${message}`, body);
  const demoted = await chat.begin('Demoted', same);
  const promoted = await chat.begin('Promoted', { ...same, queue: true });
  const cancelled = await chat.begin('Never mind', same);
  assert.equal((await pending('POST', demoted, { queue: true })).status, 200);
  assert.equal((await pending('POST', promoted, { queue: false })).status, 200);
  assert.equal((await pending('DELETE', cancelled)).status, 200);
  assert.equal((await chat.done(cancelled)).outcome, 'cancelled');
  model.script('First', 'Second');
  release();
  await chat.done(demoted);

  assert.deepEqual(await transcript(chat, id), ['Start', '', 'contents', 'Promoted', 'First', 'Demoted', 'Second']);
  assert.doesNotMatch(JSON.stringify(model.requests), /Never mind/);
  assert.equal((await pending('DELETE', promoted)).status, 409);
});

test('stop also cancels what waits', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const { id, same } = await heldTurn(model, chat, { text: 'Never sent' });
  const queued = await chat.begin('Later', { ...same, queue: true });
  await chat.http('POST', `chats/${id}/stop`);
  assert.equal((await chat.done(queued)).outcome, 'cancelled');
  assert.equal((await chat.state(id)).busy, false);
  assert.equal(model.requests.length, 1);
});

test('a steering message neither borrows nor lends a looser mode', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY, files: { a: '' } });
  const operator = chat.as(world.operatorToken);
  model.script('Hello');
  const own = { chat_id: (await chat.say('Hi')).chat_id };
  const cases = [
    [operator, 'bypass', chat, 'auto', 'asked', 'local'],
    [chat, 'auto', operator, 'bypass', 'asked', 'local'],
    [operator, 'bypass', operator, 'auto', 'asked', 'operator'],
    [chat, 'manual', chat, 'auto', 'plain', 'local'],
    [chat, 'auto', chat, 'manual', 'plain', 'local'],
  ];
  for (const [starter, startMode, steerer, steerMode, file, caller] of cases) {
    const { sent, release } = await heldTurn(model, starter, { text: 'Ready' }, { ...own, mode: startMode });
    await steerer.begin('Now touch it', { ...own, mode: steerMode });
    model.script(touch(file), 'Refused');
    release();
    assert.equal((await world.answer('deny')).caller, caller);
    await chat.done(sent);
    assert.ok(!exists(agent, file));
  }
});

test('steering cannot leave plan, and a queued message keeps its own mode', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY });
  for (const [first, second] of [['plan', 'build'], ['build', 'plan']]) {
    const { sent, same, release } = await heldTurn(model, chat, { text: 'Ready' }, { agent: first });
    await chat.begin('Touch it', { ...same, agent: second });
    model.script(touch('plain'), 'Refused');
    release();
    await chat.done(sent);
    assert.ok(!exists(agent, 'plain'));
  }

  const operator = chat.as(world.operatorToken);
  const { same, release } = await heldTurn(model, operator, touch('asked-1'), { mode: 'bypass' });
  const queued = await operator.begin('Then this', { ...same, queue: true });
  model.script('Done', touch('asked-2'), 'Refused');
  release();
  await world.answer('deny');
  await operator.done(queued);
  assert.deepEqual([exists(agent, 'asked-1'), exists(agent, 'asked-2')], [true, false]);
});
