// Usage: mixed.js [SECONDS]. Every kind of work at once, for ten minutes. Memory, descriptors and the
// hub's database must be flat: no higher in the last third than in the second, but for a margin.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { figure, median, printTable } from '../bench/support/report.js';
import { calls, newChatWorld } from '../e2e/support/model.js';
import { TRAFFIC_LIGHTS } from '../e2e/support/policies.js';
import { descriptors, residentMiB } from '../e2e/support/usage.js';

const SECONDS = Number(process.argv[2]) || 600;
const SAMPLES = 60;
const MARGIN = { MiB: 1, descriptors: 2 };

const { world, model, hub, agent, chat } = await newChatWorld(undefined, {
  policy: TRAFFIC_LIGHTS,
  hubArgs: ['--audit-rows', '2000'],
  files: { 'notes.txt': 'a line of notes\n'.repeat(3000) },
});
const tool = (name, args) => world.tool('app', name, args);
const status = async (reply) => (await reply).status;
const terminal_id = await tool('terminal_create');

model.otherwise = ({ messages }) => {
  model.requests.length = model.log.length = 0;
  return messages.at(-1).role === 'tool' ? 'Done' : calls('agent_read_file', { path: 'notes.txt' });
};

const WORK = {
  async 'a command in a terminal, over MCP'(n) {
    const params = { name: 'terminal_exec', arguments: { workspace: 'app', terminal_id, command: `seq 2000; echo end${n}`, wait: 30 } };
    const { body } = await world.http('POST', '/mcp', { jsonrpc: '2.0', id: n, method: 'tools/call', params });
    assert.match(body.result.content[0].text, new RegExp(`end${n}`));
  },
  async 'a terminal opened, used and killed'() {
    const id = await tool('terminal_create');
    await tool('terminal_exec', { terminal_id: id, command: 'sleep 30' });
    await tool('terminal_read', { terminal_id: id, screen: true });
    await tool('terminal_kill', { terminal_id: id });
  },
  async 'a command by itself'(n) {
    assert.equal((await tool('agent_execute_command', { command: `echo ${n}` })).stdout, `${n}\n`);
  },
  async 'a file written, edited, read and found'(n) {
    await tool('agent_write_file', { path: 'work.txt', content: `${'text\n'.repeat(n % 5000)}before\n` });
    await tool('agent_edit_file', { path: 'work.txt', old_text: 'before', new_text: `after${n}` });
    await tool('agent_read_file', { path: 'work.txt' });
    assert.equal((await tool('agent_search', { pattern: `after${n}` })).matches.length, 1);
  },
  async 'a memory saved and loaded'(n) {
    await tool('agent_memory_save', { key: `key ${n % 50}`, value: `value ${n}` });
    assert.equal((await tool('agent_memory_load', { key: `key ${n % 50}` })).value, `value ${n}`);
  },
  async 'an approval given or refused'(n) {
    const [reply] = await Promise.all([world.call('app', 'agent_execute_command', { command: 'touch asked' }), world.answer(n % 2 ? 'once' : 'deny')]);
    assert.equal(reply.status, n % 2 ? 200 : 403);
  },
  async 'a denial and bad requests'() {
    assert.equal(await status(world.call('app', 'agent_execute_command', { command: 'rm absent' })), 403);
    assert.equal(await status(world.call('absent', 'terminal_list')), 404);
    assert.equal(await status(world.http('POST', '/mcp', '{"cut short')), 400);
  },
  async 'a caller and a reader of events that hang up'() {
    const signal = AbortSignal.timeout(50);
    await Promise.all([
      assert.rejects(world.call('app', 'terminal_read', { terminal_id, until: 'never', wait: 60 }, { signal }), { name: 'TimeoutError' }),
      assert.rejects(world.http('GET', '/api/events', undefined, { signal, token: world.operatorToken })),
    ]);
  },
  async 'a workspace that comes and goes'(n) {
    assert.equal(await status(world.http('POST', '/api/register', { workspace: `w${n}`, extension_url: new URL(model.url).origin })), 200);
    assert.equal(await status(world.http('POST', '/api/unregister', { workspace: `w${n}` })), 200);
  },
  async 'a chat turn with a tool call'() {
    assert.equal((await chat.say('Read the notes')).reply, 'Done');
  },
};

const GAUGES = [
  ['memory of the hub', 'MiB', () => residentMiB(hub.pid)],
  ['memory of the agent', 'MiB', () => residentMiB(agent.pid)],
  ['descriptors of the hub', 'descriptors', () => descriptors(hub.pid)],
  ['descriptors of the agent', 'descriptors', () => descriptors(agent.pid)],
  ["the hub's database", 'MiB', () => fs.statSync(`${world.state}/hub.db`).size / 2 ** 20],
  ['its write-ahead log', 'MiB', () => fs.statSync(`${world.state}/hub.db-wal`).size / 2 ** 20],
];

try {
  const done = Object.fromEntries(Object.keys(WORK).map((name) => [name, 0]));
  const samples = [];
  console.log(`== mixed work for ${SECONDS} s`);
  for (const start = Date.now(); samples.length < SAMPLES; ) {
    const end = start + (SECONDS * 1000 * (samples.length + 1)) / SAMPLES;
    await Promise.all(
      Object.entries(WORK).map(async ([name, work]) => {
        for (; Date.now() < end; await pause(5)) await work(done[name]++);
      }),
    );
    samples.push(GAUGES.map(([, , read]) => read()));
  }

  printTable('Work done', [['', 'times'], ...Object.entries(done).map(([name, count]) => [name, figure(count)])]);
  const rows = GAUGES.map(([name, unit], gauge) => {
    const thirds = [0, 1, 2].map((third) => median(samples.slice((third * SAMPLES) / 3, ((third + 1) * SAMPLES) / 3).map((sample) => sample[gauge])));
    return [name, ...thirds.map((value) => figure(value, unit === 'MiB' ? unit : '')), thirds[2] <= thirds[1] + MARGIN[unit] ? 'flat' : 'GROWS'];
  });
  printTable('Medians', [['', 'first third', 'second', 'last', ''], ...rows]);
  process.exitCode = rows.every((row) => row.at(-1) === 'flat') ? 0 : 1;
} finally {
  await world.close();
  await model.close();
}
