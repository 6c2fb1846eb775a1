// Where chats are shown: the side bar's view, and editor tabs.
import * as vscode from 'vscode';
import type { Approvals } from './approvals';
import { ChatView, type ChatServices } from './chat_view';
import type { Connection } from './connection';
import { EditorWatcher } from './editor_context';
import type { Folder } from './folder';
import type { TabState } from './messages';
import { forLabel, inFolder, oneLine } from './text';

const VIEW = 'signalbox.chat';
const TAB = 'signalbox.chatTab';
const CHOSEN_FOLDER = 'chat folder';
/** So that a draft survives being hidden. A hidden chat holds no stream open. */
const RETAIN_CONTEXT = { retainContextWhenHidden: true };

export class Chats implements ChatServices {
  readonly editor: EditorWatcher;
  readonly #subscriptions: vscode.Disposable;
  #sideBar?: ChatView;

  constructor(
    readonly context: vscode.ExtensionContext,
    readonly connection: Connection,
    readonly approvals: Approvals,
  ) {
    this.editor = new EditorWatcher(context.workspaceState, connection);
    this.#subscriptions = vscode.Disposable.from(
      this.editor,
      vscode.window.registerWebviewViewProvider(VIEW, { resolveWebviewView: (view) => this.#fillSideBar(view) }, { webviewOptions: RETAIN_CONTEXT }),
      vscode.window.registerWebviewPanelSerializer(TAB, {
        deserializeWebviewPanel: async (panel, state?: TabState) => (state ? this.#fillTab(panel, state) : panel.dispose()),
      }),
    );
  }

  openTab(state: TabState) {
    this.#fillTab(vscode.window.createWebviewPanel(TAB, 'New chat', vscode.ViewColumn.Beside, RETAIN_CONTEXT), state);
  }

  openNewTab() {
    this.openTab({ folder: this.#chosenFolder()?.folder.uri.toString() ?? '', chatId: null });
  }

  async chooseFolder() {
    const chosen = await vscode.window.showWorkspaceFolderPick();
    if (chosen === undefined) return;
    await this.context.workspaceState.update(CHOSEN_FOLDER, chosen.uri.toString());
    this.#sideBar?.refresh();
  }

  dispose() {
    this.#subscriptions.dispose();
  }

  #find(uri?: string): Folder | undefined {
    return this.connection.folders.find(({ folder }) => folder.uri.toString() === uri);
  }

  #chosenFolder(): Folder | undefined {
    return this.#find(this.context.workspaceState.get(CHOSEN_FOLDER)) ?? this.connection.folders[0];
  }

  #fillSideBar(view: vscode.WebviewView) {
    const onTitle = (folder?: string) => (view.title = folder && forLabel(oneLine(folder, 80)));
    this.#sideBar = new ChatView(this, { frame: view, folder: () => this.#chosenFolder(), onTitle });
    view.onDidDispose(() => (this.#sideBar = undefined));
  }

  #fillTab(panel: vscode.WebviewPanel, tab: TabState) {
    panel.iconPath = vscode.Uri.joinPath(this.context.extensionUri, 'media', 'signal.svg');
    const onTitle = (folder?: string, title?: string) => title !== undefined && (panel.title = inFolder(folder, title || 'New chat'));
    new ChatView(this, { frame: panel, folder: () => this.#find(tab.folder), tab, onTitle });
  }
}
