// How a command line is split into flags and operands.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { newWorld } from '../support/world.js';

const ENVIRONMENTS = [{}, { POSIXLY_CORRECT: '1' }];

test('flags stand anywhere before --, in either form, whatever POSIXLY_CORRECT says', async (t) => {
  const world = await newWorld(t);
  const policy = world.file('--rules.yaml', "rules: [{match: {tool: '.*'}, action: allow}]");
  for (const env of ENVIRONMENTS) {
    for (const args of [
      ['policy', 'explain', '--json', '--policy', policy, '--', 'ls', '-la', '--json', '--help', '--'],
      ['--policy', policy, '--json', 'policy', '--', 'explain', 'ls', '-la', '--json', '--help', '--'],
      ['--json=false', 'policy', '--policy=--rules.yaml', 'explain', 'ls', '--json=yes', '--state_dir', 'x', '--', '-la', '--json', '--help', '--'],
      ['--Policy', policy, 'policy', 'explain', '--JSON', '--STATE-dir=x', '--', 'ls', '-la', '--json', '--help', '--'],
      ['--json', `--policy=${policy}`, '--', 'policy', 'explain', 'ls', '-la', '--json', '--help', '--'],
    ]) {
      const { code, stdout, stderr } = await world.cli(args, { env });
      assert.equal(code, 0, stderr);
      assert.equal(JSON.parse(stdout).parts[0].command, 'ls -la --json --help --', args.join(' '));
    }
  }
});

test('an abbreviated, misplaced or incomplete flag is named, and exits 2', async (t) => {
  const world = await newWorld(t);
  for (const env of ENVIRONMENTS) {
    for (const [line, cause] of [
      ['status --js', 'unknown flag --js'],
      ['--js status', 'unknown flag --js'],
      ['--state-d status', 'unknown flag --state-d'],
      ['status --state-d', 'unknown flag --state-d'],
      ['approve abc --pre=npm', 'unknown flag --pre'],
      ['audit --c x', 'unknown flag --c'],
      ['up --agent 1', 'unknown flag --agent'], // a flag of `chat`, and the start of --agent-port
      ['status --=1', 'unknown flag --'],
      ['status --port 1', 'unknown flag --port'],
      ['agent --mcp-servers x', 'unknown flag --mcp-servers'],
      ['status -json', 'unknown flag -json'],
      ['-json status', 'unknown flag -json'],
      ['run app ls -la', 'unknown flag -la; put -- before the command'],
      ['status --hub', '--hub needs a value: URL'],
      ['approve abc --prefix --json', '--prefix needs a value: WORDS'],
      ['approve --prefix -- abc', '--prefix needs a value: WORDS'],
      ['approve abc --prefix=', '--prefix must be UTF-8 text, and not empty'],
      ['audit --limit -1', '--limit must be a whole number from 1 to 1000, not "-1"'],
      ['status --json=perhaps', '--json must be true or false, not "perhaps"'],
      ['status --json true', 'unexpected argument "true"'],
      ['status -', 'unexpected argument "-"'],
    ]) {
      const { code, stderr } = await world.cli(line.split(' '), { env });
      assert.deepEqual([code, stderr.split('\n')[0]], [2, `signalbox: ${cause}`], line);
    }
  }
});
