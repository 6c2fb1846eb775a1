import '@xterm/xterm/css/xterm.css';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../ui/format';
import { useAction } from '../ui/hooks';
import { IconButton } from '../ui/icon';
import { Escaped, Problem } from '../ui/text';
import { workspacePath } from '../ui/transport';
import { useActive, useLive } from './live';
import { linkTo } from './route';
import type { Screen } from './screen';
import type { TerminalInfo, Workspace } from './types';
import { hasAgent, NoWorkspaces, TerminalState, useTerminals } from './workspaces';

function Owner({ owner }: TerminalInfo) {
  return <span class="owner clip muted">{owner === 'operator' ? 'yours' : <Escaped text={`opened by ${owner}`} />}</span>;
}

function ScreenView({ path, takesFocus }: { path: string; takesFocus: boolean }) {
  const { session } = useLive();
  const active = useActive();
  const element = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Screen>();
  const [problem, setProblem] = useState<string>();

  useEffect(() => {
    const opening = import('./screen').then(({ Screen }) =>
      element.current ? new Screen(element.current, session, path, setProblem) : undefined,
    );
    opening.then(
      (opened) => {
        setScreen(opened);
        if (takesFocus) opened?.focus();
      },
      (error) => setProblem(`The terminal could not be loaded; reload the page. ${messageOf(error)}`),
    );
    return () =>
      void opening.then(
        (opened) => opened?.close(),
        () => {},
      );
  }, [path]);

  useEffect(() => {
    if (!screen || !active) return;
    const controller = new AbortController();
    void screen.watch(controller.signal);
    return () => controller.abort();
  }, [screen, active]);

  return (
    <>
      <Problem text={active ? problem : undefined} />
      <div class="screen">
        <div ref={element} />
      </div>
    </>
  );
}

interface OpenTerminalProps {
  workspace: string;
  terminal: TerminalInfo;
  /** Counts when it opens. */
  takesFocus: boolean;
  onKilled: () => void;
}

function OpenTerminal({ workspace, terminal, takesFocus, onKilled }: OpenTerminalProps) {
  const { session, epoch } = useLive();
  const action = useAction(epoch);
  const [confirming, setConfirming] = useState(false);
  const path = `${workspacePath(workspace)}/terminals/${encodeURIComponent(terminal.id)}`;
  const exited = terminal.state === 'exited';

  async function kill() {
    if (!confirming && !exited) setConfirming(true);
    else if (await action.run(() => session.request('DELETE', path))) onKilled();
  }

  return (
    <section class="panel terminal-pane" aria-label={`Terminal ${terminal.name}`}>
      <header class="row">
        <h2 class="clip">
          <Escaped text={terminal.name} />
        </h2>
        <TerminalState {...terminal} />
        <Owner {...terminal} />
        {terminal.contained && <span class="signal green">contained</span>}
        {!terminal.sandbox && <span class="signal red">no sandbox</span>}
        <code class="grow clip muted">
          <Escaped text={terminal.cwd} />
        </code>
        <span class="muted wide-only">
          <kbd>Shift Esc</kbd> to leave
        </span>
        <button type="button" class="button small danger" onClick={kill} onBlur={() => setConfirming(false)}>
          {exited ? 'Close' : confirming ? 'Really kill' : 'Kill'}
        </button>
      </header>
      <Problem text={action.error} />
      <ScreenView path={path} takesFocus={takesFocus} />
    </section>
  );
}

interface GroupProps {
  workspace: Workspace;
  current?: string;
  onList: (terminals: TerminalInfo[]) => void;
}

function Group({ workspace, current, onList }: GroupProps) {
  const { session, epoch } = useLive();
  const terminals = useTerminals(workspace);
  const action = useAction(epoch);
  useEffect(() => terminals.value && onList(terminals.value), [terminals.value]);

  async function create() {
    const { result } = await session.request<{ result: string }>(
      'POST',
      `${workspacePath(workspace.name)}/tools/terminal_create`,
      {},
    );
    location.hash = linkTo('terminals', workspace.name, result);
    terminals.reload();
  }

  return (
    <section>
      <div class="row group">
        <h2 class="grow clip">
          <Escaped text={workspace.name} />
        </h2>
        <IconButton
          icon="plus"
          label={`New terminal in ${workspace.name}`}
          disabled={action.busy}
          onClick={() => action.run(create)}
        />
      </div>
      <Problem text={action.error ?? terminals.error} />
      {terminals.value?.map((terminal) => (
        <a
          key={terminal.id}
          class="side-item"
          href={linkTo('terminals', workspace.name, terminal.id)}
          aria-current={terminal.id === current || undefined}
        >
          <span class="row">
            <span class="grow clip">
              <Escaped text={terminal.name} />
            </span>
            <TerminalState {...terminal} />
          </span>
          <Owner {...terminal} />
          {terminal.command && (
            <code class="clip muted">
              <Escaped text={terminal.command} />
            </code>
          )}
        </a>
      ))}
    </section>
  );
}

export function Terminals({ workspace, terminal: id }: { workspace?: string; terminal?: string }) {
  const workspaces = useLive().workspaces.filter(hasAgent);
  const [lists, setLists] = useState(new Map<string, TerminalInfo[]>());
  const candidates = workspaces
    .filter(({ name }) => workspace === undefined || name === workspace)
    .flatMap(({ name }) => lists.get(name)?.map((terminal) => ({ workspace: name, terminal })) ?? []);
  const open = candidates.find(({ terminal }) => id === undefined || terminal.id === id);

  // Once the address names the terminal, keys never reach another that takes its place in the list.
  useEffect(() => {
    if (open && id === undefined) location.replace(linkTo('terminals', open.workspace, open.terminal.id));
  }, [open?.terminal.id, id]);

  if (workspaces.length === 0) return <NoWorkspaces />;
  return (
    <div class="split">
      <nav class="side" aria-label="Terminals">
        {workspaces.map((item) => (
          <Group
            key={item.name}
            workspace={item}
            current={open?.terminal.id}
            onList={(list) => setLists((last) => new Map(last).set(item.name, list))}
          />
        ))}
      </nav>
      {open ? (
        <OpenTerminal
          key={open.terminal.id}
          {...open}
          // Only one that was asked for: the first in the list may turn up while keys are meant for a card.
          takesFocus={id !== undefined}
          onKilled={() =>
            setLists((last) =>
              new Map(last).set(
                open.workspace,
                last.get(open.workspace)?.filter((item) => item.id !== open.terminal.id) ?? [],
              ),
            )
          }
        />
      ) : (
        <div class="panel terminal-pane vacant">
          <h2>No terminal is open here</h2>
          <p class="muted">Those that callers create appear in the list. Choose one, or start your own with +.</p>
        </div>
      )}
    </div>
  );
}
