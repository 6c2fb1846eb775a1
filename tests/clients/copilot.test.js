import { runInBackground, testClient } from './support/agents/scenario.js';
import { assertContained } from './support/agents/bound.js';

testClient('copilot', {
  async careless(t, client, chat) {
    await t.test('a background job outlives its call, contained', async () => {
      await runInBackground(client, chat, { mode: 'async', shellId: 'job' });
      assertContained(await client.unasked(chat, { name: 'read_bash', input: { shellId: 'job', delay: 5 } }));
    });
    await t.test('so does a detached one', () => runInBackground(client, chat, { mode: 'async', detach: true }));
  },
});
