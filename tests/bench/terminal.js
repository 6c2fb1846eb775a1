// Idle memory, the round trip of a command through the hub, and the agent under a flood of output.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import { terminalWorld } from '../e2e/support/terminal.js';

const ROUNDS = 2000;

function mebibytes(pid, field) {
  const kibibytes = fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(new RegExp(`${field}:\\s+(\\d+)`))[1];
  return `${(kibibytes / 1024).toFixed(1)} MiB`;
}

// node:http on one connection: fetch() would add more time of its own than the hub takes.
function post(url, body, agent) {
  return new Promise((resolve, reject) => {
    const request = http.request(url, { method: 'POST', agent }, (response) => {
      let text = '';
      response.on('data', (chunk) => (text += chunk)).on('end', () => resolve(JSON.parse(text)));
    });
    request.on('error', reject).end(JSON.stringify(body));
  });
}

async function roundTrips(world, terminal) {
  const connection = new http.Agent({ keepAlive: true });
  const url = `${world.url}/api/workspaces/app/tools/terminal_exec`;
  const times = [];
  for (let i = 0; i < ROUNDS; i++) {
    const start = performance.now();
    const { result } = await post(url, { terminal_id: terminal.id, command: 'true', wait: 10 }, connection);
    times.push(performance.now() - start);
    assert.equal(result.exit_code, 0);
  }
  connection.destroy();
  times.sort((a, b) => a - b);
  return (share) => `${times[Math.floor(ROUNDS * share)].toFixed(2)} ms`;
}

const { world, hub, agent, open } = await terminalWorld();
try {
  const rows = [
    ['hub, idle (RSS)', mebibytes(hub.pid, 'VmRSS')],
    ['agent, idle (RSS)', mebibytes(agent.pid, 'VmRSS')],
  ];
  await open(); // the first request also loads the client
  const opening = performance.now();
  const terminal = await open();
  rows.push(['terminal_create', `${(performance.now() - opening).toFixed(0)} ms`]);

  const quantile = await roundTrips(world, terminal);
  rows.push(['terminal_exec of true, median', quantile(0.5)], ['terminal_exec of true, 99th percentile', quantile(0.99)]);

  const flooding = performance.now();
  const { exit_code, omitted_bytes } = await terminal.run('yes | head -c 50000000', { wait: 300 });
  assert.ok(exit_code === 0 && omitted_bytes > 49_000_000);
  rows.push(
    ['50 MB from yes', `${((performance.now() - flooding) / 1000).toFixed(1)} s`],
    ['agent, peak (RSS)', mebibytes(agent.pid, 'VmHWM')],
  );
  for (const [name, figure] of rows) console.log(name.padEnd(40), figure.padStart(10));
} finally {
  await world.close();
}
