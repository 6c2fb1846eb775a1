// The pending approvals of this window's workspaces, and the notifications that answer them.
import * as vscode from 'vscode';
import { messageOf } from '../../../web/ui/format';
import type { Approval } from '../../../web/ui/held';
import type { Connection } from './connection';
import type { Hub } from './hub';
import { showProblem, log } from './log';
import { isWrite, Review, summary } from './review';
import { forNotification } from './text';

const DECISIONS: Record<string, string> = { 'Allow once': 'once', 'Allow always': 'always', Deny: 'deny' };
/** Of a flood, only the oldest get a notification. The status bar's menu has them all. */
const MAX_NOTIFICATIONS = 3;
/** Time for a visible chat to say that it shows the approval itself. The operator's calls are mostly a chat's. */
const CHAT_FIRST_MS = { operator: 3000, others: 400 };

export class Approvals {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #all = new Map<string, Approval>();
  readonly #arrivedAt = new WeakMap<Approval, number>();
  readonly #notified = new Set<string>();
  /** For each visible chat, the approvals that it shows. */
  readonly #inChats = new Map<object, string[]>();
  readonly #review = new Review();
  readonly #subscriptions: vscode.Disposable;
  #hub?: Hub;
  /** While the list is on its way: those that have ended meanwhile. */
  #endedWhileLoading?: Set<string>;
  #timer?: NodeJS.Timeout;

  constructor(private readonly connection: Connection) {
    this.#subscriptions = vscode.Disposable.from(
      this.#review,
      connection.onDidChange(() => this.#onConnectionChange()),
      connection.onEvent((event) => event.type === 'approval' && this.#onEvent(event.change, event as unknown as Approval)),
    );
  }

  /** Oldest first. */
  get pending(): Approval[] {
    return [...this.#all.values()].filter(({ workspace }) => this.connection.folders.some(({ name }) => name === workspace));
  }

  /** What a visible chat shows needs no notification. A chat that is out of sight gives no `ids`. */
  shownBy(chat: object, ids?: string[]) {
    if (ids) this.#inChats.set(chat, ids);
    else this.#inChats.delete(chat);
    this.#update();
  }

  async ask(approval: Approval): Promise<void> {
    const canRemember = approval.sandbox && approval.parts.some((part) => part.can_remember);
    const answers = Object.keys(DECISIONS).filter((label) => canRemember || DECISIONS[label] !== 'always');
    this.#notified.add(approval.id);
    const choice = await vscode.window.showWarningMessage(forNotification(summary(approval)), ...answers, isWrite(approval) ? 'Diff' : 'Details');
    if (choice === undefined) return;
    try {
      const hub = this.connection.hub;
      if (hub === undefined || !this.#all.has(approval.id)) {
        return void vscode.window.showInformationMessage('signalbox: that call no longer waits. It was answered elsewhere, was withdrawn or has expired.');
      }
      if (choice in DECISIONS) return await this.#answer(hub, approval, DECISIONS[choice]);
      await this.#review.open(hub, approval);
      return this.ask(approval);
    } catch (error) {
      showProblem(error);
    }
  }

  dispose() {
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }

  async #answer(hub: Hub, { id }: Approval, decision?: string) {
    const { note } = await hub.request<{ note?: string }>('POST', `/api/approvals/${id}`, { decision });
    if (note) void vscode.window.showInformationMessage(forNotification(`signalbox: ${note}.`));
  }

  #onConnectionChange() {
    if (this.#hub !== this.connection.hub) {
      this.#hub = this.connection.hub;
      this.#all.clear();
      for (const id of this.#notified) this.#review.close(id);
      if (this.#hub) this.#load(this.#hub).catch((error) => log.warn(`The approvals were not listed: ${messageOf(error)}`));
    }
    this.#update();
  }

  async #load(hub: Hub) {
    const ended = (this.#endedWhileLoading = new Set());
    const { approvals } = await hub.request<{ approvals: Approval[] }>('GET', '/api/approvals');
    if (hub !== this.#hub) return;
    this.#endedWhileLoading = undefined;
    for (const approval of approvals) if (!ended.has(approval.id)) this.#all.set(approval.id, approval);
    this.#update();
  }

  #onEvent(change: string, approval: Approval) {
    if (change === 'pending') {
      this.#all.set(approval.id, approval);
    } else {
      this.#all.delete(approval.id);
      this.#endedWhileLoading?.add(approval.id);
      if (this.#notified.delete(approval.id)) this.#review.close(approval.id);
    }
    this.#update();
  }

  #update() {
    this.#changed.fire();
    this.#notify();
  }

  #notify() {
    const inChats = [...this.#inChats.values()].flat();
    const due = this.pending.filter(({ id }) => !inChats.includes(id)).slice(0, MAX_NOTIFICATIONS);
    const waits: number[] = [];
    for (const approval of due.filter(({ id }) => !this.#notified.has(id))) {
      const waitMs = this.#waitLeftMs(approval);
      if (waitMs > 0) waits.push(waitMs);
      else void this.ask(approval);
    }
    clearTimeout(this.#timer);
    if (waits.length > 0) this.#timer = setTimeout(() => this.#notify(), Math.min(...waits));
  }

  #waitLeftMs(approval: Approval): number {
    const arrivedAt = this.#arrivedAt.get(approval) ?? performance.now();
    this.#arrivedAt.set(approval, arrivedAt);
    if (this.#inChats.size === 0) return 0;
    return arrivedAt + CHAT_FIRST_MS[approval.caller === 'operator' ? 'operator' : 'others'] - performance.now();
  }
}
