// The field for a denial's reason.
import type { RefObject } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

/** The approval whose field left the page while it was being typed in. */
let lostFrom: string | undefined;
const watchers = new Set<(isLost: boolean) => void>();

function setLost(id?: string) {
  lostFrom = id;
  for (const watcher of watchers) watcher(id !== undefined);
}

/** The rest of the sentence may still come, however slowly, so no card takes letters until the person moves on. */
function loseField(id: string) {
  const waiting = new AbortController();
  const options = { capture: true, signal: waiting.signal };
  const moveOn = () => {
    waiting.abort();
    setLost(undefined);
  };
  document.addEventListener('pointerdown', moveOn, options);
  document.addEventListener('focusin', moveOn, options);
  document.addEventListener('keydown', ({ key }) => key === 'Escape' && moveOn(), options);
  setLost(id);
}

export function useLostField(): boolean {
  const [isLost, setIsLost] = useState(lostFrom !== undefined);
  useLayoutEffect(() => {
    setIsLost(lostFrom !== undefined);
    watchers.add(setIsLost);
    return () => void watchers.delete(setIsLost);
  }, []);
  return isLost;
}

interface ReasonFieldProps {
  field: RefObject<HTMLInputElement | null>;
  /** The approval's. */
  id: string;
  text: string;
  /** Whether the person has answered, and so expects the field to go. */
  sent: RefObject<boolean>;
  onInput: (text: string) => void;
  onSubmit: () => void;
  onCancel: () => void;
}

export function ReasonField({ field, id, text, sent, onInput, onSubmit, onCancel }: ReasonFieldProps) {
  useLayoutEffect(() => {
    const input = field.current;
    if (lostFrom === id) input?.focus();
    return () => {
      if (document.activeElement === input && !sent.current) loseField(id);
    };
  }, []);

  function onKeyDown({ key, isComposing }: KeyboardEvent) {
    if (key === 'Enter' && !isComposing) onSubmit();
    if (key === 'Escape' && !isComposing) onCancel();
  }

  return (
    <div class="row wrap reason">
      <input
        class="grow"
        ref={field}
        aria-label="Reason for the denial"
        placeholder="Tell the agent why, or what to do instead"
        autocomplete="off"
        enterkeyhint="send"
        value={text}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <span class="muted">
        <kbd>Enter</kbd> denies, <kbd>Esc</kbd> goes back
      </span>
    </div>
  );
}
