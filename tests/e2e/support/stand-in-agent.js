// Speaks the agent's side of the link, to show what the hub sends and to ask as the proxy does.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { AS_OUR_AGENT } from './link.js';

/**
 * `executed` holds the calls that it ran. `facts` are its real ones, where they are not what the
 * hub assumes. A command with the word "slow" is answered by `finish()`.
 */
export async function standInAgent(t, world, name, { token = world.operatorToken, status } = {}) {
  const secret = name.padEnd(43, 's');
  const root = world.folder(`home/${name}`);
  const agent = { name, root, secret, facts: {}, executed: [], requests: 0, waiting: [] };
  const server = http.createServer(async (request, response) => {
    const reply = (code, body) => response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (request.method === 'GET') return reply(200, {});
    const message = await json(request);
    const wrong = Object.entries(agent.facts).filter(([fact, real]) => fact in (message.facts ?? {}) && message.facts[fact] !== real);
    agent.requests++;
    if (wrong.length > 0) return reply(409, { facts: Object.fromEntries(wrong) });
    if (request.url !== '/execute') return reply(200, {});
    agent.executed.push(message);
    if (/slow/.test(JSON.stringify(message.arguments))) await new Promise((resolve) => agent.waiting.push(resolve));
    return reply(200, { result: { success: true, exit_code: 0, stdout: 'ran\n', stderr: '' } });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const registration = { ...AS_OUR_AGENT, secret, workspace: name, extension_url: `http://127.0.0.1:${server.address().port}`, root, home: world.home, status };
  assert.equal((await world.http('POST', '/api/register', registration, { token })).status, 200);

  return Object.assign(agent, {
    finish: () => agent.waiting.splice(0).forEach((resolve) => resolve()),
    call: (command, more, options) => world.call(name, 'agent_execute_command', { command, ...more }, options),
    /** Runs a command, and returns the hub's message for it. */
    async run(command, more, options) {
      await world.tool(name, 'agent_execute_command', { command, ...more }, options);
      return agent.executed.findLast((message) => message.arguments.command === command);
    },
    /** Asks for a connection of the command that `message` started: {held, result} or {held, error, code}. */
    async connect(message, host, { signal, ...overrides } = {}) {
      const question = { workspace: name, secret, host, command: message.arguments.command, origin: message.origin, ...overrides };
      const { body } = await world.http('POST', '/api/connect', question, { token, signal });
      if (typeof body !== 'string') return { held: false, ...body };
      return { held: body.includes('event: held'), ...JSON.parse(body.match(/event: answer\ndata: (.*)/)[1]) };
    },
  });
}
