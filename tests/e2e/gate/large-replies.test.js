// Large replies take turns, and readers that stall lose theirs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { PIXEL } from '../support/chat.js';
import { follow } from '../support/events.js';
import { extension } from '../support/extension.js';
import { latch, newChatWorld } from '../support/model.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const TEXT = `\n${'x'.repeat(999)}`.repeat(9600);

/** Connections that each send a request, and read only the first bytes of the reply. */
function stalled(t, world, count, request) {
  return Array.from({ length: count }, () => {
    const socket = net.connect(world.port, '127.0.0.1').on('error', () => {});
    t.after(() => socket.destroy());
    socket.write(request);
    return Object.assign(socket, { begun: once(socket, 'readable') });
  });
}

/** Takes nearly all the hub's room for large replies, with one that does not end until the result is called. */
async function takeRoom(t, world) {
  const written = latch();
  await extension(t, world, 'endless', (message, response) => {
    response.writeHead(200, { 'content-length': 31 << 20 }).write(' '.repeat(200_000), written.open);
    const drip = setInterval(() => response.write(' '), 500);
    response.on('close', () => clearInterval(drip));
  });
  const caller = new AbortController();
  world.call('endless', 'terminal_read', { terminal_id: 'any', wait: 600 }, { signal: caller.signal }).catch(() => {});
  await written;
  return () => caller.abort();
}

const post = (route, args) => `POST /api/workspaces/${route} HTTP/1.1\r\nContent-Length: ${JSON.stringify(args).length}\r\n\r\n${JSON.stringify(args)}`;

/** Reads on, and tells whether the hub had closed the connection before `end` came. */
async function wasCutOff(socket, end) {
  let tail = '';
  for await (const bytes of socket) if (end.test((tail = tail.slice(-100) + bytes.toString('latin1')))) return false;
  return true;
}

test('large replies', { concurrency: true }, async (t) => {
  await Promise.all([
    t.test('wait their turn, small calls pass them, and callers that stall are cut off', async (t) => {
      const world = await newWorld(t);
      await world.hub({ policy: ALLOW_ALL, args: ['--call-timeout', '120'] });
      await world.agent('app');
      world.file('home/app/large', TEXT);
      world.file('home/app/small', 'small');
      const whole = { path: 'large', limit: null };
      const callers = stalled(t, world, 7, post('app/tools/agent_read_file', whole));
      await until(async () => (await world.audit('outcome=done')).length >= 4);

      const order = [];
      const read = (args) => world.tool('app', 'agent_read_file', args).finally(() => order.push(args.path));
      const results = await Promise.all([read(whole), read(whole), read({ path: 'small' })]);
      assert.ok(results[0].content === TEXT && results[1].content === TEXT);
      assert.equal(order[0], 'small');
      assert.ok((await Promise.all(callers.map((socket) => wasCutOff(socket, /"\}\}\n$/)))).includes(true));
    }),

    t.test('wait for a slow reader, who keeps its turn, and that does not count against their timeout', async (t) => {
      const world = await newWorld(t);
      await world.hub({ policy: ALLOW_ALL, args: ['--call-timeout', '2'] });
      const results = { large: TEXT, medium: TEXT.slice(0, 200_000), never: undefined };
      await extension(t, world, 'app', (message) => results[message.arguments.terminal_id]);
      const giveBack = await takeRoom(t, world);
      const [slow] = stalled(t, world, 1, post('app/tools/terminal_read', { terminal_id: 'large', wait: 600 }));
      await slow.begun;

      let isWaiting = true;
      let isLate = false;
      const waiter = world.tool('app', 'terminal_read', { terminal_id: 'medium' }).finally(() => (isWaiting = false));
      const timedOut = world.call('app', 'terminal_read', { terminal_id: 'never', wait: 2 }).finally(() => (isLate = true));
      // 100 kB a second is too little for the hub's socket to ask for more within the time of a stall.
      for (let taken = 0, start = Date.now(); !isLate; await pause(20)) {
        while (taken < (Date.now() - start) * 100 && slow.read(4096)) taken += 4096;
      }
      assert.deepEqual([(await timedOut).status, isWaiting], [504, true]);
      assert.equal(await wasCutOff(slow, /"\}\n$/), false);
      assert.ok((await waiter) === results.medium);
      giveBack();
    }),

    t.test('to the readers of a chat share one limit, which costs a live reader nothing', async (t) => {
      const { world, model, chat } = await newChatWorld(t);
      model.otherwise = 'Seen';
      const { chat_id } = await chat.say('Hi');
      const route = `/api/workspaces/app/chats/${chat_id}/events?follow=true`;
      const readers = stalled(t, world, 2, `GET ${route} HTTP/1.1\r\n\r\n`);
      await Promise.all(readers.map(({ begun }) => begun));
      const live = await follow(t, world.url + route);
      const picture = Buffer.concat([Buffer.from(PIXEL.split(',')[1], 'base64'), Buffer.alloc(5e6)]);
      const url = `data:image/png;base64,${picture.toString('base64')}`;

      const giveBack = await takeRoom(t, world);
      await chat.say('Look', { chat_id, attachments: [{ type: 'image', url }] });
      await chat.say('last', { chat_id });
      // A late reader is certain to find the stalled ones in its way.
      for (const { events } of [live, await follow(t, world.url + route)]) {
        await until(() => events.filter(({ name }) => name === 'done').length === 3, 'a live reader', 120_000);
        assert.equal(events.filter(({ data }) => data.attachments?.[0]?.url === url).length, 1);
      }
      giveBack();
      assert.ok((await Promise.all(readers.map((socket) => wasCutOff(socket, /"text":"last"/)))).includes(true));
    }),
  ]);
});

test("a batch's large results are passed on as they come", async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  await world.agent('app');
  world.file('home/app/large', TEXT.slice(0, 100_000));
  const call = (id, name, args) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: { workspace: 'app', ...args } } });
  const batch = [call(1, 'agent_read_file', { path: 'large', limit: null }), call(2, 'agent_execute_command', { command: 'until [ -e go ]; do sleep 0.02; done', timeout: 10 })];

  const response = await fetch(`${world.url}/mcp`, { method: 'POST', body: JSON.stringify(batch) });
  world.file('home/app/go', '');
  const [read, ran] = (await response.json()).map(({ result }) => JSON.parse(result.content[0].text));
  assert.deepEqual([read.content.length, ran.exit_code], [100_000, 0]);
});
