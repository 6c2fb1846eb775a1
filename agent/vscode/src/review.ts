// What an approval asks for: in one line, as a read-only document, or in the diff editor.
import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf, timestamp, visible } from '../../../web/ui/format';
import { furtherArguments, type Approval } from '../../../web/ui/held';
import { workspacePath } from '../../../web/ui/transport';
import type { Hub } from './hub';
import { oneLine } from './text';

const SCHEME = 'signalbox-approval';
const SUMMARY_MAX = 400;

export function isWrite({ action }: Approval): boolean {
  return action === 'write' || action === 'edit';
}

function action(approval: Approval): string {
  const { tool, command, arguments: given } = approval;
  if (isWrite(approval)) return `${approval.action} ${given.path}`;
  if (approval.action !== 'run') return `call ${tool} ${JSON.stringify(given)}`;
  const others = furtherArguments(approval);
  const place = approval.cwd && approval.cwd !== approval.root ? ` in ${approval.cwd}` : '';
  return `run${place}${Object.keys(others).length > 0 ? ` with ${JSON.stringify(others)}` : ''}: ${command}`;
}

export function summary(approval: Approval): string {
  const asker = oneLine(`${approval.workspace}: ${approval.caller} asks${approval.sandbox ? '' : ', WITHOUT THE SANDBOX,'} to`, SUMMARY_MAX);
  return `${asker} ${oneLine(action(approval), SUMMARY_MAX)}`;
}

function details(approval: Approval): string {
  const remembered = approval.parts.filter((part) => part.can_remember).map((part) => part.command);
  const sections = {
    Asks: `${approval.caller} in ${approval.cwd ?? approval.root}${approval.sandbox ? '' : ', without the sandbox'}, until ${timestamp(approval.expires_at)}`,
    Why: approval.reason,
    Warning: approval.abridged ? 'This call is too long to show whole.' : '',
    Command: approval.action === 'run' ? approval.command : '',
    Preview: approval.preview,
    [`Arguments of ${approval.tool}`]: JSON.stringify(approval.arguments, null, 2),
    '"Allow always" covers': approval.sandbox ? remembered.join('\n') : '',
  };
  const indent = (text: string) => visible(text).replace(/^/gm, '    ');
  return Object.entries(sections)
    .flatMap(([title, text]) => (text ? [`${visible(title)}\n${indent(text)}\n`] : []))
    .join('\n');
}

export class Review {
  readonly #texts = new Map<string, string>();
  #count = 0;
  readonly #subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.#texts.get(uri.toString()) ?? 'This approval is no longer shown.',
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => closed.flatMap(documentsOf).forEach((uri) => this.#texts.delete(uri.toString()))),
  );

  async open(hub: Hub, approval: Approval) {
    let note = '';
    try {
      if (isWrite(approval) && !approval.abridged) return await this.#openDiff(hub, approval);
    } catch (error) {
      note = `No diff can be shown: ${visible(messageOf(error))}\n\n`;
    }
    await vscode.window.showTextDocument(this.#document(approval, `Approval ${approval.id}.txt`, note + details(approval)));
  }

  /** Closes what was opened for an approval that has ended. */
  close(id: string) {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    void vscode.window.tabGroups.close(tabs.filter((tab) => documentsOf(tab).some((uri) => uri.path.startsWith(`/${id}/`))), true);
  }

  dispose() {
    this.#subscriptions.dispose();
  }

  async #openDiff(hub: Hub, approval: Approval) {
    const route = `${workspacePath(approval.workspace)}/editor/change`;
    const call = { tool: approval.tool, arguments: approval.arguments };
    const { result } = await hub.request<{ result: { path: string; before: string; after: string } }>('POST', route, call);
    const name = path.basename(result.path);
    const sides = [result.before, result.after].map((text) => this.#document(approval, name, text));
    await vscode.commands.executeCommand('vscode.diff', ...sides, `${oneLine(name, 80)} (proposed)`);
  }

  #document({ id }: Approval, name: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${id}/${++this.#count}/${name}` });
    this.#texts.set(uri.toString(), text);
    return uri;
  }
}

function documentsOf({ input }: vscode.Tab): vscode.Uri[] {
  const uris = input instanceof vscode.TabInputTextDiff ? [input.original, input.modified] : input instanceof vscode.TabInputText ? [input.uri] : [];
  return uris.filter((uri) => uri.scheme === SCHEME);
}
