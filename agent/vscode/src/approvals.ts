// The pending approvals of this window's workspaces, and the notifications and buttons that answer them.
import * as vscode from 'vscode';
import { buttonAnswer, type Answer } from '../../../web/ui/answers';
import { messageOf } from '../../../web/ui/format';
import type { Approval } from '../../../web/ui/held';
import type { Connection } from './connection';
import type { Hub } from './hub';
import { showProblem, log } from './log';
import { askForReason, chooseAnswer, chooseApproval } from './prompts';
import { canRemember, isWrite, question, Review } from './review';
import { forNotification } from './text';

const DECISIONS: Record<string, Answer['decision']> = { 'Allow once': 'once', 'Allow always': 'always', Deny: 'deny' };
const MORE = 'More…';
/** Of a flood, only the oldest get a notification. The status bar's menu has them all. */
const MAX_NOTIFICATIONS = 3;
/** Time for a visible chat to say that it shows the approval itself. The operator's calls are mostly a chat's. */
const CHAT_FIRST_MS = { operator: 3000, others: 400 };
/** A click so soon after the buttons have moved was aimed at those that were there before. */
const SETTLE_MS = 400;

function sayEnded() {
  void vscode.window.showInformationMessage('signalbox: that call no longer waits. It was answered elsewhere, was withdrawn or has expired.');
}

export class Approvals {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #all = new Map<string, Approval>();
  readonly #arrivedAt = new WeakMap<Approval, number>();
  /** Those that have had a notification, and whether it could allow them. */
  readonly #notified = new Map<string, boolean>();
  /** For each visible chat, the approvals that it shows. */
  readonly #inChats = new Map<object, string[]>();
  readonly #review = new Review();
  readonly #subscriptions: vscode.Disposable;
  #hub?: Hub;
  /** While the list is on its way: those that have ended meanwhile. */
  #endedWhileLoading?: Set<string>;
  #timer?: NodeJS.Timeout;
  #notificationsMovedAt = -Infinity;
  #tabAnsweredAt = -Infinity;

  constructor(private readonly connection: Connection) {
    this.#subscriptions = vscode.Disposable.from(
      this.#review,
      vscode.window.tabGroups.onDidChangeTabs(() => this.#notify()),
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

  /** Shows its notification, and does what is chosen there. */
  async ask(approval: Approval, note = ''): Promise<void> {
    const { id } = approval;
    const mayAllow = !this.#showsAnother(id);
    const allowing = mayAllow ? ['Allow once', ...(canRemember(approval) ? ['Allow always'] : [])] : [];
    this.#notified.set(id, mayAllow);
    this.#onNotificationsMove();
    const text = forNotification(question(approval, note, mayAllow));
    const choice = await vscode.window.showWarningMessage(text, ...allowing, 'Deny', isWrite(approval) ? 'Diff' : 'Details', MORE);
    if (choice === undefined) return;
    const doubt = allowing.includes(choice) ? this.#doubtAbout(id) : undefined;
    this.#onNotificationsMove();
    try {
      const hub = this.#hubFor(id);
      if (hub === undefined) return;
      if (doubt) return this.ask(approval, `Not allowed yet, as ${doubt}. `);
      const decision = DECISIONS[choice];
      const answer = choice === MORE ? await chooseAnswer(approval, !this.#showsAnother(id)) : decision && buttonAnswer(approval, decision);
      if (answer) return await this.#answer(id, answer);
      if (choice !== MORE) await this.#review.open(hub, approval);
      if (this.#all.has(id)) return this.ask(approval);
      this.#closeEnded();
    } catch (error) {
      showProblem(error);
    }
  }

  /** Answers the call whose diff or details these are; without a document, the one that has the focus. */
  async answerShown(decision: Answer['decision'], document?: vscode.Uri) {
    // An answer closes its tab, and the one behind it has the same buttons.
    if (decision !== 'deny' && performance.now() - this.#tabAnsweredAt < SETTLE_MS) return;
    this.#tabAnsweredAt = performance.now();
    const approval = this.#shownIn(document);
    if (approval) await this.#answer(approval.id, buttonAnswer(approval, decision));
    else sayEnded();
  }

  /** Asks how to answer the call that the document shows, or else one that the person picks. */
  async prompt(kind: 'reason' | 'any', document?: vscode.Uri) {
    if (this.pending.length === 0) return void vscode.window.showInformationMessage('signalbox: no call waits for an answer.');
    const approval = this.#shownIn(document) ?? (await chooseApproval(this.pending));
    if (approval === undefined) return;
    const answer = kind === 'reason' ? await askForReason(approval) : await chooseAnswer(approval, !this.#showsAnother(approval.id));
    if (answer) await this.#answer(approval.id, answer);
  }

  dispose() {
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }

  #shownIn(document?: vscode.Uri): Approval | undefined {
    return this.#all.get((document ? this.#review.idOf(document) : this.#review.active) ?? '');
  }

  #showsAnother(id: string): boolean {
    const shown = this.#review.shown.filter((other) => this.#all.has(other));
    return shown.length > 0 && !shown.includes(id);
  }

  #onNotificationsMove() {
    if (this.pending.length > 1) this.#notificationsMovedAt = performance.now();
  }

  /** Why a click on its notification may have been meant for another call. */
  #doubtAbout(id: string): string | undefined {
    if (this.#review.shown.includes(id)) return undefined;
    if (this.#showsAnother(id)) return 'the editor shows another call';
    return performance.now() - this.#notificationsMovedAt < SETTLE_MS ? 'the notifications had just moved' : undefined;
  }

  /** Says so if the call no longer waits. */
  #hubFor(id: string): Hub | undefined {
    if (this.#hub && this.#all.has(id)) return this.#hub;
    sayEnded();
    return undefined;
  }

  async #answer(id: string, answer: Answer) {
    const hub = this.#hubFor(id);
    if (hub === undefined) return;
    const { note } = await hub.request<{ note?: string }>('POST', `/api/approvals/${id}`, answer);
    if (note) void vscode.window.showInformationMessage(forNotification(`signalbox: ${note}.`));
  }

  #closeEnded() {
    this.#review.closeAllBut((id) => this.#all.has(id));
  }

  #onConnectionChange() {
    if (this.#hub !== this.connection.hub) {
      this.#hub = this.connection.hub;
      this.#all.clear();
      this.#notified.clear();
      this.#closeEnded();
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
      this.#notified.delete(approval.id);
      this.#closeEnded();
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
    for (const approval of due.filter(({ id }) => !this.#notified.has(id) || (!this.#notified.get(id) && !this.#showsAnother(id)))) {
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
