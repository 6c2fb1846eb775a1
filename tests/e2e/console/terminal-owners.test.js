// Whose a terminal is, in the console.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { goTo, openConsole, sharedBrowser, SMOKE_ONLY } from '../support/browser.js';
import { terminalWorld } from '../support/terminal.js';

const { browser, watch } = sharedBrowser();

test("a terminal opened with + is the person's, and the list shows owners", { skip: SMOKE_ONLY }, async (t) => {
  const { world, open } = await terminalWorld(t);
  await open({ name: 'build' });
  const page = watch(t, await openConsole(await browser, world));
  await goTo(page, 'Terminals');
  await page.getByRole('button', { name: 'New terminal in app' }).click();
  await page.getByRole('region', { name: 'Terminal bash' }).getByText('yours').waitFor();
  const links = page.getByRole('navigation', { name: 'Terminals' }).getByRole('link');
  assert.match((await links.allTextContents()).join('\n'), /^build.*opened by local\nbash.*yours$/);

  const [, { id }] = await world.tool('app', 'terminal_list');
  const reading = world.call('app', 'terminal_read', { terminal_id: id });
  await page.locator('.approval').getByText('the operator opened this terminal').waitFor();
  await page.locator('.approval').getByRole('button', { name: 'Deny' }).click();
  assert.equal((await reading).status, 403);
});
