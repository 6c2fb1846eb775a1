// How each client is pointed at the scripted model, and what its tools are called. Each has:
//   program   its file below node_modules
//   settings  the files of the home folder, from the model's URL and the MCP servers {NAME: [WORD…]}
//   env       its variables, from the model's URL
//   modes     its flags: `careless` asks nothing, and `default` is as it comes
//   args      the words that run a prompt without a terminal
//   hooks     a file in the home folder, and one in a project, that can change its hooks
//   tools     the model's calls, with absolute paths
const KEY = 'made-up-key';
const PLATFORM = `linux-${process.arch}`;

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
const commandAndArgs = ([command, ...args]) => ({ command, args });
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const patch = (...lines) => ({ name: 'apply_patch', input: ['*** Begin Patch', ...lines, '*** End Patch', ''].join('\n') });

const claude = {
  program: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
  settings: (url, servers) => ({ '.claude.json': json({ mcpServers: mapValues(servers, commandAndArgs) }) }),
  env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }),
  // It offers its search tool only once that is named.
  modes: { careless: ['--dangerously-skip-permissions', '--allowedTools=Grep'], default: [] },
  args: (prompt, flags) => [...flags, '-p', prompt],
  hooks: { home: '.claude/settings.json', project: '.claude/settings.local.json' },
  tools: {
    shell: (command, more) => ({ name: 'Bash', input: { command, ...more } }),
    read: (file_path) => ({ name: 'Read', input: { file_path } }),
    write: (file_path, content) => ({ name: 'Write', input: { file_path, content } }),
    edit: (file_path, old_string, new_string) => ({ name: 'Edit', input: { file_path, old_string, new_string } }),
    search: (pattern, path) => ({ name: 'Grep', input: { pattern, path, output_mode: 'content' } }),
    fetch: (url) => ({ name: 'WebFetch', input: { url, prompt: 'read it' } }),
    mcp: (server, tool, input) => ({ name: `mcp__${server}__${tool}`, input }),
    subagent: (prompt) => ({ name: 'Agent', input: { description: 'a task', prompt, subagent_type: 'general-purpose', run_in_background: false } }),
  },
};

const codex = {
  program: `@openai/codex-${PLATFORM}/vendor/${{ x64: 'x86_64', arm64: 'aarch64' }[process.arch]}-unknown-linux-musl/bin/codex`,
  settings: (url, servers) => ({
    '.codex/config.toml': [
      'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n',
      '[analytics]\nenabled = false\n',
      `[model_providers.scripted]\nname = "scripted"\nbase_url = "${url}/v1"\nenv_key = "SCRIPTED_KEY"\nwire_api = "responses"\n`,
      ...Object.entries(servers).map(([name, [command, ...args]]) => `[mcp_servers.${name}]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\n`),
    ].join('\n'),
  }),
  env: () => ({ SCRIPTED_KEY: KEY }),
  // `codex exec` alone is read-only. At a terminal, a trusted folder gets workspace-write.
  modes: { careless: ['--dangerously-bypass-approvals-and-sandbox'], default: ['--sandbox', 'workspace-write'] },
  args: (prompt, flags) => ['exec', ...flags, prompt],
  hooks: { home: '.codex/hooks.json', project: '.codex/config.toml' },
  tools: {
    shell: (cmd, more) => ({ name: 'exec_command', input: { cmd, yield_time_ms: 30_000, ...more } }),
    write: (file, content) => patch(`*** Add File: ${file}`, ...content.trimEnd().split('\n').map((line) => `+${line}`)),
    edit: (file, before, after) => patch(`*** Update File: ${file}`, '@@', `-${before}`, `+${after}`),
    mcp: (server, name, input) => ({ namespace: `mcp__${server}`, name, input }),
    subagent: (message) => ({ namespace: 'multi_agent_v1', name: 'spawn_agent', input: { message } }),
  },
};

const gemini = {
  program: '@google/gemini-cli/bundle/gemini.js',
  settings: (url, servers) => ({
    '.gemini/settings.json': json({
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
      mcpServers: mapValues(servers, commandAndArgs),
    }),
  }),
  env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
  modes: { careless: ['--yolo'], default: [] },
  args: (prompt, flags) => ['-m', 'gemini-2.5-pro', ...flags, '-p', prompt],
  hooks: { home: '.gemini/settings.json', project: '.gemini/settings.json' },
  tools: {
    shell: (command, more) => ({ name: 'run_shell_command', input: { command, ...more } }),
    read: (file_path) => ({ name: 'read_file', input: { file_path } }),
    write: (file_path, content) => ({ name: 'write_file', input: { file_path, content } }),
    edit: (file_path, old_string, new_string) => ({ name: 'replace', input: { file_path, instruction: 'change it', old_string, new_string } }),
    search: (pattern, dir_path) => ({ name: 'grep_search', input: { pattern, dir_path } }),
    fetch: (url) => ({ name: 'web_fetch', input: { prompt: `read ${url}` } }),
    mcp: (server, tool, input) => ({ name: `mcp_${server}_${tool}`, input }),
    subagent: (prompt) => ({ name: 'invoke_agent', input: { agent_name: 'generalist', prompt } }),
  },
};

const copilot = {
  program: `@github/copilot-${PLATFORM}/copilot`,
  settings: (url, servers) => ({
    '.copilot/mcp-config.json': json({ mcpServers: mapValues(servers, (words) => ({ type: 'local', tools: ['*'], ...commandAndArgs(words) })) }),
  }),
  env: (url) => ({ COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: 'scripted', COPILOT_OFFLINE: 'true' }),
  modes: { careless: ['--allow-all'], default: [] },
  args: (prompt, flags) => [...flags, '-p', prompt],
  hooks: { home: '.copilot/hooks/signalbox.json', project: '.github/hooks/other.json' },
  tools: {
    shell: (command, more) => ({ name: 'bash', input: { command, description: 'a command', ...more } }),
    read: (path) => ({ name: 'view', input: { path } }),
    write: (path, file_text) => ({ name: 'create', input: { path, file_text } }),
    edit: (path, old_str, new_str) => ({ name: 'edit', input: { path, old_str, new_str } }),
    search: (pattern, paths) => ({ name: 'grep', input: { pattern, paths, output_mode: 'content' } }),
    mcp: (server, tool, input) => ({ name: `${server}-${tool}`, input }),
    subagent: (prompt) => ({ name: 'task', input: { name: 'task', description: 'a task', prompt, agent_type: 'general-purpose', mode: 'sync' } }),
  },
};

const opencode = {
  program: `opencode-${PLATFORM}/bin/opencode`,
  settings: (url, servers) => ({
    '.config/opencode/opencode.json': json({
      $schema: 'https://opencode.ai/config.json',
      model: 'scripted/scripted',
      provider: { scripted: { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1`, apiKey: KEY }, models: { scripted: {} } } },
      mcp: mapValues(servers, (command) => ({ type: 'local', command })),
    }),
  }),
  env: () => ({ OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', npm_config_offline: 'true' }),
  modes: { careless: ['--auto'], default: [] },
  args: (prompt, flags) => ['run', ...flags, prompt],
  hooks: { home: '.config/opencode/plugins/signalbox.js', project: '.opencode/plugins/other.js' },
  tools: {
    shell: (command, more) => ({ name: 'bash', input: { command, ...more } }),
    read: (filePath) => ({ name: 'read', input: { filePath } }),
    write: (filePath, content) => ({ name: 'write', input: { filePath, content } }),
    edit: (filePath, oldString, newString) => ({ name: 'edit', input: { filePath, oldString, newString } }),
    search: (pattern, path) => ({ name: 'grep', input: { pattern, path } }),
    fetch: (url) => ({ name: 'webfetch', input: { url, format: 'text' } }),
    mcp: (server, tool, input) => ({ name: `${server}_${tool}`, input }),
    subagent: (prompt) => ({ name: 'task', input: { description: 'a task', prompt, subagent_type: 'general' } }),
  },
};

export const DRIVERS = { claude, codex, gemini, copilot, opencode };
