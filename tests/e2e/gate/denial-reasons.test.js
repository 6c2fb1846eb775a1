// The reason for a denial reaches whoever asked, whole, by every way that a call can take.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { granting } from '../support/grants.js';
import { connect } from '../support/mcp.js';
import { calls, newChatWorld } from '../support/model.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { storedBytes } from '../support/storage.js';

const LONGEST = `use <b>%s%n</b> "instead" ${'é'.repeat(985)} end`;

function assertTold(text, reason = LONGEST) {
  assert.ok(text.includes(`follow the reason that the user gave: ${reason}`), text);
}

test("a denial's reason", async (t) => {
  assert.equal(Buffer.byteLength(LONGEST), 2000);
  const { world, model } = await newChatWorld(t, { policy: TRAFFIC_LIGHTS, hubArgs: ['--pending-after', '0.1'] });
  const { call } = granting(world);
  const denied = async (pending, reason = LONGEST) => (await Promise.all([pending, world.answer('deny', { reason })]))[0];

  await t.test('over HTTP, and masked in the audit log', async () => {
    const { status, body } = await denied(call('app', 'touch a'));
    assert.deepEqual([status, body.code, (await world.audit())[0].answer_reason], [403, 'denied', LONGEST]);
    assertTold(body.error);

    assertTold((await denied(call('app', 'touch a'), 'set\nDB_PASSWORD=hunter2hunter2')).body.error, 'set\nDB_PASSWORD=hunter2hunter2');
    assert.equal((await world.audit())[0].answer_reason, 'set\nDB_PASSWORD=***');
    assert.doesNotMatch(storedBytes(world), /hunter2/);
    assert.match((await denied(call('app', 'touch a'), ' ')).body.error, /ask the user how to go on$/);
  });

  await t.test('over MCP, to the retry of a call that was left pending or whose yes was overruled', async () => {
    const client = await connect(t, world);
    const run = async (more) => (await client.call('agent_execute_command', { workspace: 'app', command: 'touch b', ...more })).text;
    assert.match(await run(), /still pending/);
    await world.answer('once');
    assert.match(await run({ timeout: 5 }), /still pending/);
    await world.answer('deny', { reason: LONGEST });
    for (const more of [{}, { timeout: 5 }]) assertTold(JSON.parse(await run(more)).error);
  });

  await t.test("to the chat's model", async () => {
    model.script(calls('agent_execute_command', { command: 'touch c' }), 'Done.');
    await denied(world.operator('POST', '/api/chat', { workspace: 'app', message: 'go' }));
    assertTold(model.requests.at(-1).messages.at(-1).content);
  });
});

test("a denial's reason, to contained commands", NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  const agent = await serveContained(world);

  await t.test('in the note about a connection', async () => {
    const [{ note }] = await Promise.all([agent.run('curl -fsS http://refused.test/'), world.answer('deny', { reason: LONGEST })]);
    assertTold(note);
  });

  await t.test('to each that waited for the question about secret files', async () => {
    world.file('home/app/.env', 'DB_PASSWORD=made-up\n');
    // A stream's head is sent once its call is held.
    const hold = (command) => fetch(`${world.url}/api/workspaces/${agent.name}/tools/agent_execute_command`, { method: 'POST', headers: { accept: 'text/event-stream' }, body: JSON.stringify({ command }) });
    const held = [await hold('touch one'), await hold('touch two')];
    assert.equal((await world.approvals()).length, 1);
    await world.answer('deny', { reason: LONGEST });
    for (const stream of held) assertTold(JSON.parse((await stream.text()).match(/^event: error\ndata: (.*)/m)[1]).error);
  });
});
