// Goals: rounds, the judge, and every way in which they end.
import assert from 'node:assert/strict';
import test from 'node:test';
import { assertExtends, assertWellFormed, exists, POLICY, touch } from '../support/chat.js';
import { latch, newChatWorld } from '../support/model.js';

const verdict = (met, feedback, more) => ({ text: JSON.stringify({ met, feedback, ...more }) });
const isJudge = (request) => !request.tools;
const goalOf = async (chat, id) => (await chat.state(id)).goal;

test('a goal goes round with the judge’s feedback until it is met', async (t) => {
  const { model, agent, chat } = await newChatWorld(t, { policy: POLICY });
  model.script(touch('a'), 'Made a', 'NOT MET: b is missing', touch('forbidden'), touch('b'), 'Made b');
  model.script({ thinking: '{"met": false}', text: `Sure!\n\`\`\`json\n${verdict(true, 'Both exist.').text}\n\`\`\`` });
  const { chat_id: id, reply } = await chat.say('/goal Make a and b');

  assert.equal(reply, 'Made b\n\n[The goal is met. Both exist.]');
  assert.deepEqual(['a', 'b', 'forbidden'].map((name) => exists(agent, name)), [true, true, false]);
  const judged = model.requests[2];
  assert.deepEqual([isJudge(judged), judged.messages.length], [true, 2]);
  assert.match(judged.messages[1].content, /touch a[^]*The goal: Make a and b/);
  assert.match(model.requests[3].messages.at(-1).content, /b is missing/);
  const { status, round } = await goalOf(chat, id);
  assert.deepEqual([status, round], ['met', 2]);
  assertExtends(model.requests.filter((request) => !isJudge(request)));
  model.requests.forEach(assertWellFormed);
});

test('a judge that answers nonsense, or fails, pauses the goal', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const answers = ['Yes, met!', 'MET or NOT MET?', '{"met": "maybe"}', '{"met": false} {"met": true}', { text: '' }, { status: 500, body: 'Down' }];
  for (const answer of answers) {
    model.script('Done', answer);
    const { chat_id: id, reply } = await chat.say('/goal Do it');
    assert.match(reply, /The goal is paused\. The judge/);
    assert.equal((await goalOf(chat, id)).status, 'paused');
  }
});

test('a goal pauses after 25 rounds, or after three without progress', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const work = (name) => (request) =>
    isJudge(request) ? verdict(false, 'More') : request.messages.at(-1).role === 'user' ? touch(name()) : 'Tried';
  model.otherwise = work(() => `file${model.requests.length}`);
  const capped = await chat.say('/goal Never enough');
  assert.match(capped.reply, /limit of 25 rounds/);
  assert.equal(model.requests.filter(isJudge).length, 25);

  model.otherwise = work(() => 'same');
  assert.match((await chat.say('/goal resume', { chat_id: capped.chat_id })).reply, /stalled/);
  const { status, round } = await goalOf(chat, capped.chat_id);
  assert.deepEqual([status, round], ['paused', 4]);
});

test('a goal is edited, paused, resumed and cleared', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const [first, second, third] = [latch(), latch(), latch()];
  model.script({ text: 'Working', after: first }, { text: 'On the new one', after: second });
  const sent = await chat.begin('/goal Old aim');
  const same = { chat_id: sent.chat_id };
  await model.request(1);
  assert.match((await chat.say('/goal edit New aim', same)).reply, /active.*New aim/);
  first.open();
  assert.match((await model.request(2)).messages.at(-1).content, /changed the goal.*New aim/);
  assert.match((await chat.say('/goal pause', same)).reply, /paused/);
  second.open();
  await chat.done(sent);

  model.script('Resumed', { ...verdict(false, 'More'), after: third });
  const resumed = await chat.begin('/goal resume', same);
  await model.request(4);
  assert.match(model.lastText, /The goal: New aim/);
  await chat.say('/goal pause', same);
  const late = await chat.begin('/goal resume', same);
  await chat.say('/goal clear', same);
  third.open();
  await chat.done(resumed);
  assert.equal((await chat.done(late)).outcome, 'cancelled');
  assert.deepEqual([model.requests.length, await goalOf(chat, sent.chat_id)], [4, null]);
});

test('when the person changes course, the goal offers an update', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const hold = latch();
  model.script({ text: 'In C', after: hold }, 'In Go then', verdict(false, 'Not C', { new_objective: 'Write it in Go' }));
  const sent = await chat.begin('/goal Write it in C');
  const same = { chat_id: sent.chat_id };
  await model.request(1);
  await chat.begin('No, use Go', same);
  hold.open();
  await chat.done(sent);
  assert.match(model.lastText, /No, use Go[^]*new_objective/);
  const { objective } = await chat.event(sent.chat_id, 'goal_offer');
  assert.equal((await goalOf(chat, sent.chat_id)).objective, 'Write it in C');

  model.script('Written', verdict(true, 'Good'));
  assert.match((await chat.say(`/goal edit ${objective}`, same)).reply, /goal is met/);
  assert.equal((await goalOf(chat, sent.chat_id)).objective, 'Write it in Go');
});

test('a goal pauses when an approval goes unanswered, when it is stopped, and when its agent dies', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY, hubArgs: ['--confirm-timeout', '0.2'] });
  model.script(touch('asked'));
  const { chat_id: id, reply } = await chat.say('/goal Touch it');
  assert.match(reply, /paused.*nobody answered/);
  assert.ok(!exists(agent, 'asked'));

  model.otherwise = { text: 'Never', after: latch() };
  await chat.begin('/goal resume', { chat_id: id });
  await model.request(2);
  await chat.http('POST', `chats/${id}/stop`);
  assert.equal((await goalOf(chat, id)).reason, 'It was stopped.');

  await chat.begin('/goal resume', { chat_id: id });
  await model.request(3);
  await agent.stop();
  await world.agent('app', { args: ['--model-url', model.url] });
  const { status, reason } = await goalOf(chat, id);
  assert.deepEqual([status, reason], ['paused', 'The agent was restarted.']);
});

test('editing a goal does not borrow the mode that it runs in', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY });
  const same = { chat_id: (await chat.say('/goal')).chat_id };
  const hold = latch();
  model.script({ text: 'Working', after: hold }, touch('asked'), 'Refused', verdict(true, 'Fine'));
  const sent = await chat.as(world.operatorToken).begin('/goal Tidy up', { ...same, mode: 'bypass' });
  await model.request(1);
  await chat.say('/goal edit Touch it', same);
  hold.open();
  await world.answer('deny');
  await chat.done(sent);
  assert.ok(!exists(agent, 'asked'));
});
