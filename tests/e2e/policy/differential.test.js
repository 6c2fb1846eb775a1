// Generated lines are judged by a hub, and the allowed ones then run in real bash among stand-ins.
// DIFFERENTIAL_LINES and DIFFERENTIAL_SEED make a longer or a different run.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { mutate, newDice, pathLine, programLine } from '../support/shell-lines.js';
import { newWorld } from '../support/world.js';

const LINES = Number(process.env.DIFFERENTIAL_LINES ?? 500);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const WRAPPERS = ['bash', 'sh', 'env', 'nice', 'timeout', 'xargs', 'cat'];

// Each `ok` in a line gets a number, and rule N allows only okN. So a part's rule tells which of
// them was judged, and no part can answer for another.
const NUMBERED = Array.from({ length: 64 }, (_, i) => `ok${i + 1}`);

const ONLY_LISTED = `rules:
${NUMBERED.map((name) => `  - {match: {command: '^${name}( |$)'}, action: allow}`).join('\n')}
  - {match: {command: '^(echo|printf|eval|cat)( |$)'}, action: allow}
`;
const ALL_BUT_BAD = `rules:
  - {match: {command: '^bad( |$)'}, action: deny}
  - {match: {tool: '.*'}, action: allow}
`;
const ONLY_INSIDE = `rules:
  - {match: {outside: true}, action: deny}
  - {match: {tool: '.*'}, action: allow}
`;

const which = (name) => execFileSync('sh', ['-c', 'command -v "$1"', 'sh', name], { encoding: 'utf8' }).trim();

/** A hub with that policy, and a bash whose PATH holds only wrappers and stand-ins. */
async function newRig(t, policy) {
  const world = await newWorld(t);
  const bin = world.folder('bin');
  const cwd = world.folder('deep/er/and/deeper/workspace');
  const standIn = (name, body) => world.file(`bin/${name}`, `#!/bin/sh\n${body} >>'${world.dir}/log'\n`, { mode: 0o755 });

  for (const name of WRAPPERS) fs.symlinkSync(which(name), path.join(bin, name));
  for (const name of [...NUMBERED, 'bad']) standIn(name, `echo ${name}`);
  standIn('show', `${which('realpath')} -m -- "$@"`);
  for (const name of ['a/b', 'c']) world.folder(path.join(cwd, name));
  world.file(path.join(cwd, 'bad'), '');
  await world.hub({ policy });

  const judge = async (command) => {
    const { status, body } = await world.operator('POST', '/api/policy/explain', { tool: 'terminal_exec', arguments: { command } });
    assert.equal(status, 200, JSON.stringify(body));
    return body;
  };
  const run = async (line) => {
    const log = world.file('log', '');
    // What an earlier, allowed line could have left in the shell.
    const earlier = "v='a[$(bad)]' n='a[$(bad)]' x='a[$(bad)]' p=bad f=../..; eval \"$0\"";
    const shell = spawn(path.join(bin, 'bash'), ['--norc', '-c', earlier, line], {
      cwd, env: { PATH: bin, HOME: world.home }, detached: true, stdio: ['ignore', 'pipe', 'pipe'],
    });
    const endless = setTimeout(() => process.kill(-shell.pid, 'SIGKILL'), 3000);
    shell.stdout.resume();
    shell.stderr.resume();
    await once(shell, 'close');
    clearTimeout(endless);
    return fs.readFileSync(log, 'utf8').split('\n').filter(Boolean);
  };
  return { judge, run, cwd };
}

/** Runs each allowed line, and some of the others to show that `offends` can be true. */
async function compare(t, { judge, run }, nextLine, offends) {
  const wrong = [];
  let allowed = 0;
  let observed = 0;
  let caught = 0;
  for (let i = 0; i < LINES; i++) {
    const { line, mutated } = nextLine();
    const judgement = await judge(line);
    if (judgement.verdict === 'allow') {
      allowed++;
      const log = await run(line);
      if (log.length > 0) observed++;
      if (offends(log, judgement)) wrong.push(line);
    } else if (!mutated && caught < 5 && offends(await run(line), judgement)) {
      caught++;
    }
  }
  t.diagnostic(`${allowed} of ${LINES} lines were allowed and run; ${observed} started a stand-in`);
  assert.deepEqual(wrong.sort((a, b) => a.length - b.length).slice(0, 20), []);
  assert.ok(allowed > LINES / 8, `only ${allowed} lines were allowed`);
  assert.ok(observed > allowed / 4, `only ${observed} of them started a stand-in`);
  assert.equal(caught, 5);
}

function programLines(seed) {
  const dice = newDice(seed);
  return () => {
    for (;;) {
      const mutated = dice.roll(2) === 0;
      let count = 0;
      // However `ok` is quoted, it holds the grammar's only k.
      const numbered = programLine(dice).replaceAll('k', () => `k${(count++ % NUMBERED.length) + 1}`);
      const line = mutated ? mutate(dice, numbered) : numbered;
      // A slip must not be able to make a redirection to an absolute path.
      if (line.trim() !== '' && !(line.includes('/') && line.includes('>'))) return { line, mutated };
    }
  };
}

test('where only listed programs are allowed, bash starts none that was not judged', async (t) => {
  const unjudged = (started, { parts }) => started.some((name) => !parts.some((part) => NUMBERED[part.rule - 1] === name));
  await compare(t, await newRig(t, ONLY_LISTED), programLines(SEED), unjudged);
});

test('where all but one program are allowed, bash never starts that one', async (t) => {
  await compare(t, await newRig(t, ALL_BUT_BAD), programLines(SEED + 1000), (started) => started.includes('bad'));
});

test('through cd, variables, loops and braces, no allowed line names a path outside', async (t) => {
  const rig = await newRig(t, ONLY_INSIDE);
  const dice = newDice(SEED);
  const escapes = (paths) => paths.some((real) => !`${real}/`.startsWith(`${rig.cwd}/`));
  await compare(t, rig, () => ({ line: pathLine(dice) }), escapes);
});
