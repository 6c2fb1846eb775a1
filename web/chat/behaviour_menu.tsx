import { useEffect } from 'preact/hooks';
import type { Conversation } from './conversation';
import { Choice } from './menu';
import type { Choices, Mode } from './types';

export const MODES: Record<Mode, { label: string; detail: string }> = {
  auto: { label: 'Auto', detail: 'The policy decides what asks' },
  manual: { label: 'Manual', detail: 'Every tool call asks' },
  bypass: { label: 'Bypass', detail: 'Asks only to connect or to leave containment; denials stand' },
};

interface BehaviourMenuProps {
  chat: Conversation;
  onChoose: (change: Choices) => void;
  onMode: (mode: Mode) => void;
}

export function BehaviourMenu({ chat, onChoose, onMode }: BehaviourMenuProps) {
  const { choices, mode, showThinking, setShowThinking } = chat;
  const { value: menu, reload } = chat.menu;
  const efforts = chat.model?.efforts ?? [];
  const agents = menu?.agents.filter((agent) => agent.mode !== 'subagent') ?? [];
  useEffect(reload, [reload]);
  return (
    <>
      <fieldset>
        <legend>Permissions</legend>
        {Object.entries(MODES).map(([name, words]) => (
          <div class="row option">
            <Choice group="mode" {...words} checked={name === mode} onChoose={() => onMode(name as Mode)} />
          </div>
        ))}
      </fieldset>
      <fieldset>
        <legend>Agent</legend>
        {agents.map(({ name, description }) => (
          <div class="row option">
            <Choice
              group="agent"
              label={name}
              detail={description}
              checked={name === chat.agent}
              onChoose={() => onChoose({ agent: name })}
            />
          </div>
        ))}
        {menu?.problems.map((problem) => (
          <p class="callout amber">{problem}</p>
        ))}
      </fieldset>
      <fieldset>
        <legend>Thinking</legend>
        {efforts.length > 0 && (
          <div class="row wrap option efforts">
            {[...new Set([null, 'auto', ...efforts])].map((effort) => (
              <Choice
                group="effort"
                label={effort ?? 'default'}
                checked={effort === (choices.effort ?? null)}
                onChoose={() => onChoose({ effort })}
              />
            ))}
          </div>
        )}
        <label class="row option">
          <input
            type="checkbox"
            checked={showThinking}
            onChange={(event) => setShowThinking(event.currentTarget.checked)}
          />
          Show reasoning
        </label>
      </fieldset>
    </>
  );
}
