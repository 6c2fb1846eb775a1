// The selection and the open file, for the chats.
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Connection } from './connection';
import type { Folder } from './folder';
import type { EditorContext } from './messages';

const DEBOUNCE_MS = 100;
const SELECTIONS = 'selections';
const MAX_SELECTIONS = 50;

/** A file's latest selection. It keeps its key until the person selects anew. */
interface KnownSelection {
  uri: string;
  range: string;
  key: string;
  isSent?: boolean;
}

function rangeOf({ start, end }: vscode.Selection): string {
  return [start.line, start.character, end.line, end.character].join();
}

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
  /** Newest first. All of the window's chats share them, and they outlast a reload. */
  #selections: KnownSelection[];
  #justEdited = false;
  readonly #subscriptions = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => this.#refresh()),
    vscode.window.onDidChangeVisibleTextEditors(() => this.#refresh()),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => textEditor === this.#editor && this.#onSelection(textEditor, kind)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document === this.#editor?.document && this.#onEdit()),
  );

  constructor(
    private readonly storage: vscode.Memento,
    private readonly connection: Connection,
  ) {
    this.#selections = storage.get(SELECTIONS, []);
    this.#refresh();
  }

  contextFor(folder: Folder): EditorContext {
    if (this.#editor === undefined) return {};
    const { document, selection } = this.#editor;
    const holder = vscode.workspace.getWorkspaceFolder(document.uri)?.uri.fsPath;
    const file = { path: pathOf(document, folder), folder: this.connection.folders.find((open) => open.folder.uri.fsPath === holder)?.label };
    const openFile = { ...file, ...((document.isDirty || document.isUntitled) && { text: document.getText() }) };
    const known = selection.isEmpty ? undefined : this.#currentSelection(this.#editor);
    if (known === undefined || known.isSent) return { openFile };
    // A selection of whole lines ends at the start of the next one.
    const endLine = selection.end.line + (selection.end.character > 0 ? 1 : 0);
    return {
      openFile,
      selection: { ...file, start_line: selection.start.line + 1, end_line: endLine, text: document.getText(selection) },
      selectionKey: known.key,
    };
  }

  /** A chat has sent that selection, so none is offered it again. */
  markSent(key: string) {
    this.#store(this.#selections.map((known) => (known.key === key ? { ...known, isSent: true } : known)));
    this.#changed.fire();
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
  #onSelection({ document, selection }: vscode.TextEditor, kind?: vscode.TextEditorSelectionChangeKind) {
    const known = this.#selections.find(({ uri }) => uri === document.uri.toString());
    const others = this.#selections.filter((other) => other !== known);
    if (known && kind !== undefined) this.#store(others);
    else if (known && this.#justEdited) this.#store([{ ...known, range: rangeOf(selection) }, ...others]);
    this.#refresh();
  }

  #currentSelection({ document, selection }: vscode.TextEditor): KnownSelection {
    const current = { uri: document.uri.toString(), range: rangeOf(selection), key: randomUUID() };
    const known = this.#selections.find(({ uri, range }) => uri === current.uri && range === current.range);
    if (known === undefined) this.#store([current, ...this.#selections.filter(({ uri }) => uri !== current.uri)]);
    return known ?? current;
  }

  #store(selections: KnownSelection[]) {
    this.#selections = selections.slice(0, MAX_SELECTIONS);
    void this.storage.update(SELECTIONS, this.#selections);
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
