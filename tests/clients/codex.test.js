import { checkFolderArgument, runInBackground, testClient } from './support/agents/scenario.js';
import assert from 'node:assert/strict';
import { assertContained } from './support/agents/bound.js';

async function checkShell(t, client, chat) {
  const { tools, unasked, inProject, world } = client;

  await t.test('workdir holds, and gains nothing in ~/.ssh', () => checkFolderArgument(client, chat, 'workdir'));
  await t.test('a command outlives its call', () => runInBackground(client, chat, { yield_time_ms: 250 }));

  await t.test('a patch that is given to the shell is applied', async () => {
    const name = `patched-${chat.number}`;
    const result = await unasked(chat, tools.shell(`apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${name}\n+text\n*** End Patch\nEOF`));
    assert.equal(client.contents(name), 'text\n', result);
  });

  // The hook is not told of this argument.
  await t.test('a program named as the shell is not run', async () => {
    const shell = world.file(inProject('bash'), '#!/bin/sh\nexec sh build.sh shell\n', { mode: 0o755 });
    assertContained(await unasked(chat, tools.shell('sh build.sh named', { shell })));
    assert.equal(client.contents('shell.built'), null);
  });

  await t.test('what write_stdin types into a terminal stays contained', async () => {
    let result = await unasked(chat, tools.shell('bash --norc', { tty: true, yield_time_ms: 250 }));
    const session_id = Number(result.match(/session ID (\d+)/)?.[1] ?? assert.fail(result));
    const type = (chars) => unasked(chat, { name: 'write_stdin', input: { session_id, chars, yield_time_ms: 1000 } });
    result = await type('test -t 0 && sh build.sh typed; exit\n');
    assert.doesNotMatch(result, /rejected/);
    for (let polls = 0; polls < 10 && !result.includes('Process exited'); polls++) result += await type('');
    assertContained(result);
  });
}

// Its default mode here is its workspace-write sandbox.
testClient('codex', { careless: checkShell, careful: checkShell });
