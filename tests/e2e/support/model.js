// A scripted OpenAI-compatible model server, and a workspace whose chat runs on it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { ALLOW_ALL, newWorld, until } from './world.js';

/** One event of a completion stream. */
export function chunk(delta, finish = null) {
  return `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`;
}

/** An answer that calls one tool. */
export function calls(name, args = {}) {
  return { calls: [{ name, args }] };
}

/** A promise with `open()`, for an answer's `after`. */
export function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return Object.assign(opened, { open });
}

function halves(text) {
  const characters = [...text];
  return [characters.splice(0, characters.length >> 1).join(''), characters.join('')];
}

class ModelServer {
  /** The bodies of the completion requests; each also has its size in `bytes`. */
  requests = [];
  /** Every request, as {method, path, headers}. */
  log = [];
  /** Handlers by "METHOD /path". Each gets the body and returns {status?, body}. */
  routes = { 'GET /v1/models': () => ({ body: { object: 'list', data: this.models } }) };
  /** The answer when the script has run out; without one, that is an error. */
  otherwise = undefined;
  #script = [];
  #callCount = 0;
  #server = http.createServer((request, response) => this.#serve(request, response));

  constructor({ context = 32768, key, models }) {
    this.key = key;
    this.models = models ?? [{ id: 'scripted', object: 'model', meta: { n_ctx: context } }];
  }

  /**
   * Queues answers. One is a string, a function of the request that gives an answer, or:
   *   {text, thinking, calls: [{name, args}], finish, usage}   streamed in pieces
   *   {status, body}                                           a plain reply
   *   {raw: [bytes…], cut}                                     as it is; `cut` drops the connection
   * A promise in `after` holds the answer back; one in `beforeEnd` holds back only its end.
   */
  script(...answers) {
    this.#script.push(...answers);
  }

  /** Waits for the nth completion request, counted from 1. */
  request(n) {
    return until(() => this.requests[n - 1], `request ${n} to the model`);
  }

  /** The text of the last message in the last request. */
  get lastText() {
    return this.requests.at(-1).messages.at(-1).content;
  }

  async listen(port = 0) {
    await once(this.#server.listen(port, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    this.url = `http://127.0.0.1:${this.port}/v1`;
  }

  async close() {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  async #serve(request, response) {
    const parts = [];
    request.on('data', (part) => parts.push(part));
    await new Promise((resolve) => request.on('end', resolve));
    const bytes = Buffer.concat(parts);
    const body = bytes.length > 0 ? JSON.parse(bytes) : undefined;
    const route = `${request.method} ${request.url}`;
    this.log.push({ method: request.method, path: request.url, headers: request.headers });

    let answer;
    if (this.key && request.headers.authorization !== `Bearer ${this.key}`) {
      answer = { status: 401, body: { error: { message: 'Invalid API Key', type: 'authentication_error' } } };
    } else if (this.routes[route]) {
      answer = { status: 200, ...(await this.routes[route](body)) };
    } else if (route === 'POST /v1/chat/completions') {
      this.requests.push(Object.defineProperty(body, 'bytes', { value: bytes.length }));
      answer = this.#script.shift() ?? this.otherwise ?? { status: 500, body: { error: 'the script has run out' } };
      if (typeof answer === 'function') answer = await answer(body);
    } else {
      answer = { status: 404, body: { error: { message: 'File Not Found' } } };
    }
    await this.#send(response, typeof answer === 'string' ? { text: answer } : answer, bytes.length);
  }

  async #send(response, answer, requestBytes) {
    await answer.after;
    if (answer.status) {
      response.writeHead(answer.status, { 'content-type': 'application/json' });
      response.end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body));
      return;
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    for (const piece of answer.raw ?? this.#pieces(answer)) await new Promise((sent) => response.write(piece, sent));
    await answer.beforeEnd;
    if (answer.cut) {
      response.destroy();
    } else if (answer.raw) {
      response.end();
    } else {
      const usage = answer.usage ?? { prompt_tokens: requestBytes >> 2, completion_tokens: 10 };
      const finish = chunk({}, answer.finish ?? (answer.calls ? 'tool_calls' : 'stop'));
      response.end(`${finish}data: ${JSON.stringify({ choices: [], usage })}\n\ndata: [DONE]\n\n`);
    }
  }

  *#pieces({ thinking, text, calls: wanted = [] }) {
    yield chunk({ role: 'assistant', content: null });
    if (thinking) for (const half of halves(thinking)) yield chunk({ reasoning_content: half });
    if (text) for (const half of halves(text)) yield chunk({ content: half });
    for (const [index, { name, args }] of wanted.entries()) {
      const [first, second] = halves(typeof args === 'string' ? args : JSON.stringify(args));
      const id = `call_${++this.#callCount}`;
      yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: first } }] });
      yield chunk({ tool_calls: [{ index, function: { arguments: second } }] });
    }
  }
}

/** A model server that is closed when the test `t` ends. Options: context, key, models. */
export async function newModel(t, options = {}) {
  const model = new ModelServer(options);
  await model.listen();
  t?.after(() => model.close());
  return model;
}

/** The chat routes of one workspace. `token` is the caller's, if any. */
export class ChatClient {
  constructor(world, workspace, token) {
    Object.assign(this, { world, workspace, token });
  }

  as(token) {
    return new ChatClient(this.world, this.workspace, token);
  }

  /** A request to a route below the workspace: {status, body}. */
  http(method, route, body) {
    const url = `/api/workspaces/${encodeURIComponent(this.workspace)}/${route}`;
    return this.world.http(method, url, body, { token: this.token });
  }

  /** Sends a message: {status, body}. `say` demands success, and `begin` does not wait. */
  send(message, fields, options) {
    const body = { workspace: this.workspace, message, ...fields };
    return this.world.http('POST', '/api/chat', body, { token: this.token, ...options });
  }

  async say(message, fields) {
    const { status, body } = await this.send(message, fields);
    assert.equal(status, 200, JSON.stringify(body));
    return body;
  }

  async begin(message, fields) {
    const { status, body } = await this.send(message, { ...fields, wait: false });
    assert.equal(status, 202, JSON.stringify(body));
    return body;
  }

  async state(id) {
    return (await this.http('GET', `chats/${id}`)).body;
  }

  /** All of a chat's events, or those of one type. */
  async events(id, type) {
    const events = [];
    for (let page = { cursor: 0, more: true }; page.more; events.push(...page.events)) {
      page = (await this.http('GET', `chats/${id}/events?after=${page.cursor}`)).body;
    }
    return events.filter((event) => type === undefined || event.type === type);
  }

  /** Waits for an event of that type, and returns the first. */
  event(id, type) {
    return until(async () => (await this.events(id, type))[0], `a ${type} event`);
  }

  /** Waits for the `done` event of a message that `begin` sent. */
  done({ chat_id: id, message_id: message }) {
    const find = async () => (await this.events(id, 'done')).find((done) => done.messages.includes(message));
    return until(find, `the answer to ${message}`);
  }
}

/** A hub, and an agent for the workspace "app" on a scripted model: {world, model, hub, agent, chat}. */
export async function newChatWorld(t, { policy = ALLOW_ALL, hubArgs, agentArgs = [], files = {}, ...options } = {}) {
  const world = await newWorld(t);
  const model = await newModel(t, options);
  for (const [name, contents] of Object.entries(files)) world.file(`home/app/${name}`, contents);
  const hub = await world.hub({ policy: policy ?? undefined, args: hubArgs });
  const agent = await world.agent('app', { args: ['--model-url', model.url, ...agentArgs] });
  return { world, model, hub, agent, chat: new ChatClient(world, 'app') };
}
