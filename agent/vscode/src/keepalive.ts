// Keeps an agent that was started with --grace alive: see agent/editor/keepalive.h.
import fs from 'node:fs';
import path from 'node:path';

export class Keepalive {
  private constructor(
    private readonly pid: number,
    private readonly fd: number,
  ) {}

  /** Undefined for an agent that was started by hand, which is not ours to end. */
  static open(stateDir: string, pid: number): Keepalive | undefined {
    if (!Number.isInteger(pid)) return undefined;
    try {
      return new Keepalive(pid, fs.openSync(path.join(stateDir, 'run', `hold-${pid}`), fs.constants.O_WRONLY | fs.constants.O_NONBLOCK));
    } catch {
      return undefined;
    }
  }

  endAgent() {
    // This throws if the agent has gone, when its number may be another process's.
    fs.writeSync(this.fd, '\n');
    process.kill(this.pid, 'SIGTERM');
  }

  release() {
    fs.closeSync(this.fd);
  }
}
