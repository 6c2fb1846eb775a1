// A live list of recorded calls.
import { useEffect, useState } from 'preact/hooks';
import { duration, timestamp, visible } from '../ui/format';
import { askerOf } from '../ui/held';
import { useLoad } from '../ui/hooks';
import { Escaped, Fields, Problem, Signal, type Tone } from '../ui/text';
import { useEvents, useLive } from './live';
import type { AuditEntry, Verdict } from './types';

export const VERDICTS: Record<Verdict, { tone: Tone; word: string }> = {
  allow: { tone: 'green', word: 'allow' },
  confirm: { tone: 'amber', word: 'ask' },
  deny: { tone: 'red', word: 'deny' },
};
const ANSWERS: Record<string, string> = {
  once: 'allowed once',
  always: 'allowed always',
  deny: 'denied',
  expired: 'expired',
};

export function VerdictSignal({ verdict }: { verdict: Verdict }) {
  return <Signal tone={VERDICTS[verdict].tone}>{VERDICTS[verdict].word}</Signal>;
}

export type CallFilter = Partial<Record<'workspace' | 'verdict' | 'caller' | 'client' | 'tool' | 'outcome', string>>;

export interface Calls {
  entries?: AuditEntry[];
  /** Where the older calls go on, if there are any. A reply may hold fewer than were asked for. */
  nextBefore?: number;
  error?: string;
}

function isOpen({ outcome }: AuditEntry): boolean {
  return outcome === 'pending' || outcome === 'running';
}

/** Newest first. Of two states of one call the later wins, but an ended call never reopens. */
function merge(entries: AuditEntry[], later: AuditEntry[]): AuditEntry[] {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  for (const entry of later) {
    const known = byId.get(entry.id);
    if (!known || isOpen(known) || !isOpen(entry)) byId.set(entry.id, entry);
  }
  return [...byId.values()].sort((a, b) => b.id - a.id);
}

/** The newest `limit` calls that pass the filter and, with `before`, are older than that id. */
export function useCalls(filter: CallFilter, limit: number, before?: number): Calls {
  const { session, epoch } = useLive();
  const wanted = Object.entries(filter).filter(([, value]) => value);
  const query = new URLSearchParams([
    ...wanted,
    ['limit', String(limit)],
    ...(before ? [['before', String(before)]] : []),
  ]).toString();
  const passes = (entry: AuditEntry) =>
    entry.id < (before ?? Infinity) && wanted.every(([key, value]) => entry[key as keyof CallFilter] === value);
  const [fresh, setFresh] = useState<AuditEntry[]>([]);

  useEffect(() => setFresh([]), [query, epoch]);
  const { value, error } = useLoad(
    () => session.request<{ entries: AuditEntry[]; next_before?: number }>('GET', `/api/audit?${query}`),
    [query, epoch],
  );
  useEvents(250, (events) => {
    const listed = new Set([...(value?.entries ?? []), ...fresh].map(({ id }) => id));
    const calls = events.filter((event) => event.type === 'call').filter((call) => passes(call) || listed.has(call.id));
    if (calls.length > 0) setFresh((last) => merge(last, calls).slice(0, 2 * limit));
  });
  const entries = value && merge(value.entries, fresh).filter(passes).slice(0, limit);
  return { entries, nextBefore: value?.next_before, error };
}

function subjectOf({ tool, command, arguments: given, context }: AuditEntry): string {
  if (tool === 'network_connect' && context?.runner === 'client') return `fetch ${command}`.slice(0, 300);
  if (tool === 'network_connect') return `connect to ${given?.host}  by ${command}`.slice(0, 300);
  const subject =
    command ??
    ['path', 'pattern', 'url', 'query', 'message', 'name', 'text', 'key']
      .map((key) => given?.[key])
      .find((value) => typeof value === 'string');
  return typeof subject === 'string' ? subject.slice(0, 300) : '';
}

/** It was answered after its caller had been told "still pending". Then `error` says so. */
function awaitsRetry({ answer, error, outcome, duration_ms }: AuditEntry): boolean {
  return Boolean(answer && error) && typeof duration_ms !== 'number' && outcome !== 'unknown';
}

function endingOf(entry: AuditEntry): string {
  const isAllowed = entry.answer === 'once' || entry.answer === 'always';
  if (awaitsRetry(entry)) return ANSWERS[entry.answer ?? ''] ?? 'waiting';
  if (entry.outcome === 'pending' && (isAllowed || entry.verdict === 'allow')) return 'not started';
  if (isOpen(entry)) return entry.outcome === 'pending' ? 'waiting' : 'running';
  if (entry.outcome === 'not_sent' && isAllowed) return 'not run';
  if (entry.outcome === 'unknown') return 'outcome unknown';
  if (entry.outcome === 'done' && entry.error) return 'failed';
  if (entry.exit_code) return `exit code ${entry.exit_code}`;
  if (entry.answer) return ANSWERS[entry.answer] ?? entry.answer;
  if (entry.outcome !== 'done') return 'not run';
  return entry.context?.runner === 'client' ? 'allowed' : duration(entry.duration_ms ?? 0);
}

function CallRow({ entry }: { entry: AuditEntry }) {
  const [open, setOpen] = useState(false);
  return (
    <li>
      <button type="button" class="call" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span class="when muted figure">{timestamp(entry.time)}</span>
        <VerdictSignal verdict={entry.verdict} />
        <span class="who clip">
          <Escaped text={entry.workspace ?? '(hub)'} /> <span class="muted">{askerOf(entry)}</span>
        </span>
        <code class="what clip">
          {entry.command === null && <span class="muted">{visible(entry.tool)} </span>}
          <Escaped text={subjectOf(entry)} />
        </code>
        <span class="ending muted figure">{endingOf(entry)}</span>
      </button>
      {awaitsRetry(entry) && (
        <p class="call-note muted">
          <Escaped text={entry.error ?? ''} />
        </p>
      )}
      {entry.answer_reason && (
        <p class="call-note">
          <span class="muted">Denied with the reason: </span>
          <Escaped text={entry.answer_reason} />
        </p>
      )}
      {open && (
        <div class="call-details">
          <Fields
            of={{
              tool: entry.tool,
              command: entry.command ?? undefined,
              arguments: entry.arguments,
              contained: entry.contained ? 'yes' : undefined,
              reason: entry.rule ? `${entry.reason} (rule ${entry.rule})` : entry.reason,
              answer: entry.answer
                ? [ANSWERS[entry.answer], entry.answered_by].filter(Boolean).join(', by ')
                : undefined,
              outcome: [entry.outcome.replace('not_sent', 'not run'), entry.error].filter(Boolean).join(': '),
              'exit code': entry.exit_code ?? undefined,
              session: entry.session ?? undefined,
              time: entry.time,
            }}
          />
        </div>
      )}
    </li>
  );
}

export function CallList({ calls: { entries, error }, whenEmpty }: { calls: Calls; whenEmpty: string }) {
  return (
    <>
      <Problem text={error} />
      {entries?.length === 0 && <p class="panel empty muted">{whenEmpty}</p>}
      {entries && entries.length > 0 && (
        <ol class="panel plain lines calls" aria-label="Calls">
          {entries.map((entry) => (
            <CallRow key={entry.id} entry={entry} />
          ))}
        </ol>
      )}
    </>
  );
}
