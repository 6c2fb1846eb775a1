// In Chromium and on the command line: which client a call came from, and how its command ended.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { goTo, openConsole, sharedBrowser, SMOKE_ONLY } from '../support/browser.js';
import { beforeTool, hook, runCommand } from '../support/hooks.js';
import { newWorld } from '../support/world.js';

const POLICY = `rules:
  - {match: {command: '^touch', client: codex}, action: deny, reason: not by Codex}
  - {match: {tool: network_connect}, action: confirm}
  - {match: {tool: '.*'}, action: allow}
`;

describe('clients', { skip: SMOKE_ONLY }, () => {
  const { browser, watch } = sharedBrowser();

  test('cards and the audit log name the client, and can be narrowed to it', async (t) => {
    const world = await newWorld(t);
    await world.hub({ policy: POLICY });
    const { root } = await world.agent('app');
    const page = watch(t, await openConsole(await browser, world));
    await runCommand(world, 'claude', root, 'exit 7', { session: 'first' });
    await runCommand(world, 'codex', root, 'touch made');
    await world.call('app', 'agent_execute_command', { command: 'exit 3' });

    const fetching = hook(world, 'claude', root, beforeTool('claude', root, 'WebFetch', { url: 'https://example.com/a', prompt: 'p' }));
    await page.locator('.approval', { hasText: /claude in app[^]*example\.com:443, to fetch:/ }).waitFor();
    assert.match((await world.cli(['approvals'])).stdout, /claude asks for network_connect[^]*to fetch:\n.*https:\/\/example\.com\/a/);
    await world.answer('deny');
    assert.ok((await fetching).denied);

    const audit = async (...flags) => (await world.cli(['audit', ...flags])).stdout.trimEnd().split('\n');
    const byClaude = await audit('--client', 'claude');
    assert.equal(byClaude.length, 2);
    assert.match(byClaude[0], /claude → app {2}\$ exit 7 {2}\(exit code 7\)$/);
    assert.match(byClaude[1], /claude → app {2}fetch https:\/\/example\.com\/a/);
    assert.deepEqual(await audit('--session', 'first'), [byClaude[0]]);
    assert.match((await audit('--verdict', 'allow')).at(-1), /local → app {2}\$ exit 3 {2}\(exit code 3\)$/);

    await goTo(page, 'Audit');
    await page.locator('.call', { hasText: /claude.*exit 7.*exit code 7/ }).waitFor();
    await page.getByLabel('Filter by client').selectOption('codex');
    await page.getByText('1 call', { exact: true }).waitFor();
    assert.match(await page.locator('.call').innerText(), /codex[^]*touch made/);

    await goTo(page, 'Policy');
    await page.getByLabel('As caller').selectOption('local codex');
    await page.getByLabel('Command to explain').fill('touch made');
    await page.locator('.explainer .answer', { hasText: 'not by Codex' }).waitFor();
  });
});
