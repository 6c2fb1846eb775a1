// Answer, expiry, hang-up and the agent's death, in every order: the call runs once or not at all.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { describe, test } from 'node:test';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { newWorld, until } from '../support/world.js';

const CONFIRM_TIMEOUT_S = 1.5;

function orders(items) {
  return items.length === 1 ? [items] : items.flatMap((item) => orders(items.filter((other) => other !== item)).map((rest) => [item, ...rest]));
}

async function holdCall(world, name) {
  const agent = await world.agent(name);
  const terminal_id = await world.tool(name, 'terminal_create');
  const leave = new AbortController();
  const reply = world.call(name, 'terminal_exec', { terminal_id, command: 'echo ran | tee -a log', wait: 20 }, leave).catch(() => 'hung up');
  const pending = async () => (await world.approvals()).find(({ workspace }) => workspace === name);
  const entry = async () => (await world.audit(`workspace=${name}&limit=1`))[0];
  const card = await until(pending, 'the approval');
  const held = {
    reply,
    answered: false,
    runs: () => (fs.existsSync(`${agent.root}/log`) ? fs.readFileSync(`${agent.root}/log`, 'utf8').split('\n').length - 1 : 0),
    ended: () => until(async () => (['pending', 'running'].includes((await entry()).outcome) ? null : entry())),
    events: {
      async answer() {
        const { status } = await world.operator('POST', `/api/approvals/${card.id}`, { decision: 'once' });
        assert.ok([200, 409].includes(status));
        held.answered = status === 200;
      },
      expiry: () => until(() => Date.now() > Date.parse(card.expires_at)).then(() => until(async () => !(await pending()))),
      async hangup() {
        leave.abort();
        await until(async () => !(await pending()));
      },
      death: () => agent.stop('SIGKILL'),
    },
  };
  return held;
}

async function checkEnding(held) {
  const { outcome } = await held.ended();
  const reply = await held.reply;
  const possibleRuns = { done: [1], not_sent: [0], unknown: [0, 1] }[outcome];
  assert.ok(possibleRuns.includes(held.runs()), `${held.runs()} runs with the outcome ${outcome}`);
  if (!held.answered) assert.equal(outcome, 'not_sent');
  if (reply !== 'hung up') assert.equal(reply.status === 200, outcome === 'done');
  return outcome;
}

async function newHub(t) {
  const world = await newWorld(t);
  await world.hub({ policy: TRAFFIC_LIGHTS, args: ['--confirm-timeout', String(CONFIRM_TIMEOUT_S)] });
  return world;
}

describe('one after another', { concurrency: 6 }, () => {
  for (const order of orders(['answer', 'expiry', 'hangup', 'death'])) {
    test(order.join(', '), async (t) => {
      const held = await holdCall(await newHub(t), 'a');
      for (const event of order) await held.events[event]();
      const outcome = await checkEnding(held);
      if (order[0] !== 'answer') assert.equal(outcome, 'not_sent');
      if (held.answered && order[1] === 'expiry' && order[0] === 'answer') assert.notEqual(outcome, 'not_sent');
    });
  }
});

test('all at once', async (t) => {
  const world = await newHub(t);
  for (let round = 0; round < 12; round++) {
    const held = await holdCall(world, `w${round}`);
    // The offsets sweep the answer across the few milliseconds in which the others land.
    const { answer, hangup, death } = held.events;
    await Promise.all([pause(round % 3).then(answer), pause(round % 4).then(hangup), pause(round).then(death)]);
    await checkEnding(held);
  }
});
