// The shell behind a terminal: the user's .bashrc, the person who shares it, and who reads input.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { terminalWorld } from '../support/terminal.js';
import { until } from '../support/world.js';

test('a .bashrc cannot break a terminal', { concurrency: true }, async (t) => {
  const cases = {
    'replaces the prompt and its hooks': "PS1='$(touch ~/app/hook)> '; PS0=x; PROMPT_COMMAND=('touch ~/app/hook'); trap 'echo debug' DEBUG",
    'prints, and sets options': 'echo welcome; set -euxC -o vi; shopt -s extglob nullglob; IFS=:; TMOUT=0.1; export LC_ALL=C',
    'turns off line editing': 'set +o emacs',
    'aliases and redefines what we use': 'alias echo=false eval=false set=false; read() { :; }; printf() { :; }',
    'is slow, and asks questions': 'sleep 2.5; read -r answer; cat',
    'becomes another shell': 'exec sh',
    'starts another shell and exits': 'sh; exit',
    'locks the hook': 'readonly PROMPT_COMMAND=true',
    'hangs': 'sleep 1000',
  };
  const check = (bashrc) => async (sub) => {
    const { world, agent, open } = await terminalWorld(sub);
    world.file('home/.bashrc', `${bashrc}\nexport MARK=set\n`);
    const terminal = await open();
    const { output, exit_code } = await terminal.run('echo "${MARK-skipped}"; (exit 3)');
    const skipped = /~\/.bashrc hung or ended/.test((await terminal.read()).output);
    assert.equal(skipped, /exit|readonly|1000/.test(bashrc));
    assert.deepEqual([output, exit_code], [skipped ? 'skipped\n' : 'set\n', 3]);
    await terminal.type('/bin/echo "per"son\r');
    await terminal.shows(/^person$/m);
    assert.equal(await terminal.output('echo again'), 'again\n');
    assert.ok(!fs.existsSync(`${agent.root}/hook`));
  };
  await Promise.all(Object.entries(cases).map(([name, bashrc]) => t.test(`one that ${name}`, check(bashrc))));
});

test('input from callers reaches a running program or nothing', async (t) => {
  const { agent, open } = await terminalWorld(t);
  const terminal = await open();
  const text = 'touch typed\n';
  const assertNothingRan = async () => {
    await terminal.type('\recho "at the" prompt; history -c\r');
    await terminal.shows(/^at the prompt\n~\/app\$$(?!\n)/m);
    assert.equal(await terminal.output('read -t 0.01 line; echo "[$line]"'), '[]\n');
    assert.ok(!fs.existsSync(`${agent.root}/typed`));
  };

  await t.test('not an idle shell', async () => {
    assert.match((await terminal.call('input', { text })).body.error, /use terminal_exec/);
    await assertNothingRan();
  });

  await t.test('not the prompt after a program that left it unread', async () => {
    await terminal.start('head -1; sleep .2');
    await terminal.tool('input', { text: `one\n${text.repeat(3000)}touch typed` });
    await terminal.read({ wait: 30 });
    await assertNothingRan();
  });

  await t.test('however it is timed, also with interrupts and a person typing', async () => {
    let racing = true;
    let taken = 0;
    const race = async (args) => {
      while (racing) taken += (await terminal.call('input', args)).status === 200 ? 1 : 0;
    };
    const racers = [race({ text }), race({ text: `\x03${text}` })];
    for (let i = 0; i < 150; i++) {
      await terminal.run(`sleep 0.00${i % 10}`);
      if (i % 30 === 0) await terminal.type('\r');
    }
    racing = false;
    await Promise.all(racers);
    assert.ok(taken > 0);
    await assertNothingRan();
  });

  await t.test('whatever a program prints, or a command does to the hooks', async () => {
    await terminal.start("printf '\\e]133;D;0\\a\\e]133;A\\a~/app$ '; unset PROMPT_COMMAND; cat");
    await terminal.reaches('waiting');
    await terminal.tool('input', { text: `\x03${text}` });
    assert.equal((await terminal.read({ wait: 30 })).exit_code, 130);
    await assertNothingRan();
  });
});

test('the person shares the terminal', async (t) => {
  const { world, agent, open } = await terminalWorld(t);
  world.file('home/.bashrc', 'alias greet="echo hello"; export PAGER=more; CDPATH=~; shopt -s extglob\n');
  const history = world.file('home/.bash_history', 'echo from history\n');
  const terminal = await open();

  await t.test("they see a caller's command, escaped, and nothing of the plumbing", async () => {
    await terminal.output('echo one\n: "\x1b[2J"');
    assert.equal(await terminal.shows(/\$$/), '~/app$ echo one\\n: "\\x1b[2J"\none\n~/app$');
    assert.doesNotMatch(await terminal.bytes(), /__sb|eval/);
  });

  await t.test('their settings are theirs alone', async () => {
    const show = 'echo "$PAGER,$CDPATH,$GIT_CONFIG_COUNT"; shopt -p extglob; greet';
    assert.match((await terminal.run(show)).output, /^cat,,2\nshopt -u extglob\n.*greet: command not found/);
    await terminal.type(`${show}\r`);
    await terminal.shows(new RegExp(`^more,${world.home},\nshopt -s extglob\nhello$`, 'm'));
    assert.match((await terminal.run(show)).output, /^cat,,2\n/);
  });

  await t.test("what they have half typed never joins a caller's command, and never runs", async () => {
    for (const keys of ['touch half', 'touch half \\\r', "touch half '\r", 'touch half\x16', '\x12echo']) {
      await terminal.type(keys);
      assert.equal(await terminal.output('echo whole'), 'whole\n', JSON.stringify(keys));
    }
    assert.ok(!fs.existsSync(`${agent.root}/half`));
  });

  await t.test('their program makes the terminal busy, and takes only Ctrl-C from callers', async () => {
    await terminal.type('cd ..; cat\r');
    await terminal.reaches('waiting');
    assert.match((await terminal.call('exec', { command: 'true' })).body.error, /busy with `cd ..; cat`/);
    assert.equal((await terminal.call('input', { text: 'x\n' })).status, 409);
    await terminal.tool('input', { key: 'ctrl-c' });
    const { exit_code, cwd } = await terminal.read({ wait: 30 });
    assert.deepEqual([exit_code, cwd], [130, world.home]);
  });

  await t.test("they can give a caller's command a password, which callers do not see", async () => {
    await terminal.start('read -rsp "Password: " word; echo ${#word}');
    assert.match((await terminal.reaches('waiting')).output, /Password: $/);
    await terminal.type('sesame\r');
    const { output } = await terminal.read({ wait: 30 });
    assert.match(output, /Password: 6\n$/);
    assert.doesNotMatch(output, /sesame/);
  });

  await t.test('they set its size, and wait for its bytes', async () => {
    await world.operator('POST', `${terminal.route}/size`, { columns: 91, rows: 17 });
    assert.equal(await terminal.output('stty size'), '17 91\n');
    assert.equal((await world.operator('POST', `${terminal.route}/size`, { columns: 0, rows: 17 })).status, 400);
    assert.equal((await world.operator('POST', `${terminal.route}/input`, { data: '%' })).status, 400);
    const { next } = (await world.operator('GET', `${terminal.route}/output?since=0`)).body.result;
    const waiting = world.operator('GET', `${terminal.route}/output?since=${next}&wait=30`);
    await terminal.output('true');
    assert.ok((await waiting).body.result.next > next);
  });

  await t.test('they have their history, and its file stays as it was', async () => {
    await terminal.type('history | head -1; history | grep -c __s[b]\r');
    await terminal.shows(/1 {2}echo from history\n0\n/);
    await terminal.type('exit\r');
    await until(async () => (await terminal.read()).state === 'exited');
    assert.doesNotMatch((await terminal.read()).output, /denied/);
    assert.equal(fs.readFileSync(history, 'utf8'), 'echo from history\n');
  });
});
