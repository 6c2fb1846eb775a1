// From an MCP client's call to a command's output and exit code, beside Desktop Commander.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { newModel } from '../e2e/support/model.js';
import { cpuUs } from '../e2e/support/usage.js';
import { newWorld, PROGRAM } from '../e2e/support/world.js';
import { peerFile } from './support/peers.js';
import { figure, median, printTable, quantile } from './support/report.js';

const WARM_UP = 30;
const ROUNDS = 150;
const COMMANDS = [
  { command: 'echo hello', kind: 'a builtin', output: /hello/, status: 0 },
  { command: 'grep -c absent notes.txt', kind: 'a program', output: /^0\r?$/m, status: 1 },
];

const world = await newWorld();
const nowhere = await newModel();
const clients = [];
const processes = { 'the client': process.pid };
const childOf = (pid) => parseInt(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));

// Both are reached by the same client over stdio, which costs signalbox one more process.
async function connect(command, args, env) {
  const client = new Client({ name: 'bench', version: '1' });
  clients.push(client);
  await client.connect(new StdioClientTransport({ command, args, env: { ...world.env, ...env }, cwd: world.folder('home/app'), stderr: 'ignore' }));
  return async (name, toolArguments) => {
    const { content, isError } = await client.callTool({ name, arguments: toolArguments });
    assert.ok(!isError, content[0].text);
    return content[0].text;
  };
}

async function signalbox() {
  const hub = await world.hub();
  const agent = await world.agent('app', { args: ['--model-url', nowhere.url] });
  const call = await connect(PROGRAM, ['mcp']);
  const run = async (tool, args) => JSON.parse(await call(tool, { workspace: 'app', ...args }));
  const terminal_id = await call('terminal_create', { workspace: 'app' });
  const bash = childOf(childOf(agent.pid));
  Object.assign(processes, { 'signalbox mcp': clients[0].transport.pid, hub: hub.pid, agent: agent.pid, bash });
  return {
    async terminal_exec(command) {
      const { output, exit_code } = await run('terminal_exec', { terminal_id, command, wait: 10 });
      return { output, status: exit_code };
    },
    async agent_execute_command(command) {
      const { stdout, return_code, exit_code } = await run('agent_execute_command', { command });
      return { output: stdout, status: return_code ?? exit_code };
    },
  };
}

// start_process gives the output, and only read_process_output the exit code.
async function desktopCommander() {
  const program = peerFile('desktop-commander/node_modules/@wonderwhy-er/desktop-commander/dist/index.js');
  const env = { DESKTOP_COMMANDER_DISABLE_TELEMETRY: '1', DC_FLAG_URL: `${nowhere.url}/flags`, SHELL: '/bin/bash' };
  const call = await connect(process.execPath, [program, '--no-onboarding'], env);
  return async (command) => {
    const output = await call('start_process', { command, timeout_ms: 10_000 });
    const pid = Number(output.match(/PID (\d+)/)[1]);
    for (let tries = 0; tries < 100; tries++) {
      const status = (await call('read_process_output', { pid })).match(/exit code (\d+)/)?.[1];
      if (status !== undefined) return { output, status: Number(status) };
    }
    assert.fail(`${command} never ended`);
  };
}

async function measure(runners, { command, output, status }) {
  const times = Object.fromEntries(Object.keys(runners).map((name) => [name, []]));
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const [name, run] of Object.entries(runners)) {
      const start = performance.now();
      const result = await run(command);
      if (round >= 0) times[name].push(performance.now() - start);
      assert.match(result.output, output, name);
      assert.equal(result.status, status, name);
    }
  }
  return times;
}

async function profile(run, command) {
  const before = Object.values(processes).map(cpuUs);
  for (let round = 0; round < ROUNDS; round++) await run(command);
  return Object.entries(processes).map(([name, pid], i) => [name, figure((cpuUs(pid) - before[i]) / ROUNDS, 'µs')]);
}

async function timeInBash(command) {
  const script = `TIMEFORMAT=%R; time for ((i = 0; i < ${ROUNDS}; i++)); do ${command}; done`;
  const { stderr } = await world.spawn('bash', ['-c', script], { cwd: world.folder('home/app') }).result();
  return (Number(stderr) * 1000) / ROUNDS;
}

try {
  world.file('home/app/notes.txt', 'a line\n');
  const runners = { ...(await signalbox()), peer: await desktopCommander() };
  const rows = [['command', 'tool', 'signalbox', 'Desktop Commander', 'signalbox takes']];
  const spread = (times) => `${figure(median(times), 'ms')} (${figure(quantile(times, 0.95))})`;
  for (const command of COMMANDS) {
    const { peer, ...ours } = await measure(runners, command);
    for (const [tool, times] of Object.entries(ours)) {
      rows.push([`${command.command} (${command.kind})`, tool, spread(times), spread(peer), figure(median(peer) / median(times), 'times less')]);
    }
  }
  printTable(`A command with its exit code over MCP on stdio, default policy, sandbox on; median (p95) of ${ROUNDS}`, rows);
  const shares = await profile(runners.terminal_exec, COMMANDS[0].command);
  printTable('terminal_exec of the builtin, back to back', [['process', 'CPU per call'], ...shares]);
  const floors = [['what a running bash takes for it', 'mean']];
  for (const command of [COMMANDS[1].command, 'bash -c true']) floors.push([command, figure(await timeInBash(command), 'ms')]);
  printTable('Starting a program, with nothing around it', floors);
} finally {
  for (const client of clients) await client.close();
  await world.close();
  await nowhere.close();
}
