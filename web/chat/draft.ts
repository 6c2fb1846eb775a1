// The message being written, with all that goes along with it.
import { useState } from 'preact/hooks';
import { MAX_ATTACHMENTS } from './attachments';
import type { ChatProps } from './host';
import type { Attachment } from './types';

interface Written {
  text: string;
  added: Attachment[];
  withOpenFile: boolean;
  /** The selection that was removed or already sent; another one goes along again. */
  spentSelection?: string;
}

export interface Draft {
  text: string;
  attachments: Attachment[];
  withOpenFile: boolean;
  setText(text: string): void;
  toggleOpenFile(): void;
  add(attachment: Attachment): void;
  remove(attachment: Attachment): void;
  /** Empties it, and returns a function that puts it back, for when sending fails. */
  take(keepAttachments: boolean): () => void;
}

/** By workspace, so that a draft survives a look at another view. */
const drafts = new Map<string, Written>();

export function useDraft({ workspace, selection, openFile, ...host }: ChatProps): Draft {
  const read = (): Written => drafts.get(workspace) ?? { text: '', added: [], withOpenFile: false };
  const [, setVersion] = useState(0);
  const { text, added, withOpenFile, spentSelection } = read();
  const selectionKey = selection && (host.selectionKey ?? JSON.stringify(selection));
  const selected: Attachment | undefined =
    selection && selectionKey !== spentSelection ? { type: 'selection', ...selection } : undefined;
  const opened: Attachment | undefined = openFile && withOpenFile ? { type: 'file', ...openFile } : undefined;

  function change(part: Partial<Written>) {
    drafts.set(workspace, { ...read(), ...part });
    setVersion((last) => last + 1);
  }

  return {
    text,
    withOpenFile,
    attachments: [selected, opened, ...added].filter((attachment) => attachment !== undefined),
    setText: (next) => change({ text: next }),
    toggleOpenFile: () => change({ withOpenFile: !withOpenFile }),
    add(attachment) {
      if (read().added.length >= MAX_ATTACHMENTS)
        throw new Error(`A message takes at most ${MAX_ATTACHMENTS} attachments.`);
      change({ added: [...read().added, attachment] });
    },
    remove(attachment) {
      if (attachment === selected) change({ spentSelection: selectionKey });
      else if (attachment === opened) change({ withOpenFile: false });
      else change({ added: added.filter((other) => other !== attachment) });
    },
    take(keepAttachments) {
      change(
        keepAttachments ? { text: '' } : { text: '', added: [], withOpenFile: false, spentSelection: selectionKey },
      );
      return () => {
        const since = read();
        change({
          text: since.text ? `${text}\n${since.text}` : text,
          added: [...new Set([...added, ...since.added])],
          withOpenFile,
          spentSelection,
        });
      };
    },
  };
}
