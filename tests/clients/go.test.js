import { NEEDS_CONTAINMENT, openWithRegistry } from './support/projects.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';

test('go fetches, builds and tests', NEEDS_CONTAINMENT, async (t) => {
  const project = await openWithRegistry(t, 'go', (url) => ({ '.config/go/env': `GOPROXY=${url}\nGOSUMDB=off\n` }));
  await project.run('go mod tidy && go build');
  assert.match(await project.run('go test -v ./...'), /PASS: TestNewID/);
  assert.match(await project.runInTerminal('go test -v -count=1 ./...'), /PASS: TestNewID/);
  await project.run('go clean -modcache');
  await project.verify();
});
