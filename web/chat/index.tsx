// The chat component. host.ts says what it needs.
import { render, type ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ApprovalCard } from '../ui/approval';
import '../ui/base.css';
import { useAction } from '../ui/hooks';
import { Icon, IconButton } from '../ui/icon';
import { Problem, Signal } from '../ui/text';
import { readAttachment } from './attachments';
import { GoalBar, Meter, TodoList, Waiting } from './bars';
import { BehaviourMenu, DEFAULT_AGENT, MODES } from './behaviour_menu';
import './chat.css';
import { Composer } from './composer';
import { ContextMenu } from './context_menu';
import { useConversation } from './conversation';
import { useDraft } from './draft';
import { History } from './history';
import type { ChatProps, MountedChat } from './host';
import { Log } from './log';
import { Menu } from './menu';
import { ModelMenu } from './model_menu';

const MENUS = { history: 'History', context: 'Add context', model: 'Model', behaviour: 'Behaviour' };
type MenuName = keyof typeof MENUS;

function Welcome({ workspace, problem }: { workspace: string; problem?: string }) {
  return (
    <div class="welcome stack">
      <h2>What shall we do in {workspace}?</h2>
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
  const [menu, setMenu] = useState<MenuName>();
  const [sentCount, setSentCount] = useState(0);
  const { run, error } = useAction();
  const approvals = props.paused ? [] : chat.held.filter((held) => [...transcript.approvals.values()].includes(held.id));
  const approvalIds = approvals.map((approval) => approval.id);
  const typingCommand = draft.text.startsWith('/');

  useLayoutEffect(() => {
    onApprovalsChange?.(approvalIds);
    return () => onApprovalsChange?.([]);
  }, [approvalIds.join()]);
  useEffect(() => {
    if (typingCommand || menu === 'behaviour') chat.menu.reload();
  }, [typingCommand, menu]);

  async function send(queue: boolean) {
    const { text, attachments } = draft;
    const name = text.match(/^\/(\S+)/)?.[1];
    const reachesModel = !chat.menu.value?.commands.some((command) => command.name === name && command.source === 'built-in');
    if (!text.trim()) return;
    const restore = draft.take(!reachesModel);
    if (openFile && text.trim() === '/file') return draft.toggleOpenFile();
    setSentCount(sentCount + 1);
    if (!(await run(() => chat.send(text, reachesModel ? attachments : [], queue)))) restore();
  }

  async function attach(files: File[]) {
    for (const file of files) draft.add(await readAttachment(file));
    setMenu(undefined);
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

  const opener = (name: MenuName, style: string, content: ComponentChildren, label = MENUS[name]) => (
    <button type="button" class={style} title={label} aria-label={label} aria-haspopup="dialog" aria-expanded={menu === name} onClick={() => setMenu(menu === name ? undefined : name)}>
      {content}
    </button>
  );
  const panel = (name: MenuName, content: ComponentChildren) =>
    menu === name && (
      <Menu label={MENUS[name]} onClose={() => setMenu(undefined)}>
        {content}
      </Menu>
    );
  const modelName = chat.model?.name ?? chat.modelId ?? 'No model';
  const agent = chat.choices.agent ?? DEFAULT_AGENT;
  const behaviour = MODES[chat.mode].label + (agent === DEFAULT_AGENT ? '' : ` · ${agent}`);

  return (
    <section class="chat" aria-label={`Chat in ${workspace}`}>
      <header class="row chat-head">
        <h2 class="grow clip">{transcript.title || 'New chat'}</h2>
        {onOpenInTab && id && <IconButton icon="tab" label="Open in Editor Tab" onClick={() => onOpenInTab(id)} />}
        {opener('history', 'icon-button', <Icon name="history" />)}
        <IconButton icon="compose" label="New chat" onClick={() => open(null)} />
        {panel('history', <History transport={transport} base={base} currentId={id} onOpen={open} onDeleted={(deleted) => deleted === id && chat.open(null)} />)}
      </header>
      {transcript.goal && (
        <GoalBar
          goal={transcript.goal}
          offer={transcript.goalOffer}
          onCommand={(text) => run(() => chat.send(text))}
          onDismissOffer={() => {
            transcript.goalOffer = undefined;
            chat.redraw();
          }}
        />
      )}
      <Log key={id} items={chat.loaded ? transcript.items : []} sentCount={sentCount} showThinking={chat.showThinking} onOpenPath={onOpenPath}>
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
          onFiles={(files) => run(() => attach(files))}
        >
          {opener('context', 'icon-button', <Icon name="plus" />)}
          <IconButton icon="slash" label="Commands" onClick={offerCommands} />
          {opener('model', 'chip model-chip', <span class="clip">{chat.models.value?.online === false ? <Signal aspect="red">Offline</Signal> : modelName}</span>, `Model: ${chat.models.value?.online === false ? 'Offline' : modelName}`)}
          {opener('behaviour', `chip ${chat.mode === 'bypass' ? 'red' : ''}`, <span class="clip">{behaviour}</span>, `Behaviour: ${behaviour}`)}
          {panel('context', <ContextMenu draft={draft} openFile={openFile} onFiles={(files) => run(() => attach(files))} onPath={(path) => run(async () => draft.add({ type: 'file', path }))} />)}
          {panel('model', <ModelMenu transport={transport} base={base} models={chat.models} current={chat.modelId} onChoose={(model) => run(() => chat.choose({ model }))} />)}
          {panel(
            'behaviour',
            <BehaviourMenu
              menu={chat.menu.value}
              efforts={chat.model?.efforts ?? []}
              choices={chat.choices}
              onChoose={(change) => run(() => chat.choose(change))}
              mode={chat.mode}
              onMode={chat.setMode}
              showThinking={chat.showThinking}
              onShowThinking={chat.setShowThinking}
            />,
          )}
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
    unmount: () => render(null, element),
  };
}
