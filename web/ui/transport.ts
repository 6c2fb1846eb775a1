/** The one way in which a component reaches the hub, as the operator. A path starts with /api/. */
export interface Transport {
  /** Gives the parsed reply. Rejects with an Error whose message is fit to show, best a HubError. */
  request<Reply>(method: 'GET' | 'POST' | 'DELETE', path: string, body?: unknown): Promise<Reply>;

  /**
   * GETs server-sent events, and passes on each one's parsed data. Settles when the stream ends or
   * `signal` aborts. The caller reconnects.
   */
  follow(path: string, onEvent: (data: unknown) => void, signal: AbortSignal): Promise<void>;
}

/** The hub's {error, code}. The code is `unreachable` if the hub did not answer. */
export class HubError extends Error {
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

export function workspacePath(workspace: string): string {
  return `/api/workspaces/${encodeURIComponent(workspace)}`;
}
