// The official suite, run against a backend directly and then through the proxy.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { everything, proxyArgs, statelessOnly } from '../support/backends.js';
import { support } from '../support/servers.js';
import { ALLOW_ALL, ROOT, newWorld } from '../support/world.js';

const SUITE = path.join(ROOT, 'tests/node_modules/@modelcontextprotocol/conformance/dist/index.js');

async function passedScenarios(world, url, revision) {
  const args = ['--import', support('glob-shim.js'), SUITE, 'server', '--url', url, '--requirements', revision];
  const { stdout, stderr } = await world.spawn(process.execPath, args).result();
  assert.match(stdout, /^[✓✗] /m, stderr);
  return [...stdout.matchAll(/^✓ ([\w-]+):/gm)].map((match) => match[1]);
}

for (const [revision, startBackend] of [['2025-11-25', everything], ['2026-07-28', statelessOnly]]) {
  test(`${revision}: every scenario that the backend passes also passes through the proxy`, async (t) => {
    const world = await newWorld(t);
    const { url } = await startBackend(world);
    await world.hub({ args: proxyArgs(world, 'b', url, ALLOW_ALL) });
    const [direct, proxied] = await Promise.all([passedScenarios(world, url, revision), passedScenarios(world, `${world.url}/mcp/b`, revision)]);
    t.diagnostic(`${direct.length} scenarios pass directly, and ${proxied.length} through the proxy`);
    assert.ok(direct.length >= 5);
    assert.deepEqual(direct.filter((scenario) => !proxied.includes(scenario)), []);
  });
}
