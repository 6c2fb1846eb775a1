// What a person has chosen or typed on a card. It outlives the card, which is drawn anew in each view.
import { useState } from 'preact/hooks';
import { USUAL, type Reach } from './answers';

const MAX_DRAFTS = 100;

export interface AnswerDraft extends Reach {
  /** The key of an AlwaysChoice. */
  choice: string;
  showsReach: boolean;
  /** Undefined while its field is closed. */
  reason?: string;
}

export type ChangeDraft = (change: Partial<AnswerDraft>) => void;

const UNTOUCHED: AnswerDraft = { choice: USUAL, everywhere: false, seconds: 0, showsReach: false };
/** By approval, the last changed last. */
const drafts = new Map<string, AnswerDraft>();

export function useAnswerDraft(id: string): [AnswerDraft, ChangeDraft] {
  const [draft, setDraft] = useState(drafts.get(id) ?? UNTOUCHED);
  function change(fields: Partial<AnswerDraft>) {
    const changed = { ...(drafts.get(id) ?? draft), ...fields };
    drafts.delete(id);
    drafts.set(id, changed);
    for (const stale of [...drafts.keys()].slice(0, -MAX_DRAFTS)) drafts.delete(stale);
    setDraft(changed);
  }
  return [draft, change];
}
