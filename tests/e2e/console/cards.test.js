// In Chromium: a key answers what the person is looking at, and cards and lists tell the truth.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { goTo, openConsole, sharedBrowser, SMOKE_ONLY } from '../support/browser.js';
import { connect } from '../support/mcp.js';
import { CAUTIOUS } from '../support/policies.js';
import { standInAgent } from '../support/stand-in-agent.js';
import { newWorld, until } from '../support/world.js';

async function begin(t, browser, watch) {
  const world = await newWorld(t);
  await world.hub({ policy: CAUTIOUS, args: ['--pending-after', '0.1'] });
  const { root } = await world.agent('app');
  const page = watch(t, await openConsole(await browser, world));
  const run = (command, options) => world.call('app', 'agent_execute_command', { command }, options);
  const card = (text) => page.locator('.approval', { hasText: text });
  return { world, root, page, run, card };
}

const armed = (card) => card.locator('[aria-disabled=false]').first().waitFor();

describe('cards and lists', { skip: SMOKE_ONLY, concurrency: 2 }, () => {
  const { browser, watch } = sharedBrowser();

  test('cards show a connection, the level and the secret files, and a workspace whether it is contained', async (t) => {
    const world = await newWorld(t);
    const asks = "rules:\n  - {match: {command: '^git push'}, action: confirm}\n  - {match: {tool: network_connect}, action: confirm}\n";
    await world.hub({ policy: `${asks}  - {match: {command: '.*', contained: true}, action: allow}\n` });
    const app = await standInAgent(t, world, 'app');
    const page = watch(t, await openConsole(await browser, world));
    const card = (text) => page.locator('.approval', { hasText: text });
    const held = [app.connect(await app.run('npm install'), '<b>registry.test:443'), app.call('git push')];
    app.facts.secret_file = '.env';
    held.push(app.call('npm test'));
    await card('A connection to <b>registry.test:443').getByText('npm install').waitFor();
    await card('git push').getByText('with your keys and the network').waitFor();
    assert.match(await card('npm test').innerText(), /secret file, \.env[^]*will run contained[^]*Any yes settles/);
    assert.doesNotMatch(await card('npm test').innerText(), /asks every time/);
    await page.getByLabel('Workspace app').getByText('contained', { exact: true }).waitFor();

    world.file('policy.yaml', asks);
    await world.operator('POST', '/api/policy/reload', {});
    await page.getByText('Not contained: the policy has no rule').waitFor();
    // The reload may make a call ask anew, a moment later.
    let ended = false;
    Promise.allSettled(held).then(() => (ended = true));
    await until(async () => {
      for (const { id } of await world.approvals()) await world.operator('POST', `/api/approvals/${id}`, { decision: 'deny' });
      return ended;
    }, 'the held calls to end');
  });

  test('a key answers the focused card, and a second press no other', async (t) => {
    const { world, root, page, run, card } = await begin(t, browser, watch);
    world.folder(`${root}/sub`);
    const removal = run('rm -rf sub');
    await card('rm -rf sub').waitFor();
    const making = run('mkdir x');
    await Promise.all([armed(card('rm -rf sub')), armed(card('mkdir x'))]);
    await card('mkdir x').focus();
    await page.keyboard.press('y');
    assert.equal(await Promise.race([making.then(() => 'mkdir'), removal.then(() => 'rm')]), 'mkdir');
    await card('mkdir x').waitFor({ state: 'detached' });
    await page.keyboard.press('y');

    const third = run('mkdir y');
    await card('mkdir y').getByRole('button', { name: 'Deny' }).click();
    await armed(card('rm -rf sub'));
    await page.keyboard.press('n');
    assert.deepEqual([(await third).status, (await removal).status], [403, 403]);
    assert.deepEqual(fs.readdirSync(root), ['sub', 'x']);
  });

  test('A in the menu grants what is chosen there, and is offered only where it grants', async (t) => {
    const { world, page, run, card } = await begin(t, browser, watch);
    const push = run('git push origin feature');
    const menu = card('git push').getByRole('combobox');
    await menu.focus();
    await page.keyboard.press('ArrowDown');
    assert.equal(await menu.inputValue(), 'git push origin feature');
    await armed(card('git push'));
    await page.keyboard.press('a');
    await card('git push').waitFor({ state: 'detached', timeout: 10_000 });
    await push;
    const { grants } = (await world.operator('GET', '/api/grants')).body;
    assert.deepEqual(grants.map(({ kind, command }) => [kind, command]), [['prefix', 'git push origin feature']]);

    const random = run('touch "x$RANDOM"');
    await armed(card('RANDOM'));
    assert.equal(await card('RANDOM').getByRole('button', { name: 'always' }).count(), 0);
    await page.keyboard.press('a');
    await Promise.all([world.answer('deny'), random]);
  });

  test('a row has its late answer; "Try a call" keeps lines; grants are exact and current', async (t) => {
    const { world, root, page, run, card } = await begin(t, browser, watch);
    const { call } = await connect(t, world);
    for (const [command, decision, ending] of [['touch yes', 'once', 'allowed once'], ['touch no', 'deny', 'denied']]) {
      assert.match((await call('agent_execute_command', { workspace: 'app', command })).text, /still pending/);
      await world.answer(decision);
      const row = page.getByRole('list', { name: 'Calls' }).getByRole('listitem').filter({ hasText: command });
      await row.getByText(/must repeat the call/).waitFor({ timeout: 10_000 });
      assert.equal(await row.locator('.ending').textContent(), ending);
      await call('agent_execute_command', { workspace: 'app', command });
      await row.getByText(/must repeat the call/).waitFor({ state: 'detached', timeout: 10_000 });
    }

    await goTo(page, 'Policy');
    await page.getByLabel('Command to explain').focus();
    await page.keyboard.insertText('echo a\nsudo id');
    await page.locator('.explainer .answer').getByText('deny', { exact: true }).waitFor({ timeout: 10_000 });

    const { token } = (await world.operator('POST', '/api/tokens', { name: 'ci' })).body;
    world.folder(`${root}/sub`);
    const piped = run('cd sub && cat x.sh | sh', { token });
    assert.match(await card('x.sh').locator('.always').textContent(), /covers cat x\.sh \| +sh \(in sub\)\.For the token ci, in this repository, for good/);
    await Promise.all([world.answer('always'), piped]);
    const grant = page.getByRole('list', { name: 'Grants' }).getByRole('listitem');
    assert.match(await grant.textContent(), /^cat x\.sh \| +shin subFor ci, in/);
    await world.operator('DELETE', '/api/tokens/ci');
    await grant.waitFor({ state: 'detached', timeout: 10_000 });
  });

  test('the overview says that a folder is gone, and that the hub cannot record', async (t) => {
    const { world, page } = await begin(t, browser, watch);
    const { root } = await world.agent('other', { args: ['--heartbeat', '0.1'] });
    fs.rmdirSync(root);
    await page.getByRole('article', { name: 'Workspace other' }).getByText(/is gone/).waitFor({ timeout: 10_000 });

    await goTo(page, 'Policy');
    fs.renameSync(`${world.state}/hub.db`, `${world.dir}/away`);
    await goTo(page, 'Overview');
    await page.getByRole('alert').getByText(/deleted, moved or replaced/).waitFor({ timeout: 10_000 });
    assert.equal(await page.getByText('All clear').count(), 0);
  });
});
