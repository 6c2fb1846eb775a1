// The same random changes to files, made contained and plainly, must have the same results.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { ROOT } from '../support/world.js';

const SEEDS = Number(process.env.SIGNALBOX_TEST_SEEDS ?? 8);
const STEPS = 1000;

test('random changes to files end as they do without containment', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  const agent = await serveContained(world);
  const plain = world.folder('plain');
  const program = path.join(agent.root, 'random-writes');
  execFileSync('cc', ['-D_GNU_SOURCE', '-o', program, path.join(ROOT, 'tests/e2e/support/random-writes.c')]);

  const refused = await agent.run(`${program} ${plain}/outside 1 1`);
  assert.equal(refused.exit_code, 2, 'the program is not contained');
  for (let seed = 1; seed <= SEEDS; seed++) {
    const expected = execFileSync(program, [`${plain}/${seed}`, seed, STEPS], { encoding: 'utf8' }).split('\n');
    await agent.succeeds(`./random-writes ${seed} ${seed} ${STEPS} >log`);
    const found = fs.readFileSync(path.join(agent.root, 'log'), 'utf8').split('\n');
    expected.forEach((line, i) => assert.equal(found[i], line, `seed ${seed}, line ${i + 1}:\n${found[i]}\nand not\n${line}`));
    assert.equal(found.length, expected.length);
  }
});
