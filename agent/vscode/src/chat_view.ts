// One webview that shows a chat, in the side bar or in a tab.
import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../../web/ui/format';
import { HubError } from '../../../web/ui/transport';
import type { Approvals } from './approvals';
import type { Connection } from './connection';
import type { EditorWatcher } from './editor_context';
import type { Folder } from './folder';
import { showProblem } from './log';
import type { FromWebview, TabState, ToWebview } from './messages';
import { relayEvents, relayRequest } from './relay';
import { stateOf } from './status';

export interface ChatServices {
  context: vscode.ExtensionContext;
  connection: Connection;
  approvals: Approvals;
  editor: EditorWatcher;
  openTab(state: TabState): void;
}

export interface ChatContainer {
  frame: vscode.WebviewView | vscode.WebviewPanel;
  folder(): Folder | undefined;
  /** A tab has a chat of its own. The side bar shows the folder's last one. */
  tab?: TabState;
  /** With the folder's label, and the chat's title once that is known. */
  onTitle(folder?: string, title?: string): void;
}

function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const source = webview.cspSource;
  const url = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name));
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${source}; style-src ${source} 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<link rel="stylesheet" href="${url('main.css')}">
<body><p id="notice" role="status"></p><div id="chat"></div><script src="${url('main.js')}"></script></body>
</html>`;
}

async function openPath({ folder, root }: Folder, given: string) {
  // Through the folder as the window knows it, or a link in its path would open the file twice.
  const inFolder = root && given.startsWith(`${root}/`) ? path.relative(root, given) : given;
  const uri = vscode.Uri.file(path.resolve(folder.uri.fsPath, inFolder));
  const isFolder = (await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory;
  await vscode.commands.executeCommand(isFolder ? 'revealInExplorer' : 'vscode.open', uri, vscode.ViewColumn.One);
}

export class ChatView {
  readonly #inFlight = new Map<number, AbortController>();
  readonly #webview: vscode.Webview;
  #approvalIds: string[] = [];
  #title?: string;

  constructor(
    private readonly services: ChatServices,
    private readonly container: ChatContainer,
  ) {
    const { frame } = container;
    const assets = vscode.Uri.joinPath(services.context.extensionUri, 'webview');
    const subscriptions = vscode.Disposable.from(
      frame.webview.onDidReceiveMessage((message) => this.#receive(message).catch(showProblem)),
      'onDidChangeVisibility' in frame ? frame.onDidChangeVisibility(() => this.refresh()) : frame.onDidChangeViewState(() => this.refresh()),
      services.connection.onDidChange(() => this.refresh()),
      services.editor.onDidChange(() => this.#sendContext()),
    );
    frame.onDidDispose(() => {
      subscriptions.dispose();
      this.#abortAll();
      services.approvals.shownBy(this);
    });
    this.#webview = frame.webview;
    this.#webview.options = { enableScripts: true, localResourceRoots: [assets] };
    this.#webview.html = page(this.#webview, assets);
  }

  refresh() {
    const folder = this.container.folder();
    const { connection } = this.services;
    const notice = folder === undefined && connection.folders.length > 0 ? "This chat's folder is no longer open." : stateOf(connection).detail;
    this.#post({ type: 'notice', text: folder?.hub ? '' : notice });
    this.#reportApprovals();
    if (folder?.name === undefined) return;
    this.container.onTitle(folder.label, this.#title);
    this.#post({
      type: 'show',
      folder: folder.folder.uri.toString(),
      workspace: folder.name,
      chatId: this.container.tab?.chatId,
      memory: this.#memory(folder),
      paused: !this.container.frame.visible || !folder.hub,
    });
    this.#sendContext();
  }

  #post(message: ToWebview) {
    void this.#webview.postMessage(message);
  }

  #sendContext() {
    const folder = this.container.folder();
    if (folder && this.container.frame.visible) this.#post({ type: 'context', ...this.services.editor.contextFor(folder) });
  }

  #reportApprovals() {
    this.services.approvals.shownBy(this, this.container.frame.visible ? this.#approvalIds : undefined);
  }

  #memory({ folder }: Folder): Record<string, string> {
    return this.services.context.workspaceState.get(`chat ${folder.uri}`, {});
  }

  #abortAll() {
    for (const controller of this.#inFlight.values()) controller.abort();
    this.#inFlight.clear();
  }

  async #reply(id: number, work: (folder: Folder, signal: AbortSignal) => Promise<unknown>) {
    const controller = new AbortController();
    const folder = this.container.folder();
    let outcome;
    this.#inFlight.set(id, controller);
    try {
      if (folder === undefined) throw new Error("This chat's folder is no longer open.");
      outcome = { value: await work(folder, controller.signal) };
    } catch (error) {
      outcome = { error: { message: messageOf(error), code: error instanceof HubError ? error.code : 'failed' } };
    }
    if (controller.signal.aborted) return;
    this.#inFlight.delete(id);
    this.#post({ type: 'reply', id, ...outcome });
  }

  async #receive(message: FromWebview): Promise<void> {
    const open = this.container.folder();
    switch (message.type) {
      case 'ready':
        this.#abortAll();
        return this.refresh();
      case 'request':
        return this.#reply(message.id, async (folder, signal) => {
          const reply = await relayRequest(folder, message.method, message.path, message.body, signal);
          if (message.sentSelection) this.services.editor.markSent(message.sentSelection);
          return reply;
        });
      case 'follow':
        return this.#reply(message.id, (folder, signal) =>
          relayEvents(folder, message.path, (data) => this.#post({ type: 'event', id: message.id, data }), signal),
        );
      case 'abort':
        this.#inFlight.get(message.id)?.abort();
        return void this.#inFlight.delete(message.id);
      case 'remember':
        if (open === undefined || this.container.tab) return;
        return this.services.context.workspaceState.update(`chat ${open.folder.uri}`, { ...this.#memory(open), [message.key]: message.value });
      case 'openPath':
        return open && openPath(open, message.path);
      case 'openInTab':
        return open && this.services.openTab({ folder: open.folder.uri.toString(), chatId: message.chatId });
      case 'chat':
        if (this.container.tab) this.container.tab.chatId = message.chatId;
        this.#title = message.title;
        return this.container.onTitle(open?.label, this.#title);
      case 'approvals':
        this.#approvalIds = message.ids;
        return this.#reportApprovals();
    }
  }
}
