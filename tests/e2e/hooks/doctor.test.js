// `signalbox doctor` finds the ways in which a bound client's hooks silently do not run.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { beforeCommand, hook } from '../support/hooks.js';
import { newWorld, PROGRAM } from '../support/world.js';

const CLIENTS = ['claude', 'codex', 'gemini', 'opencode', 'copilot', 'cursor', 'vscode'];

async function boundWorld(t, clients) {
  const world = await newWorld(t);
  const project = world.folder('home/app');
  world.folder('home/app/.git');
  world.file('home/.gemini/trustedFolders.json', JSON.stringify({ [`${world.home}/other`]: 'TRUST_PARENT' }));
  for (const client of clients) assert.equal((await world.cli(['setup', client, '--hooks'])).code, 0);

  /** The findings on hooks, each as "STATE: DETAIL → FIX". The machine's own clients and managed settings are left out. */
  async function examine({ cwd = project, env } = {}) {
    const { checks } = JSON.parse((await world.cli(['doctor', '--json'], { cwd, env: { PATH: world.folder('bin'), ...env } })).stdout);
    return checks.filter(({ check, detail }) => check === 'hooks' && !detail.includes(' /etc/')).map(({ state, detail, mend }) => `${state}: ${detail} → ${mend}`);
  }
  const edit = (name, change) => world.file(name, change(fs.readFileSync(`${world.dir}/${name}`, 'utf8')));
  const merge = (name, more) => edit(name, (text) => JSON.stringify({ ...JSON.parse(text), ...more }));
  return { world, project, examine, edit, merge };
}

/** Leaving out the lines that say when a hook fired, the findings are just these. */
function assertFaults(findings, patterns) {
  const faults = findings.filter((line) => !/ is bound in /.test(line));
  assert.equal(faults.length, patterns.length, faults.join('\n'));
  patterns.forEach((pattern, i) => assert.match(faults[i], pattern));
}

test('it says who is bound, when each hook last fired, and its last problem', async (t) => {
  const { world, project, examine } = await boundWorld(t, ['claude', 'cursor']);
  await world.hub();
  await world.agent('app');
  await hook(world, 'claude', project, beforeCommand('claude', project, 'ls'));
  const findings = (await examine()).join('\n');
  assert.match(findings, /^ok: Claude Code is bound in .*settings\.json, and its hook last fired at .*\d\d:\d\d/m);
  assert.match(findings, /^warning: Cursor is bound in .*never fired/m);
  assert.match(findings, /^warning: Gemini CLI is not bound.*`signalbox setup gemini --hooks`/m);
  assert.doesNotMatch(findings, /Codex|failed/);
  assert.doesNotMatch((await world.cli(['doctor'])).stdout, /Claude Code has no entry/);

  await hook(world, 'claude', project, '{"hook_event_name":');
  world.file('home/app/.claude/settings.json', '{"disableAllHooks": true}');
  const { code, stdout } = await world.cli(['doctor'], { cwd: world.home });
  assert.equal(code, 1);
  assert.match(stdout, /^warning +hooks +Claude Code's hook had a problem at /m);
  assert.match(stdout, /^failed +hooks +in that project, Claude Code does not run .*app\/\.claude\/settings\.json$/m);
});

test('without a hub, it finds each setting that turns hooks off', async (t) => {
  const { world, project, examine, edit, merge } = await boundWorld(t, CLIENTS);
  assertFaults(await examine(), []);

  world.file('home/app/.claude/settings.json', '\ufeff{"disableAllHooks": true, // quiet\r\n"sandbox": {"enabled": true}}');
  world.file('home/app/.claude/settings.local.json', '{"sandbox": {"enabled": false}, "allowManagedHooksOnly": true}');
  world.file('home/app/.codex/config.toml', 'features.hooks = false\n');
  const [ours] = JSON.parse(fs.readFileSync(`${world.home}/.gemini/settings.json`)).hooks.BeforeTool[0].hooks;
  merge('home/.gemini/settings.json', { hooksConfig: { disabled: [ours.name ?? ours.command] } });
  world.file('home/app/.gemini/settings.json', '{"hooksConfig": {"enabled": false, "disabled": ["other"]}}');
  world.file('home/app/.vscode/settings.json', '{"chat.useHooks": false}');
  world.file('home/.config/Code/User/settings.json', '{"chat.hookFilesLocations": {"~/.copilot/hooks": false}}');
  assertFaults(await examine({ cwd: world.folder('home/app/src'), env: { OPENCODE_PURE: '1' } }), [
    /^failed: in that project, Claude Code .* disableAllHooks in .*app\/\.claude\/settings\.json → remove disableAllHooks/,
    /^failed: in that project, Codex .* features\.hooks/,
    /^failed: Gemini CLI .* hooksConfig\.disabled in .*home\/\.gemini/,
    /^failed: in that project, Gemini CLI .* hooksConfig\.enabled/,
    /^failed: OpenCode .* unset OPENCODE_PURE/,
    /^failed: in that project, .*Copilot.* disableAllHooks/,
    /^failed: VS Code .* chat\.hookFilesLocations/,
    /^failed: in that project, VS Code .* chat\.useHooks/,
  ]);

  for (const folder of ['app/.claude', 'app/.codex', 'app/.gemini', 'app/.vscode', '.config/Code']) fs.rmSync(`${world.home}/${folder}`, { recursive: true });
  merge('home/.claude/settings.json', { sandbox: { enabled: true } });
  edit('home/.codex/config.toml', (text) => `${text}\n[features]\ncodex_hooks = false\n`);
  merge('home/.gemini/settings.json', { hooksConfig: {} });
  merge('home/.gemini/trustedFolders.json', { [project]: 'DO_NOT_TRUST', [`${world.home}/other`]: undefined, [world.home]: 'TRUST_FOLDER' });
  world.file('home/.copilot/settings.json', '{"disableAllHooks": true}');
  execFileSync('mkfifo', [`${world.folder('home/app/.vscode')}/settings.json`]);
  fs.symlinkSync(world.file('versions/2.1.99', '', { mode: 0o755 }), `${world.folder('bin')}/claude`);
  assertFaults(await examine(), [
    /^failed: Claude Code runs commands in its own sandbox/,
    /^warning: Claude Code 2\.1\.99 knows no onFailure/,
    /^failed: Codex .* features\.codex_hooks/,
    /^failed: Gemini CLI .*app is marked as untrusted/,
    /^failed: .*Copilot.* disableAllHooks in .*\.copilot\/settings\.json/,
    /^warning: cannot tell .* not a plain file/,
  ]);
});

test('it finds stale trust, a moved program, and files that are missing, linked or malformed', async (t) => {
  const { world, examine, edit } = await boundWorld(t, CLIENTS);
  edit('home/.claude/settings.json', (text) => `// mine\n${text.replaceAll(PROGRAM, '/gone/signalbox')}`);
  edit('home/.codex/config.toml', (text) => text.replace('sha256:', 'sha256:0'));
  fs.rmSync(`${world.home}/.gemini/policies/signalbox.toml`);
  fs.rmSync(`${world.home}/.config/opencode/plugins/signalbox.js`);
  const other = world.file('old/signalbox', '', { mode: 0o755 });
  edit('home/.copilot/hooks/signalbox.json', (text) => text.replaceAll(PROGRAM, other));
  fs.renameSync(`${world.home}/.cursor/hooks.json`, `${world.dir}/hooks.json`);
  fs.symlinkSync(`${world.dir}/hooks.json`, `${world.home}/.cursor/hooks.json`);
  edit('home/.copilot/hooks/signalbox-vscode.json', (text) => `${text}}`);
  world.folder('home/.config/opencode');
  assertFaults(await examine(), [
    /^failed: Claude Code's hook starts \/gone\/signalbox, which is not there.*setup claude --hooks/,
    /^failed: Claude Code ignores .*settings\.json, because line 1 has a comment → save the file as plain JSON/,
    /^failed: Codex skips the hook .* trust entry .*setup codex --hooks/,
    /^failed: Gemini CLI's hooks are incomplete/,
    /^warning: OpenCode is not bound/,
    /^warning: .*Copilot.* starts .*old\/signalbox, and this program is/,
    /^failed: Cursor ignores .* symbolic link/,
    /^failed: VS Code cannot load its hooks: .*signalbox-vscode\.json:\d+/,
  ]);
});

test("it names a client's own rules that the policy would not stop, until one does", async (t) => {
  const { world, project, examine, merge } = await boundWorld(t, ['claude', 'gemini']);
  merge('home/.claude/settings.json', { permissions: { deny: ['Bash(touch:*)'] } });
  const permissions = { deny: ['Bash(sudo:*)', 'Bash(git push:*)', 'Read(./notes/**)', 'Bash(\x1b[2J)'], ask: ['Bash(ssh *)', 'Bash(make deploy)'] };
  world.file('home/app/.claude/settings.json', JSON.stringify({ permissions }));
  const lasting = [/^warning: .*Bash\(touch:\*\), in ~\/\.claude.* allows `touch` → run `signalbox setup claude --hooks`/, /not all compared: Bash\(\\x1b/];
  const findings = await examine();
  assertFaults(findings, [
    lasting[0],
    /Bash\(git push:\*\), in ~\/app\/\.claude\/settings\.json.* only asks before `git push`/,
    /Read\(\.\/notes\/\*\*\).* allows `cat -- notes\/x`/,
    /Bash\(make deploy\).* allows/,
    lasting[1],
  ]);
  assert.ok(!(await world.cli(['doctor'], { cwd: project })).stdout.includes('\x1b'));

  const rules = findings.flatMap((line) => line.match(/- \{match.*/) ?? []);
  world.file('home/app/.signalbox/policy.yaml', `rules:\n${rules.join('\n')}\n`);
  assertFaults(await examine(), lasting);
});
