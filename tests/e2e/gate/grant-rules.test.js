// Grants and rules: `remember: false`, and what a reload says of the grants that there are.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { granting, grantsOf } from '../support/grants.js';
import { calls, newChatWorld } from '../support/model.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';

test('grants under changing rules', async (t) => {
  const { world, hub, model } = await newChatWorld(t, { policy: TRAFFIC_LIGHTS });
  const { call, asks, grant } = granting(world);
  async function reload(...rules) {
    world.file('policy.yaml', TRAFFIC_LIGHTS.replace('rules:\n', `rules:\n${rules.map((rule) => `  - {action: confirm, ${rule}}\n`).join('')}`));
    const { status, body } = await world.operator('POST', '/api/policy/reload');
    assert.equal(status, 200, body.error);
    return body.grants;
  }
  await grant('app', 'touch release');
  await grant('app', 'tee log', { prefix: 'tee' });
  const [exact, prefix] = await grantsOf(world);

  await t.test('a reload names those that cover a new rule, once', async () => {
    const rules = ["match: {command: '^touch rel'}, reason: it releases", "match: {command: '^tee -a'}, reason: it appends", "match: {command: '^make'}"];
    const file = `${world.dir}/policy.yaml`;
    assert.deepEqual(await reload(...rules), [
      { id: exact.id, covers: exact.covers, file, line: 2, reason: 'it releases' },
      { id: prefix.id, covers: prefix.covers, file, line: 3, reason: 'it appends' },
    ]);
    await hub.says(new RegExp(`policy.yaml:3: .*grant ${prefix.id} .*tee …`));
    assert.deepEqual(await reload(...rules.reverse()), []);
  });

  await t.test('nothing answers for a rule with remember: false', async () => {
    assert.deepEqual(await reload("match: {command: '^(touch release|tee -a)'}, remember: false"), []);
    assert.deepEqual([await asks('app', 'touch release'), await asks('app', 'tee -a log'), await asks('app', 'tee log')], [true, true, false]);

    const pending = call('app', 'touch release');
    const card = await world.approval();
    assert.deepEqual([card.always, card.proposal, card.parts[0].always_asks], [[], null, true]);
    const { body } = await world.operator('POST', `/api/approvals/${card.id}`, { decision: 'always', proposed: true });
    assert.equal(body.decision, 'once');
    assert.match(body.note, /allowed once.*remember: false/);
    assert.deepEqual([(await pending).status, await grantsOf(world)], [200, [exact, prefix]]);

    model.script(calls('agent_execute_command', { command: 'touch other; touch release' }), 'Done.');
    const [bypassing] = await Promise.all([world.answer('deny'), world.operator('POST', '/api/chat', { workspace: 'app', message: 'go', mode: 'bypass' })]);
    assert.deepEqual(bypassing.parts.map((part) => part.command), ['touch release']);
  });

  await t.test('a card leaves out the arguments that have their defaults', async () => {
    const shown = async (more) => (await Promise.all([world.answer('deny'), call('app', ['agent_execute_command', { command: 'touch x', ...more }])]))[0].arguments;
    assert.deepEqual(await shown({ timeout: 60, sandbox: true }), { command: 'touch x' });
    assert.deepEqual(await shown({ timeout: 5, shell: false }), { command: 'touch x', timeout: 5, shell: false });
  });
});
