// The chat component. host.ts says what it needs.
import { render } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ApprovalCard } from '../ui/approval';
import '../ui/base.css';
import { messageOf } from '../ui/format';
import { useAction } from '../ui/hooks';
import { Icon, IconButton } from '../ui/icon';
import { Escaped, Problem } from '../ui/text';
import { readAttachment } from './attachments';
import { GoalBar, Meter, TodoList, Waiting } from './bars';
import './chat.css';
import { Composer } from './composer';
import { Controls } from './controls';
import { useConversation } from './conversation';
import { useDraft } from './draft';
import { History } from './history';
import type { ChatProps, MountedChat } from './host';
import { Log } from './log';
import { MenuButton } from './menu';

function Welcome({ workspace, problem }: { workspace: string; problem?: string }) {
  return (
    <div class="welcome stack">
      <h2>
        What shall we do in <Escaped text={workspace} />?
      </h2>
      <p class="muted">The agent reads and edits files and runs commands, all through the policy.</p>
      {problem && <p class="callout amber">{problem}</p>}
    </div>
  );
}

function WorkspaceChat(props: ChatProps) {
  const { transport, workspace, openFile, onOpenPath, onOpenInTab, onApprovalsChange } = props;
  const chat = useConversation(props);
  const { transcript, id, base } = chat;
  const draft = useDraft(props);
  const field = useRef<HTMLTextAreaElement>(null);
  const [menu, setMenu] = useState<string>();
  const menus = { open: menu, setOpen: setMenu };
  const [sentCount, setSentCount] = useState(0);
  const { run, error } = useAction(props.paused, id);
  const approvals = props.paused
    ? []
    : chat.held.filter((held) => [...transcript.approvals.values()].includes(held.id));
  const approvalIds = approvals.map((approval) => approval.id);
  const typingCommand = draft.text.startsWith('/');

  useLayoutEffect(() => {
    onApprovalsChange?.(approvalIds);
    return () => onApprovalsChange?.([]);
  }, [approvalIds.join()]);
  useLayoutEffect(() => {
    if (props.takesFocus) field.current?.focus();
  }, []);
  useEffect(() => {
    if (typingCommand) chat.menu.reload();
  }, [typingCommand]);

  async function send(queue: boolean) {
    const { text, attachments } = draft;
    const name = text.match(/^\/(\S+)/)?.[1]?.toLowerCase();
    const takesAttachments =
      name === 'goal' ||
      !chat.menu.value?.commands.some((command) => command.name === name && command.source === 'built-in');
    if (!text.trim()) return;
    if (openFile && text.trim() === '/file') {
      draft.setText('');
      return draft.toggleOpenFile();
    }
    const { requestId, confirm, restore } = draft.take(!takesAttachments);
    setSentCount(sentCount + 1);
    const sending = chat.send(text, { attachments: takesAttachments ? attachments : [], queue, requestId });
    if (!(await run(() => sending.then(confirm)))) restore();
  }

  async function attach(files: File[]) {
    setMenu(undefined);
    await run(async () => {
      const problems: string[] = [];
      for (const file of files)
        await readAttachment(file)
          .then(draft.add)
          .catch((problem) => problems.push(messageOf(problem)));
      if (problems.length > 0) throw new Error(problems.join(' '));
    });
  }

  function open(chatId: string | null) {
    chat.open(chatId);
    setMenu(undefined);
    field.current?.focus();
  }

  function offerCommands() {
    if (!draft.text.startsWith('/')) draft.setText(draft.text ? `/ ${draft.text}` : '/');
    field.current?.focus();
  }

  return (
    <section class="chat" aria-label={`Chat in ${workspace}`}>
      <header class="row chat-head">
        <h2 class="grow clip">{transcript.title || 'New chat'}</h2>
        {onOpenInTab && id && <IconButton icon="tab" label="Open in Editor Tab" onClick={() => onOpenInTab(id)} />}
        <MenuButton menus={menus} name="History" class="icon-button" face={<Icon name="history" />}>
          <History
            transport={transport}
            base={base}
            currentId={id}
            onOpen={open}
            onDeleted={(deleted) => deleted === id && chat.open(null)}
          />
        </MenuButton>
        <IconButton icon="compose" label="New chat" onClick={() => open(null)} />
      </header>
      {transcript.goal && <GoalBar goal={transcript.goal} onCommand={(text) => run(() => chat.send(text))} />}
      <Log
        key={id}
        items={chat.loaded ? transcript.items : []}
        sentCount={sentCount}
        showThinking={chat.showThinking}
        onOpenPath={onOpenPath}
        onEdit={(unsent) => {
          draft.putBack(unsent.text, chat.attachmentsOf(unsent.id));
          field.current?.focus();
        }}
      >
        {!id && <Welcome workspace={workspace} problem={chat.menu.error ?? chat.models.value?.error} />}
        {approvals.map((approval, index) => (
          <ApprovalCard
            key={approval.id}
            approval={approval}
            transport={transport}
            takesKeys={index === 0}
            onAnswered={() => {
              transcript.settle(approval.id);
              chat.redraw();
            }}
          />
        ))}
        {transcript.busy && approvals.length === 0 && <p class="signal off working activity">Working</p>}
      </Log>
      <div class="column chat-foot">
        <Problem text={error ?? (props.paused ? undefined : chat.problem)} />
        <Problem text={draft.problem} />
        {transcript.todos.length > 0 && <TodoList todos={transcript.todos} />}
        {transcript.pending.size > 0 && (
          <Waiting
            messages={[...transcript.pending.values()]}
            onSwitch={(message) => run(() => chat.act('POST', `pending/${message.id}`, { queue: !message.queue }))}
            onCancel={(message) => run(() => chat.act('DELETE', `pending/${message.id}`))}
          />
        )}
        {transcript.meter && transcript.meter.limit > 0 && <Meter {...transcript.meter} />}
        <Composer
          field={field}
          draft={draft}
          commands={menu ? [] : (chat.menu.value?.commands ?? [])}
          busy={transcript.busy}
          onSend={send}
          onStop={() => run(() => chat.act('POST', 'stop'))}
          onFiles={attach}
        >
          <Controls {...{ transport, openFile, chat, draft, menus, run }} onFiles={attach} onCommands={offerCommands} />
        </Composer>
      </div>
    </section>
  );
}

export function Chat(props: ChatProps) {
  return <WorkspaceChat key={props.workspace} {...props} />;
}

/** For a host that does not use Preact itself. The element needs a height. */
export function mountChat(element: HTMLElement, initial: ChatProps): MountedChat {
  let props = initial;
  render(<Chat {...props} />, element);
  return {
    update(change) {
      props = { ...props, ...change };
      render(<Chat {...props} />, element);
    },
    focus: () => element.querySelector('textarea')?.focus(),
    unmount: () => render(null, element),
  };
}
