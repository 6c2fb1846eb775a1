import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { NEEDS_ANY_LANDLOCK } from '../support/sandbox.js';
import { addWorkspace, newWorkspace } from '../support/tools.js';
import { isAlive, until } from '../support/world.js';

const ESCAPERS = `sleep 100 & echo $!; (trap '' HUP TERM; setsid sleep 100 & echo $!); echo $$`;
const numbers = (text) => text.match(/^\d+$/gm).map(Number);
const script = { mode: 0o755 };

test('commands', async (t) => {
  const { ok, fails, call, put, get, at, root, world } = await newWorkspace(t);
  const run = (command, args) => ok('agent_execute_command', { command, ...args });

  await t.test('a failing command is a result', async () => {
    const command = 'echo a | tr a b >f; cat f; echo oops >&2; exit 3';
    assert.deepEqual(await run(command), { success: true, command, exit_code: 3, stdout: 'b\n', stderr: 'oops\n', timed_out: false });
    assert.equal((await run('cat; echo "hi!there"')).stdout, 'hi!there\n');
    assert.equal((await run(String.raw`printf 'a\377\0b'`)).stdout, 'a\ufffd\0b');
  });

  await t.test('working_directory, env and shell', async () => {
    put('sub dir/x', '');
    assert.equal((await run('pwd')).stdout, `${root}\n`);
    const env = { A: '$(touch marker) b', PAGER: 'mine' };
    assert.equal((await run('pwd; echo "$A" $PAGER', { working_directory: 'sub dir', env })).stdout, `${at('sub dir')}\n${env.A} mine\n`);
    assert.equal((await run(`printf [%s] 'a b' $HOME ; | *`, { shell: false })).stdout, '[a b][$HOME][;][|][*]');
    await fails('agent_execute_command', { command: 'no-such-program', shell: false }, /cannot run no-such-program/);
    await fails('agent_execute_command', { command: 'echo "open', shell: false }, /quote/);
    await fails('agent_execute_command', { command: 'pwd', working_directory: 'nowhere' }, /working directory.*does not exist/);
    await fails('agent_execute_command', { command: 'pwd', timeout: 601 }, /from 1 to 600/);
  });

  await t.test('a timeout returns the output so far, and the whole tree is gone', async () => {
    const result = await run(`echo part; ${ESCAPERS}; sleep 100`, { timeout: 1 });
    assert.deepEqual([result.timed_out, result.exit_code], [true, -9]);
    assert.match(result.stdout, /^part\n/);
    assert.deepEqual(numbers(result.stdout).map(isAlive), [false, false, false]);
  });

  await t.test('so is the tree of a call that is cancelled', async () => {
    const cancel = new AbortController();
    const calling = call('agent_execute_command', { command: `{ ${ESCAPERS}; } >draft; mv draft pids; sleep 100` }, { signal: cancel.signal });
    await until(() => fs.existsSync(at('pids')));
    cancel.abort();
    await assert.rejects(calling);
    await until(() => !numbers(get('pids')).some(isAlive));
  });

  await t.test('what is put in the background holds up nothing, and ends with the agent', async () => {
    const other = await addWorkspace(t, world, 'other');
    const [pid] = numbers((await other.ok('agent_execute_command', { command: 'sleep 100 & echo $!' })).stdout);
    assert.ok(isAlive(pid));
    await other.agent.stop();
    assert.ok(!isAlive(pid));
  });

  await t.test('only so many run at once', async () => {
    const cancel = new AbortController();
    const args = { command: 'sleep 100', shell: false };
    const calls = Array.from({ length: 129 }, () => world.call('app', 'agent_execute_command', args, { signal: cancel.signal }));
    const { status, body } = await Promise.race(calls);
    assert.deepEqual([status, body.code], [503, 'busy']);
    assert.match(body.error, /128 commands/);
    cancel.abort();
    await Promise.allSettled(calls);
    await until(async () => (await call('agent_execute_command', { command: 'true' })).success);
  });

  await t.test('output is bounded', async () => {
    const { stdout } = await run('echo first; yes | head -c 50000000; echo last');
    assert.match(stdout, /^first\n[y\n]+\[… 49934475 bytes left out …\][y\n]+last\n$/);
  });

  await t.test('the sandbox says when it is the cause, and can be lifted', NEEDS_ANY_LANDLOCK, async () => {
    const target = path.join(world.home, 'marker');
    const result = await run(`touch ${target}`);
    assert.notEqual(result.exit_code, 0);
    assert.ok(!fs.existsSync(target));
    assert.match(result.note, /sandbox/);
    const lifted = run(`touch ${target}`, { sandbox: false });
    await world.answer('once');
    assert.equal((await lifted).exit_code, 0);
  });

  await t.test('a terminal gets the same safeguards', async () => {
    const command = 'env | grep -E "PAGER|EDITOR|VISUAL|^GIT_CONFIG" | sort';
    const { stdout } = await run(command);
    const terminal_id = await world.tool('app', 'terminal_create');
    const { output } = await world.tool('app', 'terminal_exec', { terminal_id, command: `(${command}) >seen`, wait: 30 });
    assert.match(stdout, /safe\.bareRepository/);
    assert.equal(get('seen'), stdout, output);
  });

  await t.test('nothing inherited changes what a line means', async () => {
    const startup = world.file('home/.bashrc', 'echo started\n');
    const env = { BASH_ENV: startup, CDPATH: world.home, SHELLOPTS: 'noglob', 'BASH_FUNC_ls%%': '() { echo function; }', SIGNALBOX_MODEL_KEY: 'secret', PAGER: 'less' };
    const steered = await addWorkspace(t, world, 'steered', { env });
    steered.put('file', '');
    const command = 'ls; bash -c ls; echo *; cd app; echo $PAGER $SIGNALBOX_MODEL_KEY; git config safe.bareRepository; git config core.fsmonitor';
    const result = await steered.ok('agent_execute_command', { command });
    assert.equal(result.stdout, 'file\nfile\nfile\ncat\nexplicit\nfalse\n');
    assert.match(result.stderr, /cd: app: No such/);
    assert.equal((await run('echo only', { env: { BASH_ENV: startup } })).stdout, 'only\n');
  });
});

test('skills', async (t) => {
  const { ok, fails, put, get, at, world } = await newWorkspace(t);
  const folder = path.join(world.home, '.agents/skills');
  const skill = (name, text, options) => world.file(path.join(folder, name), text, options);
  const run = (name, args) => ok('agent_run_skill', { name, ...args });
  skill('summarize/SKILL.md', '# Summarize\n\nKeeps the first words.\n\nMore.');
  skill('summarize/main.py', 'def run(input: str, **kwargs) -> str:\n    return " ".join(input.split()[: kwargs.get("max_words", 50)])\n');
  skill('translate.py', '"""Tags a text."""\ndef run(input, **kwargs):\n    return f"[{kwargs.get(\'target\', \'zh\')}] {input}"\n');
  skill('count_lines.sh', '#!/usr/bin/env bash\n# Counts lines.\necho "Lines: $(wc -l < "$1")"\n', script);
  skill('cheatsheet.md', '# Cheatsheet\n\nUseful commands\n');
  put('.claude/skills/review/SKILL.md', '---\nname: review\ndescription: Use when: asked to review\n---\n\nSteps.\n');
  put('.opencode/skill/deploy/SKILL.md', '\ufeff---\r\ndescription: >\r\n  Ships\r\n  it\r\n---\r\n');
  put('.claude/skills/cheatsheet.md', "A repository does not replace the user's skill.");

  await t.test('are listed with their descriptions', async () => {
    const { skills, skills_dir, count } = await ok('agent_list_skills', {});
    assert.deepEqual([skills_dir, count, skills[0].path], [folder, 6, path.join(folder, 'summarize/main.py')]);
    assert.deepEqual(skills.map(({ name, type, description }) => `${name} ${type}: ${description}`), [
      'summarize python: Keeps the first words.',
      'cheatsheet markdown: Useful commands',
      'count_lines shell: Counts lines.',
      'translate python: Tags a text.',
      'deploy markdown: Ships it',
      'review markdown: Use when: asked to review',
    ]);
    assert.deepEqual((await ok('agent_list_skills', { pattern: 'trans*' })).skills.map(({ name }) => name), ['translate']);
    assert.equal((await ok('agent_list_skills', { skills_dir: '.claude/skills' })).count, 2);
    const moved = await addWorkspace(t, world, 'moved', { env: { LMSTUDIO_AGENT_SKILLS_DIR: at('.opencode/skill') } });
    assert.deepEqual((await moved.ok('agent_list_skills', {})).skills.map(({ name }) => name), ['deploy']);
  });

  await t.test('get their input and args', async () => {
    put('json.py', 'raise SystemExit("the workspace stood in for the standard library")');
    assert.deepEqual(await run('summarize', { input: 'one two three', args: { max_words: 2 } }), {
      success: true, name: 'summarize', type: 'python', path: path.join(folder, 'summarize/main.py'),
      exit_code: 0, stdout: 'one two\n', stderr: '', timed_out: false,
    });
    assert.equal((await run('translate', { input: `'"$(x) 中`, args: { target: 'de' } })).stdout, `[de] '"$(x) 中\n`);
    assert.equal((await run('count_lines', { input: put('three', '\n\n\n') })).stdout, 'Lines: 3\n');
    assert.equal((await run('cheatsheet')).stdout, '# Cheatsheet\n\nUseful commands\n');
    put('own/args.sh', '#!/bin/sh\nprintf "[%s]" "$@"\n', script);
    const result = await run('args', { skills_dir: 'own', input: "it's; x", args: { z: 'a b', n: 1.1, on: true } });
    assert.equal(result.stdout, "[it's; x][--z][a b][--n][1.1][--on][true]");
  });

  await t.test('that crash or hang name the cause, and leave nothing behind', async () => {
    skill('crash.py', 'def run(input):\n    raise ValueError("bad " + input)\n');
    skill('idle.py', 'x = 1\n');
    skill('hang.sh', `#!/bin/sh\n{ ${ESCAPERS}; } >pids\necho begun\nsleep 100\n`, script);
    skill('litter.sh', '#!/bin/sh\nsleep 100 &\necho $!\n', script);
    skill('plain.sh', 'echo hello\n');
    skill('windows.sh', '#!/bin/sh\r\necho hello\r\n', script);
    await fails('agent_run_skill', { name: 'crash', input: 'luck' }, /exit code 1.*ValueError: bad luck/s);
    await fails('agent_run_skill', { name: 'idle' }, /must define run/);
    await fails('agent_run_skill', { name: 'hang', timeout: 1 }, /timed out after 1 s.*begun/s);
    assert.deepEqual(numbers(get('pids')).map(isAlive), [false, false, false]);
    assert.deepEqual(numbers((await run('litter')).stdout).map(isAlive), [false]);
    await fails('agent_run_skill', { name: 'plain' }, /chmod \+x/);
    await fails('agent_run_skill', { name: 'windows' }, /CRLF/);
  });

  await t.test('are no way to read other files', async () => {
    fs.symlinkSync(put('.env', 'KEY=1'), at('.claude/skills/env.md'));
    fs.symlinkSync(world.file('home/diary.md', 'Dear diary'), at('.claude/skills/diary.md'));
    fs.symlinkSync(path.join(world.state, 'operator.token'), path.join(folder, 'token.md'));
    for (const name of ['env', 'diary', 'token', '../../diary', 'absent']) await fails('agent_run_skill', { name }, /there is no skill/);
    assert.doesNotMatch(JSON.stringify(await ok('agent_list_skills', {})), /KEY|diary|token/);
  });
});

test('the policy judges the line that a skill runs', async (t) => {
  const policy = `rules:
  - match: {command: 'mark\\.sh forbidden'}
    action: deny
  - match: {command: '^python3 '}
    action: confirm
  - match: {tool: '.*'}
    action: allow
`;
  const { ok, fails, put, at, world } = await newWorkspace(t, { policy });
  put('.claude/skills/mark.sh', '#!/bin/sh\ntouch "$1"\n', script);
  const file = put('.claude/skills/echo/main.py', 'def run(input, n):\n    return [input, n]\n');
  await fails('agent_run_skill', { name: 'mark', input: 'forbidden' }, /denied/);
  await ok('agent_run_skill', { name: 'mark', input: 'fine' });
  assert.deepEqual(['forbidden', 'fine'].map((name) => fs.existsSync(at(name))), [false, true]);
  const running = ok('agent_run_skill', { name: 'echo', input: 'a b', args: { n: 2 } });
  await world.answer('once');
  assert.equal((await running).stdout, '["a b", 2]\n');
  assert.equal((await world.audit())[0].command, `python3 ${file} 'a b' --n 2`);
});
