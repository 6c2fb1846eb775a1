// One folder of the window: it starts or adopts the folder's agent, keeps it alive, and shows it.
import * as vscode from 'vscode';
import { messageOf } from '../../../web/ui/format';
import { workspacePath } from '../../../web/ui/transport';
import { Keepalive } from './keepalive';
import { WAIT_S, type Hub } from './hub';
import { ModelKeys } from './keys';
import { showProblem, log } from './log';
import type { Program } from './program';
import { retryWithBackoff } from './retry';
import { agentFlags, mcpServers, portFlags, userMcpFile } from './settings';
import { Terminals, type TerminalEntry } from './terminals';

interface Listing {
  version: number;
  pid: number;
  terminals: TerminalEntry[];
}

export class Folder {
  /** The workspace's name and the folder's real path. They stay while the agent is away. */
  name?: string;
  root?: string;
  /** Set while the agent answers. */
  hub?: Hub;
  problem?: string;

  readonly #terminals = new Terminals();
  readonly #removed = new AbortController();
  #pid?: number;
  #keepalive?: Keepalive;
  #restartWanted = false;

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    private readonly context: vscode.ExtensionContext,
    private readonly onChange: () => void,
  ) {}

  get path(): string {
    return workspacePath(this.name ?? '');
  }

  /** What tells it from the window's other folders, if there are any. */
  get label(): string | undefined {
    return (vscode.workspace.workspaceFolders?.length ?? 0) > 1 ? (this.name ?? this.folder.name) : undefined;
  }

  relabel() {
    this.#terminals.setFolder(this.label);
  }

  /** Keeps an agent running for as long as this connection to the hub lasts. */
  serve(program: Program, hub: Hub, connected: AbortSignal) {
    const signal = AbortSignal.any([connected, this.#removed.signal]);
    void retryWithBackoff(() => this.#session(program, hub, signal), (error) => this.#onFailure(error), signal);
  }

  keys(hub: Hub): ModelKeys {
    return new ModelKeys(this.context.secrets, hub, this.path);
  }

  async sendServers() {
    try {
      await this.hub?.request('POST', `${this.path}/servers`, { servers: await mcpServers(userMcpFile(this.context)) });
    } catch (error) {
      showProblem(`The MCP servers of your settings are not in use: ${messageOf(error)}`);
    }
  }

  async sendKeys(changed?: string) {
    try {
      if (this.hub) await this.keys(this.hub).send(changed);
    } catch (error) {
      log.warn(`The model servers' keys were not sent to the agent: ${messageOf(error)}`);
    }
  }

  restart() {
    if (this.hub === undefined) return;
    if (this.#keepalive === undefined) return showProblem(`The agent of ${this.folder.name} was not started by an editor; restart it where it was started.`);
    this.#keepalive.endAgent();
    this.#restartWanted = true;
  }

  dispose() {
    this.#removed.abort();
    this.#terminals.dispose();
    this.#keepalive?.release();
    this.#keepalive = undefined;
  }

  async #session(program: Program, hub: Hub, served: AbortSignal) {
    const ended = new AbortController();
    const signal = AbortSignal.any([served, ended.signal]);
    try {
      let listing = (await this.#reattach(hub, signal)) ?? (await this.#start(program, hub, signal));
      signal.throwIfAborted();
      this.#adopt(hub, listing.pid);
      // While this is open, the hub holds a client's own call here for our answer. If it breaks, such calls are parked.
      hub.follow(`/api/events?workspace=${encodeURIComponent(this.name ?? '')}`, () => {}, signal).catch(() => {});
      for (; listing.pid === this.#pid; listing = await this.#list(hub, listing.version, signal)) {
        this.#terminals.sync(hub, this.path, listing.terminals, signal);
      }
    } finally {
      ended.abort();
      if (this.hub === hub) this.hub = undefined;
      this.onChange();
    }
  }

  async #list(hub: Hub, since: number, signal: AbortSignal): Promise<Listing> {
    const route = `${this.path}/editor/terminals?since=${since}&wait=${WAIT_S}`;
    return (await hub.request<{ result: Listing }>('GET', route, undefined, signal)).result;
  }

  /** After a restart of the hub, the agent is most likely still there under its name. */
  async #reattach(hub: Hub, signal: AbortSignal): Promise<Listing | undefined> {
    if (this.name === undefined) return undefined;
    const listing = await this.#list(hub, 0, signal).catch(() => undefined);
    return listing?.pid === this.#pid ? listing : undefined;
  }

  async #start(program: Program, hub: Hub, signal: AbortSignal): Promise<Listing> {
    signal.throwIfAborted();
    const { uri } = this.folder;
    const args = [...agentFlags(uri), uri.fsPath];
    const port = portFlags(uri);
    const { workspaces } = await program.up([...port, ...args]).catch((error) => {
      if (port.length === 0) throw error;
      log.warn(`Trying without signalbox.localPort, because: ${messageOf(error)}`);
      return program.up(args);
    });
    this.name = workspaces[0]?.name;
    this.root = workspaces[0]?.root;
    log.info(`${workspaces[0]?.started ? 'Started' : 'Adopted'} the agent of ${this.root} as "${this.name}".`);
    return this.#list(hub, 0, signal);
  }

  #adopt(hub: Hub, pid: number) {
    if (pid !== this.#pid) {
      if (this.#pid !== undefined && !this.#restartWanted) showProblem(`The agent of ${this.folder.name} ended, and its terminals with it. A new one is running.`);
      this.#keepalive?.release();
      this.#keepalive = Keepalive.open(hub.stateDir, pid);
      this.#pid = pid;
      this.#restartWanted = false;
    }
    this.relabel();
    this.hub = hub;
    this.problem = undefined;
    this.onChange();
    void this.sendServers();
    void this.sendKeys();
  }

  #onFailure(error: unknown) {
    const problem = `${this.folder.name} has no agent: ${messageOf(error)}`;
    if (problem !== this.problem) (this.#pid === undefined ? showProblem : (text: string) => log.warn(text))(problem);
    this.problem = problem;
    this.onChange();
  }
}
