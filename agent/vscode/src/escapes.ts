// Passes a program's output on to the editor's terminal, except what would do more there than draw:
// queries, whose answers would come back as if typed, and strings, which set the clipboard, make
// links or pose as the editor's shell integration.

/* eslint-disable no-control-regex -- these patterns are about control characters */
const SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\x07\x18\x1a\x1b]*\x07?|[ -/]*[0-~]?)|[\x80-\x9f]/g;
const UNFINISHED = /^\x1b(?:\[[0-?]*[ -/]*|[ -/]*)$/;
const UNFINISHED_STRING = /^\x1b[\]PX^_][^\x07]*$/;
const DRAWING = /^\x1b(?:\[[\d;:]*[@A-MPSTXZ`bd-hlmrsu]|\[\?[\d;]*[hl]|\[\d? q|[()][0AB]|[78=>DEHMc])$/;
/* eslint-enable no-control-regex */
const CURSOR_POSITION_QUERY = '\x1b[6n';
const MAX_SEQUENCE = 128;

export class EscapeFilter {
  #unfinished = '';

  /** `live` is false for history, whose queries nobody waits for any more. */
  feed(piece: string, live: boolean): string {
    const text = this.#unfinished + piece;
    this.#unfinished = '';
    return text.replace(SEQUENCE, (sequence, at: number) => {
      if (at + sequence.length === text.length) {
        if (UNFINISHED_STRING.test(sequence)) this.#unfinished = sequence.slice(0, 2);
        else if (UNFINISHED.test(sequence)) this.#unfinished = sequence.slice(0, MAX_SEQUENCE);
      }
      const passes = sequence.length < MAX_SEQUENCE && (DRAWING.test(sequence) || (live && sequence === CURSOR_POSITION_QUERY));
      return passes ? sequence : '';
    });
  }
}
