// An MCP server on stdio that could cost its client dearly. Usage: unruly-server.js [restless]
// It appends its process id to $LOG, and then the method of each message that it gets.
import fs from 'node:fs';
import readline from 'node:readline';

const log = (entry) => fs.appendFileSync(process.env.LOG, `${JSON.stringify(entry)}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

const tools = {
  echo: (id) => send({ id, result: { content: [] } }),
  slow() {},
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  die: () => process.exit(7),
  crowd: (id) => process.stdout.write(`{"jsonrpc":"2.0","id":${id},"result":{"content":[${'{},'.repeat(1_100_000)}{}]}}\n`),
};

log({ pid: process.pid });
readline.createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  log({ method, at: performance.now() });
  if (method === 'initialize') {
    send({ id, result: { protocolVersion: '2025-11-25', capabilities: { tools: { listChanged: true } } } });
  } else if (method === 'tools/list') {
    send({ id, result: { tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })) } });
    if (process.argv.includes('restless')) send({ method: 'notifications/tools/list_changed' });
  } else if (method === 'tools/call') {
    tools[params.name](id);
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: 'unknown method' } });
  }
});
