// A lost reply, a failing server or a full disk neither loses a message nor runs it twice.
import assert from 'node:assert/strict';
import test from 'node:test';
import { addToken, assertExtends, assertWellFormed, eventsOf, exists, PIXEL, touch } from '../support/chat.js';
import { calls, latch, newChatWorld } from '../support/model.js';
import { until } from '../support/world.js';

const DOWN = { status: 500, body: { error: { message: 'Internal error' } } };
const image = (url = PIXEL) => ({ attachments: [{ type: 'image', url }] });
const imagesIn = ({ messages }) => messages.flatMap(({ content }) => content).flatMap((part) => part.image_url?.url ?? []);

test('a message that is sent again under its request_id runs once', async (t) => {
  const { world, model, chat } = await newChatWorld(t);
  model.otherwise = () => `Answer ${model.requests.length}`;
  const first = await chat.begin('Pay', { request_id: 'one' });
  const same = { chat_id: first.chat_id };
  assert.deepEqual(await chat.begin('Pay', { request_id: 'one' }), first);
  assert.equal((await chat.say('Pay', { ...same, request_id: 'one' })).reply, 'Answer 1');
  assert.equal((await chat.say('Pay', { ...same, request_id: 'two' })).reply, 'Answer 2');
  assert.equal((await chat.say('Pay more', { ...same, request_id: 'two' })).reply, 'Answer 3');

  const other = chat.as(await addToken(world, 'other'));
  assert.notEqual((await other.say('Pay', { request_id: 'one' })).chat_id, first.chat_id);
  for (const request_id of ['', 7, 'x'.repeat(129)]) assert.equal((await chat.send('Pay', { request_id })).status, 400);
});

test('a question, its image and the note about /undo outlast a failure', async (t) => {
  const { model, chat } = await newChatWorld(t);
  const refusal = { status: 400, body: { error: 'Model does not support images' } };
  model.otherwise = 'Fine';
  async function undone() {
    model.script(calls('agent_write_file', { path: 'made', content: 'x' }), 'Made');
    const same = { chat_id: (await chat.say('Make it')).chat_id };
    await chat.say('/undo', same);
    return same;
  }
  const notes = () => JSON.stringify(model.requests.at(-1).messages.slice(1)).match(/took back/g) ?? [];

  let same = await undone();
  model.script(DOWN);
  assert.equal((await chat.send('What is this?', { ...same, ...image() })).status, 422);
  await chat.say('Try again', same);
  assert.match(JSON.stringify(model.requests.at(-1)), /What is this\?.*Try again/);
  assert.deepEqual([imagesIn(model.requests.at(-1)), notes().length], [[PIXEL], 1]);
  assertExtends(model.requests);

  same = await undone();
  model.script(refusal);
  await chat.send('Look', { ...same, ...image() });
  await chat.say('Words then', same);
  assert.equal(notes().length, 1);

  same = await undone();
  await chat.say('/compact', same);
  await chat.say('Go on', same);
  assert.equal(notes().length, 1);
  model.requests.forEach(assertWellFormed);
});

test('an image on which the server always fails is left out at the third try, and that is said', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.otherwise = (request) => (imagesIn(request).length > 0 ? DOWN : 'Fine');
  const { chat_id } = (await chat.send('Look', image())).body;
  assert.equal((await chat.send('Again', { chat_id })).status, 422);
  await chat.say('Again', { chat_id });
  await chat.say('More', { chat_id });
  assert.equal(model.requests.length, 5);
  assert.deepEqual((await chat.events(chat_id, 'notice')).map(({ text }) => /only without/.test(text)), [true]);
});

test('a request carries the newest images that fit its limit, and the chat keeps them all', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.otherwise = { text: 'Seen', usage: { prompt_tokens: 3000, completion_tokens: 1 } };
  const urls = ['A', 'B', 'C'].map((letter) => `data:image/png;base64,${letter.repeat(5.5 * 2 ** 20)}`);
  const which = (found) => found.map((url) => urls.indexOf(url));
  let chat_id;
  for (const url of urls) ({ chat_id } = await chat.say('Look', { chat_id, ...image(url) }));
  assertExtends(model.requests.slice(0, 2));
  assert.deepEqual(which(imagesIn(model.requests[2])), [1, 2]);
  assert.match(JSON.stringify(model.requests[2].messages[1]), /left out/);
  const events = await chat.events(chat_id);
  assert.deepEqual(which(events.flatMap(({ attachments = [] }) => attachments.map(({ url }) => url))), [0, 1, 2]);
  assert.match(events.find(({ type }) => type === 'notice').text, /first 1 image/);
});

test('a summary that is cut off replaces nothing', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.otherwise = 'Fine';
  const { chat_id } = await chat.say('Never touch the database');
  for (const finish of ['length', 'content_filter']) {
    model.script({ text: 'The user asked', finish });
    assert.match((await chat.send('/compact', { chat_id })).body.error ?? '', /is as it was/);
  }
  await chat.say('Go on', { chat_id });
  assertExtends([model.requests[0], model.requests.at(-1)]);
});

test('attachments go with a goal, and what does not go is named', async (t) => {
  const { world, model, chat } = await newChatWorld(t, { context: 8192, files: { toggled: 'toggled text' } });
  const file = (path, text) => ({ attachments: [{ type: 'file', path, text }] });
  const hold = latch();
  const { chat_id } = await chat.say('/file toggled');
  model.script({ text: 'Tried', after: hold }, 'Tried again', 'MET');
  const goal = await chat.begin('/goal Do it', { chat_id, ...file('first', 'first text') });
  assert.match(JSON.stringify(await model.request(1)), /first text.*toggled text/);
  await chat.begin('/goal edit Do this', { chat_id, ...file('long', 'second text'.repeat(1000)) });
  assert.equal((await chat.begin('/help', { chat_id, ...file('unused', '') })).for_model, false);
  hold.open();
  await chat.done(goal);
  assert.match(JSON.stringify(model.requests[1]), /Do this.*second text/);
  assert.match((await chat.events(chat_id, 'notice')).map(({ text }) => text).join(), /unused.*Only \d+ bytes of long/);
  assert.match((await chat.send('Look', file('typo'))).body.error, /not sent, as typo cannot be attached/);

  const latin = await world.cli(['chat', 'app', 'Look', '--file', world.file('latin', Buffer.from('thé', 'latin1'))]);
  assert.match(latin.stderr, /latin is neither UTF-8/);
  model.script('Seen');
  await world.cli(['chat', 'app', 'Look', '--file', world.file('wide', Buffer.from('\uFEFFthé', 'utf16le'))]);
  assert.match(model.lastText, />\nthé\n</);

  model.otherwise = 'Seen';
  const attachments = ['typo', 'toggled', 'absent'].map((path) => ({ type: 'file', path }));
  const partly = await chat.say('Look', { attachments });
  assert.deepEqual((await chat.event(partly.chat_id, 'user')).attachments, [attachments[1]]);
  assert.match(partly.reply, /^Seen\s+\[typo could not be attached[^]*absent could not/);
  assert.match(model.lastText, /typo could not be attached[^]*toggled text/);
  const some = await world.cli(['chat', 'app', 'Look', ...['latin', 'wide', 'absent'].flatMap((name) => ['--file', name])]);
  assert.match(some.stderr, /Left out: .*latin[^]*Left out: .*absent/);
  assert.deepEqual([some.code, /thé/.test(model.lastText)], [0, true]);
});

test('on a full disk a turn ends with its error for every reader, and Stop works', async (t) => {
  const { world, hub, model, agent, chat } = await newChatWorld(t);
  async function limitFiles(size, ...processes) {
    for (const { pid } of processes)
      assert.equal((await world.spawn('prlimit', ['--pid', String(pid), `--fsize=${size}:`]).result()).code, 0);
  }
  const hold = latch();
  model.script({ text: 'Working', ...touch('unrecorded'), after: hold }, { beforeEnd: latch() }, 'Back');
  const waiting = chat.send('/goal Go');
  await model.request(1);
  const [{ id }] = (await chat.http('GET', 'chats')).body.chats;
  const queued = await chat.begin('Later', { chat_id: id, queue: true });
  const following = await fetch(`${world.url}/api/workspaces/app/chats/${id}/events?follow=true`);
  const silent = await chat.begin('Think');
  await model.request(2);
  await limitFiles(0, agent, hub);
  hold.open();

  const { status, body } = await waiting;
  assert.deepEqual([status, /chats\/.*\.db/.test(body.error)], [503, true]);
  let last;
  for await (last of eventsOf(following)) if (last.name === 'done' || last.name === 'error') break;
  assert.deepEqual([last.name, last.data.outcome, last.data.error], ['done', 'failed', body.error]);
  assert.equal((await chat.done(queued)).outcome, 'failed');
  const { busy, goal } = await chat.state(id);
  assert.deepEqual([busy, goal.status, exists(agent, 'unrecorded')], [false, 'paused', false]);
  assert.equal((await chat.send('More', { chat_id: id })).status, 503);
  assert.equal((await chat.http('POST', `chats/${silent.chat_id}/stop`)).status, 200);
  assert.equal((await chat.done(silent)).outcome, 'stopped');

  await limitFiles('unlimited', agent, hub);
  assert.equal((await chat.say('More', { chat_id: id })).reply, 'Back');
  const events = await chat.events(id);
  await agent.stop();
  await world.agent('app');
  await until(async () => (await chat.state(id)).id);
  assert.deepEqual(await chat.events(id), events);
});
