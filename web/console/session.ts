// Signing in, and the transport that carries the session's token.
//
// The token stays in memory: a browser writes its storage to disk, where commands can read it.
import { pause } from '../ui/hooks';
import { HubError, parseReply, type Transport } from '../ui/transport';

const HANDOVER_KEY = 'signalbox.handover';
const HANDOVER_PAUSES_MS = [0, 50, 250, 700];
const AWAY = 'The hub does not answer.';

interface Credentials {
  token: string;
  proof_key: string;
}

async function send(method: string, path: string, body?: unknown, init?: RequestInit): Promise<Response> {
  const response = await fetch(path, { method, body: JSON.stringify(body), cache: 'no-store', ...init }).catch(() => {
    throw new HubError(AWAY, 'unreachable');
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new HubError(refusal.error ?? `The hub answered HTTP ${response.status}.`, refusal.code ?? 'failed');
}

async function sha256(text: string): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** The hub writes each event's data on one line. */
async function readEvents(response: Response, onEvent: (data: unknown) => void) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let read; (read = await reader?.read()) && !read.done;) {
    const lines = read.value.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data:')) onEvent(parseReply(line.slice('data:'.length)));
  }
}

async function redeem(code: string): Promise<Credentials> {
  return (await send('POST', '/api/console/session', { code })).json();
}

/** The last page's request may still be on its way to the hub. */
async function takeOver(code: string): Promise<Credentials | undefined> {
  for (const ms of HANDOVER_PAUSES_MS) {
    await pause(ms);
    const credentials = await redeem(code).catch(() => undefined);
    if (credentials) return credentials;
  }
}

export class Session implements Transport {
  /** Runs when the hub no longer takes the token. */
  onEnd = () => {};
  #credentials: Credentials;
  #proof?: Promise<void>;
  #proven = true;
  #ended = false;
  /** While one is open, the hub that was proven still holds the port. */
  #openStreams = 0;

  private constructor(credentials: Credentials) {
    this.#credentials = credentials;
    addEventListener('pagehide', () => this.#handOver());
  }

  /** The session that the address's link opens, or else the one that this tab had before a reload. */
  static async open(): Promise<Session | undefined> {
    const link = location.hash.match(/^#code=(.*)/)?.[1];
    const handover = sessionStorage.getItem(HANDOVER_KEY);
    if (link !== undefined) history.replaceState(null, '', '/');
    const inherited = handover ? await takeOver(handover) : undefined;
    // Not sooner, or a second reload right after the first would find nothing.
    sessionStorage.removeItem(HANDOVER_KEY);
    try {
      const credentials = link === undefined ? inherited : await redeem(link);
      return credentials && new Session(credentials);
    } catch (error) {
      if (inherited) return new Session(inherited);
      throw error;
    }
  }

  async signOut() {
    await this.request('DELETE', '/api/console/session').finally(() => this.#end());
  }

  /** The link broke, so whoever answers next must prove to be the hub before it sees the token. */
  requireProof() {
    this.#proof = undefined;
    this.#proven = false;
  }

  async request<Reply>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Reply> {
    return parseReply(await (await this.#send(method, path, body, signal)).text());
  }

  async follow(path: string, onEvent: (data: unknown) => void, signal: AbortSignal, onOpen?: () => void) {
    try {
      const response = await this.#send('GET', path, undefined, signal);
      onOpen?.();
      this.#openStreams++;
      await readEvents(response, onEvent).finally(() => this.#openStreams--);
    } finally {
      if (!signal.aborted) this.requireProof();
    }
  }

  get #headers() {
    return { authorization: `Bearer ${this.#credentials.token}` };
  }

  /** Trades the session for a code that signs in once, within seconds. */
  #handOver() {
    if (this.#ended || (!this.#proven && this.#openStreams === 0)) return;
    this.#ended = true;
    const code = crypto.randomUUID();
    sessionStorage.setItem(HANDOVER_KEY, code);
    send('POST', '/api/console/handover', { code }, { keepalive: true, headers: this.#headers }).catch(() => {
      // The next page then says how to sign in.
    });
  }

  async #checkProof() {
    const nonce = crypto.randomUUID();
    const { proof } = await (await send('POST', '/api/console/proof', { nonce })).json();
    if (proof !== (await sha256(`${nonce} ${this.#credentials.proof_key}`))) {
      throw new HubError('What answers here is not the hub that you signed in to.', 'unverified');
    }
    this.#proven = true;
  }

  #prove(): Promise<void> {
    return (this.#proof ??= this.#checkProof().catch((error) => {
      this.requireProof();
      throw error;
    }));
  }

  async #send(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
    await this.#prove();
    try {
      return await send(method, path, body, { signal, headers: this.#headers });
    } catch (error) {
      if (error instanceof HubError && error.code === 'unauthorized') this.#end();
      if (error instanceof HubError && error.message === AWAY && !signal?.aborted) {
        this.requireProof();
        // At once, since a failure invites a reload, and only a proven hub is handed the session.
        await this.#prove().catch(() => {});
      }
      throw error;
    }
  }

  #end() {
    this.#ended = true;
    this.onEnd();
  }
}
