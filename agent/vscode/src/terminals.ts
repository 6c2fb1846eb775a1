// Keeps the terminal panel in step with one agent's terminals.
import * as vscode from 'vscode';
import type { Hub } from './hub';
import { TerminalView } from './terminal';

export interface TerminalEntry {
  id: string;
  name: string;
}

/** Those of every folder of the window. */
const allViews = new Map<vscode.Terminal, TerminalView>();

/** Showing a terminal hides the one before it, which would take the keyboard from the person. */
function mayShowAnother(): boolean {
  const active = vscode.window.activeTerminal;
  return active === undefined || allViews.get(active)?.isUntouched === true;
}

export class Terminals {
  readonly #views = new Map<string, TerminalView>();
  readonly #closing = vscode.window.onDidCloseTerminal((terminal) => this.#onClosed(terminal));
  #folder?: string;

  /** What the terminals' names begin with. */
  setFolder(label?: string) {
    this.#folder = label;
    for (const view of this.#views.values()) view.setFolder(label);
  }

  sync(hub: Hub, workspacePath: string, entries: TerminalEntry[], signal: AbortSignal) {
    for (const id of this.#views.keys()) if (!entries.some((entry) => entry.id === id)) this.#remove(id);
    const mayShow = mayShowAnother();
    let newest: TerminalView | undefined;
    for (const { id, name } of entries) {
      const view = this.#views.get(id) ?? (newest = this.#add(id, name));
      view.attach(hub, `${workspacePath}/terminals/${encodeURIComponent(id)}`, signal);
    }
    if (mayShow) newest?.terminal.show(true);
  }

  /** The shells go on. */
  dispose() {
    this.#closing.dispose();
    for (const id of this.#views.keys()) this.#remove(id);
  }

  #add(id: string, name: string): TerminalView {
    const view = new TerminalView(name, this.#folder);
    this.#views.set(id, view);
    allViews.set(view.terminal, view);
    return view;
  }

  #remove(id: string) {
    const view = this.#views.get(id);
    if (view === undefined) return;
    this.#views.delete(id);
    allViews.delete(view.terminal);
    view.dispose();
  }

  /** If the kill fails, the terminal comes back with the next list. */
  async #onClosed(terminal: vscode.Terminal) {
    if (terminal.exitStatus?.reason !== vscode.TerminalExitReason.User) return;
    for (const [id, view] of this.#views) {
      if (view.terminal !== terminal) continue;
      await view.kill();
      return this.#remove(id);
    }
  }
}
