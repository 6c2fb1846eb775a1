// An MCP server on stdio with the faults that real ones have. Usage: odd-server.js [FAULT…]
// If $LOG is set, it appends its process id there, and then each message that it gets.
import fs from 'node:fs';
import readline from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';

const has = (fault) => process.argv.includes(fault);
const log = (entry) => process.env.LOG && fs.appendFileSync(process.env.LOG, `${JSON.stringify(entry)}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const text = (value) => ({ content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }] });
const answers = new Map();

function ask(method) {
  send({ id: method, method });
  return new Promise((resolve) => answers.set(method, resolve));
}

const tools = {
  echo: (args) => text(args),
  verbatim: ({ result }) => result,
  surroundings: () => text({ env: process.env, cwd: process.cwd(), args: process.argv.slice(2) }),
  big: ({ bytes }) => text('x'.repeat(bytes)),
  hang: () => new Promise(() => {}),
  die() {
    console.error(`out of cheese ${process.env.KEY ?? ''}`);
    process.exit(7);
  },
  async slow({ steps, stepMs }, progressToken) {
    for (let progress = 1; progress <= steps; progress++) {
      await pause(stepMs);
      send({ method: 'notifications/progress', params: { progressToken, progress, total: steps } });
    }
    return text('finished');
  },
  async curious() {
    return text({ ping: (await ask('ping')).result, sampling: (await ask('sampling/createMessage')).error.code });
  },
  grow() {
    tools.grown = () => text('new');
    send({ method: 'notifications/tools/list_changed' });
    return text('done');
  },
  write({ path }) {
    try {
      fs.writeFileSync(path, '');
      return text('written');
    } catch (error) {
      return text(error.code);
    }
  },
};

function listTools({ cursor = '0' } = {}) {
  const all = Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object', properties: { path: { type: 'string' } } } }));
  if (has('bad-schema')) all.unshift({ name: 'crooked', inputSchema: { type: 'string' } });
  const end = Number(cursor) + 2;
  if (has('endless')) return { tools: [], nextCursor: 'again' };
  return { tools: all.slice(Number(cursor), end), ...(end < all.length && { nextCursor: String(end) }) };
}

const methods = {
  initialize: () => ({ protocolVersion: '2024-11-05', capabilities: { tools: {} }, serverInfo: { name: 'odd', version: '1' } }),
  'tools/list': listTools,
  'tools/call': (params) => tools[params.name](params.arguments, params._meta?.progressToken),
};

async function take(message) {
  const { id, method, params } = message;
  log(message);
  if (method === undefined) answers.get(id)(message);
  else if (id === undefined || has('silent')) return;
  else if (method in methods) send({ id, result: await methods[method](params) });
  else if (has('exits-on-unknown')) process.exit(1);
  else if (!has('ignores-unknown')) send({ id, error: { code: -32601, message: 'unknown method' } });
}

log({ pid: process.pid });
if (has('banner')) console.log('Welcome to odd-server');
readline.createInterface({ input: process.stdin }).on('line', (line) => take(JSON.parse(line)));
