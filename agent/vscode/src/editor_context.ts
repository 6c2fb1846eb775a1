// The selection and the open file, for the chats.
import path from 'node:path';
import * as vscode from 'vscode';
import type { Folder } from './folder';
import type { EditorContext } from './messages';

const DEBOUNCE_MS = 100;

/** Relative if it lies in the folder. */
function pathOf(document: vscode.TextDocument, folder: Folder): string {
  if (document.isUntitled) return document.fileName;
  const relative = path.relative(folder.folder.uri.fsPath, document.uri.fsPath);
  return relative.startsWith('../') ? document.uri.fsPath : relative;
}

export class EditorWatcher {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  /** The last text editor stays the one while a chat's tab has the focus. */
  #editor?: vscode.TextEditor;
  #timer?: NodeJS.Timeout;
  #timesSelected = 0;
  #justEdited = false;
  readonly #subscriptions = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => this.#refresh()),
    vscode.window.onDidChangeVisibleTextEditors(() => this.#refresh()),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => textEditor === this.#editor && this.#onSelection(kind)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document === this.#editor?.document && this.#onEdit()),
  );

  constructor() {
    this.#refresh();
  }

  contextFor(folder: Folder): EditorContext {
    if (this.#editor === undefined) return {};
    const { document, selection } = this.#editor;
    const file = pathOf(document, folder);
    const openFile = { path: file, ...((document.isDirty || document.isUntitled) && { text: document.getText() }) };
    if (selection.isEmpty) return { openFile };
    // A selection of whole lines ends at the start of the next one.
    const endLine = selection.end.line + (selection.end.character > 0 ? 1 : 0);
    return {
      openFile,
      selection: { path: file, start_line: selection.start.line + 1, end_line: endLine, text: document.getText(selection) },
      selectionKey: `${this.#timesSelected} ${file}`,
    };
  }

  dispose() {
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }

  #onEdit() {
    this.#justEdited = true;
    this.#refresh();
  }

  /** An edit to the file, such as the agent's, moves the selection without making it a new one. */
  #onSelection(kind?: vscode.TextEditorSelectionChangeKind) {
    if (kind !== undefined || !this.#justEdited) this.#timesSelected++;
    this.#refresh();
  }

  #refresh() {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    this.#editor = [activeTextEditor, this.#editor].find(
      (editor) => editor && visibleTextEditors.includes(editor) && ['file', 'untitled'].includes(editor.document.uri.scheme),
    );
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#justEdited = false;
      this.#changed.fire();
    }, DEBOUNCE_MS);
  }
}
