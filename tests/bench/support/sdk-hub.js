// Usage: sdk-hub.js PORT LOG. A hub of the same job on the official TypeScript SDK, to compare with.
// It is given the cheaper choice wherever there is one: a lasting session, plain JSON replies,
// node:http with kept connections, four regexes for a policy, and a file for an audit log.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

const RULES = [[/^(sudo|su|doas)\b/, 'deny'], [/^rm .*\//, 'deny'], [/[;&|`$]/, 'deny'], [/^(git (status|log|diff)|ls|cat)\b/, 'allow']];
const log = fs.openSync(process.argv[3], 'a');
const agent = new http.Agent({ keepAlive: true });
const workspaces = new Map();
const sessions = new Map();

function readJson(stream) {
  const parts = [];
  return new Promise((resolve, reject) => {
    stream.on('data', (part) => parts.push(part)).on('end', () => resolve(JSON.parse(Buffer.concat(parts)))).on('error', reject);
  });
}

function record(entry) {
  fs.writeSync(log, `${JSON.stringify({ time: Date.now(), ...entry })}\n`);
}

async function terminalExec({ workspace, ...args }, { requestId: id }) {
  const verdict = RULES.find(([pattern]) => pattern.test(args.command))?.[1] ?? 'deny';
  record({ id, workspace, args, verdict });
  if (verdict !== 'allow') throw new Error('denied');
  const response = await new Promise((resolve, reject) => {
    const request = http.request(`${workspaces.get(workspace)}/execute`, { method: 'POST', agent }, resolve);
    request.on('error', reject).end(JSON.stringify({ tool: 'terminal_exec', arguments: args }));
  });
  const { result } = await readJson(response);
  record({ id, outcome: 'done' });
  return { content: [{ type: 'text', text: JSON.stringify(result) }] };
}

async function newSession() {
  const server = new McpServer({ name: 'sdk-hub', version: '1' });
  const inputSchema = { workspace: z.string(), terminal_id: z.string(), command: z.string(), wait: z.number().optional() };
  server.registerTool('terminal_exec', { inputSchema }, terminalExec);
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    enableJsonResponse: true,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await server.connect(transport);
  return transport;
}

http
  .createServer(async (request, response) => {
    const body = await readJson(request).catch(() => undefined);
    if (request.url === '/api/register') {
      workspaces.set(body.workspace, body.extension_url);
      response.end();
    } else if (body !== undefined) {
      const transport = sessions.get(request.headers['mcp-session-id']) ?? (await newSession());
      await transport.handleRequest(request, response, body);
    }
  })
  .listen(Number(process.argv[2]), '127.0.0.1', () => console.log('listening'));
