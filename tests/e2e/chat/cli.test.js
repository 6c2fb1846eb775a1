// `signalbox chat` and `signalbox models`: in a pipe, and in a tmux that plays the person's terminal.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { addToken } from '../support/chat.js';
import { asLmStudio, KEYS } from '../support/lm-studio.js';
import { calls, latch, newChatWorld, newModel } from '../support/model.js';
import { onTerminal } from '../support/tmux.js';
import { PROGRAM, until } from '../support/world.js';

const ASKS_FOR_COMMANDS = `rules:
  - match: {tool: agent_execute_command}
    action: confirm
  - match: {tool: '.*'}
    action: allow
`;
const run = (command) => calls('agent_execute_command', { command });
const exists = (agent, name) => fs.existsSync(path.join(agent.root, name));

async function typing(world, ...args) {
  const terminal = await onTerminal(world, [PROGRAM, 'chat', 'app', ...args]);
  await terminal.shows(/^›/m);
  return terminal;
}

test('one message: the reply on stdout, the activity on stderr, and no escape in either', async (t) => {
  const { world, model } = await newChatWorld(t, { files: { 'a.txt': 'old\n' } });
  model.script(
    { thinking: 'Pondering \x1b[31m', text: 'Editing.', ...calls('agent_edit_file', { path: 'a.txt', old_text: 'old', new_text: 'new' }) },
    run("printf 'out\\033]0;title\\a'"),
    'All\tdone \x1b[2J\u009b\r.\n**Bye**',
  );
  const { code, stdout, stderr } = await world.cli(['chat', 'app', 'fix', 'it']);
  assert.equal(code, 0, stderr);
  assert.equal(stdout, 'All\tdone \\x1b[2J\\x9b\\r.\n**Bye**\n');
  assert.match(stderr, /Pondering[^]*Editing\.[^]*● Edit a\.txt[^]*-old\n.*\+new[^]*● Run printf[^]*│ out/);
  assert.ok(!stderr.includes('\x1b') && !stderr.includes('done'), stderr);
  assert.match(model.requests[0].messages.at(-1).content, /fix it/);
});

test('--json, going on with a chat, and the flags that go with a message', async (t) => {
  const { world, model } = await newChatWorld(t);
  const chat = async (args, options) => JSON.parse((await world.cli(['chat', 'app', '--json', ...args], options)).stdout);
  const notes = world.file('notes.txt', 'attached words');
  const image = world.file('shot', Buffer.from('89504e470d0a1a0a0000000d494844520000', 'hex'));
  model.otherwise = 'ok';

  const first = await chat(['--agent', 'plan', '--model', 'other', '--effort', 'low', '--file', notes, '--file', image, 'one']);
  assert.deepEqual(first, { chat_id: first.chat_id, reply: 'ok', outcome: 'done' });
  const [request] = model.requests;
  assert.deepEqual([request.model, request.reasoning_effort], ['other', 'low']);
  assert.match(JSON.stringify(request.messages.at(-1)), /attached words.*data:image\/png;base64,iVBOR/);
  assert.ok(!request.tools.some((tool) => tool.function.name === 'agent_write_file'));

  assert.equal((await chat(['--resume', '-'], { input: 'two\nlines' })).chat_id, first.chat_id);
  assert.match(model.lastText, /two\nlines/);
  assert.equal((await chat(['--chat', first.chat_id, 'three'])).chat_id, first.chat_id);
  assert.match((await world.cli(['chat', 'app', '--list'])).stdout, new RegExp(`${first.chat_id} .* one\n$`));
  assert.equal((await world.cli(['chat', 'app', '--resume', '/clear'])).stderr, '');

  const lines = await world.cli(['chat', 'app'], { input: 'four\r\n\nfive' });
  assert.deepEqual([lines.code, lines.stdout, model.requests.at(-1).messages.length], [0, 'ok\nok\n', 4]);
});

test('every failure has a cause and exits 1', async (t) => {
  const { world, model } = await newChatWorld(t);
  const fails = async (args, pattern, options) => {
    const { code, stdout, stderr } = await world.cli(['chat', ...args], options);
    assert.equal(code, 1, stderr);
    assert.match(stderr, pattern);
    return stdout;
  };
  await fails(['app', '--resume', 'x'], /no chat to resume/);
  await fails(['elsewhere', 'x'], /elsewhere/);
  await fails(['app', '--chat', 'chat_absent', 'x'], /no chat "chat_absent"/);
  await fails(['app', '--file', world.file('binary', 'a\0b'), 'x'], /neither UTF-8 text nor/);
  await fails(['app', '--file', world.file('long.txt', 'x'.repeat((1 << 20) + 1)), 'x'], /long\.txt is larger than 1 MiB/);
  const picture = (bytes) => world.file('large.gif', 'GIF89a'.padEnd(bytes, '\0'));
  await fails(['app', '--file', picture((6 << 20) + 1), 'x'], /large\.gif: .* 6144 KiB/);
  await fails(['app', '-'], /at most 1 MiB/, { input: 'x'.repeat(2 << 20) });
  assert.equal(await fails(['app', 'x'], /the script has run out/), '');
  assert.equal(JSON.parse(await fails(['app', '--json', 'x'], /answered 500/)).code, 'model_failed');
  model.script('Tried', 'no verdict');
  await fails(['app', '/goal Do it'], /goal is paused/);
});

test('without a terminal it asks nothing, and Ctrl-C stops the turn', async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { policy: ASKS_FOR_COMMANDS });
  model.script(run('touch first'), run('touch second'));
  const client = world.start(['chat', 'app', 'go'], { input: 'y\ny\n' });
  await client.says(/Answer with `signalbox approve/);
  assert.ok(!exists(agent, 'first'));
  await world.answer('once');
  await client.says(/touch second[^]*Answer with/);
  assert.equal(await client.stop('SIGINT'), 1);
  assert.deepEqual([exists(agent, 'first'), exists(agent, 'second')], [true, false]);
  assert.equal((await chat.as(world.operatorToken).http('GET', 'chats')).body.chats[0].busy, false);
});

test("a write's card shows its diff, to the operator alone", async (t) => {
  const policy = "rules: [{match: {tool: '.*'}, action: confirm}]";
  const { world, model } = await newChatWorld(t, { policy, files: { 'a.txt': 'old line\n' } });
  const write = calls('agent_write_file', { path: 'a.txt', content: 'new line\n' });
  const token = world.file('token', await addToken(world, 'bot'));
  model.script(write, 'Denied.', write, 'Written.');

  const caller = world.start(['chat', 'app', 'go', '--token-file', token]);
  await caller.says(/content: "new line\\n"[^]*Answer with/);
  await world.answer('deny');
  await caller.says(/Denied\./);

  const terminal = await typing(world);
  await terminal.press('go', 'Enter');
  await terminal.shows(/asks for agent_write_file[^]*│ -old line\n.*│ \+new line[^]*allow\?/);
  await world.answer('once');
  await terminal.shows(/Written\./);
  assert.equal((await terminal.screen('-S', '-')).match(/\+new line/g).length, 1);
});

test('one message on a terminal asks inline', async (t) => {
  const { world, model, agent } = await newChatWorld(t, { policy: ASKS_FOR_COMMANDS });
  model.script(run('touch made'), 'Made it.');
  const terminal = await onTerminal(world, [PROGRAM, 'chat', 'app', 'go']);
  await terminal.shows(/Allow \w+\?/);
  await terminal.press('y', 'Enter');
  assert.equal(await terminal.exitCode(), 0);
  assert.equal((await terminal.screen('-S', '-')).match(/Made it\./g).length, 1);
  assert.ok(exists(agent, 'made'));
});

test('on a terminal: a goal, a steering message, an approval and an undo', async (t) => {
  const { world, model, agent } = await newChatWorld(t, { policy: ASKS_FOR_COMMANDS, files: { 'sum.js': 'a - b\n' } });
  const terminal = await typing(world);
  const streaming = latch();
  const todos = [{ content: 'Fix sum', status: 'in_progress' }];
  const edit = calls('agent_edit_file', { path: 'sum.js', old_text: '-', new_text: '+' });
  model.script(
    { thinking: 'Hmm.', ...calls('todo_write', { todos }) },
    { text: 'It **subtracts**.\nHalf a line', ...edit, beforeEnd: streaming },
    edit, run('touch made'), 'Fixed.', 'NOT MET: say more', 'More \x1b[2J\n● Run forged', '{"met": true, "feedback": "It adds."}',
  );
  await terminal.press('/goal make sum add', 'Enter');
  await terminal.shows(/Hmm\.[^]*\[>\] Fix sum[^]*It subtracts\.\n {2}Half a line\s+◆ round 1\/25 .*\nworking .* todo 0\/1/);

  await terminal.press('keep the tabs', 'Enter', 'afterwards', 'M-Enter');
  await terminal.shows(/↳ steering: keep the tabs\n↳ queued: afterwards\n/);
  await terminal.press('/switch', 'Enter');
  await terminal.shows(/↳ steering: afterwards/);
  await terminal.press('/cancel', 'Enter', 'y');
  await terminal.shows(/was cancelled[^]*› y/);
  streaming.open();

  await terminal.shows(/not run[^]*› keep the tabs[^]*\+a \+ b[^]*touch made[^]*allow\? y/);
  await terminal.press('Enter');
  await terminal.shows(/type your answer again/);
  assert.ok(!exists(agent, 'made'));
  await terminal.press('y', 'Enter');
  await terminal.shows(/round 2 of 25: say more\s+More \\x1b\[2J\n {2}● Run forged\s+◆ Goal met in round 2\. It adds\.\s+auto/);
  assert.ok(exists(agent, 'made'));

  await terminal.press('/un', 'Tab', 'Enter');
  await terminal.shows(/Restored: sum\.js\n.*Removed: made/);
  assert.equal(fs.readFileSync(path.join(agent.root, 'sum.js'), 'utf8'), 'a - b\n');
  assert.doesNotMatch(await terminal.screen(), /working|↳|allow\?|afterwards/, 'nothing of the foot is left behind');
  await terminal.press('C-d');
  assert.equal(await terminal.exitCode(), 0);
});

test('on a terminal: stopping, pasting, modes, resuming, and an agent that restarts', async (t) => {
  const { world, model, agent } = await newChatWorld(t, { policy: ASKS_FOR_COMMANDS });
  const terminal = await typing(world, '--thinking', 'off');
  model.script({ thinking: 'Unseen', text: 'Starting', beforeEnd: latch() }, run('touch free'), 'Pasted.');
  await terminal.press('begin', 'Enter');
  await terminal.shows(/Starting/);
  await terminal.press('日本 ');
  await terminal.shows(/› 日本/);
  await terminal.press('C-c');
  await terminal.shows(/■ Stopped\.[^]*› 日本/);
  await terminal.press('C-u', '/mode bypass', 'Enter');
  await terminal.press('-l', 'see \x1b[200~one\r\ttwo\r\x1b[201~');
  await terminal.shows(/bypass.*\n› see \[paste 1: 2 lines\]/);
  await terminal.press('Enter');
  await terminal.shows(/Pasted\.\s+bypass/);
  assert.match(model.requests[1].messages.at(-1).content, /see one\n\ttwo/);
  assert.ok(exists(agent, 'free'));
  assert.doesNotMatch(await terminal.screen(), /Unseen/);

  await agent.stop();
  await terminal.shows(/✗/);
  await world.agent('app', { args: ['--model-url', model.url] });
  model.script(run('touch held'), 'Refused.');
  await terminal.press('/mode auto', 'Enter', 'again', 'Enter');
  await terminal.shows(/allow\?/);
  await terminal.press('/exit', 'Enter');
  assert.equal(await terminal.exitCode(), 0);

  const resumed = await onTerminal(world, [PROGRAM, 'chat', 'app', '--resume']);
  await resumed.shows(/› begin[^]*Pasted\.[^]*touch held[^]*allow\?/);
  await resumed.press('n', 'Enter');
  await resumed.shows(/Refused\.\s+auto/);
  await resumed.press('/help', 'Enter');
  await resumed.shows(/\/undo[^]*\/attach/);
  await resumed.press('/new', 'Enter', 'fresh', 'Enter');
  assert.equal((await until(() => model.requests[5])).messages.length, 2);
  assert.ok(!exists(agent, 'held'));
});

test('signalbox models adds a server, takes its key from stdin, and loads', async (t) => {
  const { world } = await newChatWorld(t);
  const server = await newModel(t, { key: 'secret' });
  const studio = asLmStudio(server);
  const models = async (args, options) => {
    const { code, stdout, stderr } = await world.cli(['models', 'app', ...args], options);
    assert.equal(code, 0, stderr);
    return stdout;
  };
  await models(['add', 'box', server.url]);
  await models(['use', 'box']);
  assert.match(await models([]), /offline: .*API key/);
  await models(['key', 'box'], { input: 'secret\n' });
  assert.match(await models(['servers']), / KEY +ACTIVE\n.*box .* yes +yes/s);
  await models(['load', KEYS.qwen, '8192']);
  assert.match(await models([]), /qwen3-8b +yes +8192 +131072 +qwen +gguf +Q4_K_M/);
  await models(['eject', KEYS.qwen]);
  assert.deepEqual(studio.instances, []);
  await models(['remove', 'box']);
  assert.match(await models([]), /scripted/);
  assert.equal((await world.cli(['models', 'app', 'load'])).code, 2);
});
