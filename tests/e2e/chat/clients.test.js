// The other ways in: workspace_chat and OpenAI's API. And a workspace's own MCP servers.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import OpenAI from 'openai';
import { addToken, assertExtends, exists, PIXEL, POLICY, read, toolNames, touch } from '../support/chat.js';
import { calls, latch, newChatWorld } from '../support/model.js';
import { ROOT } from '../support/world.js';

const EVERYTHING = path.join(ROOT, 'tests/node_modules/@modelcontextprotocol/server-everything/dist/index.js');

async function openai(world) {
  return new OpenAI({ baseURL: `${world.url}/v1`, apiKey: await addToken(world, 'client') });
}

test('workspace_chat delegates through the gate, as the same caller', async (t) => {
  const rules = '  - match: {tool: workspace_chat, caller: bob}\n    action: deny\n  - match: {tool: workspace_chat, caller: cid}\n    action: confirm\n';
  const { world, model, agent } = await newChatWorld(t, { policy: POLICY.replace('rules:\n', `rules:\n${rules}`) });
  const as = async (name) => ({ token: await addToken(world, name) });
  const ann = await as('ann');
  model.script(touch('forbidden'), 'Denied', 'Second', 'Approved');
  const { chat_id: id, ...rest } = await world.tool('app', 'workspace_chat', { message: 'Go' }, ann);
  assert.deepEqual(rest, { reply: 'Denied' });
  assert.ok(!exists(agent, 'forbidden'));
  assert.deepEqual(
    (await world.audit()).map(({ caller, tool, verdict }) => `${caller} ${tool} ${verdict}`),
    ['ann agent_execute_command deny', 'ann workspace_chat allow'],
  );
  assert.deepEqual(await world.tool('app', 'workspace_chat', { message: 'More', chat_id: id }, ann), { chat_id: id, reply: 'Second' });

  assert.equal((await world.call('app', 'workspace_chat', { message: 'Go' }, await as('bob'))).status, 403);
  const held = world.tool('app', 'workspace_chat', { message: 'Go' }, await as('cid'));
  assert.ok(!(await world.answer('once')).preview);
  assert.equal((await held).reply, 'Approved');
});

test('an MCP client that delegates hears of progress', async (t) => {
  const { world, model } = await newChatWorld(t);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${world.url}/mcp?workspace=app`)));
  t.after(() => client.close());
  const heard = latch();
  model.script({ text: 'Finished', beforeEnd: heard });
  const { content } = await client.callTool({ name: 'workspace_chat', arguments: { message: 'Go' } }, undefined, { onprogress: heard.open });
  assert.equal(JSON.parse(content[0].text).reply, 'Finished');
});

test('OpenAI’s client lists workspaces and completes a streamed turn with a tool call', async (t) => {
  const { world, model } = await newChatWorld(t, { files: { a: 'contents' } });
  const client = await openai(world);
  assert.deepEqual((await client.models.list()).data.map(({ id }) => id), ['app']);

  model.script({ thinking: 'Hm.', text: 'Reading.', ...read('a') }, 'It has contents.');
  const stream = client.chat.completions.stream({
    model: 'app',
    messages: [{ role: 'user', content: 'What is in a?' }],
    stream_options: { include_usage: true },
  });
  let thinking = '';
  for await (const { choices } of stream) thinking += choices[0]?.delta.reasoning_content ?? '';
  const { choices, usage } = await stream.finalChatCompletion();
  assert.deepEqual([thinking, choices[0].message.content, choices[0].finish_reason], ['Hm.', 'Reading.\n\nIt has contents.', 'stop']);
  assert.equal(usage.completion_tokens, 10);
});

test('an OpenAI conversation goes on in its chat, and a changed one begins another', async (t) => {
  const { world, model, chat } = await newChatWorld(t, { files: { a: 'contents' } });
  const client = await openai(world);
  const complete = async (messages) => (await client.chat.completions.create({ model: 'app', messages })).choices[0].message;
  const messages = [{ role: 'system', content: 'Speak French.' }, { role: 'user', content: 'Read a' }];
  model.script(read('a'), 'Lu.', 'Oui.', 'Une image.');
  messages.push(await complete(messages), { role: 'user', content: 'Sure?' });
  assert.equal((await complete(messages)).content, 'Oui.');
  assertExtends(model.requests);
  assert.match(model.requests[0].messages[1].content, /Speak French/);

  const picture = [{ type: 'text', text: 'And this?' }, { type: 'image_url', image_url: { url: PIXEL } }];
  await complete([{ role: 'user', content: 'Read a' }, { role: 'assistant', content: 'Edited' }, { role: 'user', content: picture }]);
  assert.deepEqual(model.requests.at(-1).messages.slice(1).map(({ content }) => content), ['Read a', 'Edited', picture]);
  assert.equal((await chat.as(world.operatorToken).http('GET', 'chats')).body.chats.length, 2);
});

test('OpenAI’s client gets errors in its own shape', async (t) => {
  const { world, model } = await newChatWorld(t);
  const client = await openai(world);
  const request = { model: 'app', messages: [{ role: 'user', content: 'Hi' }] };
  await assert.rejects(client.chat.completions.create({ ...request, model: 'gone' }), { status: 404, code: 'model_not_found' });
  await assert.rejects(client.chat.completions.create({ ...request, messages: [] }), { status: 400 });
  model.script({ raw: [] }, { text: 'Half', cut: true });
  await assert.rejects(client.chat.completions.create({ ...request, stream: true }), { status: 422, code: 'model_failed' });
  await assert.rejects(client.chat.completions.stream(request).finalContent(), /cut off/);
});

test('the workspace’s MCP servers are offered, judged and shown by /mcp', async (t) => {
  const servers = {
    all: { command: process.execPath, args: [EVERYTHING] },
    off: { command: 'true', enabled: false },
    broken: { command: 'no-such-program' },
  };
  const policy = POLICY.replace('rules:\n', "rules:\n  - match: {tool: 'all__get-env'}\n    action: confirm\n");
  const { world, model, chat } = await newChatWorld(t, { policy, files: { '.mcp.json': JSON.stringify({ mcpServers: servers }) } });
  model.script(calls('all__echo', { message: 'ping' }), calls('all__get_env'), 'Done');
  const sent = await chat.begin('Go');
  assert.equal((await world.answer('deny')).tool, 'all__get-env');
  await chat.done(sent);
  assert.ok(toolNames(model.requests[0]).includes('all__echo'));
  assert.match(model.requests[1].messages.at(-1).content, /^Echo: ping/);
  assert.match(model.lastText, /^Error: .*denied/i);

  const { reply } = await chat.say('/mcp');
  for (const line of [/🟢 \*\*all\*\* connected/, /🟡 \*\*off\*\* disabled/, /🔴 \*\*broken\*\* failed.*no-such-program/]) {
    assert.match(reply, line);
  }
});
