// Which chat is open, and all that can be done to it.
import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { useLoad, type Loaded } from '../ui/hooks';
import { workspacePath, type Transport } from '../ui/transport';
import { useFollowed } from './follow';
import type { ChatMemory, ChatProps } from './host';
import type { Attachment, ChatMenu, Choices, Mode, Models } from './types';

export const DEFAULT_AGENT = 'build';
const RETRY_S = 5;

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
  const [mode, setMode] = useRemembered(memory, `mode.${workspace}`);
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

  /** Messages go one by one: the second may need the id that the first one's answer brings. */
  const outbox = useRef({ id, last: Promise.resolve() });
  /** The messages sent from here, whose commands may open a file in the host. */
  const sentHere = useRef(new Set<string>());

  function open(chatId: string | null) {
    outbox.current = { id: chatId, last: Promise.resolve() };
    setId(chatId);
    setForNewChat({});
  }

  function send(message: string, attachments: Attachment[] = [], queue = false): Promise<void> {
    const box = outbox.current;
    const sending = box.last.then(async () => {
      const body = {
        workspace,
        message,
        attachments,
        queue,
        mode: mode || 'auto',
        wait: false,
        ...(box.id ? { chat_id: box.id } : choices),
      };
      const accepted = await transport.request<{ chat_id: string; message_id: string }>('POST', '/api/chat', body);
      sentHere.current.add(accepted.message_id);
      box.id = accepted.chat_id;
      if (box === outbox.current) setId(box.id);
    });
    box.last = sending.catch(() => {});
    return sending;
  }

  async function choose(chosen: Choices) {
    const change = chosen.model === undefined ? chosen : withEffort(chosen.model);
    if (chosen.model) setLastModel(chosen.model);
    if (chosen.effort !== undefined) memory.set(`effort.${modelId}`, chosen.effort ?? '');
    if (id) await transport.request('POST', pathOf(id), change);
    else setForNewChat({ ...forNewChat, ...change });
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
    mode: (mode === 'manual' || mode === 'bypass' ? mode : 'auto') as Mode,
    setMode,
    showThinking: thinking !== 'hidden',
    setShowThinking: (show: boolean) => setThinking(show ? 'shown' : 'hidden'),
    open,
    send,
    choose,
    /** A request to a route below the open chat. */
    act: (method: 'POST' | 'DELETE', route: string, body?: unknown) =>
      transport.request(method, `${pathOf(id ?? '')}/${route}`, body),
  };
}
