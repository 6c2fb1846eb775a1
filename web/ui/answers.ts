// The ways to answer a held call, and their words. The extension uses this too.
import { visible } from './format';
import { splitCovers, type Approval, type Coverage } from './held';

const MAX_REASON_BYTES = 2000;
const OWN_CALLERS = ['local', 'operator'];
const HOUR = 3600;

/** The key of the choice that "always" stands for until the person picks another. */
export const USUAL = '';
export const OWN_CLIENTS = 'your own clients';
export const EVERYWHERE = 'in every workspace';
export const DURATIONS = [
  { seconds: 0, label: 'for good' },
  { seconds: HOUR, label: 'for an hour' },
  { seconds: 24 * HOUR, label: 'for a day' },
  { seconds: 7 * 24 * HOUR, label: 'for a week' },
];

/** The body of POST /api/approvals/{id}. */
export interface Answer {
  decision: 'once' | 'always' | 'deny';
  proposed?: true;
  prefix?: string;
  everywhere?: true;
  for?: number;
  reason?: string;
}

export interface AlwaysChoice extends Coverage {
  key: string;
  label: string;
  fields: Pick<Answer, 'proposed' | 'prefix'>;
}

/** Where a grant holds, and for how long: 0 is for good. */
export interface Reach {
  everywhere: boolean;
  seconds: number;
}

/** The proposal, the exact call unless that is the same, and the prefixes. */
export function alwaysChoices({ proposal, always = [] }: Approval): AlwaysChoice[] {
  const exact = always.find(({ prefix }) => prefix === null);
  const choices: AlwaysChoice[] = [];
  if (proposal)
    choices.push({ ...proposal, key: USUAL, label: proposal.wider ? 'As proposed' : 'Exactly this', fields: { proposed: true } });
  // No prefix begins with a blank.
  if (exact && (!proposal || proposal.wider))
    choices.push({ ...exact, key: proposal ? ' exact' : USUAL, label: 'Exactly this', fields: {} });
  for (const { prefix, ...coverage } of always)
    if (prefix !== null) choices.push({ ...coverage, key: prefix, label: `Any ${visible(prefix)} …`, fields: { prefix } });
  return choices;
}

export function usualChoice(approval: Approval): AlwaysChoice | undefined {
  return alwaysChoices(approval).find(({ key }) => key === USUAL);
}

export function alwaysAnswer({ fields }: AlwaysChoice, { everywhere, seconds }: Reach): Answer {
  return { decision: 'always', ...fields, ...(everywhere && { everywhere }), ...(seconds > 0 && { for: seconds }) };
}

/** What a button sends when nothing else was chosen. */
export function buttonAnswer(approval: Approval, decision: Answer['decision']): Answer {
  return { decision, ...(decision === 'always' && usualChoice(approval)?.fields) };
}

export function denial(reason = ''): Answer {
  return { decision: 'deny', ...(reason.trim() && { reason: reason.trim() }) };
}

export function reasonProblem(reason = ''): string | undefined {
  const { length } = new TextEncoder().encode(reason.trim());
  return length > MAX_REASON_BYTES ? `A reason can have ${MAX_REASON_BYTES} bytes, and this has ${length}. Shorten it.` : undefined;
}

/** Whom a grant for this call would serve. */
export function holderOf({ caller }: Approval): string {
  return OWN_CALLERS.includes(caller) ? OWN_CLIENTS : `the token ${caller}`;
}

/** Where it would hold unless the person widens it. Nothing for a call without a workspace, or if `covers` says so itself. */
export function placeOf({ root }: Approval, coverage?: Coverage): string | undefined {
  const isSaid = coverage?.covers.every((line) => splitCovers(line).extent?.endsWith('every workspace'));
  return root && !isSaid ? 'in this repository' : undefined;
}
