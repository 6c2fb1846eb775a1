// Round trips of the agent_* tools over /api, under the default policy with the sandbox on.
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { newWorld } from '../e2e/support/world.js';

const TREE_FILES = 40_000;
const world = await newWorld();
const connections = new http.Agent({ keepAlive: true });
const rows = {};

// Not fetch(), which adds about a millisecond of its own.
async function call(tool, args) {
  const response = await new Promise((resolve, reject) => {
    const url = `${world.url}/api/workspaces/app/tools/${tool}`;
    http.request(url, { method: 'POST', agent: connections }, resolve).on('error', reject).end(JSON.stringify(args));
  });
  const body = await json(response);
  if (response.statusCode !== 200) throw new Error(`${tool}: ${body.error}`);
  return body.result;
}

async function measure(name, goesOn, action) {
  const times = [];
  while (goesOn(times.length)) {
    const start = performance.now();
    await action(times.length);
    times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  const at = (share) => Number(times[Math.floor((times.length - 1) * share)].toFixed(2));
  rows[name] = { calls: times.length, 'median ms': at(0.5), 'p95 ms': at(0.95), 'max ms': at(1) };
}

const times = (count) => (done) => done < count;

try {
  await world.hub();
  const { root } = await world.agent('app');
  const line = `${'x'.repeat(63)}\n`;
  const lines = (10 << 20) / line.length;
  fs.writeFileSync(`${root}/big.txt`, line.repeat(lines));
  fs.writeFileSync(`${root}/small.txt`, `${line.repeat(500)}count 0\n`);

  await measure('execute_command true', times(300), () => call('agent_execute_command', { command: 'true' }));
  await measure('read 200 lines from the middle of 10 MiB', times(200), () => call('agent_read_file', { path: 'big.txt', offset: lines / 2 }));
  await measure('edit a 32 KB file', times(200), (i) => call('agent_edit_file', { path: 'small.txt', old_text: `count ${i}`, new_text: `count ${i + 1}` }));
  await measure('memory_save', times(300), (i) => call('agent_memory_save', { key: `key ${i}`, value: line }));
  await measure('memory_search in 300', times(100), () => call('agent_memory_search', { query: 'key 7' }));

  for (let i = 0; i < TREE_FILES; i++) world.file(`${root}/tree/${i % 200}/${i}.txt`, line.repeat(30));
  const terminal_id = await call('terminal_create', {});
  const inTerminal = () => call('terminal_exec', { terminal_id, command: 'true', wait: 10 });
  await measure('terminal_exec true', times(200), inTerminal);
  await measure(`search ${TREE_FILES} files, many matches`, times(20), () => call('agent_search', { pattern: 'x' }));
  let searching = true;
  await Promise.all([
    measure(`search ${TREE_FILES} files, no match`, times(5), () => call('agent_search', { pattern: 'absent' })).finally(() => (searching = false)),
    measure('terminal_exec true, during that search', () => searching, inTerminal),
  ]);
  console.table(rows);
} finally {
  connections.destroy();
  await world.close();
}
