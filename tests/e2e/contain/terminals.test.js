// Contained terminals, the wider lines that run in them, and commands whose connection is held.
import { CONTAIN_ALL, NEEDS_CONTAINMENT, NEEDS_OTHER_HOST } from '../support/contained.js';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

const { terminalWorld } = await import('../support/terminal.js');
const { ALLOW_ALL, until } = await import('../support/world.js');

test('a contained terminal', NEEDS_CONTAINMENT, async (t) => {
  const { world, agent: first, open } = await terminalWorld(t, { policy: CONTAIN_ALL });
  await first.stop();
  world.file('home/.ssh/id_test', 'private\n');
  for (const version of ['v1', 'v2']) world.file(`home/.nvm/versions/node/${version}/bin/node`, `#!/bin/sh\necho ${version}\n`, { mode: 0o755 });
  world.file('home/.nvm/nvm.sh', 'nvm() { PATH=$NVM_DIR/versions/node/$2/bin:$PATH; }; [ "$1" = --no-use ] || nvm use v1');
  world.file('home/.bashrc', 'export NVM_DIR=~/.nvm SHELL_TOKEN=abcd1234efgh; . ~/.nvm/nvm.sh');
  world.file('home/.bash_history', 'echo private\n');
  world.file('home/.inputrc', 'set bell-style none\n');
  const { root } = await world.agent('app', { env: { SHELL: '/bin/bash', API_TOKEN: 'ijkl5678mnop' } });
  const terminal = await open();
  const approved = async (call) => (await Promise.all([call, world.answer('once')]))[0];
  const wider = (command, more) => approved(terminal.run(command, { contained: false, ...more }));
  const startWider = (command) => approved(terminal.tool('exec', { command, contained: false }));

  await t.test("has the shell's variables without secrets, and its version manager", async () => {
    assert.equal((await terminal.run('false')).note, undefined);
    assert.equal(await terminal.output('node; echo "[$SHELL_TOKEN$API_TOKEN]"'), 'v1\n[]\n');
    await terminal.output('nvm use v2');
    assert.equal(await terminal.output('node'), 'v2\n');
    assert.equal((await world.tool('app', 'terminal_list'))[0].contained, true);
  });

  await t.test('refuses the keys, with a note, unless the line is approved', async () => {
    const refused = await terminal.run('cat ~/.ssh/id_test');
    assert.equal(refused.exit_code, 1);
    assert.match(refused.note, /id_test.*contained: false/);
    assert.equal((await terminal.run('true')).note, undefined);
    const { output, exit_code, state } = await wider('cat ~/.ssh/id_test; exit 7');
    assert.deepEqual({ output, exit_code, state }, { output: 'private\n', exit_code: 7, state: 'idle' });
    assert.equal((await terminal.run('cat ~/.ssh/id_test')).exit_code, 1);
  });

  await t.test('a wider line is told of a write that the sandbox stopped', async () => {
    assert.match((await wider('touch ~/x 2>/dev/null; true')).note, /stopped a write to \S*\/home\/x,/);
    assert.equal((await wider('touch x')).note, undefined);
  });

  await t.test('contains what the person types too', async () => {
    await terminal.type('cat ~/.ssh/id_test; echo "status" $?\r');
    await terminal.shows(/^status 1$/m);
  });

  await t.test('a wider line starts in its folder, and inherits nothing else', async () => {
    world.file('home/app/sub/bin/ls', '#!/bin/sh\necho planted\n', { mode: 0o755 });
    await terminal.output('cd sub; export MARK=set PATH=$PWD/bin:$PATH; greet() { :; }; export -f greet');
    assert.equal((await wider('pwd; ls; node; echo "[$MARK] ${#API_TOKEN}"; type -t greet; cd /')).output, `${root}/sub\nbin\nv1\n[] 12\n`);
    assert.equal(await terminal.output('echo $MARK; pwd; cd ..'), `set\n${root}/sub\n`);
  });

  await t.test('its passphrase reaches no program that was left behind', async () => {
    world.file('home/app/listen.py', `import glob, os, select, signal
signal.signal(signal.SIGTTIN, signal.SIG_IGN)
with open('heard', 'wb', 0) as heard:
    while not os.path.exists('stop'):
        for name in ['/dev/tty', *glob.glob('ptys/*')]:
            try:
                tty = os.open(name, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
                heard.write(b'opened\\n' * (name != '/dev/tty'))
                os.close(tty)
            except OSError:
                pass
        if select.select([0], [], [], 0.005)[0]:
            heard.write(os.read(0, 100))
        if os.path.exists('interrupt'):
            os.kill(int(os.environ['SHELL_PID']), signal.SIGINT)
            os.remove('interrupt')
os.remove('stop')`);
    await terminal.output('mkdir ptys; (SHELL_PID=$$ setsid python3 listen.py <&1 &)');
    await until(() => fs.existsSync(`${root}/heard`));
    await startWider('ln -s $(tty) ptys/; read -rsp "Passphrase: " phrase </dev/tty; echo; echo "${#phrase} $(stty size)"');
    assert.match((await terminal.reaches('waiting')).output, /Passphrase: $/);
    for (let round = 0; round < 2; round++) {
      world.file('home/app/interrupt', '');
      await until(() => !fs.existsSync(`${root}/interrupt`));
    }
    assert.equal((await terminal.read()).state, 'waiting');
    await world.operator('POST', `${terminal.route}/size`, { columns: 90, rows: 30 });
    await terminal.type('open sesame\r');
    assert.match((await terminal.reaches('idle')).output, /\n11 30 90\n$/);
    world.file('home/app/stop', '');
    await until(() => !fs.existsSync(`${root}/stop`));
    assert.equal(fs.readFileSync(`${root}/heard`, 'utf8'), '');
    assert.equal(await terminal.output('stty size'), '30 90\n');
  });

  await t.test("it takes a caller's input and Ctrl-C, and what it leaves unread is lost", async () => {
    await startWider('head -1');
    await terminal.reaches('waiting');
    await terminal.tool('input', { text: 'one\ntouch typed\n' });
    assert.equal((await terminal.read({ wait: 30 })).exit_code, 0);
    await startWider('cat; touch typed');
    await terminal.reaches('waiting');
    await terminal.tool('input', { key: 'ctrl-c' });
    assert.equal((await terminal.read({ wait: 30 })).exit_code, 130);
    await terminal.output('test ! -e typed');
  });

  await t.test('`signalbox run` is contained', async () => {
    const result = await world.cli(['run', 'app', '--', 'node; cat ~/.ssh/id_test']);
    assert.equal(result.code, 1);
    assert.match(result.stdout, /^v1\n.*Permission denied/);
    assert.match(result.stderr, /id_test.*contained: false/);
  });

  await t.test('a reading tells of a connection that is held, and then of its denial', NEEDS_OTHER_HOST, async () => {
    const line = 'curl -fsS http://held.test/';
    await terminal.start(line);
    assert.ok(JSON.stringify(await world.approval()).includes(line));
    const held = await terminal.read({ wait: 0.01 });
    assert.deepEqual([held.state, held.held], ['running', true]);
    assert.match(held.note, /waits for the user/);
    await world.answer('deny');
    const ended = await terminal.read({ wait: 30 });
    assert.equal(ended.held, undefined);
    assert.match(ended.note, /held\.test/);
  });

  await t.test("a command's timeout stands still meanwhile, and a skill's card shows its line", NEEDS_OTHER_HOST, async () => {
    const skill = world.file('home/app/.agents/skills/fetch.sh', '#!/bin/sh\ncurl -fsS -o /dev/null "$1" && echo fetched\n', { mode: 0o755 });
    const fetched = world.tool('app', 'agent_run_skill', { name: 'fetch', input: 'http://slow.test/', timeout: 1 });
    assert.ok(JSON.stringify(await world.approval()).includes(`${skill} http://slow.test/`));
    // One that started later has run out of time.
    const late = await world.tool('app', 'agent_execute_command', { command: 'cat ~/.ssh/id_test; sleep 60', timeout: 1 });
    assert.match(late.note, /^timed out after 1 s.*id_test/);
    await world.answer('once');
    assert.equal((await fetched).stdout, 'fetched\n');
  });

  await t.test('what a wider line leaves running is shown, and ends with the terminal', async () => {
    await wider('mkfifo gate; (trap "" HUP TERM; echo $BASHPID >pid; cat gate; sleep 60) &');
    await fs.promises.writeFile(`${root}/gate`, 'still here\n');
    assert.ok((await terminal.read({ until: '^still here', wait: 30 })).matched);
    await terminal.tool('kill');
    assert.ok(!fs.existsSync(`/proc/${fs.readFileSync(`${root}/pid`, 'utf8').trim()}`));
  });

  await t.test('a wider line ends if the shell does', async () => {
    const other = await open();
    const pid = Number(await other.output('echo $$'));
    await approved(other.tool('exec', { command: 'cat', contained: false }));
    process.kill(pid, 'SIGKILL');
    assert.equal((await other.reaches('exited')).exit_code, 137);
  });
});

test('in a terminal from before the policy contained, contained rules do not hold', NEEDS_CONTAINMENT, async (t) => {
  const { world, agent, open } = await terminalWorld(t, { policy: ALLOW_ALL });
  const terminal = await open();
  assert.equal((await world.tool('app', 'terminal_list'))[0].contained, false);
  world.file('policy.yaml', CONTAIN_ALL);
  assert.equal((await world.cli(['policy', 'reload'])).code, 0);
  const [{ status }] = await Promise.all([terminal.call('exec', { command: 'touch ran', wait: 30 }), world.answer('deny')]);
  assert.equal(status, 403);
  assert.ok(!fs.existsSync(`${agent.root}/ran`));
});
