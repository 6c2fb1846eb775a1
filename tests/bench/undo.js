// What /undo's snapshots add to a turn, in a workspace of 20,000 files (50 MB) with 100 ignore rules.
import fs from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { calls, newChatWorld } from '../e2e/support/model.js';

const FILES = 20_000;
const TURNS = 15;

/** The processor time of a process's finished children, in ms. */
function childTime(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[13]) + Number(fields[14])) * 10;
}

const { world, model, agent, chat } = await newChatWorld();
try {
  const rules = Array.from({ length: 25 }, (_, i) => `*.tmp${i}\ncache${i}/\n/out${i}/**\n*.[oa]${i}\n`);
  fs.writeFileSync(`${agent.root}/.gitignore`, rules.join(''));
  for (let i = 0; i < FILES; i++) {
    world.file(`${agent.root}/package${i % 40}/module${i % 1000}/file${i}.c`, `int value_${i};\n`.repeat(20 + (i % 280)));
  }
  await pause(100); // a file that has only just been written is read again

  let id;
  const turn = async (n) => {
    model.script(calls('agent_write_file', { path: 'package0/module0/file0.c', content: `${n}` }), 'done');
    const from = id ? (await chat.state(id)).cursor : 0;
    id = (await chat.say('work', { chat_id: id })).chat_id;
    const events = (await chat.events(id)).filter((event) => event.seq > from);
    const last = (type) => events.findLast((event) => event.type === type);
    return { before: last('tool_result').ms, after: last('done').time - last('assistant').time };
  };
  const first = await turn(0);
  const later = [];
  const spent = childTime(agent.pid);
  for (let n = 1; n <= TURNS; n++) later.push(await turn(n));
  const perSnapshot = Math.round((childTime(agent.pid) - spent) / TURNS / 2);
  const median = (key) => later.map((times) => times[key]).sort((a, b) => a - b)[TURNS >> 1];
  const started = performance.now();
  await chat.say('/undo', { chat_id: id });
  const undoing = Math.round(performance.now() - started);
  const folder = `${world.state}/undo`;
  const stored = fs.readdirSync(folder).reduce((sum, name) => sum + fs.statSync(`${folder}/${name}`).size, 0);

  console.table({
    'first snapshot, with its call (ms)': first.before,
    'before a later turn, with its call (ms, median)': median('before'),
    'after a turn (ms, median)': median('after'),
    'processor time of each of those (ms, mean)': perSnapshot,
    '/undo (ms)': undoing,
    'on disk (MB)': Math.round(stored / 1e6),
  });
} finally {
  await world.close();
  await model.close();
}
