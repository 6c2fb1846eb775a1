// "Try a call": the verdict that a real call would get, part by part.
import { useState } from 'preact/hooks';
import { OWN_CLIENTS } from '../ui/answers';
import { visible } from '../ui/format';
import { pause, useLoad } from '../ui/hooks';
import { Escaped, Problem } from '../ui/text';
import { VerdictSignal } from './calls';
import { useChanges, useLive, usePoll } from './live';
import { Place } from './rules';
import type { Grant, RulePlace, Verdict } from './types';

const TYPING_PAUSE_MS = 80;
const TOKEN_POLL_MS = 5000;
const MAX_QUESTION_ROWS = 10;
const MAX_PARTS = 100;

const COMMAND = { field: 'command', label: 'Command to explain', example: 'npm test && git push' };
const PATH = { field: 'path', label: 'Path to explain', example: 'src/main.js' };
const CALLS = [
  { ...COMMAND, name: 'Run a command', tool: 'agent_execute_command' },
  { ...COMMAND, name: 'Run in a terminal', tool: 'terminal_exec' },
  { ...PATH, name: 'Read a file', tool: 'agent_read_file' },
  { ...PATH, name: 'Write a file', tool: 'agent_write_file', others: { content: '' } },
  { field: 'host', label: 'Host to explain', example: 'example.com:443', name: 'Connect to a host', tool: 'network_connect' },
] as const;

/** Those that `signalbox setup CLIENT --hooks` binds, for rules with `client`. */
const CLIENTS = ['claude', 'codex', 'gemini', 'opencode', 'copilot', 'cursor', 'vscode'];

const LEVELS = {
  contained: 'runs contained: your home folder stays closed, and each connection is judged.',
  sandboxed: 'runs sandboxed, with your keys and the network.',
  unsandboxed: 'runs with no sandbox.',
};

interface Part extends RulePlace {
  command: string;
  verdict: Verdict;
  reason: string;
  grant: number | null;
}

interface Explanation {
  verdict: Verdict;
  /** Before grants. */
  policy_verdict: Verdict;
  reason: string;
  /** Null if it is denied, or runs no program. */
  level: keyof typeof LEVELS | null;
  parts: Part[];
}

interface Token {
  name: string;
  agent: boolean;
}

interface MenuProps {
  label: string;
  value?: string;
  /** Each value with its text. */
  options: string[][];
  onChange: (value: string) => void;
}

function Menu({ label, value, options, onChange }: MenuProps) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([key, text = '']) => (
        <option value={key}>{visible(text)}</option>
      ))}
    </select>
  );
}

/** Each value is a caller's name, which has no blank, and then perhaps a client's. */
function useCallers(): string[][] {
  const { session, epoch } = useLive();
  const { value, reload } = useLoad(() => session.request<{ tokens: Token[] }>('GET', '/api/tokens'), [epoch]);
  usePoll(TOKEN_POLL_MS, reload);
  return [
    ['local', `as ${OWN_CLIENTS}`],
    ['operator', 'as you, or the chat'],
    ...CLIENTS.map((name) => [`local ${name}`, `as ${name}’s own tools`]),
    ...(value?.tokens ?? []).filter(({ agent }) => !agent).map(({ name }) => [name, `as the token ${name}`]),
  ];
}

function PartRow({ part, grants }: { part: Part; grants: Grant[] }) {
  const grant = grants.find(({ id }) => id === part.grant);
  return (
    <li>
      <VerdictSignal verdict={part.verdict} />
      <pre>
        <Escaped text={part.command} />
      </pre>
      {part.grant && (
        <span class="granted">
          Covered by grant {part.grant}
          {grant && <Escaped text={`: ${grant.covers}`} />}
        </span>
      )}
      <span class="muted">
        {!part.grant && <Escaped text={part.reason} />} {part.file && <Place {...part} />}
      </span>
    </li>
  );
}

function Result({ explanation, grants }: { explanation: Explanation; grants: Grant[] }) {
  const { verdict, policy_verdict, reason, level, parts } = explanation;
  const isGranted = verdict === 'allow' && policy_verdict === 'confirm';
  const headline = isGranted ? 'a grant covers what would ask' : reason;
  const isSaidBelow = verdict === 'allow' && level !== null && `it ${LEVELS[level]}`.startsWith(headline);
  return (
    <>
      <div class="row answer">
        <VerdictSignal verdict={verdict} />
        <div class="grow">
          <strong>
            <Escaped text={isSaidBelow ? 'it needs no approval' : headline} />
          </strong>
          {level && (
            <p class="muted">
              {verdict === 'confirm' ? 'If you allow it, it' : 'It'} {LEVELS[level]}
            </p>
          )}
        </div>
      </div>
      <ol class="plain lines parts" aria-label="Parts">
        {parts.slice(0, MAX_PARTS).map((part) => (
          <PartRow part={part} grants={grants} />
        ))}
      </ol>
    </>
  );
}

interface ExplainerProps {
  workspace?: string;
  grants?: Grant[];
  /** Changes with the workspace's team rules. */
  teamVersion: string;
  onWorkspace: (name: string) => void;
  onRules: (places: RulePlace[]) => void;
}

export function Explainer({ workspace, grants, teamVersion, onWorkspace, onRules }: ExplainerProps) {
  const { session, workspaces } = useLive();
  const [text, setText] = useState('');
  const [tool, setTool] = useState<string>();
  const call = CALLS.find((entry) => entry.tool === tool) ?? CALLS[0];
  const callers = useCallers();
  const [chosenCaller, setCaller] = useState('local');
  const caller = callers.some(([name]) => name === chosenCaller) ? chosenCaller : 'local';

  async function explain(signal: AbortSignal) {
    await pause(TYPING_PAUSE_MS, signal);
    const given = { [call.field]: text, ...('others' in call && call.others) };
    const [name, client] = caller.split(' ');
    const question = { tool: call.tool, arguments: given, workspace, caller: name, client };
    let answer: Explanation | undefined;
    try {
      if (text.trim()) answer = await session.request<Explanation>('POST', '/api/policy/explain', question, signal);
      return answer;
    } finally {
      if (!signal.aborted) onRules(answer?.parts ?? []);
    }
  }
  const inForce = [useChanges(100, 'policy', 'workspace'), grants, teamVersion];
  const { value, error } = useLoad(explain, [text, call, workspace, caller, ...inForce]);

  return (
    <section class="stack explainer">
      <h2>Try a call</h2>
      <div class="panel">
        <div class="row wrap question">
          <Menu label="Kind of call" value={call.tool} options={CALLS.map((entry) => [entry.tool, entry.name])} onChange={setTool} />
          <Menu label="As caller" value={caller} options={callers} onChange={setCaller} />
          {workspace !== undefined && (
            <Menu label="In workspace" value={workspace} options={workspaces.map(({ name }) => [name, `in ${name}`])} onChange={onWorkspace} />
          )}
          <textarea
            class="grow mono"
            rows={Math.min(text.split('\n').length, MAX_QUESTION_ROWS)}
            aria-label={call.label}
            placeholder={call.example}
            spellcheck={false}
            autocomplete="off"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </div>
        <div aria-live="polite">
          {value && !error ? (
            <Result explanation={value} grants={grants ?? []} />
          ) : (
            <p class="answer muted">Nothing runs. You see the verdict that a real call would get, with its grants.</p>
          )}
        </div>
      </div>
      <Problem text={error} />
    </section>
  );
}
