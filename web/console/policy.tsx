import { useState } from 'preact/hooks';
import { timestamp, plural, visible } from '../ui/format';
import { splitCovers } from '../ui/held';
import { pause, useAction, useLoad } from '../ui/hooks';
import { Escaped, Problem } from '../ui/text';
import { VerdictSignal } from './calls';
import { useActive, useEvents, useLive, usePoll } from './live';
import type { Verdict } from './types';

const TYPING_PAUSE_MS = 80;
const FILE_POLL_MS = 5000;
const MAX_QUESTION_ROWS = 10;

interface Rule {
  number: number;
  line: number;
  action: Verdict;
  reason: string;
  match: Record<string, string | boolean | Record<string, string>>;
  hits: number;
}

interface Explanation {
  verdict: Verdict;
  reason: string;
  contained: boolean;
  parts: { command: string; verdict: Verdict; rule: number | null; reason: string }[];
}

interface Grant {
  id: number;
  caller: string;
  root: string;
  covers: string;
  contained: boolean;
  created_at: string;
}

interface PolicyFile {
  name: string;
  changed: boolean;
  warnings: string[];
}

/** A number that grows whenever an event of one of these types comes, or may have been missed. */
function useChanges(everyMs: number, ...types: string[]): number {
  const [count, setCount] = useState(0);
  useEvents(everyMs, (events) => events.some(({ type }) => types.includes(type)) && setCount((last) => last + 1));
  return count + useLive().epoch;
}

function Explainer({ onRules }: { onRules: (numbers: (number | null)[]) => void }) {
  const { session, workspaces } = useLive();
  const [command, setCommand] = useState('');
  const [chosen, setChosen] = useState<string>();
  const workspace = (workspaces.find(({ name }) => name === chosen) ?? workspaces[0])?.name;

  async function explain(signal: AbortSignal) {
    await pause(TYPING_PAUSE_MS, signal);
    const question = { tool: 'terminal_exec', arguments: { command }, workspace, caller: 'local' };
    const answer = command.trim()
      ? await session.request<Explanation>('POST', '/api/policy/explain', question, signal)
      : undefined;
    if (!signal.aborted) onRules(answer?.parts.map(({ rule }) => rule) ?? []);
    return answer;
  }
  const { value, error } = useLoad(explain, [command, workspace, useChanges(100, 'policy')]);

  return (
    <section class="stack explainer">
      <div class="row">
        <h2 class="grow">Try a command</h2>
        {workspaces.length > 1 && (
          <select
            aria-label="In workspace"
            value={workspace}
            onChange={(event) => setChosen(event.currentTarget.value)}
          >
            {workspaces.map(({ name }) => (
              <option value={name}>in {visible(name)}</option>
            ))}
          </select>
        )}
      </div>
      <div class="panel">
        <div class="row question">
          <textarea
            class="grow mono"
            rows={Math.min(command.split('\n').length, MAX_QUESTION_ROWS)}
            aria-label="Command to explain"
            placeholder="git status && npm test"
            spellcheck={false}
            autocomplete="off"
            value={command}
            onInput={(event) => setCommand(event.currentTarget.value)}
          />
        </div>
        <div aria-live="polite">
          <p class="row answer">
            {value && <VerdictSignal verdict={value.verdict} />}
            <span class={value ? undefined : 'muted'}>
              <Escaped text={value?.reason ?? 'Nothing runs. The rules judge it for a local caller, before any grant.'} />
            </span>
            {value?.contained && value.verdict !== 'deny' && <span class="tag">contained</span>}
          </p>
          <ol class="plain lines parts" aria-label="Parts">
            {value?.parts.slice(0, 100).map((part) => (
              <li>
                <VerdictSignal verdict={part.verdict} />
                <pre>
                  <Escaped text={part.command} />
                </pre>
                <span class="muted">
                  {part.rule && `Rule ${part.rule}: `}
                  <Escaped text={part.reason} />
                </span>
              </li>
            ))}
          </ol>
        </div>
      </div>
      <Problem text={error} />
    </section>
  );
}

function GrantText({ covers, caller, root, contained, created_at }: Grant) {
  const { what, extent } = splitCovers(covers);
  return (
    <div class="grow">
      <pre>
        <Escaped text={what} />
      </pre>
      {extent && (
        <p>
          <Escaped text={extent} />
        </p>
      )}
      <p class="muted">
        {caller} in <Escaped text={root} />, {timestamp(created_at)}
        {contained && ', only while contained'}
      </p>
    </div>
  );
}

function Grants() {
  const { session, epoch } = useLive();
  const { value, error } = useLoad(
    () => session.request<{ grants: Grant[] }>('GET', '/api/grants'),
    [useChanges(100, 'grant')],
  );
  const action = useAction(epoch);
  return (
    <section class="stack grants">
      <h2>Grants</h2>
      <Problem text={action.error ?? error} />
      {value?.grants.length === 0 && <p class="panel empty muted">None yet. “Allow always” makes one.</p>}
      <ul class="panel plain lines" aria-label="Grants">
        {value?.grants.toReversed().map((grant) => (
          <li key={grant.id} class="row grant">
            <GrantText {...grant} />
            <button
              type="button"
              class="button small danger"
              onClick={() => action.run(() => session.request('DELETE', `/api/grants/${grant.id}`))}
            >
              Revoke
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function RuleRow({ rule, deciding }: { rule: Rule; deciding: boolean }) {
  const tests = Object.entries(rule.match).flatMap(([key, value]) =>
    typeof value === 'object'
      ? Object.entries(value).map(([name, pattern]) => [`${key}.${name}`, pattern])
      : [[key, String(value)]],
  );
  return (
    <li class={deciding ? 'rule deciding' : 'rule'} aria-current={deciding || undefined}>
      <span class="muted figure" title={`Line ${rule.line}`}>
        {rule.number}
      </span>
      <VerdictSignal verdict={rule.action} />
      <div class="match">
        {!rule.reason.startsWith(`rule ${rule.number} `) && <p>{rule.reason}</p>}
        {tests.map(([key, pattern]) => (
          <pre>
            <span class="muted">{key}:</span> {pattern}
          </pre>
        ))}
      </div>
      <span class={rule.hits > 0 ? 'hits figure' : 'hits figure muted'}>{plural(rule.hits, 'hit')}</span>
    </li>
  );
}

function Rules({ deciding }: { deciding: (number | null)[] }) {
  const { session, epoch } = useLive();
  const active = useActive();
  const reloads = useChanges(100, 'policy');
  const listRules = () => session.request<{ rules: Rule[]; counted_calls: number }>('GET', '/api/policy/rules');
  const rules = useLoad(() => (active ? listRules() : undefined), [reloads, useChanges(2000, 'call'), active]);
  const status = useLoad(() => session.request<{ policies: PolicyFile[] }>('GET', '/api/status'), [reloads]);
  const file = status.value?.policies[0];
  const action = useAction(epoch);
  const [reloaded, setReloaded] = useState(false);
  usePoll(FILE_POLL_MS, status.reload);

  return (
    <section class="stack rules">
      <div class="row">
        <h2>Rules</h2>
        <span class="grow clip muted" title={file?.name}>
          {file?.name}
        </span>
        <span class="muted" role="status">
          {reloaded && !file?.changed && 'Reloaded'}
        </span>
        <button
          type="button"
          class="button small"
          onClick={async () => setReloaded(await action.run(() => session.request('POST', '/api/policy/reload')))}
        >
          Reload
        </button>
      </div>
      <Problem text={action.error ?? rules.error} />
      {file?.changed && <p class="callout amber">The file has changed since it was read. Reload to put it in force.</p>}
      {file?.warnings.map((warning) => (
        <p class="callout amber">{warning}</p>
      ))}
      <ol class="panel plain lines" aria-label="Rules">
        {rules.value?.rules.map((rule) => (
          <RuleRow rule={rule} deciding={deciding.includes(rule.number)} />
        ))}
      </ol>
      {rules.value && (
        <p class="muted">
          The first rule that matches wins, and no match denies. A hit is one of the last{' '}
          {plural(rules.value.counted_calls, 'call')} that the rule decided.
        </p>
      )}
    </section>
  );
}

export function Policy() {
  const [deciding, setDeciding] = useState<(number | null)[]>([]);
  return (
    <div class="page policy">
      <Explainer onRules={setDeciding} />
      <Grants />
      <Rules deciding={deciding} />
    </div>
  );
}
