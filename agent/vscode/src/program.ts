// Finding the signalbox program, and having it start what is not running.
import { execFile } from 'node:child_process';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../../web/ui/format';
import { log } from './log';
import { hubFlags, programPath } from './settings';

const TIMEOUT_MS = 90_000;
const SYSTEM_PROGRAMS = ['/usr/local/bin/signalbox', '/usr/bin/signalbox'];

export interface Started {
  /** `state_dir` is there only if that folder holds this hub's operator token. */
  hub: { url: string; started: boolean; state_dir?: string };
  workspaces: { name: string; root: string; started: boolean }[];
}

/** The editor's own variables would reach every shell, and make Electron programs run as Node.js. */
function environment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(ELECTRON|VSCODE)_/.test(name)));
}

async function run(file: string, args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(file, args, { cwd: '/', env: environment(), timeout: TIMEOUT_MS })).stdout;
  } catch (error) {
    const stderr = (error as { stderr?: string }).stderr?.trim().replace(/^signalbox: /, '');
    throw new Error(stderr || messageOf(error), { cause: error });
  }
}

async function works(file: string): Promise<boolean> {
  return run(file, ['--version']).then(() => true, () => false);
}

/** Such a script would look for its interpreter on the PATH, which the agents' commands need whole. */
async function startsThroughEnv(file: string): Promise<boolean> {
  const handle = await fs.open(file);
  const { buffer } = await handle.read({ buffer: Buffer.alloc(256) }).finally(() => handle.close());
  return /^#!\s*\S*\/env\s/.test(buffer.toString());
}

/** Only the program knows which folders commands can write, so the packed one searches the PATH. */
async function installed(bundled: string, folders: string[]): Promise<string[]> {
  try {
    const file = (await run(bundled, ['which', '--', ...folders])).replace(/\n$/, '');
    if (await startsThroughEnv(file)) throw new Error(`${file} is a script that starts through env.`);
    return [file];
  } catch (error) {
    log.info(`No program of the PATH is used: ${messageOf(error)}`);
    return (await works(bundled)) ? [] : SYSTEM_PROGRAMS;
  }
}

async function candidates(bundled: string, folders: string[]): Promise<string[]> {
  const chosen = programPath()?.replace(/^~(?=\/)/, os.homedir());
  if (chosen !== undefined && !path.isAbsolute(chosen)) throw new Error('signalbox.programPath must be an absolute path.');
  if (chosen !== undefined) return [chosen];
  // Not every way of unpacking an extension keeps a file's mode.
  await fs.chmod(bundled, 0o755).catch(() => undefined);
  return [...(await installed(bundled, folders)), bundled];
}

export class Program {
  private constructor(private readonly file: string) {}

  /** The first that runs: the one in the settings, or else an installed one, or else `bundled`. */
  static async find(bundled: string, folders: string[]): Promise<Program> {
    let failure = '';
    for (const file of await candidates(bundled, folders)) {
      try {
        log.info(`Using ${file}: ${(await run(file, ['--version'])).trim()}`);
        return new Program(file);
      } catch (error) {
        failure = `${file} cannot run (${messageOf(error)}).`;
        log.warn(failure);
      }
    }
    throw new Error(
      programPath() !== undefined
        ? `${failure} Correct or clear the setting signalbox.programPath.`
        : `${failure} Install signalbox on this machine, which must run Linux: its .deb package, or \`./bootstrap build && sudo make -C build install\` in its source.`,
    );
  }

  /** The editor would open a link with whatever xdg-open comes first on the PATH. */
  async openConsole() {
    await run(this.file, ['open', ...hubFlags()]);
  }

  async up(args: string[]): Promise<Started> {
    return JSON.parse(await run(this.file, ['up', '--detach', '--json', '--for-client', ...hubFlags(), ...args]));
  }
}
