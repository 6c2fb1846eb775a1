// A workspace's card, and what other views need to know of workspaces.
import { plural } from '../ui/format';
import { useLoad, useNow, type Loaded } from '../ui/hooks';
import { Icon } from '../ui/icon';
import { Escaped, Problem, Signal, type Tone } from '../ui/text';
import { workspacePath } from '../ui/transport';
import { useActive, useEvents, useLive, usePoll } from './live';
import { linkTo } from './route';
import type { McpServer, TerminalInfo, Workspace } from './types';

const TERMINAL_POLL_MS = 3000;
const LATE_HEARTBEAT_S = 65;
const SERVER_TONES: Record<string, Tone> = { connected: 'green', starting: 'amber', failed: 'red' };
const TERMINAL_TONES: Record<string, Tone> = { running: 'green', waiting: 'amber', exited: 'red' };

/** Another program that registers has no terminals to watch, and no chat. */
export function hasAgent(workspace: Workspace): boolean {
  return workspace.status?.sandbox !== undefined;
}

export function useTerminals(workspace: Workspace): Loaded<TerminalInfo[]> {
  const { session, epoch } = useLive();
  const active = useActive();
  const list = async () =>
    (await session.request<{ result: TerminalInfo[] }>('GET', `${workspacePath(workspace.name)}/terminals`)).result;
  const terminals = useLoad(() => (active && hasAgent(workspace) ? list() : undefined), [workspace, epoch, active]);
  usePoll(TERMINAL_POLL_MS, terminals.reload);
  useEvents(300, (events) => {
    if (
      events.some(
        (event) => event.type === 'call' && event.workspace === workspace.name && event.tool.startsWith('terminal_'),
      )
    )
      terminals.reload();
  });
  return terminals;
}

export function TerminalState({ state }: TerminalInfo) {
  return <Signal tone={TERMINAL_TONES[state] ?? 'off'}>{state}</Signal>;
}

export function NoWorkspaces() {
  return (
    <div class="panel empty stack">
      <h2>No workspaces yet</h2>
      <p class="muted">Serve a folder, and it appears here:</p>
      <pre class="well">signalbox up ~/your/project</pre>
      <p class="muted">Or open the folder in VS Code with the signalbox extension.</p>
    </div>
  );
}

function listOf<Item>(value: unknown): Item[] {
  return Array.isArray(value) ? value.filter(Boolean) : [];
}

function Heartbeat({ at }: { at: number }) {
  const seconds = Math.max(0, Math.round((useNow(useActive()) - at) / 1000));
  return <span class={seconds > LATE_HEARTBEAT_S ? 'signal amber' : 'muted figure'}>heartbeat {seconds} s ago</span>;
}

function Server({ name, state, tools, reason, target }: McpServer) {
  return (
    <li>
      <div class="line">
        <span class="tag">MCP</span>
        <strong class="clip">
          <Escaped text={String(name)} />
        </strong>
        <span class="grow clip muted">
          <Escaped text={typeof tools === 'number' ? plural(tools, 'tool') : String(target ?? '')} />
        </span>
        <Signal tone={SERVER_TONES[state] ?? 'off'}>{String(state)}</Signal>
      </div>
      {reason && <p class="aside muted">{String(reason)}</p>}
    </li>
  );
}

export function WorkspaceCard({ workspace, heartbeatAt }: { workspace: Workspace; heartbeatAt?: number }) {
  const { name, root, url, status, problem, contained, why_not_contained } = workspace;
  const terminals = useTerminals(workspace);
  const sandbox = String(status?.sandbox?.state ?? 'unknown');
  return (
    <article class="panel workspace" aria-label={`Workspace ${name}`}>
      <header>
        <div class="row">
          <h3 class="grow clip">
            <Escaped text={name} />
          </h3>
          {hasAgent(workspace) && (
            <>
              <a href={linkTo('terminals', name)}>Terminals</a>
              <a href={linkTo('chat', name)}>Chat</a>
            </>
          )}
        </div>
        <p class="mono muted">
          <Escaped text={root ?? url} />
        </p>
        <div class="row wrap">
          <Signal tone={sandbox === 'on' ? 'green' : sandbox === 'unknown' ? 'off' : 'amber'}>
            sandbox {sandbox}
          </Signal>
          <Signal tone={contained ? 'green' : 'amber'}>{contained ? 'contained' : 'not contained'}</Signal>
          {heartbeatAt !== undefined && <Heartbeat at={heartbeatAt} />}
        </div>
        {why_not_contained && (
          <p class="muted">
            Not contained: <Escaped text={why_not_contained} />.
          </p>
        )}
        <Problem text={problem} />
        {listOf(status?.sandbox?.warnings).map((warning) => (
          <p class="callout amber">{String(warning)}</p>
        ))}
        {terminals.error && <p class="callout red">{terminals.error}</p>}
      </header>
      <ul class="plain lines">
        {terminals.value?.map((terminal) => (
          <li key={terminal.id}>
            <a class="line" href={linkTo('terminals', name, terminal.id)}>
              <Icon name="terminal" />
              <strong class="clip">
                <Escaped text={terminal.name} />
              </strong>
              <code class="grow clip muted">
                <Escaped text={terminal.command ?? ''} />
              </code>
              <TerminalState {...terminal} />
            </a>
          </li>
        ))}
        {listOf<McpServer>(status?.servers).map((server) => (
          <Server {...server} />
        ))}
      </ul>
    </article>
  );
}
