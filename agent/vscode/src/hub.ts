// The hub's HTTP interface, as the operator. The token never leaves this class.
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../../web/ui/format';
import { HubError, parseReply } from '../../../web/ui/transport';

export type Method = 'GET' | 'POST' | 'DELETE';

/** How long the hub may hold a request that waits for a change. */
export const WAIT_S = 600;

async function parse(response: http.IncomingMessage): Promise<unknown> {
  const reply = parseReply(await text(response));
  if (response.statusCode === undefined || response.statusCode >= 300) throw new HubError(reply.error, reply.code);
  return reply;
}

async function readEvents(response: http.IncomingMessage, onEvent: (data: unknown) => void) {
  let rest = '';
  for await (const piece of response.setEncoding('utf8')) {
    const lines = (rest + piece).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data: ')) onEvent(parseReply(line.slice('data: '.length)));
  }
}

export class Hub {
  readonly #token: string;
  readonly #agent = new http.Agent({ keepAlive: true, timeout: 5000 });

  constructor(
    readonly url: string,
    readonly stateDir: string,
    token: string,
    /** Once it aborts, nothing more is sent: another program may have taken the port. */
    private readonly connected: AbortSignal,
  ) {
    this.#token = token;
    connected.addEventListener('abort', () => this.#agent.destroy());
  }

  request<Reply>(method: Method, path: string, body?: unknown, signal?: AbortSignal): Promise<Reply> {
    return this.#exchange(method, path, body, signal, parse) as Promise<Reply>;
  }

  /** Passes on the data of server-sent events until the stream ends. */
  async follow(path: string, onEvent: (data: unknown) => void, signal?: AbortSignal, onOpen?: () => void): Promise<void> {
    await this.#exchange('GET', path, undefined, signal, (response) => {
      if (response.statusCode !== 200) return parse(response);
      onOpen?.();
      return readEvents(response, onEvent);
    });
  }

  async #exchange(method: Method, path: string, body: unknown, signal: AbortSignal | undefined, read: (response: http.IncomingMessage) => Promise<unknown>) {
    // The hub listens on IPv4, so someone else could be at localhost's other address.
    const origin = this.url.replace('//localhost', '//127.0.0.1');
    const options = { method, path, signal, agent: this.#agent, headers: { authorization: `Bearer ${this.#token}` } };
    try {
      this.connected.throwIfAborted();
      return await read(
        await new Promise<http.IncomingMessage>((resolve, reject) =>
          http.request(origin, options, resolve).on('error', reject).end(JSON.stringify(body)),
        ),
      );
    } catch (error) {
      if (error instanceof HubError) throw error;
      const cause = (error as NodeJS.ErrnoException).code === 'ECONNRESET' ? 'it hung up' : messageOf(error);
      throw new HubError(`The hub at ${this.url} does not answer (${cause}).`, 'unreachable');
    }
  }
}
