// In Chromium: what "always" covers, a denial's reason, and the Policy view's verdicts.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { describe, test } from 'node:test';
import { goTo, openConsole, sharedBrowser, SMOKE_ONLY } from '../support/browser.js';
import { newWorld } from '../support/world.js';

const POLICY = `extends: default
rules:
  - {match: {command: '^touch'}, action: confirm, reason: it makes a file}
  - {match: {command: '^mkdir'}, action: confirm, reason: it makes a folder, remember: false}
`;

async function begin(t, browser, watch) {
  const world = await newWorld(t);
  const git = (...words) => execFileSync('git', ['-C', world.folder('home/app'), ...words]);
  git('init', '-q');
  git('remote', 'add', 'origin', world.folder('remote.git'));
  world.file('home/app/.signalbox/policy.yaml', "rules:\n  - {match: {command: '^make deploy'}, action: deny, reason: <b>never by hand}\n");
  await world.hub({ policy: POLICY });
  await world.agent('app');
  const page = watch(t, await openConsole(await browser, world));
  const run = (command) => world.call('app', 'agent_execute_command', { command });
  const card = (text) => page.locator('.approval', { hasText: text });
  return { world, page, run, card };
}

const armed = (card) => card.locator('[aria-disabled=false]').first().waitFor();

describe('answers', { skip: SMOKE_ONLY, concurrency: 2 }, () => {
  const { browser, watch } = sharedBrowser();

  test('a reason is typed safely, survives other cards and views, and reaches the caller and the log', async (t) => {
    const { world, page, run, card } = await begin(t, browser, watch);
    const field = page.getByLabel('Reason for the denial');
    const first = run('touch first');
    await card('touch first').waitFor();
    await page.keyboard.type('ryes, an');
    const second = run('mkdir second');
    await card('mkdir second').getByText('Its rule says not to remember').waitFor();
    await page.keyboard.type('y <b>other');
    await goTo(page, 'Audit');
    await page.locator('.dock').getByLabel('Reason for the denial').press('End');
    await page.keyboard.insertText('é'.repeat(1000));
    await page.keyboard.press('Enter');
    await page.getByRole('alert').getByText('can have 2000 bytes').waitFor();
    await field.fill((await field.inputValue()).replaceAll('é', ''));
    await page.keyboard.press('Enter');
    assert.match((await first).body.error, /yes, any <b>other/);
    await page.getByText('Denied with the reason: yes, any <b>other').waitFor();

    // The call is answered elsewhere in mid-sentence, and the next letter comes after a pause.
    const third = run('touch third');
    await card('mkdir second').getByRole('button', { name: 'with a reason' }).click();
    await page.getByText('2 approvals waiting').first().waitFor();
    await page.keyboard.type('not ');
    await Promise.all([world.answer('deny'), second]);
    await armed(card('touch third'));
    await page.keyboard.press('y');
    await page.keyboard.press('Escape');
    await armed(card('touch third'));
    await page.keyboard.press('n');
    assert.equal((await third).body.code, 'denied');
  });

  test('"always" stores what the card proposes, and the Policy view judges with it', async (t) => {
    const { world, page, run, card } = await begin(t, browser, watch);
    await world.operator('POST', '/api/tokens', { name: 'ci' });
    const push = run('git push origin one');
    await card('git push').getByText(/covers git push to origin/).waitFor();
    await card('git push').getByRole('button', { name: 'Change' }).click();
    await page.getByRole('combobox', { name: 'How long' }).selectOption('for a day');
    await page.getByLabel('in every workspace').check();
    await page.getByText('For your own clients, in every workspace, for a day.').waitFor();
    await page.getByRole('button', { name: 'Allow always' }).click();
    await push;
    const [grant] = (await world.operator('GET', '/api/grants')).body.grants;
    assert.equal(Math.round((Date.parse(grant.expires_at) - Date.now()) / 3_600_000), 24);

    await goTo(page, 'Policy');
    await page.getByRole('list', { name: 'Grants' }).getByText(/For your own clients, in every workspace, until /).waitFor();
    const question = page.getByLabel('Command to explain');
    const answer = page.locator('.explainer .answer');
    const deciding = (file) => page.getByRole('list', { name: file }).locator('[aria-current]');
    await question.fill('git push origin two');
    await answer.getByText(/^It runs sandboxed/).waitFor();
    await page.getByRole('list', { name: 'Parts' }).getByText(/Covered by grant \d+: git push to origin/).waitFor();
    await deciding('built-in').waitFor();
    await page.getByLabel('As caller').selectOption('ci');
    await answer.getByText('ask', { exact: true }).waitFor();
    await question.fill('make');
    await answer.getByText(/^It runs contained/).waitFor();
    await question.fill('make deploy');
    await page.getByRole('list', { name: 'Parts' }).getByText('.signalbox/policy.yaml:2').waitFor();
    await deciding('.signalbox/policy.yaml').getByText('<b>never by hand').waitFor();
    await page.getByText('remember: false').waitFor();

    const rule = "  - {match: {command: '^git push'}, action: confirm, reason: frozen, examples: [git push origin main]}\n";
    world.file('policy.yaml', POLICY + rule);
    await page.getByRole('button', { name: 'Reload' }).click();
    const covering = page.getByRole('list', { name: 'Grants that cover a rule' });
    await covering.getByText(/git push to origin.*policy\.yaml:5: frozen/).waitFor();
    await page.getByRole('button', { name: 'Revoke' }).click();
    await covering.waitFor({ state: 'detached' });
  });

  test("the Policy view drops a grant that runs out, and shows a team's wrong file until it is corrected", async (t) => {
    const { world, page, run } = await begin(t, browser, watch);
    await goTo(page, 'Policy');
    const grants = page.getByRole('list', { name: 'Grants' });
    await Promise.all([run('touch kept'), world.answer('always')]);
    await Promise.all([run('touch brief'), world.answer('always', { for: 3 })]);
    await grants.getByText('touch brief').waitFor();
    await grants.getByText('touch brief').waitFor({ state: 'detached' });
    await grants.getByText('touch kept').waitFor();

    const problem = page.getByRole('alert').getByText(/\.signalbox\/policy\.yaml:2: .*are denied/);
    const reloadWith = (action) => {
      world.file('home/app/.signalbox/policy.yaml', `rules:\n  - {match: {command: '^make'}, action: ${action}, reason: not by hand}\n`);
      return page.getByRole('button', { name: 'Reload' }).click();
    };
    await reloadWith('refuse');
    await problem.waitFor();
    await reloadWith('deny');
    await page.getByText('not by hand').waitFor();
    assert.equal(await problem.count(), 0);
  });
});
