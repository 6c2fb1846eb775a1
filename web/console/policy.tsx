// The Policy view: a call to try, the grants and the rules.
import { useState } from 'preact/hooks';
import { Explainer } from './explainer';
import { Grants, useGrants } from './grants';
import { useLive } from './live';
import { Rules, useTeamFiles } from './rules';
import type { RulePlace } from './types';

export function Policy() {
  const { workspaces } = useLive();
  const [chosen, setChosen] = useState<string>();
  const workspace = (workspaces.find(({ name }) => name === chosen) ?? workspaces[0])?.name;
  const [deciding, setDeciding] = useState<RulePlace[]>([]);
  const grants = useGrants();
  const team = useTeamFiles(workspace);
  return (
    <div class="page policy">
      <Explainer
        workspace={workspace}
        grants={grants.value}
        teamVersion={JSON.stringify(team.value)}
        onWorkspace={setChosen}
        onRules={setDeciding}
      />
      <Grants grants={grants} />
      <Rules team={team} standing={grants.value?.map(({ id }) => id) ?? []} deciding={deciding} />
    </div>
  );
}
