// The frame around the views.
import { useRef, useState } from 'preact/hooks';
import { ApprovalCard } from '../ui/approval';
import { plural } from '../ui/format';
import type { Approval } from '../ui/held';
import { isTyping, useAction, useDocumentEvent } from '../ui/hooks';
import { Icon, IconButton, type IconName } from '../ui/icon';
import { Problem, Signal } from '../ui/text';
import { useNotifications, useTabTitle } from './attention';
import { Audit } from './audit';
import { ChatView } from './chat_view';
import { useLive } from './live';
import { Overview } from './overview';
import { Policy } from './policy';
import { linkTo, useRoute } from './route';
import { Terminals } from './terminals';

const THEME_KEY = 'signalbox.theme';
const VIEWS = [
  { name: 'overview', title: 'Overview', icon: 'overview' },
  { name: 'terminals', title: 'Terminals', icon: 'terminal' },
  { name: 'chat', title: 'Chat', icon: 'chat' },
  { name: 'audit', title: 'Audit', icon: 'audit' },
  { name: 'policy', title: 'Policy', icon: 'policy' },
] as const satisfies { name: string; title: string; icon: IconName }[];

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? 'system';
}

/** Switching back to the system's theme follows the system again. */
function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  if ((localStorage.getItem(THEME_KEY) ?? system) === system)
    localStorage.setItem(THEME_KEY, system === 'dark' ? 'light' : 'dark');
  else localStorage.removeItem(THEME_KEY);
  applyTheme();
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 36 16" aria-hidden="true">
      <rect width="36" height="16" rx="8" />
      {['green', 'amber', 'red'].map((tone, index) => (
        <circle class={tone} cx={8.5 + 9.5 * index} cy="8" r="3.3" />
      ))}
    </svg>
  );
}

/** The oldest approval, above whichever view is open. */
function Dock({ approvals, takesKeys }: { approvals: Approval[]; takesKeys: boolean }) {
  const { session } = useLive();
  const [foldedAt, setFoldedAt] = useState<string>();
  const [oldest] = approvals;
  const newest = approvals.at(-1)?.id;
  if (!oldest) return null;
  const folded = foldedAt === newest;
  return (
    <aside class={folded ? 'dock folded' : 'dock'} aria-label="Pending approvals">
      <div class="row dock-bar">
        <a class="grow" href={linkTo('overview')}>
          {plural(approvals.length, 'approval')} waiting
        </a>
        <IconButton
          icon={folded ? 'down' : 'up'}
          label={folded ? 'Show the approval' : 'Fold away'}
          onClick={() => setFoldedAt(folded ? undefined : newest)}
        />
      </div>
      {!folded && <ApprovalCard key={oldest.id} approval={oldest} transport={session} takesKeys={takesKeys} />}
    </aside>
  );
}

function LinkNotice() {
  const { link } = useLive();
  if (link !== 'away' && link !== 'unverified') return null;
  return (
    <p class="link-notice callout red" role="alert">
      {link === 'away'
        ? 'The hub is away. This page reconnects by itself; if the hub has stopped, run '
        : 'What answers here is not the hub that you signed in to. Run '}
      <code>{link === 'away' ? 'signalbox up' : 'signalbox open'}</code>.
    </p>
  );
}

export function App() {
  const live = useLive();
  const [name, workspace, terminal] = useRoute();
  const view = VIEWS.find((candidate) => candidate.name === name) ?? VIEWS[0];
  const [inChat, setInChat] = useState<string[]>([]);
  const [notifying, toggleNotifying] = useNotifications(live.approvals);
  const action = useAction(live.epoch);
  /** Number keys switch between the views, so the view that they open leaves the keyboard alone. */
  const leafing = useRef(false);
  const pending = live.approvals.length;

  useTabTitle(view.title, live);
  useDocumentEvent('keydown', (event) => {
    const target = VIEWS[Number(event.key) - 1];
    if (!target || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    leafing.current = true;
    location.hash = linkTo(target.name);
  });
  useDocumentEvent('click', () => (leafing.current = false));

  return (
    <div class="app">
      <header class="top">
        <span class="row brand">
          <Logo /> signalbox
        </span>
        <nav aria-label="Views">
          {VIEWS.map((item, index) => (
            <a
              href={linkTo(item.name)}
              aria-current={item === view ? 'page' : undefined}
              aria-keyshortcuts={String(index + 1)}
              title={`${item.title} (${index + 1})`}
            >
              <Icon name={item.icon} />
              {item.title}
              {item.name === 'overview' && pending > 0 && <span class="count">{pending}</span>}
            </a>
          ))}
        </nav>
        <div class="row tools">
          {live.link === 'connected' ? (
            <Signal tone="green">Connected</Signal>
          ) : (
            <Signal tone={live.link === 'connecting' ? 'off' : 'red'}>Connecting</Signal>
          )}
          <button
            type="button"
            class="icon-button"
            aria-label="Notify me of approvals"
            title="Notify me of approvals"
            aria-pressed={notifying}
            onClick={() => action.run(toggleNotifying)}
          >
            <Icon name="bell" />
          </button>
          <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
          <IconButton icon="leave" label="Sign out" onClick={() => action.run(() => live.session.signOut())} />
        </div>
      </header>
      <LinkNotice />
      <div class="stage">
        {view.name !== 'overview' && (
          <Dock approvals={live.approvals.filter(({ id }) => !inChat.includes(id))} takesKeys={inChat.length === 0} />
        )}
        <main class={`view-${view.name}`}>
          <h1 class="unseen">{view.title}</h1>
          <p class="unseen" role="status">
            {pending > 0 && `${plural(pending, 'approval')} waiting`}
          </p>
          <Problem text={action.error} />
          {live.epoch > 0 && (
            <>
              {view.name === 'overview' && <Overview />}
              {view.name === 'terminals' && <Terminals workspace={workspace} terminal={terminal} />}
              {view.name === 'chat' && (
                <ChatView workspace={workspace} takesFocus={!leafing.current} onApprovalsChange={setInChat} />
              )}
              {view.name === 'audit' && <Audit />}
              {view.name === 'policy' && <Policy />}
            </>
          )}
        </main>
      </div>
    </div>
  );
}
