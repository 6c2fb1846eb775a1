// What callers see of terminals: commands, output, state and errors.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { NEEDS_ANY_LANDLOCK } from '../support/sandbox.js';
import { terminalWorld } from '../support/terminal.js';
import { isAlive, until } from '../support/world.js';

const numbers = (count) => Array.from({ length: count }, (_, i) => `${i + 1}\n`).join('');

test('commands', async (t) => {
  const { world, agent, open } = await terminalWorld(t);
  const terminal = await open({ name: 'main' });

  await t.test('a reply holds that command alone, and a read from 0 is a transcript', async () => {
    assert.match(terminal.id, /^term_/);
    const fresh = { output: '', next_index: 0, running: false, state: 'idle', exit_code: null, cwd: agent.root };
    assert.deepEqual(await terminal.read(), fresh);
    assert.equal(await terminal.output('printf one'), 'one');
    const { output, exit_code, running, next_index } = await terminal.run('echo two; (exit 7)');
    assert.deepEqual({ output, exit_code, running }, { output: 'two\n', exit_code: 7, running: false });
    assert.equal((await terminal.read()).output, '~/app$ printf one\none\n~/app$ echo two; (exit 7)\ntwo\n');
    assert.equal((await terminal.read({ since_index: next_index })).output, '');
    assert.equal(await terminal.output('echo $?'), '7\n');
  });

  await t.test('the folder, variables and functions persist', async () => {
    await terminal.output('mkdir -p "a b" && cd "a b"; declare x=5; f() { echo "f$x"; }');
    const { output, cwd } = await terminal.run('f');
    assert.deepEqual([output, cwd], ['f5\n', `${agent.root}/a b`]);
    assert.equal((await terminal.run('PWD=/etc')).cwd, `${agent.root}/a b`);
    fs.renameSync(`${agent.root}/a b`, `${agent.root}/moved`);
    assert.equal((await terminal.read()).cwd, `${agent.root}/moved`);
    await terminal.output('cd ..');
  });

  await t.test('the text that was sent is what runs', async () => {
    assert.equal(await terminal.output('echo "hi!there" !! "é\t😀"'), 'hi!there !! é\t😀\n');
    assert.equal(await terminal.output("printf %s 'a\x15\x01\x7f\x03\r' | od -An -tx1"), ' 61 15 01 7f 03 0d\n');
    assert.equal(await terminal.output(`echo ${'é'.repeat(32_000)} | wc -c`), '64001\n');
    await terminal.output('alias echo=false; shopt -s expand_aliases nullglob');
    assert.equal(await terminal.output('echo none*'), 'none*\n');
  });

  await t.test('a long here-document with tabs, and another command', async () => {
    const text = Array.from({ length: 200 }, (_, i) => `\tline\t${i} $x !!\n`).join('');
    assert.equal(await terminal.output(`tee doc <<'END'\n${text}END\necho after`), `${text}after\n`);
    assert.equal(fs.readFileSync(`${agent.root}/doc`, 'utf8'), text);
  });

  await t.test('a broken command is an error, and the terminal goes on', async () => {
    for (const command of ["echo 'open", 'echo $(', 'if true; then', 'echo ${unset?}', 'exec no-such', 'return']) {
      assert.ok((await terminal.run(command)).exit_code > 0, command);
      assert.equal(await terminal.output('echo ok'), 'ok\n');
    }
    assert.equal((await terminal.run('for fd in {3..15}; do printf x >&$fd; done 2>&-; (exit 9)')).exit_code, 9);
    assert.match((await terminal.run('sh -c "kill -SEGV \\$\\$"')).output, /Segmentation fault/);
  });

  await t.test('git log needs no pager, and a repository runs nothing', async () => {
    await terminal.output(`git init -q repo && cd repo && git config user.name t && git config user.email t@t &&
      for i in $(seq 80); do git commit -q --allow-empty -m "commit $i"; done`);
    assert.match(await terminal.output('git log'), /commit 80\n.*commit 1\n$/s);
    await terminal.output('git config core.fsmonitor "touch ran" && git status && test ! -e ran');
    assert.equal(await terminal.output('git config safe.bareRepository; cd ..'), 'explicit\n');
  });

  await t.test('output reads as a person would read it', async () => {
    assert.equal(await terminal.output("for i in $(seq 100); do printf '\\r%d%%' $i; done"), '100%');
    assert.equal(await terminal.output("printf '\\e[31mred\\e[0m \\e]0;title\\a\\xff\\0\\n'"), 'red \ufffd\n');
    await terminal.output("printf '\\e]0;never ended'");
    assert.equal(await terminal.output('echo seen'), 'seen\n');
  });

  await t.test('a flood gives its head and tail, and says how much is left out', async () => {
    const { output, omitted_bytes } = await terminal.run('echo first; seq 400000; echo last');
    const [head, count, tail] = output.split(/\[… (\d+) bytes left out …\]\n/);
    assert.ok(Buffer.byteLength(output) <= 24 * 1024);
    assert.match(head, /^first\n1\n2\n/);
    assert.match(tail, /\n400000\nlast\n$/);
    assert.equal(Number(count), omitted_bytes);
    assert.equal(head.length + omitted_bytes + tail.length, `first\n${numbers(400_000)}last\n`.length);
  });

  await t.test('50 MB of output leave the agent small', async () => {
    const resident = () => Number(fs.readFileSync(`/proc/${agent.pid}/status`, 'utf8').match(/VmRSS:\s+(\d+)/)[1]);
    const before = resident();
    // Long lines, as a PTY needs 20 s for the short ones of a plain `yes`; the benchmark has those.
    const { output, omitted_bytes } = await terminal.run(`yes ${'y'.repeat(999)} | head -c 50000000`, { wait: 120 });
    assert.ok(output.length <= 24 * 1024 && omitted_bytes > 49_900_000);
    assert.ok(resident() - before < 40_000, 'what is left out must not be kept');
  });

  await t.test('pieces that are read one after another add up', async () => {
    // All of it fits in one piece, so none is left out however late the next read comes.
    const command = "seq 150000; printf 'a\\xc3'; sleep .1; printf '\\xa9\\e[3'; sleep .1; printf '1m\\n1%%\\r'; sleep .1; echo done";
    const piece = { wait: 0.02, max_bytes: 1 << 20 };
    let reply = await terminal.run(command, piece);
    let all = reply.output;
    while (reply.running) all += (reply = await terminal.read({ ...piece, since_index: reply.next_index })).output;
    assert.ok(all === `${numbers(150_000)}aé\ndone\n`, `${all.length} characters, ending in ${all.slice(-30)}`);
  });

  await t.test('a progress bar is shown apart until it is final', async () => {
    const { next_index } = await terminal.run("printf '\\r10%%'; until [ -e go ]; do sleep .02; done; printf '\\rall\\n'", { wait: 0 });
    await until(async () => (await terminal.read()).progress === '10%');
    world.file('home/app/go', '');
    assert.equal((await terminal.read({ since_index: next_index, wait: 30 })).output, 'all\n');
  });

  await t.test('until waits for output, also from the background, and not for the command line', async () => {
    const { next_index } = await terminal.read();
    await terminal.output('(until [ -e up ]; do sleep .02; done; echo READY) &');
    assert.equal((await terminal.read({ since_index: next_index, until: 'READY' })).matched, false);
    const waiting = terminal.read({ since_index: next_index, until: '^READY$', wait: 30 });
    world.file('home/app/up', '');
    assert.match((await waiting).output, /\nREADY\r?\n?$/);
    assert.match((await terminal.call('read', { until: '(' })).body.error, /invalid regex/);
  });

  await t.test('a sandboxed write is explained, and sandbox: false lifts it', NEEDS_ANY_LANDLOCK, async () => {
    const command = `touch ${world.folder('outside')}/file`;
    const { exit_code, note } = await terminal.run(command);
    assert.notEqual(exit_code, 0);
    assert.match(note, /sandbox/);
    const unconfined = await open({ sandbox: false });
    const answering = setInterval(async () => {
      for (const { id } of await world.approvals()) await world.operator('POST', `/api/approvals/${id}`, { decision: 'once' });
    }, 20);
    await unconfined.output(command).finally(() => clearInterval(answering));
  });
});

test('state', async (t) => {
  const { world, agent, open } = await terminalWorld(t, { env: { SIGNALBOX_SECRET: 'hidden' } });
  const terminal = await open();

  await t.test('a busy terminal refuses, naming its job, which goes on until Ctrl-C', async () => {
    await terminal.start('sleep 100');
    const { status, body } = await terminal.call('exec', { command: 'touch refused' });
    assert.equal(status, 503);
    assert.match(body.error, /busy with `sleep 100`/);
    const [listed] = await world.tool('app', 'terminal_list');
    assert.deepEqual([listed.state, listed.running, listed.command], ['running', true, 'sleep 100']);
    assert.equal((await terminal.read()).exit_code, null);
    assert.equal(await terminal.tool('input', { key: 'ctrl-c' }), 'Sent');
    assert.equal((await terminal.read({ wait: 30 })).exit_code, 130);
    await terminal.output('test ! -e refused');
  });

  await t.test('commands that come together each get their own output', async () => {
    const sent = Array.from({ length: 10 }, (_, i) => `${i}\n`);
    assert.deepEqual(await Promise.all(sent.map((line) => terminal.output(`echo ${line}`))), sent);
  });

  await t.test('a program that waits for input says so, and gets it', async () => {
    for (const command of [
      'head -1',
      'read -r line; echo "$line"',
      'read -rs -t 100 line; echo "$line"',
      'python3 -c "import getpass; print(getpass.getpass())"',
      'python3 -c "import select; p = select.poll(); p.register(0); p.modify(0, 1); p.poll(); print(input())"',
      'node -e "process.stdin.once(\'data\', (line) => { console.log(String(line).trim()); process.exit(); })"',
    ]) {
      await terminal.start(command);
      await terminal.reaches('waiting');
      await terminal.tool('input', { text: 'answer\n' });
      const { output, exit_code } = await terminal.read({ wait: 30 });
      assert.ok(output.endsWith('answer\n') && exit_code === 0, `${command}: ${output}`);
    }
  });

  await t.test('one that sleeps or computes does not', async () => {
    for (const command of ['sleep 100 | cat', 'while :; do :; done', 'node -e "setTimeout(() => {}, 1e5)"']) {
      assert.equal((await terminal.run(command, { wait: 0.4 })).state, 'running', command);
      await terminal.tool('input', { key: 'ctrl-c' });
      assert.equal((await terminal.read({ wait: 30 })).exit_code, 130);
    }
  });

  await t.test('a job can be stopped and resumed', async () => {
    await terminal.start('cat');
    await terminal.reaches('waiting');
    await terminal.tool('input', { key: 'ctrl-z' });
    assert.match((await terminal.read({ wait: 30 })).output, /Stopped +cat\n$/);
    await terminal.start('fg');
    await terminal.reaches('waiting');
    await terminal.tool('input', { key: 'ctrl-d' });
    assert.equal((await terminal.read({ wait: 30 })).exit_code, 0);
  });

  await t.test('a full-screen program has a screen and takes keys', async () => {
    await terminal.start('seq 200 | less');
    await terminal.shows(/^1\n2\n.*\n39\n:$/s);
    await terminal.tool('input', { key: 'down' });
    await terminal.shows(/^2\n3\n.*\n40\n:$/s);
    assert.match((await terminal.reaches('waiting')).note, /screen: true/);
    await terminal.tool('input', { text: 'q' });
    await terminal.shows(/seq 200 \| less\n~\/app\$$/);
  });

  await t.test('a shell that exits says so, with its own exit code', async () => {
    for (const [command, code] of [['exit 4', 4], ['(exit 6); exit', 6], ['set -e; false', 1], ['exec sh -c "exit 5"', 5], ['kill -9 $$', 137]]) {
      const doomed = await open();
      const { output, state, running, exit_code } = await doomed.run(`printf last; ${command}`);
      assert.deepEqual([output, state, running, exit_code], ['last', 'exited', false, code]);
      assert.match((await doomed.call('exec', { command: 'echo ok' })).body.error, /has exited/);
      assert.equal(await doomed.tool('kill'), 'Killed');
    }
  });

  await t.test('mistakes get errors that name the way out', async () => {
    const unknown = await world.call('app', 'terminal_exec', { terminal_id: 'term_none', command: 'true' });
    assert.equal(unknown.status, 404);
    assert.ok(unknown.body.error.includes(terminal.id));
    assert.match((await world.call('app', 'terminal_create', { cwd: 'missing' })).body.error, /app\/missing/);
    await terminal.start('head -1');
    assert.equal((await terminal.call('input', { text: 'x'.repeat(5000) })).status, 413);
    await terminal.tool('input', { key: 'enter' });
    assert.equal(await terminal.output('echo "$SIGNALBOX_SECRET"'), '\n');
  });

  const startEscapers = async (where) => {
    await where.output(`rm -f pids; sleep 100 & echo $! >>pids; nohup sleep 100 >/dev/null 2>&1 & echo $! >>pids
      (trap '' HUP TERM; setsid -w sh -c 'sleep 100 & echo $! >>pids'); echo $$ >>pids`);
    return fs.readFileSync(`${agent.root}/pids`, 'utf8').trim().split('\n');
  };

  await t.test('a kill leaves no descendant, and touches no other terminal', async () => {
    const other = await open();
    const [spared, doomed] = [await startEscapers(terminal), await startEscapers(other)];
    assert.equal(await other.tool('kill'), 'Killed');
    assert.deepEqual(doomed.filter(isAlive), []);
    assert.equal(spared.filter(isAlive).length, 4);
    assert.equal((await other.call('read')).status, 404);
  });

  await t.test('nor does an agent that is killed outright', async () => {
    const pids = await startEscapers(terminal);
    await agent.stop('SIGKILL');
    await until(() => !pids.some(isAlive));
  });
});

test('there are at most 64 terminals, and exited ones make room', async (t) => {
  const { world, agent, open } = await terminalWorld(t);
  const terminals = [];
  while (terminals.length < 64) terminals.push(await open());
  assert.match((await world.call('app', 'terminal_create')).body.error, /limit of 64/);
  await terminals[5].run('exit');
  const pid = Number(await (await open()).output('echo $$'));
  assert.equal((await world.tool('app', 'terminal_list')).length, 64);
  assert.equal(await agent.stop(), 0);
  assert.ok(!isAlive(pid));
});
