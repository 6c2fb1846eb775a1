// What a client's hook adds to an allowed call, and what `signalbox exec` adds to a command.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { beforeCommand, beforeTool, readAnswer } from '../e2e/support/hooks.js';
import { cpuUs } from '../e2e/support/usage.js';
import { newWorld, PROGRAM } from '../e2e/support/world.js';
import { atMost, figure, median, printTable, quantile } from './support/report.js';

const WARM_UP = 20;
const ROUNDS = 100; // With the warm-up, within the 128 tickets that the hub keeps.
const TARGET_MS = 25;
const TICK_MS = 10;
const COMMAND = 'grep -c line notes.txt';

const world = await newWorld();
const root = world.folder('home/app');
const servers = [];

function run(shell, line, input) {
  const env = { ...world.env, CLAUDE_PROJECT_DIR: root };
  const { status, stdout, stderr } = spawnSync(shell, ['-c', line], { cwd: root, env, input, encoding: 'utf8' });
  return { code: status, stdout, stderr };
}

// As setup writes it. What follows the || makes the shell fork.
function askHook(payload) {
  const line = `'${PROGRAM}' hook claude --hub ${world.url} --state-dir '${world.state}' || exit 2`;
  const answer = readAnswer(run('sh', line, JSON.stringify(payload)));
  assert.ok(!answer.denied, answer.reason);
  return answer;
}

function runLine(line) {
  const { stdout, stderr } = run('bash', line);
  assert.equal(stdout, '1\n', stderr);
}

// Of the children that have ended.
function childrenCpuMs() {
  const fields = fs.readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ');
  return (Number(fields[13]) + Number(fields[14])) * TICK_MS;
}

const cpuMs = () => [childrenCpuMs(), servers.reduce((sum, { pid }) => sum + cpuUs(pid), 0) / 1000];

/** Times `act`, on what `prepare` has made for each round beforehand. */
function measure(prepare, act) {
  const inputs = Array.from({ length: WARM_UP + ROUNDS }, prepare);
  inputs.splice(0, WARM_UP).forEach((input) => act(input));
  const before = cpuMs();
  const times = inputs.map((input) => {
    const start = performance.now();
    act(input);
    return performance.now() - start;
  });
  const cpu = cpuMs().map((after, i) => figure((after - before[i]) / ROUNDS, 'ms'));
  return { ms: median(times), cells: [`${figure(median(times), 'ms')} (${figure(quantile(times, 0.95))})`, ...cpu] };
}

try {
  const file_path = world.file('home/app/notes.txt', 'a line\n');
  for (let i = 0; i < 20_000; i++) world.file(`home/app/src/${i % 40}/${i % 2000}/${i}.js`, '');
  servers.push(await world.hub(), await world.agent('app'));
  const head = ['median (p95)', 'its own CPU', "hub's and agent's CPU"];
  const rows = [['call', ...head, 'target', '']];
  for (const [name, payload] of Object.entries({
    'a read': () => beforeTool('claude', root, 'Read', { file_path }),
    'a write of 4 KiB': () => beforeTool('claude', root, 'Write', { file_path: `${root}/new.txt`, content: 'one more line\n'.repeat(293) }),
    'a search of 20,000 files': () => beforeTool('claude', root, 'Grep', { pattern: 'line' }),
    'a command': () => beforeCommand('claude', root, COMMAND),
  })) {
    const { ms, cells } = measure(payload, askHook);
    rows.push([name, ...cells, ...atMost(ms, TARGET_MS, 'ms')]);
  }
  for (const [name, line] of [['of that, `sh -c` and the start of the program', `'${PROGRAM}' --version || exit 2`], ['of that, `sh -c`', ':']])
    rows.push([name, ...measure(() => line, (input) => run('sh', input)).cells]);
  printTable(`Claude Code's hook for an allowed call, through sh -c, default policy; ${ROUNDS} rounds`, rows);

  const plain = measure(() => COMMAND, runLine);
  const wrapped = measure(() => askHook(beforeCommand('claude', root, COMMAND)).line, runLine);
  printTable(`${COMMAND}, through bash -c`, [
    ['how', ...head],
    ['as it is', ...plain.cells],
    ['contained, by signalbox exec', ...wrapped.cells],
    ['exec adds', figure(wrapped.ms - plain.ms, 'ms')],
  ]);
} finally {
  await world.close();
}
