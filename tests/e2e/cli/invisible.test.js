// The terminal's cards spell out all that the console's do.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { newWorld, ROOT } from '../support/world.js';

const [, source] = fs.readFileSync(`${ROOT}/web/ui/format.ts`, 'utf8').match(/INVISIBLE = \/(.*)\/gu;/);
const INVISIBLE = new RegExp(source, 'gu');
const READABLE = 'é e\u0301 ß 日本語 한글 עברית عربى हिन्दी 😀 → €';

test('each character that the console spells out is spelt out in a card, and in JSON', async (t) => {
  const world = await newWorld(t);
  await world.hub({ policy: "rules: [{match: {tool: '.*'}, action: confirm}]" });
  await extension(t, world, 'x');
  const all = Array.from({ length: 0x110000 - 1 }, (_, index) => String.fromCodePoint(index + 1));
  const hidden = all.filter((character) => character.match(INVISIBLE)).join('');
  assert.ok(['\u3164', '\ufe0f', '\u00a0', '\u{e0100}'].every((character) => hidden.includes(character)));

  const command = `echo ${READABLE} ${hidden}`;
  const call = world.call('x', 'agent_execute_command', { command, env: { A: hidden } });
  await world.approval();
  const [card, json] = await Promise.all([world.cli(['approvals']), world.cli(['approvals', '--json'])]);
  await Promise.all([world.answer('deny'), call]);
  const audit = await world.cli(['audit']);
  for (const { stdout } of [card, json, audit]) {
    assert.deepEqual(stdout.match(INVISIBLE)?.slice(0, 5).map((character) => character.codePointAt(0).toString(16)), undefined);
    assert.ok(stdout.includes(READABLE));
  }
  assert.match(card.stdout, /\\u00a0.*\\u3164.*\\ufe0f.*\\u\{e0100\}/);
  assert.equal(JSON.parse(json.stdout).approvals[0].command, command);
});
