// The console's chat component in a webview. All that it asks of the hub goes through the extension.
import { mountChat } from '../../../web/chat';
import type { MountedChat } from '../../../web/chat/host';
import type { Attachment } from '../../../web/chat/types';
import { HubError, type Transport } from '../../../web/ui/transport';
import type { EditorContext, FromWebview, TabState, ToWebview } from '../src/messages';
import './theme.css';

/** The editor keeps this for each view and tab, also across a reload. */
type State = Partial<TabState> & { drafts?: Record<string, string> };

declare function acquireVsCodeApi(): { postMessage(message: FromWebview): void; getState(): State | undefined; setState(state: State): void };

interface PendingRequest {
  resolve(value: unknown): void;
  reject(error: Error): void;
  onEvent?(data: unknown): void;
}

const editor = acquireVsCodeApi();
const pending = new Map<number, PendingRequest>();
let state = editor.getState() ?? {};
let lastId = 0;
let context: EditorContext = {};
let shown: { folder: string; chat: MountedChat } | undefined;

/** The key of the editor's selection, if it goes along with this request. */
function selectionIn(body: unknown): string | undefined {
  const { attachments } = (body ?? {}) as { attachments?: Attachment[] };
  const isCurrent = (sent: Attachment) => sent.type === 'selection' && sent.path === context.selection?.path && sent.text === context.selection.text;
  return attachments?.some(isCurrent) ? context.selectionKey : undefined;
}

const transport: Transport = {
  request<Reply>(method: 'GET' | 'POST' | 'DELETE', path: string, body?: unknown) {
    return new Promise<Reply>((resolve, reject) => {
      pending.set(++lastId, { resolve, reject });
      editor.postMessage({ type: 'request', id: lastId, method, path, body, sentSelection: selectionIn(body) });
    });
  },
  follow(path, onEvent, signal) {
    if (signal.aborted) return Promise.resolve();
    const id = ++lastId;
    return new Promise<void>((resolve, reject) => {
      pending.set(id, { resolve, reject, onEvent });
      editor.postMessage({ type: 'follow', id, path });
      signal.addEventListener('abort', () => {
        if (pending.delete(id)) editor.postMessage({ type: 'abort', id });
        resolve();
      });
    });
  },
};

function changeState(change: State) {
  state = { ...state, ...change };
  editor.setState(state);
}

function element(id: string): HTMLElement {
  return document.getElementById(id) ?? document.body;
}

function show({ folder, workspace, chatId, memory, paused }: ToWebview & { type: 'show' }) {
  if (shown?.folder === folder) return shown.chat.update({ workspace, paused });
  shown?.chat.unmount();
  const chat = mountChat(element('chat'), {
    transport,
    workspace,
    chatId,
    paused,
    takesFocus: document.hasFocus(),
    memory: {
      get: (key) => memory[key],
      set(key, value) {
        memory[key] = value;
        editor.postMessage({ type: 'remember', key, value });
      },
    },
    draftMemory: {
      get: (key) => state.drafts?.[key],
      set: (key, value) => changeState({ drafts: { ...state.drafts, [key]: value } }),
    },
    onOpenPath: (path) => editor.postMessage({ type: 'openPath', path }),
    onOpenInTab: chatId === undefined ? (id) => editor.postMessage({ type: 'openInTab', chatId: id }) : undefined,
    onApprovalsChange: (ids) => editor.postMessage({ type: 'approvals', ids }),
    onChatChange(id, title) {
      changeState({ folder, chatId: id });
      editor.postMessage({ type: 'chat', chatId: id, title });
    },
  });
  shown = { folder, chat };
}

function setContext({ selection, selectionKey, openFile }: EditorContext) {
  context = { selection, selectionKey, openFile };
  shown?.chat.update(context);
}

function settle({ id, value, error }: ToWebview & { type: 'reply' }) {
  if (error) pending.get(id)?.reject(new HubError(error.message, error.code));
  else pending.get(id)?.resolve(value);
  pending.delete(id);
}

addEventListener('message', ({ data: message }: MessageEvent<ToWebview>) => {
  if (message.type === 'notice') element('notice').textContent = message.text;
  else if (message.type === 'show') show(message);
  else if (message.type === 'context') setContext(message);
  else if (message.type === 'event') pending.get(message.id)?.onEvent?.(message.data);
  else if (message.type === 'reply') settle(message);
});
// The editor focuses the page, not anything in it.
addEventListener('focus', () => document.activeElement === document.body && shown?.chat.focus());
editor.postMessage({ type: 'ready' });
