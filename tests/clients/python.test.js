import { NEEDS_CONTAINMENT, openWithRegistry } from './support/projects.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';

test('pip installs into a venv, and pytest passes', NEEDS_CONTAINMENT, async (t) => {
  const project = await openWithRegistry(t, 'python', (url) => ({ '.config/pip/pip.conf': `[global]\nindex-url = ${url}/simple\n` }));
  await project.run('/usr/bin/python3 -m venv .venv');
  await project.run(".venv/bin/pip install -e '.[test]'");
  assert.match(await project.run('.venv/bin/pytest'), /2 passed/);
  assert.match(await project.runInTerminal('source .venv/bin/activate && pytest'), /2 passed/);
  await project.verify();
});
