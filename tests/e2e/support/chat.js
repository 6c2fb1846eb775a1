// What several chat tests share.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { calls } from './model.js';

/** Commands with "forbidden" in them are denied, those with "asked" ask, and all else is allowed. */
export const POLICY = `rules:
  - match: {command: forbidden}
    action: deny
  - match: {path: 'secret'}
    action: deny
  - match: {command: asked}
    action: confirm
  - match: {tool: '.*'}
    action: allow
`;

export const PIXEL =
  'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const touch = (name) => calls('agent_execute_command', { command: `touch ${name}` });
export const read = (file) => calls('agent_read_file', { path: file });
export const exists = (agent, name) => fs.existsSync(path.join(agent.root, name));
export const toolNames = (request) => (request.tools ?? []).map((tool) => tool.function.name);

/** Each request must begin with the whole of the one before, or the server's cache is lost. */
export function assertExtends(requests) {
  for (let i = 1; i < requests.length; i++) {
    const [earlier, later] = [requests[i - 1], requests[i]];
    assert.equal(JSON.stringify(later.tools), JSON.stringify(earlier.tools));
    assert.equal(JSON.stringify(later.messages.slice(0, earlier.messages.length)), JSON.stringify(earlier.messages));
  }
}

/** What the strictest chat templates demand. */
export function assertWellFormed({ messages }) {
  assert.deepEqual(messages.flatMap(({ role }, i) => (role === 'system' ? [i] : [])), [0]);
  const turns = messages.slice(1).filter((message) => message.role !== 'tool' && !message.tool_calls);
  turns.forEach(({ role }, i) => assert.equal(role, i % 2 === 0 ? 'user' : 'assistant'));
  assert.notEqual(messages.at(-1).role, 'assistant');

  const made = messages.flatMap((message) => message.tool_calls ?? []);
  const ids = made.map(({ id }) => id);
  assert.equal(new Set(ids).size, ids.length);
  assert.deepEqual(messages.flatMap((message) => message.tool_call_id ?? []), ids);
  for (const call of made) assert.equal(typeof JSON.parse(call.function.arguments), 'object');
}

/** Yields {name, data} for each server-sent event of a response. */
export async function* eventsOf(response) {
  let pending = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (pending + text).split('\n\n');
    pending = blocks.pop();
    for (const block of blocks) {
      const data = block.match(/^data: (.*)$/m)?.[1];
      if (data) yield { name: block.match(/^event: (.*)$/m)?.[1], data: JSON.parse(data) };
    }
  }
}

export async function addToken(world, name, ...flags) {
  const { code, stdout, stderr } = await world.cli(['token', 'add', name, ...flags]);
  assert.equal(code, 0, stderr);
  return stdout.trim();
}
