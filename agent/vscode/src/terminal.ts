// One of the agent's terminals, in the editor's terminal panel.
import { StringDecoder } from 'node:string_decoder';
import * as vscode from 'vscode';
import { messageOf } from '../../../web/ui/format';
import { EscapeFilter } from './escapes';
import { FocusWatch, REPORT_FOCUS } from './focus';
import { WAIT_S, type Hub } from './hub';
import { log } from './log';
import { pause } from './retry';
import { inFolder, oneLine } from './text';

const RETRY_MS = 1000;
const INPUT_CHUNK_BYTES = 32 * 1024;
/** The editor does not say when it has drawn, so a flood is sampled instead of queued. */
const FLOOD = { bytes: 32 * 1024, pauseMs: 50 };

interface Link {
  hub: Hub;
  path: string;
  signal: AbortSignal;
}

interface Output {
  result: { data: string; next: number; exited: boolean };
}

export class TerminalView {
  readonly terminal: vscode.Terminal;
  readonly #focus = new FocusWatch();
  readonly #renamed = new vscode.EventEmitter<string>();
  readonly #written = new vscode.EventEmitter<string>();
  readonly #closed = new AbortController();
  readonly #decoder = new StringDecoder('utf8');
  readonly #filter = new EscapeFilter();
  /** What is written before the editor opens the terminal is lost. */
  readonly #opened: Promise<void>;
  #link?: Link;
  #size?: vscode.TerminalDimensions;
  #cursor?: number;
  #exited = false;
  #unsent = Buffer.alloc(0);
  #sending = Promise.resolve();

  constructor(
    private readonly name: string,
    private folder?: string,
  ) {
    let onOpen: () => void;
    this.#opened = new Promise((resolve) => (onOpen = resolve));
    this.terminal = vscode.window.createTerminal({
      name: inFolder(folder, name),
      iconPath: new vscode.ThemeIcon('robot'),
      isTransient: true,
      pty: {
        onDidWrite: this.#written.event,
        onDidChangeName: this.#renamed.event,
        open: (size?: vscode.TerminalDimensions) => {
          this.#written.fire(REPORT_FOCUS);
          this.#resize(size);
          onOpen();
        },
        // This also runs on a reload, so it must not end the shell.
        close: () => this.#closed.abort(),
        handleInput: (keys: string) => this.#type(keys),
        setDimensions: (size: vscode.TerminalDimensions) => this.#resize(size),
      },
    });
  }

  /** Whether the keyboard has never been here. */
  get isUntouched(): boolean {
    return this.#focus.isUntouched;
  }

  setFolder(folder?: string) {
    if (folder === this.folder) return;
    this.folder = folder;
    void this.#opened.then(() => this.#renamed.fire(inFolder(folder, this.name)));
  }

  /** Shows the output from where it left off, until the signal aborts. Once for each signal. */
  attach(hub: Hub, path: string, signal: AbortSignal) {
    if (this.#link?.signal === signal) return;
    const link = (this.#link = { hub, path, signal });
    void this.#opened.then(() => this.#watch(link));
  }

  kill(): Promise<void> {
    return this.#send('DELETE', '').catch((error) => log.warn(`A terminal was not ended: ${messageOf(error)}`));
  }

  dispose() {
    this.#closed.abort();
    this.terminal.dispose();
    this.#written.dispose();
    this.#renamed.dispose();
  }

  async #watch({ hub, path, signal: linked }: Link) {
    const signal = AbortSignal.any([linked, this.#closed.signal]);
    this.#resize(this.#size);
    for (let live = false; !signal.aborted && !this.#exited; live = true) {
      try {
        const route = `${path}/output?since=${this.#cursor ?? 0}&wait=${live ? WAIT_S : 0}`;
        const { result } = await hub.request<Output>('GET', route, undefined, signal);
        if (!signal.aborted && this.#show(result, live) > FLOOD.bytes) await pause(FLOOD.pauseMs, signal);
      } catch {
        // The folder's own watch reports what is wrong.
        await pause(RETRY_MS, signal);
      }
    }
  }

  #show({ data, next, exited }: Output['result'], live: boolean): number {
    const bytes = Buffer.from(data, 'base64');
    if (next - bytes.length > (this.#cursor ?? Infinity)) this.#note('Some output was skipped.');
    this.#cursor = next;
    this.#written.fire(this.#focus.onOutput(this.#filter.feed(this.#decoder.write(bytes), live)));
    this.#exited = exited;
    if (exited) this.#note('The shell has exited. Press Enter to close this terminal.');
    return bytes.length;
  }

  #note(text: string) {
    this.#written.fire(`\r\n\x1b[0;2m[${text}]\x1b[m\r\n`);
  }

  async #send(method: 'POST' | 'DELETE', route: string, body?: unknown) {
    if (this.#link === undefined || this.#link.signal.aborted) throw new Error('signalbox is not connected');
    await this.#link.hub.request(method, this.#link.path + route, body);
  }

  /** One request at a time keeps keys and sizes in order. */
  #enqueue(step: () => Promise<void>) {
    this.#sending = this.#sending.then(step).catch((error) => log.debug(messageOf(error)));
  }

  #resize(size?: vscode.TerminalDimensions) {
    this.#size = size;
    if (size) this.#enqueue(() => this.#send('POST', '/size', { columns: size.columns, rows: size.rows }));
  }

  #type(keys: string) {
    if (!this.#focus.onInput(keys)) return;
    if (this.#exited) {
      if (keys === '\r') void this.kill();
      return;
    }
    this.#unsent = Buffer.concat([this.#unsent, Buffer.from(keys)]);
    this.#enqueue(() => this.#sendKeys());
  }

  /** Keys that fail are dropped: arriving later, they could reach another program. */
  async #sendKeys() {
    try {
      while (this.#unsent.length > 0) {
        const data = this.#unsent.subarray(0, INPUT_CHUNK_BYTES).toString('base64');
        this.#unsent = this.#unsent.subarray(INPUT_CHUNK_BYTES);
        await this.#send('POST', '/input', { data });
      }
    } catch (error) {
      this.#unsent = Buffer.alloc(0);
      this.#note(`Your keys were not sent: ${oneLine(messageOf(error), 200)}`);
    }
  }
}
