// What is pinned around the conversation: the goal, the todo list, waiting messages and the meter.
import { useState } from 'preact/hooks';
import { stopwatch, tokens } from '../ui/format';
import { useNow } from '../ui/hooks';
import { Icon, IconButton } from '../ui/icon';
import { Signal } from '../ui/text';
import { firstClick } from './click';
import type { Goal, PendingMessage, Todo } from './types';

const GOAL_TONES = { active: 'off', paused: 'amber', met: 'green' } as const;
const TODO_WORDS = { pending: 'to do', in_progress: 'under way', completed: 'done' };

interface GoalBarProps {
  goal: Goal & { time: number };
  onCommand: (text: string) => void;
}

export function GoalBar({ goal, onCommand }: GoalBarProps) {
  const { offer } = goal;
  const active = goal.status === 'active';
  const now = useNow(active);
  const [draft, setDraft] = useState<string>();

  const command = (text: string) => firstClick(() => onCommand(text));

  function save(event: Event) {
    event.preventDefault();
    if (draft?.trim() && draft !== goal.objective) onCommand(`/goal edit ${draft}`);
    setDraft(undefined);
  }

  return (
    <section class="goal" aria-label="Goal">
      <div class="column">
        <form class="row" onSubmit={save}>
          <Icon name="goal" />
          {draft === undefined ? (
            <strong class="grow clip" title={goal.objective}>
              {goal.objective}
            </strong>
          ) : (
            <LineEditor label="Objective" value={draft} onInput={setDraft} onCancel={() => setDraft(undefined)} />
          )}
          <span class="row controls">
            {/* Resume never takes the place of Pause, where a second click would hit it. */}
            {goal.status === 'paused' && (
              <IconButton icon="play" label="Resume the goal" onClick={command('/goal resume')} />
            )}
            {draft === undefined && (
              <IconButton icon="edit" label="Edit the goal" onClick={firstClick(() => setDraft(goal.objective))} />
            )}
            {active && <IconButton icon="pause" label="Pause the goal" onClick={command('/goal pause')} />}
            <IconButton icon="close" label="Clear the goal" onClick={command('/goal clear')} />
          </span>
        </form>
        <p class="row wrap progress muted">
          <Signal tone={GOAL_TONES[goal.status]}>{goal.status}</Signal>
          <span class="figure">
            round {goal.round} of {goal.max_rounds} · {stopwatch(goal.elapsed_ms + (active ? now - goal.time : 0))}
          </span>
          {!offer && goal.reason && <span>{goal.reason}</span>}
        </p>
        {offer && (
          <p class="row wrap callout amber">
            <span class="grow offer">Changed course? “{offer}”</span>
            <button type="button" class="button small" onClick={command(`/goal edit ${offer}`)}>
              Update goal
            </button>
            <button type="button" class="button small" onClick={command('/goal resume')}>
              Keep it
            </button>
          </p>
        )}
      </div>
    </section>
  );
}

function focusOnce(element: HTMLInputElement | null) {
  element?.focus();
}

interface LineEditorProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
  onCancel: () => void;
}

/** A field that takes the focus when it appears. Enter submits its form, and Escape cancels. */
export function LineEditor({ label, value, onInput, onCancel }: LineEditorProps) {
  return (
    <input
      class="grow line-editor"
      ref={focusOnce}
      aria-label={label}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
      onKeyDown={(event) => event.key === 'Escape' && onCancel()}
    />
  );
}

export function TodoList({ todos }: { todos: Todo[] }) {
  const done = todos.filter(({ status }) => status === 'completed').length;
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? done < todos.length;
  return (
    <section class="todos" aria-label="Todo list">
      <button type="button" class="row" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon name={open ? 'down' : 'right'} />
        <strong>Todo</strong>
        <span class="muted figure">
          {done} of {todos.length}
        </span>
        {!open && <span class="grow clip muted">{todos.find(({ status }) => status === 'in_progress')?.content}</span>}
      </button>
      {open && (
        <ul class="plain" tabIndex={0}>
          {todos.map(({ content, status }) => (
            <li class={status}>
              <span class="box" role="img" aria-label={TODO_WORDS[status]}>
                {status === 'completed' && <Icon name="check" />}
              </span>
              {content}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

interface WaitingProps {
  messages: PendingMessage[];
  onSwitch: (message: PendingMessage) => void;
  onCancel: (message: PendingMessage) => void;
}

export function Waiting({ messages, onSwitch, onCancel }: WaitingProps) {
  return (
    <ul class="plain waiting" aria-label="Waiting messages">
      {messages.map((message) => (
        <li key={message.id} class="row">
          <button
            type="button"
            class="button small"
            title={message.queue ? 'Steer with it at the next step instead' : 'Queue it until the turn ends instead'}
            onClick={firstClick(() => onSwitch(message))}
          >
            {message.queue ? 'Queued' : 'Steering'}
          </button>
          <span class="grow clip">{message.text}</span>
          <IconButton icon="close" label="Cancel this message" onClick={firstClick(() => onCancel(message))} />
        </li>
      ))}
    </ul>
  );
}

export function Meter({ used, limit }: { used: number; limit: number }) {
  const share = Math.min(100, Math.round((100 * used) / limit));
  return (
    <div
      class="meter row muted figure"
      role="meter"
      aria-label="Context used"
      aria-valuenow={share}
      aria-valuetext={`${used} of ${limit} tokens`}
    >
      <span class={`track ${share >= 90 ? 'red' : share >= 75 ? 'amber' : 'off'}`}>
        <span style={{ width: `${share}%` }} />
      </span>
      {tokens(used)} of {tokens(limit)}
    </div>
  );
}
