// The shapes of docs/chat-api.md.
import type { EditorSelection, OpenFile } from './host';

export type Mode = 'auto' | 'manual' | 'bypass';

export interface ImageAttachment {
  type: 'image';
  url: string;
  name?: string;
  width?: number;
  height?: number;
}

export type Attachment = ({ type: 'file' } & OpenFile) | ({ type: 'selection' } & EditorSelection) | ImageAttachment;

export interface Choices {
  agent?: string | null;
  model?: string | null;
  effort?: string | null;
}

export interface Todo {
  content: string;
  status: 'pending' | 'in_progress' | 'completed';
}

export interface Goal {
  objective: string;
  status: 'active' | 'paused' | 'met';
  round: number;
  max_rounds: number;
  elapsed_ms: number;
  reason?: string | null;
  offer?: string | null;
}

export interface PendingMessage {
  id: string;
  text: string;
  queue: boolean;
}

export interface Receipt {
  chat_id: string;
  message_id: string;
  for_model?: boolean;
}

export interface ToolDisplay {
  title?: string;
  /** The name of the argument to show beside the title. */
  subject?: string;
  shell: boolean;
}

export interface ToolResult {
  ok: boolean;
  output: string;
  ms: number;
  diff?: string;
  path?: string;
  code?: string;
  skipped?: boolean;
}

export interface Done {
  messages: string[];
  outcome: 'done' | 'stopped' | 'cancelled' | 'failed';
  reply: string;
  turn: boolean;
  withdrawn?: boolean;
  error?: string;
  data?: { path?: unknown };
}

export type ChatEvent = { seq: number; time: number; task?: string } & (
  | ({ type: 'pending' } & PendingMessage)
  | { type: 'user'; id?: string; text: string; caller?: string; attachments?: Attachment[]; origin?: string }
  | { type: 'command'; id: string; text: string }
  | { type: 'turn' | 'mode'; mode: Mode }
  | { type: 'cleared' }
  | { type: 'delta'; text?: string; thinking?: string }
  | { type: 'assistant'; text: string; thinking: string; thinking_ms: number; partial?: boolean }
  | { type: 'tool_call'; call_id: string; tool: string; arguments: unknown; display?: ToolDisplay }
  | { type: 'approval'; call_id: string; approval: { id: string } }
  | { type: 'released'; call_id: string }
  | ({ type: 'tool_result'; call_id: string } & ToolResult)
  | { type: 'todos'; todos: Todo[] }
  | { type: 'meter'; used: number; limit: number }
  | { type: 'compaction'; summary: string; automatic: boolean }
  | { type: 'notice'; level: 'info' | 'warning'; text: string }
  | { type: 'goal'; goal: Goal | null }
  | ({ type: 'settings'; title: string | null } & Choices)
  | ({ type: 'done' } & Done)
);

export interface ChatSummary {
  id: string;
  title: string;
  owner: string;
  updated_at: number;
  busy: boolean;
}

export interface SlashCommand {
  name: string;
  hint?: string | null;
  description: string;
  source: string;
}

export interface ChatMenu {
  default_agent: string;
  agents: { name: string; description: string; mode: 'primary' | 'subagent' | 'all' }[];
  commands: SlashCommand[];
  problems: string[];
}

export interface Model {
  id: string;
  name: string | null;
  loaded: boolean | null;
  context_length: number | null;
  max_context_length: number | null;
  publisher: string | null;
  format: string | null;
  quantization: string | null;
  vision: boolean | null;
  efforts: string[];
}

export interface Models {
  online: boolean;
  next_check_s: number;
  can_load: boolean;
  error?: string;
  default: string | null;
  models: Model[];
}

export interface ModelServer {
  name: string;
  url: string;
  has_key: boolean;
  active: boolean;
}
