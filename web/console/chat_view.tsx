// The console as a host of the chat component.
import { useEffect } from 'preact/hooks';
import { Chat } from '../chat';
import type { ChatMemory, ChatProps } from '../chat/host';
import { Escaped } from '../ui/text';
import { useActive, useLive } from './live';
import { linkTo } from './route';
import { hasAgent, NoWorkspaces } from './workspaces';

const memory: ChatMemory = {
  get: (key) => localStorage.getItem(`signalbox.${key}`),
  set: (key, value) => localStorage.setItem(`signalbox.${key}`, value),
};

/** Each tab has its own draft, and a new one begins with the latest. */
const draftMemory: ChatMemory = {
  get: (key) => sessionStorage.getItem(`signalbox.${key}`) ?? memory.get(key),
  set(key, value) {
    sessionStorage.setItem(`signalbox.${key}`, value);
    memory.set(key, value);
  },
};

interface ChatViewProps extends Pick<ChatProps, 'takesFocus' | 'onApprovalsChange'> {
  workspace?: string;
}

export function ChatView({ workspace, ...passedOn }: ChatViewProps) {
  const { session, workspaces } = useLive();
  const names = workspaces.filter(hasAgent).map(({ name }) => name);
  const active = useActive();
  // A workspace that goes away stays open, so that a draft never moves to another one.
  const current = workspace ?? names.find((name) => name === memory.get('workspace')) ?? names[0];

  useEffect(() => {
    if (current === undefined) return;
    memory.set('workspace', current);
    if (workspace === undefined) location.replace(linkTo('chat', current));
  }, [current, workspace]);

  if (current === undefined) return <NoWorkspaces />;
  return (
    <div class="split">
      <nav class="side" aria-label="Workspaces">
        <h2 class="row group wide-only">Workspaces</h2>
        {[...new Set([...names, current])].map((name) => (
          <a class="side-item clip" href={linkTo('chat', name)} aria-current={name === current || undefined}>
            <Escaped text={name} />
          </a>
        ))}
      </nav>
      <div class="panel chat-pane">
        <Chat transport={session} workspace={current} {...{ memory, draftMemory }} paused={!active} {...passedOn} />
      </div>
    </div>
  );
}
