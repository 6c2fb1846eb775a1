// Which chat is open, and all that can be done to it.
import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { useLoad, type Loaded } from '../ui/hooks';
import { workspacePath, type Transport } from '../ui/transport';
import { useFollowed } from './follow';
import type { ChatMemory, ChatProps } from './host';
import type { Attachment, ChatMenu, Choices, Mode, Models, Receipt } from './types';

export const DEFAULT_AGENT = 'build';
const RETRY_S = 5;
const LOOSE_TO_STRICT: Mode[] = ['bypass', 'auto', 'manual'];

interface SendOptions {
  attachments?: Attachment[];
  queue?: boolean;
  requestId?: string;
}

function useRemembered(memory: ChatMemory, key: string): [string, (value: string) => void] {
  const [value, setValue] = useState(memory.get(key) ?? '');
  function remember(next: string) {
    memory.set(key, next);
    setValue(next);
  }
  return [value, remember];
}

/** Also the health check, so it is asked again when the agent says, and when `busy` changes. */
function useModels(transport: Transport, base: string, paused: boolean, busy: boolean): Loaded<Models> {
  const fresh = useRef(false);
  function load() {
    const query = fresh.current ? '?fresh=true' : '';
    fresh.current = false;
    return transport.request<Models>('GET', `${base}/models${query}`);
  }
  const { value, error, reload } = useLoad(() => (paused ? undefined : load()), [paused, busy]);
  const everyS = error ? RETRY_S : Math.max(value?.next_check_s ?? RETRY_S, 1);
  useEffect(() => {
    if (paused) return;
    const timer = setInterval(reload, everyS * 1000);
    return () => clearInterval(timer);
  }, [paused, everyS, value]);
  const refresh = useCallback(() => {
    fresh.current = true;
    reload();
  }, [reload]);
  return { value, error, reload: refresh };
}

export type Conversation = ReturnType<typeof useConversation>;

export function useConversation({ transport, workspace, memory, paused = false, ...host }: ChatProps) {
  const base = workspacePath(workspace);
  const [id, setId] = useState(host.chatId === undefined ? memory.get(`chat.${workspace}`) || null : host.chatId);
  const pathOf = (chatId: string) => `${base}/chats/${encodeURIComponent(chatId)}`;
  const followed = useFollowed(transport, id ? pathOf(id) : undefined, paused);
  const { transcript } = followed;
  const [remembered, rememberMode] = useRemembered(memory, `mode.${workspace}`);
  const mode = LOOSE_TO_STRICT.find((known) => known === remembered) ?? 'auto';
  const [thinking, setThinking] = useRemembered(memory, 'thinking');
  const [lastModel, setLastModel] = useRemembered(memory, `model.${workspace}`);
  const [forNewChat, setForNewChat] = useState<Choices>({});
  const menu = useLoad(() => (paused ? undefined : transport.request<ChatMenu>('GET', `${base}/chat-menu`)), [paused]);
  const models = useModels(transport, base, paused, transcript.busy);
  const findModel = (wanted?: string | null) => models.value?.models.find((model) => model.id === wanted);
  /** A model, with the effort that was last chosen for it. */
  const withEffort = (model?: string | null): Choices => ({
    model,
    effort: memory.get(`effort.${model ?? models.value?.default}`) || null,
  });
  const choices =
    id && followed.loaded ? transcript.choices : { ...withEffort(findModel(lastModel)?.id), ...forNewChat };
  const modelId = choices.model ?? models.value?.default;

  const outbox = useRef({ id, last: Promise.resolve<unknown>(undefined) });
  /** The attachments of the messages sent from here, whose commands may also open a file in the host. */
  const sentHere = useRef(new Map<string, Attachment[]>());

  function open(chatId: string | null) {
    outbox.current = { id: chatId, last: Promise.resolve() };
    setId(chatId);
    setForNewChat({});
  }

  /** Requests go one by one: the second may need the id that the first one's answer brings. */
  function inOrder<Value>(work: (box: { id: string | null }) => Promise<Value>): Promise<Value> {
    const box = outbox.current;
    const working = box.last.then(() => work(box));
    box.last = working.catch(() => {});
    return working;
  }

  /** Resolves to whether the attachments go to the model. */
  function send(message: string, { attachments = [], queue = false, requestId }: SendOptions = {}): Promise<boolean> {
    return inOrder(async (box) => {
      const body = {
        workspace,
        message,
        attachments,
        queue,
        mode,
        request_id: requestId,
        wait: false,
        ...(box.id ? { chat_id: box.id } : choices),
      };
      const accepted = await transport.request<Receipt>('POST', '/api/chat', body);
      sentHere.current.set(accepted.message_id, attachments);
      box.id = accepted.chat_id;
      if (box === outbox.current) setId(box.id);
      return accepted.for_model !== false;
    });
  }

  /** A stricter mode also holds for the turn under way, and for what waits. */
  async function setMode(chosen: Mode) {
    rememberMode(chosen);
    await inOrder(async (box) => box.id && transport.request('POST', pathOf(box.id), { mode: chosen }));
  }

  async function choose(chosen: Choices) {
    const change = chosen.model === undefined ? chosen : withEffort(chosen.model);
    if (chosen.model) setLastModel(chosen.model);
    if (chosen.effort !== undefined) memory.set(`effort.${modelId}`, chosen.effort ?? '');
    if (!id) setForNewChat({ ...forNewChat, ...change });
    await inOrder(async (box) => box.id && transport.request('POST', pathOf(box.id), change));
  }

  // If the workspace was away, its commands are fetched once it answers again.
  useEffect(() => {
    if (menu.error && !models.error) menu.reload();
  }, [models.value]);
  useEffect(() => memory.set(`chat.${workspace}`, id ?? ''), [id]);
  useEffect(() => host.onChatChange?.(id, transcript.title), [id, transcript.title]);
  useEffect(() => {
    if (followed.gone) open(null);
  }, [followed.gone]);
  useEffect(() => {
    if (host.chatId !== undefined && host.chatId !== id) open(host.chatId);
  }, [host.chatId]);
  useEffect(() => {
    const made = transcript.madeFile;
    if (made && sentHere.current.delete(made.messageId)) host.onOpenPath?.(made.path);
  });

  return {
    ...followed,
    id,
    base,
    menu,
    models,
    choices,
    agent: choices.agent ?? menu.value?.default_agent ?? DEFAULT_AGENT,
    modelId,
    model: findModel(modelId),
    /** Never stricter than the turn under way, which may have begun elsewhere. */
    mode: LOOSE_TO_STRICT.find((known) => known === mode || known === transcript.mode) ?? mode,
    setMode,
    showThinking: thinking !== 'hidden',
    setShowThinking: (show: boolean) => setThinking(show ? 'shown' : 'hidden'),
    open,
    send,
    attachmentsOf: (messageId: string) => sentHere.current.get(messageId) ?? [],
    choose,
    /** A request to a route below the open chat. */
    act: (method: 'POST' | 'DELETE', route: string, body?: unknown) =>
      transport.request(method, `${pathOf(id ?? '')}/${route}`, body),
  };
}
