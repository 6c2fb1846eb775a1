// Guards a control against a click or key that was meant for whatever was there before it.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

export const SETTLE_MS = 600;
const WATCH_MS = 100;

export interface Stable {
  /** For drawing. To decide, use check(), which looks afresh. */
  stable: boolean;
  check(): boolean;
  reset(): void;
}

/** Whether the start of the element is on the screen, with nothing on top of it. */
export function isVisible(element: HTMLElement | null): boolean {
  if (!element || document.hidden) return false;
  const { x, y, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + height / 2, y + height / 2));
}

function positionOf(element: HTMLElement | null): string {
  if (!element || !isVisible(element)) return '';
  const { x, y } = element.getBoundingClientRect();
  return `${Math.round(x)} ${Math.round(y)}`;
}

/** An element is stable once it has been shown in one place, and `key` the same, for a moment. */
export function useStable(element: RefObject<HTMLElement | null>, key: unknown): Stable {
  const [stable, setStable] = useState(false);
  const seen = useRef({ position: '', since: 0 });

  function reset() {
    seen.current.since = performance.now();
    setStable(false);
  }

  function check() {
    const position = positionOf(element.current);
    if (position === '' || position !== seen.current.position) seen.current = { position, since: performance.now() };
    const settled = performance.now() - seen.current.since >= SETTLE_MS;
    setStable(settled);
    return settled;
  }

  // No event reports that an element has moved.
  useLayoutEffect(() => {
    reset();
    check();
    const timer = setInterval(check, WATCH_MS);
    window.addEventListener('focus', reset);
    return () => {
      clearInterval(timer);
      window.removeEventListener('focus', reset);
    };
  }, [key]);

  return { stable, check, reset };
}
