// The note on a write that the sandbox stopped does not depend on what the program prints.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { NEEDS_LANDLOCK, sandboxWorld, serve, shell, startHub } from '../support/sandbox.js';

const QUOTED = `echo "touch: cannot touch '$HOME/x': Permission denied" >&2; false`;

test('a sandboxed command', NEEDS_LANDLOCK, async (t) => {
  const world = await sandboxWorld(t);
  await startHub(world);
  const agent = await serve(world, world.folder('home/app'));
  const stopped = (name) => new RegExp(`stopped a write to \\S*/home/${name}.*sandbox: false`);
  world.file('home/kept/file', 'kept\n');
  world.folder('home/empty');

  await t.test('is told of each kind of write, though it hides the error', async () => {
    for (const [command, name] of [
      ['touch ~/x', 'x'],
      ['cd .. && mkdir x', 'x'],
      ['echo more >> ../kept/file', 'kept/file'],
      ['ln -s ~/kept/file link && echo more >> link', 'kept/file'],
      ['rm -r ~/kept', 'kept/file'],
      ['rmdir ~/empty', 'empty'],
      ['mv ~/kept/file taken', 'kept/file'],
      ['touch mine && mv mine ~/x', 'x'],
      ['ln -s app ~/x', 'x'],
      ['mkfifo ~/x', 'x'],
      [`python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("../x")'`, 'x'],
    ]) {
      assert.match((await agent.run(`{ ${command}; } 2>/dev/null; true`)).note ?? '', stopped(name), command);
    }
    assert.equal(fs.readFileSync(`${world.home}/kept/file`, 'utf8'), 'kept\n');
    assert.ok(!fs.existsSync(`${world.home}/x`));
  });

  await t.test('is told in any language', async () => {
    const { note } = await agent.fails('touch ~/x 2>/dev/null || { echo "touch: Keine Berechtigung" >&2; false; }');
    assert.match(note, stopped('x'));
  });

  await t.test('is told why npm could not install globally', async () => {
    world.file('home/app/tool/package.json', '{"name": "tool", "version": "1.0.0"}');
    world.folder('home/.npm-global');
    const { note } = await agent.fails('npm install -g --offline --silent --prefix ~/.npm-global ./tool');
    assert.match(note, stopped('.npm-global'));
  });

  await t.test('is told why a push to a folder failed', async () => {
    shell(world, 'git init -q --bare remote.git && git init -q app && git -C app commit -q --allow-empty -m one');
    assert.match((await agent.fails('git push ../remote.git HEAD:main')).note, stopped('remote.git'));
  });

  await t.test('is told of a write in passing only if it fails', async () => {
    assert.equal((await agent.run('mkdir ~/kept/__pycache__; true')).note, undefined);
    assert.match((await agent.fails('mkdir ~/kept/__pycache__')).note, stopped('kept/__pycache__'));
  });

  await t.test('gets no note for what the sandbox did not stop', async () => {
    for (const command of [
      QUOTED,
      'mkdir -p ~/app/a/b ~/kept; rm -f ~/missing; touch ~/missing/x; rmdir ~/kept; mv missing ~/x',
      'ln -s ~/kept/file out && mv out out2 && ln -s . here && rm here/out2',
      'echo > /dev/null; echo > /dev/stderr; echo > /dev/tty; rm "$(mktemp)"; script -qc true /dev/null',
    ]) {
      assert.equal((await agent.run(`${command}; false`)).note, undefined, command);
    }
  });

  await t.test('is told in a terminal, for that line alone', async () => {
    world.file('home/.bashrc', 'touch ~/at-start 2>/dev/null\n');
    const terminal_id = await world.tool(agent.name, 'terminal_create');
    const run = (command) => world.tool(agent.name, 'terminal_exec', { terminal_id, command, wait: 30 });
    assert.equal((await run('echo > "$(tty)"; false')).note, undefined);
    assert.match((await run('touch ~/x 2>/dev/null; true')).note, stopped('x'));
    assert.equal((await run(QUOTED)).note, undefined);
  });

  await t.test('runs where it cannot be watched, and its output is read', async () => {
    const unwatched = await serve(world, world.folder('home/other'), { without: 'listener' });
    await unwatched.succeeds('touch made');
    assert.match((await unwatched.fails('touch ~/x')).note, stopped('x'));
    assert.match((await unwatched.fails('cd .. && touch x')).note, /If the command had left the workspace/);
  });
});
