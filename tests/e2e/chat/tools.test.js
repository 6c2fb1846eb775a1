// What a tool's declaration says about the chat: how it is offered, and how its calls are shown.
import assert from 'node:assert/strict';
import test from 'node:test';
import { calls, newChatWorld } from '../support/model.js';

test('the most used tools are offered first, with only their usual parameters', async (t) => {
  const { chat, model } = await newChatWorld(t);
  model.script('Hello.');
  await chat.say('Hello');
  const offered = model.requests[0].tools.map(({ function: { name, parameters } }) => [name, ...Object.keys(parameters.properties)].join(' '));
  assert.deepEqual(offered, [
    'agent_read_file path offset limit',
    'agent_search pattern glob path',
    'agent_edit_file path old_text new_text replace_all',
    'agent_write_file path content append',
    'agent_execute_command command working_directory timeout sandbox contained',
    'terminal_create name cwd',
    'terminal_exec terminal_id command wait contained',
    'terminal_read terminal_id since_index wait until',
    'terminal_input terminal_id text key wait',
    'terminal_list',
    'terminal_kill terminal_id',
    'agent_web_search query',
    'agent_memory_save key value',
    'agent_memory_load key',
    'agent_memory_list',
    'agent_memory_search query',
    'agent_memory_delete key',
    'todo_write todos',
    'task agent prompt',
  ]);
});

test('a call is shown by its heading, in the terminal and in its event', async (t) => {
  const { world, chat, model } = await newChatWorld(t, { files: { 'a.txt': 'unshown\n' } });
  model.script(
    calls('cat', { file_path: 'a.txt' }),
    calls('agent_search', { glob: '*.txt' }),
    calls('bash', { cmd: 'true' }),
    calls('agent_memory_list', { limit: 1 }),
    calls('todo_write', { todos: [] }),
    calls('teleport'),
    'Done.',
  );
  const { stdout, stderr } = await world.cli(['chat', 'app', '--json', 'Go']);
  const { chat_id: id, reply } = JSON.parse(stdout);
  assert.equal(reply, 'Done.');
  assert.deepEqual(stderr.match(/^● .*\S/gm), ['● Read a.txt', '● Find *.txt', '● Run true', '● agent_memory_list {"limit":1}', '● teleport']);
  assert.doesNotMatch(stderr, /unshown/);

  assert.deepEqual((await chat.as(world.operatorToken).events(id, 'tool_call')).map(({ display }) => display), [
    { title: 'Read', subject: 'path', shell: false },
    { title: 'Search', subject: 'glob', shell: false },
    { title: 'Run', subject: 'command', shell: true },
    { shell: false },
    { shell: false },
    undefined,
  ]);
});
