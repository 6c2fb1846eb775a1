// The card on which a held call is answered.
import type { ComponentChildren, RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural, stopwatch } from './format';
import { furtherArguments, type Approval, type AskingPart } from './held';
import { isTyping, useAction, useDocumentEvent, useNow } from './hooks';
import { isVisible, useStable } from './stable';
import { Diff, Escaped, Fields, Problem, Signal, without } from './text';
import type { Transport } from './transport';

const CHOICES = [
  { decision: 'once', label: 'Allow once', key: 'y', style: 'primary' },
  { decision: 'always', label: 'Allow always', key: 'a', style: '' },
  { decision: 'deny', label: 'Deny', key: 'n', style: 'danger' },
];
const USUAL_IN_A_WRITE = { encoding: 'utf-8', append: false, create_dirs: true, replace_all: false };
const SHELL_WORD = /(?:'[^']*'|\\.|[^ '\\])+/gs;
const MAX_PREFIX_WORDS = 4;
const MAX_PARTS_NAMED = 4;

function MarkedCommand({ command, parts }: Approval) {
  const bytes = new TextEncoder().encode(command);
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  const slice = (start: number, end?: number) => <Escaped text={decoder.decode(bytes.subarray(start, end))} />;
  const pieces: ComponentChildren[] = [];
  let at = 0;
  for (const { start, end } of parts.toSorted((a, b) => a.start - b.start)) {
    if (end <= at) continue;
    pieces.push(slice(at, Math.max(at, start)), <mark>{slice(Math.max(at, start), end)}</mark>);
    at = end;
  }

  // Padding a command with blank lines must not hide the part that asks.
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.scrollTop = (box.current.querySelector('mark')?.offsetTop ?? 0) - box.current.clientHeight / 3;
  }, []);

  return (
    <pre class="command well scrolls" ref={box} tabIndex={0}>
      {pieces}
      {slice(at)}
    </pre>
  );
}

function sizeOf(text: string): string {
  return `${plural(text.length, 'character')} in ${plural(text.replace(/\n$/, '').split('\n').length, 'line')}`;
}

/** Scroll bars may be invisible, so the card says when a box holds more than it shows. */
function useUnseen(card: RefObject<HTMLElement | null>, approval: Approval): string {
  const [unseen, setUnseen] = useState('');
  useLayoutEffect(() => {
    const overflows = (selector: string) => {
      const box = card.current?.querySelector(selector);
      return box && box.scrollHeight > box.clientHeight + 1;
    };
    const observer = new ResizeObserver(() => {
      const findings = [
        overflows('.command') && `the command has ${sizeOf(approval.command)}`,
        overflows('.diff') && `the diff has ${sizeOf(approval.preview ?? '')}`,
        overflows('.fields') && 'the arguments go on',
      ];
      setUnseen(findings.filter(Boolean).join(', and '));
    });
    if (card.current) observer.observe(card.current);
    return () => observer.disconnect();
  }, []);
  return unseen;
}

/** The arguments that the command or the diff does not already show. */
function otherArguments(approval: Approval) {
  const shown: string[] = [];
  if (approval.preview?.includes('\n@@')) {
    shown.push('path', 'content', 'old_text', 'new_text');
    for (const [name, usual] of Object.entries(USUAL_IN_A_WRITE))
      if (approval.arguments[name] === usual) shown.push(name);
  }
  return {
    ...without(furtherArguments(approval), shown),
    ...(approval.cwd && approval.cwd !== approval.root && { 'runs in': approval.cwd }),
  };
}

function prefixesOf(part: AskingPart): string[] {
  const words = part.words?.match(SHELL_WORD)?.slice(0, MAX_PREFIX_WORDS) ?? [];
  return words.map((_, index) => words.slice(0, index + 1).join(' ')).reverse();
}

interface CoverageProps {
  approval: Approval;
  prefix: string;
  onPrefix: (prefix: string) => void;
}

function Coverage({ approval, prefix, onPrefix }: CoverageProps) {
  const prefixes = [...new Set(approval.parts.slice(0, MAX_PARTS_NAMED).flatMap(prefixesOf))];
  const widened = (part: AskingPart) => prefix !== '' && `${part.words} `.startsWith(`${prefix} `);
  const exact = approval.parts.filter((part) => part.can_remember && !widened(part));
  const covered = [...(prefix ? [`${prefix} …`] : []), ...exact.map((part) => part.command)];
  const unnamed = covered.length - MAX_PARTS_NAMED;

  if (!approval.sandbox || covered.length + prefixes.length === 0) {
    return <p class="always muted">This call cannot be remembered: it asks every time.</p>;
  }
  return (
    <div class="always row wrap muted">
      <p class="grow" style={{ flexBasis: '240px' }}>
        “Always” covers{' '}
        {covered.slice(0, MAX_PARTS_NAMED).map((text, index) => (
          <>
            {index > 0 && ', '}
            <code>
              <Escaped text={text.length > 120 ? `${text.slice(0, 120)}[…]` : text} />
            </code>
          </>
        ))}
        {covered.length === 0 && 'nothing'}
        {unnamed > 0 && ` and ${unnamed} more`} for {approval.caller} in this folder.
        {approval.parts.some((part) => !part.can_remember && !widened(part)) && ' The rest will ask again.'}
      </p>
      {prefixes.length > 0 && (
        <select
          aria-label="What “always” covers"
          value={prefix}
          onChange={(event) => onPrefix(event.currentTarget.value)}
        >
          <option value="">Exactly this</option>
          {prefixes.map((words) => (
            <option value={words}>Any {words.slice(0, 40)} …</option>
          ))}
        </select>
      )}
    </div>
  );
}

function TimeLeft({ until }: { until: string }) {
  return <span class="muted figure">{stopwatch(Date.parse(until) - useNow())} left</span>;
}

interface ApprovalCardProps {
  approval: Approval;
  transport: Transport;
  /** Whether Y, A and N answer it. At most one card of a page should take them. */
  takesKeys: boolean;
  onAnswered?: () => void;
}

/** Give it the approval's id as its key, so that each new card must become stable by itself. */
export function ApprovalCard({ approval, transport, takesKeys, onAnswered }: ApprovalCardProps) {
  const card = useRef<HTMLElement>(null);
  const buttons = useRef<HTMLDivElement>(null);
  const { stable, check, reset } = useStable(buttons, takesKeys);
  const [prefix, setPrefix] = useState('');
  const [answered, setAnswered] = useState(false);
  const action = useAction();
  const unseen = useUnseen(card, approval);
  /** Where Alt+A took the keyboard from. It goes back there after the answer, or with Escape. */
  const cameFrom = useRef<Element | null>(null);
  const reasons = new Set([approval.reason, ...approval.parts.map((part) => part.reason)]);

  function giveFocusBack() {
    const isOurs = card.current?.contains(document.activeElement) || document.activeElement === document.body;
    if (isOurs && cameFrom.current instanceof HTMLElement) cameFrom.current.focus();
  }
  // If the card goes by itself, a letter that was meant for it must not land in a shell.
  const answeredHere = useRef(false);
  useLayoutEffect(() => () => void (answeredHere.current && giveFocusBack()), []);

  async function answer(decision: string) {
    if (!check() || action.busy || answered) return;
    answeredHere.current = true;
    const body = { decision, ...(decision === 'always' && prefix && { prefix }) };
    if (!(await action.run(() => transport.request('POST', `/api/approvals/${approval.id}`, body)))) return;
    setAnswered(true);
    onAnswered?.();
  }

  useDocumentEvent('keydown', (event) => {
    if (!takesKeys || event.ctrlKey || event.metaKey) return;
    if (event.altKey) {
      if (event.code !== 'KeyA') return;
      event.preventDefault();
      event.stopPropagation();
      if (!card.current?.contains(document.activeElement)) cameFrom.current = document.activeElement;
      card.current?.focus();
    } else if (event.key === 'Escape' && event.target === card.current) {
      giveFocusBack();
    } else if (/^\S$/u.test(event.key) && !isTyping(event)) {
      const choice = CHOICES.find(({ key }) => key === event.key.toLowerCase());
      if (choice && !isVisible(buttons.current)) buttons.current?.scrollIntoView({ block: 'nearest' });
      else if (choice && !event.repeat) void answer(choice.decision);
      // A letter in the midst of others is typing that has lost its field, not an answer.
      reset();
    } else if (event.key === ' ' && event.target === document.body) {
      reset();
    }
  });

  return (
    <article
      class="approval"
      ref={card}
      tabIndex={-1}
      aria-label={`Approval for ${approval.tool} in ${approval.workspace}`}
    >
      <header class="row">
        <Signal tone="amber">Asks</Signal>
        <span class="asker">
          <strong>{approval.caller}</strong> <span class="muted">in</span>{' '}
          <strong title={approval.root ?? undefined}>
            <Escaped text={approval.workspace} />
          </strong>
        </span>
        <span class="tool-name muted mono">
          <Escaped text={approval.tool} />
        </span>
        <TimeLeft until={approval.expires_at} />
      </header>
      {approval.preview ? (
        <Diff text={approval.preview} />
      ) : (
        approval.command !== approval.tool && <MarkedCommand {...approval} />
      )}
      <Fields of={otherArguments(approval)} />
      {unseen && <p class="callout amber">Scroll to read it all: {unseen}.</p>}
      {!approval.sandbox && <p class="callout red">This runs outside the sandbox.</p>}
      {approval.abridged && <p class="callout amber">The call is too large to show whole.</p>}
      <p>
        <span class="muted">Why: </span>
        <Escaped text={[...reasons].slice(0, MAX_PARTS_NAMED).join('; ')} />
      </p>
      <div class="row wrap answers" ref={buttons}>
        {CHOICES.map(({ decision, label, key, style }) => (
          <button
            type="button"
            class={`button ${style}`}
            aria-disabled={!stable || action.busy || answered}
            aria-keyshortcuts={takesKeys ? key : undefined}
            onClick={() => answer(decision)}
          >
            {label}
            {takesKeys && <kbd aria-hidden="true">{key.toUpperCase()}</kbd>}
          </button>
        ))}
        {takesKeys && (
          <span class="key-hint muted">
            <kbd>Alt A</kbd> to focus
          </span>
        )}
      </div>
      <Problem text={action.error} />
      <Coverage approval={approval} prefix={prefix} onPrefix={setPrefix} />
    </article>
  );
}
