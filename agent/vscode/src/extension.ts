// The entry point: it joins the parts, and gives the commands their code.
import * as vscode from 'vscode';
import { Approvals } from './approvals';
import { Chats } from './chats';
import { Connection } from './connection';
import { showProblem, log } from './log';
import { affects, userMcpFile } from './settings';
import { stateOf, Status } from './status';
import { UnsavedFiles } from './unsaved';

async function openConsole(connection: Connection) {
  const { hub } = connection;
  if (hub === undefined) throw new Error(stateOf(connection).detail);
  const newLink = async () => hub.url + (await hub.request<{ path: string }>('POST', '/api/console/link')).path;
  // An editor in a browser would open it through a proxy, where the console does not work.
  const isDesktop = vscode.env.uiKind === vscode.UIKind.Desktop;
  if (isDesktop && vscode.env.remoteName) return void (await vscode.env.openExternal(vscode.Uri.parse(await newLink())));
  if (isDesktop) await connection.program?.openConsole();
  const advice = `signalbox: ${isDesktop ? 'if no page appears, ' : ''}open the console's one-time link in a browser that reaches ${hub.url}.`;
  if (await vscode.window.showInformationMessage(advice, 'Copy Link')) await vscode.env.clipboard.writeText(await newLink());
}

async function restartAgents({ folders }: Connection, why: string) {
  if (await vscode.window.showInformationMessage(`${why} Their terminals and jobs end.`, 'Restart')) {
    for (const folder of folders) folder.restart();
  }
}

/** The editor's own chat is a caller like any other: it gets no token. */
function offerMcpServer(connection: Connection): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let url: string | undefined;
  return vscode.Disposable.from(
    changed,
    connection.onDidChange(() => {
      if (connection.hub === undefined || connection.hub.url === url) return;
      url = connection.hub.url;
      changed.fire();
    }),
    vscode.lm.registerMcpServerDefinitionProvider('signalbox.hub', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: () => (url ? [new vscode.McpHttpServerDefinition('signalbox', vscode.Uri.parse(`${url}/mcp`))] : []),
    }),
  );
}

function followSettings(context: vscode.ExtensionContext, connection: Connection): vscode.Disposable {
  const sendServers = () => connection.folders.forEach((folder) => void folder.sendServers());
  const mcpFile = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(vscode.Uri.joinPath(userMcpFile(context), '..'), 'mcp.json'));
  return vscode.Disposable.from(
    mcpFile,
    ...[mcpFile.onDidCreate, mcpFile.onDidChange, mcpFile.onDidDelete].map((on) => on(sendServers)),
    context.secrets.onDidChange(({ key }) => connection.folders.forEach((folder) => void folder.sendKeys(key))),
    vscode.workspace.onDidChangeWorkspaceFolders(() => connection.syncFolders()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (affects(change, 'servers')) sendServers();
      if (affects(change, 'connection')) connection.connect();
      if (affects(change, 'agent') && connection.folders.some((folder) => folder.hub)) {
        restartAgents(connection, "signalbox: this setting applies once the window's agents restart.").catch(showProblem);
      }
    }),
  );
}

export function activate(context: vscode.ExtensionContext) {
  const connection = new Connection(context);
  const approvals = new Approvals(connection);
  const status = new Status(connection, approvals);
  const chats = new Chats(context, connection, approvals);
  const commands: Record<string, (document?: vscode.Uri) => unknown> = {
    menu: () => status.showMenu(),
    openConsole: () => openConsole(connection),
    showLog: () => log.show(),
    reconnect: () => connection.connect(),
    restartAgents: () => restartAgents(connection, "signalbox: restart this window's agents?"),
    newChatTab: () => chats.openNewTab(),
    chooseChatFolder: () => chats.chooseFolder(),
    allowOnce: (document) => approvals.answerShown('once', document),
    allowAlways: (document) => approvals.answerShown('always', document),
    deny: (document) => approvals.answerShown('deny', document),
    denyWithReason: (document) => approvals.prompt('reason', document),
    answer: (document) => approvals.prompt('any', document),
  };
  context.subscriptions.push(
    connection,
    approvals,
    status,
    chats,
    new UnsavedFiles(connection),
    offerMcpServer(connection),
    followSettings(context, connection),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`signalbox.${name}`, (document?: vscode.Uri) => Promise.resolve(document).then(run).catch(showProblem)),
    ),
  );
  connection.connect();
}
