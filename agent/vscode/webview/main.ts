// The console's chat component in a webview. All that it asks of the hub goes through the extension.
import { mountChat } from '../../../web/chat';
import type { MountedChat } from '../../../web/chat/host';
import { HubError, type Transport } from '../../../web/ui/transport';
import type { FromWebview, TabState, ToWebview } from '../src/messages';
import './theme.css';

declare function acquireVsCodeApi(): { postMessage(message: FromWebview): void; setState(state: TabState): void };

interface PendingRequest {
  resolve(value: unknown): void;
  reject(error: Error): void;
  onEvent?(data: unknown): void;
}

const editor = acquireVsCodeApi();
const pending = new Map<number, PendingRequest>();
let lastId = 0;
let shown: { folder: string; chat: MountedChat } | undefined;

const transport: Transport = {
  request<Reply>(method: 'GET' | 'POST' | 'DELETE', path: string, body?: unknown) {
    return new Promise<Reply>((resolve, reject) => {
      pending.set(++lastId, { resolve, reject });
      editor.postMessage({ type: 'request', id: lastId, method, path, body });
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
    onOpenPath: (path) => editor.postMessage({ type: 'openPath', path }),
    onOpenInTab: chatId === undefined ? (id) => editor.postMessage({ type: 'openInTab', chatId: id }) : undefined,
    onApprovalsChange: (ids) => editor.postMessage({ type: 'approvals', ids }),
    onChatChange(id, title) {
      editor.setState({ folder, chatId: id });
      editor.postMessage({ type: 'chat', chatId: id, title });
    },
  });
  shown = { folder, chat };
}

function settle({ id, value, error }: ToWebview & { type: 'reply' }) {
  if (error) pending.get(id)?.reject(new HubError(error.message, error.code));
  else pending.get(id)?.resolve(value);
  pending.delete(id);
}

addEventListener('message', ({ data: message }: MessageEvent<ToWebview>) => {
  if (message.type === 'notice') element('notice').textContent = message.text;
  else if (message.type === 'show') show(message);
  else if (message.type === 'context') shown?.chat.update({ selection: message.selection, selectionKey: message.selectionKey, openFile: message.openFile });
  else if (message.type === 'event') pending.get(message.id)?.onEvent?.(message.data);
  else if (message.type === 'reply') settle(message);
});
// The editor focuses the page, not anything in it.
addEventListener('focus', () => document.activeElement === document.body && shown?.chat.focus());
editor.postMessage({ type: 'ready' });
