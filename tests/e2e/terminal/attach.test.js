// `signalbox attach`, in a tmux of its own that plays the person's terminal.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { terminalWorld } from '../support/terminal.js';
import { PROGRAM, until } from '../support/world.js';

test('attach', async (t) => {
  const { world, agent, open } = await terminalWorld(t);
  // A relative socket, as the scratch folder's path may be too long for one.
  const server = ['-S', 'tmux.socket', '-f', '/dev/null'];
  const tmux = async (...args) => (await world.spawn('tmux', [...server, ...args]).result()).stdout;
  world.spawn('tmux', [...server, '-D']);
  await until(async () => (await world.spawn('tmux', [...server, '-N', 'list-commands']).result()).code === 0);
  const shows = (pattern) => {
    let pane;
    return until(async () => pattern.test((pane = await tmux('capture-pane', '-p', '-J'))), () => `${pattern} on:\n${pane}`);
  };
  const attach = async (terminal) => {
    await tmux('kill-session');
    const script = `modes=$(stty -g); sh -c 'echo $$ >pid; exec "$@"' sh "$0" attach app ${terminal.id}
      echo "status $?"; [ "$(stty -g)" = "$modes" ] && echo restored; cat`;
    await tmux('new-session', '-d', '-x', '100', '-y', '30', 'sh', '-c', script, PROGRAM);
    await shows(/Ctrl-\] detaches\n.*\$/s);
  };
  const terminal = await open();

  await t.test('shows the history, takes a password, follows the size, and detaches', async () => {
    await terminal.output("echo earlier; printf '\\e[6n\\e[c\\e]2;title\\a'");
    await terminal.start('read -rsp "Password: " word; echo "got [$word]"');
    await attach(terminal);
    await shows(/\nearlier\n.*Password:/s);
    await tmux('send-keys', 'sésame', 'Enter');
    await shows(/got \[sésame\]/);
    assert.notEqual(await tmux('display', '-p', '#{pane_title}'), 'title\n');
    await until(async () => (await terminal.output('stty size')) === '30 100\n');
    await tmux('resize-window', '-x', '90', '-y', '25');
    await until(async () => (await terminal.output('stty size')) === '25 90\n');
    await tmux('send-keys', 'echo typed$((6 * 7))', 'Enter');
    await shows(/^~\/app\$ echo typed.*\ntyped42\n/m);
    await tmux('send-keys', 'C-]');
    await shows(/detached.*\nstatus 0\nrestored/);
    assert.equal(await terminal.output('echo alive'), 'alive\n');
  });

  await t.test('a signal restores the terminal, also from a full-screen program', async () => {
    await attach(terminal);
    await terminal.start('seq 200 | less');
    await until(async () => (await tmux('display', '-p', '#{alternate_on}')) === '1\n');
    await world.spawn('sh', ['-c', 'kill $(cat pid)']).result();
    await shows(/status 0\nrestored/);
    assert.equal(await tmux('display', '-p', '#{alternate_on}'), '0\n');
  });

  await t.test('it ends with the shell', async () => {
    await attach(await open());
    await tmux('send-keys', 'exit', 'Enter');
    await shows(/the shell has exited\nstatus 0\nrestored/);
  });

  await t.test('an unknown terminal is refused, and so is a caller', async () => {
    const { code, stderr } = await world.cli(['attach', 'app', 'term_none']);
    assert.equal(code, 1);
    assert.ok(stderr.includes(terminal.id), stderr);
    const { status } = await world.http('POST', `${terminal.route}/input`, { data: 'cQ==' });
    assert.ok([401, 403].includes(status));
  });

  await t.test('it fails, restoring the terminal, when the agent dies', async () => {
    await attach(await open());
    await agent.stop('SIGKILL');
    await shows(/status 1\nrestored/);
  });
});
