// Small pieces that show outside text and states.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { plural, INVISIBLE, visible } from './format';

const MAX_ESCAPES = 500;
const DIFF_LINES_AT_FIRST = 400;

/** Text in which nothing can hide or change places: control and invisible characters are spelt out. */
export function Escaped({ text }: { text: string }) {
  const pieces = text.split(INVISIBLE);
  if (pieces.length > 2 * MAX_ESCAPES) return <>{visible(text)}</>;
  return <>{pieces.map((piece, index) => (index % 2 === 1 ? <span class="escape">{visible(piece)}</span> : piece))}</>;
}

export type Tone = 'green' | 'amber' | 'red' | 'off';

export function Signal({ tone, children }: { tone: Tone; children?: ComponentChildren }) {
  return <span class={`signal ${tone}`}>{children}</span>;
}

export function Problem({ text }: { text?: string | null }) {
  return text ? (
    <p class="callout red" role="alert">
      <Escaped text={text} />
    </p>
  ) : null;
}

/** Names with their values, such as a call's arguments. */
export function Fields({ of }: { of: Record<string, unknown> }) {
  const entries = Object.entries(of).filter(([, value]) => value !== undefined);
  if (entries.length === 0) return null;
  return (
    <dl class="fields scrolls" tabIndex={0}>
      {entries.map(([name, value]) => (
        <>
          <dt>
            <Escaped text={name} />
          </dt>
          <dd>
            <pre>
              <Escaped text={typeof value === 'string' ? value : JSON.stringify(value)} />
            </pre>
          </dd>
        </>
      ))}
    </dl>
  );
}

export function without(object: Record<string, unknown>, keys: string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** A unified diff's lines, each with its class. Before the first hunk, + and - mark the header. */
export function diffLines(diff: string): { text: string; tone?: string }[] {
  let inHunk = false;
  return diff
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)
    .map((text) => {
      // A client's patch may have only the second kind.
      const isHeading = /^(@@|\*\*\* \w+ File: )/.test(text);
      inHunk ||= isHeading;
      if (!inHunk || isHeading) return { text, tone: 'muted' };
      return { text, tone: text.startsWith('+') ? 'green' : text.startsWith('-') ? 'red' : undefined };
    });
}

export function Diff({ text }: { text: string }) {
  const [limit, setLimit] = useState(DIFF_LINES_AT_FIRST);
  const lines = diffLines(text);
  return (
    <>
      <pre class="diff" tabIndex={0}>
        {lines.slice(0, limit).map(({ text: line, tone }) => (
          <span class={tone}>
            <Escaped text={line} />
          </span>
        ))}
      </pre>
      {lines.length > limit && (
        <button type="button" class="link" onClick={() => setLimit(limit * 4)}>
          {plural(lines.length - limit, 'more line')}
        </button>
      )}
    </>
  );
}
