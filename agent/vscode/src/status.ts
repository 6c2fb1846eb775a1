// The status bar item, and its menu.
import * as vscode from 'vscode';
import type { Approvals } from './approvals';
import type { Connection } from './connection';
import { summary } from './review';
import { forLabel, oneLine } from './text';

interface State {
  icon: string;
  label: string;
  detail: string;
  failed?: boolean;
}

const ACTIONS = {
  '$(browser) Open Console': 'signalbox.openConsole',
  '$(output) Show Log': 'signalbox.showLog',
  '$(plug) Reconnect': 'signalbox.reconnect',
  '$(debug-restart) Restart Agents': 'signalbox.restartAgents',
};

export function stateOf({ hub, problem, folders }: Connection): State {
  const broken = folders.find((folder) => folder.problem);
  if (problem) return { icon: 'debug-disconnect', label: 'no hub', detail: `${problem} Trying again.`, failed: true };
  if (hub && broken) return { icon: 'debug-disconnect', label: 'no agent', detail: `${broken.problem}. Trying again.`, failed: true };
  if (!hub || folders.some((folder) => !folder.hub)) return { icon: 'sync~spin', label: 'connecting', detail: 'Connecting…' };
  if (folders.length === 0) return { icon: 'circle-large-outline', label: 'no folder', detail: `Open a folder to make this window a workspace of ${hub.url}.` };
  return {
    icon: 'pass-filled',
    label: folders.length > 2 ? `${folders.length} workspaces` : folders.map(({ name }) => name).join(', '),
    detail: folders.map(({ name, root }) => `${root} is "${name}" on ${hub.url}`).join('\n'),
  };
}

export class Status {
  readonly #item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left);
  readonly #subscriptions: vscode.Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly approvals: Approvals,
  ) {
    this.#item.name = 'signalbox';
    this.#item.command = 'signalbox.menu';
    this.#subscriptions = vscode.Disposable.from(this.#item, connection.onDidChange(() => this.#draw()), approvals.onDidChange(() => this.#draw()));
  }

  async showMenu() {
    const items = [
      ...this.approvals.pending.map((approval) => ({ label: `$(bell-dot) ${forLabel(summary(approval))}`, run: () => this.approvals.ask(approval) })),
      ...Object.entries(ACTIONS).map(([label, command]) => ({ label, run: () => vscode.commands.executeCommand(command) })),
    ];
    const chosen = await vscode.window.showQuickPick(items, { title: 'signalbox', placeHolder: stateOf(this.connection).detail.replaceAll('\n', '; ') });
    await chosen?.run();
  }

  dispose() {
    this.#subscriptions.dispose();
  }

  #draw() {
    const { icon, label, detail, failed } = stateOf(this.connection);
    const count = this.approvals.pending.length;
    const colour = failed ? 'error' : count > 0 ? 'warning' : undefined;
    this.#item.text = `$(${count > 0 ? 'bell-dot' : icon}) signalbox: ${forLabel(oneLine(label, 80))}${count > 0 ? ` · ${count} pending` : ''}`;
    this.#item.tooltip = detail;
    this.#item.backgroundColor = colour && new vscode.ThemeColor(`statusBarItem.${colour}Background`);
    this.#item.show();
  }
}
