import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon, IconButton } from '../ui/icon';
import type { Attachment, ImageAttachment } from './types';

export const MAX_ATTACHMENTS = 16;
const IMAGE_MAX_BYTES = 6 << 20; // 8 MiB as base64
const TEXT_MAX_BYTES = 1 << 20;
const IMAGE_URL = /^data:image\/(png|jpeg|gif|webp);base64,/;

function dataUrl(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** UTF-8, or UTF-16 after its mark. Any other encoding could only be guessed at. */
async function readText(file: File): Promise<string> {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read; is it a folder?`);
  });
  const mark = bytes.byteLength >= 2 && new DataView(bytes).getUint16(0);
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // Refused below.
  }
  throw new Error(`${file.name} is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image; convert it.`);
}

/** A pasted, dropped or chosen file: an image, or text. */
export async function readAttachment(file: File): Promise<Attachment> {
  const isImage = IMAGE_URL.test(`data:${file.type};base64,`);
  const limit = isImage ? IMAGE_MAX_BYTES : TEXT_MAX_BYTES;
  if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit >> 20} MiB.`);
  if (!isImage) return { type: 'file', path: file.name, text: await readText(file) };
  const { width, height } = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} cannot be read as an image.`);
  });
  return { type: 'image', url: await dataUrl(file), name: file.name, width, height };
}

export function labelOf(attachment: Attachment): string {
  if (attachment.type === 'image') return attachment.name ?? 'image';
  const name = `${typeof attachment.folder === 'string' ? `${attachment.folder} · ` : ''}${attachment.path.split('/').at(-1)}`;
  return attachment.type === 'file' ? name : `${name}:${attachment.start_line}–${attachment.end_line}`;
}

function Lightbox({ image, onClose }: { image: ImageAttachment; onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      class="lightbox"
      ref={dialog}
      aria-label={labelOf(image)}
      onClose={onClose}
      onClick={() => dialog.current?.close()}
    >
      <img src={image.url} alt={labelOf(image)} />
      <button type="button" class="button">
        Close
      </button>
    </dialog>
  );
}

export function AttachmentChip({ attachment, onRemove }: { attachment: Attachment; onRemove?: () => void }) {
  const [enlarged, setEnlarged] = useState(false);
  const label = labelOf(attachment);
  return (
    <span class="attachment row">
      {attachment.type === 'image' && IMAGE_URL.test(attachment.url) ? (
        <>
          <button type="button" class="row" onClick={() => setEnlarged(true)}>
            <img src={attachment.url} alt="" />
            <span class="clip">{label}</span>
            {attachment.width && (
              <span class="muted figure">
                {attachment.width}×{attachment.height}
              </span>
            )}
          </button>
          {enlarged && <Lightbox image={attachment} onClose={() => setEnlarged(false)} />}
        </>
      ) : (
        <>
          <Icon name="file" />
          <span class="clip" title={'path' in attachment ? attachment.path : undefined}>
            {label}
          </span>
        </>
      )}
      {onRemove && <IconButton icon="close" label={`Remove ${label}`} onClick={onRemove} />}
    </span>
  );
}
