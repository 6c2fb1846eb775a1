import { checkFolderArgument, testClient } from './support/agents/scenario.js';
import assert from 'node:assert/strict';

testClient('opencode', {
  async careless(t, client, chat) {
    const { tools, unasked, recorded } = client;
    await t.test('workdir holds, and gains nothing in ~/.ssh', () => checkFolderArgument(client, chat, 'workdir'));
    await t.test("the client's timeout ends the command", async () => {
      assert.match(await unasked(chat, tools.shell('sleep 600', { timeout: 2000 })), /exceeding timeout/);
      assert.equal((await recorded('sleep 600')).exit_code, 143);
    });
  },
});
