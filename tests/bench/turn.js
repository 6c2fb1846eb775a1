// A chat turn of 20 steps from a cold start, beside OpenCode, on a scripted model that answers at once.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { chunk, newModel } from '../e2e/support/model.js';
import { peakMiB, proportionalMiB } from '../e2e/support/usage.js';
import { newWorld } from '../e2e/support/world.js';
import { interleave } from './support/load.js';
import { peerFile } from './support/peers.js';
import { figure, median, printTable, timesLess } from './support/report.js';

const STEPS = 20;
const ROUNDS = 3;
const PROMPT = 'Read the files';
const ANSWER = 'All are read';

const world = await newWorld();
const model = await newModel(undefined, { context: 131072 });
const root = world.folder('home/app');

/** Plays the model's part while `run` goes on, which adds each process that it starts to a list. */
async function timeTurn(readCall, run) {
  const processes = [];
  const gaps = [];
  const figures = {};
  let step = 0;
  let since = performance.now();
  model.otherwise = (request) => {
    if (!request.tools?.length) return 'A title';
    gaps.push(performance.now() - since);
    if (step === 0) figures.requestBytes = request.bytes;
    else assert.match(JSON.stringify(request.messages.at(-1)), new RegExp(`line_of_file_${step - 1};`));
    if (step === STEPS) {
      figures.peakMiB = processes.reduce((sum, { pid }) => sum + peakMiB(pid), 0);
      figures.lastMiB = processes.reduce((sum, { pid }) => sum + proportionalMiB(pid), 0);
      return ANSWER;
    }
    const [name, args] = readCall(`${root}/f${step++}.c`);
    const call = { index: 0, id: `call_${step}`, type: 'function', function: { name, arguments: JSON.stringify(args) } };
    since = performance.now();
    return { raw: [`${chunk({ role: 'assistant', tool_calls: [call] }, 'tool_calls')}data: [DONE]\n\n`] };
  };
  await run(processes);
  const { code, stdout, stderr } = await processes.at(-1).result();
  assert.ok(code === 0 && stdout.includes(ANSWER) && step === STEPS, `the turn failed at step ${step}:\n${stdout}${stderr}`);
  for (const started of processes.toReversed()) await started.stop();
  return { ...figures, startMs: gaps[0], stepMs: median(gaps.slice(1)) };
}

// Not says(), whose polling would count as our time.
function printed(started, pattern) {
  return new Promise((resolve, reject) => {
    started.child.stderr.on('data', () => pattern.test(started.stderr) && resolve());
    started.exited.then(() => reject(new Error(started.stderr)));
  });
}

function signalbox() {
  return timeTurn(
    (path) => ['agent_read_file', { path }],
    async (processes) => {
      processes.push(world.start(['hub', '--port', String(world.port)]));
      await printed(processes[0], /listening on/);
      processes.push(world.start(['agent', root, '--model-url', model.url]));
      await printed(processes[1], /serving /);
      processes.push(world.start(['chat', 'app', PROMPT]));
    },
  );
}

function openCode() {
  const provider = { npm: '@ai-sdk/openai-compatible', options: { baseURL: model.url }, models: { scripted: { limit: { context: 131072, output: 8192 } } } };
  const settings = { model: 'local/scripted', provider: { local: provider }, enabled_providers: ['local'], share: 'disabled', lsp: false, formatter: false };
  const switches = ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'].map((name) => [`OPENCODE_DISABLE_${name}`, '1']);
  // Whatever it would still fetch is refused by the scripted server.
  const offline = { HTTPS_PROXY: new URL(model.url).origin, npm_config_registry: `${model.url}/npm/`, npm_config_offline: 'true' };
  const env = { ...Object.fromEntries(switches), ...offline, OPENCODE_CONFIG_CONTENT: JSON.stringify(settings), PWD: root };
  const program = peerFile(`opencode/node_modules/opencode-linux-${process.arch}/bin/opencode`);
  return timeTurn(
    (filePath) => ['read', { filePath }],
    (processes) => processes.push(world.spawn(program, ['run', '--pure', PROMPT], { cwd: root, env })),
  );
}

try {
  for (let i = 0; i < STEPS; i++) fs.writeFileSync(`${root}/f${i}.c`, `int line_of_file_${i};\n`.repeat(200));
  // A repository of its own, or both would take the checkout around it for the project.
  assert.equal((await world.spawn('git', ['init', '-q', root]).result()).code, 0);
  await interleave(1, { signalbox, openCode }); // each makes its database
  const { signalbox: ours, openCode: theirs } = await interleave(ROUNDS, { signalbox, openCode });
  const row = (name, key, unit) => [name, figure(ours[key], unit), figure(theirs[key], unit), ...timesLess(ours[key], theirs[key], 15)];
  printTable(`A turn of ${STEPS} steps that each read 4 KB: hub, agent and \`signalbox chat\` together, beside \`opencode run\`; medians of ${ROUNDS}`, [
    ['', 'signalbox', 'OpenCode', 'signalbox takes', 'target', ''],
    row('from nothing running to the first request', 'startMs', 'ms'),
    row("from the model's call to the next request", 'stepMs', 'ms'),
    row('peak resident memory, summed over processes', 'peakMiB', 'MiB'),
    row('memory at the last step, shared pages once (PSS)', 'lastMiB', 'MiB'),
    row('size of the first request', 'requestBytes', 'bytes').slice(0, 4),
  ]);
} finally {
  await world.close();
  await model.close();
}
