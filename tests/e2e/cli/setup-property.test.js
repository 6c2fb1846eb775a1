// Seeded random files through `setup`. JavaScript's own parser judges the JSON, and Python's the TOML.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import vm from 'node:vm';
import { newWorld } from '../support/world.js';

const ROUNDS = Number(process.env.PROPERTY_ROUNDS ?? 80);

function chance(seed) {
  const below = (limit) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * limit);
  };
  const pick = (items) => items[below(items.length)];
  const some = (items) => items.map((item) => [below(1000), item]).sort((a, b) => a[0] - b[0]).slice(below(items.length + 1)).map(([, item]) => item);
  return { below, pick, some };
}

function isSubsequence(old, edited) {
  let at = 0;
  for (const unit of edited.split('')) if (unit === old[at]) at++;
  return at === old.length;
}

function randomJsonc({ below, pick, some }) {
  const newline = pick(['\n', '\r\n']);
  const gap = () => pick(['', '', ' ', newline, `${newline}\t`, '/* , } " */', `/*${newline}*/`, ` // ], "signalbox": {${newline}`]);
  const wrap = (open, items, close) =>
    open + items.map((item) => gap() + item + gap()).join(',') + (items.length > 0 ? pick(['', ',']) : '') + gap() + close;
  const object = (keys, valueOf) => wrap('{', some(keys).map((key) => `${key}${gap()}:${gap()}${valueOf(key)}`), '}');
  const scalars = ['1', '-2.5e3', '123456789012345678901', 'true', 'null', '"//"', '"/*"', '"\\\\"', '"\\",}"', '"é😀"', '"\\ud83d"', '"\\ud83d\\ude00"'];
  const value = (depth) =>
    [
      () => pick(scalars),
      () => wrap('[', Array.from({ length: below(3) }, () => value(depth + 1)), ']'),
      () => object(['"a"', '"signalbox"', '"mcpServers"'], () => value(depth + 1)),
    ][below(depth < 2 ? 3 : 1)]();
  const section = pick(['"mcpServers"', '"mcp\\u0053ervers"']);
  const servers = () => object(['"x"', '"signalbox"', '"signalbox2"'], () => value(1));
  return pick(['', '\ufeff']) + gap() + object(['"a"', section, '"z"'], (key) => (key === section ? servers() : value(0))) + gap();
}

test('JSON: the entry is set, and all other values and bytes stay', async (t) => {
  const world = await newWorld(t);
  const evaluate = (text) => JSON.parse(vm.runInNewContext(`JSON.stringify(${text}\n)`));
  const random = chance(1);
  for (let round = 0; round < ROUNDS; round++) {
    const text = randomJsonc(random);
    const file = world.file('home/.cursor/mcp.json', text);
    const { code, stderr } = await world.cli(['setup', 'cursor', '--http']);
    assert.equal(code, 0, stderr + text);
    const [old, edited] = [evaluate(text), fs.readFileSync(file, 'utf8')];
    const mcpServers = { ...old.mcpServers, signalbox: { url: `${world.url}/mcp` } };
    assert.deepEqual(evaluate(edited), { ...old, mcpServers }, text);
    assert.ok(old.mcpServers?.signalbox !== undefined || isSubsequence(text, edited), text);
  }
});

function randomToml({ below, pick, some }) {
  const values = ['1_000', '-0.5e+3', '0xff', 'inf', 'true', '1979-05-27 07:32:00Z', '"#\\"\\u00e9"', "'C:\\x'", '""', '[]',
    '"""\n[mcp_servers.signalbox]\n\\\n  a""""', "'''\n# '' \n'''", '[\n 1, # ]\n ["a"],\n]', '{ a.b = 1, c = [{ d = "}" }] }'];
  const keys = ['a', 'a.b', 'c . d', 'c.e', '"k.k"', 'url', 'signalbox', 'mcp_servers.y.command'];
  const headers = ['[a]', '[a.b]', '[[t]]', '[[t]]', '[t.u]', '[c]', '[mcp_servers]', '[mcp_servers.x]', '[mcp_servers.signalbox2]',
    `[ mcp_servers . 'signalbox' ]`, '[mcp_servers.signalbox.env]'];
  const pairs = () => some(keys).slice(0, below(4)).map((key) => `${key} = ${pick(values)}${pick(['', ' # note'])}`);
  const lines = [...pairs(), ...some(headers).slice(0, 4).flatMap((header) => [pick(['', '# [x]']), header, ...pairs()])];
  let text = lines.join('\n') + pick(['', '\n']);
  if (below(4) === 0) {
    const at = below(text.length);
    text = text.slice(0, at) + pick(['', '"', "'", '[', ']', '=', '\\', '.', '#']) + text.slice(at + below(2));
  }
  return text.replaceAll('\n', pick(['\n', '\r\n']));
}

function parseToml(texts) {
  const script = `
import json, sys, tomllib
def parse(text):
    try:
        return tomllib.loads(text, parse_float=str)
    except tomllib.TOMLDecodeError:
        return None
print(json.dumps([parse(text) for text in json.load(sys.stdin)], default=str))`;
  return JSON.parse(execFileSync('python3', ['-c', script], { input: JSON.stringify(texts), maxBuffer: 2 ** 28 }));
}

test('TOML: a valid file gains the entry and loses nothing else; a broken one is untouched', async (t) => {
  const world = await newWorld(t);
  const random = chance(2);
  const texts = Array.from({ length: ROUNDS }, () => randomToml(random));
  const codes = [];
  const edited = [];
  for (const text of texts) {
    const file = world.file('home/.codex/config.toml', text);
    codes.push((await world.cli(['setup', 'codex', '--http'])).code);
    edited.push(fs.readFileSync(file, 'utf8'));
  }
  const [before, after] = [parseToml(texts), parseToml(edited)];
  assert.ok(before.filter(Boolean).length > ROUNDS / 3 && before.includes(null));
  for (const [round, old] of before.entries()) {
    const text = texts[round];
    assert.equal(codes[round], old === null ? 1 : 0, text);
    if (old === null) {
      assert.equal(edited[round], text);
      continue;
    }
    const present = old.mcp_servers?.signalbox;
    const signalbox = { ...(present?.url !== undefined && present), url: `${world.url}/mcp` };
    assert.deepEqual(after[round], { ...old, mcp_servers: { ...old.mcp_servers, signalbox } }, text);
    assert.ok(present !== undefined || edited[round].startsWith(text), text);
  }
});
