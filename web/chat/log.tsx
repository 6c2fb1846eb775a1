// The conversation. Only its end is drawn at first, and an item again only when it has changed.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { duration, plural } from '../ui/format';
import { Icon, IconButton } from '../ui/icon';
import { Signal } from '../ui/text';
import { AttachmentChip } from './attachments';
import { Markdown } from './markdown';
import { ToolCard } from './tool_card';
import type { Item } from './transcript';

const ITEMS_AT_FIRST = 60;
const ITEMS_PER_STEP = 200;
const NEAR_END_PX = 40;

interface ItemOptions {
  showThinking: boolean;
  onOpenPath?: (path: string) => void;
  onEdit: (unsent: Extract<Item, { kind: 'unsent' }>) => void;
}

function Fold({
  label,
  openAtFirst = false,
  children,
}: {
  label: string;
  openAtFirst?: boolean;
  children: ComponentChildren;
}) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? openAtFirst;
  return (
    <div class="fold">
      <button type="button" class="row muted" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon name={open ? 'down' : 'right'} />
        {label}
      </button>
      {open && <div class="fold-body muted">{children}</div>}
    </div>
  );
}

function Answer({ item, showThinking }: { item: Extract<Item, { kind: 'answer' }>; showThinking: boolean }) {
  const stillThinking = item.streaming && !item.text;
  const thought = item.thinkingMs > 0 ? `Thought for ${duration(item.thinkingMs)}` : 'Thought';
  return (
    <>
      {showThinking && item.thinking && (
        <Fold label={stillThinking ? 'Thinking…' : thought} openAtFirst={stillThinking}>
          <p class="verbatim">{item.thinking.trim()}</p>
        </Fold>
      )}
      {item.text && <Markdown text={item.text} />}
    </>
  );
}

function contentOf(item: Item, { showThinking, onOpenPath, onEdit }: ItemOptions): ComponentChildren {
  if (item.superseded) return null;
  switch (item.kind) {
    case 'user':
      return (
        <div class="said stack">
          {item.caller && item.caller !== 'operator' && <span class="sender muted">{item.caller}</span>}
          <p class="verbatim">{item.text}</p>
          {item.attachments.length > 0 && (
            <div class="row wrap">
              {item.attachments.map((attachment) => (
                <AttachmentChip attachment={attachment} />
              ))}
            </div>
          )}
        </div>
      );
    case 'unsent':
      return (
        <div class="said unsent stack">
          <p class="verbatim">{item.text}</p>
          <p class="row">
            <Signal tone="amber">Not sent</Signal>
            <span class="grow" />
            <IconButton icon="edit" label="Put it back in the box" onClick={() => onEdit(item)} />
          </p>
        </div>
      );
    case 'command':
      return (
        <>
          <p class="said verbatim mono">{item.text}</p>
          {item.reply && <Markdown text={item.reply} />}
        </>
      );
    case 'answer':
      return <Answer item={item} showThinking={showThinking} />;
    case 'tool':
      return <ToolCard item={item} onOpenPath={onOpenPath} />;
    case 'note':
      return <p class={`callout verbatim ${item.tone}`}>{item.text}</p>;
    case 'divider':
      return item.details ? (
        <Fold label={item.text}>
          <Markdown text={item.details} />
        </Fold>
      ) : (
        <p class="divider row muted">{item.text}</p>
      );
  }
}

function Entry({ item, ...options }: { item: Item } & ItemOptions) {
  return useMemo(
    () => <div class={`entry entry-${item.kind}${item.nested ? ' nested' : ''}`}>{contentOf(item, options)}</div>,
    [item, options.showThinking, options.onOpenPath],
  );
}

interface LogProps extends ItemOptions {
  items: Item[];
  /** When this changes, the view returns to the end. */
  sentCount: number;
  /** What follows the last item. */
  children: ComponentChildren;
}

export function Log({ items, sentCount, children, ...options }: LogProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const place = useRef({ atEnd: true, top: 0 });
  const [away, setAway] = useState(false);
  const [limit, setLimit] = useState(ITEMS_AT_FIRST);
  const first = Math.max(0, items.length - limit);

  function toEnd() {
    if (!scroller.current) return;
    scroller.current.scrollTop = scroller.current.scrollHeight;
    place.current = { atEnd: true, top: scroller.current.scrollTop };
    setAway(false);
  }

  // Only scrolling up leaves the end: growing content also fires this, before it is followed.
  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: { currentTarget: HTMLElement }) {
    const atEnd =
      scrollHeight - scrollTop - clientHeight < NEAR_END_PX || (place.current.atEnd && scrollTop >= place.current.top);
    place.current = { atEnd, top: scrollTop };
    setAway(!atEnd);
  }

  useLayoutEffect(toEnd, [sentCount]);
  useLayoutEffect(() => {
    if (place.current.atEnd) toEnd();
  });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => place.current.atEnd && toEnd());
    for (const element of [scroller.current, scroller.current?.firstElementChild])
      if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return (
    <div class="log-frame">
      <div class="log" ref={scroller} onScroll={onScroll} role="log" aria-label="Conversation" tabIndex={0}>
        <div class="column">
          {first > 0 && (
            <button type="button" class="button small earlier" onClick={() => setLimit(limit + ITEMS_PER_STEP)}>
              Show earlier ({plural(first, 'item')})
            </button>
          )}
          {items.slice(first).map((item, index) => (
            <Entry key={first + index} item={item} {...options} />
          ))}
          {children}
        </div>
      </div>
      {away && <IconButton icon="down" label="Go to the end" onClick={toEnd} />}
    </div>
  );
}
