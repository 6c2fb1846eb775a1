// The hub's state, kept current from its events.
//
// A browser opens at most six connections to one origin, for all tabs together. So only the tab
// that holds a lock follows the hub's events, and it passes them on to the others.
import { createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Approval } from '../ui/held';
import { pause, useDocumentEvent } from '../ui/hooks';
import { HubError } from '../ui/transport';
import type { Session } from './session';
import type { HubEvent, Workspace } from './types';

const CHANNEL = 'signalbox.events';
const RETRY_MS = { first: 250, longest: 2000 };

type Message = HubEvent | { type: 'connected' } | { type: 'away'; unverified: boolean };

export interface LiveState {
  link: 'connecting' | 'connected' | 'away' | 'unverified';
  /** Grows with each connection, after which anything loaded may be out of date. */
  epoch: number;
  approvals: Approval[];
  workspaces: Workspace[];
}

function isUnverified(error: unknown): boolean {
  return error instanceof HubError && error.code === 'unverified';
}

export class Live {
  state: LiveState = { link: 'connecting', epoch: 0, approvals: [], workspaces: [] };
  readonly onChange = new Set<() => void>();
  readonly onEvent = new Set<(event: HubEvent) => void>();
  #channel = new BroadcastChannel(CHANNEL);
  #stop = new AbortController();
  /** The events that came while a snapshot was on its way; they are applied again on top of it. */
  #sinceSnapshot?: HubEvent[];

  constructor(readonly session: Session) {
    this.#channel.onmessage = ({ data }) => this.#receive(data);
    void this.#stayConnected();
    void this.#catchUp();
  }

  close() {
    this.#stop.abort();
    this.#channel.close();
  }

  async #stayConnected() {
    const { signal } = this.#stop;
    for (let delay = RETRY_MS.first; !signal.aborted; await pause(delay, signal)) {
      const wasConnected = await navigator.locks.request(CHANNEL, { signal }, () => this.#lead()).catch(() => false);
      delay = wasConnected ? RETRY_MS.first : Math.min(delay * 2, RETRY_MS.longest);
    }
  }

  /** Follows the events for all tabs until the stream ends. Gives whether it ever began. */
  async #lead(): Promise<boolean> {
    const { signal } = this.#stop;
    let connected = false;
    const share = (message: Message) => {
      if (signal.aborted) return;
      connected ||= message.type === 'connected';
      this.#receive(message);
      this.#channel.postMessage(message);
    };
    const following = this.session.follow(
      '/api/events',
      (event) => share(event as HubEvent),
      signal,
      () => share({ type: 'connected' }),
    );
    share({ type: 'away', unverified: await following.then(() => false, isUnverified) });
    return connected;
  }

  async #catchUp() {
    const missed: HubEvent[] = (this.#sinceSnapshot = []);
    try {
      const [{ approvals }, { workspaces }] = await Promise.all([
        this.session.request<{ approvals: Approval[] }>('GET', '/api/approvals'),
        this.session.request<{ workspaces: Workspace[] }>('GET', '/api/workspaces'),
      ]);
      if (this.#sinceSnapshot !== missed) return;
      this.#set({ link: 'connected', epoch: this.state.epoch + 1, approvals, workspaces });
      for (const event of missed) this.#apply(event);
    } catch (error) {
      if (this.#sinceSnapshot !== missed) return;
      this.#receive({ type: 'away', unverified: isUnverified(error) });
      if (isUnverified(error)) return;
      await pause(RETRY_MS.longest, this.#stop.signal);
      if (this.state.link === 'away' && !this.#sinceSnapshot && !this.#stop.signal.aborted) void this.#catchUp();
      return;
    }
    this.#sinceSnapshot = undefined;
  }

  #receive(message: Message) {
    if (message.type === 'connected') {
      void this.#catchUp();
    } else if (message.type === 'away') {
      this.session.requireProof();
      this.#sinceSnapshot = undefined;
      this.#set({ link: message.unverified ? 'unverified' : 'away', approvals: [] });
    } else {
      this.#sinceSnapshot?.push(message);
      if (this.state.link !== 'connected') return;
      this.#apply(message);
      for (const listener of this.onEvent) listener(message);
    }
  }

  #apply(event: HubEvent) {
    const { approvals, workspaces } = this.state;
    if (event.type === 'approval') {
      const others = approvals.filter(({ id }) => id !== event.id);
      if (event.change !== 'pending') this.#set({ approvals: others });
      else if (others.length === approvals.length) this.#set({ approvals: [...approvals, event] });
    } else if (event.type === 'workspace') {
      const others = workspaces.filter(({ name }) => name !== event.name);
      this.#set({ workspaces: ['unregistered', 'stale'].includes(event.change) ? others : [...others, event] });
    }
  }

  #set(change: Partial<LiveState>) {
    change.workspaces?.sort((a, b) => a.name.localeCompare(b.name));
    this.state = { ...this.state, ...change };
    for (const listener of this.onChange) listener();
  }
}

export const LiveContext = createContext<Live | undefined>(undefined);

function useLiveObject(): Live {
  const live = useContext(LiveContext);
  if (!live) throw new Error('the console is not signed in');
  return live;
}

export function useLive(): LiveState & { session: Session } {
  const live = useLiveObject();
  const [, setState] = useState(live.state);
  useLayoutEffect(() => {
    const update = () => setState(live.state);
    live.onChange.add(update);
    return () => void live.onChange.delete(update);
  }, [live]);
  return { ...live.state, session: live.session };
}

/** Passes on events in batches, at most one in `everyMs`, so that a flood costs few renders. */
export function useEvents(everyMs: number, listener: (events: HubEvent[]) => void) {
  const live = useLiveObject();
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const batch: HubEvent[] = [];
    let timer: number | undefined;
    const flush = () => {
      timer = batch.length > 0 ? setTimeout(flush, everyMs) : undefined;
      if (batch.length > 0) latest.current(batch.splice(0));
    };
    const collect = (event: HubEvent) => {
      batch.push(event);
      if (timer === undefined) flush();
    };
    live.onEvent.add(collect);
    return () => {
      clearTimeout(timer);
      live.onEvent.delete(collect);
    };
  }, [live, everyMs]);
}

/** A number that grows whenever an event of one of these types comes, or may have been missed. */
export function useChanges(everyMs: number, ...types: string[]): number {
  const [count, setCount] = useState(0);
  useEvents(everyMs, (events) => events.some(({ type }) => types.includes(type)) && setCount((last) => last + 1));
  return count + useLive().epoch;
}

/** Whether the tab is in view and the hub is there: only then does a view poll or hold a stream. */
export function useActive(): boolean {
  const [hidden, setHidden] = useState(document.hidden);
  useDocumentEvent('visibilitychange', () => setHidden(document.hidden));
  return useLive().link === 'connected' && !hidden;
}

/** For what no event reports. */
export function usePoll(everyMs: number, poll: () => void) {
  const active = useActive();
  useEffect(() => {
    if (!active) return;
    const timer = setInterval(poll, everyMs);
    return () => clearInterval(timer);
  }, [active, everyMs, poll]);
}
