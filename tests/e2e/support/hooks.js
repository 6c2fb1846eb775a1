// Plays a client: runs `signalbox hook` with a payload, and a rewritten command in a real bash.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';

const snakeCase = (event) => (cwd, session, tool_name, tool_input) => ({ session_id: session, cwd, hook_event_name: event, tool_name, tool_input });
const withId = (shape) => (...parts) => ({ ...shape(...parts), tool_use_id: `call_${randomUUID()}` });
const transcript = (shape, folder) => (cwd, session, ...rest) => ({
  ...shape(cwd, session, ...rest),
  transcript_path: `/home/you/${folder}/${session}.jsonl`,
});

const BEFORE = {
  claude: (cwd, ...rest) => transcript(withId(snakeCase('PreToolUse')), `.claude/projects/${cwd.replace(/[^A-Za-z0-9]/g, '-')}`)(cwd, ...rest),
  codex: (...parts) => ({ ...transcript(withId(snakeCase('PreToolUse')), '.codex/sessions')(...parts), turn_id: 'turn-1' }),
  gemini: snakeCase('BeforeTool'),
  copilot: (cwd, sessionId, toolName, toolArgs) => ({ sessionId, timestamp: Date.now(), cwd, toolName, toolArgs }),
  opencode: (directory, sessionID, tool, args) => ({ tool, sessionID, callID: `call_${randomUUID()}`, args, directory }),
  cursor: (cwd, session, tool_name, tool_input) => ({
    conversation_id: session,
    cursor_version: '3.0.0',
    hook_event_name: 'preToolUse',
    workspace_roots: [cwd],
    cwd,
    tool_name,
    tool_input,
    tool_use_id: randomUUID(),
  }),
  vscode: (...parts) => ({ ...withId(snakeCase('PreToolUse'))(...parts), timestamp: new Date().toISOString() }),
};
const SHELL_TOOL = { claude: 'Bash', codex: 'Bash', gemini: 'run_shell_command', copilot: 'bash', opencode: 'bash', cursor: 'Shell', vscode: 'run_in_terminal' };

/** What `client`, started in `root`, sends before it uses a tool; and before it runs a command. */
export const beforeTool = (client, root, tool, input, session = 'session-1') => BEFORE[client](root, session, tool, input);
export const beforeCommand = (client, root, command, session) => beforeTool(client, root, SHELL_TOOL[client], { command }, session);

/** Starts the hook as a client that was started in `root` does. Options: args, and those of spawn(). */
export function startHook(world, client, root, payload, { args = [], env, ...options } = {}) {
  const input = payload === null || typeof payload === 'string' || Buffer.isBuffer(payload) ? payload : JSON.stringify(payload);
  const project = { claude: { CLAUDE_PROJECT_DIR: root }, gemini: { GEMINI_PROJECT_DIR: root } }[client];
  return world.start(['hook', client, ...args], { cwd: root, input, env: { ...project, ...env }, ...options });
}

/** Adds to a hook's {code, stdout, stderr} what a client makes of it: {answer, denied, reason, line}. */
export function readAnswer(result) {
  assert.ok([0, 2].includes(result.code), `most clients go on after status ${result.code ?? result.signal}: ${result.stderr}`);
  const answer = result.stdout === '' ? undefined : JSON.parse(result.stdout);
  const all = { ...answer, ...answer?.hookSpecificOutput };
  const denied = result.code === 2 || [all.permissionDecision, all.decision, all.permission].includes('deny');
  const reason = all.permissionDecisionReason ?? all.reason ?? all.agent_message ?? result.stderr;
  const line = (all.updatedInput ?? all.tool_input ?? all.modifiedArgs ?? all.args ?? all).command;
  return { ...result, answer, denied, reason, line };
}

export async function hook(...parts) {
  return readAnswer(await startHook(...parts).result());
}

/** Starts a line as clients do, in a new bash without input. */
export const startLine = (world, line, options) => world.spawn('bash', ['-c', line], options);

/** Asks the hook, and runs the command as it says: the hook's answer, with `ran` as {code, stdout, stderr}. */
export async function runCommand(world, client, root, command, { session, ...options } = {}) {
  const asked = await hook(world, client, root, beforeCommand(client, root, command, session), options);
  return asked.denied ? asked : { ...asked, ran: await startLine(world, asked.line ?? command, { cwd: root, env: options.env }).result() };
}
