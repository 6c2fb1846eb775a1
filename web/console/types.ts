// What the hub's routes and events hold.
import type { Approval } from '../ui/held';

export type Verdict = 'allow' | 'confirm' | 'deny';

export interface McpServer {
  name: string;
  state: string;
  target?: string;
  tools?: number;
  reason?: string;
}

export interface Workspace {
  name: string;
  url: string;
  root: string | null;
  last_heartbeat_seconds_ago: number;
  /** Why its calls fail, such as a folder that is gone. */
  problem?: string;
  contained: boolean;
  why_not_contained?: string;
  /** Whatever the registered program chose to say, so no part of it is certain. */
  status?: { sandbox?: { state?: unknown; warnings?: unknown }; servers?: unknown };
}

export interface TerminalInfo {
  id: string;
  name: string;
  cwd: string;
  state: 'idle' | 'running' | 'waiting' | 'exited';
  command: string | null;
  sandbox: boolean;
  contained: boolean;
  owner: string;
}

export interface AuditEntry {
  id: number;
  time: string;
  caller: string;
  client?: string | null;
  session?: string | null;
  workspace: string | null;
  tool: string;
  command: string | null;
  arguments: Record<string, unknown> | null;
  verdict: Verdict;
  contained: boolean;
  rule: number | null;
  reason: string;
  answer?: string | null;
  answered_by?: string | null;
  /** What the person gave with a denial. */
  answer_reason?: string | null;
  outcome: 'pending' | 'running' | 'done' | 'not_sent' | 'unknown';
  error?: string | null;
  duration_ms?: number | null;
  exit_code?: number | null;
  /** With `runner: 'client'`, a client ran the call by itself. */
  context?: { runner?: 'client' | 'exec' } | null;
}

export interface Grant {
  id: number;
  caller: string;
  /** Whether it serves all of the person's own clients, and not `caller` alone. */
  shared: boolean;
  root: string;
  /** Whether it also holds in the other worktrees of the repository at `root`. */
  worktrees: boolean;
  everywhere: boolean;
  covers: string;
  contained: boolean;
  created_at: string;
  expires_at: string | null;
}

/** Where a rule is written. What no rule decided has neither. */
export interface RulePlace {
  file: string | null;
  line: number | null;
}

export type HubEvent =
  | ({ type: 'approval'; change: string } & Approval)
  | ({ type: 'workspace'; change: string } & Workspace)
  | ({ type: 'call'; change: string } & AuditEntry)
  | { type: 'grant' | 'policy'; change: string };
