// That check-includes.sh refuses what it says it refuses, on a small tree of its own.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { newWorld, ROOT } from '../support/world.js';

async function check(t, files) {
  const world = await newWorld(t);
  for (const top of ['agent', 'cli', 'hub', 'lib', 'policy', 'protocol']) world.folder(`tree/${top}`);
  for (const [name, text] of Object.entries(files)) world.file(`tree/${name}`, `${text}\n`);
  return world.spawn(path.join(ROOT, 'tests/scripts/check-includes.sh'), [world.folder('tree')]).result();
}

test('includes that run downwards pass', async (t) => {
  const { code, stderr } = await check(t, {
    'hub/gate/a.c': '#include "config.h"\n#include "hub/gate/a.h"\n#include "hub/exec/b.h"\n#include "policy/judge.h"',
    'agent/a.c': '#include "policy/shell/ast.h"',
    'lib/os/peer_linux.c': '#include <linux/netlink.h>',
  });
  assert.deepEqual([code, stderr], [0, '']);
});

for (const [name, files, complaint] of [
  ['upwards in a top folder', { 'hub/exec/a.c': '#include "hub/gate/call.h"' }, /a\.c:1: hub\/exec\/ may not include hub\/gate\//],
  ['the router, from the core', { 'hub/gate/a.h': '#include "hub/http/router.h"' }, /may not include hub\/http\//],
  ['across the top folders', { 'agent/a.c': '#include "policy/judge.h"' }, /may not include policy\//],
  ['more of the policy than its parser', { 'agent/a.c': '#include "policy/eval/walk.h"' }, /may not include policy\/eval/],
  ['a relative spelling', { 'hub/exec/a.c': '#include "../gate/call.h"' }, /from the root/],
  ['a folder that has no place', { 'hub/new/a.c': '' }, /hub\/new\/ has no place/],
  ['a file, from the policy', { 'policy/a.c': '#include "lib/os/file.h"' }, /may use no files/],
  ['Linux in a general file', { 'lib/os/a.c': '#include <sys/prctl.h>' }, /belongs in a \*_linux\.c/],
  ['a heap', Object.fromEntries(Array.from({ length: 23 }, (_, i) => [`lib/f${i}.c`, ''])), /lib\/ holds 23 C files/],
]) {
  test(`refused: ${name}`, async (t) => {
    const { code, stderr } = await check(t, files);
    assert.match(stderr, complaint);
    assert.equal(code, 1);
  });
}
