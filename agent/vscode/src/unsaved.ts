// Tells every agent which files have unsaved changes in this window: see agent/unsaved.h.
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../../web/ui/format';
import type { Connection } from './connection';
import { showProblem } from './log';

/** Tabs cover other kinds of editors, and those that a reload has brought back but not yet opened. */
function unsavedPaths(): Set<string> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => tab.isDirty);
  const inTabs = tabs.map(({ input }) => input as { uri?: vscode.Uri; modified?: vscode.Uri } | undefined).flatMap((input) => input?.uri ?? input?.modified ?? []);
  const documents = [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments].filter((document) => document.isDirty);
  // A new file that already has its path is "untitled" until it is saved.
  const isFile = (uri: vscode.Uri) => ['file', 'untitled'].includes(uri.scheme) && path.isAbsolute(uri.fsPath);
  return new Set([...inTabs, ...documents.map(({ uri }) => uri)].filter(isFile).map((uri) => uri.fsPath));
}

/** Its calls block, so that no write gets in between a key and its link. */
class LinkFolder {
  readonly #fd: number;
  readonly #path: string;
  readonly #links = new Map<string, string>();
  #count = 0;

  constructor(stateDir: string) {
    const parent = path.join(stateDir, 'unsaved');
    fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
    const fresh = fs.mkdtempSync(path.join(parent, '.'));
    this.#fd = fs.openSync(fresh, 'r');
    this.#path = path.join(parent, `${process.pid}.${this.#fd}`);
    fs.rmSync(this.#path, { recursive: true, force: true });
    fs.renameSync(fresh, this.#path);
  }

  /** Not if the state folder is another, or has been made anew. */
  isIn(stateDir: string): boolean {
    return fs.existsSync(path.join(stateDir, 'unsaved', path.basename(this.#path)));
  }

  set(files: Set<string>) {
    for (const file of files) {
      if (this.#links.has(file)) continue;
      const link = path.join(this.#path, String(++this.#count));
      fs.symlinkSync(file, link);
      this.#links.set(file, link);
    }
    for (const [file, link] of this.#links) {
      if (files.has(file)) continue;
      fs.unlinkSync(link);
      this.#links.delete(file);
    }
  }

  close() {
    fs.rmSync(this.#path, { recursive: true, force: true });
    fs.closeSync(this.#fd);
  }
}

export class UnsavedFiles {
  readonly #subscriptions: vscode.Disposable;
  /** It stays while the hub is away. */
  #stateDir?: string;
  #folder?: LinkFolder;
  #hasFailed = false;

  constructor(connection: Connection) {
    const { workspace, window } = vscode;
    const changes: vscode.Event<unknown>[] = [
      workspace.onDidChangeTextDocument,
      workspace.onDidSaveTextDocument,
      workspace.onDidOpenTextDocument,
      workspace.onDidCloseTextDocument,
      workspace.onDidChangeNotebookDocument,
      workspace.onDidSaveNotebookDocument,
      workspace.onDidCloseNotebookDocument,
      window.tabGroups.onDidChangeTabs,
      window.tabGroups.onDidChangeTabGroups,
    ];
    this.#subscriptions = vscode.Disposable.from(
      ...changes.map((on) => on(() => this.#publish())),
      connection.onDidChange(() => {
        if (connection.hub === undefined) return;
        this.#stateDir = connection.hub.stateDir;
        if (this.#folder?.isIn(this.#stateDir) === false) this.#close();
        this.#publish();
      }),
    );
  }

  dispose() {
    this.#subscriptions.dispose();
    this.#close();
  }

  #close() {
    this.#folder?.close();
    this.#folder = undefined;
  }

  #publish() {
    if (this.#stateDir === undefined) return;
    const files = unsavedPaths();
    try {
      if (files.size === 0) this.#close();
      else (this.#folder ??= new LinkFolder(this.#stateDir)).set(files);
      this.#hasFailed = false;
    } catch (error) {
      if (!this.#hasFailed) showProblem(`Agents cannot be told of your unsaved changes, so save them now: ${messageOf(error)}`);
      this.#hasFailed = true;
    }
  }
}
