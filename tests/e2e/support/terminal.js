// A terminal in a world, as a caller and as the person at it use it.
import assert from 'node:assert/strict';
import { ALLOW_ALL, newWorld, until } from './world.js';

class Terminal {
  constructor(world, id) {
    this.world = world;
    this.id = id;
    this.route = `/api/workspaces/app/terminals/${id}`;
  }

  /** `call` gives {status, body}; the others demand success. */
  call(tool, args) {
    return this.world.call('app', `terminal_${tool}`, { terminal_id: this.id, ...args });
  }

  tool(tool, args) {
    return this.world.tool('app', `terminal_${tool}`, { terminal_id: this.id, ...args });
  }

  run(command, args) {
    return this.tool('exec', { command, wait: 30, ...args });
  }

  /** The output of a command that must succeed. */
  async output(command) {
    const result = await this.run(command);
    assert.equal(result.exit_code, 0, JSON.stringify(result));
    return result.output;
  }

  async start(command) {
    assert.equal(await this.tool('exec', { command }), 'Executed');
  }

  read(args) {
    return this.tool('read', args);
  }

  /** Waits for a state, and returns the reply that shows it. */
  reaches(state) {
    let last;
    const probe = async () => (last = await this.read()).state === state && last;
    return until(probe, () => `${state}, after ${JSON.stringify(last)}`);
  }

  /** The person's keystrokes. */
  async type(text) {
    const { status, body } = await this.world.operator('POST', `${this.route}/input`, {
      data: Buffer.from(text).toString('base64'),
    });
    assert.equal(status, 200, JSON.stringify(body));
  }

  async bytes() {
    const { body } = await this.world.operator('GET', `${this.route}/output?since=0`);
    return Buffer.from(body.result.data, 'base64').toString();
  }

  /** Waits until the screen matches, and returns it. */
  shows(pattern) {
    let screen;
    const probe = async () => pattern.test((screen = (await this.read({ screen: true })).output)) && screen;
    return until(probe, () => `${pattern} on:\n${screen}`);
  }
}

/** A hub, and an agent for the workspace "app". `open` creates a terminal there. */
export async function terminalWorld(t, { policy = ALLOW_ALL, env } = {}) {
  const world = await newWorld(t);
  const hub = await world.hub({ policy });
  const agent = await world.agent('app', { env });
  const open = async (args) => new Terminal(world, await world.tool('app', 'terminal_create', args));
  return { world, hub, agent, open };
}
