// The answers that take more than a button: a denial's reason, and what, where and how long "always" covers.
import * as vscode from 'vscode';
import { alwaysAnswer, alwaysChoices, denial, DURATIONS, EVERYWHERE, holderOf, placeOf, reasonProblem, type AlwaysChoice, type Answer } from '../../../web/ui/answers';
import type { Approval } from '../../../web/ui/held';
import { linesOf, summary } from './review';
import { forLabel, oneLine } from './text';

const DETAIL_MAX = 400;

type Entry = vscode.QuickPickItem & { answer?: () => Promise<Answer | undefined> | Answer };

/** What was typed into a box that closed without an answer, as when another prompt took its place. */
const unsent = new WeakMap<Approval, string>();

function heading(label: string): Entry {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}

async function pick(approval: Approval, placeHolder: string, entries: Entry[]): Promise<Answer | undefined> {
  return (await vscode.window.showQuickPick(entries, { title: forLabel(summary(approval)), placeHolder }))?.answer?.();
}

/** The box stays if the call ends meanwhile, or the rest of the sentence would land in a file or a shell. */
export function askForReason(approval: Approval): Promise<Answer | undefined> {
  // showInputBox() reports changes after a delay, and would lose the last keys.
  const box = Object.assign(vscode.window.createInputBox(), {
    title: forLabel(summary(approval)),
    prompt: 'Deny this call. The agent reads your reason.',
    placeholder: 'Tell the agent why, or what to do instead',
    value: unsent.get(approval) ?? '',
    ignoreFocusOut: true,
  });
  return new Promise((resolve) => {
    box.onDidChangeValue((text) => {
      unsent.set(approval, text);
      box.validationMessage = reasonProblem(text);
    });
    box.onDidAccept(() => {
      if (box.validationMessage) return;
      resolve(denial(box.value));
      box.hide();
    });
    box.onDidHide(() => {
      resolve(undefined);
      box.dispose();
    });
    box.show();
  });
}

function chooseReach(approval: Approval, choice: AlwaysChoice): Promise<Answer | undefined> {
  const entries = (everywhere: boolean, place?: string): Entry[] => [
    heading(''),
    ...DURATIONS.map(({ seconds, label }) => ({
      label: `Allow ${[place, label].filter(Boolean).join(', ')}`,
      answer: () => alwaysAnswer(choice, { everywhere, seconds }),
    })),
  ];
  const place = placeOf(approval, choice);
  const covers = `${oneLine(linesOf(choice).join('; '), DETAIL_MAX)}, for ${holderOf(approval)}`;
  return pick(approval, covers, [...entries(false, place), ...(place ? entries(true, EVERYWHERE) : [])]);
}

/** A denial comes first, so that a stray Enter allows nothing. */
export function chooseAnswer(approval: Approval, mayAllow: boolean): Promise<Answer | undefined> {
  if (!mayAllow) return askForReason(approval);
  return pick(approval, 'How do you answer?', [
    { label: 'Deny with a reason…', answer: () => askForReason(approval) },
    { label: 'Deny', answer: () => denial() },
    { label: 'Allow once', answer: () => ({ decision: 'once' }) },
    heading('then choose where and how long'),
    ...alwaysChoices(approval).map((choice) => ({
      label: forLabel(`Always: ${choice.label}`),
      detail: forLabel(oneLine(linesOf(choice).join('; '), DETAIL_MAX)),
      answer: () => chooseReach(approval, choice),
    })),
  ]);
}

export async function chooseApproval(pending: Approval[]): Promise<Approval | undefined> {
  if (pending.length === 1) return pending[0];
  const entries = pending.map((approval) => ({ label: forLabel(summary(approval)), approval }));
  return (await vscode.window.showQuickPick(entries, { placeHolder: 'Which call?' }))?.approval;
}
