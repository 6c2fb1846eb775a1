// Crashes, hangs and stops under load. Each call appends its number to a file, which is then held
// against what its caller was told and what the audit log says.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const KILLS = Number(process.env.FAULT_KILLS ?? 8);
const CALLERS = 6;
const NOT_SENT = ['unreachable', 'unknown_workspace', 'busy'];

class Traffic {
  /** For each call's number: "done", an error's code, "refused" without a connection, or "cut". */
  told = [];
  #stopping = false;
  #callers = [];

  constructor(world, root) {
    this.world = world;
    this.file = world.file(`${root}/ran`, '');
  }

  async call() {
    const number = this.told.push('waiting') - 1;
    try {
      const { status, body } = await this.world.call('app', 'agent_execute_command', { command: `echo ${number} >> ran` });
      this.told[number] = status === 200 ? (body.result.exit_code === 0 ? 'done' : 'ended') : body.code;
    } catch (error) {
      this.told[number] = error.cause?.code === 'ECONNREFUSED' ? 'refused' : 'cut';
    }
    return this.told[number];
  }

  start(t) {
    const caller = async () => {
      while (!this.#stopping) if ((await this.call()) !== 'done') await pause(50);
    };
    this.#callers = Array.from({ length: CALLERS }, caller);
    t.after(() => this.stop());
  }

  async stop() {
    this.#stopping = true;
    await Promise.all(this.#callers);
  }

  count(told) {
    return this.told.filter((each) => each === told).length;
  }

  /** Waits until calls are going through. */
  flowing() {
    const before = this.count('done');
    return until(() => this.count('done') >= before + CALLERS, () => `calls to succeed: ${this.told.slice(-9)}`);
  }

  get ran() {
    return fs.readFileSync(this.file, 'utf8').split('\n').filter(Boolean).map(Number);
  }

  async #outcomes() {
    const outcomes = new Map();
    for (let page = await this.world.audit('limit=1000'); page.length > 0; page = await this.world.audit(`limit=1000&before=${page.at(-1).id}`)) {
      for (const { command, outcome } of page) {
        const number = Number(command.match(/\d+/)[0]);
        assert.ok(!outcomes.has(number), `call ${number} is on record twice`);
        outcomes.set(number, outcome);
      }
    }
    return outcomes;
  }

  async check() {
    const { ran } = this;
    const outcomes = await this.#outcomes();
    assert.equal(new Set(ran).size, ran.length, 'a call ran twice');
    for (const number of ran) {
      assert.match(outcomes.get(number) ?? 'missing', /^(done|unknown)$/, `call ${number} ran`);
      assert.ok(![...NOT_SENT, 'refused'].includes(this.told[number]), `call ${number} ran, yet its caller was told ${this.told[number]}`);
    }
    this.told.forEach((told, number) => assert.ok(told !== 'done' || ran.includes(number), `call ${number} did not run`));
    assert.ok(![...outcomes.values()].some((outcome) => ['pending', 'running'].includes(outcome)));
    return [...outcomes.values()];
  }
}

async function setUp(t, args) {
  const world = await newWorld(t);
  const startHub = () => world.hub({ policy: ALLOW_ALL, args });
  const startAgent = () => world.agent('app', { args: ['--model-url', `${world.url}/no-model`] });
  const [hub, agent] = [await startHub(), await startAgent()];
  return { world, hub, agent, startHub, startAgent, traffic: new Traffic(world, agent.root) };
}

for (const victim of ['hub', 'agent']) {
  test(`kill -9 of the ${victim} under load: no call runs twice, and each that ran is on record`, async (t) => {
    const { traffic, startHub, startAgent, [victim]: first } = await setUp(t);
    traffic.start(t);
    for (let kills = 0, running = first; kills < KILLS; kills++) {
      await traffic.flowing();
      await running.stop('SIGKILL');
      running = await (victim === 'hub' ? startHub() : startAgent());
    }
    await traffic.flowing();
    await traffic.stop();
    assert.ok((await traffic.check()).includes('unknown'), 'no kill met a call under way');
    t.diagnostic(`${KILLS} kills, ${traffic.told.length} calls, ${traffic.ran.length} ran`);
  });
}

test('a hub that is stopped under load leaves no outcome unknown', async (t) => {
  const { hub, traffic, startHub } = await setUp(t);
  traffic.start(t);
  await traffic.flowing();
  assert.equal(await hub.stop(), 0);
  await traffic.stop();
  await startHub();
  assert.ok(!(await traffic.check()).includes('unknown'));
  assert.equal(traffic.count('done'), traffic.ran.length);
});

test('an agent that is stopped finishes the command under way', async (t) => {
  const { world, agent } = await setUp(t);
  const call = world.tool('app', 'agent_execute_command', { command: 'touch begun; until [ -e go ]; do sleep 0.01; done; echo finished' });
  await until(() => fs.existsSync(`${agent.root}/begun`));
  const stopped = agent.stop();
  await until(async () => (await world.call('app', 'terminal_list')).body.code === 'unknown_workspace');
  world.file(`${agent.root}/go`, '');
  assert.equal((await call).stdout, 'finished\n');
  assert.equal(await stopped, 0);
});

test('a frozen agent times out with a reason, holds up no other, and serves again when it thaws', async (t) => {
  const { world, agent, traffic } = await setUp(t, ['--call-timeout', '1']);
  await world.agent('other', { args: ['--model-url', `${world.url}/no-model`] });
  agent.child.kill('SIGSTOP');
  try {
    const frozen = Promise.all(Array.from({ length: 50 }, () => world.call('app', 'agent_memory_save', { key: 'k', value: 'v' })));
    assert.equal((await world.tool('other', 'agent_execute_command', { command: 'echo awake' })).stdout, 'awake\n');
    for (const { status, body } of await frozen) {
      assert.deepEqual([status, body.code], [504, 'timeout']);
      assert.match(body.error, /did not answer within 1 s.*may have run/);
    }
    assert.equal((await world.audit('workspace=app&outcome=unknown')).length, 50);
  } finally {
    agent.child.kill('SIGCONT');
  }
  await until(async () => (await traffic.call()) === 'done');
});
