// What signalbox runs of its own accord is never found through a folder that commands can write.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const PLANTED = ['notify-send', 'bash', 'rg', 'xdg-open', 'browser', 'interpreter', 'dircolors'];
const script = (world, file, body, interpreter = '/bin/sh') => world.file(file, `#!${interpreter}\n${body}\n`, { mode: 0o755 });

test('no helper, and none of its children, is a planted program', async (t) => {
  const world = await newWorld(t);
  const at = (name) => path.join(world.dir, name);
  const log = world.file('tmp/ran', '');
  const ran = () => fs.readFileSync(log, 'utf8');
  const plant = (folder) => {
    for (const name of PLANTED) script(world, `${folder}/${name}`, `echo "planted $0" >>'${log}'`);
    return at(folder);
  };

  // Ahead of the person's own folder, each way into what commands write.
  const writable = ['home/app/.venv/bin', 'home/earlier/bin', 'tmp/bin', 'shared/bin'].map(plant);
  plant('home/app');
  fs.symlinkSync(writable[0], at('home/linked-folder'));
  fs.symlinkSync(world.folder('home/.local/bin'), at('home/app/replaceable'));
  for (const name of PLANTED) {
    fs.symlinkSync(`${writable[0]}/${name}`, `${world.folder('home/links')}/${name}`);
    if (name !== 'interpreter' && name !== 'dircolors') script(world, `home/scripts/${name}`, '', `${writable[0]}/interpreter`);
  }
  // As in a Nix profile, the person's helpers are links to a store.
  script(world, 'home/store/interpreter', 'exec /bin/sh "$@"');
  fs.symlinkSync(at('home/store/interpreter'), at('home/.local/bin/interpreter'));
  for (const name of ['notify-send', 'xdg-open', 'browser']) {
    script(world, `home/store/${name}`, `echo "$0 in $PWD with [$PYTHONPATH]" >>'${log}'`, '/usr/bin/env interpreter');
    fs.symlinkSync(at(`home/store/${name}`), at(`home/.local/bin/${name}`));
  }
  const own = (name) => `${at(`home/.local/bin/${name}`)} in / with []\n`;
  const ahead = ['', '.', '.venv/bin', ...writable, ...['linked-folder', 'app/replaceable', 'links', 'scripts'].map((name) => at(`home/${name}`))];
  Object.assign(world.env, { PATH: [...ahead, at('home/.local/bin'), '/Program Files/bin', process.env.PATH].join(':'), PYTHONPATH: `:${at('home/app')}` });
  world.file('home/.config/signalbox/signalbox.yaml', `sandbox_writable: ['${at('shared')}']\n`);
  const cwd = at('home/app');

  await world.hub({ policy: ALLOW_ALL.replace('\n', '\n  - {match: {tool: terminal_create}, action: confirm}\n') });
  await (await world.agent('earlier')).stop();
  world.file('home/.bashrc', 'dircolors >/dev/null; ./dircolors; "${PYTHONPATH#:}"/dircolors; PATH=$PATH:/from/bashrc\n');
  await world.agent('app');
  // The person's shell has been read by now, and its .bashrc has found nothing planted.
  const commandsPath = (await world.tool('app', 'agent_execute_command', { command: 'printf %s "$PATH"' })).stdout;
  assert.equal(ran(), '');
  const step = (name, expected, action) =>
    t.test(name, async () => {
      fs.writeFileSync(log, '');
      await action();
      await until(() => ran().length >= expected.length || ran().includes('planted'), () => `${expected} in ${ran()}`);
      assert.equal(ran(), expected);
    });

  await step('notify-send, bash without the sandbox, and what its .bashrc runs', own('notify-send'), async () => {
    const [terminal_id] = await Promise.all([world.tool('app', 'terminal_create', { sandbox: false }), world.answer('once')]);
    await world.operator('POST', `/api/workspaces/app/terminals/${terminal_id}/input`, { data: btoa('echo "$PATH $PYTHONPATH" >path\r') });
    await until(() => fs.existsSync(`${cwd}/path`) && fs.statSync(`${cwd}/path`).size > 0);
    assert.equal(fs.readFileSync(`${cwd}/path`, 'utf8'), `${commandsPath}:/from/bashrc ${world.env.PYTHONPATH}\n`);
  });

  await step("a command's bash, and rg", '', async () => {
    assert.equal((await world.tool('app', 'agent_execute_command', { command: 'true' })).exit_code, 0);
    assert.ok(commandsPath.startsWith(`${ahead.join(':')}:`) && commandsPath.includes(':/from/bashrc'), commandsPath);
    assert.equal((await world.tool('app', 'agent_search', { glob: '/rg' })).matches.length, 1);
  });

  await step('doctor', '', async () => assert.match((await world.cli(['doctor'], { cwd })).stdout, /bash \d\S* at \/(usr\/)?bin\/bash/));
  await step('xdg-open', own('xdg-open'), () => world.cli(['open'], { cwd, env: { DISPLAY: ':none' } }));
  await step('$BROWSER', own('browser'), () => world.cli(['open'], { cwd, env: { BROWSER: 'browser' } }));
  await step('$BROWSER as a path', '', async () => {
    assert.match((await world.cli(['open'], { cwd, env: { BROWSER: `${cwd}/browser` } })).stderr, /browser is not used, as commands can write it/);
    assert.match((await world.cli(['open'], { cwd, env: { BROWSER: './browser' } })).stderr, /not the absolute path/);
  });
});
