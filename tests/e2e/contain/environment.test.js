// What commands get of the person's own shell, and of an .envrc.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';

const find = (program) => spawnSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).stdout.trim();
const needs = (program) => ({ skip: NEEDS_CONTAINMENT.skip || (!find(program) && `needs ${program}`) });
const program = (world, file, says) => world.file(file, `#!/bin/sh\necho ${says}\n`, { mode: 0o755 });

const NODE = '$HOME/.nvm/versions/node/v1/bin';
const POSIX = `export PATH="${NODE}:$PATH" FROM_SHELL=yes\n`;
const FISH = `set -gx PATH ${NODE} $PATH; set -gx FROM_SHELL yes\n`;
const NOISE = 'echo hello; printf "PATH=/wrong\\0"; echo oops >&2; read answer\n';
const SHELLS = [
  ['a .bashrc that no profile reads', 'bash', { '.bashrc': `case $- in *i*) ;; *) return;; esac\n${POSIX}` }],
  ['a .bash_profile', 'bash', { '.bash_profile': POSIX, '.profile': 'export FROM_SHELL=no' }],
  ['output, a prompt, aliases and exec', 'bash', { '.bashrc': `${NOISE}exec sleep 60\nalias trap=false; set -C\n${POSIX}` }],
  ['exit', 'bash', { '.profile': `${POSIX}exit 1\n` }],
  ['nvm that is loaded lazily', 'bash', { '.bashrc': 'node() { :; }', '.nvm/nvm.sh': POSIX }],
  ['a .zshrc', 'zsh', { '.zshrc': `${NOISE}exec sleep 60\ntypeset -U path\n${POSIX}` }],
  ['a here-document', 'zsh', { '.zshrc': `eval "$(cat <<'END'\n${POSIX}END\n)"` }],
  ['a .zprofile that exits', 'zsh', { '.zprofile': `${POSIX}exit\n` }],
  ['a .profile', 'dash', { '.profile': `${NOISE}exec sleep 60\n${POSIX}` }],
  ['a config.fish', 'fish', { '.config/fish/config.fish': `if status is-interactive; echo hello; ${FISH}end` }],
  ['one that starts another program', 'fish', { '.config/fish/config.fish': `status is-interactive; and exec true\n${FISH}` }],
  ['no shell at all', 'false', { '.bashrc': POSIX }],
];

test("commands get the variables of the person's shell", NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  program(world, 'home/.nvm/versions/node/v1/bin/node', 'from nvm');
  const withFiles = async (files, env, check) => {
    const made = Object.entries(files).map(([name, text]) => world.file(`home/${name}`, text));
    const agent = await serveContained(world, undefined, { env: { PATH: '/usr/bin:/bin', SHELL: '/bin/bash', ...env } });
    try {
      await check(agent);
    } finally {
      await agent.stop();
      for (const file of made) fs.rmSync(file);
    }
  };

  for (const [name, shell, files] of SHELLS) {
    await t.test(`${shell}: ${name}`, needs(shell), () =>
      withFiles(files, { SHELL: shell === 'false' ? '/bin/false' : find(shell) }, async (agent) => {
        assert.equal(await agent.succeeds('node; echo $FROM_SHELL'), 'from nvm\nyes\n');
      }));
  }

  await t.test('it is read once, and calls wait for that', () => {
    const [gate, count] = [`${world.dir}/gate`, `${world.env.TMPDIR}/count`];
    execFileSync('mkfifo', [gate]);
    return withFiles({ '.profile': '. ~/.bashrc', '.bashrc': `cat ${gate}; echo read >>${count}\n${POSIX}` }, {}, async (agent) => {
      const early = [agent.succeeds('node'), agent.succeeds('node')];
      await world.tool(agent.name, 'terminal_list');
      await fs.promises.writeFile(gate, '');
      assert.deepEqual(await Promise.all(early), ['from nvm\n', 'from nvm\n']);
      await agent.succeeds('true');
      assert.equal(fs.readFileSync(count, 'utf8'), 'read\n');
    });
  });

  await t.test("the agent's own PATH is kept, and a venv stays first", () => {
    program(world, 'home/.nvm/versions/node/v1/bin/python', 'of the shell');
    program(world, 'home/app/.venv/bin/python', 'of the venv');
    program(world, 'home/.local/bin/tool', 'own tool');
    const PATH = `${world.home}/app/.venv/bin:${world.home}/.local/bin:/usr/bin:/bin`;
    return withFiles({ '.bashrc': POSIX }, { PATH, PYTHONPATH: `${world.home}/app` }, async (agent) => {
      const expected = `of the venv\nown tool\nfrom nvm\n${world.home}/app\n`;
      assert.equal(await agent.succeeds('python; tool; node; echo $PYTHONPATH'), expected);
      assert.equal(await agent.approved('python; tool; node; echo $PYTHONPATH'), expected);
    });
  });

  await t.test('contained ones get no secret, and sandboxed ones keep their own variables', () => {
    const env = {
      API_TOKEN: 'own-secret-one', STORE: 'postgres://app:own-secret-two@db/app', HTTPS_PROXY: 'http://me:own-secret-three@proxy.test:1',
      SSH_AUTH_SOCK: '/run/own-secret', DBUS_SESSION_BUS_ADDRESS: 'unix:path=/run/own-secret', DIRENV_DIFF: 'own-secret', PLAIN: 'kept',
      GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'url.https://me:own-secret-four@git.test/.insteadOf', GIT_CONFIG_VALUE_0: 'https://git.test/',
    };
    return withFiles({ '.bashrc': `${POSIX}export NPM_TOKEN=own-secret-five SIGNALBOX_TOKEN=own-secret-six` }, env, async (agent) => {
      // Counted there, as what is printed would be masked.
      const count = 'cat /proc/[0-9]*/environ /proc/$PPID/task/*/environ 2>/dev/null | tr "\\0" "\\n" | grep -c own-secret';
      assert.equal((await agent.run(`${count}; echo $PLAIN; git config core.fsmonitor`)).stdout, '0\nkept\nfalse\n');
      assert.equal(await agent.approved('env | grep -c own-secret; echo "[$FROM_SHELL]"; node'), '7\n[]\nfrom nvm\n');
    });
  });

  await t.test('fnm makes its link, and leaves no folder if it is not used', async () => {
    const links = `${world.home}/.local/state/fnm_multishells`;
    assert.ok(!fs.existsSync(links));
    const bashrc = `mkdir -p ${links} && ln -s ~/.nvm/versions/node/v1 ${links}/$$ && PATH=${links}/$$/bin:$PATH`;
    await withFiles({ '.bashrc': bashrc }, {}, async (agent) => assert.equal(await agent.succeeds('node'), 'from nvm\n'));
  });

  await t.test('start-up files are sandboxed, and run nothing that commands can write', () => {
    const planted = ['home/app/env', 'tmp/env'].map((name) => world.file(name, `#!/bin/sh\necho ${name}`, { mode: 0o755 }));
    const uses = planted.map((file) => `. ${file}; ${file};`).join(' ');
    const bashrc = `touch ~/written; export GOT=$(${uses} head -c1 ${world.state}/operator.token)\n${POSIX}`;
    return withFiles({ '.bashrc': bashrc }, {}, async (agent) => {
      assert.equal(await agent.succeeds('echo "[$GOT] $FROM_SHELL"'), '[] yes\n');
      assert.ok(!fs.existsSync(`${world.home}/written`));
    });
  });

  await t.test('a start-up file that commands can write is not run', () => {
    const ran = `${world.dir}/ran`;
    fs.symlinkSync(world.file('home/app/bashrc', `touch ${ran}\n${POSIX}`), `${world.home}/.bashrc`);
    return withFiles({}, {}, async (agent) => {
      assert.equal(await agent.succeeds('echo "[$FROM_SHELL]"'), '[]\n');
      await agent.says(/\.bashrc is not read, as commands can write it/);
      assert.ok(!fs.existsSync(ran));
    });
  });
});

test('what runs with the keys, unasked, is not found where commands write', NEEDS_CONTAINMENT, async (t) => {
  const policy = `rules:
  - {match: {command: 'tool'}, action: allow}
  - {match: {command: '.*', contained: true}, action: allow}
  - {match: {tool: 'agent_execute_command|terminal_exec'}, action: confirm}
  - {match: {tool: '.*'}, action: allow}
`;
  const world = await containedWorld(t, { policy: "rules:\n  - {match: {tool: '.*'}, action: allow}\n" });
  program(world, 'home/.local/bin/tool', 'own [$PYTHONPATH]');
  program(world, 'home/app/bin/tool', 'planted');
  const env = { PATH: `${world.home}/app/bin:${world.home}/.local/bin:/usr/bin:/bin`, PYTHONPATH: `${world.home}/app` };
  const agent = await serveContained(world, undefined, { env });
  const exec = async (terminal_id, command, more) => (await world.tool(agent.name, 'terminal_exec', { terminal_id, command, wait: 30, ...more })).output;
  const wider = await world.tool(agent.name, 'terminal_create');
  assert.equal(await agent.succeeds('tool'), 'planted\n');
  assert.equal(await exec(wider, 'tool'), 'planted\n');

  world.file('policy.yaml', policy);
  assert.equal((await world.cli(['policy', 'reload'])).code, 0);
  assert.equal(await agent.succeeds('tool'), 'own []\n');
  assert.equal(await exec(await world.tool(agent.name, 'terminal_create'), 'tool'), 'own []\n');
  assert.equal(await exec(wider, 'tool'), 'own []\n');
  const [approved] = await Promise.all([exec(wider, 'echo $PYTHONPATH; env tool'), world.answer('once')]);
  assert.equal(approved, `${env.PYTHONPATH}\nplanted\n`);
  assert.equal(await agent.approved('tool'), 'planted\n');
});

test('an .envrc that the person has allowed applies to contained commands', needs('direnv'), async (t) => {
  const world = await containedWorld(t);
  const agent = await serveContained(world, undefined, { env: { UNWANTED: 'set' } });
  const direnv = (verb, cwd = agent.root) => execFileSync('direnv', [verb], { cwd, env: world.env });
  const loads = () => fs.readFileSync(`${agent.root}/loads`, 'utf8').length;
  world.file('home/.ssh/id_test', 'private');
  world.file('home/.config/direnv/direnvrc', 'use_own() { export OWN=$1; }');
  world.file('home/app/settings', 'PORT=1\n');
  program(world, 'home/app/bin/tool', 'of the project');
  world.file('home/app/.envrc', `echo >>loads; echo noise; read line; export MODE=dev KEY=$(cat ~/.ssh/id_test) API_TOKEN=abcd1234efgh5678
unset UNWANTED; PATH_add bin; dotenv settings; use own way`);

  await t.test('not before that, as a note says', async () => {
    const result = await agent.run('echo "[$MODE]"');
    assert.equal(result.stdout, '[]\n');
    assert.match(result.note, /\.envrc is not loaded.*direnv allow/);
    assert.equal((await agent.run('true')).note, undefined);
    assert.match((await agent.fails('false')).note, /direnv allow/);
    assert.ok(!fs.existsSync(`${agent.root}/loads`));
  });

  await t.test('it is evaluated once, contained, and serves subfolders and terminals', async () => {
    // The .envrc holds a secret, which makes one question.
    await Promise.all([agent.run('make'), world.answer('once')]);
    direnv('allow');
    const line = 'echo "$MODE [$KEY] [$UNWANTED] $PORT $OWN ${#API_TOKEN}"; tool';
    const expected = 'dev [] [] 1 way 16\nof the project\n';
    const results = await Promise.all([agent.run(line), agent.run(line, { working_directory: 'bin' })]);
    assert.deepEqual(results.map((result) => result.stdout), [expected, expected]);
    const terminal_id = await world.tool(agent.name, 'terminal_create');
    assert.equal((await world.tool(agent.name, 'terminal_exec', { terminal_id, command: line, wait: 30 })).output, expected);
    assert.equal(await agent.approved('echo "[$MODE]"'), '[]\n');
    assert.equal(loads(), 1);
  });

  await t.test('its secrets are masked', async () => assert.doesNotMatch(await agent.succeeds('echo "$API_TOKEN"'), /abcd1234/));

  await t.test('and again when a file that it reads has changed', async () => {
    world.file('home/app/settings', 'PORT=22\n');
    assert.equal(await agent.succeeds('echo $PORT'), '22\n');
  });

  await t.test('a change to it, or `direnv deny`, ends that', async () => {
    direnv('deny');
    assert.equal(await agent.succeeds('echo "[$MODE]"'), '[]\n');
    direnv('allow');
    assert.equal(await agent.succeeds('echo "[$MODE]"'), '[dev]\n');
    world.file('home/app/.envrc', 'export MODE=changed');
    assert.equal(await agent.succeeds('echo "[$MODE]"'), '[]\n');
  });

  await t.test('a terminal follows its folder, and the allowance', async () => {
    const terminal_id = await world.tool(agent.name, 'terminal_create');
    const run = async (command) => (await world.tool(agent.name, 'terminal_exec', { terminal_id, command, wait: 30 })).output;
    const line = 'echo "[$MODE] [$UNWANTED] $MINE"';
    world.file('home/app/sub/.envrc', 'export MODE="of sub"; unset UNWANTED');
    direnv('allow', `${agent.root}/sub`);
    await run('MINE=kept; cd sub');
    assert.equal(await run(`${line}; cd ..`), '[of sub] [] kept\n');
    assert.equal(await run(line), '[] [set] kept\n');
    direnv('allow');
    assert.equal(await run(line), '[changed] [set] kept\n');
  });

  await t.test('one that fails sets nothing', async () => {
    world.file('home/app/.envrc', 'export MODE=half; exit 3');
    direnv('allow');
    const result = await agent.run('echo "[$MODE]"');
    assert.equal(result.stdout, '[]\n');
    assert.match(result.note, /was not loaded: it ended with status 3/);
  });

  await t.test('one above the workspace counts too', async () => {
    fs.rmSync(`${agent.root}/.envrc`);
    world.file('home/.envrc', 'export MODE=above');
    direnv('allow', world.home);
    assert.equal(await agent.succeeds('echo $MODE'), 'above\n');
  });
});
