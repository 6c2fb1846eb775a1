// What /undo's snapshots add to a turn, in a workspace of 20,000 files (50 MB) with 100 ignore rules.
import assert from 'node:assert/strict';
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
  /** The time from the model's call to the end of the turn. */
  const turn = async (call) => {
    model.script(call, 'done');
    const from = id ? (await chat.state(id)).cursor : 0;
    id = (await chat.say('work', { chat_id: id })).chat_id;
    const events = (await chat.events(id)).filter((event) => event.seq > from);
    const first = (type) => events.find((event) => event.type === type);
    assert.ok(first('tool_result').ok, first('tool_result').output);
    return first('done').time - first('assistant').time;
  };
  const median = async (callOf) => {
    const times = [];
    for (let n = 1; n <= TURNS; n++) times.push(await turn(callOf(n)));
    return times.sort((a, b) => a - b)[TURNS >> 1];
  };
  const command = (n) => calls('agent_execute_command', { command: `echo ${n} >package0/module0/file0.c` });
  const first = await turn(command(0));
  const spent = childTime(agent.pid);
  const later = await median(command);
  const perCommand = Math.round((childTime(agent.pid) - spent) / TURNS);
  const reading = await median(() => calls('agent_execute_command', { command: 'ls' }));
  const writing = await median((n) => calls('agent_write_file', { path: 'package1/module1/file1.c', content: `${n}` }));
  const started = performance.now();
  await chat.say('/undo', { chat_id: id });
  const undoing = Math.round(performance.now() - started);
  const folder = `${world.state}/undo`;
  const stored = fs.readdirSync(folder).reduce((sum, name) => sum + fs.statSync(`${folder}/${name}`).size, 0);

  console.table({
    'a turn with the first command that can write (ms)': first,
    'with a later one (ms, median)': later,
    'processor time of that (ms, mean)': perCommand,
    'with a command that only reads (ms, median)': reading,
    'with a file tool (ms, median)': writing,
    '/undo (ms)': undoing,
    'on disk (MB)': Math.round(stored / 1e6),
  });
} finally {
  await world.close();
  await model.close();
}
