// The box in which a message is written, with its slash menu.
import type { ComponentChildren, RefObject } from 'preact';
import { useId, useLayoutEffect, useState } from 'preact/hooks';
import { IconButton } from '../ui/icon';
import { AttachmentChip } from './attachments';
import { firstClick } from './click';
import type { Draft } from './draft';
import type { SlashCommand } from './types';

interface ComposerProps {
  field: RefObject<HTMLTextAreaElement | null>;
  draft: Draft;
  commands: SlashCommand[];
  busy: boolean;
  onSend: (queue: boolean) => void;
  onStop: () => void;
  onFiles: (files: File[]) => void;
  /** The buttons below the text. */
  children: ComponentChildren;
}

function matching(commands: SlashCommand[], text: string): SlashCommand[] {
  const typed = text.match(/^\/(\S*)$/)?.[1]?.toLowerCase();
  if (typed === undefined) return [];
  const rank = ({ name }: SlashCommand) => (name === typed ? -1 : name.toLowerCase().indexOf(typed));
  return commands.filter(({ name }) => name.toLowerCase().includes(typed)).sort((a, b) => rank(a) - rank(b));
}

export function Composer({ field, draft, commands, busy, onSend, onStop, onFiles, children }: ComposerProps) {
  const id = useId();
  const [cursor, setCursor] = useState({ text: '', index: 0, dismissed: false });
  const { index, dismissed } = cursor.text === draft.text ? cursor : { index: 0, dismissed: false };
  const offered = dismissed ? [] : matching(commands, draft.text);
  const active = offered[index];

  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = 'auto';
    field.current.style.height = `${field.current.scrollHeight}px`;
  }, [draft.text]);
  useLayoutEffect(() => {
    document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: 'nearest' });
  }, [index]);

  function complete({ name }: SlashCommand) {
    draft.setText(`/${name} `);
    field.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = event.key === 'ArrowDown' ? 1 : event.key === 'ArrowUp' ? -1 : 0;
    const enter = event.key === 'Enter' && !event.shiftKey;
    if (event.isComposing) return;
    if (active && step)
      setCursor({ text: draft.text, index: (index + step + offered.length) % offered.length, dismissed: false });
    else if (active && event.key === 'Escape') setCursor({ text: draft.text, index: 0, dismissed: true });
    else if (active && ((event.key === 'Tab' && !event.shiftKey) || (enter && draft.text !== `/${active.name}`)))
      complete(active);
    else if (enter) onSend(event.altKey);
    else if (event.key === 'Escape') field.current?.blur();
    else return;
    event.preventDefault();
  }

  /** Send is disabled and Stop vanishes once pressed, and the keyboard would be left on nothing. */
  function press(action: () => void) {
    field.current?.focus();
    action();
  }

  function takeFiles(event: Event, transfer: DataTransfer | null) {
    if (!transfer?.files.length) return;
    const text = event.type === 'paste' && transfer.getData('text/plain');
    event.preventDefault();
    if (text && field.current) {
      field.current.setRangeText(text, field.current.selectionStart, field.current.selectionEnd, 'end');
      draft.setText(field.current.value);
    }
    onFiles([...transfer.files]);
  }

  return (
    <div
      class="composer"
      onDragOver={(event) => event.dataTransfer?.types.includes('Files') && event.preventDefault()}
      onDrop={(event) => takeFiles(event, event.dataTransfer)}
    >
      {active && (
        <ul class="menu plain" id={id} role="listbox" aria-label="Commands" tabIndex={0}>
          {offered.map((command, at) => (
            <li
              class="option"
              id={`${id}-${at}`}
              role="option"
              aria-selected={at === index}
              onClick={() => complete(command)}
            >
              <code class="clip">
                /{command.name} <span class="muted">{command.hint}</span>
              </code>
              <small class="clip muted">{command.description}</small>
            </li>
          ))}
        </ul>
      )}
      {draft.attachments.length > 0 && (
        <div class="row wrap going-along">
          {draft.attachments.map((attachment) => (
            <AttachmentChip attachment={attachment} onRemove={() => draft.remove(attachment)} />
          ))}
        </div>
      )}
      <textarea
        ref={field}
        rows={1}
        aria-label="Message"
        aria-controls={active && id}
        aria-activedescendant={active && `${id}-${index}`}
        placeholder={busy ? 'Enter steers, Alt+Enter queues' : 'Ask, or type / for commands'}
        value={draft.text}
        onInput={(event) => draft.setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onPaste={(event) => takeFiles(event, event.clipboardData)}
      />
      <div class="row controls">
        {children}
        <span class="grow" />
        {/* Stop never takes the place of Send, where a second click would hit it. */}
        {busy && <IconButton icon="stop" label="Stop" primary={!draft.text.trim()} onClick={() => press(onStop)} />}
        <IconButton
          icon="send"
          label="Send"
          primary={!busy || Boolean(draft.text.trim())}
          disabled={!draft.text.trim()}
          onClick={firstClick(() => press(() => onSend(false)))}
        />
      </div>
    </div>
  );
}
