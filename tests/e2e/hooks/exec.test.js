// `signalbox exec`: a client's command runs in the agent, and behaves as the client's own child would.
import { NEEDS_CONTAINMENT, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { beforeCommand, hook, startLine } from '../support/hooks.js';
import { PROGRAM, isAlive, newWorld, until } from '../support/world.js';

const SECRET = 'q7Zr2LmX9vKp4TnW8sYb3HdF'; // made up
const POLICY = `rules:
  - match: {tool: network_connect}
    action: confirm
  - match: {command: '^printenv$'}
    action: allow
  - match: {command: '.*', contained: true}
    action: allow
  - match: {tool: '.*'}
    action: confirm
`;
// It gives the name that a listing shows, as an agent would give the channel's.
const STRANGER = `import socket, sys
s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
s.connect(sys.argv[1]); s.send(b'\\1' + sys.argv[1].encode()); print(s.recv(99))`;

describe('signalbox exec', NEEDS_CONTAINMENT, () => {
  let world, root;
  before(async () => {
    world = await newWorld();
    // Too long for a socket's address.
    world.env.SIGNALBOX_STATE_DIR = world.state = world.folder(`home/${'long '.repeat(24)}state`);
    world.hubProcess = await world.hub({ policy: POLICY });
    ({ root } = await serveContained(world));
  });
  after(() => world.close());

  async function wrap(command, client = 'codex', folder = root) {
    const asked = await hook(world, client, folder, beforeCommand(client, folder, command));
    assert.ok(asked.line, asked.reason);
    return asked.line;
  }

  /** The first try is denied, as nothing shows the question; the retry has the answer. */
  async function wrapApproved(command) {
    assert.ok((await hook(world, 'codex', root, beforeCommand('codex', root, command))).denied);
    await world.answer('once');
    return wrap(command);
  }

  const start = (line, options) => startLine(world, line, { cwd: root, ...options });
  /** Its process is that of `signalbox exec` itself. */
  const startBare = (line) => start(line.replace(/^(command )?/, 'exec '));
  const run = async (command, options) => start(await wrap(command), options).result();
  const exists = (name) => fs.existsSync(path.join(root, name));
  const sockets = () => fs.readdirSync(path.join(world.state, 'run/exec'));
  const pidIn = async (started) => Number((await started.says(/pid (\d+)\r?\n/))[1]);

  test('passes on both streams, the input, the umask and the status, which is recorded', async () => {
    const line = await wrap('read -r a; echo "out $a"; echo err >&2; umask; exit 7');
    world.file('input', 'one\ntwo\n');
    const ran = await start(`umask 027; { ${line}; echo $?; cat; } <../../input`, { env: { SIGNALBOX_HUB: '', SIGNALBOX_STATE_DIR: '' } }).result();
    assert.deepEqual([ran.stdout, ran.stderr], ['out one\n0027\n7\ntwo\n', 'err\n']);
    await until(async () => (await world.audit())[0].exit_code === 7);
    const merged = await start(`${await wrap('for n in 1 2 3; do echo o$n; echo e$n >&2; done; kill -KILL $$')} 2>&1`).result();
    assert.deepEqual([merged.stdout, merged.code], ['o1\ne1\no2\ne2\no3\ne3\n', 137]);
    assert.deepEqual(sockets(), []);
  });

  test('lets the command read its input and not write there, and leaves what it has not read', async () => {
    // The shell that reads its commands from this pipe has no sandbox.
    world.file('home/app/type.sh', 'echo "touch typed" >/dev/stdin; echo "touch typed" >&0');
    await start('bash < <(echo "$LINE"; until [ -e over ]; do sleep 0.02; done)', { env: { LINE: `${await wrap('bash type.sh')}; touch over` } }).result();
    assert.ok(!exists('typed'));
    const file = world.file('home/both-ways', 'kept\n');
    assert.equal((await start(`${await wrap('cat; bash type.sh')} <>'${file}'`).result()).stdout, 'kept\n');
    assert.equal(fs.readFileSync(file, 'utf8'), 'kept\n');

    const input = Array.from({ length: 20_000 }, (_, i) => `${i}\n`).join('');
    // Node gives a child a socket.
    for (const through of ['', 'cat |']) {
      const ran = await start(`${through} { ${await wrap('head -c 10001; read -r a; echo "$a"')}; ${await wrap('cat')}; }`, { input }).result();
      assert.equal(ran.stdout, input);
    }
  });

  test('runs nothing without a good ticket, for another command, or in another folder', async () => {
    const used = await wrap('touch once');
    await start(`${used} && rm once`).result();
    const lines = [
      [used, /ticket/],
      [(await wrap('touch judged')).replace('judged', 'other'), /ticket/],
      [`'${PROGRAM}' exec --hub ${world.url} --state-dir '${world.state}' ${'0'.repeat(24)} 'touch other'`, /ticket/],
      [`'${PROGRAM}' exec touch other`, /send the plain command/],
      [`'${PROGRAM}' exec --odd`, /send the plain command/],
      [`mkdir sub; cd sub && ${await wrap('touch ../other')}`, /judged for .* but started in .*sub/],
    ];
    for (const [line, why] of lines) {
      const { code, stderr } = await start(line).result();
      assert.equal(code, 126, line);
      assert.match(stderr, /^signalbox: .*\n$/);
      assert.match(stderr, why);
    }
    assert.deepEqual(['once', 'other', 'judged'].filter(exists), []);
    assert.deepEqual(sockets(), []);
  });

  test('tells nothing to a stranger on its socket, and clears a dead one away', async () => {
    const [killed, line] = [await wrap('true'), await wrap('echo fine')];
    world.hubProcess.child.kill('SIGSTOP');
    let waiting;
    try {
      const listens = (name) => !name.includes('.');
      waiting = startBare(killed);
      const dead = await until(() => sockets().find(listens));
      await waiting.stop('SIGKILL');
      waiting = start(line);
      const name = await until(() => sockets().find((other) => other !== dead && listens(other)));
      assert.deepEqual(sockets(), [name]);
      const stranger = await world.spawn('python3', ['-c', STRANGER, name], { cwd: path.join(world.state, 'run/exec') }).result();
      assert.equal(stranger.stdout, "b''\n");
    } finally {
      world.hubProcess.child.kill('SIGCONT');
    }
    assert.equal((await waiting.result()).stdout, 'fine\n');
  });

  test('contains the command, says how to ask for more, and gives a sandboxed one no way back in', async () => {
    world.file('home/.ssh/id_ed25519', 'made-up key\n');
    const refused = await run('cat ~/.ssh/id_ed25519');
    assert.equal(refused.stdout, '');
    assert.match(refused.stderr, /\nsignalbox: the sandbox refused reading .*`# contained: false` the command's first line\n$/);
    const inner = await wrap('touch nested');
    world.file('home/app/nested.sh', inner);
    const wider = await start(await wrapApproved('# contained: false\ncat ~/.ssh/id_ed25519; bash nested.sh')).result();
    assert.deepEqual([wider.stdout, wider.code, exists('nested')], ['made-up key\n', 126, false]);
    assert.match(wider.stderr, /cannot work inside a sandbox/);
    const outside = await start(await wrapApproved('# contained: false\ntouch ~/outside')).result();
    assert.match(outside.stderr, /with sandbox: false, which .*\w\. To ask for that, make `# sandbox: false`/);
  });

  test("has the client's variables and toolchains, and masks its secrets", async () => {
    world.file('home/sdk/lib/greeting', 'from the sdk\n');
    world.file('home/sdk/bin/greet', '#!/bin/sh\ncat "${0%/*}/../lib/greeting"\n', { mode: 0o755 });
    const env = { PATH: `${root}/bin:${world.home}/sdk/bin:${world.env.PATH}`, MOOD: 'calm', DEPLOY_TOKEN: SECRET, SIGNALBOX_ODD: 'x', CDPATH: '/' };
    const contained = await run('greet; echo "$MOOD,$DEPLOY_TOKEN,$SIGNALBOX_ODD,$CDPATH,$PAGER"', { env });
    assert.equal(contained.stdout, 'from the sdk\ncalm,,,,cat\n');
    const patcher = world.file('home/lib/node_modules/codex/bin/codex', '#!/bin/sh\necho patched\n', { mode: 0o755 });
    fs.symlinkSync(patcher, path.join(world.folder('home/.codex/tmp/arg0/codex-arg0abc'), 'apply_patch'));
    assert.equal((await run('apply_patch')).stdout, 'patched\n');
    const wider = await run('printenv', { env });
    assert.match(wider.stdout, /^DEPLOY_TOKEN=\[masked:\w{8}\]$/m);
    assert.match(wider.stdout, /^PATH=[^:]*\/sdk\/bin:/m);
    assert.doesNotMatch(wider.stdout, /SIGNALBOX_ODD|CDPATH/);
    assert.match(wider.stderr, /^signalbox: secrets are shown as/);

    world.file('home/app/prompt.sh', `printf 'Key: '; read -r; printf ${SECRET.slice(0, 12)}; echo ${SECRET.slice(12)}`);
    const asking = start(await wrap('bash prompt.sh'), { input: null });
    await asking.says(/^Key: $/);
    asking.child.stdin.end('\n');
    assert.match((await asking.result()).stdout, /^Key: \[masked:\w{8}\]\n$/);
  });

  test('keeps bytes as they are, waits for a slow reader, and stops at a closed pipe', async () => {
    const bytes = createHash('shake256', { outputLength: 1 << 20 }).digest();
    world.file('home/app/bytes', bytes);
    const summed = await start(`${await wrap('cat bytes')} | sha256sum`).result();
    assert.equal(summed.stdout.slice(0, 64), createHash('sha256').update(bytes).digest('hex'));
    const full = await start(`${await wrap('echo lost')} >/dev/full`).result();
    assert.equal(full.code, 1);
    assert.match(full.stderr, /its output could not be written/);

    const endless = start(`exec 3<&0; ${await wrap('echo pid $$ >&2; exec yes')} | { read -r <&3; head -n 2; }; echo \${PIPESTATUS[0]}`, { input: null });
    const pid = await pidIn(endless);
    const written = () => Number(fs.readFileSync(`/proc/${pid}/io`, 'utf8').match(/wchar: (\d+)/)[1]);
    let last, same;
    await until(() => {
      same = last === (last = written()) ? same + 1 : 0;
      return last > 1 << 16 && same > 5;
    }, 'the command to wait');
    assert.ok(last < 16 << 20, `${last} bytes were taken`);
    endless.child.stdin.end('\n');
    assert.equal((await endless.result()).stdout, 'y\ny\n141\n');
  });

  test('passes signals on, and its death ends the tree', async () => {
    const trapping = startBare(await wrap('trap "echo caught; exit 5" INT; echo ready; while :; do sleep 0.05; done'));
    await trapping.says(/ready/);
    assert.equal(await trapping.stop('SIGINT'), 5);
    await trapping.says(/caught/);

    for (const [signal, job] of [['SIGTERM', 'sleep 60'], ['SIGKILL', 'setsid sleep 60']]) {
      const waiting = startBare(await wrap(`${job} & echo pid $!; wait`));
      const pid = await pidIn(waiting);
      waiting.child.kill(signal);
      assert.equal((await waiting.result()).signal, signal);
      await until(() => !isAlive(pid));
    }
  });

  test('returns at once from a background job, which lives on', async () => {
    const ran = await run('{ until [ -e go ]; do sleep 0.02; done; seq 100000; touch done; } &');
    assert.equal(ran.code, 0);
    world.file('home/app/go', '');
    await until(() => exists('done'));
  });

  test('waits a moment for output that comes just after the shell has ended', async () => {
    // On a busy machine that moment may pass.
    await until(async () => (await run('exec > >(sleep 0.02; cat); echo late')).stdout === 'late\n');
  });

  test("a cd lasts in Claude's shell, with the status", async () => {
    const odd = world.folder("home/app/it's $(odd)\n");
    const cases = [
      ['cd it*odd*', 0],
      ['cd it*odd*; exit 7', 7],
      ['trap "echo bye \\$?" EXIT; cd it*odd*; false', 1, 'bye 1\n'],
    ];
    for (const [command, status, said = ''] of cases) {
      const ran = await start('eval "$LINE"; echo $?; pwd -P', { env: { LINE: await wrap(command, 'claude') } }).result();
      assert.deepEqual([ran.stdout, ran.stderr], [`${said}${status}\n${odd}\n`, '']);
    }
  });

  test('at a terminal, the command has a PTY with its size and keys', async () => {
    world.file('home/app/keys.sh', `stty size; trap 'stty size' WINCH; trap 'exit 9' INT
      stty -echo; printf 'Word: '; read -r word; echo "got $word"; while :; do sleep 0.05; done`);
    const piped = await wrap('test -t 0 && ! test -t 1 && echo piped; sleep 60 & echo pid $! >&2');
    const line = `tty; stty rows 30 cols 100; was=$(stty -g); ${piped} | tr a-z A-Z; ${await wrap('bash keys.sh')}; echo status $?; [ "$was" = "$(stty -g)" ] && echo restored`;
    const session = world.spawn('script', ['-qec', line, '/dev/null'], { cwd: root, input: null, env: { SHELL: '/bin/bash' } });
    const [tty] = await session.says(/\/dev\/pts\/\d+/);
    await session.says(/PIPED\r\n[^]*30 100\r\nWord: $/);
    assert.ok(isAlive(await pidIn(session)));
    session.child.stdin.write('hello\r');
    await session.says(/Word: got hello\r\n/);
    await world.spawn('stty', ['-F', tty, 'cols', '90']).result();
    await session.says(/30 90\r\n/);
    session.child.stdin.write('\x03');
    await session.says(/status 9\r\nrestored/);
  });

  test('tells of a held connection, and outlasts the hub but not the agent', async () => {
    const [held, running, late] = [await wrap('curl -s http://held.invalid/'), await wrap('echo ready; read -r; echo still; exit 3'), await wrap('touch late')];
    const connecting = start(held);
    await connecting.says(/^signalbox: .*signalbox approve/);
    await world.answer('deny');
    await connecting.result();

    const doomed = await serveContained(world, world.folder('home/other'));
    const first = start(running, { input: null });
    const second = start(await wrap('echo ready; sleep 60', 'codex', doomed.root), { cwd: doomed.root });
    await Promise.all([first.says(/ready/), second.says(/ready/)]);
    await world.hubProcess.stop();
    const tooLate = await start(late).result();
    assert.deepEqual([tooLate.code, exists('late')], [126, false]);
    assert.match(tooLate.stderr, /^signalbox: nothing ran: no hub at/);
    first.child.stdin.end('\n');
    assert.deepEqual(await first.result(), { code: 3, signal: null, stdout: 'ready\nstill\n', stderr: '' });
    await doomed.stop('SIGKILL');
    assert.equal((await second.result()).code, 126);
    assert.match(second.stderr, /agent stopped/);
  });
});
