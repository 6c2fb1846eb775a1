// The card on which a held call is answered.
import type { ComponentChildren, RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural, stopwatch, visible } from './format';
import { furtherArguments, SECRETS_NOTE, splitCovers, type AlwaysChoice, type Approval } from './held';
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

interface CoverageProps {
  approval: Approval;
  chosen?: AlwaysChoice;
  onPrefix: (prefix: string) => void;
}

function Coverage({ approval: { always = [], caller, parts, secret_file }, chosen, onPrefix }: CoverageProps) {
  if (secret_file && parts.length === 0) return null;
  if (always.length === 0) return <p class="always muted">This call cannot be remembered: it asks every time.</p>;
  return (
    <div class="always row wrap muted">
      <p class="grow" style={{ flexBasis: '240px' }}>
        “Always” covers{' '}
        {chosen?.covers.map(splitCovers).map(({ what, extent }, index) => (
          <>
            {index > 0 && '; '}
            <code>
              <Escaped text={what} />
            </code>
            {index === 0 && ` for ${caller}`}
            {extent && <Escaped text={`, ${extent}`} />}
          </>
        )) ?? 'nothing until you choose a prefix'}
        {chosen && chosen.more > 0 && `; and ${chosen.more} more`}.
        {chosen && !chosen.whole && ' The rest will ask again.'}
      </p>
      {always.some(({ prefix }) => prefix) && (
        <select
          aria-label="What “always” covers"
          value={chosen?.prefix ?? ''}
          onChange={(event) => onPrefix(event.currentTarget.value)}
        >
          <option value="">{always[0]?.prefix ? 'Choose a prefix' : 'Exactly this'}</option>
          {always.map(({ prefix }) => prefix && <option value={prefix}>Any {visible(prefix)} …</option>)}
        </select>
      )}
    </div>
  );
}

function focusedCard(): Element | undefined {
  return document.activeElement?.closest('.approval') ?? undefined;
}

/** Which card has the focus. A card may also lose it by leaving the page, which draws the others again. */
function useFocusedCard(): Element | undefined {
  const [focused, setFocused] = useState(focusedCard);
  const update = () => setFocused(focusedCard());
  useDocumentEvent('focusin', update);
  useDocumentEvent('focusout', () => setTimeout(update));
  useLayoutEffect(update);
  return focused;
}

function TimeLeft({ until }: { until: string }) {
  return <span class="muted figure">{stopwatch(Date.parse(until) - useNow())} left</span>;
}

interface ApprovalCardProps {
  approval: Approval;
  transport: Transport;
  /** Whether Y, A and N answer it while no card has the focus. At most one card of a page should. */
  takesKeys: boolean;
  onAnswered?: () => void;
}

/** Give it the approval's id as its key, so that each new card must become stable by itself. */
export function ApprovalCard({ approval, transport, takesKeys, onAnswered }: ApprovalCardProps) {
  const card = useRef<HTMLElement>(null);
  const buttons = useRef<HTMLDivElement>(null);
  const { stable, check, reset } = useStable(buttons, takesKeys);
  const [prefix, setPrefix] = useState('');
  const chosen = approval.always?.find((choice) => (choice.prefix ?? '') === prefix);
  const offered = CHOICES.filter(({ decision }) => decision !== 'always' || approval.always?.length);
  const focused = useFocusedCard();
  const hasKeys = focused ? focused === card.current : takesKeys;
  const [answered, setAnswered] = useState(false);
  const action = useAction();
  const unseen = useUnseen(card, approval);
  /** Where Alt+A took the keyboard from. It goes back there after the answer, or with Escape. */
  const cameFrom = useRef<Element | null>(null);
  const further = approval.parts.map((part) => part.reason).filter((reason) => !approval.reason.startsWith(`${reason}; and `));
  const reasons = new Set([approval.reason, ...further]);

  // A key that was meant for the card that had the focus must not answer this one.
  useLayoutEffect(() => {
    if (focused && focused !== card.current) return () => void (focusedCard() ?? reset());
  }, [focused]);

  function giveFocusBack() {
    const isOurs = card.current?.contains(document.activeElement) || document.activeElement === document.body;
    if (isOurs && cameFrom.current instanceof HTMLElement) cameFrom.current.focus();
  }
  // If the card goes by itself, a letter that was meant for it must not land in a shell.
  const answeredHere = useRef(false);
  useLayoutEffect(() => () => void (answeredHere.current && giveFocusBack()), []);

  async function answer(decision: string) {
    if (!check() || action.busy || answered || (decision === 'always' && !chosen)) return;
    answeredHere.current = true;
    const body = { decision, ...(decision === 'always' && prefix && { prefix }) };
    if (!(await action.run(() => transport.request('POST', `/api/approvals/${approval.id}`, body)))) return;
    setAnswered(true);
    onAnswered?.();
  }

  useDocumentEvent('keydown', (event) => {
    if (!hasKeys || event.ctrlKey || event.metaKey) return;
    const inMenu = event.target instanceof HTMLSelectElement && focused !== undefined;
    if (event.altKey) {
      if (event.code !== 'KeyA') return;
      event.preventDefault();
      event.stopPropagation();
      if (!card.current?.contains(document.activeElement)) cameFrom.current = document.activeElement;
      card.current?.focus();
    } else if (event.key === 'Escape' && event.target === card.current) {
      giveFocusBack();
    } else if (/^\S$/u.test(event.key) && (inMenu || !isTyping(event))) {
      // In the menu a letter would choose the next entry that starts with it.
      if (inMenu) event.preventDefault();
      const choice = offered.find(({ key }) => key === event.key.toLowerCase());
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
      class={hasKeys ? 'approval' : 'approval keyless'}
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
      {approval.host && (
        <p class="connection">
          A connection to{' '}
          <strong class="mono">
            <Escaped text={approval.host} />
          </strong>
          , by this command:
        </p>
      )}
      {approval.preview ? (
        <Diff text={approval.preview} />
      ) : (
        approval.command !== approval.tool && <MarkedCommand {...approval} />
      )}
      <Fields of={otherArguments(approval)} />
      {unseen && <p class="callout amber">Scroll to read it all: {unseen}.</p>}
      {!approval.sandbox && (
        <p class="callout red">This runs outside the sandbox. With no sandbox, it can read the operator’s token.</p>
      )}
      {approval.sandbox && approval.level_note && (
        <p class={approval.contained ? 'callout green' : 'callout amber'}>{approval.level_note}</p>
      )}
      {approval.abridged && <p class="callout amber">The call is too large to show whole.</p>}
      <p>
        <span class="muted">Why: </span>
        <Escaped text={[...reasons].slice(0, MAX_PARTS_NAMED).join('; ')} />
      </p>
      <div class="row wrap answers" ref={buttons}>
        {offered.map(({ decision, label, key, style }) => (
          <button
            type="button"
            class={`button ${style}`}
            aria-disabled={!stable || action.busy || answered || (decision === 'always' && !chosen)}
            aria-keyshortcuts={hasKeys ? key : undefined}
            onClick={() => answer(decision)}
          >
            {label}
            <kbd aria-hidden="true">{key.toUpperCase()}</kbd>
          </button>
        ))}
        {takesKeys && (
          <span class="key-hint muted">
            <kbd>Alt A</kbd> to focus
          </span>
        )}
      </div>
      <Problem text={action.error} />
      {approval.secret_file && <p class="always muted">{SECRETS_NOTE}</p>}
      <Coverage approval={approval} chosen={chosen} onPrefix={setPrefix} />
    </article>
  );
}
