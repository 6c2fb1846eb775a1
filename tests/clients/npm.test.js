import { NEEDS_CONTAINMENT, openWithRegistry } from './support/projects.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { freePort, until } from '../e2e/support/world.js';

test('npm installs, builds and tests, and its dev server answers the person', NEEDS_CONTAINMENT, async (t) => {
  const project = await openWithRegistry(t, 'npm', (url) => ({ '.npmrc': `registry=${url}/\n` }));
  await project.run('npm install');
  await project.run('npm run build');
  assert.match(await project.run('npm test'), /pass 2/);
  assert.match(await project.runInTerminal('rm -rf node_modules && npm ci && npm test'), /pass 2/);

  const port = await freePort();
  const page = async (route) => (await fetch(`http://localhost:${port}${route}`)).text();
  const terminal_id = await project.tool('terminal_create', {});
  await project.tool('terminal_exec', { terminal_id, command: `npm run dev -- --port ${port}` });
  assert.match((await project.tool('terminal_read', { terminal_id, until: 'Local:', wait: 60 })).output, /Local:/);
  assert.match(await page('/'), /<title>Clock/);
  assert.match(await page('/src/age.js'), / ago/);
  await project.tool('agent_edit_file', { path: 'src/age.js', old_text: ' ago', new_text: ' earlier' });
  await until(async () => (await page('/src/age.js')).includes(' earlier'), 'the dev server to see the edit');
  assert.match(await project.run(`curl -fsS localhost:${port}`), /<title>Clock/);
  await project.tool('terminal_input', { terminal_id, key: 'ctrl-c' });
  await until(() => page('/').then(() => false, () => true), 'the dev server to end');
  await project.verify();
});
