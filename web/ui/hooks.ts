import { useCallback, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from './format';

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', finish);
  });
}

/** The time, renewed each second while `ticking`. */
export function useNow(ticking = true): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(() => setTick((tick) => tick + 1), 1000);
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now();
}

export function useDocumentEvent<Type extends keyof DocumentEventMap>(
  type: Type,
  listener: (event: DocumentEventMap[Type]) => void,
) {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const forward = (event: DocumentEventMap[Type]) => latest.current(event);
    document.addEventListener(type, forward, true);
    return () => document.removeEventListener(type, forward, true);
  }, [type]);
}

export function isTyping(event: KeyboardEvent): boolean {
  return event.target instanceof Element && event.target.matches('input, textarea, select');
}

export interface Loaded<Value> {
  value?: Value;
  error?: string;
  reload(): void;
}

/** Loads again whenever `inputs` change, and keeps the last value meanwhile. */
export function useLoad<Value>(
  load: (signal: AbortSignal) => Promise<Value> | undefined,
  inputs: unknown[],
): Loaded<Value> {
  const [state, setState] = useState<{ value?: Value; error?: string }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    load(signal)?.then(
      (value) => signal.aborted || setState({ value }),
      (error) => signal.aborted || setState(({ value }) => ({ value, error: messageOf(error) })),
    );
    return () => controller.abort();
  }, [...inputs, round]);
  return { ...state, reload: useCallback(() => setRound((last) => last + 1), []) };
}

export interface Action {
  busy: boolean;
  error?: string;
  /** Resolves to whether the work succeeded. */
  run(work: () => Promise<unknown>): Promise<boolean>;
}

/** For what a button does: whether it is under way, and why it last failed, until `inputs` change. */
export function useAction(...inputs: unknown[]): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  useLayoutEffect(() => setState((last) => (last.error ? { busy: last.busy } : last)), inputs);
  const run = useCallback(async (work: () => Promise<unknown>) => {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
      return true;
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
      return false;
    }
  }, []);
  return { ...state, run };
}
