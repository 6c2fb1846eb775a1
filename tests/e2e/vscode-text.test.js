// The extension's filters for outside text, which need no editor.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import ts from 'typescript';
import { ROOT } from './support/world.js';

function load(name) {
  const source = fs.readFileSync(path.join(ROOT, 'agent/vscode/src', name), 'utf8');
  const code = ts.transpile(source, { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ES2022 });
  return import(`data:text/javascript,${encodeURIComponent(code)}`);
}

const { EscapeFilter } = await load('escapes.ts');
const { oneLine } = await load('text.ts');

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

test("a notification's line hides nothing without saying so", () => {
  assert.equal(oneLine('ls\nrm \u202ex\r', 99), 'ls ⏎ rm \\u{202e}x\\u{d}');
  assert.equal(oneLine('😀'.repeat(5), 2), '😀😀… (3 more characters)');
});
