// The shells' completions and the man pages, against the program that they describe.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { extension } from '../support/extension.js';
import { onTerminal } from '../support/tmux.js';
import { BUILD, newWorld, ROOT } from '../support/world.js';

const script = (shell) => path.join(ROOT, `conf/completions/signalbox.${shell}`);
const readRoff = (file) => fs.readFileSync(file, 'utf8').replaceAll('\\-', '-').replaceAll('\\(aq', "'").replaceAll('\\(ha', '^');

async function candidates(world, ...words) {
  const [kind, ...lines] = (await world.cli(['--complete', ...words])).stdout.trimEnd().split('\n');
  return kind === 'words' ? lines.map((line) => line.split('\t')[0]) : kind;
}

test('every command and flag in the help is completed, and is in the man page', async (t) => {
  const world = await newWorld(t);
  const page = readRoff(path.join(BUILD, 'docs/man/signalbox.1'));
  const common = page.slice(page.indexOf('.SH OPTIONS'), page.indexOf('.SH ENVIRONMENT'));
  const listed = async (pattern, ...args) => [...(await world.cli([...args, '--help'])).stdout.matchAll(pattern)].map(([, word]) => word);
  const commands = await listed(/^ {2}(\w+) /gm);

  assert.ok(commands.includes('up'));
  assert.deepEqual(await candidates(world, ''), commands);
  for (const command of commands) {
    const [flags, offered] = await Promise.all([listed(/^ {2}(--[\w-]+)/gm, command), candidates(world, command, '--')]);
    const section = page.split(`.SS ${command}\n`)[1].split(/^\.S[SH] /m)[0];
    assert.deepEqual(offered, [...flags, '--help']);
    for (const flag of flags) assert.match(section + common, new RegExp(String.raw`\.TP\n\\fB${flag}\\fI.*\n\\&\S`), `${command} ${flag}`);
  }
});

test("the policy's page has every key, and an example that loads", async (t) => {
  const world = await newWorld(t);
  const page = readRoff(path.join(ROOT, 'docs/man/signalbox-policy.5'));
  const check = (text) => world.cli(['policy', 'check', world.file('policy.yaml', text)]);

  assert.match((await check(page.match(/\.EX\n([^]*?)\.EE/)[1])).stdout, /^\S+: valid/);
  for (const text of ['x: 1', 'backend: {x: 1}', 'rules: [{x: 1}]', 'rules: [{match: {x: 1}, action: deny}]'])
    for (const key of (await check(text)).stderr.match(/the keys are: (.*)/)[1].split(/,? /))
      assert.match(page, new RegExp(`^\\.TP\\n\\.BR? .*\\b${key}\\b`, 'm'));
});

test('operands and values follow the usage', async (t) => {
  const world = await newWorld(t);
  for (const [line, expected] of [
    ['policy re', ['replay', 'reload']],
    ['policy check ', 'files'],
    ['policy init ', ['default', 'cautious', 'trusting', 'strict']],
    ['approve x --pr', ['--proposed', '--prefix']],
    ['policy reload ', []],
    ['models app ', ['load', 'eject', 'servers', 'add', 'key', 'use', 'remove']],
    ['models app use ', []],
    ['up one --sandbox on two ', 'folders'],
    ['--json agent --sandbox o', ['on', 'off']],
    ['agent --sandbox=o', ['--sandbox=on', '--sandbox=off']],
    ['agent --sand o', 'folders'],
    ['token --agent ', ['add', 'list', 'revoke']],
    ['chat app --agent --res', ['--resume']],
    ['setup --print c', ['claude', 'cursor', 'codex', 'copilot']],
    ['call app terminal_k', ['terminal_kill']],
    ['help doc', ['doctor']],
    ['run ', []],
    ['run app -- cat --', 'files'],
  ])
    assert.deepEqual(await candidates(world, ...line.split(' ')), expected, line);
});

test('the shells complete on Tab', async (t) => {
  const world = await newWorld(t);
  world.env.PATH = `${BUILD}:${world.env.PATH}`;
  await world.hub();
  await extension(t, world, 'my $(touch made)');
  world.folder('project');
  world.file('probe.yaml', '');
  world.file('functions/_signalbox', fs.readFileSync(script('zsh')));
  world.file('home/.zshrc', `fpath=(${world.dir}/functions $fpath); autoload -U compinit; compinit -D -u; PS1='ready> '`);
  const bashrc = world.file('bashrc', `. ${script('bash')}; PS1='ready> '`);

  for (const argv of [['bash', '--rcfile', bashrc], ['zsh', '-d']]) {
    const terminal = await onTerminal(world, argv);
    await terminal.shows(/ready>/);
    for (const [typed, completed] of [
      ['doc', /signalbox doctor/],
      ['agent --sandbox=a', /agent --sandbox=auto/],
      ['up pro', /up project\//],
      [`run --hub ${world.url} m`, /my\\ \\\$\\\(touch\\ made\\\)/],
    ]) {
      await terminal.press('C-u', `signalbox ${typed}`, 'Tab');
      await terminal.shows(completed);
    }
  }
  const asked = ['doc', 'agent --sandbox=a', 'up pro', 'run m'].map((typed) => `complete -C 'signalbox ${typed}'`);
  const { stdout } = await world.spawn('fish', ['--no-config', '-c', [`source ${script('fish')}`, ...asked].join(';')]).result();
  assert.deepEqual(stdout.match(/^[^\t\n]+/gm), ['doctor', '--sandbox=auto', 'project/', 'my $(touch made)']);
  assert.ok(!fs.existsSync(path.join(world.dir, 'made')));
});
