// The person's start-up files give a terminal its variables, and change neither names nor folder.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { terminalWorld } from '../support/terminal.js';
import { ROOT } from '../support/world.js';

const BASHRC = `
cd() { builtin cd ~/projects/"$1"; }
cat() { case $1 in @(note|x)) echo "their cat";; esac; }
ls() { :; }; export -f ls
command_not_found_handle() { echo handled; }
hash -p /bin/false head
enable -n pwd
trap 'pushd ~/projects/other >/dev/null' ERR CHLD
shopt -s autocd cdable_vars xpg_echo; CDPATH=~/projects; set -f
greet() { echo hello; }
PATH=~/bin:$PATH
conda() { export CONDA_DEFAULT_ENV=$2; }
`;

test('nothing in .bashrc stands in for a judged name', async (t) => {
  const { world, agent, open } = await terminalWorld(t, { env: { 'BASH_FUNC_wc%%': '() { echo inherited; }' } });
  world.file('home/.bashrc', `shopt -s extglob\n${BASHRC}`);
  world.file('home/again', `shopt -s extglob\n${BASHRC}`);
  world.file('home/projects/other/note', 'private\n');
  world.file('home/app/other/note', 'ours\n');
  world.file('home/bin/conda', '#!/bin/sh\necho run conda init\n', { mode: 0o755 });
  const terminal = await open();
  const assertPlain = async () => {
    assert.equal(await terminal.output('false; /bin/true; cd other && cat note && cd ..'), 'ours\n');
    assert.equal(await terminal.output('head -1 o*/note | wc -l; type -t pwd; command echo "a\\nb"; bash -c "type -t ls"'), '1\nbuiltin\na\\nb\nfile\n');
    for (const command of ['no-such-program', 'other']) assert.equal((await terminal.run(command)).exit_code, 127);
    assert.equal((await terminal.read()).cwd, agent.root);
  };

  await t.test('at the start', assertPlain);

  await t.test('while version managers, and functions with names of their own, work', async () => {
    assert.equal(await terminal.output('conda activate web; echo $CONDA_DEFAULT_ENV; greet'), 'web\nhello\n');
  });

  await t.test('but no function answers a question for a version', async () => {
    await terminal.output('export -f greet; cargo() { echo hello; }; unused() { echo hello; }');
    const lines = ['echo `greet --version`', 'g\\re"et" 2>&1 --version', "$'\\x75nused' --version", 'bash -c "greet --version"', 'cargo -V'];
    for (const line of lines) assert.doesNotMatch((await terminal.run(line)).output, /hello/, line);
    assert.equal(await terminal.output('status() { echo $?; }') + (await terminal.output('false; status')), '1\n');
    assert.equal(await terminal.output('greet -v; greet --version 2>/dev/null; greet'), 'hello\nhello\n');
  });

  await t.test('after the person has had them at the prompt, and made more', async () => {
    await terminal.type('cat note; bash -c "type -t ls"; head() { :; }; echo "do"ne\r');
    await terminal.shows(/^their cat\nfunction\ndone\n.*\$$/m);
    await assertPlain();
  });

  await t.test('after a command has read them again', async () => {
    for (const command of ['source ~/again', 'true &&  . ~/again', 'if true; then reload; fi', 'reload']) {
      await terminal.output('reload() { . ~/again; }');
      await terminal.output('true');
      await terminal.run(command);
      await terminal.run(`cd ${agent.root}`);
      await assertPlain();
    }
  });

  await t.test('nor for a reader that is not installed', async () => {
    const table = fs.readFileSync(`${ROOT}/docs/judging.md`, 'utf8').match(/^\| files \|[^]*?(?=^\| git )/m)[0];
    const names = [...table.matchAll(/(?:\| |; )`([^`]+)`/g)].flatMap(([, words]) => words.split(' ')).filter((name) => !name.includes('*'));
    assert.ok(names.includes('tree') && names.includes('jq'));
    await terminal.output(`for name in ${names.join(' ')}; do eval "$name() { :; }"; done`);
    assert.equal((await terminal.run(`declare -F ${names.join(' ')}`)).output, '');
  });

  await t.test('nor for the builtins that get around functions', async () => {
    world.file('home/.bashrc', 'MARK=read; builtin() { :; }; command() { :; }; unset() { :; }; exit() { :; }\n');
    const other = await open();
    assert.equal(await other.output('builtin echo $MARK; command echo again; unset MARK; echo $MARK'), 'read\nagain\n\n');
    assert.equal((await other.run('exit 3')).exit_code, 3);
  });

  await t.test('nvm that is loaded lazily gives its node', async () => {
    world.file('home/.nvm/nvm.sh', 'PATH=~/.nvm/bin:$PATH\n');
    world.file('home/.nvm/bin/node', '#!/bin/sh\necho from nvm\n', { mode: 0o755 });
    world.file('home/.bashrc', 'node() { unset -f node; . ~/.nvm/nvm.sh; node "$@"; }\n');
    assert.equal(await (await open()).output('node --version; node app.js'), 'from nvm\nfrom nvm\n');
  });

  await t.test('a .bashrc whose stand-in cannot be removed is left out', async () => {
    world.file('home/.bashrc', 'cd() { :; }; readonly -f cd\n');
    assert.equal(await (await open()).output('type -t cd'), 'builtin\n');
  });
});

test('a terminal starts where it was meant to, wherever .bashrc goes', async (t) => {
  const { world, agent, open } = await terminalWorld(t);
  world.file('home/.bashrc', `cd ${world.folder('home/src')}; pushd /; cd() { :; }\n`);
  assert.equal((await world.cli(['run', 'app', '--', 'pwd'])).stdout, `${agent.root}\n`);
  const folder = world.folder("home/app/it's $here");
  const terminal = await open({ cwd: "it's $here" });
  assert.equal((await terminal.read()).cwd, folder);
  assert.equal(await terminal.output('pwd; echo "${OLDPWD-}${DIRSTACK[1]}"'), `${folder}\n\n`);
});
