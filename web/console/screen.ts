// One terminal in xterm.js. This module is loaded on demand.
import { FitAddon } from '@xterm/addon-fit';
import { Terminal, type IFunctionIdentifier } from '@xterm/xterm';
import { messageOf } from '../ui/format';
import { pause } from '../ui/hooks';
import type { Session } from './session';

const WAIT_S = 25;
const RETRY_MS = 1000;
const RESIZE_PAUSE_MS = 100;
const FLOOD = { bytes: 32 * 1024, pauseMs: 50 };
const DRAW_CHUNK_BYTES = 4096;
const INPUT_CHUNK_BYTES = 32 * 1024;

const THEME = {
  background: '#0d0f11',
  foreground: '#dfe2e5',
  cursor: '#dfe2e5',
  selectionBackground: '#3a4654',
  red: '#f0756d',
  green: '#5ccb86',
  yellow: '#f2b84b',
  blue: '#79aaf7',
  magenta: '#cda2f5',
  cyan: '#6ccfd6',
  brightBlack: '#8b939c',
};

/** xterm.js would answer these as if the operator had typed the answer, also when replaying history. */
function ignoreQueries({ parser }: Terminal) {
  const queries: IFunctionIdentifier[] = [
    { final: 'c' },
    { prefix: '>', final: 'c' },
    { final: 'n' },
    { prefix: '?', final: 'n' },
    { prefix: '>', final: 'q' },
    { intermediates: '$', final: 'p' },
    { prefix: '?', intermediates: '$', final: 'p' },
  ];
  for (const query of queries) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true);
  // Colours, which can be asked for, and links, whose text can hide where they lead.
  for (const command of [4, 8, 10, 11, 12]) parser.registerOscHandler(command, () => true);
}

function toBytes(binary: string): Uint8Array {
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

export class Screen {
  #terminal: Terminal;
  #observer: ResizeObserver;
  #resizeTimer?: number;
  #cursor = 0;
  #unsent: number[] = [];
  #sending = false;

  constructor(
    element: HTMLElement,
    private session: Session,
    private path: string,
    private onProblem: (problem?: string) => void,
  ) {
    const terminal = (this.#terminal = new Terminal({
      fontFamily: getComputedStyle(element).getPropertyValue('--sb-mono'),
      fontSize: 12.5,
      lineHeight: 1.15,
      minimumContrastRatio: 4.5,
      scrollback: 5000,
      theme: THEME,
    }));
    const fit = new FitAddon();
    ignoreQueries(terminal);
    terminal.loadAddon(fit);
    terminal.open(element);
    fit.fit();
    terminal.onData((text) => this.#type(new TextEncoder().encode(text)));
    terminal.onBinary((binary) => this.#type(toBytes(binary)));
    // Tab belongs to the shell, so the keyboard needs another way out.
    terminal.attachCustomKeyEventHandler((event) => {
      const leaves = event.key === 'Escape' && event.shiftKey;
      if (leaves) element.closest('section')?.querySelector('button')?.focus();
      return !leaves;
    });
    this.#observer = new ResizeObserver(() => {
      clearTimeout(this.#resizeTimer);
      this.#resizeTimer = setTimeout(() => {
        fit.fit();
        session.request('POST', `${path}/size`, { columns: terminal.cols, rows: terminal.rows }).catch(() => {
          // Reading the output reports whatever is wrong.
        });
      }, RESIZE_PAUSE_MS);
    });
    this.#observer.observe(element);
  }

  /** Shows output until the shell exits. The next piece is asked for once the last is drawn. */
  async watch(signal: AbortSignal) {
    // The first answer comes at once, and clears what an earlier watch reported.
    for (let unsure = true; !signal.aborted;) {
      try {
        const route = `${this.path}/output?since=${this.#cursor}&wait=${unsure ? 0 : WAIT_S}`;
        const { result } = await this.session.request<{ result: { data: string; next: number; exited: boolean } }>(
          'GET',
          route,
          undefined,
          signal,
        );
        if (signal.aborted) return;
        if (unsure) this.onProblem();
        unsure = false;
        const bytes = toBytes(atob(result.data));
        if (this.#cursor > 0 && result.next - bytes.length > this.#cursor)
          this.#terminal.write('\x18\x1b[0m\r\n[output skipped]\r\n');
        this.#cursor = result.next;
        await this.#draw(bytes);
        if (result.exited) return;
        if (bytes.length > FLOOD.bytes) await pause(FLOOD.pauseMs, signal);
      } catch (error) {
        if (!signal.aborted) this.onProblem(messageOf(error));
        unsure = true;
        await pause(RETRY_MS, signal);
      }
    }
  }

  focus() {
    this.#terminal.focus();
  }

  close() {
    clearTimeout(this.#resizeTimer);
    this.#observer.disconnect();
    this.#terminal.dispose();
  }

  /** xterm.js yields to the page only between writes. */
  #draw(bytes: Uint8Array): Promise<void> {
    let rest = bytes;
    for (; rest.length > DRAW_CHUNK_BYTES; rest = rest.subarray(DRAW_CHUNK_BYTES)) {
      this.#terminal.write(rest.subarray(0, DRAW_CHUNK_BYTES));
    }
    return new Promise((drawn) => this.#terminal.write(rest, drawn));
  }

  /** One request at a time keeps the keys in order. */
  async #type(bytes: Uint8Array) {
    for (const byte of bytes) this.#unsent.push(byte);
    if (this.#sending) return;
    this.#sending = true;
    try {
      while (this.#unsent.length > 0) {
        const data = btoa(String.fromCharCode(...this.#unsent.splice(0, INPUT_CHUNK_BYTES)));
        await this.session.request('POST', `${this.path}/input`, { data });
      }
      this.onProblem();
    } catch (error) {
      this.#unsent = [];
      this.onProblem(`Your keys were not sent. ${messageOf(error)}`);
    }
    this.#sending = false;
  }
}
