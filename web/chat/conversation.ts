// Which chat is open, and all that can be done to it.
import { useEffect, useRef, useState } from 'preact/hooks';
import { useLoad } from '../ui/hooks';
import { workspacePath } from '../ui/transport';
import { useFollowed } from './follow';
import type { ChatMemory, ChatProps } from './host';
import type { Attachment, ChatMenu, Choices, Mode, Models } from './types';

function useRemembered(memory: ChatMemory, key: string): [string, (value: string) => void] {
  const [value, setValue] = useState(memory.get(key) ?? '');
  function remember(next: string) {
    memory.set(key, next);
    setValue(next);
  }
  return [value, remember];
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
  const models = useLoad(
    () => (paused ? undefined : transport.request<Models>('GET', `${base}/models`)),
    [paused, transcript.busy],
  );
  const findModel = (wanted?: string | null) => models.value?.models.find((model) => model.id === wanted);
  const choices = id && followed.loaded ? transcript.choices : { model: findModel(lastModel)?.id, ...forNewChat };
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

  async function choose(change: Choices) {
    if (change.model) setLastModel(change.model);
    if (id) await transport.request('POST', pathOf(id), change);
    else setForNewChat({ ...forNewChat, ...change });
  }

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
