// A call that waits for approval, as the hub lists it. The extension uses this too.

/** A part that asks. `start` and `end` count bytes of the command. */
export interface AskingPart {
  command: string;
  reason: string;
  start: number;
  end: number;
  can_remember: boolean;
  /** Its rule says `remember: false`. */
  always_asks: boolean;
  words: string | null;
}

/** What an "always" would remember, with a line for each grant that it would store. */
export interface Coverage {
  covers: string[];
  /** How many further grants `covers` leaves out. */
  more: number;
  /** False if a part of the call would ask again. */
  whole: boolean;
}

export interface Approval {
  id: string;
  caller: string;
  /** Whose hook made the call. */
  client?: string | null;
  /** That client will run the call by itself; for a connection, `command` is then the URL that it fetches. */
  runs_in_client?: boolean;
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
  always?: (Coverage & { prefix: string | null })[];
  /** What a person most likely means by "always". Unless it is `wider`, that is the exact call. */
  proposal?: (Coverage & { wider: boolean }) | null;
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

const MAX_REASONS = 4;
const USUAL_IN_A_COMMAND = ['terminal_id', 'wait', 'timeout', 'max_bytes', 'sandbox', 'contained'];

export const SECRETS_NOTE = 'Any yes settles the secret files for this workspace, until you revoke that grant.';

/** A client names itself, so a token's name stays in sight. */
export function askerOf({ caller, client }: Pick<Approval, 'caller' | 'client'>): string {
  if (!client) return caller;
  return caller === 'local' ? client : `${caller} (${client})`;
}

/** The arguments that the command does not show, and that bear on what would run. */
export function furtherArguments({ action, command, arguments: given }: Approval): Record<string, unknown> {
  const says = ([name, value]: [string, unknown]) =>
    action !== 'connect' && !(name === 'command' && value === command) && !(action === 'run' && USUAL_IN_A_COMMAND.includes(name));
  return Object.fromEntries(Object.entries(given).filter(says));
}

/** Why it asks, each reason once. */
export function reasonsOf({ reason, parts }: Approval): string[] {
  const further = parts.map((part) => part.reason).filter((other) => !reason.includes(other));
  return [...new Set([reason, ...further])].slice(0, MAX_REASONS);
}

/** A line of `covers`, parted for display into what it names and the extent that follows in brackets. */
export function splitCovers(covers: string): { what: string; extent?: string } {
  const [, what = covers, extent] = /^(.*) {2}\((.*)\)$/s.exec(covers) ?? [];
  return { what, extent };
}
