// The + menu: what goes along with the next message, and ways to add to it.
import { useRef } from 'preact/hooks';
import { AttachmentChip } from './attachments';
import type { Draft } from './draft';
import type { OpenFile } from './host';

interface ContextMenuProps {
  draft: Draft;
  openFile?: OpenFile;
  onFiles: (files: File[]) => void;
  onPath: (path: string) => void;
}

export function ContextMenu({ draft, openFile, onFiles, onPath }: ContextMenuProps) {
  const chooser = useRef<HTMLInputElement>(null);

  function addPath(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    onPath(String(new FormData(event.currentTarget).get('path')).trim());
    event.currentTarget.reset();
  }

  return (
    <fieldset>
      <legend>With the next message</legend>
      <div class="row wrap hint">
        {draft.attachments.map((attachment) => (
          <AttachmentChip attachment={attachment} onRemove={() => draft.remove(attachment)} />
        ))}
        {draft.attachments.length === 0 && <span class="muted">Nothing yet. You can also paste or drop files.</span>}
      </div>
      {openFile && (
        <label class="row option">
          <input type="checkbox" checked={draft.withOpenFile} onChange={draft.toggleOpenFile} />
          <span class="clip">The open file, {openFile.path}</span>
        </label>
      )}
      <form class="row hint" onSubmit={addPath}>
        <input
          class="grow mono"
          name="path"
          aria-label="A file of the workspace"
          placeholder="src/main.c"
          autocomplete="off"
          required
        />
        <button class="button">Add</button>
      </form>
      <button type="button" class="option link" onClick={() => chooser.current?.click()}>
        Choose an image or a text file…
      </button>
      <input
        type="file"
        ref={chooser}
        multiple
        hidden
        onChange={(event) => onFiles([...(event.currentTarget.files ?? [])])}
      />
    </fieldset>
  );
}
