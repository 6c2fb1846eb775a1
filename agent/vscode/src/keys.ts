// Model servers' keys. They are kept in Secret Storage, and an agent has them only in its memory.
import type * as vscode from 'vscode';
import type { Hub } from './hub';

interface ModelServer {
  name: string;
  url: string;
}

/** A key belongs to a name and an address together, so it never follows a name elsewhere. */
function secretName({ name, url }: ModelServer): string {
  return `model-key ${name} ${url}`;
}

export class ModelKeys {
  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly hub: Hub,
    private readonly workspacePath: string,
  ) {}

  /** With `changed`, that secret alone, and also its removal. */
  async send(changed?: string) {
    for (const server of await this.#servers()) {
      const key = await this.secrets.get(secretName(server));
      if (changed === undefined ? key !== undefined : changed === secretName(server)) await this.#post({ name: server.name, key: key ?? null });
    }
  }

  /** Adds or changes a server, as POST model-servers does. */
  async save(change: { name?: unknown; key?: unknown }): Promise<unknown> {
    const before = await this.#find(change.name);
    const reply = await this.#post(change);
    const after = await this.#find(change.name);
    if (before && before.url !== after?.url) await this.secrets.delete(secretName(before));
    if (after && change.key !== undefined) {
      await (change.key ? this.secrets.store(secretName(after), String(change.key)) : this.secrets.delete(secretName(after)));
    }
    return reply;
  }

  async remove(name: string): Promise<unknown> {
    const server = await this.#find(name);
    const reply = await this.hub.request('DELETE', `${this.workspacePath}/model-servers/${encodeURIComponent(name)}`);
    if (server) await this.secrets.delete(secretName(server));
    return reply;
  }

  #post(change: object) {
    return this.hub.request('POST', `${this.workspacePath}/model-servers`, { ...change, store: false });
  }

  async #servers(): Promise<ModelServer[]> {
    return (await this.hub.request<{ servers: ModelServer[] }>('GET', `${this.workspacePath}/model-servers`)).servers;
  }

  async #find(name: unknown): Promise<ModelServer | undefined> {
    return (await this.#servers()).find((server) => server.name === name);
  }
}
