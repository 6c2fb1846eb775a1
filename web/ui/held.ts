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

export interface Approval {
  id: string;
  caller: string;
  workspace: string;
  root: string | null;
  cwd: string | null;
  tool: string;
  arguments: Record<string, unknown>;
  command: string;
  reason: string;
  parts: AskingPart[];
  preview?: string | null;
  sandbox: boolean;
  abridged: boolean;
  expires_at: string;
}

export const SHELL_TOOLS = ['terminal_exec', 'agent_execute_command'];
