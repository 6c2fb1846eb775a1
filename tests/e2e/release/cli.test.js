// The commands, subcommands and flags in the manual of release 0.1 are all still there.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { KEYS } from '../support/lm-studio.js';
import { newWorld } from '../support/world.js';
import { failing, filled, manual, newReleaseWorld } from './release.js';

const { everywhere, commands, lines } = manual('cli');

test('each command takes its flags', async (t) => {
  const world = await newWorld(t);
  // Flags are read before the settings, so a broken file ends a command that took them all.
  const broken = world.file('broken.yaml', 'invented: 1\n');
  const values = { N: '1000', S: '1.5', MIB: '1', ID: '1', SHARE: 'max', URL: world.url, HOST: '127.0.0.1', FILE: broken, DIR: world.dir };
  values['HOST:PORT'] = `127.0.0.1:${world.port}`;

  /** A flag is written as in the manual: "--json", "--port N" or "--undo on|off". */
  function wordsOf(flag, round) {
    const [name, value] = flag.split(' ');
    if (value === undefined) return [name];
    const choices = value.split('|');
    return [name, name.endsWith('-port') ? String(world.port) : (values[value] ?? choices[round % choices.length])];
  }

  async function takes(command, flags) {
    const rounds = Math.max(...flags.map((flag) => flag.split('|').length));
    for (let round = 0; round < rounds; round++) {
      const { code, stderr } = await world.cli([...command.split(' '), ...flags.flatMap((flag) => wordsOf(flag, round)), '--config', broken]);
      if (code !== 1 || !stderr.includes(`${broken}:1`)) return false;
    }
    // A flag that is gone could still pass as the abbreviation of another.
    const { stdout } = await world.cli([command.split(' ')[0], '--help']);
    return flags.every((flag) => new RegExp(`${flag.split(' ')[0]}(?![\\w-])`).test(stdout));
  }

  const missing = async (command, flags) => ((await takes(command, flags)) ? [] : failing(flags, (flag) => takes(command, [flag])));
  for (const [command, flags] of Object.entries(commands)) {
    await t.test(command, async () => assert.deepEqual(await missing(command, [...flags, ...everywhere]), []));
  }

  await t.test('an invented command, flag or choice is reported', async () => {
    assert.deepEqual(await missing('invented', ['--json']), ['--json']);
    const invented = ['--invented', '--notify on|invented', '--confirm S'];
    assert.deepEqual(await missing('hub', ['--json', ...invented]), invented);
  });

  await t.test('--version', async () => assert.match((await world.cli(['--version'])).stdout, /^signalbox \d+\.\d+/));
});

test('each subcommand runs', async (t) => {
  const { world, studio, hold } = await newReleaseWorld(t);
  const names = {
    first: await hold('first'),
    second: await hold('second'),
    policy: path.join(world.dir, 'policy.yaml'),
    studio: studio.url,
    model: KEYS.qwen,
  };
  async function runs(line) {
    const input = line.includes(' key ') ? 'test-only\n' : '';
    return (await world.cli(filled(line.split(' '), names), { input })).code === 0;
  }
  const invented = ['policy invented', 'token invented', 'grants invented 1', 'models app invented', 'setup invented'];
  assert.deepEqual(await failing([...invented, ...lines], runs), invented);
});
