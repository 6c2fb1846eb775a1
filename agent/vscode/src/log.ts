// The extension's output channel.
import * as vscode from 'vscode';
import { messageOf } from '../../../web/ui/format';
import { forNotification } from './text';

export const log = vscode.window.createOutputChannel('signalbox', { log: true });

/** Logs a problem, and shows it in a notification. */
export function showProblem(problem: unknown) {
  log.warn(messageOf(problem));
  void vscode.window
    .showWarningMessage(forNotification(`signalbox: ${messageOf(problem)}`), 'Show Log')
    .then((choice) => choice && log.show());
}
