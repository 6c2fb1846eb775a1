// The extension's filters for outside text and for the chat panel's requests, which need no editor.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import ts from 'typescript';
import { ROOT } from '../support/world.js';

/** A TypeScript module, with those that it imports, as a URL that Node.js can import. */
function compiled(file) {
  const code = ts
    .transpile(fs.readFileSync(`${file}.ts`, 'utf8'), { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ES2022 })
    .replace("from 'vscode'", 'from "data:text/javascript,"')
    .replace(/from '(\..*)'/g, (_, name) => `from "${compiled(path.resolve(file, '..', name))}"`);
  return `data:text/javascript,${encodeURIComponent(code)}`;
}

const load = (name) => import(compiled(path.join(ROOT, 'agent/vscode/src', name)));
const { EscapeFilter } = await load('escapes');
const { FocusWatch, REPORT_FOCUS } = await load('focus');
const { relayEvents, relayRequest } = await load('relay');
const { summary } = await load('review');
const { oneLine } = await load('text');

const DRAWS = ['text', 'é\r\n', '\x1b[1;38;2;1;2;3m', '\x1b[2J', '\x1b[?1049h', '\x1b7', '\x1b(B', '\x1b[5 q'];
const DOES_MORE = ['\x1b[c', '\x1b[>c', '\x1b[6n', '\x1b[21t', '\x1b[?1$p', '\x1bZ', '\x1b]52;c;eA==\x07', '\x1b]633;E;ls\x1b\\', '\x1bP$qm\x1b\\', '\x9b', `\x1b[${'1;'.repeat(200)}m`];

function seeded(seed) {
  return (below) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % below;
}

function feedInPieces(text, random) {
  const filter = new EscapeFilter();
  let out = '';
  for (let at = 0; at < text.length; ) out += filter.feed(text.slice(at, (at += 1 + random(9))), false);
  return out;
}

test('only what draws is passed on, wherever the output is cut', () => {
  const random = seeded(1);
  const all = [...DRAWS, ...DOES_MORE];
  for (let round = 0; round < 1000; round++) {
    const parts = Array.from({ length: 12 }, () => all[random(all.length)]);
    assert.equal(feedInPieces(parts.join(''), random), parts.filter((part) => DRAWS.includes(part)).join(''));
  }
});

test('dropping a sequence never joins its neighbours into a new one', () => {
  const random = seeded(2);
  const alphabet = '\x1b\x1b\x1b[[]P\\\x07\x18\x9d6;?nmc ';
  for (let round = 0; round < 5000; round++) {
    const out = feedInPieces(Array.from({ length: 30 }, () => alphabet[random(alphabet.length)]).join(''), random);
    assert.equal(new EscapeFilter().feed(out, false), out);
  }
});

test('a running program may ask where the cursor is, and nothing else', () => {
  assert.equal(new EscapeFilter().feed(DOES_MORE.join(''), true), '\x1b[6n');
});

test('reports of the focus stay on, and reach only a program that asked for them', () => {
  const watch = new FocusWatch();
  assert.deepEqual([watch.onInput('\x1b[O'), watch.isUntouched], [false, true]);
  assert.equal(watch.onOutput('\x1b[?1;1004h'), '\x1b[?1;1004h');
  assert.deepEqual([watch.onInput('\x1b[I'), watch.isUntouched], [true, false]);
  assert.equal(watch.onOutput('\x1b[?1004lx'), `\x1b[?1004lx${REPORT_FOCUS}`);
  assert.deepEqual([watch.onInput('\x1b[I'), watch.onInput('x')], [false, true]);
});

test("a notification's line hides nothing without saying so", () => {
  assert.equal(oneLine('ls\nrm \u202ex\r', 99), 'ls ⏎ rm \\u{202e}x\\u{d}');
  assert.equal(oneLine('😀'.repeat(5), 2), '😀😀… (3 more characters)');
});

test("a chat panel reaches its own workspace's chat and approvals, and no other route", async () => {
  const sent = [];
  const approvals = [{ id: 'own', workspace: 'api' }, { id: 'foreign', workspace: 'web' }];
  const request = async (method, route, body) => (route === '/api/approvals' ? { approvals } : sent.push([route, body]));
  const folder = { name: 'api', path: '/api/workspaces/api', hub: { request, follow: request } };

  const routes = ['api/tools/terminal_exec', 'api/terminals/term_1/input', 'api/servers', 'api/chats/../servers', 'web/chats', 'api-2/chats'];
  for (const route of ['/api/tokens', '/api/events', '/api/console/link', ...routes.map((rest) => `/api/workspaces/${rest}`)]) {
    await assert.rejects(relayRequest(folder, 'POST', route, {}), { code: 'forbidden' });
    await assert.rejects(relayEvents(folder, route), { code: 'forbidden' });
  }
  await assert.rejects(relayRequest(folder, 'POST', '/api/approvals/foreign', {}), { code: 'not_found' });
  assert.deepEqual(await relayRequest(folder, 'GET', '/api/approvals'), { approvals: [approvals[0]] });
  await relayRequest(folder, 'POST', '/api/approvals/own', { decision: 'deny' });
  await relayRequest(folder, 'POST', '/api/chat', { workspace: 'web' });
  assert.deepEqual(sent, [['/api/approvals/own', { decision: 'deny' }], ['/api/chat', { workspace: 'api' }]]);
});

test("a notification names a connection's host and command, a line's level and the secret file", () => {
  const card = { id: 'k1', workspace: 'app', caller: 'local', action: 'run', arguments: {}, command: 'make', sandbox: true };
  assert.equal(summary({ ...card, action: 'connect', host: 'a.test:443' }), 'app: local asks to connect to a.test:443, by: make [k1]');
  assert.equal(summary({ ...card, contained: false, level_note: '…' }), 'app: local asks, with your keys and the network, to run: make [k1]');
  assert.match(summary({ ...card, contained: true, level_note: '…', secret_file: '.env' }), /asks, contained, to run: make — Commands can read \.env\./);
});
