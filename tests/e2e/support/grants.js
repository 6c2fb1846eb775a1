// Giving grants, and finding out what they cover.
import assert from 'node:assert/strict';
import { until } from './world.js';

export const grantsOf = async (world) => (await world.operator('GET', '/api/grants')).body.grants;

/** A `what` is a shell line, or [tool, arguments]. `token` is the caller's. */
export function granting(world) {
  const call = (workspace, what, token) => world.call(workspace, ...(Array.isArray(what) ? what : ['agent_execute_command', { command: what }]), { token });

  /** Whether the call asks. If so it is denied. */
  async function asks(workspace, what, token) {
    let reply;
    const pending = call(workspace, what, token).then((each) => (reply = each));
    await until(async () => reply ?? (await world.approvals())[0]);
    if (reply) assert.equal(reply.status, 200, JSON.stringify(reply.body));
    else await Promise.all([world.answer('deny'), pending]);
    return reply.status !== 200;
  }

  /** Makes a call that asks, answers "always" with those terms, and returns the card. */
  async function grant(workspace, what, terms, token) {
    const [card, reply] = await Promise.all([world.answer('always', terms), call(workspace, what, token)]);
    assert.equal(reply.status, 200, JSON.stringify(reply.body));
    return card;
  }
  return { call, asks, grant };
}
