// The settings, under their own names and their old ones, as the program's flags.
import { parse, type ParseError } from 'jsonc-parser';
import fs from 'node:fs/promises';
import * as vscode from 'vscode';
import { log } from './log';

interface Setting {
  key: string;
  old?: string;
  /** A workspace's settings come with its repository, so they do not count for this one. */
  userOnly?: boolean;
}

const DEFAULT_GRACE_S = 30;

const PROGRAM_PATH: Setting = { key: 'signalbox.programPath', userOnly: true };
const HUB_URL: Setting = { key: 'signalbox.hubUrl', old: 'vscode-mcp.serverUrl', userOnly: true };
const GRACE: Setting = { key: 'signalbox.graceSeconds', userOnly: true };
const LOCAL_PORT: Setting = { key: 'signalbox.localPort', old: 'vscode-mcp.localPort' };
const MCP_SERVERS: Setting = { key: 'signalbox.mcpServers', old: 'lmstudioCode.mcpServers', userOnly: true };
const EDITOR_MCP: Setting = { key: 'mcp', userOnly: true };
const AGENT_FLAGS: Record<string, Setting> = {
  heartbeat: { key: 'signalbox.heartbeatInterval', old: 'vscode-mcp.heartbeatInterval' },
  'model-url': { key: 'signalbox.modelUrl', old: 'lmstudioCode.lmStudioBaseUrl', userOnly: true },
  model: { key: 'signalbox.defaultModel', old: 'lmstudioCode.defaultModel' },
  'default-agent': { key: 'signalbox.agent', old: 'lmstudioCode.agent' },
  'ensure-context': { key: 'signalbox.autoEnsureContext', old: 'lmstudioCode.autoEnsureContext' },
  'min-context': { key: 'signalbox.minContextLength', old: 'lmstudioCode.minContextLength' },
  'default-effort': { key: 'signalbox.defaultThinkingEffort', old: 'lmstudioCode.defaultThinkingEffort' },
  'gpu-offload': { key: 'signalbox.gpuOffload', old: 'lmstudioCode.gpuOffload' },
  'health-check': { key: 'signalbox.healthCheckSeconds', old: 'lmstudioCode.healthCheckSeconds' },
};

const GROUPS = {
  connection: [PROGRAM_PATH, HUB_URL],
  agent: [GRACE, LOCAL_PORT, ...Object.values(AGENT_FLAGS)],
  servers: [MCP_SERVERS, EDITOR_MCP],
};

function isSet(value: unknown): boolean {
  return value !== undefined && value !== null && value !== '';
}

/** Never the declared default, so that signalbox.yaml applies to what is unset. */
function read({ key, old, userOnly }: Setting, folder?: vscode.Uri): unknown {
  const configuration = vscode.workspace.getConfiguration(undefined, folder);
  return [key, ...(old ? [old] : [])]
    .flatMap((name) => {
      const found = configuration.inspect(name);
      const local = [found?.workspaceFolderValue, found?.workspaceValue];
      if (userOnly && local.some(isSet)) log.warn(`${name} in the workspace's settings is ignored; put it in your user settings.`);
      return [...(userOnly ? [] : local), found?.globalValue];
    })
    .find(isSet);
}

function flag(name: string, value: unknown): string[] {
  if (value === undefined) return [];
  return [`--${name}=${typeof value === 'boolean' ? (value ? 'on' : 'off') : value}`];
}

export function affects(change: vscode.ConfigurationChangeEvent, group: keyof typeof GROUPS): boolean {
  return GROUPS[group].some(({ key, old }) => change.affectsConfiguration(key) || change.affectsConfiguration(old ?? key));
}

export function programPath(): string | undefined {
  return read(PROGRAM_PATH)?.toString();
}

export function hubFlags(): string[] {
  return flag('hub', read(HUB_URL));
}

export function agentFlags(folder: vscode.Uri): string[] {
  const flags = Object.entries(AGENT_FLAGS).flatMap(([name, setting]) => flag(name, read(setting, folder)));
  return [...flag('grace', read(GRACE) ?? DEFAULT_GRACE_S), ...flags];
}

export function portFlags(folder: vscode.Uri): string[] {
  return flag('agent-port', read(LOCAL_PORT, folder) || undefined);
}

/** The editor moves the user's `mcp` setting into this file. */
export function userMcpFile(context: vscode.ExtensionContext): vscode.Uri {
  return vscode.Uri.joinPath(context.globalStorageUri, '..', '..', 'mcp.json');
}

function serversIn(holder: unknown): object | undefined {
  return (holder as { servers?: object } | null | undefined)?.servers;
}

export async function mcpServers(file: vscode.Uri): Promise<object> {
  const text = await fs.readFile(file.fsPath, 'utf8').catch(() => '');
  const errors: ParseError[] = [];
  const inFile = parse(text.replace(/^\ufeff/, ''), errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw new Error(`${file.fsPath}:${text.slice(0, errors[0].offset).split('\n').length}: this is not JSON`);
  return { ...serversIn(read(EDITOR_MCP)), ...serversIn(inFile), ...(read(MCP_SERVERS) as object | undefined) };
}
