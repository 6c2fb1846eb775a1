// The card on which a held call is answered.
import type { ComponentChildren, RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { AlwaysOptions } from './always';
import { alwaysAnswer, alwaysChoices, denial, reasonProblem, type Answer } from './answers';
import { useAnswerDraft } from './answer_draft';
import { plural, stopwatch } from './format';
import { askerOf, furtherArguments, reasonsOf, SECRETS_NOTE, type Approval } from './held';
import { isTyping, useAction, useDocumentEvent, useNow } from './hooks';
import { ReasonField, useLostField } from './reason';
import { isVisible, SETTLE_MS, useStable } from './stable';
import { Diff, Escaped, Fields, Problem, Signal, without } from './text';
import type { Transport } from './transport';

const DENY = { name: 'deny', label: 'Deny', key: 'n', style: 'danger' } as const;
const BUTTONS = [
  { name: 'once', label: 'Allow once', key: 'y', style: 'primary' },
  { name: 'always', label: 'Allow always', key: 'a', style: '' },
  DENY,
] as const;
const REASON_KEY = 'r';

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
  const shown = approval.preview?.includes('\n@@') ? ['path', 'content', 'old_text', 'new_text'] : [];
  return {
    ...without(furtherArguments(approval), shown),
    ...(approval.cwd && approval.cwd !== approval.root && { 'runs in': approval.cwd }),
  };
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

/** Who asks for what, and why. */
function Question({ approval, unseen }: { approval: Approval; unseen: string }) {
  return (
    <>
      <header class="row">
        <Signal tone="amber">Asks</Signal>
        <span class="asker">
          <strong>{askerOf(approval)}</strong> <span class="muted">in</span>{' '}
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
          , {approval.runs_in_client ? 'to fetch' : 'by this command'}:
        </p>
      )}
      {approval.preview ? (
        <Diff text={approval.preview} />
      ) : (
        approval.command !== approval.tool && <MarkedCommand {...approval} />
      )}
      <Fields of={otherArguments(approval)} />
      {unseen && <p class="callout amber">Scroll to read it all: {unseen}.</p>}
      <p>
        <span class="muted">Why: </span>
        <Escaped text={reasonsOf(approval).join('; ')} />
      </p>
      {!approval.sandbox && (
        <p class="callout red">This runs outside the sandbox. With no sandbox, it can read the operator’s token.</p>
      )}
      {approval.sandbox && approval.level_note && (
        <p class={approval.contained ? 'muted' : 'callout amber'}>{approval.level_note}</p>
      )}
      {approval.abridged && <p class="callout amber">The call is too large to show whole.</p>}
    </>
  );
}

interface ButtonProps {
  hasLetters: boolean;
  onClick: () => void;
}

function AnswerButton(props: ButtonProps & { label: string; letter: string; style: string; disabled: boolean }) {
  return (
    <button
      type="button"
      class={`button ${props.style}`}
      aria-disabled={props.disabled}
      aria-keyshortcuts={props.hasLetters ? props.letter : undefined}
      onClick={props.onClick}
    >
      {props.label}
      <kbd aria-hidden="true">{props.letter.toUpperCase()}</kbd>
    </button>
  );
}

function ReasonButton({ isOpen, hasLetters, onClick }: ButtonProps & { isOpen: boolean }) {
  return (
    <button
      type="button"
      class="button quiet"
      title="Deny it, and tell the agent why"
      aria-expanded={isOpen}
      aria-keyshortcuts={hasLetters ? REASON_KEY : undefined}
      onClick={onClick}
    >
      with a reason…
      <kbd aria-hidden="true">{REASON_KEY.toUpperCase()}</kbd>
    </button>
  );
}

function KeyHint() {
  return (
    <span class="key-hint muted">
      <kbd>Alt A</kbd> to focus
    </span>
  );
}

interface ApprovalCardProps {
  approval: Approval;
  transport: Transport;
  /** Whether its letters answer it while no card has the focus. At most one card of a page should. */
  takesKeys: boolean;
  onAnswered?: () => void;
}

/** Alt+A brings the keyboard to the card. Escape, or leaving the page once `answered`, gives it back. */
function useBorrowedFocus(card: RefObject<HTMLElement | null>, hasKeys: boolean, answered: RefObject<boolean>) {
  const cameFrom = useRef<Element | null>(null);
  function giveBack() {
    const isOurs = card.current?.contains(document.activeElement) || document.activeElement === document.body;
    if (isOurs && cameFrom.current instanceof HTMLElement) cameFrom.current.focus();
  }
  // If the card goes by itself, a letter that was meant for it must not land in a shell.
  useLayoutEffect(() => () => void (answered.current && giveBack()), []);

  useDocumentEvent('keydown', (event) => {
    if (!hasKeys || event.ctrlKey || event.metaKey) return;
    if (event.altKey && event.code === 'KeyA') {
      event.preventDefault();
      event.stopPropagation();
      if (!card.current?.contains(document.activeElement)) cameFrom.current = document.activeElement;
      card.current?.focus();
    } else if (event.key === 'Escape' && event.target === card.current) {
      giveBack();
    }
  });
}

/** Passes on what is typed outside a field, or in a card's menus. `isAlone` is false in the midst of other letters. */
function useLetters(listens: boolean, onLetter: (letter: string, isAlone: boolean, event: KeyboardEvent) => void) {
  const lastAt = useRef(-Infinity);
  useDocumentEvent('keydown', (event) => {
    if (!listens || event.ctrlKey || event.metaKey || event.altKey) return;
    const inMenu = event.target instanceof Element && event.target.matches('.approval .always :is(select, input)');
    const isLetter = /^\S$/u.test(event.key) && (inMenu || !isTyping(event));
    if (!isLetter && !(event.key === ' ' && event.target === document.body)) return;
    // In a menu a letter would choose the next entry that starts with it.
    if (inMenu) event.preventDefault();
    onLetter(event.key.toLowerCase(), !event.repeat && event.timeStamp - lastAt.current >= SETTLE_MS, event);
    lastAt.current = event.timeStamp;
  });
}

/** Sends one answer. `answeredHere` is set at once, since the card may go before the reply comes. */
function useSending(transport: Transport, id: string, onAnswered?: () => void) {
  const [answered, setAnswered] = useState(false);
  const answeredHere = useRef(false);
  const { busy, error, run } = useAction();
  async function send(answer?: Answer) {
    if (!answer || answeredHere.current) return;
    answeredHere.current = true;
    if (await run(() => transport.request('POST', `/api/approvals/${id}`, answer))) {
      setAnswered(true);
      onAnswered?.();
    } else {
      answeredHere.current = false;
    }
  }
  return { send, isSent: busy || answered, answeredHere, error };
}

/** Give it the approval's id as its key, so that each new card must become stable by itself. */
export function ApprovalCard({ approval, transport, takesKeys, onAnswered }: ApprovalCardProps) {
  const card = useRef<HTMLElement>(null);
  const buttons = useRef<HTMLDivElement>(null);
  const reasonField = useRef<HTMLInputElement>(null);
  const { stable, check, reset } = useStable(buttons, takesKeys);
  const [draft, change] = useAnswerDraft(approval.id);
  const choices = alwaysChoices(approval);
  const chosen = choices.find(({ key }) => key === draft.choice);
  const offered = BUTTONS.filter(({ name }) => name !== 'always' || choices.length > 0);
  const focused = useFocusedCard();
  const hasKeys = focused ? focused === card.current : takesKeys;
  const hasLetters = !useLostField() && hasKeys && draft.reason === undefined;
  const { send, isSent, answeredHere, error } = useSending(transport, approval.id, onAnswered);
  const unseen = useUnseen(card, approval);
  const answers: Record<Answer['decision'], Answer | undefined> = {
    once: { decision: 'once' },
    always: chosen && alwaysAnswer(chosen, draft),
    deny: reasonProblem(draft.reason) ? undefined : denial(draft.reason),
  };

  // A key that was meant for the card that had the focus must not answer this one.
  useLayoutEffect(() => {
    if (focused && focused !== card.current) return () => void (focusedCard() ?? reset());
  }, [focused]);
  useBorrowedFocus(card, hasKeys, answeredHere);

  function toggleReason() {
    change({ reason: draft.reason === undefined ? '' : undefined });
    card.current?.focus();
    reset();
  }
  useLayoutEffect(() => {
    if (document.activeElement === card.current) reasonField.current?.focus();
  }, [draft.reason === undefined]);

  useLetters(hasLetters, (letter, isAlone, event) => {
    const button = offered.find(({ key }) => key === letter);
    if (letter === REASON_KEY && isAlone) {
      event.preventDefault();
      toggleReason();
    } else if (button && !isVisible(buttons.current)) buttons.current?.scrollIntoView({ block: 'nearest' });
    else if (button && isAlone && check()) void send(answers[button.name]);
    // A letter in the midst of others is typing that has lost its field, not an answer.
    reset();
  });

  const buttonFor = ({ name, label, key, style }: (typeof BUTTONS)[number]) => (
    <AnswerButton
      {...{ label, style, hasLetters }}
      letter={key}
      disabled={!stable || isSent || !answers[name]}
      onClick={() => check() && send(answers[name])}
    />
  );

  return (
    <article
      class={hasLetters ? 'approval' : 'approval keyless'}
      ref={card}
      tabIndex={-1}
      aria-label={`Approval for ${approval.tool} in ${approval.workspace}`}
    >
      <Question approval={approval} unseen={unseen} />
      <div class="row wrap answers" ref={buttons}>
        {offered.filter(({ name }) => name !== 'deny').map(buttonFor)}
        <div class="row denying">
          {buttonFor(DENY)}
          <ReasonButton isOpen={draft.reason !== undefined} hasLetters={hasLetters} onClick={toggleReason} />
        </div>
        {takesKeys && draft.reason === undefined && <KeyHint />}
      </div>
      {draft.reason !== undefined && (
        <ReasonField
          field={reasonField}
          id={approval.id}
          text={draft.reason}
          sent={answeredHere}
          onInput={(reason) => change({ reason })}
          onSubmit={() => send(answers.deny)}
          onCancel={toggleReason}
        />
      )}
      <Problem text={reasonProblem(draft.reason) ?? error} />
      {approval.secret_file && <p class="always muted">{SECRETS_NOTE}</p>}
      <AlwaysOptions {...{ approval, choices, chosen, draft, change }} />
    </article>
  );
}
