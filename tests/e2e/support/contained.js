// A hub and an agent whose commands run contained. Import this before any other support file.
import assert from 'node:assert/strict';
import os from 'node:os';
import { RESTRICTED } from './isolate.js';

export { NEEDS_OTHER_HOST, otherHost } from './isolate.js';

// They look at the system as they load, so not before it has changed.
const { LANDLOCK_ABI, sandboxWorld, serve } = await import('./sandbox.js');

export const NEEDS_CONTAINMENT = { skip: LANDLOCK_ABI < 3 && `needs Landlock of Linux 6.2 or later, not ${os.release()}` };

/** Every command runs contained and unasked, and every connection asks. */
export const CONTAIN_ALL = `rules:
  - match: {tool: network_connect}
    action: confirm
  - match: {command: '.*', contained: true}
    action: allow
  - match: {tool: 'agent_execute_command|terminal_exec'}
    action: confirm
  - match: {tool: '.*'}
    action: allow
`;

/** A world with a hub. A `policy` of null is the built-in default. */
export async function containedWorld(t, { policy = CONTAIN_ALL, args, ...options } = {}) {
  const world = await sandboxWorld(t, options);
  world.hubProcess = await world.hub({ policy: policy ?? undefined, args });
  return world;
}

/** As serve() of sandbox.js. `approved` runs a command with contained: false, and says yes. */
export async function serveContained(world, root = world.folder('home/app'), options = {}) {
  const agent = await serve(world, root, { without: RESTRICTED ? 'namespaces' : undefined, ...options });
  return Object.assign(agent, {
    async approved(command, more) {
      const [result] = await Promise.all([agent.run(command, { contained: false, ...more }), world.answer('once')]);
      assert.equal(result.exit_code, 0, `${command}: ${result.stderr}`);
      return result.stdout;
    },
  });
}
