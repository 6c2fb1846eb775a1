import { NEEDS_CONTAINMENT, openWithRegistry } from './support/projects.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';

const settings = (url) => ({
  '.cargo/config.toml': `[source.crates-io]\nreplace-with = "mirror"\n\n[source.mirror]\nregistry = "sparse+${url}/"\n`,
  '.gitconfig': '[user]\nname = T\nemail = t@example.com\n[credential]\nhelper = store\n',
});
const PASSED = /over_a_socket \.\.\. ok.*src\/lib\.rs - double .* ok/s;

test('cargo fetches, builds and tests', NEEDS_CONTAINMENT, async (t) => {
  const project = await openWithRegistry(t, 'cargo', settings);
  await project.run('cargo build');
  assert.match(await project.run('cargo test'), PASSED);
  assert.match(await project.runInTerminal('cargo test'), PASSED);
  await project.run('cargo new --vcs git tool');
  await project.verify();
});
