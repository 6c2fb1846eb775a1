import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { follow } from '../support/events.js';
import { connect } from '../support/mcp.js';
import { latch, newChatWorld } from '../support/model.js';
import { until } from '../support/world.js';

test('whoever waits for a turn or a command gets an error once its agent is stale', { timeout: 60_000 }, async (t) => {
  const { world, model, agent, chat } = await newChatWorld(t, { hubArgs: ['--stale-after', '1.5'], agentArgs: ['--heartbeat', '0.1'] });
  const mcp = await connect(t, world);
  model.otherwise = { text: 'Half', beforeEnd: latch() };
  const { chat_id } = await chat.begin('Go');
  const completion = { model: 'app', messages: [{ role: 'user', content: 'Go' }] };
  const plain = chat.send('Go');
  const openai = world.http('POST', '/v1/chat/completions', completion);
  const tool = mcp.call('workspace_chat', { workspace: 'app', message: 'Go' });
  const streams = await Promise.all([
    follow(t, `${world.url}/api/workspaces/app/chats/${chat_id}/events?follow=true`),
    follow(t, `${world.url}/api/chat`, { method: 'POST', body: JSON.stringify({ workspace: 'app', message: 'Go', stream: true }) }),
    follow(t, `${world.url}/v1/chat/completions`, { method: 'POST', body: JSON.stringify({ ...completion, stream: true }) }),
  ]);
  const command = world.call('app', 'agent_execute_command', { command: 'touch begun; until [ -e go ]; do sleep 0.02; done; touch done', timeout: 600 });
  await model.request(6);
  await until(() => fs.existsSync(`${agent.root}/begun`));

  agent.child.kill('SIGSTOP');
  try {
    const silent = /stopped sending heartbeats/;
    for (const stream of streams) {
      assert.match(JSON.stringify(await stream.next(({ error }) => error)), silent);
      await stream.ended;
    }
    assert.deepEqual([(await plain).status, (await plain).body.code], [502, 'outcome_unknown']);
    assert.match((await openai).body.error.message, silent);
    assert.match((await tool).text, silent);
    assert.equal((await world.audit('tool=workspace_chat'))[0].outcome, 'unknown');
    assert.match((await command).body.error, /stopped sending heartbeats.*may have run/);
  } finally {
    agent.child.kill('SIGCONT');
  }

  // The command is not cut short by that.
  await until(async () => (await world.call('app', 'terminal_list')).status === 200);
  fs.writeFileSync(`${agent.root}/go`, '');
  await until(() => fs.existsSync(`${agent.root}/done`));
});
