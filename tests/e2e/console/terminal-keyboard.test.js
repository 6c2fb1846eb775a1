// Where the keys go while the console's terminals come and go.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { goTo, openConsole, sharedBrowser, SMOKE_ONLY } from '../support/browser.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

const { browser, watch } = sharedBrowser();

test('a terminal keeps the keyboard when a caller creates another', { skip: SMOKE_ONLY }, async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  await world.agent('app');
  const mine = await world.tool('app', 'terminal_create', { name: 'mine' });
  const page = watch(t, await openConsole(await browser, world));
  await goTo(page, 'Terminals');
  await page.locator('.xterm').click();
  await page.keyboard.type('echo kept-$((2');
  await world.tool('app', 'terminal_create', { name: 'another' });
  await page.getByRole('link', { name: /another/ }).waitFor();
  await page.keyboard.type(' + 2))\n');
  assert.ok((await world.tool('app', 'terminal_read', { terminal_id: mine, until: 'kept-4', wait: 20 })).matched);
});
