// One test's surroundings: a scratch HOME, a free port, and the real program started in them.
// Whatever a world starts is stopped when the test ends, and a sanitizer report fails the test.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
export const BUILD = path.resolve(process.env.SIGNALBOX_BUILD ?? path.join(ROOT, 'build'));
export const PROGRAM = path.join(BUILD, 'signalbox');
// Not in a temporary folder, which the sandbox lets commands write.
const SCRATCH = /^(\/var)?\/tmp\//.test(BUILD) ? path.join(os.homedir(), '.cache/signalbox/scratch') : path.join(BUILD, 'scratch');
export const ALLOW_ALL = "rules:\n  - match: {tool: '.*'}\n    action: allow\n";

const SANITIZER_REPORT = /(Address|Leak|UndefinedBehavior)Sanitizer|runtime error:/;

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(probe, what = String(probe), timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    assert.ok(Date.now() < deadline, `gave up waiting for ${typeof what === 'function' ? what() : what}`);
    await pause(10);
  }
}

/** A free port below the ephemeral range, which no outgoing connection can take meanwhile. */
export async function freePort() {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 22_000);
    if (port === 10_080) continue; // fetch() refuses it
    const server = net.createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch {
      continue;
    }
    await new Promise((resolve) => server.close(resolve));
    return port;
  }
}

/** Its files stay open until its last thread has gone, which can be later than its first. */
export function isAlive(pid) {
  try {
    return fs.readdirSync(`/proc/${pid}/task`).length > 1 || !/^\d+ \(.*\) Z/s.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** An empty repository around the worlds keeps their git commands from the checkout's own, and its remotes. */
function makeScratch() {
  if (fs.existsSync(path.join(SCRATCH, '.git'))) return;
  fs.mkdirSync(SCRATCH, { recursive: true });
  const draft = fs.mkdtempSync(path.join(SCRATCH, 'git'));
  execFileSync('git', ['init', '-q', '--template=', draft]);
  try {
    fs.renameSync(path.join(draft, '.git'), path.join(SCRATCH, '.git'));
  } catch (error) {
    if (error.code !== 'ENOTEMPTY') throw error; // another test was first
  }
  fs.rmSync(draft, { recursive: true });
}

/** A child process whose output is collected. */
class Process {
  stdout = '';
  stderr = '';

  constructor(command, args, { input, ...options }) {
    this.child = spawn(command, args, options);
    this.pid = this.child.pid;
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.stdin.on('error', () => {});
    if (input !== null) this.child.stdin.end(input);
    this.exited = once(this.child, 'exit');
    this.closed = once(this.child, 'close');
  }

  /** Waits until stdout or stderr matches. */
  async says(pattern) {
    const output = () => this.stdout + this.stderr;
    return until(() => output().match(pattern), () => `${pattern} in:\n${output()}`);
  }

  async result() {
    const [code, signal] = await this.closed;
    return { code, signal, stdout: this.stdout, stderr: this.stderr };
  }

  /** Resolves to the exit code, or null if the signal ended it. */
  async stop(signal = 'SIGTERM') {
    this.child.kill(signal);
    const lastResort = setTimeout(() => this.child.kill('SIGKILL'), 20_000);
    const [code] = await this.exited;
    clearTimeout(lastResort);
    return code;
  }
}

class World {
  #processes = [];

  constructor(port) {
    makeScratch();
    this.dir = fs.realpathSync(fs.mkdtempSync(path.join(SCRATCH, 'w')));
    this.home = this.folder('home');
    this.state = path.join(this.home, '.local/state/signalbox');
    this.port = port;
    this.url = `http://127.0.0.1:${port}`;
    this.env = {
      PATH: process.env.PATH,
      HOME: this.home,
      TMPDIR: this.folder('tmp'),
      LANG: 'C.UTF-8',
      SIGNALBOX_HUB: this.url,
    };
  }

  /** Makes a folder, or a file, in the world and returns its absolute path. */
  folder(name) {
    const target = path.resolve(this.dir, name);
    fs.mkdirSync(target, { recursive: true });
    return target;
  }

  file(name, contents, options) {
    const target = path.resolve(this.dir, name);
    this.folder(path.dirname(target));
    fs.writeFileSync(target, contents, options);
    return target;
  }

  /** Starts any program. Options: env, cwd, uid, and input (null leaves stdin open). */
  spawn(command, args, { env, ...options } = {}) {
    const started = new Process(command, args, { cwd: this.dir, env: { ...this.env, ...env }, ...options });
    this.#processes.push(started);
    return started;
  }

  /** Starts signalbox; `cli` also waits for its {code, stdout, stderr}. */
  start(args, options) {
    return this.spawn(PROGRAM, args, options);
  }

  cli(args, options) {
    return this.start(args, options).result();
  }

  /** Starts the hub. `policy` is a file's text; without it the built-in policy applies. */
  async hub({ policy, args = [], env } = {}) {
    const policyArgs = policy === undefined ? [] : ['--policy', this.file('policy.yaml', policy)];
    const hub = this.start(['hub', '--port', String(this.port), ...policyArgs, ...args], { env });
    await hub.says(/listening on/);
    return hub;
  }

  /** Starts an agent on the folder home/NAME, which becomes the result's `root`. */
  async agent(name, { args = [], env, root = this.folder(`home/${name}`) } = {}) {
    const agent = this.start(['agent', root, ...args], { env });
    await agent.says(/serving /);
    return Object.assign(agent, { root });
  }

  get operatorToken() {
    return fs.readFileSync(path.join(this.state, 'operator.token'), 'utf8').trim();
  }

  /** One request, as a caller: {status, headers, body}. A string body is sent as it is. */
  async http(method, route, body, { token, headers, signal, url = this.url } = {}) {
    const response = await fetch(url + route, {
      method,
      signal,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  operator(method, route, body) {
    return this.http(method, route, body, { token: this.operatorToken });
  }

  /** Calls a tool over /api. `tool` also demands success, and returns the result alone. */
  call(workspace, tool, args = {}, options) {
    return this.http('POST', `/api/workspaces/${encodeURIComponent(workspace)}/tools/${tool}`, args, options);
  }

  async tool(workspace, tool, args, options) {
    const { status, body } = await this.call(workspace, tool, args, options);
    assert.equal(status, 200, `${tool}: ${JSON.stringify(body)}`);
    return body.result;
  }

  async approvals() {
    return (await this.operator('GET', '/api/approvals')).body.approvals;
  }

  /** Waits for a pending approval, and returns the oldest. */
  approval() {
    return until(async () => (await this.approvals())[0], 'a pending approval');
  }

  /** Waits for a pending approval, answers it, and returns it. */
  async answer(decision, extra) {
    const approval = await this.approval();
    const { status, body } = await this.operator('POST', `/api/approvals/${approval.id}`, { decision, ...extra });
    assert.equal(status, 200, JSON.stringify(body));
    return approval;
  }

  async audit(query = '') {
    return (await this.operator('GET', `/api/audit?${query}`)).body.entries;
  }

  async close() {
    for (const started of this.#processes.toReversed()) await started.stop();
    fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
    for (const { child, stdout, stderr } of this.#processes) {
      child.stdout.destroy();
      child.stderr.destroy();
      assert.doesNotMatch(stdout + stderr, SANITIZER_REPORT);
      assert.ok(!['SIGSEGV', 'SIGABRT', 'SIGBUS'].includes(child.signalCode), `crashed: ${stderr}`);
    }
  }
}

/** A world that is closed when the test `t` ends. Without `t`, close it yourself. */
export async function newWorld(t) {
  const world = new World(await freePort());
  t?.after(() =>
    world.close().catch((error) => {
      // A hook that throws skips the later ones, whose servers would keep this file running.
      setTimeout(() => process.exit(1), 60_000).unref();
      throw error;
    }),
  );
  return world;
}
