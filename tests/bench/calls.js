// What one tools/call costs the hub, beside nginx as a plain proxy and a hub on the TypeScript SDK.
import assert from 'node:assert/strict';
import path from 'node:path';
import { freePort, newWorld } from '../e2e/support/world.js';
import { interleave, load, plainProxy, register, standInAgent } from './support/load.js';
import { atMost, atMostTimes, figure, printTable, timesLess } from './support/report.js';

const world = await newWorld();

async function sdkHub() {
  const port = await freePort();
  const server = world.spawn(process.execPath, [path.join(import.meta.dirname, 'support/sdk-hub.js'), String(port), world.file('sdk.log', '')]);
  await server.says(/listening/);
  return { pid: server.pid, url: `http://127.0.0.1:${port}` };
}

// A session for each run, as a run numbers its calls from 1 and leaves its last ones unanswered.
async function inSession(server) {
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
  const options = { url: server.url, headers: { accept: 'application/json, text/event-stream', 'content-type': 'application/json' } };
  const { status, headers } = await world.http('POST', '/mcp', { jsonrpc: '2.0', id: 0, method: 'initialize', params }, options);
  assert.equal(status, 200);
  return { ...server, session: headers.get('mcp-session-id') };
}

try {
  const hub = { pid: (await world.hub()).pid, url: world.url };
  const sdk = await sdkHub();
  const proxies = {};
  for (const size of ['small', 'large']) {
    const agentUrl = await standInAgent(world, size);
    proxies[size] = await plainProxy(world, `proxy-${size}`, agentUrl);
    for (const { url } of [hub, sdk]) await register(world, size, agentUrl, url);
  }
  const compare = (rounds, options) =>
    interleave(rounds, {
      hub: async () => load(world, await inSession(hub), options),
      nginx: () => load(world, proxies[options.workspace], options),
      sdk: async () => load(world, await inSession(sdk), options),
    });

  // Node.js needs a few thousand calls to compile its hot code.
  await load(world, await inSession(sdk), { workspace: 'small', connections: 64, seconds: 4 });
  const many = await compare(9, { workspace: 'small', connections: 64 });
  const lone = await compare(3, { workspace: 'small', connections: 1, seconds: 2 });
  const large = await compare(3, { workspace: 'large', connections: 8 });
  const [{ id, verdict, command }] = await world.audit('limit=1');
  assert.deepEqual([verdict, command], ['allow', 'git status --short']);

  const row = (name, runs, key, unit) => [name, ...['hub', 'nginx', 'sdk'].map((server) => figure(runs[server][key], unit))];
  printTable(`tools/call of terminal_exec, default policy, ${figure(id)} calls on record; medians of interleaved runs of wrk`, [
    ['', 'signalbox', 'nginx as a plain proxy', 'a hub on the SDK'],
    row('CPU per call, 64 connections', many, 'cpuUs', 'µs'),
    row('calls a second, 64 connections', many, 'perSecond'),
    row('CPU per call, one caller', lone, 'cpuUs', 'µs'),
    row('median time, one caller', lone, 'p50Ms', 'ms'),
    row('p99, one caller', lone, 'p99Ms', 'ms'),
    row('slowest, one caller', lone, 'maxMs', 'ms'),
    row('CPU per 64 KB result', large, 'cpuUs', 'µs'),
  ]);
  printTable('Targets', [
    ['', 'signalbox', 'target', ''],
    ['CPU per call beside nginx', ...atMostTimes(many.hub.cpuUs, many.nginx.cpuUs, 6)],
    ['CPU per call beside the SDK hub', ...timesLess(many.hub.cpuUs, many.sdk.cpuUs, 3)],
    ['p99 for one caller', figure(lone.hub.p99Ms, 'ms'), ...atMost(lone.hub.p99Ms, 4, 'ms')],
    ['CPU per 64 KB result beside the SDK hub', ...timesLess(large.hub.cpuUs, large.sdk.cpuUs, 1)],
  ]);
} finally {
  await world.close();
}
