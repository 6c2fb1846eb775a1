// A chat's requests, sent on as the operator. The webview shows a model's text, so it gets no token,
// and only the chat's routes of its own workspace.
import type { Approval } from '../../../web/ui/held';
import { HubError } from '../../../web/ui/transport';
import type { Folder } from './folder';
import type { Hub, Method } from './hub';

const CHAT_ROUTE = /^\/(chats|chat-menu|models)(\/[\w-]+)*(\?[\w=&]*)?$/;

function hubOf(folder: Folder): Hub {
  if (folder.hub === undefined) throw new HubError(folder.problem ?? 'signalbox is not connected.', 'unreachable');
  return folder.hub;
}

function below(folder: Folder, path: string): string {
  return path.startsWith(`${folder.path}/`) ? path.slice(folder.path.length) : '';
}

function refusal(path: string): HubError {
  return new HubError(`The chat panel may not use ${path}.`, 'forbidden');
}

async function ownApprovals(folder: Folder): Promise<Approval[]> {
  const { approvals } = await hubOf(folder).request<{ approvals: Approval[] }>('GET', '/api/approvals');
  return approvals.filter(({ workspace }) => workspace === folder.name);
}

export async function relayRequest(folder: Folder, method: Method, path: string, body: unknown, signal: AbortSignal): Promise<unknown> {
  const hub = hubOf(folder);
  const route = below(folder, path);
  const server = route.match(/^\/model-servers\/([^/?]+)$/)?.[1];
  const approval = path.match(/^\/api\/approvals\/(\w+)$/)?.[1];
  const send = (sent = body) => hub.request(method, path, sent, signal);

  if (CHAT_ROUTE.test(route)) return send();
  if (path === '/api/chat') return send({ ...(body as object), workspace: folder.name });
  if (route === '/model-servers') return method === 'POST' ? folder.keys(hub).save(body as object) : send();
  if (server && method === 'DELETE') return folder.keys(hub).remove(decodeURIComponent(server));
  if (path === '/api/approvals') return { approvals: await ownApprovals(folder) };
  if (approval === undefined) throw refusal(path);
  if ((await ownApprovals(folder)).some(({ id }) => id === approval)) return send();
  throw new HubError('That call no longer waits.', 'not_found');
}

export async function relayEvents(folder: Folder, path: string, onEvent: (data: unknown) => void, signal: AbortSignal): Promise<void> {
  if (!CHAT_ROUTE.test(below(folder, path))) throw refusal(path);
  await hubOf(folder).follow(path, onEvent, signal);
}
