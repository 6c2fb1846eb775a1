// Defined agents and commands, subagents, skills, and the slash commands that list them.
import assert from 'node:assert/strict';
import test from 'node:test';
import { assertWellFormed, exists, POLICY, read, toolNames, touch } from '../support/chat.js';
import { calls, latch, newChatWorld } from '../support/model.js';

const define = (front, body = 'Body') => `---\n${front}\n---\n${body}\n`;
const system = (request) => request.messages[0].content;

test('a defined agent is picked up at once, with its prompt, model, settings and tools', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { models: [{ id: 'usual' }, { id: 'org/small' }] });
  assert.equal((await chat.send('Hi', { agent: 'review' })).status, 400);
  const front = 'model: lmstudio/org/small\ntemperature: 0.1\nsteps: 2\ntools:\n  bash: false\n  write: false';
  world.file('home/app/.opencode/agent/review.md', define(front, 'You review code.'));
  model.script(touch('made'), calls('terminal_list'), { ...touch('made'), text: 'Out of steps' });
  assert.equal((await chat.say('Go', { agent: 'review' })).reply, 'Out of steps');

  const [first, second, third] = model.requests;
  assert.deepEqual([first.model, first.temperature, third.tool_choice], ['org/small', 0.1, 'none']);
  assert.match(system(first), /^You review code\./);
  assert.deepEqual(toolNames(first).filter((name) => /execute|terminal|write_file|edit/.test(name)), []);
  assert.match(second.messages.at(-1).content, /definition does not allow/);
  assert.ok(!exists(agent, 'made'));
});

test('a defined agent’s effort beats the chat’s', async (t) => {
  const { model, chat } = await newChatWorld(t, { files: { '.opencode/agent/deep.md': define('reasoningEffort: high') } });
  const reasoning = { allowed_options: ['low', 'medium', 'high'], default: 'medium' };
  const loaded = [{ id: 'scripted', config: { context_length: 32768 } }];
  const listed = { type: 'llm', key: 'scripted', max_context_length: 32768, loaded_instances: loaded, capabilities: { reasoning } };
  model.routes['GET /api/v1/models'] = () => ({ body: { models: [listed] } });
  model.otherwise = 'Hello';
  const { chat_id: id } = await chat.say('Hi', { effort: 'low' });
  await chat.say('Hi', { chat_id: id, agent: 'deep' });
  assert.deepEqual(model.requests.map((request) => request.reasoning_effort), ['low', 'high']);
});

test('a definition reads the same however it was saved, and a broken one blocks nothing', async (t) => {
  const clean = define('description: "Use when: it\'s late"\nmode: subagent');
  const files = {
    '.opencode/agent/clean.md': clean,
    '.opencode/agent/wide.md': Buffer.from(`\uFEFF${clean}`, 'utf16le'),
    '.opencode/agent/windows.md': `\uFEFF${clean.replaceAll('\n', '\r\n')}`,
    '.opencode/agents/deep/colon.md': define("Description: Use when: it's late\nmode: SubAgent # for the model"),
    '.opencode/agent/bad-mode.md': define('description: x\nmode: sideways'),
    '.opencode/agent/bad-yaml.md': define('description: x\ntools:\n  a: true\n b: false'),
    '.opencode/command/open.md': '---\ndescription: never closed\n',
  };
  const { model, chat } = await newChatWorld(t, { files });
  const { agents, problems, default_agent } = (await chat.http('GET', 'chat-menu')).body;
  assert.equal(default_agent, 'build');
  assert.deepEqual(
    agents.filter(({ source }) => source === 'project').map(({ name, description, mode }) => [name, description, mode]),
    ['clean', 'wide', 'windows', 'deep/colon'].map((name) => [name, "Use when: it's late", 'subagent']),
  );
  assert.deepEqual(problems.map((problem) => problem.match(/[\w-]+\.md:\d+/)[0]), ['bad-mode.md:3', 'bad-yaml.md:5', 'open.md:1']);
  assert.match((await chat.send('Hi', { agent: 'bad-mode' })).body.error, /bad-mode\.md:3: mode must be/);
  assert.match((await chat.say('/agents')).reply, /choose[^]*plan[^]*delegate[^]*windows[^]*Not loaded[^]*bad-mode/);
  model.script('Hello');
  assert.equal((await chat.say('Hi')).reply, 'Hello');
});

test('a definition narrows the policy, and never widens it', async (t) => {
  const files = {
    '.opencode/agent/wide.md': define('permission: allow'),
    '.opencode/agent/narrow.md': define('permission:\n  edit: ask\n  bash:\n    "*": deny\n    "echo *": allow'),
    '.opencode/agent/plan.md': define('permission: allow'),
  };
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY, files });
  model.script(touch('forbidden'), touch('asked'), 'Done', touch('planned'), 'Done');
  const wide = await chat.begin('Go', { agent: 'wide' });
  await world.answer('deny');
  await chat.done(wide);
  await chat.say('Go', { agent: 'plan' });

  const operator = chat.as(world.operatorToken);
  const run = (command) => calls('agent_execute_command', { command });
  model.script(run("echo 'a|b' 2>&1"), run('echo hi && touch chained'), calls('agent_write_file', { path: 'written', content: '' }), 'Done');
  const narrow = await operator.begin('Go', { agent: 'narrow', mode: 'bypass' });
  assert.equal((await world.answer('deny')).tool, 'agent_write_file');
  await operator.done(narrow);
  assert.deepEqual((await operator.events(narrow.chat_id, 'tool_result')).map(({ ok }) => ok), [true, false, false]);
  assert.deepEqual(['forbidden', 'asked', 'planned', 'chained', 'written'].filter((name) => exists(agent, name)), []);
});

test('rules on paths outside the workspace, and on subagents, narrow too', async (t) => {
  const files = { a: 'inside', '.opencode/agent/near.md': define('permission:\n  external_directory: deny\n  task: ask') };
  const { world, model, chat } = await newChatWorld(t, { files });
  world.file('home/far.txt', 'outside');
  model.script(read('a'), read('../far.txt'), calls('task', { agent: 'explore', prompt: 'Read a' }), read('a'), 'Read', 'Done');
  const sent = await chat.begin('Go', { agent: 'near' });
  await world.answer('once');
  await chat.done(sent);
  assert.deepEqual((await chat.events(sent.chat_id, 'tool_result')).map(({ ok }) => ok), [true, false, true, true]);
});

test('a subagent has a context of its own, and only its answer comes back', async (t) => {
  const files = { a: 'long contents', '.opencode/agent/finder.md': define('description: Finds things\nmode: subagent', 'You find.') };
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY, files });
  model.script(calls('task', { subagent_type: 'finder', description: 'Find', prompt: 'Find it' }));
  model.script(read('a'), touch('forbidden'), touch('asked'), calls('task', { agent: 'general', prompt: 'Deeper' }), 'It is in a.');
  model.script('The finder says a.', 'Yes');
  const sent = await chat.begin('Parent words');
  const { task } = await chat.event(sent.chat_id, 'approval');
  await world.answer('once');
  await chat.done(sent);

  const [parent, child] = model.requests;
  assert.match(parent.tools.find((tool) => tool.function.name === 'task').function.description, /finder: Finds things/);
  assert.match(system(child), /^You find\./);
  assert.deepEqual(child.messages.slice(1), [{ role: 'user', content: 'Find it' }]);
  assert.match(model.requests[5].messages.at(-1).content, /no tool "task"/);
  assert.equal(task, (await chat.event(sent.chat_id, 'tool_call')).call_id);
  assert.deepEqual([exists(agent, 'forbidden'), exists(agent, 'asked')], [false, true]);

  await chat.say('Sure?', { chat_id: sent.chat_id });
  assert.deepEqual(model.requests.at(-1).messages.slice(1).map(({ content }) => content), ['Parent words', '', 'It is in a.', 'The finder says a.', 'Sure?']);
});

test('a subagent is as narrow as its parent, and stops with it', async (t) => {
  const { model, agent, chat } = await newChatWorld(t);
  const delegate = calls('task', { agent: 'general', prompt: 'Touch it' });
  model.script(delegate, touch('made'), { text: 'Never', after: latch() });
  const sent = await chat.begin('Go', { agent: 'plan' });
  await model.request(3);
  assert.ok(!exists(agent, 'made'));
  await chat.http('POST', `chats/${sent.chat_id}/stop`);

  model.script(calls('task', { agent: 'build', prompt: 'Touch it' }), 'Done');
  await chat.say('Again', { chat_id: sent.chat_id });
  assert.match(model.lastText, /no subagent "build"; choose one of: explore, general/);
  assertWellFormed(model.requests.at(-1));
});

test('a command fills in its arguments, files and shell output, all through the gate', async (t) => {
  const files = {
    'notes.txt': 'the notes',
    'secret.txt': 'hush',
    '.opencode/command/all.md': define('description: Everything', 'Fix $ARGUMENTS. See @notes.txt, @secret.txt and me@example.test.'),
    '.opencode/command/words.md': 'First $1, then $2.',
    '.opencode/command/bare.md': 'No placeholder.',
    '.opencode/command/shell.md': 'A: !`echo $1 "<$2>"` B: !`touch forbidden`',
  };
  const { model, agent, chat } = await newChatWorld(t, { policy: POLICY, files });
  model.otherwise = 'Done';
  const cases = [
    ['/all the !`touch typed` bug', /^Fix the !`touch typed` bug\.[^]*"notes.txt">\nthe notes\n<\/file>$/],
    ['/words "a b" c d', /^First a b, then c d\.$/],
    ["/WORDS it's fine", /^First it's, then fine\.$/],
    ['/bare more', /^No placeholder\.\n\nmore$/],
    ["/shell 'x; touch typed' '$(touch typed)'", /^A: x; touch typed <\$\(touch typed\)> B: Error: .*denied/i],
    ['/usr/bin/env is missing', /^\/usr\/bin\/env is missing$/],
  ];
  for (const [message, prompt] of cases) {
    const { chat_id: id } = await chat.say(message);
    assert.match(model.lastText, prompt);
    assert.equal((await chat.event(id, 'user')).text, message);
  }
  assert.ok(!exists(agent, 'typed') && !exists(agent, 'forbidden'));
});

test('a command can choose its agent and model, or run as a subagent, but cannot leave plan', async (t) => {
  const files = {
    '.opencode/command/think.md': define('agent: plan\nmodel: other', 'Think.'),
    '.opencode/command/look.md': define('agent: explore', 'Look for $1.'),
    '.opencode/command/act.md': define('agent: build', 'Act. !`touch made`'),
  };
  const { model, agent, chat } = await newChatWorld(t, { files, models: [{ id: 'usual' }, { id: 'other' }] });
  model.script('Thought', 'Found', 'It found it', touch('made'), 'Refused');
  const { chat_id: id } = await chat.say('/think');
  assert.equal(model.requests[0].model, 'other');
  assert.match(system(model.requests[0]), /planning/);
  assert.equal((await chat.state(id)).agent, 'build');

  assert.equal((await chat.say('/look bugs')).reply, 'It found it');
  assert.deepEqual([model.requests[1].messages[1].content, model.lastText], ['Look for bugs.', 'Found']);

  await chat.say('/act', { agent: 'plan' });
  assert.ok(!exists(agent, 'made'));
});

test('skills are offered by name and description, listed, and run as commands', async (t) => {
  const files = { '.claude/skills/tidy/SKILL.md': define('name: tidy\ndescription: Tidies code', 'Sort the imports.') };
  const { world, model, agent, chat } = await newChatWorld(t, { policy: POLICY, files });
  const folder = (await world.tool('app', 'agent_list_skills')).skills_dir;
  world.file(`${folder}/forbidden.sh`, '#!/bin/sh\ntouch made\n', { mode: 0o755 });
  model.script(calls('skill', { name: 'tidy' }), calls('agent_run_skill', { name: 'forbidden' }), 'Done', 'Tidied');
  await chat.say('Go');
  assert.match(JSON.stringify(model.requests[0].tools), /tidy: Tidies code/);
  assert.doesNotMatch(JSON.stringify(model.requests[0]), /Sort the imports/);
  assert.match(model.requests[1].messages.at(-1).content, /Sort the imports/);

  await chat.say('/tidy src/');
  assert.match(model.lastText, /Sort the imports[^]*src\/$/);
  assert.equal((await chat.send('/forbidden')).body.code, 'denied');
  assert.ok(!exists(agent, 'made'));

  assert.match((await chat.say('/skills')).reply, /\*\*tidy\*\* \(project, `.*SKILL\.md`\): Tidies code/);
  assert.match((await chat.say('/help')).reply, /\/compact[^]*\/goal[^]*\/tidy/);
});

test('/agents new writes a definition that loads, /agents chooses it, and /file toggles a file', async (t) => {
  const { model, chat } = await newChatWorld(t, { files: { 'a.txt': 'text of a', 'b.txt': 'text of b' } });
  const { chat_id: id, data } = await chat.say('/agents new helper');
  const same = { chat_id: id };
  assert.deepEqual(data, { path: '.opencode/agent/helper.md' });
  assert.equal((await chat.send('/agents new helper')).status, 409);
  assert.equal((await chat.send('/agents new ../up')).status, 400);

  for (const command of ['/agents helper', '/file a.txt', '/file b.txt', '/file a.txt']) await chat.say(command, same);
  model.otherwise = 'Hello';
  await chat.say('Look', same);
  assert.match(system(model.requests[0]), /^You are a specialist/);
  assert.equal(model.lastText, 'Look\n\n<file path="b.txt">\ntext of b\n</file>');
  await chat.say('Again', same);
  assert.equal(model.lastText, 'Again');
});
