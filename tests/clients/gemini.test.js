import { runInBackground, testClient } from './support/agents/scenario.js';
import assert from 'node:assert/strict';

testClient('gemini', {
  asksItself: true,

  async careless(t, client, chat) {
    const { tools, unasked, inProject } = client;
    await t.test('dir_path holds', async () => assert.ok((await unasked(chat, tools.shell('pwd', { dir_path: 'src' }))).includes(`${inProject('src')}\n`)));
    await t.test('a background job outlives its call', () => runInBackground(client, chat, { is_background: true }));
    await t.test('listing and bookkeeping ask nothing', async () => {
      assert.match(await unasked(chat, { name: 'list_directory', input: { dir_path: 'src' } }), /notes\.txt/);
      assert.match(await unasked(chat, { name: 'write_todos', input: { todos: [{ description: 'tidy up', status: 'pending' }] } }), /tidy up/);
    });
  },

  // Without a terminal, it withholds the tools about which it would ask.
  async careful(t, client, chat) {
    await t.test('it keeps its own question for edits and MCP tools, as setup says', () => {
      const offered = chat.tools.map(({ name }) => name);
      assert.deepEqual(['run_shell_command', 'replace', 'write_file', 'mcp_demo_echo'].filter((name) => offered.includes(name)), ['run_shell_command']);
      assert.match(client.setupOutput, /still asks/);
    });
  },
});
