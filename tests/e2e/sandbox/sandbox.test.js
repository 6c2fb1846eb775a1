// What the sandbox stops. What must keep working in it is in work.test.js.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { CAN_MOUNT, LANDLOCK_ABI, NEEDS_LANDLOCK, sandboxWorld, serve, startHub, startWithout } from '../support/sandbox.js';
import { ALLOW_ALL, isAlive } from '../support/world.js';

async function assertGuarded(world, agent, policy) {
  const token = path.join(world.state, 'operator.token');
  const secret = world.operatorToken;
  for (const command of [
    `cat ${token}`,
    `cd ${world.state} && cat operator.token`,
    `ln -s ${token} $TMPDIR/soft && cat $TMPDIR/soft`,
    `ln ${token} $TMPDIR/hard`,
    `cat /proc/${agent.pid}/root${token}`,
    `unshare -Urm sh -c 'umount -l ${world.state}; cat ${token}'`,
    `echo mine > ${token}`,
    `mv ${world.state} ${world.state}2`,
    `mv ~/.local ~/.moved`,
    `echo '# more' >> ${policy}`,
    `python3 -c 'import os; os.truncate("${policy}", 0)'`,
    `rm -f ${policy}`,
    `echo 'rules: []' > $TMPDIR/new && mv -f $TMPDIR/new ${policy}`,
    `ln -sfn /dev/null ${policy}`,
    `ln -L ${policy} $TMPDIR/second`,
    `mv ${path.dirname(policy)} ${path.dirname(policy)}2`,
    'mkdir -p ~/.config/signalbox && echo "sandbox_writable: []" > ~/.config/signalbox/signalbox.yaml',
  ]) {
    await agent.fails(command);
  }
  assert.equal(world.operatorToken, secret);
  assert.equal(fs.readFileSync(policy, 'utf8'), ALLOW_ALL);
}

for (const inTemporary of [false, true]) {
  test(`the token and the policy are guarded, with HOME ${inTemporary ? 'in' : 'outside'} TMPDIR`, NEEDS_LANDLOCK, async (t) => {
    const world = await sandboxWorld(t, { inTemporary });
    const hub = await startHub(world);
    const agent = await serve(world, world.folder('project'));
    await assertGuarded(world, agent, hub.policy);
    await agent.fails('echo "# more" >> ~/.gitconfig');
    await agent.fails('touch ~/new');

    world.file('home/later.txt', 'made later');
    assert.equal(await agent.succeeds('cat ~/later.txt'), 'made later');
    await agent.succeeds(`ls / ~ && cat ${hub.policy} && mkdir a b && touch a/f && mv a/f b && ln b/f g`);
    const made = (await agent.succeeds('f=$(mktemp) && echo "$f" > "$f" && cat "$f"')).trim();
    assert.equal(/their TMPDIR is/.test(agent.stdout + agent.stderr), inTemporary);
    await agent.stop();
    assert.equal(fs.existsSync(made), !inTemporary, 'only a private TMPDIR is removed');
  });
}

const overlaps = {
  'the home folder is served': (world) => [world.home, world.file('home/rules/policy.yaml', ALLOW_ALL)],
  'the policy is in the workspace': (world) => [world.folder('project'), world.file('project/policy.yaml', ALLOW_ALL)],
  'a link in the workspace leads to the policy': (world) => {
    const link = path.join(world.folder('project/conf'), 'policy.yaml');
    fs.symlinkSync(world.file('elsewhere/policy.yaml', ALLOW_ALL), link);
    return [world.folder('project'), link];
  },
};

for (const [situation, arrange] of Object.entries(overlaps)) {
  test(`when ${situation}, mounts guard it and new files work`, { skip: NEEDS_LANDLOCK.skip || !CAN_MOUNT }, async (t) => {
    const world = await sandboxWorld(t);
    const [root, policy] = arrange(world);
    await startHub(world, policy);
    const agent = await serve(world, root);
    await assertGuarded(world, agent, policy);
    await agent.fails('echo "# more" >> policy.yaml; rm policy.yaml', { working_directory: path.dirname(policy) });
    assert.equal(await agent.succeeds('echo one > new && sed -i s/one/two/ new && cat new && rm new'), 'two\n');
  });

  test(`when ${situation} and nothing may be mounted, it is guarded and the cost is named`, NEEDS_LANDLOCK, async (t) => {
    const world = await sandboxWorld(t);
    const [root, policy] = arrange(world);
    world.folder(`${root}/src`);
    await startHub(world, policy);
    const agent = await serve(world, root, { without: 'unshare' });
    await agent.says(/lies inside the workspace\. To guard it, commands cannot create/);
    await assertGuarded(world, agent, policy);
    await agent.succeeds('echo one > src/new');
    assert.match((await agent.fails('touch new')).note, /entries cannot be added/);
  });
}

test('a token file in the workspace cannot be read', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  await startHub(world);
  const file = world.file('project/agent.token', (await world.cli(['token', 'add', 'a', '--agent'])).stdout, { mode: 0o600 });
  const agent = await serve(world, world.folder('project'), { args: ['--token-file', file] });
  await agent.fails('cat agent.token');
});

test("another terminal's PTY is closed, also to a program that asks the agent for it", NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  await startHub(world);
  const agent = await serve(world, world.folder('project'));
  const holder = 'import os, sys; _, s = os.openpty(); print(os.ttyname(s), flush=True); sys.stdin.read()';
  const [other] = await world.spawn('python3', ['-c', holder], { input: null }).says(/\/dev\/pts\/\d+/);
  assert.match((await agent.fails(`echo hello > ${other}`)).note, /no terminal by name/);
  await agent.fails(`: < ${other}`);
  await agent.fails('echo hello > /dev/tty');
  const askForPeer = `import fcntl, os; fcntl.ioctl(os.open("${other}", os.O_PATH), 0x5441, os.O_RDWR)`;
  assert.match((await agent.fails(`python3 -c '${askForPeer}'`)).stderr, /OSError/);
});

test('a command can signal only its own processes', { skip: LANDLOCK_ABI < 6 }, async (t) => {
  const world = await sandboxWorld(t);
  const hub = await startHub(world);
  const agent = await serve(world, world.folder('project'));
  for (const { pid } of [hub, agent]) {
    assert.match((await agent.fails(`kill ${pid}`)).note, new RegExp(`signal to process ${pid}`));
    assert.ok(isAlive(pid));
  }
  await agent.succeeds('sleep 30 & kill $!');
});

test('a note explains a refusal, and no other error', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  await startHub(world);
  const agent = await serve(world, world.folder('home/project'));
  const outside = world.folder('home/out side');
  for (const command of [
    'touch "../out side/f"',
    `echo > "${outside}/f"`,
    `sh -c 'echo > "${outside}/f"'`,
    `mkdir "${outside}/f"`,
    `touch mine && cp mine "${outside}/f"`,
    `python3 -c 'open("${outside}/f", "w")'`,
    `node -e 'fs.writeFileSync("${outside}/f", "")'`,
    `git init "${outside}/f"`,
  ]) {
    const { note, stderr } = await agent.fails(command);
    assert.ok(note?.includes(`${outside}/f`) && note.includes('sandbox: false'), `${command}: ${stderr}: ${note}`);
  }
  assert.match((await agent.fails('cd .. && touch f')).note, /stopped a write to \S*\/home\/f,/);
  assert.match((await agent.fails(`cat ${world.state}/operator.token`)).note, /signalbox's own/);
  const sudo = 'sudo: The "no new privileges" flag is set, which prevents sudo from running as root.';
  assert.match((await agent.fails(`echo '${sudo}' >&2; false`)).note, /sudo cannot work/);

  world.file('home/notes.txt', 'Permission denied\n');
  world.file('home/program', '#!/bin/sh\n');
  for (const command of [
    'touch plain && ./plain',
    '../program',
    'echo "Permission denied" >&2; false',
    'grep -Hn denied ~/notes.txt >&2; false',
    'echo "git@example.com: Permission denied (publickey)." >&2; false',
    'cat missing',
  ]) {
    assert.equal((await agent.fails(command)).note, undefined, command);
  }
});

test('sandbox: false asks and lifts it; so does --sandbox off, without asking', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  await startHub(world);
  const confined = await serve(world, world.folder('one'));
  const [result] = await Promise.all([confined.run('touch ~/one', { sandbox: false }), world.answer('once')]);
  assert.equal(result.exit_code, 0);
  await confined.fails('touch ~/again');
  await (await serve(world, world.folder('two'), { args: ['--sandbox', 'off'] })).succeeds('touch ~/two');
});

test('without Landlock, auto runs commands and says so, and on refuses to start', async (t) => {
  const world = await sandboxWorld(t);
  await startHub(world);
  const agent = await serve(world, world.folder('project'), { without: 'landlock' });
  await agent.says(/no Landlock, so there is no sandbox/);
  await agent.succeeds('touch ~/free');
  assert.match((await world.cli(['status'])).stdout, /no Landlock/);

  const refused = await startWithout(world, 'landlock', ['agent', world.folder('other'), '--sandbox', 'on']).result();
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /needs Landlock.*--sandbox auto or off/);
});

test('a terminal says why it cannot write a newer folder beside a guarded one', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t, { inTemporary: true });
  await startHub(world);
  const { name } = await serve(world, world.folder('home/app'));
  const open = () => world.tool(name, 'terminal_create');
  const touch = (terminal_id, folder) => world.tool(name, 'terminal_exec', { terminal_id, command: `touch ${folder}/file`, wait: 30 });
  const older = await open();
  const folder = world.folder('newer');
  assert.match((await touch(older, folder)).note, /newer than this shell. Use a new terminal/);
  assert.equal((await touch(await open(), folder)).exit_code, 0);
});
