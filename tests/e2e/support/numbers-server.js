// An MCP server that never reads a number, since JSON.parse would round it. Its tool `echo` returns
// the request's bytes as text, beside the JSON in NUMBERS. It serves stdio or, with PORT, HTTP at
// /FAMILY/FORM, where FAMILY is handshake or stateless, and FORM is json or stream.
import http from 'node:http';
import readline from 'node:readline';
import { text } from 'node:stream/consumers';

const { NUMBERS, PORT } = process.env;
const STATELESS = '2026-07-28';

/** The messages that answer one, with the response last. */
function answer(line, stateless) {
  const { method, params } = JSON.parse(line);
  const id = line.match(/"id":([^,}]+)/)?.[1];
  const respond = (member) => [`{"jsonrpc":"2.0","id":${id},${member}}`];
  const result = (members) => respond(`"result":{${stateless ? '"resultType":"complete",' : ''}${members}}`);

  if (id === undefined) return [];
  if (method === 'initialize' && !stateless) {
    return result('"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"numbers","version":"1"}');
  }
  if (method === 'server/discover' && stateless) return result(`"supportedVersions":["${STATELESS}"],"capabilities":{"tools":{}}`);
  if (method === 'tools/list') return result(`"tools":[{"name":"echo","inputSchema":{"type":"object","examples":[${NUMBERS}]}}]`);
  if (method !== 'tools/call') return respond('"error":{"code":-32601,"message":"no such method"}');

  const token = params._meta?.progressToken !== undefined && line.match(/"progressToken":([^,}]+)/)[1];
  const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":${token},"progress":19.99,"total":18446744073709551617}}`;
  const content = params.arguments.silent ? '[]' : `[{"type":"text","text":${JSON.stringify(line)}}]`;
  // Half a surrogate pair, so that the reply needs repair as well.
  return [...(token ? [progress] : []), ...result(`"content":${content},"structuredContent":${NUMBERS},"cut":"\\ud83d"`)];
}

async function serve(request, response) {
  const [, family, form] = request.url.split('/');
  if (request.method !== 'POST') return response.writeHead(405).end();
  const line = await text(request);
  if ((request.headers['mcp-protocol-version'] === STATELESS) !== (family === 'stateless')) return response.writeHead(400).end();
  const messages = answer(line, family === 'stateless');
  if (messages.length === 0) return response.writeHead(202).end();
  if (form === 'json') return response.writeHead(200, { 'content-type': 'application/json' }).end(messages.at(-1));
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(messages.map((message) => `data: ${message}\n\n`).join(''));
}

if (PORT) http.createServer(serve).listen(PORT, '127.0.0.1', () => console.log('listening'));
else for await (const line of readline.createInterface(process.stdin)) for (const message of answer(line, false)) console.log(message);
