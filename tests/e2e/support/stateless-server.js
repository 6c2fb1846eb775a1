// The official SDK's server, speaking only the stateless revision: on stdio, or at $PORT.
import http from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';

import { McpServer, createMcpHandler, fromJsonSchema } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

function newServer() {
  const server = new McpServer({ name: 'stateless', version: '1' });
  const inputSchema = fromJsonSchema({ type: 'object', properties: { city: { type: 'string', 'x-mcp-header': 'City' } } });
  server.registerTool('greet', { inputSchema }, ({ city }) => ({ content: [{ type: 'text', text: `hello ${city}` }] }));
  server.registerTool('count', {}, async ({ mcpReq }) => {
    const progressToken = mcpReq._meta?.progressToken;
    if (progressToken !== undefined) await mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress: 1, total: 2 } });
    await pause(200); // Clients drop progress that arrives together with the result.
    return { content: [{ type: 'text', text: 'counted' }] };
  });
  return server;
}

if (process.env.PORT === undefined) {
  serveStdio(newServer, { legacy: 'reject' });
} else {
  const handler = createMcpHandler(newServer, { legacy: 'reject' });
  http
    .createServer(async (request, response) => {
      if (process.env.KEY && request.headers.authorization !== `Bearer ${process.env.KEY}`) return response.writeHead(401).end();
      const { method, headers } = request;
      const body = method === 'POST' ? Readable.toWeb(request) : undefined;
      const reply = await handler.fetch(new Request(`http://127.0.0.1${request.url}`, { method, headers, body, duplex: 'half' }));
      response.writeHead(reply.status, Object.fromEntries(reply.headers));
      if (reply.body === null) response.end();
      else Readable.fromWeb(reply.body).pipe(response);
    })
    .listen(Number(process.env.PORT), '127.0.0.1', () => console.log('listening'));
}
