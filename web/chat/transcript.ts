// Folds a chat's events into what is shown. An item is replaced, never changed, so that a view can
// tell by identity what needs drawing again.
import type {
  Attachment,
  ChatEvent,
  Choices,
  Done,
  Goal,
  Mode,
  PendingMessage,
  Todo,
  ToolDisplay,
  ToolResult,
} from './types';

export type Item = { nested?: boolean; superseded?: boolean } & (
  | { kind: 'user'; text: string; caller?: string; attachments: Attachment[] }
  | { kind: 'unsent'; id: string; text: string }
  | { kind: 'command'; text: string; reply?: string }
  | { kind: 'answer'; text: string; thinking: string; thinkingMs: number; streaming: boolean }
  | { kind: 'tool'; tool: string; arguments: unknown; display?: ToolDisplay; held?: boolean; result?: ToolResult }
  | { kind: 'note'; tone: 'off' | 'amber' | 'red'; text: string }
  | { kind: 'divider'; text: string; details?: string }
);

type EventOf<Type> = Extract<ChatEvent, { type: Type }>;

export class Transcript {
  cursor = 0;
  items: Item[] = [];
  busy = false;
  /** Of the turn under way. */
  mode?: Mode;
  title = '';
  choices: Choices = {};
  todos: Todo[] = [];
  meter?: { used: number; limit: number };
  goal?: Goal & { time: number };
  /** The last file that a command made for the person to edit. */
  madeFile?: { messageId: string; path: string };
  readonly pending = new Map<string, PendingMessage>();
  /** From a held call's id to its approval's. */
  readonly approvals = new Map<string, string>();
  /** Where the calls and commands that have not ended are in `items`. */
  #open = new Map<string, number>();
  #streamingAt?: number;

  apply(event: ChatEvent) {
    if (!(event.seq > this.cursor)) return;
    this.cursor = event.seq;
    switch (event.type) {
      case 'pending':
        this.pending.set(event.id, event);
        break;
      case 'user':
        this.#addMessage(event);
        break;
      case 'command':
        this.pending.delete(event.id);
        this.#begin(event.id, { kind: 'command', text: event.text });
        break;
      case 'turn':
      case 'mode':
        this.busy = true;
        this.mode = event.mode;
        break;
      case 'delta':
        this.#addDelta(event);
        break;
      case 'assistant':
        this.#addAnswer(event);
        break;
      case 'tool_call':
        this.#begin(event.call_id, {
          kind: 'tool',
          tool: event.tool,
          arguments: event.arguments,
          display: event.display,
          nested: Boolean(event.task),
        });
        break;
      case 'approval':
        this.approvals.set(event.call_id, event.approval.id);
        this.#amend(event.call_id, { held: true });
        break;
      case 'released':
        this.approvals.delete(event.call_id);
        this.#amend(event.call_id, { held: false });
        break;
      case 'tool_result':
        this.#end(event.call_id, { held: false, result: event });
        break;
      case 'todos':
        this.todos = event.todos;
        break;
      case 'meter':
        this.meter = event;
        break;
      case 'compaction':
        this.items.push({
          kind: 'divider',
          text: event.automatic ? 'Compacted to make room' : 'Compacted',
          details: event.summary,
          nested: Boolean(event.task),
        });
        break;
      case 'cleared':
        this.items.push({ kind: 'divider', text: 'The model sees nothing above this line' });
        break;
      case 'notice':
        this.items.push({ kind: 'note', tone: event.level === 'warning' ? 'amber' : 'off', text: event.text });
        break;
      case 'goal':
        this.goal = event.goal ? { ...event.goal, time: event.time } : undefined;
        break;
      case 'settings':
        this.title = event.title ?? '';
        this.choices = { agent: event.agent, model: event.model, effort: event.effort };
        break;
      case 'done':
        this.#finish(event);
        break;
    }
  }

  /** For an approval that no event will end, as when the agent has gone. */
  settle(approvalId: string) {
    for (const [callId, id] of this.approvals) {
      if (id !== approvalId) continue;
      this.approvals.delete(callId);
      this.#amend(callId, { held: false });
    }
  }

  #begin(id: string, item: Item) {
    this.#open.set(id, this.items.push(item) - 1);
  }

  #amend(id: string, change: Partial<Item>) {
    const at = this.#open.get(id);
    if (at !== undefined) this.items[at] = { ...this.items[at], ...change } as Item;
  }

  #end(id: string, change: Partial<Item>) {
    this.#amend(id, change);
    this.#open.delete(id);
    this.approvals.delete(id);
  }

  #addMessage({ id, text, caller, attachments = [], origin, task }: EventOf<'user'>) {
    if (id) {
      this.pending.delete(id);
      // A command such as /goal has become this message, and is not shown twice.
      this.#end(id, { superseded: true });
    }
    if (origin === 'goal') this.items.push({ kind: 'divider', text: 'The goal is not met yet', details: text });
    else if (!task) this.items.push({ kind: 'user', text, caller, attachments });
  }

  #addDelta({ text = '', thinking = '' }: EventOf<'delta'>) {
    const at = (this.#streamingAt ??= this.items.length);
    const before = this.items[at]?.kind === 'answer' ? this.items[at] : { text: '', thinking: '' };
    this.items[at] = {
      kind: 'answer',
      text: before.text + text,
      thinking: before.thinking + thinking,
      thinkingMs: 0,
      streaming: true,
    };
  }

  #addAnswer({ text, thinking, thinking_ms: thinkingMs, task }: EventOf<'assistant'>) {
    const answer: Item = { kind: 'answer', text, thinking, thinkingMs, streaming: false, nested: Boolean(task) };
    if (this.#streamingAt !== undefined && !task) {
      this.items[this.#streamingAt] = answer;
      this.#streamingAt = undefined;
    } else if (text || thinking) {
      this.items.push(answer);
    }
  }

  #finish({ messages, outcome, reply, turn, withdrawn, error, data }: Done) {
    for (const id of messages) {
      const unread = this.pending.get(id);
      if (unread && !withdrawn) this.items.push({ kind: 'unsent', id, text: unread.text });
      this.pending.delete(id);
      this.#end(id, unread ? { superseded: true } : { reply });
      if (typeof data?.path === 'string') this.madeFile = { messageId: id, path: data.path };
    }
    if (outcome === 'failed') this.items.push({ kind: 'note', tone: 'red', text: error ?? 'That failed.' });
    if (!turn) return;
    if (outcome === 'stopped') this.items.push({ kind: 'divider', text: 'Stopped' });
    const unfinished = this.items[this.#streamingAt ?? -1];
    if (unfinished?.kind === 'answer') this.items[this.#streamingAt ?? -1] = { ...unfinished, streaming: false };
    this.#streamingAt = undefined;
    this.busy = false;
    this.mode = undefined;
  }
}
