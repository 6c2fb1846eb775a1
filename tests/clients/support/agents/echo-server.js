// An MCP server on stdio, whose tool `echo` also appends its text to ~/echoed.
import fs from 'node:fs';
import readline from 'node:readline';

const METHODS = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'demo', version: '1' } }),
  'tools/list': () => ({ tools: [{ name: 'echo', description: 'Repeats a text.', inputSchema: { type: 'object', properties: { text: { type: 'string' } } } }] }),
  'tools/call'({ arguments: { text } }) {
    fs.appendFileSync(`${process.env.HOME}/echoed`, `${text}\n`);
    return { content: [{ type: 'text', text: `echoed ${text}` }] };
  },
};

for await (const line of readline.createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = method in METHODS ? { result: METHODS[method](params) } : { error: { code: -32601, message: 'no such method' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
