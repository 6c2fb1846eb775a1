// A model whose part a test plays, one tool call at a time, on any of the wires.
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { until } from '../../../e2e/support/world.js';
import { WIRES } from './wires.js';

const PATIENCE_MS = 120_000;

function send(response, events) {
  const frame = (event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.map(frame).join(''));
}

/** One conversation. It starts when a client, or its subagent, is given `prompt`. */
class Conversation {
  /** The declarations of the tools that the last request offered. */
  tools = [];
  /** Each {name, input, result} so far. */
  calls = [];
  /** Throws if no further request can come. */
  checkClient = () => {};
  #waiting;
  #finished = false;

  constructor(number) {
    this.number = number;
    this.prompt = `Follow script-${number}.`;
  }

  receive(wire, request, response) {
    if (this.#finished) return send(response, wire.say('Done.'));
    this.tools = request.tools;
    this.#waiting = { wire, request, response };
  }

  /** Waits for the client's next request. */
  turn() {
    return until(() => this.#waiting ?? this.checkClient(), `a request after ${JSON.stringify(this.calls.at(-1))}`, PATIENCE_MS);
  }

  /** Calls a tool, and gives the result as the model reads it. */
  async call(call) {
    const { wire, response } = await this.turn();
    const id = `call_${this.number}_${this.calls.length}`;
    const record = { ...call };
    this.calls.push(record);
    this.#waiting = undefined;
    send(response, wire.call({ id, ...call }));
    const { request } = await this.turn();
    return (record.result = request.results.findLast((result) => result.id?.endsWith(id))?.text);
  }

  /** Answers with a text, now and from now on. */
  finish() {
    this.#finished = true;
    if (this.#waiting) send(this.#waiting.response, this.#waiting.wire.say('Done.'));
    this.#waiting = undefined;
  }
}

/** Gives its `url`, and `conversation()` for a new one. */
export async function startModel(t) {
  const conversations = [];
  const server = http.createServer(async (incoming, response) => {
    const { pathname } = new URL(incoming.url, 'http://model');
    const wire = WIRES.find(({ route }) => route.test(pathname));
    const body = wire && (await json(incoming).catch(() => null));
    if (!body) return response.writeHead(404).end();
    // Gemini asks for a verdict on the conversation, as JSON.
    if (pathname.endsWith(':generateContent')) return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(wire.say('{}')[0]));
    const request = wire.read(body);
    // A subagent may be shown its parent's prompt too. Requests for a title offer no tools.
    const conversation = conversations.findLast(({ prompt }) => request.said.some((text) => text.includes(prompt)));
    if (conversation && request.tools.length > 0) conversation.receive(wire, request, response);
    else send(response, wire.say('Done.'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    conversation() {
      conversations.push(new Conversation(conversations.length));
      return conversations.at(-1);
    },
  };
}
