// The console shows the numbers that will be sent, not the nearest doubles.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proxyArgs } from '../support/backends.js';
import { openConsole, sharedBrowser } from '../support/browser.js';
import { freePort, newWorld } from '../support/world.js';

const { browser, watch } = sharedBrowser();

test('an approval shows exact numbers', async (t) => {
  const world = await newWorld(t);
  await world.hub({ args: proxyArgs(world, 'bank', `http://127.0.0.1:${await freePort()}`, 'rules:\n  - {match: {tool: pay}, action: confirm}\n') });
  const page = watch(t, await openConsole(await browser, world));
  const params = '{"name":"pay","arguments":{"amount":1234567890123456.78,"rows":[18446744073709551617,1e400]}}';
  const call = world.http('POST', '/mcp/bank', `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`, { headers: { 'content-type': 'application/json' } });

  assert.match(await page.locator('.approval').textContent(), /1234567890123456\.78.*\[18446744073709551617,1e400\]/s);
  await Promise.all([call, world.answer('deny')]);
});
