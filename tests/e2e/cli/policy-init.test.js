// `signalbox policy init`: the files that it writes load, and nothing is ever overwritten.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { newWorld } from '../support/world.js';

const uncommented = (file) => fs.readFileSync(file, 'utf8').replace(/^ {2}# /gm, '  ');
const verdictOf = async (world, command, ...flags) => JSON.parse((await world.cli(['policy', 'explain', '--json', ...flags, '--', command])).stdout).verdict;

test('the file loads as it is and with its samples, on every base', async (t) => {
  const world = await newWorld(t);
  const file = path.join(world.home, '.config/signalbox/policy.yaml');
  for (const [base, verdict] of [[[], 'allow'], [['cautious'], 'confirm'], [['trusting'], 'confirm'], [['strict'], 'deny']]) {
    const { code, stdout } = await world.cli(['policy', 'init', ...base]);
    assert.equal(code, 0);
    assert.ok(stdout.includes(file) && stdout.includes('signalbox policy reload'), stdout);
    assert.equal(await verdictOf(world, 'touch x'), verdict);
    for (const text of [fs.readFileSync(file), uncommented(file)]) {
      fs.writeFileSync(file, text);
      assert.deepEqual(JSON.parse((await world.cli(['policy', 'check', '--json', file])).stdout).warnings, []);
    }
    assert.equal(await verdictOf(world, 'terraform destroy'), 'deny');
    fs.rmSync(file);
  }
});

test('it refuses a file that is there, a link, a misnamed file and an unknown base', async (t) => {
  const world = await newWorld(t);
  const folder = world.folder('home/.config/signalbox');
  const refuses = async (args, cause) => {
    const { code, stderr } = await world.cli(['policy', 'init', ...args]);
    assert.notEqual(code, 0);
    assert.match(stderr, cause);
  };
  await refuses(['careful'], /cautious, trusting and strict/);
  await refuses(['cautious', '--team'], /extends no other/);
  await refuses(['--limit', '3'], /init takes no --limit/);
  await refuses(['strict', 'now'], /unexpected argument "now"/);
  assert.deepEqual(fs.readdirSync(folder), []);

  const file = path.join(folder, 'policy.yaml');
  fs.symlinkSync('elsewhere', file);
  await refuses([], /is there already/);
  assert.deepEqual(fs.readdirSync(folder), ['policy.yaml']);
  fs.rmSync(file);
  fs.writeFileSync(file, 'mine');
  await refuses([], /is there already/);
  assert.equal(fs.readFileSync(file, 'utf8'), 'mine');
  fs.renameSync(file, path.join(folder, 'policy.yml'));
  await refuses([], /policy\.yml/);
});

test("--team writes at the repository's top, and its samples hold for a real call", async (t) => {
  const world = await newWorld(t);
  const cwd = world.folder('home/app/src/deep');
  const root = path.join(world.home, 'app');
  execFileSync('git', ['init', '-q', root]);
  assert.equal((await world.cli(['policy', 'init', '--team'], { cwd })).code, 0);
  assert.match((await world.cli(['policy', 'init', '--team'], { cwd })).stderr, /is there already/);

  await world.hub({ policy: "rules: [{match: {tool: '.*'}, action: allow}]" });
  await world.agent('app');
  const deploy = () => world.call('app', 'agent_execute_command', { command: 'make deploy' });
  assert.equal((await deploy()).body.error, undefined);
  const file = path.join(root, '.signalbox/policy.yaml');
  fs.writeFileSync(file, uncommented(file));
  assert.match((await deploy()).body.error, /only CI deploys/);

  const explain = (workspace) => world.cli(['policy', 'explain', '--workspace', workspace, '--', 'make deploy']);
  const { stdout, stderr } = await explain('app');
  assert.deepEqual([stdout.match(/only CI deploys/g).length, stderr], [1, '']);
  assert.match((await explain('ap')).stderr, /no workspace "ap" is served/);
});
