// The packed extension in a real VS Code. The steps share one editor, and build on each other.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { twoFolders } from './support/two-folders.js';
import { say } from '../e2e/support/browser.js';
import { POLICY } from '../e2e/support/chat.js';
import { calls, newModel } from '../e2e/support/model.js';
import { NO_EDITOR, startEditor, writeSettings } from './support/vscode.js';
import { freePort, isAlive, newWorld, until } from '../e2e/support/world.js';

const KEY = 'key-for-the-second-server';
const RULES = POLICY.replace('rules:\n', "rules:\n  - match: {tool: 'agent_write_file', path: 'notes|held/'}\n    action: confirm\n  - match: {tool: 'terminal_input'}\n    action: confirm\n");

let world, model, keyed, editor, settings, api, web, roots, byHand, terminal, chat;

async function workspace(name) {
  const { body } = await world.http('GET', '/api/workspaces');
  return body.workspaces.find((entry) => entry.name === name);
}

function exec(name, id, command, wait = 30) {
  return world.tool(name, 'terminal_exec', { terminal_id: id, command, wait });
}

async function shellOf(name, id) {
  return Number((await exec(name, id, 'echo $$')).output);
}

async function closeAndAwaitEnd(window, name) {
  const { pid } = await until(async () => (await workspace(name)).status);
  const shell = await shellOf(name, await world.tool(name, 'terminal_create'));
  await window.page.close({ runBeforeUnload: true });
  await until(() => !isAlive(pid) && !isAlive(shell));
}

function hubPid() {
  return world.cli(['up', '--detach', '--hub-only', '--json']).then(({ stdout }) => JSON.parse(stdout).hub.pid);
}

const steps = {
  async "each window's folders become workspaces: a taken name is qualified, and a running agent adopted"() {
    api = await editor.open({ folder: roots.api });
    await api.shows(api.status, /signalbox: api/);
    // The first agent has to last through a reload, however slow. No later one needs to.
    writeSettings(world, Object.assign(settings, { 'signalbox.graceSeconds': 1 }));
    byHand = await world.agent('docs', { args: ['--name', 'mine', '--model-url', model.url] });
    const folders = [{ path: roots.web }, { path: byHand.root }];
    web = await editor.open({ workspace: world.file('home/web.code-workspace', JSON.stringify({ folders })) });
    await web.shows(web.status, /signalbox: web-api, mine/);
    assert.deepEqual(await world.tool('api', 'workspace_list'), [
      { name: 'api', root: roots.api },
      { name: 'mine', root: byHand.root },
      { name: 'web-api', root: roots.web },
    ]);
  },

  async 'a signalbox planted in a workspace is run by neither its own window nor another'() {
    assert.match(fs.readFileSync(`/proc/${(await workspace('api')).status.pid}/environ`, 'utf8'), /PATH=[^\0]*\.venv\/bin/);
    assert.equal(fs.existsSync(path.join(world.dir, 'planted-ran')), false);
  },

  async "the user's settings apply, also by their old names, and a workspace's cannot redirect anything"() {
    const flags = fs.readFileSync(`/proc/${(await workspace('api')).status.pid}/cmdline`, 'utf8').split('\0');
    assert.match(flags[0], /extensions\/signalbox\.signalbox-.*\/bin\/signalbox$/);
    for (const flag of [`--model-url=${model.url}`, '--heartbeat=1.5', '--min-context=4096', '--ensure-context=off']) assert.ok(flags.includes(flag), `${flag} in ${flags}`);
    const servers = await until(async () => (await workspace('api')).status.servers?.length > 0 && (await workspace('api')).status.servers);
    assert.deepEqual(servers.map(({ name }) => name).sort(), ['from-file', 'from-old-name']);
  },

  async 'a call by name shows in the right window, and typing there reaches the shell'() {
    terminal = await world.tool('api', 'terminal_create', { name: 'build' });
    await exec('api', terminal, 'echo in-api-$((6 * 7))');
    await exec('web-api', await world.tool('web-api', 'terminal_create'), 'echo in-web-$((6 * 7))');
    await api.shows(api.screen, /in-api-42/);
    await web.shows(web.screen, /in-web-42/);
    assert.doesNotMatch(await web.screen.textContent(), /in-api/);
    await api.shows(api.page.locator('.single-terminal-tab'), /build/);
    assert.equal(await api.page.locator('.xterm.focus').count(), 0);

    await api.page.locator('.terminal-wrapper.active .xterm').click();
    await api.page.keyboard.type('echo rows=$(stty size)\n');
    const { output } = await world.tool('api', 'terminal_read', { terminal_id: terminal, until: 'rows=\\d+ \\d+', wait: 30 });
    assert.equal(Number(output.match(/rows=(\d+)/)[1]), await api.screen.locator('> div').count());
  },

  async 'a new terminal leaves the keyboard alone, and killing it in the panel ends it'() {
    const other = await world.tool('api', 'terminal_create', { name: 'other' });
    const shell = await shellOf('api', other);
    const tab = api.page.locator('.terminal-tabs-entry', { hasText: 'other' });
    await tab.waitFor();
    await api.page.keyboard.type('echo still-$((1 + 1))\n');
    assert.ok((await world.tool('api', 'terminal_read', { terminal_id: terminal, until: 'still-2', wait: 30 })).matched);
    await tab.click();
    await api.run('>Terminal: Kill the Active Terminal Instance');
    await until(() => !isAlive(shell));
    assert.deepEqual((await world.tool('api', 'terminal_list')).map(({ id }) => id), [terminal]);
  },

  async 'an approval is shown as text in its own window, and answered there'() {
    const command = "echo asked '[label](command:signalbox.showLog)'";
    const denied = world.call('api', 'agent_execute_command', { command });
    await api.shows(api.status, /1 pending/);
    await api.notification('echo asked').waitFor();
    assert.match(await api.notification('echo asked').textContent(), /asks to run: echo asked .*command:signalbox\.showLog/);
    assert.equal(await web.page.locator('.notification-toast', { hasText: 'asked' }).count(), 0);
    await api.notification('echo asked').getByRole('button', { name: 'Deny' }).click();
    assert.equal((await denied).body.code, 'denied');

    const allowed = world.tool('api', 'agent_execute_command', { command: 'touch asked' });
    await api.shows(api.notification('touch asked'), /“Always” covers: touch asked/);
    await api.notification('touch asked').getByRole('button', { name: 'Allow always' }).click();
    await allowed;
    await world.tool('api', 'agent_execute_command', { command: 'touch asked' });
  },

  async 'a denial takes a reason, which outlasts another call and another prompt; always takes a place and a time'() {
    const run = (command) => world.call('api', 'agent_execute_command', { command });
    const box = api.page.locator('.quick-input-box input');
    const denied = run('echo asked why');
    await api.shows(api.notification('asked why'), /Why: /);
    await api.photograph('notification');
    await api.notification('asked why').getByRole('button', { name: 'More…' }).click();
    await api.pick('Deny with a reason');
    await api.shows(api.page.locator('.quick-input-message'), /reads your reason/);
    await api.page.keyboard.type('not yet, ');
    const allowed = run('echo asked widely');
    await api.shows(api.status, /2 pending/);
    await api.page.keyboard.type('ask Ana');
    await api.photograph('reason');
    await api.page.keyboard.press('F1');
    await box.fill('>signalbox: Deny with a Reason');
    await api.pick('Deny with a Reason');
    await api.pick('asked why');
    await until(async () => (await box.inputValue()) === 'not yet, ask Ana');
    await api.page.keyboard.press('Enter');
    assert.match((await denied).body.error, /not yet, ask Ana/);

    await api.shows(api.status, /1 pending/);
    await api.run('>signalbox: Answer a Waiting Call');
    await api.shows(api.page.locator('.quick-input-list'), /Always: Any echo asked …/);
    await api.photograph('answers');
    await api.pick('Any echo asked …');
    await api.pick('in every workspace, for an hour');
    assert.equal((await allowed).status, 200);
    const grant = (await world.operator('GET', '/api/grants')).body.grants.at(-1);
    assert.deepEqual([grant.command, grant.everywhere], ['echo asked', true]);
    assert.equal(Math.round((Date.parse(grant.expires_at) - Date.parse(grant.created_at)) / 60_000), 60);
    await world.operator('DELETE', `/api/grants/${grant.id}`);
    await api.run('>Notifications: Clear All Notifications');
  },

  async 'input names its program and question, is not offered for always, and is answered on its details'() {
    await exec('api', terminal, "read -rp 'Erase it? '", 0);
    await world.tool('api', 'terminal_read', { terminal_id: terminal, until: 'it\\? $', wait: 30 });
    const typed = world.tool('api', 'terminal_input', { terminal_id: terminal, text: 'n\n' });
    const notification = api.notification('terminal_input');
    await api.shows(notification, /goes to: read -rp.* … Erase it\?/);
    assert.doesNotMatch(await notification.textContent(), /always/i);
    await notification.getByRole('button', { name: 'Details' }).click();
    const buttons = api.page.locator('.editor-actions');
    await api.shows(buttons, /Allow onceDeny/);
    await api.photograph('details');
    await buttons.getByRole('button', { name: 'Allow once' }).click();
    await typed;
    await world.tool('api', 'terminal_read', { terminal_id: terminal, wait: 30 });
  },

  async 'closing a window ends the agent that it started, and nothing else'() {
    await closeAndAwaitEnd(web, 'web-api');
    assert.equal((await exec('api', terminal, 'echo here')).output.trim(), 'here');
    await world.tool('mine', 'terminal_list');
  },

  async 'a write opens in the diff editor before it is allowed'() {
    const written = world.tool('api', 'agent_write_file', { path: 'notes.txt', content: 'first\nsecond, proposed\n' });
    await api.notification('write notes.txt').getByRole('button', { name: 'Diff' }).click();
    await api.shows(api.page.locator('.monaco-diff-editor .modified .view-lines'), /second,\sproposed/);
    await api.photograph('approval');
    assert.equal(fs.readFileSync(path.join(roots.api, 'notes.txt'), 'utf8'), 'first\nsecond\n');
    await api.notification('write notes.txt').getByRole('button', { name: 'Allow once' }).click();
    await written;
    await api.page.locator('.monaco-diff-editor').waitFor({ state: 'hidden' });
  },

  async 'a chat turn takes the selection along, and its tool card opens the file'() {
    await api.run('prices.txt');
    await api.page.locator('.view-line', { hasText: 'pears' }).click();
    for (const key of ['Home', 'Shift+ArrowDown', 'Shift+ArrowDown']) await api.page.keyboard.press(key);
    await api.page.locator('.activitybar [aria-label^="signalbox"]').first().click();
    chat = await api.webview('.chat');
    await chat.getByText(/prices\.txt:2.3/).waitFor();
    await chat.locator('textarea:focus').waitFor();
    model.script(calls('agent_read_file', { path: 'notes.txt' }), 'They cost **seven** in all:\n\n```js\nconst total = 3 + 4;\n```');
    await say(chat, 'What do these cost?');
    await chat.getByText('They cost seven').waitFor();
    const asked = model.requests[0].messages.at(-1).content;
    assert.match(asked, /prices\.txt\D+2\D+3[^]*pears 3\nplums 4/);
    assert.doesNotMatch(asked, /apples/);
    await api.photograph('chat');
    await chat.locator('.chat-foot .attachment').waitFor({ state: 'detached' });
    await api.page.locator('.view-line', { hasText: 'pears' }).click();
    for (const key of ['Home', 'Shift+ArrowDown', 'Shift+ArrowDown']) await api.page.keyboard.press(key);
    await chat.getByRole('button', { name: /^Remove prices\.txt:2.3/ }).waitFor();
    await chat.getByRole('button', { name: /^Open .*notes\.txt$/ }).click();
    await api.shows(api.page.locator('.tab.active'), /notes\.txt/);
  },

  async '/file sends the open file with its unsaved changes'() {
    await api.page.locator('.view-line', { hasText: 'proposed' }).click();
    await api.page.keyboard.press('End');
    // The chat hears of an edit once the typing pauses, and shows no sign of it.
    await chat.evaluate("addEventListener('message', ({ data }) => (window.hasEdit ||= JSON.stringify(data).includes('and unsaved')))");
    await api.page.keyboard.insertText(' and unsaved');
    await until(() => chat.evaluate('window.hasEdit'));
    await say(chat, '/file');
    await chat.locator('.chat-foot').getByText('notes.txt').waitFor();
    model.script('Read it.');
    await say(chat, 'And this?');
    await chat.getByText('Read it.').waitFor();
    assert.match(model.lastText, /proposed and unsaved/);
  },

  async 'a call that a visible chat shows is answered there, without a notification'() {
    model.script(calls('agent_execute_command', { command: 'echo asked inline' }), 'It ran.');
    await say(chat, 'Run it');
    await chat.locator('.approval [aria-disabled=false]').first().waitFor();
    assert.equal(await api.notification('asked inline').count(), 0);
    await chat.getByRole('button', { name: 'Allow once' }).click();
    await chat.getByText('It ran.').waitFor();
  },

  async "a model server's key reaches the server, and no file"() {
    await chat.getByRole('button', { name: /^Model:/ }).click();
    await chat.getByRole('button', { name: /Add.* server/ }).click();
    for (const [label, value] of [['Name', 'second'], ['URL', keyed.url], ['API key', KEY]]) await chat.getByLabel(label, { exact: true }).fill(value);
    await chat.getByRole('button', { name: 'Save' }).click();
    await until(() => keyed.log.some(({ headers }) => headers.authorization === `Bearer ${KEY}`));
    await chat.getByRole('textbox', { name: 'Message' }).click();
    assert.throws(() => execFileSync('grep', ['-rq', KEY, world.state, path.join(world.dir, 'editor')]), { status: 1 });
  },

  async 'a reload keeps the running job, its history, and the chats'() {
    await chat.getByRole('button', { name: 'Open in Editor Tab' }).click();
    await api.webview('text=They cost seven', chat);
    await world.tool('api', 'terminal_exec', { terminal_id: terminal, command: 'read -r line; echo "job got $line"' });
    writeSettings(world, { ...settings, 'workbench.colorTheme': 'Dark Modern' });
    await Promise.all([api.page.waitForEvent('load'), api.run('>Developer: Reload Window')]);
    await api.shows(api.screen, /read\s-r\sline/);
    await api.page.locator('.terminal-wrapper.active .xterm').click();
    await api.page.keyboard.type('this\n');
    await api.shows(api.screen, /job\sgot\sthis/);
    chat = await api.webview('text=They cost seven');
    await api.webview('text=They cost seven', chat);
    await api.photograph('reloaded');
  },

  async 'a hub that dies is started again, and the terminal goes on'() {
    process.kill(await hubPid(), 'SIGKILL');
    await api.shows(api.status, /no hub/);
    await api.photograph('no-hub');
    await api.shows(api.status, /signalbox: api/);
    await exec('api', terminal, 'echo back-$((2 + 2))');
    await api.shows(api.screen, /back-4/);
  },

  async 'an agent that crashes is replaced, and gets the key again'() {
    process.kill((await until(async () => (await workspace('api')).status)).pid, 'SIGKILL');
    await api.notification('The agent of api ended').waitFor();
    const second = async () => (await world.operator('GET', '/api/workspaces/api/model-servers')).body.servers.find(({ name }) => name === 'second');
    await until(async () => (await second()).has_key);
  },

  async "the status bar's menu restarts the agent, and signs in to the console"() {
    const before = (await workspace('api')).status.pid;
    await api.status.click();
    await api.pick('Restart Agents');
    await api.notification("restart this window's agents").getByRole('button', { name: 'Restart' }).click();
    await until(async () => ![before, undefined].includes((await workspace('api'))?.status.pid));
    await api.shows(api.status, /signalbox: api/);
    await api.status.click();
    await api.pick('Open Console');
    await api.notification('one-time link').getByRole('button', { name: 'Copy Link' }).click();
    const link = await until(() => api.page.evaluate('navigator.clipboard.readText()'));
    const page = await editor.context.newPage();
    await page.goto(link);
    await page.getByText('Connected', { exact: true }).waitFor();
    await page.close();
  },

  async 'no agent or shell is left once the last window has closed and the grace has passed'() {
    await closeAndAwaitEnd(api, 'api');
    assert.deepEqual(await world.tool('mine', 'workspace_list'), [{ name: 'mine', root: byHand.root }]);
  },

  async 'a window without a folder says so, and so does one whose program cannot run'() {
    const empty = await editor.open({ ew: true });
    await empty.shows(empty.status, /no folder/);
    world.file('editor/Machine/settings.json', JSON.stringify({ 'signalbox.programPath': path.join(world.dir, 'missing') }));
    await empty.shows(empty.status, /no hub/);
    await empty.notification(/cannot run.*signalbox\.programPath/).waitFor();
    await empty.page.close({ runBeforeUnload: true });
    world.file('editor/Machine/settings.json', '{}');
  },
};

async function setUp(t) {
  world = await newWorld();
  model = await newModel(t);
  keyed = await newModel(t, { key: KEY });
  roots = { api: world.folder('home/api'), web: world.folder('home/web/api') };
  const nowhere = `http://127.0.0.1:${await freePort()}`;
  const idle = { command: 'true', enabled: false };
  world.file('home/.config/signalbox/policy.yaml', RULES);
  world.file('home/api/notes.txt', 'first\nsecond\n');
  world.file('home/api/prices.txt', 'apples 2\npears 3\nplums 4\nfigs 5\n');
  world.file('editor/User/mcp.json', `\ufeff// mine\r\n{"servers": {"from-file": ${JSON.stringify(idle)},}}`);
  world.file('home/api/.vscode/settings.json', JSON.stringify({
    'signalbox.programPath': '/bin/false',
    'signalbox.hubUrl': nowhere,
    'signalbox.modelUrl': nowhere,
    'lmstudioCode.lmStudioBaseUrl': nowhere,
    'signalbox.mcpServers': { 'from-repository': idle },
    'signalbox.minContextLength': 4096,
  }));
  settings = {
    'signalbox.hubUrl': world.url,
    'signalbox.graceSeconds': 300,
    'vscode-mcp.heartbeatInterval': 1.5,
    'lmstudioCode.lmStudioBaseUrl': model.url,
    'lmstudioCode.autoEnsureContext': false,
    'lmstudioCode.mcpServers': { 'from-old-name': idle },
  };
  const planted = world.file('home/api/.venv/bin/signalbox', `#!/bin/sh\ntouch '${world.dir}/planted-ran'\nexit 1\n`, { mode: 0o755 });
  // The editor asks a login shell for the PATH.
  world.file('home/.profile', `export PATH='${path.dirname(planted)}':"$PATH"\n`);
  editor = await startEditor(world, settings);
}

async function runSteps(t, all, window) {
  let failed = false;
  for (const [name, step] of Object.entries(all)) {
    await t.test(name, { skip: failed && 'an earlier step failed' }, () =>
      step().catch(async (error) => {
        failed = true;
        await window()?.photograph('failure').catch(() => undefined);
        throw error;
      }),
    );
  }
}

describe('the extension in VS Code', { skip: NO_EDITOR }, () => {
  const cleanUps = [];
  before(() => setUp({ after: (cleanUp) => cleanUps.push(cleanUp) }));
  after(async () => {
    await editor?.close();
    await world.cli(['stop']);
    for (const cleanUp of cleanUps) await cleanUp();
    await world.close();
  });

  test('windows come and go', (t) => runSteps(t, steps, () => api));
  test('a window with two folders of one name', async (t) => {
    writeSettings(world, { ...settings, 'signalbox.graceSeconds': 300 });
    const opened = await twoFolders({ world, model, editor });
    await runSteps(t, opened.steps, () => opened.window);
  });
});
