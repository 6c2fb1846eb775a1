// What the tests of /undo and /redo share.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { calls, newChatWorld } from './model.js';

export const run = (command) => calls('agent_execute_command', { command });
export const write = (file, content) => calls('agent_write_file', { path: file, content });

/** Every path with its mode and contents, for comparing a whole folder. */
export function picture(root, below = '') {
  return fs.readdirSync(path.join(root, below)).sort().flatMap((name) => {
    const relative = path.join(below, name);
    const file = path.join(root, relative);
    const status = fs.lstatSync(file);
    const head = `${relative} ${status.mode.toString(8)}`;
    if (status.isDirectory()) return [head, ...picture(root, relative)];
    return [`${head} ${status.isSymbolicLink() ? fs.readlinkSync(file) : fs.readFileSync(file, 'latin1')}`];
  });
}

/** A chat world with one chat, which `turn`, `undo` and `redo` speak to. */
export async function undoWorld(t, options) {
  const made = await newChatWorld(t, options);
  const { world, model, chat, agent: { root } } = made;
  let id;
  async function slash(line, status) {
    const answer = await chat.send(line, { chat_id: id });
    if (status !== null) assert.equal(answer.status, status, JSON.stringify(answer.body));
    return answer.body.reply ?? answer.body.error;
  }
  return {
    ...made,
    root,
    shell: (line) => execFileSync('bash', ['-ec', line], { cwd: root, env: world.env, encoding: 'utf8' }),
    read: (name) => (fs.existsSync(path.join(root, name)) ? fs.readFileSync(path.join(root, name), 'utf8') : null),
    async turn(...steps) {
      model.script(...steps, 'done');
      id = (await chat.say('work', { chat_id: id })).chat_id;
      for (const result of await chat.events(id, 'tool_result')) assert.doesNotMatch(result.output, /^Error|exit code [1-9]/);
      return id;
    },
    undo: (words = '', status = 200) => slash(`/undo ${words}`, status),
    redo: (words = '', status = 200) => slash(`/redo ${words}`, status),
  };
}
