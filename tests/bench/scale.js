// That a call costs the same however much the hub holds, and what the hub costs when idle.
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { cpuUs, residentMiB, wakeUps } from '../e2e/support/usage.js';
import { newWorld } from '../e2e/support/world.js';
import { interleave, load, register, standInAgent } from './support/load.js';
import { atMost, atMostTimes, figure, printTable } from './support/report.js';

const ROWS = 1_000_000;
const SAME = 1.25; // runs differ by about a fifth
const IDLE_S = 6;
const HEARTBEAT_S = 2;
const ARGS = ['--stale-after', '3600'];

// Copies the log's one row until there are enough, spread over ten workspaces.
const FILL = `import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
names = [row[1] for row in db.execute("PRAGMA table_info(audit)")]
values = [{"id": "n", "workspace": "'w' || (n % 10)"}.get(name, name) for name in names]
db.execute(f"""WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n < ${ROWS})
  INSERT INTO audit SELECT {", ".join(values)} FROM ids, (SELECT * FROM audit WHERE id = 1)""")
db.commit()
db.close()`;

const worlds = [];

async function hubWith(workspaces, agentUrl) {
  const world = await newWorld();
  worlds.push(world);
  const hub = await world.hub({ args: ARGS });
  for (let first = 0; first < workspaces; first += 10) {
    await Promise.all(Array.from({ length: 10 }, (_, i) => register(world, `w${first + i}`, agentUrl)));
  }
  return { world, hub };
}

async function fillLog({ world, hub }) {
  await world.tool('w5', 'terminal_exec', { terminal_id: 'term_1', command: 'git status --short', wait: 10 });
  await hub.stop();
  const { code, stderr } = await world.spawn('python3', ['-c', FILL, `${world.state}/hub.db`]).result();
  assert.equal(code, 0, stderr);
  hub = await world.hub({ args: ARGS });
  assert.equal((await world.audit('limit=1'))[0].id, ROWS);
  return { world, hub };
}

async function costOfCalls() {
  const agentUrl = await standInAgent(worlds[0], 'small');
  const hubs = { few: await hubWith(10, agentUrl), many: await hubWith(10_000, agentUrl), full: await fillLog(await hubWith(10, agentUrl)) };
  const crowded = residentMiB(hubs.many.hub.pid);
  const job = ({ world, hub }) => () => load(world, { pid: hub.pid, url: world.url }, { workspace: 'w5', connections: 64 });
  const { few, many, full } = await interleave(11, { few: job(hubs.few), many: job(hubs.many), full: job(hubs.full) });
  printTable('CPU per tools/call, 64 connections; medians of interleaved runs', [
    ['the hub holds', 'CPU', 'beside the first row', 'target', ''],
    ['10 workspaces, and a log that starts empty', figure(few.cpuUs, 'µs')],
    ['10,000 workspaces', figure(many.cpuUs, 'µs'), ...atMostTimes(many.cpuUs, few.cpuUs, SAME)],
    ['a million rows, and drops one for each call', figure(full.cpuUs, 'µs'), ...atMostTimes(full.cpuUs, few.cpuUs, SAME)],
  ]);
  return crowded;
}

async function whileIdle(pid) {
  const before = [wakeUps(pid), cpuUs(pid)];
  await pause(IDLE_S * 1000);
  return { wakeUps: wakeUps(pid) - before[0], cpuMs: (cpuUs(pid) - before[1]) / 1000 };
}

try {
  worlds.push(await newWorld(), await newWorld());
  const [served, alone] = worlds;
  const [hub, loneHub] = [await served.hub(), await alone.hub()];
  const agent = await served.agent('app', { args: ['--heartbeat', String(HEARTBEAT_S), '--model-url', `${served.url}/no-model`] });
  for (const args of [['call', 'app', 'terminal_list'], ['status']]) assert.equal((await served.cli(args)).code, 0);
  await pause(500);
  const [beating, silent] = await Promise.all([whileIdle(hub.pid), whileIdle(loneHub.pid)]);
  const memory = (name, mebibytes, limit) => [name, figure(mebibytes, 'MiB'), ...atMost(mebibytes, limit, 'MiB')];
  const idle = [memory('memory of the hub', residentMiB(hub.pid), 18), memory('memory of an agent', residentMiB(agent.pid), 18)];
  const beats = IDLE_S / HEARTBEAT_S;

  printTable('Idle; memory is resident, with shared libraries', [
    ['', 'signalbox', 'target', ''],
    ...idle,
    memory('memory of a hub with 10,000 workspaces', await costOfCalls(), 64),
    [`wake-ups of a hub without agents in ${IDLE_S} s`, figure(silent.wakeUps), ...atMost(silent.wakeUps, 0)],
    // One that needs a new connection wakes the hub to close the last, to accept, and to read.
    [`wake-ups for each of ${beats} heartbeats`, figure(beating.wakeUps / beats), ...atMost(beating.wakeUps / beats, 3)],
    ['CPU for each heartbeat', figure(beating.cpuMs / beats, 'ms')],
  ]);
} finally {
  for (const world of worlds.toReversed()) await world.close();
}
