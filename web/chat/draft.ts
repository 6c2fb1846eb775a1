// The message being written, with all that goes along with it. It outlasts the page.
import { useState } from 'preact/hooks';
import { labelOf, MAX_ATTACHMENTS } from './attachments';
import type { ChatMemory, ChatProps } from './host';
import type { Attachment } from './types';

/** A browser gives a page about 5 million characters of storage. */
const STORED_ATTACHMENTS_MAX_LENGTH = 2 << 20;

interface Written {
  text: string;
  added: Attachment[];
  withOpenFile: boolean;
  /** The selection that was removed or already sent; another one goes along again. */
  spentSelection?: string;
  /** Of a send that may have arrived. Sent again under it, the same message runs once. */
  requestId?: string;
  /** The names of the attachments that were too large to outlast the last page. */
  lost?: string[];
}

/** A message on its way. Exactly one of the functions must be called. */
export interface Taken {
  requestId: string;
  confirm(usedAttachments: boolean): void;
  restore(): void;
}

export interface Draft {
  text: string;
  attachments: Attachment[];
  withOpenFile: boolean;
  problem?: string;
  setText(text: string): void;
  toggleOpenFile(): void;
  add(attachment: Attachment): void;
  remove(attachment: Attachment): void;
  /** Puts an earlier message before what is there. */
  putBack(text: string, attachments: Attachment[]): void;
  /** Empties it for sending. */
  take(keepAttachments: boolean): Taken;
}

function joined(earlier: Written, later: Written): Written {
  return {
    ...earlier,
    text: [earlier.text, later.text].filter(Boolean).join('\n'),
    added: [...new Set([...earlier.added, ...later.added])],
  };
}

function parsed<Value>(stored: string | null | undefined): Partial<Value> {
  try {
    return JSON.parse(stored || '{}') ?? {};
  } catch {
    return {};
  }
}

/** One workspace's draft. What is on its way stays stored with it until the hub has confirmed it. */
class DraftStore {
  written: Written;
  readonly sending = new Set<Written>();
  #storedAttachments?: Attachment[];

  constructor(
    public memory: ChatMemory,
    private readonly key: string,
  ) {
    const { text = '', withOpenFile = false, requestId } = parsed<Written>(memory.get(key));
    const { added = [], lost } = parsed<Written>(memory.get(`attached.${key}`));
    this.written = { text, added, withOpenFile, requestId, lost };
  }

  change(part: Partial<Written>) {
    this.written = { ...this.written, ...part };
    const { text, added, withOpenFile, requestId } = [...this.sending, this.written].reduce(joined);
    const stored = this.#storedAttachments;
    this.#store(this.key, { text, withOpenFile, requestId });
    if (added.length !== stored?.length || added.some((one, at) => one !== stored[at]))
      this.#storeAttachments(added);
  }

  #storeAttachments(all: Attachment[]) {
    let room = STORED_ATTACHMENTS_MAX_LENGTH;
    const fitting = all.filter((attachment) => {
      const { length } = JSON.stringify(attachment);
      if (length > room) return false;
      room -= length;
      return true;
    });
    const keep = (added: Attachment[]) =>
      this.#store(`attached.${this.key}`, { added, lost: all.filter((one) => !added.includes(one)).map(labelOf) });
    if (!keep(fitting)) keep([]);
    this.#storedAttachments = all;
  }

  /** Typing goes on when the storage is full. */
  #store(key: string, value: Partial<Written>): boolean {
    try {
      this.memory.set(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }
}

/** By workspace, so that all of a draft survives a look at another view. */
const stores = new Map<string, DraftStore>();

export function useDraft({ workspace, selection, openFile, ...host }: ChatProps): Draft {
  const memory = host.draftMemory ?? host.memory;
  const store = stores.get(workspace) ?? new DraftStore(memory, `draft.${workspace}`);
  stores.set(workspace, Object.assign(store, { memory }));
  const [, setVersion] = useState(0);
  const { text, added, withOpenFile, spentSelection, lost } = store.written;
  const selectionKey = selection && (host.selectionKey ?? JSON.stringify(selection));
  const selected: Attachment | undefined =
    selection && selectionKey !== spentSelection ? { type: 'selection', ...selection } : undefined;
  const opened: Attachment | undefined = openFile && withOpenFile ? { type: 'file', ...openFile } : undefined;

  function change(part: Partial<Written>) {
    store.change(part);
    setVersion((last) => last + 1);
  }

  return {
    text,
    withOpenFile,
    attachments: [selected, opened, ...added].filter((attachment) => attachment !== undefined),
    problem: lost?.length ? `Too large to keep over a reload, so attach again: ${lost.join(', ')}` : undefined,
    setText: (next) => change({ text: next }),
    toggleOpenFile: () => change({ withOpenFile: !withOpenFile }),
    add(attachment) {
      if (store.written.added.length >= MAX_ATTACHMENTS)
        throw new Error(`${labelOf(attachment)} is left out: a message takes at most ${MAX_ATTACHMENTS} attachments.`);
      change({ added: [...store.written.added, attachment], lost: undefined });
    },
    remove(attachment) {
      if (attachment === selected) change({ spentSelection: selectionKey });
      else if (attachment === opened) change({ withOpenFile: false });
      else change({ added: added.filter((other) => other !== attachment) });
    },
    putBack: (earlier, attachments) =>
      change(joined({ ...store.written, text: earlier, added: attachments }, store.written)),
    take(keepAttachments) {
      const requestId = store.written.requestId ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
      const taken = { ...store.written, requestId, ...(keepAttachments && { added: [] }) };
      const end = (back?: Written) => {
        store.sending.delete(taken);
        change(back ? joined(back, store.written) : {});
      };
      store.sending.add(taken);
      change({
        text: '',
        requestId: undefined,
        ...(!keepAttachments && { added: [], withOpenFile: false, spentSelection: selectionKey, lost: undefined }),
      });
      return {
        requestId,
        confirm: (used) => end(used || keepAttachments ? undefined : { ...taken, text: '', requestId: undefined }),
        restore: () => end(taken),
      };
    },
  };
}
