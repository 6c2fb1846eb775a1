// A call that waits for approval, as the hub lists it. The extension uses this too.

/** A part that asks. `start` and `end` count bytes of the command. */
export interface AskingPart {
  command: string;
  reason: string;
  start: number;
  end: number;
  can_remember: boolean;
  words: string | null;
}

/** One way to answer "always", with a line for each grant that it would store. */
export interface AlwaysChoice {
  prefix: string | null;
  covers: string[];
  /** How many further grants `covers` leaves out. */
  more: number;
  /** False if a part of the call would ask again. */
  whole: boolean;
}

export interface Approval {
  id: string;
  caller: string;
  workspace: string;
  root: string | null;
  cwd: string | null;
  tool: string;
  action: 'run' | 'write' | 'edit' | 'connect' | 'call';
  arguments: Record<string, unknown>;
  /** For a connection, the command that makes it. */
  command: string;
  host?: string;
  reason: string;
  parts: AskingPart[];
  /** The narrowest first. Empty if "always" is not offered; missing in a card that 0.1 stored in a chat. */
  always?: AlwaysChoice[];
  preview?: string | null;
  sandbox: boolean;
  contained?: boolean;
  /** Under a policy that contains: a sentence on what the line will be able to reach. */
  level_note?: string;
  /** Set if any yes also lets contained commands run in a workspace that has this file. */
  secret_file?: string;
  abridged: boolean;
  expires_at: string;
}

const USUAL_IN_A_COMMAND = ['terminal_id', 'wait', 'timeout', 'max_bytes', 'sandbox', 'contained'];

export const SECRETS_NOTE = 'Any yes settles the secret files for this workspace, until you revoke that grant.';

/** The arguments that the command does not show, and that bear on what would run. */
export function furtherArguments({ action, command, arguments: given }: Approval): Record<string, unknown> {
  const isUsual = (name: string, value: unknown) =>
    USUAL_IN_A_COMMAND.includes(name) || value === null || (name === 'shell' && value === true);
  const says = ([name, value]: [string, unknown]) =>
    action !== 'connect' && !(name === 'command' && value === command) && !(action === 'run' && isUsual(name, value));
  return Object.fromEntries(Object.entries(given).filter(says));
}

/** A line of `covers`, parted for display into what it names and the extent that follows in brackets. */
export function splitCovers(covers: string): { what: string; extent?: string } {
  const [, what = covers, extent] = /^(.*) {2}\((.*)\)$/s.exec(covers) ?? [];
  return { what, extent };
}
