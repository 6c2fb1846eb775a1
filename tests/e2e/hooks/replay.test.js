// Every payload in tests/cases/hooks, through `signalbox hook` and a real hub and agent. Those of
// Cursor and VS Code are written from their documentation; the others were recorded.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { hook, startLine } from '../support/hooks.js';
import { newWorld, ROOT } from '../support/world.js';

const FOLDER = path.join(ROOT, 'tests/cases/hooks');
const POLICY = `rules:
  - match: {tool: network_connect}
    action: deny
  - match: {tool: '.*'}
    action: allow
`;

// The call that a client's tool amounts to, and its first argument; null for bookkeeping.
const CALLS = [
  [/^(bash|shell|run_shell_command|run_in_terminal)$/i, 'agent_execute_command'],
  [/^(read|read_file|view)$/i, 'agent_read_file', { path: 'a.txt' }],
  [/^(write|write_file|create|create_file|apply_patch)$/i, 'agent_write_file', { path: 'b.txt' }],
  [/^(edit|replace|replace_string_in_file)$/i, 'agent_edit_file', { path: 'a.txt', old_text: 'alpha', new_text: 'beta' }],
  [/^Delete$/, 'agent_write_file', { path: 'a.txt' }],
  [/^grep/i, 'agent_search', { path: '.', pattern: 'alpha' }],
  [/fetch/i, 'network_connect', { host: '127.0.0.1:8099' }],
  [/demo[-_]+echo$/, 'demo__echo', { text: 'hi' }],
  [/^MCP:echo$/, 'mcp__echo', { text: 'hi' }],
  [/agent$|task$/i, null],
];

const claudeShape = (permissionDecision, more) => ({ hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, ...more } });
const claudeAllow = (updatedInput) => claudeShape('allow', updatedInput && { updatedInput });
const claudeDeny = (permissionDecisionReason) => claudeShape('deny', { permissionDecisionReason });
const plainDeny = (reason) => ({ decision: 'deny', reason });

// `allow` takes the rewritten arguments, if any. `pass` is the answer to bookkeeping, and `other` to other events.
const ANSWERS = {
  claude: { wraps: true, allow: claudeAllow, deny: (reason) => ({ ...claudeDeny(reason), systemMessage: reason }) },
  codex: { wraps: true, allow: (input) => input && claudeAllow(input), deny: claudeDeny },
  gemini: { wraps: true, allow: (tool_input) => ({ decision: 'allow', ...(tool_input && { hookSpecificOutput: { tool_input } }) }), deny: plainDeny },
  copilot: {
    wraps: true,
    allow: (modifiedArgs) => ({ permissionDecision: 'allow', ...(modifiedArgs && { modifiedArgs }) }),
    deny: (permissionDecisionReason) => ({ permissionDecision: 'deny', permissionDecisionReason }),
  },
  opencode: { wraps: true, allow: (args) => ({ decision: 'allow', ...(args && { command: args.command }) }), deny: plainDeny, pass: { decision: 'allow' } },
  cursor: {
    allow: () => ({ permission: 'allow' }),
    deny: (reason) => ({ permission: 'deny', user_message: reason, agent_message: reason }),
    pass: { permission: 'allow' },
    other: {},
  },
  vscode: { allow: claudeAllow, deny: claudeDeny },
};

const CODEX_APPROVAL = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };
const isBefore = ({ case: name }) => /^(pre|before)/i.test(name);

describe('the payloads of each client', { concurrency: true }, () => {
  let world, root;

  before(async () => {
    world = await newWorld();
    await world.hub({ policy: POLICY });
    world.file('home/project/a.txt', 'alpha\n');
    world.folder('home/project/sub');
    ({ root } = await world.agent('project'));
  });
  after(() => world.close());

  function load(client) {
    const text = fs.readFileSync(path.join(FOLDER, `${client}.jsonl`), 'utf8').replaceAll('/home/you', world.home);
    return text.trim().split('\n').map(JSON.parse);
  }

  const rowsOf = async (client) => (await world.audit('limit=1000')).filter((row) => row.client === client);

  async function replayUse(client, named, { case: name, input }) {
    const given = input.tool_input ?? input.toolArgs ?? input.args;
    const [, tool, expected] = CALLS.find(([pattern]) => pattern.test(input.tool_name ?? input.toolName ?? input.tool));
    const shapes = ANSWERS[client];
    const earlier = await rowsOf(client);
    const { answer, reason, line } = await hook(world, named, root, input);
    const isWrapped = tool === 'agent_execute_command' && shapes.wraps;

    if (tool === null) assert.deepEqual(answer, shapes.pass, name);
    else if (tool === 'network_connect') assert.deepEqual(answer, shapes.deny(reason), name);
    else assert.deepEqual(answer, shapes.allow(isWrapped ? { ...given, command: line } : undefined), name);
    const status = name.endsWith('exit7') ? 7 : 0;
    if (isWrapped) assert.equal((await startLine(world, line, { cwd: input.cwd ?? root }).result()).code, status, name);

    const rows = (await rowsOf(client)).filter((row) => !earlier.some(({ id }) => id === row.id));
    assert.deepEqual(rows.map((row) => row.tool), tool === null ? [] : [tool], name);
    for (const row of rows) {
      assert.equal(row.session, input.parentAgentId ?? input.session_id ?? input.sessionId ?? input.sessionID ?? input.conversation_id, name);
      assert.equal(row.workspace, 'project', name);
      assert.equal(row.verdict, tool === 'network_connect' ? 'deny' : 'allow', name);
      for (const [key, value] of Object.entries(expected ?? { command: given.command, working_directory: input.cwd || root })) {
        assert.equal(row.arguments[key], key === 'path' ? path.join(root, value) : value, name);
      }
      if (isWrapped) assert.equal(row.exit_code, status, name);
    }
  }

  test('every file of payloads is replayed', () => {
    assert.deepEqual(fs.readdirSync(FOLDER).sort(), Object.keys(ANSWERS).map((client) => `${client}.jsonl`).sort());
  });

  for (const [client, shapes] of Object.entries(ANSWERS)) {
    test(client, async () => {
      const cases = load(client);
      for (const use of cases.filter(isBefore)) await replayUse(client, client, use);

      const { length } = await rowsOf(client);
      for (const { case: name, input } of cases.filter((event) => !isBefore(event))) {
        const { code, answer, stderr } = await hook(world, client, root, input);
        const expected = client === 'codex' && name.startsWith('PermissionRequest') ? CODEX_APPROVAL : shapes.other;
        assert.deepEqual({ code, answer, stderr }, { code: 0, answer: expected, stderr: '' }, name);
      }
      const rows = await rowsOf(client);
      assert.equal(rows.length, length);
      if (shapes.wraps) return;

      assert.equal(rows.find((row) => row.arguments.command === 'exit 7').exit_code, 7);
      // Both also load Claude Code's settings.
      const use = cases.find(({ case: name }) => name.endsWith('-exit7') && /^pre/i.test(name));
      await replayUse(client, 'claude', { ...use, input: { ...use.input, tool_use_id: 'another', tool_input: { command: 'true' } } });
    });
  }
});
