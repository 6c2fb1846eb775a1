// What an approval asks for: in one line, as a read-only document, or in the diff editor.
import path from 'node:path';
import * as vscode from 'vscode';
import { holderOf, placeOf, usualChoice } from '../../../web/ui/answers';
import { messageOf, timestamp, visible } from '../../../web/ui/format';
import { askerOf, furtherArguments, reasonsOf, SECRETS_NOTE, type Approval, type Coverage } from '../../../web/ui/held';
import { workspacePath } from '../../../web/ui/transport';
import type { Hub } from './hub';
import { forLabel, oneLine } from './text';

const SCHEME = 'signalbox-approval';
const SUMMARY_MAX = 400;
const NOTIFICATION_MAX = 1000;

export function isWrite({ action }: Approval): boolean {
  return action === 'write' || action === 'edit';
}

export function linesOf({ covers, more, whole }: Coverage): string[] {
  return [...covers, ...(more > 0 ? [`and ${more} more`] : []), ...(whole ? [] : ['the rest will ask again'])];
}

/** What the button "Allow always" would cover, or nothing if that is not offered. */
function coverage(approval: Approval): string[] {
  const usual = usualChoice(approval);
  return usual ? linesOf(usual) : [];
}

export function canRemember(approval: Approval): boolean {
  return usualChoice(approval) !== undefined;
}

function reach(approval: Approval): string {
  return [`for ${holderOf(approval)}`, placeOf(approval, usualChoice(approval))].filter(Boolean).join(', ');
}

/** A notification's text. The reason gives way where the editor would cut off what "always" covers. */
export function question(approval: Approval, note: string, mayAllow: boolean): string {
  const why = ` Why: ${oneLine(reasonsOf(approval).join('; '), SUMMARY_MAX / 2)}.`;
  const covers = mayAllow && canRemember(approval) ? ` “Always” covers: ${oneLine(coverage(approval).join('; '), SUMMARY_MAX)}` : '';
  const asks = note + summary(approval);
  return asks + ((asks + why + covers).length <= NOTIFICATION_MAX ? why : '') + covers;
}

/** For input, the preview begins with the program that gets it, and ends with its question. */
function previewNote(approval: Approval): string {
  if (isWrite(approval) || !approval.preview) return '';
  const [first = '', ...rest] = approval.preview.trimEnd().split('\n');
  return ` — ${[first, ...rest.slice(-1)].map((line) => oneLine(line, SUMMARY_MAX / 2)).join(' … ')}`;
}

function action(approval: Approval): string {
  const { tool, command, arguments: given } = approval;
  if (isWrite(approval)) return `${approval.action} ${given.path}`;
  if (approval.action === 'connect') return `connect to ${approval.host}, ${approval.runs_in_client ? 'to fetch' : 'by'}: ${command}`;
  if (approval.action !== 'run') return `call ${tool} ${JSON.stringify(given)}`;
  const others = furtherArguments(approval);
  const place = approval.cwd && approval.cwd !== approval.root ? ` in ${approval.cwd}` : '';
  return `run${place}${Object.keys(others).length > 0 ? ` with ${JSON.stringify(others)}` : ''}: ${command}`;
}

/** It comes before the command, where a notification does not cut it off. */
function levelOf({ sandbox, contained, level_note }: Approval): string {
  if (!sandbox) return ', with NO SANDBOX,';
  if (!level_note) return '';
  return contained ? ', contained,' : ', with your keys and the network,';
}

function secretsNote({ secret_file }: Approval): string {
  return secret_file ? ` — Commands can read ${oneLine(secret_file, SUMMARY_MAX / 2)}. ${SECRETS_NOTE}` : '';
}

/** The id keeps two calls apart: the editor takes notifications with equal texts for one. */
export function summary(approval: Approval): string {
  const asker = oneLine(`${approval.workspace}: ${askerOf(approval)} asks${levelOf(approval)} to`, SUMMARY_MAX);
  return `${asker} ${oneLine(action(approval), SUMMARY_MAX)}${previewNote(approval)}${secretsNote(approval)} [${approval.id}]`;
}

function details(approval: Approval): string {
  const sections = {
    Asks: `${askerOf(approval)} in ${approval.cwd ?? approval.root}${approval.sandbox ? '' : ', with no sandbox, so it can read the operator’s token'}, until ${timestamp(approval.expires_at)}`,
    Why: [...reasonsOf(approval), ...(approval.secret_file ? [SECRETS_NOTE] : [])].join('\n'),
    Reach: approval.sandbox ? approval.level_note : '',
    Host: approval.host,
    Warning: approval.abridged ? 'This call is too long to show whole.' : '',
    Command: approval.action === 'run' || approval.action === 'connect' ? approval.command : '',
    Preview: approval.preview,
    [`Arguments of ${approval.tool}`]: JSON.stringify(approval.arguments, null, 2),
    [`"Allow always" covers, ${reach(approval)}`]: coverage(approval).join('\n'),
  };
  const indent = (text: string) => visible(text).replace(/^/gm, '    ');
  return Object.entries(sections)
    .flatMap(([title, text]) => (text ? [`${visible(title)}\n${indent(text)}\n`] : []))
    .join('\n');
}

export class Review {
  /** By URI. */
  readonly #documents = new Map<string, { text: string; approval: Approval; path: string }>();
  #count = 0;
  readonly #subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.#documents.get(uri.toString())?.text ?? 'This approval is no longer shown.',
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => closed.length > 0 && this.#forget(closed)),
  );

  /** The ids of the approvals whose documents are in sight. */
  get shown(): string[] {
    return vscode.window.tabGroups.all.flatMap(({ activeTab }) => this.idOf(activeTab && documentsOf(activeTab)[0]) ?? []);
  }

  /** That of the approval whose document has the focus. */
  get active(): string | undefined {
    const { activeTab } = vscode.window.tabGroups.activeTabGroup;
    return this.idOf(activeTab && documentsOf(activeTab)[0]);
  }

  idOf(uri?: vscode.Uri): string | undefined {
    return uri && this.#documents.get(uri.toString())?.approval.id;
  }

  async open(hub: Hub, approval: Approval) {
    let note = '';
    try {
      if (isWrite(approval) && !approval.abridged) return await this.#openDiff(hub, approval);
    } catch (error) {
      note = `No diff can be shown: ${visible(messageOf(error))}\n\n`;
    }
    const name = `${title(approval, isWrite(approval) ? String(approval.arguments.path) : approval.tool).replaceAll('/', '\u2215')}.txt`;
    await vscode.window.showTextDocument(this.#document(approval, name, note + details(approval)));
  }

  /** Closes what was opened for approvals that have ended, also before a reload. */
  closeAllBut(isPending: (id: string) => boolean) {
    const hasEnded = (uri: vscode.Uri) => !isPending(this.idOf(uri) ?? '');
    void vscode.window.tabGroups.close(allTabs().filter((tab) => documentsOf(tab).some(hasEnded)), true);
  }

  dispose() {
    this.#subscriptions.dispose();
  }

  async #openDiff(hub: Hub, approval: Approval) {
    const route = `${workspacePath(approval.workspace)}/editor/change`;
    const call = { tool: approval.tool, arguments: approval.arguments };
    const { result } = await hub.request<{ result: { path: string; before: string; after: string } }>('POST', route, call);
    const sides = [result.before, result.after].map((text) => this.#document(approval, path.basename(result.path), text));
    const inRoot = result.path.startsWith(`${approval.root}/`) ? path.relative(approval.root ?? '', result.path) : result.path;
    await vscode.commands.executeCommand('vscode.diff', ...sides, title(approval, inRoot));
  }

  #document(approval: Approval, name: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${approval.id}/${++this.#count}/${name}` });
    this.#documents.set(uri.toString(), { text, approval, path: uri.path });
    // The menus in package.json read this.
    const rememberable = [...this.#documents.values()].filter((document) => canRemember(document.approval));
    void vscode.commands.executeCommand('setContext', 'signalbox.rememberable', rememberable.map((document) => document.path));
    return uri;
  }

  /** A tab that is moved or split closes in one place, and lives on in another. */
  #forget(closed: readonly vscode.Tab[]) {
    const open = allTabs().flatMap(documentsOf).map(String);
    for (const uri of closed.flatMap(documentsOf).map(String)) if (!open.includes(uri)) this.#documents.delete(uri);
  }
}

function title({ workspace, id }: Approval, subject: string): string {
  return forLabel(`${oneLine(workspace, 80)}: ${oneLine(subject, SUMMARY_MAX)} [${id}]`);
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

function documentsOf({ input }: vscode.Tab): vscode.Uri[] {
  const uris = input instanceof vscode.TabInputTextDiff ? [input.original, input.modified] : input instanceof vscode.TabInputText ? [input.uri] : [];
  return uris.filter((uri) => uri.scheme === SCHEME);
}
