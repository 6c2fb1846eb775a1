// The console in Chromium, against the real hub and agents. The chat's tests share its browser.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { createRequire } from 'node:module';
import path from 'node:path';
import { describe, test } from 'node:test';
import { chatTests } from './chat.js';
import { goTo, newPage, openConsole, sharedBrowser, signInLink, SMOKE_ONLY } from '../support/browser.js';
import { newChatWorld } from '../support/model.js';
import { CAUTIOUS } from '../support/policies.js';
import { setScene, tour } from '../support/scene.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const { browser, watch } = sharedBrowser();
const MARKUP = '<img src=x onerror=alert(1)>';

/** A hub, the workspace "app", and a signed-in page. */
async function begin(t, { policy = CAUTIOUS } = {}) {
  const { world, hub, agent, model } = await newChatWorld(t, { policy });
  const serve = (name, ...args) => world.agent(name, { args: ['--model-url', model.url, ...args] });
  const page = watch(t, await openConsole(await browser, world));
  const run = (command, extra, options) => world.call('app', 'agent_execute_command', { command, ...extra }, options);
  return { world, hub, agent, page, run, serve, card: page.locator('.approval') };
}

const armed = (page) => page.locator('.approval [aria-disabled=false]').first().waitFor();
const titled = (page, pattern) => until(async () => pattern.test(await page.title()), `the title ${pattern}`);

test('a held call is shown and answered once, always, by a prefix and with a denial', async (t) => {
  const { agent, page, run, card } = await begin(t);
  const exists = (name) => fs.existsSync(path.join(agent.root, name));

  let call = run('echo é && touch once');
  assert.equal(await card.locator('mark').textContent(), 'touch once');
  assert.match(
    await card.textContent(),
    /local in app.*\d:\d\d left.*touch may change files.*covers touch \(with any arguments\)\.For your own clients/s,
  );
  await titled(page, /^\(1\) Approval needed/);
  await card.getByRole('button', { name: 'Allow once' }).click();
  assert.equal((await call).status, 200);
  await titled(page, /^Overview/);

  await goTo(page, 'Policy');
  call = run('touch denied');
  await card.getByText('touch denied').first().waitFor();
  await page.getByLabel('Command to explain').press('y');
  await page.keyboard.press('Alt+a');
  await armed(page);
  await page.keyboard.press('n');
  assert.equal((await call).body.code, 'denied');
  await page.locator('.question textarea:focus').waitFor();

  call = run('touch always');
  await card.filter({ hasText: 'touch always' }).getByRole('combobox').selectOption('Exactly this');
  await card.getByRole('button', { name: 'Allow always' }).click();
  await call;
  assert.equal((await run('touch always')).status, 200);

  call = run('mkdir first');
  await card.filter({ hasText: 'mkdir' }).getByRole('combobox').selectOption('mkdir');
  await card.getByRole('button', { name: 'Allow always' }).click();
  await call;
  await run('mkdir second');
  assert.deepEqual(['once', 'denied', 'always', 'second'].map(exists), [true, false, true, true]);
  assert.deepEqual(await page.getByRole('list', { name: 'Grants' }).locator('pre').allTextContents(), [
    'mkdir …',
    'touch always',
  ]);
});

describe('the console', { skip: SMOKE_ONLY, concurrency: 2 }, () => {
  test('every view passes axe in both themes, and does not scroll sideways', async (t) => {
    const world = await newWorld(t);
    const model = await setScene(world);
    t.after(() => model.close());
    const page = watch(t, await openConsole(await browser, world));
    await page.evaluate(fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8'));

    async function audit(within, runOnly) {
      const { violations } = await page.evaluate((options) => window.axe.run(options.within, options), {
        within,
        runOnly,
        resultTypes: ['violations'],
      });
      return violations
        .filter(({ impact }) => ['serious', 'critical'].includes(impact))
        .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    }
    const overflowing = () =>
      [...document.querySelectorAll('html, main, .log, .menu')]
        .filter((box) => box.scrollWidth > box.clientWidth)
        .map((box) => box.outerHTML.slice(0, 60));

    await tour(page, world, async (view) => {
      const within = view.startsWith('chat-') ? '.menu' : 'html';
      await page.emulateMedia({ colorScheme: 'light' });
      assert.deepEqual(await audit(within), [], view);
      await page.setViewportSize({ width: view.startsWith('chat') ? 320 : 380, height: 800 });
      await page.emulateMedia({ colorScheme: 'dark' });
      assert.deepEqual(await page.evaluate(overflowing), [], view);
      assert.deepEqual(await audit(within, ['color-contrast']), [], view);
      await page.setViewportSize({ width: 1280, height: 800 });
    });
  });

  test('without a session the page says how to get in, and a link works once', async (t) => {
    const world = await newWorld(t);
    await world.hub({ policy: CAUTIOUS });
    const page = watch(t, await newPage(await browser, world));
    await page.goto(world.url);
    await page.getByText('signalbox open', { exact: true }).waitFor();

    const [link] = (await world.cli(['open'], { env: { BROWSER: 'true' } })).stdout.match(/http\S+/);
    await page.goto(`file://${world.state}/open.html`, { waitUntil: 'commit' });
    await page.getByText('No workspaces yet').waitFor();
    assert.doesNotMatch(page.url(), /code/);
    const [request] = await Promise.all([page.waitForRequest('**/api/approvals'), page.reload()]);
    const token = request.headers().authorization.replace('Bearer ', '');
    assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
    await page.getByText('No workspaces yet').waitFor();
    await page.reload();
    await page.getByText('No workspaces yet').waitFor();
    assert.equal((await world.http('GET', '/api/approvals', undefined, { token })).status, 401);
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByText('To sign in').waitFor();
    await page.goto(link);
    await page.getByRole('alert').getByText('has been used').waitFor();
    assert.deepEqual(await page.context().cookies(), []);
  });

  test('a card that has just appeared or moved takes no click and no key', async (t) => {
    const { world, page, run, card } = await begin(t);
    await page.evaluate(() => {
      const strike = () => {
        document.querySelector('.approval .primary')?.click();
        document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'y', bubbles: true }));
      };
      new MutationObserver(strike).observe(document.querySelector('.approvals'), { childList: true });
    });
    const first = run('touch first');
    await world.approval();
    const second = run('touch second');
    await card.nth(1).locator('[aria-disabled=false]').first().waitFor();
    await world.answer('deny');
    await card.getByText('touch first').first().waitFor({ state: 'detached' });
    await armed(page);
    await card.evaluate((element) => {
      element.style.marginTop = '40px';
      element.querySelector('.primary').click();
    });
    await card.getByRole('button', { name: 'Deny' }).click();
    assert.deepEqual([(await first).status, (await second).status], [403, 403]);
  });

  test('a notification can be asked for, and the theme chosen', async (t) => {
    const { world, page, run } = await begin(t);
    await page.context().grantPermissions(['notifications']);
    await page.evaluate(() => {
      document.hasFocus = () => false;
      window.Notification = new Proxy(Notification, {
        construct: (Real, given) => (window.shown = new Real(...given)),
      });
    });
    await page.getByRole('button', { name: 'Notify me' }).click();
    await page.getByRole('button', { name: 'Notify me', pressed: true }).waitFor();
    const call = run('touch a');
    assert.equal(
      await until(() => page.evaluate(() => window.shown && `${window.shown.title}: ${window.shown.body}`)),
      'local asks in app: touch a',
    );
    await Promise.all([world.answer('deny'), call]);

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.getByRole('button', { name: 'Switch between light and dark' }).click();
    await page.reload();
    assert.notEqual(await background(), light);
  });

  test('a card shows a diff, the environment and hidden characters, all as text', async (t) => {
    const { world, page, run, serve, card } = await begin(t);
    let call = world.call('app', 'agent_write_file', { path: '.env', content: `${MARKUP}\n`.repeat(40) });
    assert.equal(await card.locator('.diff .green').first().textContent(), `+${MARKUP}`);
    await card.getByText(/the diff has .* in 43 lines/).waitFor();
    assert.equal(await card.locator('.fields').count(), 0);
    await Promise.all([world.answer('deny'), call]);

    call = run(`ls${'\n'.repeat(200)}touch 'a\u202eb${MARKUP}'`, { env: { MODE: 'odd' }, sandbox: false });
    await card.getByText('This runs outside the sandbox').waitFor();
    await card.getByText('in 201 lines').waitFor();
    assert.match(await card.textContent(), /a\\u\{202e\}b<img.*"MODE":"odd".*asks every time/s);
    await world.tool('app', 'terminal_create', { name: 'c\u202ed' });
    await page.getByRole('link', { name: /c ?\\u\{202e\} ?d/ }).waitFor();
    await serve('odd', '--name', MARKUP);
    await page.getByRole('heading', { name: MARKUP }).waitFor();
    assert.equal(await page.locator('img').count(), 0);
    await Promise.all([world.answer('deny'), call]);
  });

  test('workspaces come and go, and a terminal is watched, typed into, resized and killed', async (t) => {
    const { world, page, serve } = await begin(t, { policy: ALLOW_ALL });
    const other = await serve('other');
    const listed = page.getByRole('article', { name: 'Workspace other' });
    await listed.getByText(/heartbeat \d+ s ago/).waitFor();
    assert.ok((await listed.textContent()).includes(other.root));
    await other.stop();
    await listed.waitFor({ state: 'detached' });

    const id = await world.tool('app', 'terminal_create', { name: 'build' });
    const exec = (command) => world.tool('app', 'terminal_exec', { terminal_id: id, command, wait: 60 });
    const shows = (text) => page.locator('.xterm-rows').getByText(text).first().waitFor();
    await exec(String.raw`printf 'before-%s\033[c\033[6n\n' opening`);
    await page.getByRole('link', { name: /build/ }).click();
    await shows('before-opening');
    await page.keyboard.type('echo é$((6*7))\n');
    await shows('é42');

    const columns = async () => Number((await exec('stty size')).output.trim().split(' ').at(-1));
    await until(async () => (await columns()) > 100);
    await page.setViewportSize({ width: 500, height: 600 });
    await until(async () => (await columns()) < 70);
    await exec('seq 300000; echo flood-$?');
    await shows('flood-0');

    await page.keyboard.press('Shift+Escape');
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Really kill' }).press('Enter');
    await page.getByText('No terminal is open').waitFor();
    assert.deepEqual(await world.audit('caller=operator'), [], 'watching leaves no entries');
    assert.deepEqual(await world.tool('app', 'terminal_list'), []);
    await page.getByRole('button', { name: 'New terminal in app' }).click();
    await shows('$');
    await page.keyboard.type('exit\n');
    await page.getByRole('button', { name: 'Close' }).click();
    await page.getByText('No terminal is open').waitFor();
  });

  test('the audit is live, filtered and paged', async (t) => {
    const { world, page, run } = await begin(t);
    await run('sudo --version');
    await page.keyboard.press('4');
    const rows = page.getByRole('list', { name: 'Calls' }).getByRole('listitem');
    await page.getByText('1 deny').waitFor();
    await Promise.all(Array.from({ length: 110 }, () => world.tool('app', 'terminal_list')));
    await page.getByText('110 allow').waitFor();
    assert.equal(await rows.count(), 100);

    await page.getByRole('button', { name: 'Older' }).click();
    await rows.getByText('sudo --version').click();
    await rows.getByText('changing privileges is not allowed (rule').waitFor();
    assert.equal(await rows.count(), 11);
    await page.getByLabel('Filter by verdict').selectOption('deny');
    await world.tool('app', 'terminal_list');
    await run('doas --version');
    await page.getByText('2 calls').waitFor();
    assert.equal(await rows.count(), 2);
  });

  test('the policy explains, counts, revokes and reloads', async (t) => {
    const policy =
      "rules:\n  - {match: {command: '^ls'}, action: allow}\n  - {match: {tool: '.*'}, action: confirm, reason: unsure}\n";
    const { world, page, run } = await begin(t, { policy });
    await goTo(page, 'Policy');
    const parts = page.getByRole('list', { name: 'Parts' }).getByRole('listitem');
    await page.getByLabel('Command to explain').fill('ls | wc');
    await parts.nth(1).waitFor();
    assert.match((await parts.allTextContents()).join('\n'), /^allowlsrule 1 allows it .*policy\.yaml:2\naskwcunsure .*policy\.yaml:3$/);

    await Promise.all([run('touch a'), world.answer('always')]);
    await page.getByRole('list', { name: 'Rules' }).getByRole('listitem').nth(1).getByText('1 hit').waitFor();
    await page.getByRole('button', { name: 'Revoke' }).click();
    await page.getByText('None yet').waitFor();

    world.file('policy.yaml', 'rules: 5\n');
    await page.getByRole('button', { name: 'Reload' }).click();
    await page.getByRole('alert').getByText('policy.yaml:1').waitFor();
    world.file('policy.yaml', policy.replace('confirm', 'deny'));
    await page.getByRole('button', { name: 'Reload' }).click();
    await parts.getByText('deny').waitFor();
  });

  test('the page outlasts a restart, and keeps its token from a stranger on the port', async (t) => {
    const { world, hub, page, run, card } = await begin(t);
    const shows = (text) => page.locator('.xterm-rows').getByText(text).first().waitFor();
    await goTo(page, 'Terminals');
    await page.getByRole('button', { name: 'New terminal in app' }).click();
    await shows('$');
    await hub.stop('SIGKILL');
    await page.getByRole('alert').getByText('The hub is away').waitFor();
    await titled(page, /^Hub away/);

    const seen = [];
    const stranger = http.createServer((request, response) => {
      seen.push(request.headers.authorization ?? '');
      response.end('{"proof": "no"}');
    });
    t.after(() => stranger.close());
    await once(stranger.listen(world.port, '127.0.0.1'), 'listening');
    await page.getByText('not the hub that you signed in to').first().waitFor();
    stranger.close().closeAllConnections();
    assert.doesNotMatch(seen.join(), /sbc_/);

    await world.hub({ policy: CAUTIOUS });
    const call = run('touch after');
    await card.getByRole('button', { name: 'Allow once' }).click();
    assert.equal((await call).status, 200);
    await page.getByRole('alert').first().waitFor({ state: 'detached' });
    await page.locator('.xterm').click();
    await page.keyboard.type('echo back-$((2+2))\n');
    await shows('back-4');
  });

  test('more tabs than a browser has connections all stay live, also when the first closes', async (t) => {
    const { world, page, run } = await begin(t);
    const tabs = [];
    for (let count = 0; count < 6; count++) {
      const tab = await newPage(await browser, world, { context: page.context() });
      await tab.goto(await signInLink(world));
      tabs.push(tab);
    }
    await page.close();
    const call = run('touch shared');
    for (const tab of tabs) await titled(tab, /^\(1\)/);
    await tabs.at(-1).getByRole('button', { name: 'Deny' }).click();
    assert.equal((await call).status, 403);
    for (const tab of tabs) await titled(tab, /^Overview/);
  });

  chatTests(browser, watch);
});
