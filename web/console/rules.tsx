// The rules in force, file by file, and reloading them.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { plural, visible } from '../ui/format';
import { useAction, useLoad, type Loaded } from '../ui/hooks';
import { Escaped, Problem } from '../ui/text';
import { VerdictSignal } from './calls';
import { useActive, useChanges, useLive, usePoll } from './live';
import type { RulePlace, Verdict } from './types';

const FILE_POLL_MS = 5000;

interface Rule {
  number: number;
  file: string;
  line: number;
  action: Verdict;
  reason: string;
  remember: boolean;
  match: Record<string, string | boolean | Record<string, string>>;
  /** A team's rules are not counted. */
  hits?: number;
}

interface RuleList {
  rules: Rule[];
  counted_calls: number;
}

interface TeamFile {
  workspace: string;
  name: string;
  error: string | null;
  rules: Rule[];
}

interface PolicyFile {
  name: string;
  changed: boolean;
  warnings: string[];
}

/** A grant that keeps a rule from asking. */
interface CoveringGrant extends RulePlace {
  id: number;
  covers: string;
  reason: string;
}

function useRules(): Loaded<RuleList> {
  const { session } = useLive();
  const active = useActive();
  return useLoad(
    () => (active ? session.request<RuleList>('GET', '/api/policy/rules') : undefined),
    [useChanges(100, 'policy'), useChanges(2000, 'call'), active],
  );
}

/** A team's file is in force as soon as it is saved, which no event reports. */
export function useTeamFiles(workspace?: string): Loaded<TeamFile[]> {
  const { session, epoch } = useLive();
  async function list() {
    if (workspace === undefined) return [];
    return (await session.request<{ files: TeamFile[] }>('GET', `/api/policy/team?${new URLSearchParams({ workspace })}`)).files;
  }
  const team = useLoad(list, [workspace, epoch]);
  usePoll(FILE_POLL_MS, team.reload);
  return { ...team, value: team.value?.filter((file) => file.workspace === workspace) };
}

/** The file's folder and name tell a person's policy.yaml from a team's. The tooltip has the whole path. */
export function Place({ file, line }: RulePlace) {
  const name = file?.split('/').slice(-2).join('/') ?? '';
  return (
    <code class="place" title={visible(file ?? '')}>
      <Escaped text={line ? `${name}:${line}` : name} />
    </code>
  );
}

function RuleRow({ rule, deciding }: { rule: Rule; deciding: boolean }) {
  const tests = Object.entries(rule.match).flatMap(([key, value]) =>
    typeof value === 'object'
      ? Object.entries(value).map(([name, pattern]) => [`${key}.${name}`, pattern])
      : [[key, String(value)]],
  );
  return (
    <li class={deciding ? 'rule deciding' : 'rule'} aria-current={deciding || undefined}>
      <div class="muted figure">
        {rule.hits !== undefined && <p>rule {rule.number}</p>}
        <p>line {rule.line}</p>
      </div>
      <VerdictSignal verdict={rule.action} />
      <div class="match">
        {!/^rule \d+ /.test(rule.reason) && (
          <p>
            <Escaped text={rule.reason} />
          </p>
        )}
        {tests.map(([key, pattern = '']) => (
          <pre>
            <span class="muted">
              <Escaped text={`${key}:`} />
            </span>{' '}
            <Escaped text={pattern} />
          </pre>
        ))}
        {rule.remember === false && (
          <pre>
            <span class="muted">remember:</span> false <span class="tag">asks every time</span>
          </pre>
        )}
      </div>
      {rule.hits !== undefined && (
        <span class={rule.hits > 0 ? 'hits figure' : 'hits figure muted'}>{plural(rule.hits, 'hit')}</span>
      )}
    </li>
  );
}

interface FileRulesProps {
  title: string;
  file: string;
  rules: Rule[];
  deciding: RulePlace[];
  children?: ComponentChildren;
}

function FileRules({ title, file, rules, deciding, children }: FileRulesProps) {
  return (
    <section class="stack rule-file">
      <h3>
        <Escaped text={title} />{' '}
        <code class="muted">
          <Escaped text={file} />
        </code>
      </h3>
      {children}
      <ol class="panel plain lines" aria-label={`Rules of ${visible(file)}`}>
        {rules.map((rule) => (
          <RuleRow rule={rule} deciding={deciding.some((place) => place.file === rule.file && place.line === rule.line)} />
        ))}
      </ol>
    </section>
  );
}

function CoveringGrants({ grants }: { grants: CoveringGrant[] }) {
  if (grants.length === 0) return null;
  return (
    <div class="callout amber" role="status">
      <p>
        {grants.length === 1 ? 'This grant covers' : 'These grants cover'} a rule that asks. To be asked, revoke the
        grant, or give the rule <code>remember: false</code>.
      </p>
      <ul aria-label="Grants that cover a rule">
        {grants.map((grant) => (
          <li>
            <Escaped text={grant.covers} /> covers <Place {...grant} />: <Escaped text={grant.reason} />
          </li>
        ))}
      </ul>
    </div>
  );
}

interface RulesProps {
  team: Loaded<TeamFile[]>;
  /** The ids of the grants that still stand. */
  standing: number[];
  deciding: RulePlace[];
}

export function Rules({ team, standing, deciding }: RulesProps) {
  const rules = useRules();
  const { session, epoch } = useLive();
  const status = useLoad(
    () => session.request<{ policies: PolicyFile[] }>('GET', '/api/status'),
    [useChanges(100, 'policy')],
  );
  const main = status.value?.policies[0];
  const action = useAction(epoch);
  /** Set by a reload that succeeded. */
  const [covering, setCovering] = useState<CoveringGrant[]>();
  usePoll(FILE_POLL_MS, status.reload);

  async function reload() {
    setCovering(undefined);
    team.reload();
    setCovering((await session.request<{ grants: CoveringGrant[] }>('POST', '/api/policy/reload')).grants);
  }
  const all = rules.value?.rules ?? [];
  const files = [...new Set([...(main ? [main.name] : []), ...all.map(({ file }) => file)])];

  return (
    <section class="stack rules">
      <div class="row">
        <h2 class="grow">Rules</h2>
        <span class="muted" role="status">
          {covering && !main?.changed && 'Reloaded'}
        </span>
        <button type="button" class="button small" onClick={() => action.run(reload)}>
          Reload
        </button>
      </div>
      <Problem text={action.error ?? rules.error ?? team.error} />
      {main?.changed && <p class="callout amber">The policy has changed since it was read. Reload to put it in force.</p>}
      {main?.warnings.map((warning) => (
        <p class="callout amber">{warning}</p>
      ))}
      <CoveringGrants grants={covering?.filter(({ id }) => standing.includes(id)) ?? []} />
      {team.value?.map(({ workspace, name, error, rules: outline }) => (
        <FileRules title={`The team’s, in ${workspace}`} file={name} rules={outline} deciding={deciding}>
          <p class="muted">These can only make a verdict stricter.</p>
          <Problem text={error && `${error}. Until it is fixed, calls that run or change something are denied.`} />
        </FileRules>
      ))}
      {files.map((file, index) => (
        <FileRules
          title={index === 0 ? 'Your policy' : 'It extends'}
          file={file}
          rules={all.filter((rule) => rule.file === file)}
          deciding={deciding}
        />
      ))}
      {rules.value && (
        <p class="muted">
          In your policy and what it extends, the first rule that matches wins, and no match denies. A hit is one of the
          last {plural(rules.value.counted_calls, 'call')} that the rule decided.
        </p>
      )}
    </section>
  );
}
