// The console pages through calls that are too large for one reply.
import { test } from 'node:test';
import { goTo, openConsole, sharedBrowser, SMOKE_ONLY } from '../support/browser.js';
import { addCalls } from '../support/storage.js';
import { newWorld } from '../support/world.js';

const { browser, watch } = sharedBrowser();

test('Older goes on where a short reply ended', { skip: SMOKE_ONLY }, async (t) => {
  const world = await newWorld(t);
  await (await world.hub()).stop();
  addCalls(world, 1, { command: "'the oldest'" });
  addCalls(world, 80, { command: 'hex(zeroblob(29500))' });
  await world.hub();
  const page = watch(t, await openConsole(await browser, world));
  await goTo(page, 'Audit');
  await page.getByRole('button', { name: 'Older' }).click();
  await page.getByText('the oldest').waitFor();
});
