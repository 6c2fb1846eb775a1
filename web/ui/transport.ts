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

/**
 * JSON.parse, but under a key "arguments" a number that it would change stays as it was written,
 * for JSON.stringify to show. An engine without JSON.rawJSON rounds it.
 */
export function parseReply(text: string) {
  const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };
  const changed = new WeakMap<object, Map<string, unknown>>();
  function restore(holder: unknown) {
    if (typeof holder !== 'object' || holder === null) return;
    Object.values(holder).forEach(restore);
    for (const [key, raw] of changed.get(holder) ?? []) Object.defineProperty(holder, key, { value: raw });
  }
  if (!rawJSON || !text.includes('"arguments"')) return JSON.parse(text);
  return JSON.parse(text, function (this: object, key: string, value: unknown, context?: { source?: string }) {
    if (typeof value === 'number' && context?.source && context.source !== String(value))
      changed.set(this, (changed.get(this) ?? new Map()).set(key, rawJSON(context.source)));
    if (key === 'arguments') restore(value);
    return value;
  });
}
