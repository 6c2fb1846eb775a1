// Retrying, with a delay that grows while the failure lasts.
import { setTimeout } from 'node:timers/promises';

// The first pause lets whoever restarts a hub or an agent by hand get there before us.
const MIN_DELAY_MS = 2000;
const MAX_DELAY_MS = 30_000;

/** Ends early, without an error, if the signal aborts. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}

/** Runs `work`, which lasts as long as all is well, again and again until the signal aborts. */
export async function retryWithBackoff(work: () => Promise<void>, onFailure: (error: unknown) => void, signal: AbortSignal) {
  let delayMs = MIN_DELAY_MS;
  while (!signal.aborted) {
    const started = Date.now();
    await work().catch((error) => signal.aborted || onFailure(error));
    if (Date.now() - started > MAX_DELAY_MS) delayMs = MIN_DELAY_MS;
    await pause(delayMs, signal);
    delayMs = Math.min(delayMs * 2, MAX_DELAY_MS);
  }
}
