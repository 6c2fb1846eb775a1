// What "always" has remembered.
import { useEffect } from 'preact/hooks';
import { EVERYWHERE, OWN_CLIENTS } from '../ui/answers';
import { timestamp } from '../ui/format';
import { splitCovers } from '../ui/held';
import { useAction, useLoad, type Loaded } from '../ui/hooks';
import { Escaped, Problem } from '../ui/text';
import { useChanges, useLive } from './live';
import type { Grant } from './types';

const EXPIRY_CHECK_MS = { soonest: 500, latest: 3_600_000 };

export function useGrants(): Loaded<Grant[]> {
  const { session } = useLive();
  const list = async () => (await session.request<{ grants: Grant[] }>('GET', '/api/grants')).grants;
  const grants = useLoad(list, [useChanges(100, 'grant')]);

  // No event says that a grant has run out.
  useEffect(() => {
    const ends = (grants.value ?? []).flatMap(({ expires_at }) => (expires_at ? [Date.parse(expires_at) - Date.now()] : []));
    if (ends.length === 0) return;
    const timer = setTimeout(grants.reload, Math.max(EXPIRY_CHECK_MS.soonest, Math.min(EXPIRY_CHECK_MS.latest, ...ends)));
    return () => clearTimeout(timer);
  }, [grants.value]);
  return grants;
}

function GrantText({ covers, caller, shared, root, worktrees, everywhere, contained, created_at, expires_at }: Grant) {
  const { what, extent } = splitCovers(covers);
  const reach = [
    `For ${shared ? OWN_CLIENTS : caller}`,
    everywhere ? EVERYWHERE : root && `in ${root}${worktrees ? ' and its worktrees' : ''}`,
    expires_at ? `until ${timestamp(expires_at)}` : 'for good',
    contained && 'only while contained',
  ];
  return (
    <div class="grow">
      <pre>
        <Escaped text={what} />
      </pre>
      {extent && (
        <p>
          <Escaped text={extent} />
        </p>
      )}
      <p class="muted" title={`Granted ${timestamp(created_at)}`}>
        <Escaped text={reach.filter(Boolean).join(', ')} />
      </p>
    </div>
  );
}

export function Grants({ grants: { value, error } }: { grants: Loaded<Grant[]> }) {
  const { session, epoch } = useLive();
  const action = useAction(epoch);
  return (
    <section class="stack grants">
      <h2>Grants</h2>
      <Problem text={action.error ?? error} />
      {value?.length === 0 && <p class="panel empty muted">None yet. “Allow always” makes one.</p>}
      <ul class="panel plain lines" aria-label="Grants">
        {value?.toReversed().map((grant) => (
          <li key={grant.id} class="row grant">
            <GrantText {...grant} />
            <button
              type="button"
              class="button small danger"
              onClick={() => action.run(() => session.request('DELETE', `/api/grants/${grant.id}`))}
            >
              Revoke
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
