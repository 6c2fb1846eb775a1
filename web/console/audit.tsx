import { useState } from 'preact/hooks';
import { duration, timestamp, plural, visible } from '../ui/format';
import { Signal } from '../ui/text';
import { CallList, useCalls, VERDICTS, type CallFilter } from './calls';
import { useLive } from './live';
import type { AuditEntry, Verdict } from './types';

const PAGE_SIZE = 100;
const CHARTED_CALLS = 500;
const BARS = 60;
const BAR_SPANS_S = [1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 86_400, 7 * 86_400];
const ORDER: Verdict[] = ['allow', 'confirm', 'deny'];

/** `entries` is newest first, and not empty. */
function Chart({ entries }: { entries: AuditEntry[] }) {
  const times = entries.map(({ time }) => Date.parse(time));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const span =
    1000 *
    (BAR_SPANS_S.find((seconds) => seconds * 1000 * (BARS - 1) >= last - first) ??
      Math.ceil((last - first) / 1000 / (BARS - 1)));
  const start = (Math.floor(last / span) - BARS + 1) * span;
  const bars = Array.from({ length: BARS }, () => ({ allow: 0, confirm: 0, deny: 0 }));
  for (const { time, verdict } of entries) {
    const bar = bars[Math.floor((Date.parse(time) - start) / span)];
    if (bar) bar[verdict]++;
  }
  const tallest = Math.max(...bars.map(({ allow, confirm, deny }) => allow + confirm + deny));

  return (
    <figure class="panel chart stack">
      <figcaption class="row wrap">
        <strong class="grow figure">{plural(entries.length, 'call')}</strong>
        {ORDER.map((verdict) => (
          <Signal tone={VERDICTS[verdict].tone}>
            {entries.filter((entry) => entry.verdict === verdict).length} {VERDICTS[verdict].word}
          </Signal>
        ))}
      </figcaption>
      <div
        class="bars"
        role="img"
        aria-label={`Calls by verdict since ${timestamp(start)}; the tallest bar holds ${tallest}`}
      >
        {bars.map((bar, index) => (
          <div
            title={`${timestamp(start + index * span)}: ${ORDER.map((verdict) => `${bar[verdict]} ${VERDICTS[verdict].word}`).join(', ')}`}
          >
            {ORDER.map(
              (verdict) =>
                bar[verdict] > 0 && (
                  <span class={VERDICTS[verdict].tone} style={{ height: `${(100 * bar[verdict]) / tallest}%` }} />
                ),
            )}
          </div>
        ))}
      </div>
      <div class="row axis muted figure">
        <span>{timestamp(start)}</span>
        <span>a bar is {duration(span).replace(/\.0| 0 \w+$/, '')}</span>
        <span>{timestamp(start + BARS * span)}</span>
      </div>
    </figure>
  );
}

export function Audit() {
  const { workspaces } = useLive();
  const [filter, setFilter] = useState<CallFilter>({});
  /** For each page after the first, the id that it lies below. */
  const [pages, setPages] = useState<number[]>([]);
  const { entries, nextBefore, error } = useCalls(filter, CHARTED_CALLS, pages.at(-1));
  const older = entries?.[PAGE_SIZE] ? entries[PAGE_SIZE - 1]?.id : nextBefore;
  const suggestions = {
    workspace: [...workspaces.map(({ name }) => name), ...(entries ?? []).map(({ workspace }) => workspace ?? '')],
    caller: entries?.map(({ caller }) => caller),
    client: entries?.map(({ client }) => client ?? ''),
    tool: entries?.map(({ tool }) => tool),
  };

  function choice(key: keyof CallFilter, options: [string, string][]) {
    function choose(value: string) {
      setFilter({ ...filter, [key]: value });
      setPages([]);
    }
    return (
      <select
        aria-label={`Filter by ${key}`}
        value={filter[key] ?? ''}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        <option value="">Any {key}</option>
        {options.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    );
  }

  function names(key: keyof typeof suggestions): [string, string][] {
    return [...new Set([filter[key] ?? '', ...(suggestions[key] ?? [])])]
      .filter(Boolean)
      .sort()
      .map((name) => [name, visible(name)]);
  }

  return (
    <div class="page stack">
      <div class="row wrap filters">
        {choice(
          'verdict',
          ORDER.map((verdict) => [verdict, VERDICTS[verdict].word]),
        )}
        {choice('workspace', names('workspace'))}
        {choice('caller', names('caller'))}
        {choice('client', names('client'))}
        {choice('tool', names('tool'))}
        {choice(
          'outcome',
          ['done', 'not_sent', 'unknown', 'running', 'pending'].map((outcome) => [outcome, outcome.replace('_', ' ')]),
        )}
      </div>
      {entries && entries.length > 0 && <Chart entries={entries} />}
      <CallList
        calls={{ entries: entries?.slice(0, PAGE_SIZE), error }}
        whenEmpty={Object.values(filter).some(Boolean) ? 'No call matches these filters.' : 'No calls yet.'}
      />
      {(older || pages.length > 0) && (
        <div class="row pager">
          <button
            type="button"
            class="button"
            disabled={pages.length === 0}
            onClick={() => setPages(pages.slice(0, -1))}
          >
            Newer
          </button>
          <span class="muted">Page {pages.length + 1}</span>
          <button
            type="button"
            class="button"
            disabled={!older}
            onClick={() => older && setPages([...pages, older])}
          >
            Older
          </button>
        </div>
      )}
    </div>
  );
}
