// The composer's four controls, with the menus that they open.
import { Icon, IconButton } from '../ui/icon';
import { Signal } from '../ui/text';
import { BehaviourMenu, MODES } from './behaviour_menu';
import { ContextMenu } from './context_menu';
import { DEFAULT_AGENT, type Conversation } from './conversation';
import type { Draft } from './draft';
import type { ChatProps } from './host';
import { MenuButton, type Menus } from './menu';
import { ModelMenu } from './model_menu';
import type { Choices } from './types';

interface ControlsProps extends Pick<ChatProps, 'transport' | 'openFile'> {
  chat: Conversation;
  draft: Draft;
  menus: Menus;
  run: (work: () => Promise<unknown>) => void;
  onFiles: (files: File[]) => void;
  onCommands: () => void;
}

export function Controls({ transport, openFile, chat, draft, menus, run, onFiles, onCommands }: ControlsProps) {
  const offline = chat.models.value?.online === false;
  const model = offline ? 'Offline' : (chat.model?.name ?? chat.modelId ?? (chat.models.value ? 'No model' : '…'));
  const behaviour = MODES[chat.mode].label + (chat.agent === DEFAULT_AGENT ? '' : ` · ${chat.agent}`);
  const choose = (change: Choices) => run(() => chat.choose(change));

  return (
    <>
      <MenuButton menus={menus} name="Add context" class="icon-button" face={<Icon name="plus" />}>
        <ContextMenu
          draft={draft}
          openFile={openFile}
          onFiles={onFiles}
          onPath={(path) => run(async () => draft.add({ type: 'file', path }))}
        />
      </MenuButton>
      <IconButton icon="slash" label="Commands" onClick={onCommands} />
      <MenuButton
        menus={menus}
        name="Model"
        value={model}
        class="chip model-chip"
        face={offline ? <Signal tone="red">{model}</Signal> : <span class="clip">{model}</span>}
      >
        <ModelMenu
          transport={transport}
          base={chat.base}
          models={chat.models}
          current={chat.modelId}
          onChoose={(id) => choose({ model: id })}
        />
      </MenuButton>
      <MenuButton
        menus={menus}
        name="Behaviour"
        value={behaviour}
        class={chat.mode === 'bypass' ? 'chip red' : 'chip'}
        face={<span class="clip">{behaviour}</span>}
      >
        <BehaviourMenu chat={chat} onChoose={choose} onMode={(mode) => run(() => chat.setMode(mode))} />
      </MenuButton>
    </>
  );
}
