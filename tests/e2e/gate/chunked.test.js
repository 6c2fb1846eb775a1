import net from 'node:net';
import { test } from 'node:test';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const HEAD = 'POST /api/workspaces/x/tools/workspace_list HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n';
const LONG = 70_000;

test("a chunked request's framing is refused at the limit for headers", async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: ALLOW_ALL });
  function send(bytes, expected) {
    const socket = net.connect(world.port, '127.0.0.1').setEncoding('utf8');
    let replies = '';
    t.after(() => socket.destroy());
    socket.on('data', (text) => (replies += text)).write(bytes);
    return until(() => expected.test(replies), () => `${expected} in "${replies}"`, 10_000);
  }

  const unending = {
    'size line': '0'.repeat(LONG),
    'later size line': `1\r\n{\r\n${'f'.repeat(LONG)}`,
    'extension': `1;${'x'.repeat(LONG)}`,
    'many extensions': `1 ${'x'.repeat(1000)}\r\n \r\n`.repeat(LONG / 1000),
    'blank lines': '\r\n'.repeat(LONG),
    'trailer': `0\r\nName: ${'x'.repeat(LONG)}`,
    'many trailers': `0\r\n${'Name: value\r\n'.repeat(LONG / 10)}`,
  };
  for (const body of Object.values(unending)) await send(HEAD + body, /^HTTP\/1.1 400[^]*64 KiB/);

  const padded = `${HEAD}2;name=value\r\n{}\r\n${'1\r\n \r\n'.repeat(LONG)}${LONG.toString(16)}\r\n${' '.repeat(LONG)}\r\n0\r\nName: value\r\n\r\n`;
  await send(padded + padded, /^(HTTP\/1.1 200[^]*?"result":\[\]\}\n){2}$/);
});
