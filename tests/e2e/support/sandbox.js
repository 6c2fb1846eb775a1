// A hub that allows everything and one agent, so that only the sandbox stands in a command's way.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ALLOW_ALL, BUILD, PROGRAM, ROOT, newWorld } from './world.js';

const ASK_KERNEL = 'import ctypes; print(max(0, ctypes.CDLL(None).syscall(444, None, 0, 1)))';

export const LANDLOCK_ABI = Number(execFileSync('python3', ['-c', ASK_KERNEL]));
export const CAN_MOUNT = [['-m'], ['-Urm']].some((flags) => spawnSync('unshare', [...flags, 'true']).status === 0);
// Tests skip on the kernel's word, never on what the product says or does, or they could not fail.
export const NEEDS_ANY_LANDLOCK = { skip: LANDLOCK_ABI === 0 && 'this kernel has no Landlock' };
export const NEEDS_LANDLOCK = { skip: LANDLOCK_ABI < 3 && 'needs Landlock of Linux 6.2 or later' };

/** A world whose home folder lies inside the temporary folder, if `inTemporary`. */
export async function sandboxWorld(t, { inTemporary = false } = {}) {
  const world = await newWorld(t);
  if (inTemporary) world.env.TMPDIR = world.dir;
  world.file('home/.gitconfig', '[user]\nname = T\nemail = t@example.com\n[protocol "file"]\nallow = always\n');
  return world;
}

/** Runs a shell line outside any sandbox. */
export function shell(world, line) {
  return execFileSync('bash', ['-ec', line], { cwd: world.home, env: world.env, encoding: 'utf8', stdio: 'pipe' });
}

export async function startHub(world, policy = world.file('policy.yaml', ALLOW_ALL)) {
  const hub = world.start(['hub', '--port', String(world.port), '--policy', policy]);
  await hub.says(/listening on/);
  return Object.assign(hub, { policy });
}

/** Starts signalbox on a system that lacks `call`, which refuse-call.c lists. */
export function startWithout(world, call, args, options) {
  return world.spawn(launcher(), [call, PROGRAM, ...args], options);
}

/** The path of refuse-call, which is compiled once for each user and build. */
function launcher() {
  const source = path.join(ROOT, 'tests/e2e/support/refuse-call.c');
  const program = path.join(BUILD, 'scratch', `refuse-call-${process.getuid()}`);
  if (!(fs.statSync(program, { throwIfNoEntry: false })?.mtimeMs > fs.statSync(source).mtimeMs)) {
    fs.mkdirSync(path.dirname(program), { recursive: true });
    execFileSync('cc', ['-o', `${program}.${process.pid}`, source, '-lseccomp']);
    fs.renameSync(`${program}.${process.pid}`, program);
  }
  return program;
}

let agentCount = 0;

/** An agent, with `run` for a command's result, `succeeds` for its output, and `fails`. */
export async function serve(world, root, { without, args = [], env } = {}) {
  const name = `ws${++agentCount}`;
  const words = ['agent', root, '--name', name, ...args];
  const agent = without ? startWithout(world, without, words, { env }) : world.start(words, { env });
  await agent.says(/serving /);
  const run = (command, more) => world.tool(name, 'agent_execute_command', { command, ...more });
  return Object.assign(agent, {
    name,
    root,
    run,
    async succeeds(command) {
      const result = await run(command);
      assert.equal(result.exit_code, 0, `${command}: ${result.stderr}`);
      return result.stdout;
    },
    async fails(command, more) {
      const result = await run(command, more);
      assert.notEqual(result.exit_code, 0, `${command} succeeded: ${result.stdout}`);
      return result;
    },
  });
}
