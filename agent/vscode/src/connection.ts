// The window's link to the hub. It starts one if none answers, and never ends one.
import fs from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../../web/ui/format';
import { Folder } from './folder';
import { Hub } from './hub';
import { showProblem, log } from './log';
import { Program } from './program';
import { retryWithBackoff } from './retry';

export interface HubEvent {
  type: string;
  change: string;
}

export class Connection {
  /** Set while the hub's events arrive. */
  hub?: Hub;
  program?: Program;
  problem?: string;
  folders: Folder[] = [];

  readonly #changed = new vscode.EventEmitter<void>();
  readonly #event = new vscode.EventEmitter<HubEvent>();
  /** The hub, a folder or its agent has come, gone or failed. */
  readonly onDidChange = this.#changed.event;
  readonly onEvent = this.#event.event;
  #attempts = new AbortController();
  #serve?: (folder: Folder) => void;

  constructor(private readonly context: vscode.ExtensionContext) {}

  /** Drops the connection, if there is one, and tries at once. Agents and terminals stay. */
  connect() {
    this.#attempts.abort();
    const { signal } = (this.#attempts = new AbortController());
    this.hub = this.problem = this.#serve = undefined;
    this.syncFolders();
    void retryWithBackoff(() => this.#session(signal), (error) => this.#onFailure(error), signal);
  }

  syncFolders() {
    const before = this.folders;
    this.folders = (vscode.workspace.workspaceFolders ?? [])
      .filter(({ uri }) => uri.scheme === 'file')
      .map((open) => before.find(({ folder }) => folder.uri.fsPath === open.uri.fsPath) ?? this.#add(open));
    for (const folder of before) if (!this.folders.includes(folder)) folder.dispose();
    for (const folder of this.folders) folder.relabel();
    this.#changed.fire();
  }

  dispose() {
    this.#attempts.abort();
    this.#changed.dispose();
    for (const folder of this.folders) folder.dispose();
  }

  #add(open: vscode.WorkspaceFolder): Folder {
    const folder = new Folder(open, this.context, () => this.#changed.fire());
    this.#serve?.(folder);
    return folder;
  }

  async #session(wanted: AbortSignal) {
    const paths = this.folders.map(({ folder }) => folder.uri.fsPath);
    const program = (this.program = await Program.find(this.context.asAbsolutePath('bin/signalbox'), paths));
    const { url, started, state_dir: stateDir } = (await program.up(['--hub-only'])).hub;
    if (stateDir === undefined) {
      throw new Error(`The hub at ${url} runs on another machine or with another state folder, so this window cannot be its operator. Change signalbox.hubUrl, or state_dir in signalbox.yaml.`);
    }
    const token = (await fs.readFile(path.join(stateDir, 'operator.token'), 'utf8')).trim();
    const ended = new AbortController();
    const signal = AbortSignal.any([wanted, ended.signal]);
    const hub = new Hub(url, stateDir, token, signal);
    const onOpen = () => {
      log.info(`${started ? 'Started' : 'Found'} the hub at ${url}. It and the agents log to ${stateDir}/logs.`);
      this.hub = hub;
      this.problem = undefined;
      this.#serve = (folder) => folder.serve(program, hub, signal);
      this.folders.forEach(this.#serve);
      this.#changed.fire();
    };
    try {
      await hub.follow('/api/events?shows=none', (event) => this.#event.fire(event as HubEvent), signal, onOpen);
      throw new Error(`The hub at ${url} has stopped.`);
    } finally {
      ended.abort();
    }
  }

  /** A hub that goes away is started again, so only a failure to connect is worth a notification. */
  #onFailure(error: unknown) {
    const problem = messageOf(error);
    if (this.hub) log.warn(problem);
    else if (problem !== this.problem) showProblem(problem);
    this.hub = this.#serve = undefined;
    this.problem = problem;
    this.#changed.fire();
  }
}
