import { ApprovalCard } from '../ui/approval';
import { plural } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Problem, Signal } from '../ui/text';
import { CallList, useCalls } from './calls';
import { useActive, useLive, usePoll } from './live';
import { linkTo } from './route';
import type { Workspace } from './types';
import { NoWorkspaces, WorkspaceCard } from './workspaces';

const MAX_CARDS = 20;
const RECENT_CALLS = 12;
const STATUS_POLL_MS = 10_000;

function Approvals({ problem }: { problem?: string }) {
  const { approvals, session, link } = useLive();
  return (
    <section class="stack approvals">
      <h2>Approvals</h2>
      <Problem text={problem} />
      {approvals.slice(0, MAX_CARDS).map((approval, index) => (
        <ApprovalCard key={approval.id} approval={approval} transport={session} takesKeys={index === 0} />
      ))}
      {approvals.length > MAX_CARDS && (
        <p class="muted">{plural(approvals.length - MAX_CARDS, 'more approval')} behind these.</p>
      )}
      {approvals.length === 0 && (
        <p class="panel all-clear row wrap">
          {link === 'connected' && !problem && <Signal tone="green">All clear</Signal>}
          <span class="muted">
            {link === 'connected' ? 'Nothing is waiting for you.' : 'Not known while the hub is away.'}
          </span>
        </p>
      )}
    </section>
  );
}

/** What no event reports: why the hub refuses calls, and when each workspace was last heard of. */
function useStatus() {
  const { workspaces, session } = useLive();
  const active = useActive();
  async function load() {
    const reply = await session.request<{ workspaces: Workspace[]; problem?: string }>('GET', '/api/status');
    const heartbeats = new Map(
      reply.workspaces.map((workspace) => [workspace.name, Date.now() - workspace.last_heartbeat_seconds_ago * 1000]),
    );
    return { heartbeats, problem: reply.problem };
  }
  const status = useLoad(() => (active ? load() : undefined), [workspaces.length, active]);
  usePoll(STATUS_POLL_MS, status.reload);
  return status.value;
}

function Workspaces({ heartbeats }: { heartbeats?: Map<string, number> }) {
  const { workspaces } = useLive();
  return (
    <section class="stack workspaces">
      <h2>Workspaces</h2>
      {workspaces.map((workspace) => (
        <WorkspaceCard key={workspace.name} workspace={workspace} heartbeatAt={heartbeats?.get(workspace.name)} />
      ))}
      {workspaces.length === 0 && <NoWorkspaces />}
    </section>
  );
}

function RecentCalls() {
  return (
    <section class="stack recent">
      <div class="row">
        <h2 class="grow">Recent calls</h2>
        <a href={linkTo('audit')}>All calls</a>
      </div>
      <CallList calls={useCalls({}, RECENT_CALLS)} whenEmpty="No calls yet." />
    </section>
  );
}

export function Overview() {
  const status = useStatus();
  return (
    <div class="page overview">
      <Approvals problem={status?.problem} />
      <Workspaces heartbeats={status?.heartbeats} />
      <RecentCalls />
    </div>
  );
}
