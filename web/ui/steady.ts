// Guards a control against a click or key that was meant for whatever was there before it.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const SETTLE_MS = 600;
const WATCH_MS = 100;

export interface Steady {
  /** For drawing. To decide, use check(), which looks afresh. */
  steady: boolean;
  check(): boolean;
  disturb(): void;
}

/** Whether the start of the element is on the screen, with nothing on top of it. */
export function isInSight(element: HTMLElement | null): boolean {
  if (!element || document.hidden) return false;
  const { x, y, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + height / 2, y + height / 2));
}

function placeOf(element: HTMLElement | null): string {
  if (!element || !isInSight(element)) return '';
  const { x, y } = element.getBoundingClientRect();
  return `${Math.round(x)} ${Math.round(y)}`;
}

/** An element is steady once it has been shown in one place, and `role` the same, for a moment. */
export function useSteady(element: RefObject<HTMLElement | null>, role: unknown): Steady {
  const [steady, setSteady] = useState(false);
  const seen = useRef({ place: '', since: 0 });

  function disturb() {
    seen.current.since = performance.now();
    setSteady(false);
  }

  function check() {
    const place = placeOf(element.current);
    if (place === '' || place !== seen.current.place) seen.current = { place, since: performance.now() };
    const settled = performance.now() - seen.current.since >= SETTLE_MS;
    setSteady(settled);
    return settled;
  }

  // No event reports that an element has moved.
  useLayoutEffect(() => {
    disturb();
    check();
    const timer = setInterval(check, WATCH_MS);
    window.addEventListener('focus', disturb);
    return () => {
      clearInterval(timer);
      window.removeEventListener('focus', disturb);
    };
  }, [role]);

  return { steady, check, disturb };
}
