// Keeping chats, who may reach them, and what survives a crash.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import test from 'node:test';
import { addToken, assertExtends, assertWellFormed, eventsOf, exists, POLICY, read, touch } from '../support/chat.js';
import { AS_OUR_AGENT } from '../support/link.js';
import { ChatClient, latch, newChatWorld } from '../support/model.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const titles = async (chat) => (await chat.http('GET', 'chats')).body.chats.map(({ title }) => title);

test('chats are listed newest first, resumed, renamed and deleted, and empty ones never show', async (t) => {
  const { model, chat } = await newChatWorld(t);
  model.otherwise = 'Hello';
  await chat.say('/help');
  const { chat_id: first } = await chat.say('First chat\nwith a second line');
  const { chat_id: second } = await chat.say('Second chat');
  assert.deepEqual(await titles(chat), ['Second chat', 'First chat']);

  await chat.say('More', { chat_id: first });
  assert.equal(model.requests.at(-1).messages.length, 4);
  const title = `'; DROP TABLE chats; -- <b>ü</b>`;
  assert.equal((await chat.http('POST', `chats/${first}`, { title })).body.title, title);
  assert.equal((await chat.http('POST', `chats/${first}`, { title: ' ' })).status, 400);
  assert.deepEqual(await titles(chat), [title, 'Second chat']);

  assert.equal((await chat.http('DELETE', `chats/${second}`)).status, 200);
  assert.deepEqual(await titles(chat), [title]);
  assert.equal((await chat.send('Hi', { chat_id: second })).status, 404);
});

test('chats run side by side, and deleting one at work ends it', async (t) => {
  const { world, model, chat } = await newChatWorld(t, { policy: POLICY });
  model.script(touch('asked'), 'Quick');
  const slow = chat.send('Slow');
  await world.approval();
  assert.equal((await chat.say('Quick')).reply, 'Quick');

  const { id } = (await chat.http('GET', 'chats')).body.chats.find(({ busy }) => busy);
  await chat.http('DELETE', `chats/${id}`);
  assert.equal((await slow).status, 404);
  await until(async () => (await world.approvals()).length === 0);
});

test('a turn goes on without its client, and is followed from a cursor', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t);
  const hold = latch();
  model.script({ ...touch('made'), after: hold }, 'Done');
  const hangUp = new AbortController();
  const lost = chat.send('Go', {}, { signal: hangUp.signal }).catch(() => {});
  await model.request(1);
  hangUp.abort();
  await lost;

  const { id } = (await chat.http('GET', 'chats')).body.chats[0];
  const { cursor } = await chat.state(id);
  const response = await fetch(`${world.url}/api/workspaces/app/chats/${id}/events?follow=true&after=${cursor}`);
  hold.open();
  const names = [];
  for await (const { name, data } of eventsOf(response)) {
    assert.ok(data.seq > cursor);
    if (name !== 'delta' && name !== 'meter') names.push(name);
    if (name === 'done') break;
  }
  assert.deepEqual(names, ['assistant', 'tool_call', 'tool_result', 'assistant', 'done']);
  assert.ok(exists(agent, 'made'));
});

test('no caller reads or steers another’s chat', async (t) => {
  const { world, model, chat } = await newChatWorld(t);
  const [ann, bob] = [chat.as(await addToken(world, 'ann')), chat.as(await addToken(world, 'bob'))];
  model.script({ text: 'Never', after: latch() });
  const { chat_id: id } = await ann.begin('Private');
  await model.request(1);
  const { message_id: waiting } = await ann.begin('Queued', { chat_id: id, queue: true });

  for (const other of [bob, chat]) {
    assert.deepEqual(await titles(other), []);
    const attempts = [
      other.send('Steer', { chat_id: id, caller: 'ann', operator: true }),
      other.http('GET', `chats/${id}`),
      other.http('GET', `chats/${id}/events`),
      other.http('GET', `chats/${id}/events?follow=true`),
      other.http('POST', `chats/${id}`, { title: 'Mine' }),
      other.http('POST', `chats/${id}/stop`),
      other.http('POST', `chats/${id}/pending/${waiting}`, { queue: false }),
      other.http('DELETE', `chats/${id}/pending/${waiting}`),
      other.http('DELETE', `chats/${id}`),
      world.call('app', 'workspace_chat', { message: 'Steer', chat_id: id }, { token: other.token }),
    ];
    for (const { status } of await Promise.all(attempts)) assert.equal(status, 404);
  }
  const { title, busy, pending } = await chat.as(world.operatorToken).state(id);
  assert.deepEqual([title, busy, pending.length], ['Private', true, 1]);

  const elsewhere = chat.as(await addToken(world, 'cid', '--workspace', 'other*'));
  assert.equal((await elsewhere.send('Hi')).body.code, 'unknown_workspace');
});

test('a turn acts as its caller, and ends when that token is revoked', async (t) => {
  const policy = `rules:\n  - match: {caller: ann, command: second}\n    action: deny\n${ALLOW_ALL.slice(7)}`;
  const { world, model, agent, chat } = await newChatWorld(t, { policy });
  const hold = latch();
  model.script(touch('first'), touch('second'), { ...touch('third'), after: hold });
  const sent = await chat.as(await addToken(world, 'ann')).begin('Go');
  await model.request(3);
  assert.equal((await world.cli(['token', 'revoke', 'ann'])).code, 0);
  hold.open();
  assert.match((await chat.as(world.operatorToken).done(sent)).error, /revoked/);
  assert.deepEqual(['first', 'second', 'third'].map((name) => exists(agent, name)), [true, false, false]);
});

test('a ticket opens only its workspace’s tools, cannot widen itself, and ends when given back', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: POLICY });
  await world.agent('other');
  let ticket;
  const mock = http.createServer(async (request, response) => {
    ticket ??= (await new Response(request).json()).arguments.ticket;
    response.end(JSON.stringify({ result: { chat_id: 'c', message_id: 'm', cursor: 0 } }));
  });
  t.after(() => mock.close().closeAllConnections());
  await once(mock.listen(0, '127.0.0.1'), 'listening');
  const registration = { extension_url: `http://127.0.0.1:${mock.address().port}`, root: world.folder('mock'), home: world.home };
  await world.http('POST', '/api/register', { workspace: 'mock', ...AS_OUR_AGENT, ...registration });
  await new ChatClient(world, 'mock', world.operatorToken).begin('Hi', { mode: 'manual' });

  const asTicket = { token: ticket };
  const refused = [
    world.http('GET', '/api/approvals', undefined, asTicket),
    world.http('POST', '/api/chat', { workspace: 'mock', message: 'Hi' }, asTicket),
    world.http('POST', '/mcp', {}, asTicket),
    world.call('other', 'terminal_list', {}, asTicket),
    world.call('mock', 'workspace_list', {}, asTicket),
    world.call('mock', 'workspace_chat', { message: 'Hi' }, asTicket),
  ];
  for (const { status } of await Promise.all(refused)) assert.equal(status, 403);

  const widened = world.call('mock', 'terminal_list', {}, { ...asTicket, headers: { 'signalbox-mode': 'bypass' } });
  await world.answer('once');
  assert.equal((await widened).status, 200);

  await world.http('POST', '/api/tickets/return', { ticket });
  assert.equal((await world.call('mock', 'terminal_list', {}, asTicket)).status, 401);

  await world.http('POST', '/api/register', { workspace: 'plain', extension_url: registration.extension_url });
  assert.match((await new ChatClient(world, 'plain').send('Hi')).body.error, /"plain" has no chat/);
});

test('nothing is lost when the agent is killed, even under another name', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { files: { a: 'contents' } });
  model.script(read('a'), { text: 'Half an ans', beforeEnd: latch() }, 'The rest');
  const waiting = chat.send('Go');
  await model.request(2);
  const { id } = (await chat.http('GET', 'chats')).body.chats[0];
  await chat.begin('Queued words', { chat_id: id, queue: true });
  await until(async () => (await chat.events(id, 'delta')).some(({ text }) => text.endsWith('ans')));
  await agent.stop('SIGKILL');
  const { status, body } = await waiting;
  assert.deepEqual([status, body.chat_id], [502, id]);

  await world.agent('app', { args: ['--model-url', model.url, '--name', 'renamed'] });
  const again = new ChatClient(world, 'renamed');
  const done = await again.event(id, 'done');
  assert.deepEqual([done.outcome, done.messages.length], ['failed', 2]);
  assert.equal((await again.events(id, 'pending'))[1].text, 'Queued words');
  await again.say('Go on', { chat_id: id });
  assert.equal(model.requests[2].messages.at(-2).content, 'Half an ans');
  assertExtends(model.requests);
  assertWellFormed(model.requests[2]);
});

test('a turn fails clearly when the hub restarts, and the chat goes on', async (t) => {
  const { world, model, hub, agent, chat } = await newChatWorld(t, { policy: POLICY });
  const hold = latch();
  model.script({ ...touch('early'), after: hold }, touch('asked'));
  const beforeCall = await chat.begin('One');
  await model.request(1);
  const duringCall = await chat.begin('Two');
  await world.approval();
  await hub.stop('SIGKILL');
  const second = await world.hub({ policy: POLICY });
  hold.open();

  assert.match((await chat.done(beforeCall)).error, /restarted.*did not run.*kept/);
  assert.match((await chat.done(duringCall)).error, /hub went away/);
  assert.ok(!exists(agent, 'early') && !exists(agent, 'asked'));
  model.script(touch('late'), 'Done');
  await chat.say('Again', { chat_id: beforeCall.chat_id });
  assert.ok(exists(agent, 'late'));

  model.script({ text: 'Never', after: latch() });
  const cutOff = world.call('app', 'workspace_chat', { message: 'Slow' });
  await model.request(5);
  assert.equal(await second.stop(), 0);
  assert.match((await cutOff).body.error, /hub is stopping/);
});

test('what cannot be stored does not run, and the chat goes on once there is room', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t);
  const limitFiles = async (size) => {
    const { code, stderr } = await world.spawn('prlimit', ['--pid', String(agent.pid), `--fsize=${size}:`]).result();
    assert.equal(code, 0, stderr);
  };
  const hold = latch();
  model.script('Hello', { ...touch('made'), after: hold }, 'Back');
  const same = { chat_id: (await chat.say('Hi')).chat_id };
  const failing = chat.send('Go', same);
  await model.request(2);
  await limitFiles(1);
  hold.open();
  assert.match((await failing).body.error, /disk space/);
  await until(async () => !(await chat.state(same.chat_id)).busy);
  await limitFiles('unlimited');

  assert.equal((await chat.say('Again', same)).reply, 'Back');
  assert.ok(!exists(agent, 'made'));
  assertWellFormed(model.requests.at(-1));
});
