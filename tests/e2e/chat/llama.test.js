// The chat against a real llama-server: its template, parser, cache and errors. The model is
// constructed to think and call one tool, so this says nothing about how a trained model does.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import test from 'node:test';
import { ChatClient } from '../support/model.js';
import { freePort, newWorld, ROOT, until } from '../support/world.js';

const CACHE = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
const SERVER = path.join(CACHE, 'signalbox/llama-9222/bin/llama-server');
const skip = !fs.existsSync(SERVER) && 'llama-server is not installed: ./bootstrap check installs it where micromamba can';

async function start(t, context) {
  const world = await newWorld(t);
  const [file, port] = [path.join(world.dir, 'tiny.gguf'), await freePort()];
  const script = path.join(ROOT, 'tests/cases/chat/make_tiny_gguf.py');
  const made = await world.spawn('python3', [script, file, '--tool', 'agent_read_file', '--args', '{"path": "notes.txt"}']).result();
  assert.equal(made.code, 0, made.stderr);

  const flags = `-a tiny --host 127.0.0.1 --port ${port} -c ${context} -np 1 -t 1 --jinja --offline --no-webui`;
  const server = world.spawn(SERVER, ['-m', file, ...flags.split(' ')]);
  const url = `http://127.0.0.1:${port}`;
  await until(() => fetch(`${url}/health`).then(({ ok }) => ok, () => false), () => `llama-server:\n${server.stderr}`);

  world.file('home/app/notes.txt', 'Buy milk.\n');
  await world.hub();
  await world.agent('app', { args: ['--model-url', `${url}/v1`] });
  return new ChatClient(world, 'app');
}

test('llama-server: a turn thinks and calls a tool, and the second request comes from the cache', { skip }, async (t) => {
  const chat = await start(t, 32768);
  const { chat_id: id, reply } = await chat.say('@think @tool');
  assert.equal(reply, 'Hello from the tiny model.');
  assert.match((await chat.event(id, 'assistant')).thinking, /Let me ponder this/);
  assert.equal((await chat.event(id, 'tool_result')).output, 'Buy milk.');

  await chat.say('Thanks', { chat_id: id });
  const [first, second, third] = await chat.events(id, 'meter');
  t.diagnostic(`${second.cached_tokens} tokens reused; the first request had ${first.prompt_tokens}`);
  assert.equal(first.limit, 32768);
  assert.ok(second.cached_tokens >= 0.9 * first.prompt_tokens);
  assert.ok(third.cached_tokens >= 0.9 * second.prompt_tokens);
});

test('llama-server: an overflow is told with the way out', { skip }, async (t) => {
  const chat = await start(t, 4096);
  const { status, body } = await chat.send('Hi');
  assert.deepEqual([status, body.code], [422, 'model_failed']);
  assert.match(body.error, /does not fit.*larger context/);
});
