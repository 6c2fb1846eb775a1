// Keeps one chat's transcript current.
import { useEffect, useMemo, useState } from 'preact/hooks';
import { messageOf } from '../ui/format';
import type { Approval } from '../ui/held';
import { pause } from '../ui/hooks';
import type { Transport } from '../ui/transport';
import { Transcript } from './transcript';
import type { ChatEvent } from './types';

const RETRY_MS = 1000;
const DRAW_EVERY_MS = 40;
const APPROVAL_POLL_MS = 1000;

export interface Followed {
  transcript: Transcript;
  /** Whether the stored events have all been read. */
  loaded: boolean;
  /** The chat does not exist, or no longer. */
  gone: boolean;
  problem?: string;
  /** All that the hub held when last asked. */
  held: Approval[];
  redraw(): void;
}

/** Draws the first change at once, and those that follow it together. */
function throttle(draw: () => void): () => void {
  let waiting = false;
  let wanted = false;
  return function request() {
    wanted = waiting;
    if (waiting) return;
    waiting = true;
    draw();
    setTimeout(() => {
      waiting = false;
      if (wanted) request();
    }, DRAW_EVERY_MS);
  };
}

async function follow(transport: Transport, path: string, state: Followed, signal: AbortSignal) {
  const { transcript, redraw } = state;
  const take = (event: unknown) => {
    transcript.apply(event as ChatEvent);
    redraw();
  };
  while (!signal.aborted) {
    try {
      for (let more = true; more && !signal.aborted;) {
        const page = await transport.request<{ events: ChatEvent[]; cursor: number; more: boolean }>(
          'GET',
          `${path}/events?after=${transcript.cursor}`,
        );
        for (const event of page.events) transcript.apply(event);
        transcript.cursor = Math.max(transcript.cursor, page.cursor);
        more = page.more;
      }
      if (signal.aborted) return;
      Object.assign(state, { loaded: true, problem: undefined }).redraw();
      await transport.follow(`${path}/events?follow=true&after=${transcript.cursor}`, take, signal);
    } catch (error) {
      if (signal.aborted) return;
      Object.assign(state, {
        problem: messageOf(error),
        gone: (error as { code?: unknown }).code === 'not_found',
      }).redraw();
      if (state.gone) return;
    }
    await pause(RETRY_MS, signal);
  }
}

/** A chat's stored events lack an approval's diff, and may never say that it has ended. */
async function watchApprovals(transport: Transport, state: Followed, signal: AbortSignal) {
  for (; !signal.aborted; await pause(APPROVAL_POLL_MS, signal)) {
    const asked = [...state.transcript.approvals.values()];
    const reply = await transport.request<{ approvals: Approval[] }>('GET', '/api/approvals').catch(() => undefined);
    if (signal.aborted) return;
    state.held = reply?.approvals ?? [];
    for (const id of asked) if (reply?.approvals.every((held) => held.id !== id)) state.transcript.settle(id);
    state.redraw();
  }
}

/** `path` is the chat's route, or undefined for a chat that has not begun. */
export function useFollowed(transport: Transport, path: string | undefined, paused: boolean): Followed {
  const [, setVersion] = useState(0);
  const state = useMemo<Followed>(
    () => ({
      transcript: new Transcript(),
      loaded: !path,
      gone: false,
      held: [],
      redraw: throttle(() => setVersion((last) => last + 1)),
    }),
    [path],
  );
  const asking = state.loaded ? [...state.transcript.approvals.values()].join() : '';

  useEffect(() => {
    if (!path || paused) return;
    const controller = new AbortController();
    void follow(transport, path, state, controller.signal);
    return () => controller.abort();
  }, [transport, state, paused]);

  useEffect(() => {
    if (!asking || paused) return;
    const controller = new AbortController();
    void watchApprovals(transport, state, controller.signal);
    return () => controller.abort();
  }, [transport, state, asking, paused]);

  return state;
}
