// Signing in, and the transport that carries the session's token.
import { HubError, type Transport } from '../ui/transport';

const STORAGE_KEY = 'signalbox.session';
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
    for (const line of lines) if (line.startsWith('data:')) onEvent(JSON.parse(line.slice('data:'.length)));
  }
}

export class Session implements Transport {
  /** Runs when the hub no longer takes the token. */
  onEnd = () => {};
  #credentials: Credentials;
  #proof?: Promise<void>;

  private constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  /** The session that the address's link opens, or else the one that this tab already has. */
  static async open(): Promise<Session | undefined> {
    const code = location.hash.match(/^#code=(.*)/)?.[1];
    if (code !== undefined) {
      history.replaceState(null, '', '/');
      try {
        sessionStorage.setItem(STORAGE_KEY, await (await send('POST', '/api/console/session', { code })).text());
      } catch (error) {
        if (!sessionStorage.getItem(STORAGE_KEY)) throw error;
      }
    }
    const stored = sessionStorage.getItem(STORAGE_KEY);
    return stored ? new Session(JSON.parse(stored)) : undefined;
  }

  async signOut() {
    await this.request('DELETE', '/api/console/session').finally(() => this.#end());
  }

  /** The link broke, so whoever answers next must prove to be the hub before it sees the token. */
  doubt() {
    this.#proof = undefined;
  }

  async request<Reply>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Reply> {
    return (await this.#send(method, path, body, signal)).json();
  }

  async follow(path: string, onEvent: (data: unknown) => void, signal: AbortSignal, onOpen?: () => void) {
    try {
      const response = await this.#send('GET', path, undefined, signal);
      onOpen?.();
      await readEvents(response, onEvent);
    } finally {
      if (!signal.aborted) this.doubt();
    }
  }

  async #checkProof() {
    const nonce = crypto.randomUUID();
    const { proof } = await (await send('POST', '/api/console/proof', { nonce })).json();
    if (proof !== (await sha256(`${nonce} ${this.#credentials.proof_key}`))) {
      throw new HubError('What answers here is not the hub that you signed in to.', 'stranger');
    }
  }

  async #send(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
    await (this.#proof ??= this.#checkProof().catch((error) => {
      this.doubt();
      throw error;
    }));
    try {
      return await send(method, path, body, {
        signal,
        headers: { authorization: `Bearer ${this.#credentials.token}` },
      });
    } catch (error) {
      if (error instanceof HubError && error.code === 'unauthorized') this.#end();
      if (error instanceof HubError && error.message === AWAY && !signal?.aborted) this.doubt();
      throw error;
    }
  }

  #end() {
    sessionStorage.removeItem(STORAGE_KEY);
    this.onEnd();
  }
}
