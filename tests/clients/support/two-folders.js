// One window on clientA/app and clientB/app, in which nothing may be lost or land in the wrong place.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { say } from '../../e2e/support/browser.js';
import { calls } from '../../e2e/support/model.js';
import { isAlive, until } from '../../e2e/support/world.js';

let world, model, window, page, a, b, chat;

const contents = (folder, name) => fs.readFileSync(path.join(folder.root, name), 'utf8');
const write = (folder, name, content) => world.call(folder.name, 'agent_write_file', { path: name, content });
const edit = (folder, name, from, to) => world.call(folder.name, 'agent_edit_file', { path: name, old_text: from, new_text: to });
const button = (text, name) => window.notification(text).getByRole('button', { name });
const onTab = (name) => page.locator('.editor-actions').getByRole('button', { name });
const messageField = (frame) => frame.getByRole('textbox', { name: 'Message' });

async function served() {
  const { workspaces } = (await world.http('GET', '/api/workspaces')).body;
  const both = [a, b].map(({ root }) => workspaces.find((entry) => entry.root === root && entry.status?.pid));
  return both.every(Boolean) && both.map(({ name, root, status }) => ({ name, root, pid: status.pid }));
}

async function openFile(name, line) {
  await window.run(name);
  await page.locator('.view-line', { hasText: line }).click();
}

async function selectLine() {
  for (const key of ['Home', 'Shift+End']) await page.keyboard.press(key);
}

/** A key takes a moment to reach the extension. Returns the id of the process that lists typed.txt. */
function untilListed() {
  const find = () => spawnSync('find', ['-lname', '*/typed.txt', '-printf', '%P\n'], { cwd: path.join(world.state, 'unsaved'), encoding: 'utf8' });
  return until(() => find().stdout?.match(/^\d+/gm)?.map(Number).find(isAlive), 'the unsaved file to be listed');
}

const steps = {
  async 'a write is allowed on its own diff, whatever else waits or arrives'() {
    const shown = write(a, 'held/plan.txt', 'the shown one');
    const elsewhere = write(b, 'held/plan.txt', 'in the other folder');
    await window.shows(window.status, /2 pending/);
    await button(new RegExp(`(?<!-)${a.name}: local`), 'Diff').click();
    await window.shows(page.locator('.monaco-diff-editor .modified .view-lines'), /the\sshown\sone/);
    const later = write(a, 'held/plan.txt', 'the later one');
    await window.shows(window.status, /3 pending/);
    await window.shows(page.locator('.tab.active'), new RegExp(`^${a.name}: held/plan\\.txt`));
    await window.photograph('three-writes');

    await button(new RegExp(`(?<!-)${b.name}: local`), 'Allow once').click();
    await (await window.listedNotification('the editor shows another call')).waitFor();
    assert.equal((await world.approvals()).length, 3);
    await onTab('Allow once').click();
    assert.equal((await shown).status, 200);
    assert.equal(contents(a, 'held/plan.txt'), 'the shown one');
    await page.locator('.monaco-diff-editor').waitFor({ state: 'hidden' });

    const { id } = (await world.approvals()).find(({ workspace }) => workspace === b.name);
    await window.status.click();
    await window.pick(id);
    // The list may have scrolled it out of the mouse's reach.
    await (await window.listedNotification(id)).getByRole('button', { name: 'Diff' }).press('Enter');
    await window.shows(page.locator('.monaco-diff-editor .modified .view-lines'), /other\sfolder/);
    await onTab('Deny').click();
    assert.equal((await elsewhere).body.code, 'denied');
    await world.answer('deny');
    assert.equal((await later).body.code, 'denied');
    await window.run('>Notifications: Clear All Notifications');
  },

  async 'a file with unsaved changes is left alone, under each of its names and by /undo, until it is saved'() {
    model.script(calls('agent_edit_file', { path: 'typed.txt', old_text: 'first', new_text: 'second' }), 'Edited.');
    const { chat_id } = (await world.operator('POST', '/api/chat', { workspace: a.name, message: 'Edit it' })).body;
    fs.symlinkSync(path.join(a.root, 'typed.txt'), path.join(b.root, 'link.txt'));
    await openFile('typed.txt', 'second');
    await page.keyboard.press('End');
    await page.keyboard.insertText(', and mine');
    await untilListed();
    for (const refused of [await edit(a, 'typed.txt', 'second', 'theirs'), await write(b, 'link.txt', 'theirs')]) {
      assert.equal(refused.status, 409);
      assert.match(refused.body.error, /typed\.txt has unsaved changes.*save/);
    }
    await world.operator('POST', '/api/chat', { workspace: a.name, chat_id, message: '/undo' });
    assert.equal(contents(a, 'typed.txt'), 'second\n');

    await page.keyboard.press('Control+s');
    await until(async () => (await edit(a, 'typed.txt', 'and mine', 'mine and theirs')).status === 200);
    assert.equal(contents(a, 'typed.txt'), 'second, mine and theirs\n');

    // This one is left unsaved for the rest.
    await page.locator('.view-line', { hasText: 'theirs' }).click();
    await page.keyboard.insertText('unsaved');
  },

  async 'terminals name their folder, and one that has the keyboard keeps it, even before the first key'() {
    const create = (name) => world.tool(a.name, 'terminal_create', { name });
    const tab = (name) => page.locator('.terminal-tabs-entry', { hasText: name });
    await create('first');
    await window.shows(page.locator('.single-terminal-tab'), /first/);
    const second = await create('second');
    await world.tool(a.name, 'terminal_exec', { terminal_id: second, command: "printf '\\033c'; echo in-$((1 + 1))", wait: 30 });
    await window.shows(window.screen, /in-2/);
    await page.locator('.terminal-wrapper.active .xterm').click();
    // The menu's answer comes after the click has reached the extension.
    await window.status.click();
    await page.getByText('Restart Agents').waitFor();
    await page.keyboard.press('Escape');
    await page.locator('.terminal-wrapper.active .xterm').click();
    await world.tool(b.name, 'terminal_create', { name: 'third' });
    await tab('third').waitFor();
    await page.keyboard.type('echo kept-$((2 + 2))\n');
    const { matched, output } = await world.tool(a.name, 'terminal_read', { terminal_id: second, until: 'kept-4', wait: 20 });
    assert.ok(matched, output);
    await window.shows(tab('second'), new RegExp(`^ *${a.name} · second`));
    await window.shows(tab('third'), new RegExp(`^ *${b.name} · third`));
  },

  async 'a selection names its folder and goes once, and a chat tab names its folder'() {
    await openFile('theirs.txt', 'of client B');
    await selectLine();
    await page.locator('.activitybar [aria-label^="signalbox"]').first().click();
    chat = await window.webview('.chat');
    await chat.locator('.chat-foot .attachment').waitFor();
    model.script('Seen.', 'Nothing.');
    await say(chat, 'What is this?');
    await chat.getByText('Seen.').waitFor();
    assert.match(model.lastText, /clientB\/app\/theirs\.txt[^]*of client B/);

    await window.run('>signalbox: New Chat in Editor Tab');
    const tab = await window.webview('.welcome');
    await say(tab, 'And now?');
    await tab.getByText('Nothing.').waitFor();
    assert.doesNotMatch(model.lastText, /client B/);
    await window.shows(chat.locator('.attachment'), new RegExp(`^${b.name} · theirs\\.txt:1`));
    await window.shows(page.locator('.tab.active'), new RegExp(`^${a.name} · And now`));
    await window.photograph('two-folders');
    await messageField(tab).fill('half a thought in the tab');
  },

  async "a reload keeps each chat's draft and the guard on unsaved changes, and offers no sent selection"() {
    await messageField(chat).fill('half a thought in the side bar');
    await Promise.all([page.waitForEvent('load'), window.run('>Developer: Reload Window')]);
    for (const [answer, draft] of [['Seen.', /in the side bar$/], ['Nothing.', /in the tab$/]]) {
      const frame = await window.webview(`text=${answer}`);
      assert.match(await messageField(frame).inputValue(), draft);
      assert.equal(await frame.locator('.chat-foot .attachment').count(), 0);
    }
    await untilListed();
    assert.equal((await write(a, 'typed.txt', 'theirs')).status, 409);
  },

  async 'each name stays with its folder, whichever agent comes back first'() {
    const before = await served();
    await window.shows(window.status, /signalbox: .*app, .*app/);
    await window.run('>signalbox: Restart Agents');
    await button("restart this window's agents", 'Restart').click();
    await until(() => before.every(({ pid }) => !isAlive(pid)));
    // The window waits a moment before it starts them, so this one asks first for a name.
    const other = before.find(({ name }) => name !== 'app');
    await world.cli(['up', '--detach', '--grace=300', other.root]);
    assert.deepEqual((await until(served)).map(({ name }) => name), [a.name, b.name]);
    await window.shows(window.status, new RegExp(`signalbox: ${a.name}, ${b.name}`));
  },

  // VS Code may keep the process of a page that closed with unsaved changes, for it to come back.
  async "unsaved changes are forgotten when the window's process ends, even without a word"() {
    assert.equal((await write(a, 'typed.txt', 'theirs')).status, 409);
    const pid = await untilListed();
    await page.close();
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      assert.equal(error.code, 'ESRCH');
    }
    await until(async () => (await write(a, 'typed.txt', 'theirs')).status === 200);
  },
};

/** Opens the window, and returns its steps. The policy must ask before a write below held/. */
export async function twoFolders(shared) {
  ({ world, model } = shared);
  [a, b] = ['clientA', 'clientB'].map((client) => ({ root: world.folder(`home/${client}/app`) }));
  world.file('home/clientA/app/typed.txt', 'first\n');
  world.file('home/clientB/app/theirs.txt', 'a line of client B\n');
  const folders = [a, b].map(({ root }) => ({ path: root }));
  window = await shared.editor.open({ workspace: world.file('home/clients.code-workspace', JSON.stringify({ folders })) });
  ({ page } = window);
  await window.shows(window.status, /signalbox: .*app, .*app/);
  [a, b] = await until(served);
  return { window, steps };
}
