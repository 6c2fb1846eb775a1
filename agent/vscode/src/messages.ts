// What the extension and a chat's webview say to each other.
import type { EditorSelection, OpenFile } from '../../../web/chat/host';

export interface EditorContext {
  selection?: EditorSelection;
  selectionKey?: string;
  openFile?: OpenFile;
}

/** What the editor keeps for a chat's tab across a reload. A `chatId` of null is a new chat. */
export interface TabState {
  folder: string;
  chatId: string | null;
}

export type ToWebview =
  | { type: 'notice'; text: string }
  | { type: 'show'; folder: string; workspace: string; chatId?: string | null; memory: Record<string, string>; paused: boolean }
  | ({ type: 'context' } & EditorContext)
  | { type: 'event'; id: number; data: unknown }
  | { type: 'reply'; id: number; value?: unknown; error?: { message: string; code: string } };

export type FromWebview =
  | { type: 'ready' }
  | { type: 'request'; id: number; method: 'GET' | 'POST' | 'DELETE'; path: string; body?: unknown; sentSelection?: string }
  | { type: 'follow'; id: number; path: string }
  | { type: 'abort'; id: number }
  | { type: 'remember'; key: string; value: string }
  | { type: 'openPath'; path: string }
  | { type: 'openInTab'; chatId: string }
  | { type: 'chat'; chatId: string | null; title: string }
  | { type: 'approvals'; ids: string[] };
