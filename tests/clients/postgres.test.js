import { NEEDS_CONTAINMENT, openWithRegistry } from './support/projects.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { freePort } from '../e2e/support/world.js';

test('tests start a PostgreSQL, and reach it by TCP and by its socket', NEEDS_CONTAINMENT, async (t) => {
  const project = await openWithRegistry(t, 'postgres', (url) => ({ '.npmrc': `registry=${url}/\n` }));
  const command = `PGPORT=${await freePort()} npm test`;
  await project.run('npm install');
  assert.match(await project.run(command), /pass 2/);
  assert.match(await project.runInTerminal(command), /pass 2/);
  await project.verify();
});
