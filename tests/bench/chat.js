// What the chat itself costs, against a scripted model that answers at once.
import fs from 'node:fs';
import { calls, chunk, newChatWorld } from '../e2e/support/model.js';

const STEPS = 20;
const TURNS = 15;
const files = Object.fromEntries([...Array(STEPS).keys()].map((i) => [`f${i}.c`, `int line_of_file_${i};\n`.repeat(200)]));
const { world, model, agent, chat } = await newChatWorld(undefined, { policy: null, files, context: 65536 });
const memoryMiB = (field) => Number(fs.readFileSync(`/proc/${agent.pid}/status`, 'utf8').match(`${field}:\\s*(\\d+)`)[1]) / 1024;
const rows = {};
const note = (name, value) => (rows[name] = { value: Number(value.toFixed(2)) });

// From the moment the model is ready to answer with a call until the request with its result has come.
async function timeSteps(gaps) {
  let step = 0;
  let answered;
  model.otherwise = () => {
    if (step > 0) gaps.push(performance.now() - answered);
    answered = performance.now();
    if (step === STEPS) return 'Done';
    const [{ name, args }] = calls('agent_read_file', { path: `f${step++}.c` }).calls;
    const call = { index: 0, id: `call_${step}`, function: { name, arguments: JSON.stringify(args) } };
    return { raw: [`${chunk({ tool_calls: [call] }, 'tool_calls')}data: [DONE]\n\n`] };
  };
  await chat.say('Read the files');
}

try {
  note('agent before any chat, MiB', memoryMiB('VmRSS'));
  const gaps = [];
  await timeSteps(gaps);
  note('first request, bytes', model.requests[0].bytes);
  note(`last request of ${STEPS} steps, bytes`, model.requests.at(-1).bytes);
  note(`agent's peak in ${STEPS} steps, MiB`, memoryMiB('VmHWM'));

  for (let turn = 1; turn < TURNS; turn++) await timeSteps(gaps);
  gaps.sort((a, b) => a - b);
  note('step that reads 4 KB, median ms', gaps[gaps.length >> 1]);
  note('step that reads 4 KB, p95 ms', gaps[Math.floor(gaps.length * 0.95)]);
  note(`agent's peak after ${TURNS} such turns, MiB`, memoryMiB('VmHWM'));
  console.table(rows);
} finally {
  await world.close();
  await model.close();
}
