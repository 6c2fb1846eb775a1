// Whether a terminal has had the keyboard. The editor has no interface for that, so the terminal
// itself is asked to report its focus, as a program would ask.

export const REPORT_FOCUS = '\x1b[?1004h';
const FOCUS_IN = '\x1b[I';
const FOCUS_OUT = '\x1b[O';
// eslint-disable-next-line no-control-regex -- a program turns the reports on or off, or resets all
const SWITCH = /\x1b\[\?(?:\d*;)*1004(?:;\d*)*[hl]|\x1bc/g;

export class FocusWatch {
  isUntouched = true;
  #programWantsReports = false;

  /** Takes whole sequences, and returns what to show, so that the reports stay on. */
  onOutput(text: string): string {
    const last = text.match(SWITCH)?.at(-1);
    if (last === undefined) return text;
    this.#programWantsReports = last.endsWith('h');
    return this.#programWantsReports ? text : text + REPORT_FOCUS;
  }

  /** Whether the input is for the program. */
  onInput(keys: string): boolean {
    if (keys !== FOCUS_OUT) this.isUntouched = false;
    return this.#programWantsReports || (keys !== FOCUS_IN && keys !== FOCUS_OUT);
  }
}
