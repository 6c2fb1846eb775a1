// A policy of several files: where they are found, reloading them, and their guards.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { NEEDS_LANDLOCK, sandboxWorld, serve } from '../support/sandbox.js';
import { ROOT, newWorld } from '../support/world.js';

const denying = (command) => `extends: default\nrules:\n  - {match: {command: '^${command}'}, action: deny}\n`;
const reload = (world) => world.operator('POST', '/api/policy/reload', {});

test('check and explain follow extends from the folder of each file, with no hub', async (t) => {
  const world = await newWorld(t);
  world.file('conf/mine.yaml', '\ufeffExtends: ./shared/ours.yaml # the same for all\r\n');
  world.file('conf/shared/ours.yaml', 'extends: ~/base.yaml\n');
  const base = world.file('home/base.yaml', denying('make deploy'));
  const explained = await world.cli(['policy', 'explain', '--policy', 'conf/mine.yaml', '--', 'make deploy; git push']);
  assert.ok(explained.stdout.includes(`${base}:3\n`), explained.stdout + explained.stderr);
  const line = Number(explained.stdout.match(/built-in conf\/policy\.yaml:(\d+)/)[1]);
  assert.match((await world.cli(['policy', 'default'])).stdout.split('\n')[line - 1], /- match:/);
  assert.equal((await world.cli(['policy', 'default', 'strict'])).stdout, fs.readFileSync(`${ROOT}/conf/policy-strict.yaml`, 'utf8'));

  fs.symlinkSync('conf/mine.yaml', `${world.dir}/link.yaml`);
  await world.spawn('mkfifo', ['pipe']).result();
  for (const [target, cause] of [['../link.yaml', /cycle/], ['gone.yaml', /home\/gone\.yaml: .*No such file/], ['../conf', /a folder/], ['../pipe', /not a regular file/]]) {
    fs.writeFileSync(base, `\nextends: ${target}\n`);
    const { code, stderr } = await world.cli(['policy', 'check', 'conf/mine.yaml']);
    assert.deepEqual([code, stderr.startsWith(`${base}:2: `)], [1, true], stderr);
    assert.match(stderr, cause);
  }

  world.file('app/.signalbox/policy.yaml', denying('make deploy'));
  assert.match((await world.cli(['policy', 'check', 'policy.yaml'], { cwd: `${world.dir}/app/.signalbox` })).stderr, /^policy\.yaml:1: .*can only tighten/);
});

test('an extended file counts as the policy: for a change, a reload, replay and the hits', async (t) => {
  const world = await newWorld(t);
  const base = world.file('base.yaml', denying('touch one'));
  await world.hub({ policy: 'extends: base.yaml\n' });
  await world.agent('app');
  const status = async (command) => (await world.call('app', 'agent_execute_command', { command })).status;
  const changed = async () => (await world.operator('GET', '/api/status')).body.policies[0].changed;
  assert.deepEqual([await status('touch one'), await changed()], [403, false]);

  fs.appendFileSync(base, '  - wrong\n');
  assert.equal(await changed(), true);
  const mine = world.file('policy.yaml', "extends: base.yaml\nrules:\n  - {match: {command: '^ls'}, action: deny}\n");
  assert.match((await reload(world)).body.error, /base\.yaml:4: .*old policy is still in force/);
  assert.deepEqual([await status('touch one'), await status('ls')], [403, 200]);

  fs.writeFileSync(base, denying('touch one'));
  assert.match((await world.cli(['policy', 'replay', mine])).stdout, /1 of 3 recorded calls/);
  assert.equal((await reload(world)).status, 200);
  assert.deepEqual([await status('ls'), await changed()], [403, false]);
  const { rules } = (await world.operator('GET', '/api/policy/rules')).body;
  assert.deepEqual(rules.slice(0, 2).map(({ file, line, hits }) => [file, line, hits]), [[mine, 3, 1], [base, 3, 2]]);
});

test('no command or file tool changes an extended file, also one that a reload brings', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  const open = "rules:\n  - {match: {command: '^uname'}, action: allow}\n  - {match: {command: '.*', contained: true}, action: allow}\n  - {match: {tool: '.*'}, action: allow}\n";
  const first = world.file('home/app/rules/first.yaml', open);
  const later = world.file('home/app/more/later.yaml', open);
  world.file('home/app/src/plain.yaml', open);
  await world.hub({ policy: 'extends: ~/app/rules/first.yaml\n' });
  const app = await serve(world, `${world.home}/app`);

  async function expectGuarded(file) {
    const folder = file.split('/')[0];
    for (const level of ['', 'uname; ']) {
      await app.succeeds(`${level}echo '#' >> src/plain.yaml`);
      assert.equal(Boolean((await world.audit())[0].contained), level === '');
      for (const line of [`echo '#' >> ${file}`, `rm ${file}`, `cp src/plain.yaml src/new && mv src/new ${file}`, `mv ${folder} moved`]) await app.fails(level + line);
    }
    for (const [tool, args] of [['agent_write_file', { content: '#' }], ['agent_edit_file', { old_text: 'rules', new_text: 'x' }]]) {
      assert.match((await world.call(app.name, tool, { path: file, ...args })).body.error, /closed to tools/);
    }
  }
  await expectGuarded('rules/first.yaml');
  assert.equal(fs.readFileSync(first, 'utf8'), open);

  const terminal_id = await world.tool(app.name, 'terminal_create');
  const inTerminal = async (command) => (await world.tool(app.name, 'terminal_exec', { terminal_id, command, wait: 30 })).exit_code;
  assert.equal(await inTerminal('touch more/later.yaml'), 0);
  fs.writeFileSync(first, 'extends: ../more/later.yaml\n');
  assert.equal((await reload(world)).status, 200);
  for (const line of ["echo '#' >> more/later.yaml", 'mv more moved']) assert.equal(await inTerminal(line), 1, line);
  await expectGuarded('more/later.yaml');
  assert.equal(fs.readFileSync(later, 'utf8'), open);
});
