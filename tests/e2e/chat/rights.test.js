// A chat gives nobody more than the policy does.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { addToken, exists, POLICY, read, toolNames, touch } from '../support/chat.js';
import { connect } from '../support/mcp.js';
import { calls, ChatClient, latch, newChatWorld, newModel } from '../support/model.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

const write = (file, content) => calls('agent_write_file', { path: file, content });
const skill = (name) => calls('agent_run_skill', { name });

function link(agent, name, target) {
  const at = path.join(agent.root, name);
  fs.mkdirSync(path.dirname(at), { recursive: true });
  fs.rmSync(at, { force: true });
  fs.symlinkSync(path.join(agent.root, target), at);
}

/** The hub allows everything, and is its own backend at /mcp/narrow under POLICY. */
async function newBackendWorld(t) {
  const world = await newWorld(t);
  const model = await newModel(t);
  const block = `backend: {name: narrow, url: '${world.url}', path: /mcp/narrow}\n`;
  await world.hub({ policy: ALLOW_ALL, args: ['--proxy', world.file('narrow.yaml', block + POLICY)] });
  world.file('home/app/secret.txt', 'hush');
  world.file('home/app/.opencode/command/peek.md', 'See @secret.txt and !`touch forbidden`');
  const agent = await world.agent('app', { args: ['--model-url', model.url] });
  return { world, model, agent, chat: new ChatClient(world, 'app') };
}

test("a backend's rules bind the calls of a chat that began through its path", async (t) => {
  const { world, model, agent } = await newBackendWorld(t);
  const token = await addToken(world, 'bot', '--backend', 'narrow');
  const { tool } = await connect(t, world, { route: '/mcp/narrow', token });
  const delegate = calls('task', { agent: 'general', prompt: 'Try it' });
  model.script(touch('forbidden'), read('secret.txt'), delegate, touch('forbidden'), 'No', touch('fine'), 'Done');

  const { reply } = await tool('workspace_chat', { workspace: 'app', message: '/peek', chat_id: '' });
  assert.equal(reply, 'Done');
  assert.ok(exists(agent, 'fine') && !exists(agent, 'forbidden'));
  assert.doesNotMatch(JSON.stringify(model.requests), /hush/);
  assert.equal((await world.audit('verdict=deny')).length, 5);
});

test("a chat is not shared between a backend's path and the hub's own", async (t) => {
  const { world, model, agent, chat } = await newBackendWorld(t);
  const { call } = await connect(t, world, { route: '/mcp/narrow' });
  model.script(read('secret.txt'), 'Read');
  const direct = await chat.say('Read it');
  const peek = await call('workspace_chat', { workspace: 'app', message: 'Repeat it', chat_id: direct.chat_id });
  assert.match(peek.text, /you have no chat/);

  const held = latch();
  model.script({ ...touch('fine'), after: held }, touch('forbidden'), 'Done');
  const turn = call('workspace_chat', { workspace: 'app', message: 'Go' });
  await model.request(3);
  const operator = chat.as(world.operatorToken);
  const { id, owner } = (await operator.http('GET', 'chats')).body.chats.find(({ busy }) => busy);
  assert.equal(owner, 'local via narrow');
  assert.equal((await chat.send('Steer', { chat_id: id, wait: false })).status, 404);
  await operator.begin('Steer', { chat_id: id, mode: 'bypass' });
  held.open();
  assert.equal(JSON.parse((await turn).text).reply, 'Done');
  assert.ok(!exists(agent, 'forbidden'));
});

test('no link makes instructions, a definition or a skill of a denied file', async (t) => {
  const files = { 'secret/notes.md': 'hush', 'CLAUDE.md': 'Use tabs', '.claude/commands/shared.md': 'Shared words' };
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY, files });
  for (const name of ['AGENTS.md', '.opencode/agent/a.md', '.opencode/command/c.md', '.claude/skills/s.md']) {
    link(agent, name, 'secret/notes.md');
  }
  model.script(skill('s'), 'Done', 'Done');
  const { chat_id: id } = await chat.say('Hi');
  assert.match((await chat.event(id, 'notice')).text, /AGENTS\.md: its link.*put a copy there/);
  assert.equal((await chat.event(id, 'tool_result')).code, 'denied');
  assert.equal((await chat.send('Hi', { agent: 'a' })).status, 400);
  assert.equal((await chat.send('/c')).status, 400);
  assert.equal((await chat.send('/s')).status, 403);
  assert.doesNotMatch(JSON.stringify([model.requests, await chat.say('/help'), await world.tool('app', 'agent_list_skills')]), /hush/);

  link(agent, 'AGENTS.md', 'CLAUDE.md');
  link(agent, '.opencode/command/c.md', '.claude/commands/shared.md');
  await chat.say('/c');
  assert.match(model.requests.at(-1).messages[0].content, /from AGENTS\.md\nUse tabs/);
  assert.equal(model.lastText, 'Shared words');
});

test("the policy sees a Markdown skill's file", async (t) => {
  const { world } = await newChatWorld(t, { policy: POLICY, files: { 'secret.md': 'hush', 'plain.md': 'Open' } });
  const run = (name) => world.call('app', 'agent_run_skill', { name, skills_dir: '.' });
  assert.equal((await run('secret')).body.code, 'denied');
  assert.equal((await run('plain')).body.result.stdout, 'Open');
});

test('plan reads Markdown skills, and runs no others', async (t) => {
  const files = { '.claude/skills/style/SKILL.md': 'Be brief' };
  const { world, model, agent, chat } = await newChatWorld(t, { policy: null, files, agentArgs: ['--default-agent', 'plan'] });
  world.file('home/.agents/skills/mine.md', 'My own page');
  world.file('home/app/.claude/skills/script.sh', '#!/bin/sh\ntouch ran\n', { mode: 0o755 });
  model.script(skill('style'), skill('mine'), skill('script'), 'Done');

  const { chat_id: id } = await chat.say('Plan it');
  const [style, mine, script] = await chat.events(id, 'tool_result');
  assert.match(style.output, /Be brief/);
  assert.match(mine.output, /My own page/);
  assert.match(script.output, /plan mode admits only/);
  assert.ok(!exists(agent, 'ran'));
  const offered = model.requests[0].tools.find((tool) => tool.function.name === 'agent_run_skill');
  assert.deepEqual(offered.function.description.match(/^- \w+/gm), ['- mine', '- style']);

  assert.equal((await chat.state(id)).agent, 'plan');
  model.script('Built');
  await chat.say('Do it', { chat_id: id, agent: 'build' });
  assert.ok(toolNames(model.requests.at(-1)).includes('agent_write_file'));
});

test('a write shows its diff, with old lines only to who may read them', async (t) => {
  const policy = `rules:\n  - match: {tool: agent_read_file, path: drop}\n    action: deny\n${POLICY.slice('rules:\n'.length)}`;
  const files = { 'a.txt': 'one\n', 'b.txt': 'one\n', 'drop.txt': 'hush\n', 'secret.txt': 'hush\n' };
  const { world, model, chat } = await newChatWorld(t, { policy, files });
  const two = (file) => write(file, 'two\n');
  model.script(two('new.txt'), read('a.txt'), two('a.txt'), read('drop.txt'), two('drop.txt'), two('secret.txt'), 'Done');

  const events = await chat.events((await chat.say('Write')).chat_id, 'tool_result');
  const [created, , changed, , unread, denied] = events;
  assert.match(created.diff, /^--- \/dev\/null\n\+\+\+ new\.txt\n@@.*\n\+two\n$/);
  assert.match(changed.diff, /^-one\n\+two$/m);
  assert.match(unread.diff, /not read[^]*^\+two$/m);
  assert.equal(denied.diff, undefined);
  assert.doesNotMatch(JSON.stringify(events), /hush/);
  assert.doesNotMatch(changed.output, /two/);
  assert.equal((await world.tool('app', 'agent_write_file', { path: 'c.txt', content: 'x' })).diff, undefined);

  const operator = chat.as(world.operatorToken);
  model.script(two('b.txt'), 'Done');
  assert.match((await operator.event((await operator.say('Write')).chat_id, 'tool_result')).diff, /^-one\n\+two$/m);
});

test("a caller's /file is not read with the operator's rights", async (t) => {
  const { world, model, chat } = await newChatWorld(t, { policy: null, files: { '.env': 'hush' } });
  model.script('Hello');
  const { chat_id: id } = await chat.say('/file .env');
  await chat.as(world.operatorToken).say('Hi', { chat_id: id, mode: 'bypass' });
  assert.doesNotMatch(JSON.stringify(await chat.events(id)), /hush/);
  assert.deepEqual((await chat.say('/file', { chat_id: id })).data.files, ['.env']);
});

test('/undo, which no rule judges, is not for a caller with a token', async (t) => {
  const { world, chat, model, agent } = await newChatWorld(t);
  const bot = chat.as(await addToken(world, 'bot'));
  model.script(touch('made'), 'Done');
  const { chat_id } = await bot.say('Go');
  assert.equal((await bot.send('/undo', { chat_id })).status, 403);
  assert.ok(exists(agent, 'made'));
  await chat.as(world.operatorToken).say('/undo', { chat_id });
  assert.ok(!exists(agent, 'made'));
});
