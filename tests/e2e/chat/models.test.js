import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { asLmStudio, KEYS, lmsProgram } from '../support/lm-studio.js';
import { calls, ChatClient, latch, newChatWorld, newModel } from '../support/model.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const { qwen, oss, gemma } = KEYS;

async function studioWorld(t, { old, ...options } = {}) {
  const made = await newChatWorld(t, options);
  made.model.otherwise = 'ok';
  return { ...made, studio: asLmStudio(made.model, { old }), operator: made.chat.as(made.world.operatorToken) };
}

async function succeeds(request) {
  const { status, body } = await request;
  assert.equal(status, 200, JSON.stringify(body));
  return body;
}

async function fails(request, status, pattern) {
  const answer = await request;
  assert.equal(answer.status, status, JSON.stringify(answer.body));
  assert.match(answer.body.error, pattern);
}

function filesHolding(folder, text) {
  return fs.readdirSync(folder, { recursive: true }).filter((name) => {
    const file = path.join(folder, name);
    return fs.statSync(file).isFile() && fs.readFileSync(file).includes(text);
  });
}

test('lists what LM Studio tells of each chat model', async (t) => {
  const { chat, studio } = await studioWorld(t);
  studio.load(oss, 8192);
  const list = await succeeds(chat.http('GET', 'models'));
  assert.deepEqual([list.server, list.online, list.default], ['default', true, oss]);
  assert.deepEqual(list.models.map(({ id, loaded, efforts }) => [id, loaded, efforts]), [
    [qwen, false, ['auto', 'off', 'on']],
    [oss, true, ['auto', 'low', 'medium', 'high']],
    [gemma, false, []],
  ]);
  const { reply } = await chat.say('/model');
  assert.match(reply, /● `openai\/gpt-oss-20b` · 8192 tokens of 131072 · openai · mlx · MXFP4 · \*\*this chat's/);
  assert.match(reply, /○ `gemma-small` · up to 16384 tokens · google · gguf · Q8_0\n/);
});

test('a model that is ejected for a reload is still the default', async (t) => {
  const { chat, studio, model } = await studioWorld(t);
  studio.load(oss);
  studio.loadsAfter = latch();
  const begun = [await chat.begin('one')];
  await until(() => studio.changes.length === 2);
  const probes = model.log.length;
  begun.push(await chat.begin('two'));
  await until(() => model.log.length > probes);
  assert.equal((await chat.http('GET', 'models')).body.default, oss);
  studio.loadsAfter.open();
  for (const message of begun) assert.equal((await chat.done(message)).reply, 'ok');
  assert.deepEqual(studio.changes, [`unload ${oss}`, `load ${oss} 32768`]);
});

test('a model with too little context is reloaded once, however many chats want it', async (t) => {
  const { chat, studio, model } = await studioWorld(t);
  studio.load(oss);
  studio.load(oss);
  studio.loadsAfter = latch();
  const begun = await Promise.all([chat.begin('one'), chat.begin('two')]);
  await until(() => studio.changes.length === 3);
  begun.push(await chat.begin('three', { model: oss }));
  studio.loadsAfter.open();
  for (const message of begun) assert.equal((await chat.done(message)).reply, 'ok');
  assert.deepEqual(studio.changes, [`unload ${oss}`, `unload ${oss}:2`, `load ${oss} 32768`]);
  assert.deepEqual(model.requests.map((request) => request.model), [oss, oss, oss]);
  assert.equal((await chat.state(begun[0].chat_id)).meter.limit, 32768);

  await chat.say('four', { model: `lmstudio/${gemma}` });
  assert.equal(studio.changes.at(-1), `load ${gemma} 16384`, 'no more than the model takes');
});

test('the instance with the most room is the one that is asked', async (t) => {
  const { chat, studio, model } = await studioWorld(t);
  studio.load(qwen);
  studio.load(qwen, 65536);
  await chat.say('hello');
  assert.deepEqual([model.requests[0].model, studio.changes], [`${qwen}:2`, []]);
});

test('a reload that does not fit puts the model back, and is not tried again', async (t) => {
  const { chat, studio } = await studioWorld(t, { agentArgs: ['--min-context', '20000'] });
  studio.load(qwen, 8192);
  studio.room = 10000;
  const { chat_id: id } = await chat.say('one');
  await chat.say('two');
  assert.deepEqual(studio.changes, [`unload ${qwen}`, `load ${qwen} 20000`, `load ${qwen} 8192`]);
  assert.equal((await chat.state(id)).meter.limit, 8192);
  await fails(chat.send('three', { model: oss }), 422, /Not enough memory.*--min-context/);
});

test('the settings choose the model and the effort, and can leave the context alone', async (t) => {
  const agentArgs = ['--ensure-context', 'off', '--model', oss, '--default-effort', 'high'];
  const { world, chat, studio, model } = await studioWorld(t, { agentArgs });
  studio.load(qwen);
  studio.load(oss, 8192);
  await chat.say('hello');
  assert.deepEqual([model.requests[0].model, model.requests[0].reasoning_effort, studio.changes], [oss, 'high', []]);

  const { code, stderr } = await world.cli(['agent', world.folder('other'), '--model-url', model.url, '--gpu-offload', '2']);
  assert.equal(code, 1);
  assert.match(stderr, /max, off or a share from 0 to 1/);
});

test('only the operator loads and ejects, and a context that was asked for stays', async (t) => {
  const { chat, operator, studio } = await studioWorld(t);
  for (const route of ['models/load', 'models/eject', 'model-servers']) {
    assert.ok([401, 403].includes((await chat.http('POST', route, { model: qwen, name: 'x', operator: true })).status));
  }
  await fails(chat.send(`/model load ${qwen}`), 403, /only the operator/);
  await fails(operator.http('POST', 'models/load', { model: 'absent' }), 404, /no model "absent"/);
  await fails(operator.http('POST', 'models/load', { model: gemma, context_length: 99999 }), 400, /at most 16384/);
  await fails(operator.http('POST', 'models/load', { model: gemma, context_length: '9' }), 400, /whole number/);

  await succeeds(operator.http('POST', 'models/load', { model: qwen, context_length: 8192 }));
  assert.equal((await succeeds(chat.http('GET', 'models'))).models[0].context_length, 8192);
  await chat.say('hello');
  await succeeds(operator.http('POST', 'models/eject', { model: qwen }));
  await operator.say(`/model load ${oss}`);
  await operator.say(`/model eject ${oss}`);
  assert.deepEqual(studio.changes, [`load ${qwen} 8192`, `unload ${qwen}`, `load ${oss} 32768`, `unload ${oss}`]);
});

test('an older LM Studio is reloaded through lms, but never through one from the workspace', async (t) => {
  const world = await newWorld(t);
  const model = await newModel(t);
  const studio = asLmStudio(model, { old: true });
  const log = world.file('lms.log', '');
  const planted = world.file('home/app/bin/lms', lmsProgram(log), { mode: 0o755 });
  model.otherwise = 'ok';
  studio.load(qwen, 8192);
  await world.hub({ policy: ALLOW_ALL });
  await world.agent('app', { args: ['--model-url', model.url, '--gpu-offload', '0.5'], env: { PATH: path.dirname(planted) } });
  const chat = new ChatClient(world, 'app', world.operatorToken);

  await chat.say('one');
  await fails(chat.http('POST', 'models/eject', { model: qwen }), 422, /only through `lms`/);
  assert.deepEqual(studio.changes, []);

  world.file('home/.lmstudio/bin/package.json', '{}'); // or node would read the stand-in by ours
  world.file('home/.lmstudio/bin/lms', lmsProgram(log), { mode: 0o755 });
  const { chat_id: id } = await chat.say('two');
  assert.deepEqual(fs.readFileSync(log, 'utf8').trim().split('\n'), [
    `unload ${qwen} --port ${model.port}`,
    `load ${qwen} --context-length 32768 --gpu 0.5 --yes --port ${model.port}`,
  ]);
  assert.equal((await chat.state(id)).meter.limit, 32768);
});

test('/model chooses a model, and /effort offers only its levels', async (t) => {
  const { chat, operator, model } = await studioWorld(t);
  const { chat_id: id } = await chat.say('/model QWEN3');
  const say = (text) => chat.send(text, { chat_id: id });
  const sent = async (client, fields) => {
    await client.say('hello', fields);
    return [model.requests.at(-1).model, model.requests.at(-1).reasoning_effort];
  };
  await fails(say('/model absent'), 404, /does not name one model/);
  assert.match((await succeeds(say('/effort'))).reply, /is auto; .* takes auto, off, on\./);
  await fails(say('/effort high'), 400, /takes auto, off, on$/);
  await succeeds(say('/effort Off'));
  assert.deepEqual(await sent(chat, { chat_id: id }), [qwen, 'none']);
  assert.deepEqual(await sent(chat, { model: qwen }), [qwen, undefined], "a caller's choice is for its chat alone");

  await succeeds(say('/model gemma'));
  await fails(say('/effort on'), 400, /no levels/);
  assert.deepEqual(await sent(chat, { chat_id: id, effort: 'high' }), [gemma, undefined]);

  await operator.say('/effort low', { model: oss });
  assert.deepEqual(await sent(chat, { model: oss }), [oss, 'low']);
  assert.deepEqual(await sent(chat, { model: qwen }), [qwen, undefined]);
});

test('each server gets its own key, which nothing gives back', async (t) => {
  const { world, chat, model: first, agent } = await newChatWorld(t);
  const operator = chat.as(world.operatorToken);
  const [second, third] = [await newModel(t, { key: 'secret-two' }), await newModel(t)];
  const set = (fields) => operator.http('POST', 'model-servers', { name: 'big box', ...fields });
  const keysSeen = (server) => [...new Set(server.log.map(({ headers }) => headers.authorization))];
  [first.otherwise, second.otherwise, third.otherwise] = ['first', 'second', 'third'];

  await succeeds(set({ url: second.url.replace('/v1', '/'), key: 'wrong', active: true }));
  await fails(chat.send('hello'), 422, /another API key/);
  await succeeds(set({ key: 'secret-two' }));
  assert.deepEqual((await succeeds(operator.http('GET', 'model-servers'))).servers, [
    { name: 'default', url: first.url, has_key: false, active: false },
    { name: 'big box', url: second.url, has_key: true, active: true },
  ]);
  assert.deepEqual(filesHolding(world.state, 'secret-two'), ['model-servers.json']);
  assert.equal(fs.statSync(path.join(world.state, 'model-servers.json')).mode & 0o777, 0o600);

  await agent.stop();
  await world.agent('app', { args: ['--model-url', first.url] });
  assert.equal((await chat.say('hello')).reply, 'second');
  await succeeds(set({ url: third.url }));
  assert.equal((await chat.say('hello')).reply, 'third');
  assert.deepEqual(filesHolding(world.state, 'secret-two'), []);
  await succeeds(operator.http('DELETE', 'model-servers/big%20box'));
  assert.equal((await chat.say('hello')).reply, 'first');
  assert.deepEqual([keysSeen(first), keysSeen(third)], [[undefined], [undefined]]);

  await fails(set({}), 404, /add it with its URL/);
  await fails(set({ url: 'http://me:pass@127.0.0.1:9/v1' }), 400, /no password/);
  await fails(set({ url: first.url, key: 'a\r\nX-Other: 1' }), 400, /no blanks/);
  await fails(set({ name: 'default', url: third.url }), 400, /comes from --model-url/);
  await fails(operator.http('DELETE', 'model-servers/default'), 400, /cannot be removed/);
});

test('a key from the environment or for this run only reaches no file and no command', async (t) => {
  const world = await newWorld(t);
  const model = await newModel(t, { key: 'secret-env' });
  await world.hub({ policy: ALLOW_ALL });
  await world.agent('app', { args: ['--model-url', model.url], env: { SIGNALBOX_MODEL_KEY: 'secret-env' } });
  const chat = new ChatClient(world, 'app', world.operatorToken);

  model.script(calls('agent_execute_command', { command: 'env' }), 'done', 'again');
  await chat.say('show the environment');
  assert.match(model.lastText, /HOME=/);
  assert.doesNotMatch(model.lastText, /secret-/);

  model.key = 'secret-run';
  await succeeds(chat.http('POST', 'model-servers', { name: 'default', key: 'secret-run', store: false }));
  assert.equal((await chat.say('hello')).reply, 'again');
  assert.deepEqual(filesHolding(world.state, 'secret-'), []);
});

test('the health check is shared, runs only on demand, and tells busy from offline', async (t) => {
  const { chat, model } = await studioWorld(t);
  assert.deepEqual(model.log, []);
  await Promise.all([1, 2, 3].map(() => succeeds(chat.http('GET', 'models'))));
  const { next_check_s: wait } = await succeeds(chat.http('GET', 'models'));
  assert.equal(model.log.length, 1);
  assert.ok(wait > 5 && wait <= 30, `${wait}`);

  model.routes['GET /api/v1/models'] = () => latch();
  const busy = await succeeds(chat.http('GET', 'models?fresh=true'));
  assert.deepEqual([busy.online, busy.busy, busy.models.length], [true, true, 3]);

  await model.close();
  const offline = await succeeds(chat.http('GET', 'models?fresh=true'));
  assert.deepEqual([offline.online, offline.models], [false, []]);
  assert.ok(offline.next_check_s <= 5);
  assert.match(offline.error, /cannot reach.*start LM Studio/);
});

test('the next look after --health-check seconds asks the server again', async (t) => {
  const { chat, studio } = await studioWorld(t, { agentArgs: ['--health-check', '0.05'] });
  const isLoaded = async () => (await succeeds(chat.http('GET', 'models'))).models[0].loaded;
  assert.equal(await isLoaded(), false);
  studio.load(qwen);
  await until(isLoaded, 'the loaded model', 10_000);
});

test('another server is listed as far as it tells, and needs no list', async (t) => {
  const { world, chat, model } = await newChatWorld(t);
  const [listed] = (await succeeds(chat.http('GET', 'models'))).models;
  assert.deepEqual([listed.id, listed.context_length, listed.loaded, listed.efforts], ['scripted', 32768, null, []]);
  await fails(chat.as(world.operatorToken).http('POST', 'models/load', { model: 'scripted' }), 422, /not LM Studio/);

  model.routes = {};
  model.otherwise = 'ok';
  assert.equal((await chat.say('hello')).reply, 'ok');
  assert.equal((await chat.say('hello', { model: 'named' })).reply, 'ok');
});
