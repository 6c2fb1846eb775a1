// The foot of a card: what "always" would remember, and the controls that change it.
import type { AnswerDraft, ChangeDraft } from './answer_draft';
import { DURATIONS, EVERYWHERE, holderOf, placeOf, USUAL, type AlwaysChoice } from './answers';
import { splitCovers, type Approval, type Coverage } from './held';
import { Escaped } from './text';

interface AlwaysOptionsProps {
  approval: Approval;
  choices: AlwaysChoice[];
  chosen?: AlwaysChoice;
  draft: AnswerDraft;
  change: ChangeDraft;
}

function Covered({ covers, more, whole }: Coverage) {
  return (
    <>
      {covers.map(splitCovers).map(({ what, extent }, index) => (
        <>
          {index > 0 && '; '}
          <code>
            <Escaped text={what} />
          </code>
          {extent && <Escaped text={` (${extent})`} />}
        </>
      ))}
      {more > 0 && `; and ${more} more`}.{!whole && ' The rest will ask again.'}
    </>
  );
}

function ReachControls({ mayWiden, draft, change }: { mayWiden: boolean; draft: AnswerDraft; change: ChangeDraft }) {
  return (
    <div class="row wrap">
      <select
        aria-label="How long “always” holds"
        value={draft.seconds}
        onChange={(event) => change({ seconds: Number(event.currentTarget.value) })}
      >
        {DURATIONS.map(({ seconds, label }) => (
          <option value={seconds}>{label}</option>
        ))}
      </select>
      {mayWiden && (
        <label class="row">
          <input
            type="checkbox"
            checked={draft.everywhere}
            onChange={(event) => change({ everywhere: event.currentTarget.checked })}
          />
          {EVERYWHERE}
        </label>
      )}
    </div>
  );
}

export function AlwaysOptions({ approval, choices, chosen, draft, change }: AlwaysOptionsProps) {
  if (approval.secret_file && approval.parts.length === 0) return null;
  if (choices.length === 0) {
    const isByRule = approval.parts.some((part) => part.always_asks);
    const why = isByRule ? 'Its rule says not to remember an answer' : 'This call cannot be remembered';
    return <p class="always muted">{why}: it asks every time.</p>;
  }
  const place = placeOf(approval, chosen);
  const duration = DURATIONS.find(({ seconds }) => seconds === draft.seconds)?.label;
  const reach = [`For ${holderOf(approval)}`, draft.everywhere ? EVERYWHERE : place, duration].filter(Boolean);
  return (
    <div class="always stack muted">
      <div class="row wrap">
        <div class="grow covers">
          <p>“Always” covers {chosen ? <Covered {...chosen} /> : 'nothing until you choose a prefix.'}</p>
          <p>
            {reach.join(', ')}.{' '}
            <button
              type="button"
              class="link"
              aria-label="Change where and how long"
              aria-expanded={draft.showsReach}
              onClick={() => change({ showsReach: !draft.showsReach })}
            >
              Change
            </button>
          </p>
        </div>
        {choices.some(({ key }) => key !== USUAL) && (
          <select
            aria-label="What “always” covers"
            value={draft.choice}
            onChange={(event) => change({ choice: event.currentTarget.value })}
          >
            {choices[0]?.key !== USUAL && <option value={USUAL}>Choose a prefix</option>}
            {choices.map(({ key, label }) => (
              <option value={key}>{label}</option>
            ))}
          </select>
        )}
      </div>
      {draft.showsReach && <ReachControls mayWiden={draft.everywhere || place !== undefined} {...{ draft, change }} />}
    </div>
  );
}
