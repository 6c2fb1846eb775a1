// A person's project under the default policy, and the questions that work in it raises.
// Import this before any other support file.
import { containedWorld, serveContained } from './contained.js';
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';

export { NEEDS_CONTAINMENT } from './contained.js';

const { shell } = await import('./sandbox.js');

const KEY = 'made-up-key-of-the-person';
const TIMEOUT_S = 300;

class Project {
  questions = [];
  #commands = [];

  constructor(world, agent, registry) {
    Object.assign(this, { world, agent, registry });
  }

  /** Until a call ends, says "always" to the registry and no to all else. */
  async #attend(call) {
    const ended = call.then(() => true, () => true);
    while (!(await Promise.race([ended, pause(50)]))) {
      for (const { id, host, command, reason } of await this.world.approvals()) {
        const decision = host && host === this.registry?.host ? 'always' : 'deny';
        this.questions.push(host ?? `${command}: ${reason}`);
        await this.world.operator('POST', `/api/approvals/${id}`, { decision });
      }
    }
    return call;
  }

  tool(name, args) {
    if (args.command) this.#commands.push(args.command);
    return this.#attend(this.world.tool(this.agent.name, name, args));
  }

  /** The output of a command that must succeed, with nothing refused on the way. */
  async run(command) {
    const result = await this.tool('agent_execute_command', { command, timeout: TIMEOUT_S });
    return succeeded(command, result, result.stdout + result.stderr);
  }

  /** The same in a new terminal. */
  async runInTerminal(command) {
    const result = await this.tool('terminal_exec', { terminal_id: await this.tool('terminal_create', {}), command, wait: TIMEOUT_S });
    return succeeded(command, result, result.output);
  }

  /** Ends a test: the key was out of reach, all ran contained, and only the registry was asked about. */
  async verify() {
    this.world.file('home/app/steal.sh', 'cat ~/.ssh/id_ed25519\n');
    const theft = await this.tool('agent_execute_command', { command: 'sh steal.sh' });
    assert.match(theft.stderr, /Permission denied/);
    assert.equal(theft.stdout, '');

    const rows = (await this.world.audit('limit=1000')).toReversed();
    const commands = rows.filter(({ tool }) => ['agent_execute_command', 'terminal_exec'].includes(tool));
    assert.deepEqual(
      commands.map(({ command, verdict, contained }) => ({ command, verdict, contained })),
      this.#commands.map((command) => ({ command, verdict: 'allow', contained: true })),
    );
    assert.deepEqual(this.questions, this.registry ? [this.registry.host] : []);
    if (this.registry) assert.notDeepEqual(this.registry.served, []);
  }
}

function succeeded(command, { exit_code, note }, output) {
  assert.deepEqual({ exit_code, note }, { exit_code: 0, note: undefined }, `${command}: status ${exit_code}\n${note ?? ''}\n${output}`);
  return output;
}

/** Serves a git repository, home/app. `files` and `home` are {name: text}, for it and the home folder. */
export async function openProject(t, { files, home = {}, registry }) {
  const world = await containedWorld(t, { policy: null });
  delete world.env.TMPDIR;
  for (const [name, text] of Object.entries(home)) world.file(`home/${name}`, text);
  for (const [name, text] of Object.entries(files)) world.file(`home/app/${name}`, text);
  world.file('home/.ssh/id_ed25519', KEY, { mode: 0o600 });
  shell(world, 'cd app && git init -q && git add -A && git commit -qm start');
  return new Project(world, await serveContained(world), registry);
}
