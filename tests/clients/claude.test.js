import { runInBackground, testClient } from './support/agents/scenario.js';
import assert from 'node:assert/strict';
import { until } from '../e2e/support/world.js';
import { assertContained } from './support/agents/bound.js';

async function checkShell(t, client, chat) {
  const { tools, unasked, contents, inProject } = client;

  await t.test('cd lasts, and so does the exit status beside it', async () => {
    assert.match(await unasked(chat, tools.shell('sh build.sh status 7')), /Exit code 7/);
    await unasked(chat, tools.shell('cd src'));
    assert.equal((await unasked(chat, tools.shell('pwd'))).trim(), inProject('src'));
    await unasked(chat, tools.shell('cd ..'));
    assert.equal((await unasked(chat, tools.shell('pwd'))).trim(), client.project);
  });

  await t.test('a background job outlives its call, contained', async () => {
    const started = await runInBackground(client, chat, { run_in_background: true });
    const [output] = started.match(/\/\S+\.output/) ?? assert.fail(started);
    await until(() => /no key/.test(contents(output)), () => `the job's end in: ${contents(output)}`);
    assertContained(await unasked(chat, tools.read(output)));
  });
}

testClient('claude', { careless: checkShell, careful: checkShell });
