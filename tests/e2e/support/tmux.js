import assert from 'node:assert/strict';
import path from 'node:path';
import { until } from './world.js';

/** Runs a program on a real terminal, in a tmux server of the world's own. */
export async function onTerminal(world, argv) {
  // A socket's path is limited to about 100 bytes, so it is given relative to the world.
  const socket = ['-S', `tmux-${Math.random().toString(36).slice(2)}`, '-u', '-f', '/dev/null'];
  const server = world.spawn('tmux', [...socket, '-D']);
  const tmux = (...args) => world.spawn('tmux', [...socket, '-N', ...args]).result();
  await until(async () => (await tmux('set', '-g', 'status', 'off')).code === 0, 'tmux');
  // The shell reports the status, which tmux itself sometimes fails to collect.
  const started = await tmux('new-session', '-d', '-x', '160', '-y', '200', '-c', path.resolve(world.dir), 'sh', '-c', 'trap : INT; "$@"; echo "[exit $?]"; read -r _', 'sh', ...argv);
  assert.equal(started.code, 0, started.stderr);

  const screen = async (...flags) => (await tmux('capture-pane', '-p', '-J', ...flags)).stdout;
  return {
    server,
    screen,
    press: (...keys) => tmux('send-keys', ...keys),
    async shows(pattern) {
      let last;
      return until(async () => (last = await screen()).match(pattern), () => `${pattern} on:\n${last.trim()}`);
    },
    async exitCode() {
      return Number((await this.shows(/\[exit (\d+)\]/))[1]);
    },
  };
}
