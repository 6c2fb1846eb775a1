// What a page or an editor gives the chat component. It is mounted with mountChat() in index.tsx,
// fills its element, and takes its colours and fonts from the variables in ../ui/theme.css.
import type { Transport } from '../ui/transport';

export interface EditorFile {
  path: string;
  /** What its chip calls the folder that holds it, where the editor has several. */
  folder?: string;
}

/** Selected text. Lines count from 1. */
export interface EditorSelection extends EditorFile {
  start_line: number;
  end_line: number;
  text: string;
}

/** `text` is for a buffer with unsaved changes; without it the agent reads the file. */
export interface OpenFile extends EditorFile {
  text?: string;
}

/** Strings that outlive the page: the last chat, the mode, whether thinking is shown, the draft. */
export interface ChatMemory {
  get(key: string): string | null | undefined;
  set(key: string, value: string): void;
}

export interface ChatProps {
  transport: Transport;
  workspace: string;
  memory: ChatMemory;
  /**
   * Where the draft is kept instead, for a host with several views of one workspace. It is written
   * at each key press, and its attachments, up to 2 MiB, under another key when they change.
   */
  draftMemory?: ChatMemory;

  /** The chat to start on, or null for a new one. Left out, the last one is restored. */
  chatId?: string | null;
  /** While true no stream is held open. The chat catches up afterwards. */
  paused?: boolean;
  /** Puts the keyboard in the message field when a workspace's chat appears. */
  takesFocus?: boolean;

  /** Goes along with the next message, unless the person removes it. */
  selection?: EditorSelection;
  /** Changes when the person selects anew. Without it, any change of `selection` counts as that. */
  selectionKey?: string;
  /** What a bare /file toggles. */
  openFile?: OpenFile;

  /** Lets a tool card open its file, and opens a new agent's. A path is absolute, or relative to the workspace. */
  onOpenPath?: (path: string) => void;
  /** Adds "Open in Editor Tab". */
  onOpenInTab?: (chatId: string) => void;
  /** Runs when another chat is shown or the title changes. A new chat has no id yet. */
  onChatChange?: (chatId: string | null, title: string) => void;
  /** Runs with the ids of the approvals that the chat shows, so that a host need not repeat them. */
  onApprovalsChange?: (ids: string[]) => void;
}

export interface MountedChat {
  /** Replaces the given props, and keeps the others. */
  update(props: Partial<ChatProps>): void;
  /** Puts the keyboard in the message field. */
  focus(): void;
  unmount(): void;
}
