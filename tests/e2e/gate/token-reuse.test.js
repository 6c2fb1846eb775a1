// A token that has the name of a revoked one is another caller.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proxyArgs, scripted } from '../support/backends.js';
import { addToken } from '../support/chat.js';
import { extension } from '../support/extension.js';
import { newChatWorld } from '../support/model.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

async function reissue(world, ...flags) {
  assert.equal((await world.cli(['token', 'revoke', 'ci'])).code, 0);
  return addToken(world, 'ci', ...flags);
}

test("it has none of the old holder's chats, though the agent was away at the time", async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t);
  model.script({ text: 'Hello.' }, { text: 'Hello again.' });
  const { chat_id } = await chat.as(await addToken(world, 'ci')).say('private');
  await agent.stop();
  const next = chat.as(await reissue(world));
  await world.agent('app', { args: ['--model-url', model.url] });

  assert.deepEqual((await next.http('GET', 'chats')).body.chats, []);
  assert.equal((await next.http('GET', `chats/${chat_id}/events`)).status, 404);
  assert.equal((await next.send('go on', { chat_id })).status, 404);
  const own = await next.say('mine');
  assert.deepEqual([(await next.state(own.chat_id)).owner, (await next.event(own.chat_id, 'user')).caller], ['ci', 'ci']);
  assert.deepEqual((await chat.as(world.operatorToken).http('GET', 'chats')).body.chats.map(({ owner }) => owner), ['ci', 'ci']);
});

test("its workspaces get none of the grants that were given in the old holder's", async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS });
  const { url } = await extension(t, world, null);
  const register = (token) => world.http('POST', '/api/register', { workspace: 'x', extension_url: url, root: '/srv/x' }, { token });
  const touch = () => world.call('x', 'terminal_exec', { terminal_id: 't', command: 'touch a' });
  await register(await addToken(world, 'ci', '--agent'));
  await Promise.all([touch(), world.answer('always')]);

  await register(await reissue(world, '--agent'));
  assert.deepEqual((await world.operator('GET', '/api/grants')).body.grants, []);
  await Promise.all([touch(), world.answer('deny')]);
});

test("it cannot take up the old holder's session with a backend", async (t) => {
  const world = await newWorld(t);
  const backend = await scripted(t, (_, response) => response.setHeader('mcp-session-id', 'one') && {});
  await world.hub({ args: proxyArgs(world, 'b', backend.url, ALLOW_ALL) });
  const ping = (token, session) => world.http('POST', '/mcp/b', { jsonrpc: '2.0', id: 1, method: 'ping' }, { token, headers: session && { 'mcp-session-id': session } });
  const old = await addToken(world, 'ci');
  const session = (await ping(old)).headers.get('mcp-session-id');
  assert.equal((await ping(old, session)).status, 200);
  assert.equal(backend.received.at(-1).headers['mcp-session-id'], 'one');

  const [next, count] = [await reissue(world), backend.received.length];
  assert.equal((await ping(next, session)).status, 404);
  assert.equal(backend.received.length, count);
});
