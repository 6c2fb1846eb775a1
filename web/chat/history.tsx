// A workspace's past chats.
import { useState } from 'preact/hooks';
import { timestamp } from '../ui/format';
import { useAction, useLoad } from '../ui/hooks';
import { IconButton } from '../ui/icon';
import { Problem } from '../ui/text';
import type { Transport } from '../ui/transport';
import { LineEditor } from './bars';
import { firstClick } from './click';
import type { ChatSummary } from './types';

const MAX_LISTED = 100;

interface RowProps {
  chat: ChatSummary;
  current: boolean;
  onOpen: () => void;
  onRename: (title: string) => void;
  onDelete: () => void;
}

function HistoryRow({ chat, current, onOpen, onRename, onDelete }: RowProps) {
  const [draft, setDraft] = useState<string>();
  const [deleting, setDeleting] = useState(false);

  function save(event: Event) {
    event.preventDefault();
    if (draft?.trim()) onRename(draft.trim());
    setDraft(undefined);
  }

  if (draft !== undefined) {
    return (
      <form class="row option" onSubmit={save}>
        <LineEditor label="Title" value={draft} onInput={setDraft} onCancel={() => setDraft(undefined)} />
        <button class="button small">Save</button>
      </form>
    );
  }
  return (
    <div class="row option" aria-current={current || undefined} onMouseLeave={() => setDeleting(false)}>
      <button type="button" class="grow" onClick={onOpen}>
        <span class="clip">{chat.title}</span>
        <small class="clip muted">
          {[timestamp(chat.updated_at), chat.owner !== 'operator' && chat.owner, chat.busy && 'at work']
            .filter(Boolean)
            .join(' · ')}
        </small>
      </button>
      <span class="row controls">
        {deleting && (
          <button type="button" class="button small danger" onClick={firstClick(onDelete)}>
            Delete
          </button>
        )}
        {!deleting && <IconButton icon="edit" label={`Rename ${chat.title}`} onClick={() => setDraft(chat.title)} />}
        <IconButton
          icon={deleting ? 'close' : 'trash'}
          label={`${deleting ? 'Keep' : 'Delete'} ${chat.title}`}
          onClick={() => setDeleting(!deleting)}
        />
      </span>
    </div>
  );
}

interface HistoryProps {
  transport: Transport;
  /** The workspace's route. */
  base: string;
  currentId: string | null;
  onOpen: (id: string) => void;
  onDeleted: (id: string) => void;
}

export function History({ transport, base, currentId, onOpen, onDeleted }: HistoryProps) {
  const { value, error, reload } = useLoad(
    () => transport.request<{ chats: ChatSummary[] }>('GET', `${base}/chats`),
    [base],
  );
  const [search, setSearch] = useState('');
  const action = useAction();
  const found = value?.chats.filter(({ title }) => title.toLowerCase().includes(search.toLowerCase()));
  const change = (work: () => Promise<unknown>) => action.run(work).then(reload);

  return (
    <>
      <input
        type="search"
        aria-label="Search chats"
        placeholder="Search chats"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <Problem text={action.error ?? error} />
      {found?.slice(0, MAX_LISTED).map((chat) => (
        <HistoryRow
          key={chat.id}
          chat={chat}
          current={chat.id === currentId}
          onOpen={() => onOpen(chat.id)}
          onRename={(title) => change(() => transport.request('POST', `${base}/chats/${chat.id}`, { title }))}
          onDelete={() =>
            change(() => transport.request('DELETE', `${base}/chats/${chat.id}`).then(() => onDeleted(chat.id)))
          }
        />
      ))}
      {found?.length === 0 && <p class="hint muted">{search ? 'No title matches.' : 'No chats yet.'}</p>}
      {found && found.length > MAX_LISTED && <p class="hint muted">Search to find older chats.</p>}
    </>
  );
}
