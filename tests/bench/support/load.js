// wrk as the callers, and nginx as an agent that costs next to nothing or as a plain proxy.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { AS_OUR_AGENT } from '../../e2e/support/link.js';
import { cpuUs } from '../../e2e/support/usage.js';
import { freePort, until } from '../../e2e/support/world.js';
import { peerFile } from './peers.js';
import { median } from './report.js';

const END = 'the last line of output';
const LINE = 'src/módulo.c:120:\tif (strcmp(name, "a word") == 0 && length > limit) return -1;\n';

/** What the stand-in agents answer, in the shape of terminal_exec's result. */
const RESULTS = { small: END, large: LINE.repeat(65536 / Buffer.byteLength(LINE)) + END };

async function nginx(world, name, servers, port) {
  const prefix = world.folder(name);
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  const settings = `daemon off; master_process off; pid pid; events { worker_connections 1024; }
    http { ${folders.join(' ')} keepalive_requests 100000000; ${servers} }`;
  const server = world.spawn(peerFile('debian/usr/sbin/nginx'), ['-p', prefix, '-e', 'stderr', '-c', world.file(`${name}/conf`, settings)]);
  const url = `http://127.0.0.1:${port}`;
  await until(() => fetch(url, { method: 'HEAD' }).catch(() => false), () => `nginx: ${server.stderr}`);
  return { pid: server.pid, url };
}

/** An agent that answers every call with RESULTS[size]. Returns its URL. */
export async function standInAgent(world, size) {
  const port = await freePort();
  const result = { output: RESULTS[size], next_index: 1, running: false, state: 'idle', exit_code: 0, cwd: '/srv/app' };
  const folder = path.dirname(world.file(`${size}/execute`, JSON.stringify({ result })));
  // nginx serves a file only to GET, which its error page turns the request into.
  const server = `server { listen 127.0.0.1:${port}; access_log off; root ${folder}; open_file_cache max=4;
    default_type application/json; error_page 405 =200 /execute; }`;
  return (await nginx(world, size, server, port)).url;
}

export async function plainProxy(world, name, agentUrl) {
  const port = await freePort();
  const server = `upstream agent { server ${new URL(agentUrl).host}; keepalive 128; keepalive_requests 100000000; }
    server { listen 127.0.0.1:${port}; access_log access.log;
      location = /mcp { proxy_pass http://agent/execute; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffers 32 4k; } }`;
  return nginx(world, name, server, port);
}

/** Registers as our own agent does, so that the hub does all that it would for one. */
export async function register(world, workspace, agentUrl, url = world.url) {
  const record = { workspace, extension_url: agentUrl, root: `/srv/${workspace}`, home: '/home/user', ...AS_OUR_AGENT };
  const { status, body } = await world.http('POST', '/api/register', record, { url });
  assert.equal(status, 200, JSON.stringify(body));
}

/** Loads a server {pid, url, session?} with tools/call for some seconds. Every reply must be a success. */
export async function load(world, server, { workspace, connections, seconds = 1 }) {
  const libraries = peerFile('debian/usr/lib');
  const params = { name: 'terminal_exec', arguments: { workspace, terminal_id: 'term_1', command: 'git status --short', wait: 10 } };
  const env = {
    LD_LIBRARY_PATH: fs.readdirSync(libraries).map((folder) => path.join(libraries, folder)).join(':'),
    CALL: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'tools/call', params }),
    EXPECTED: END,
    SESSION: server.session ?? 'bench',
  };
  const args = ['-t1', `-c${connections}`, `-d${seconds}s`, '--timeout', '20s', '-s', path.join(import.meta.dirname, 'load.lua'), `${server.url}/mcp`];
  const before = cpuUs(server.pid);
  const { stdout, stderr } = await world.spawn(peerFile('debian/usr/bin/wrk'), args, { env }).result();
  const used = cpuUs(server.pid) - before;
  const [good, bad, p50, p99, max] = stdout.match(/^result (.*)/m)?.[1].split(' ').map(Number) ?? [];
  assert.ok(good > 0 && bad === 0, `not every reply was a success:\n${stdout}${stderr}`);
  return { calls: good, perSecond: good / seconds, cpuUs: used / good, p50Ms: p50 / 1000, p99Ms: p99 / 1000, maxMs: max / 1000 };
}

/** Runs each job in turn, forwards and then backwards, and gives the median of each of its figures. */
export async function interleave(rounds, jobs) {
  const runs = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const order = round % 2 === 0 ? Object.keys(jobs) : Object.keys(jobs).reverse();
    for (const name of order) runs[name].push(await jobs[name]());
  }
  const medians = (list) => Object.fromEntries(Object.keys(list[0]).map((key) => [key, median(list.map((run) => run[key]))]));
  return Object.fromEntries(Object.entries(runs).map(([name, list]) => [name, medians(list)]));
}
