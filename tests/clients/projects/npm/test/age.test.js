import assert from 'node:assert/strict';
import { test } from 'node:test';
import { preview } from 'vite';
import { age } from '../src/age.js';

test('an age', () => assert.equal(age(7_200_000), '2h ago'));

test('the built page, on a random port', async (t) => {
  const server = await preview({ preview: { port: 0 } });
  t.after(() => server.close());
  assert.match(await (await fetch(server.resolvedUrls.local[0])).text(), /assets\/index/);
});
