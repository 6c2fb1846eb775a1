import { useState } from 'preact/hooks';
import { duration } from '../ui/format';
import { Icon, IconButton } from '../ui/icon';
import { Diff, diffLines, Escaped, Fields, Signal, without } from '../ui/text';
import type { Item } from './transcript';

type ToolItem = Extract<Item, { kind: 'tool' }>;

/** For a tool that names no subject, such as an MCP server's. */
const SUBJECT_KEYS = [
  'command',
  'pattern',
  'glob',
  'path',
  'url',
  'query',
  'description',
  'prompt',
  'skill_name',
  'name',
  'text',
  'key',
];
const OPEN_DIFF_MAX_LINES = 40;

function titleFromName(tool: string): string {
  if (tool.includes('__')) return tool.replace('__', ': ');
  const words = tool.replace(/^agent_/, '').replaceAll('_', ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** A command that fails is still a call that succeeded. The last line of its output says how it ended. */
function badEnding(output: string): string | undefined {
  const last = output.slice(output.lastIndexOf('\n') + 1);
  const code = last.match(/(?:^\[exit code |"exit_code":)([1-9]\d*)/)?.[1];
  return last === '[timed out]' ? 'timed out' : code && `exit ${code}`;
}

function Status({ display, held, result }: ToolItem) {
  if (!result) return held ? <Signal tone="amber">asks</Signal> : <span class="signal off working">running</span>;
  if (result.skipped) return <Signal tone="off">not run</Signal>;
  if (!result.ok) return <Signal tone="red">{result.code === 'denied' ? 'denied' : 'failed'}</Signal>;
  const ending = display?.shell && badEnding(result.output);
  if (ending) return <Signal tone="red">{ending}</Signal>;
  return (
    <span class="row done muted figure">
      {duration(result.ms)}
      <Icon name="check" />
      <span class="unseen">done</span>
    </span>
  );
}

export function ToolCard({ item, onOpenPath }: { item: ToolItem; onOpenPath?: (path: string) => void }) {
  const { tool, display, result } = item;
  const given = (
    typeof item.arguments === 'object' && item.arguments !== null ? item.arguments : { arguments: item.arguments }
  ) as Record<string, unknown>;
  const subjectKeys = display?.subject ? [display.subject] : SUBJECT_KEYS;
  const subject = subjectKeys.map((key) => given[key]).find((value) => typeof value === 'string') ?? '';
  const path = result?.path ?? given.path;
  const lines = result?.diff ? diffLines(result.diff) : [];
  const count = (tone: string) => lines.filter((line) => line.tone === tone).length;
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? (lines.length > 0 && lines.length <= OPEN_DIFF_MAX_LINES);

  return (
    <div class="tool">
      <div class="row tool-head">
        <button type="button" class="row grow" aria-expanded={open} title={tool} onClick={() => setChosen(!open)}>
          <Icon name={open ? 'down' : 'right'} />
          <strong class="clip">{display?.title ?? titleFromName(tool)}</strong>
          <code class="grow clip muted">
            <Escaped text={subject.slice(0, 300)} />
          </code>
          {lines.length > 0 && (
            <span class="mono figure changes">
              <span class="green">+{count('green')}</span> <span class="red">−{count('red')}</span>
            </span>
          )}
          <Status {...item} />
        </button>
        {onOpenPath && typeof path === 'string' && (
          <IconButton icon="tab" label={`Open ${path}`} onClick={() => onOpenPath(path)} />
        )}
      </div>
      {open && (
        <div class="stack tool-body">
          {result?.diff ? <Diff text={result.diff} /> : <Fields of={without(given, ['max_bytes'])} />}
          {result?.output && !result.diff && (
            <pre class="well scrolls" tabIndex={0}>
              {result.output}
            </pre>
          )}
        </div>
      )}
    </div>
  );
}
