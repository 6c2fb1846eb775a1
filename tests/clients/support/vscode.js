// A real VS Code (code-server) with the packed extension, and its windows as pages in Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { launchBrowser } from '../../e2e/support/browser.js';
import { BUILD, freePort, ROOT, until } from '../../e2e/support/world.js';

const PREFIX = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'signalbox/code-server-4.114.0');
const NODE = path.join(PREFIX, 'bin/node');
const TIMEOUT_MS = 60_000;
const QUIET = {
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'files.autoSave': 'off',
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'telemetry.telemetryLevel': 'off',
  'terminal.integrated.confirmOnKill': 'never',
  'terminal.integrated.gpuAcceleration': 'off', // or the text is painted on a canvas
  'update.mode': 'none',
  'workbench.enableExperiments': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
};

export const NO_EDITOR =
  (BUILD.endsWith('asan') && 'the editor runs on the plain build alone; tests/e2e/editor covers its C side') ||
  (!fs.existsSync(NODE) && 'code-server is not installed: ./bootstrap clients installs it where micromamba can');

class Window {
  constructor(page) {
    this.page = page;
    this.status = page.locator('[id="signalbox.signalbox.status"]');
    this.screen = page.locator('.terminal-wrapper.active .xterm-rows');
  }

  /** Waits until the text of what a locator finds matches. */
  async shows(locator, pattern) {
    const text = async () => (await locator.allTextContents()).join('\n').replaceAll('\u00a0', ' ');
    await locator.filter({ hasText: pattern }).first().waitFor().catch(async () => assert.match(await text(), pattern));
  }

  notification(text) {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  /** For a burst: past three notifications in 0.8 s, VS Code shows the rest only in this list. */
  async listedNotification(text) {
    const list = this.page.locator('.notifications-center.visible');
    if (!(await list.isVisible())) await this.page.locator('[id="status.notifications"]').click();
    return list.locator('.notification-list-item', { hasText: text }).first();
  }

  async pick(text) {
    await this.page.locator('.quick-input-list .monaco-list-row', { hasText: text }).first().click();
  }

  /** Runs a command by its title, or without `>` opens a file. */
  async run(entry) {
    await this.page.locator('.command-center-center').click();
    await this.page.locator('.quick-input-box input').fill(entry);
    await this.pick(entry.replace(/^>/, ''));
  }

  /** Waits for a webview that holds the selector, and returns its frame. */
  webview(selector, except) {
    const find = async () => {
      for (const frame of this.page.frames().slice(1)) {
        if (frame !== except && (await frame.locator(selector).count().catch(() => 0))) return frame;
      }
    };
    return until(find, `a webview with ${selector}`, TIMEOUT_MS);
  }

  /** Only with SCREENSHOTS set to a folder. */
  async photograph(name) {
    if (process.env.SCREENSHOTS) await this.page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
  }
}

/** Loads the page once more if VS Code's own explorer shows none of a workspace file's folders. */
async function awaitFolders(page) {
  const folder = page.locator('.explorer-folders-view .monaco-list-row').first();
  await folder.waitFor({ timeout: TIMEOUT_MS / 2 }).catch(async () => {
    await page.reload();
    await folder.waitFor();
  });
}

class Editor {
  constructor(server, url, browser, context) {
    Object.assign(this, { server, url, browser, context });
  }

  /** The whole group, or an extension host could live on and start another hub. */
  async close() {
    await this.browser.close();
    process.kill(-this.server.pid, 'SIGKILL');
    await this.server.exited;
  }

  /** One of {folder}, {workspace}, or {ew: true} for an empty window. */
  async open(what) {
    const page = await this.context.newPage();
    await page.goto(`${this.url}/?${new URLSearchParams(what)}`);
    if (what.workspace) await awaitFolders(page);
    return new Window(page);
  }
}

export function writeSettings(world, settings) {
  world.file('editor/User/settings.json', JSON.stringify({ ...QUIET, ...settings }));
}

/** Packs and installs the extension, and serves the editor. Close it before the world. */
export async function startEditor(world, settings) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const entry = [path.join(PREFIX, 'share/code-server/out/node/entry.js'), '--user-data-dir', world.folder('editor'), '--extensions-dir', world.folder('extensions')];
  // A PATH without any installed signalbox, so that the packed one is what runs.
  const PATH = process.env.PATH.split(':').filter((folder) => !fs.existsSync(path.join(folder, 'signalbox'))).join(':');
  const env = { EXTENSIONS_GALLERY: '{}', PATH, TMPDIR: os.tmpdir() };
  const finish = async (command, args) => {
    const { code, stdout, stderr } = await world.spawn(command, args, { env }).result();
    assert.equal(code, 0, stdout + stderr);
  };

  writeSettings(world, settings);
  world.file('editor/Machine/settings.json', '{}');
  await finish(process.execPath, [path.join(ROOT, 'agent/vscode/pack.mjs'), BUILD]);
  await finish(NODE, [...entry, '--install-extension', path.join(BUILD, 'signalbox.vsix')]);
  const flags = ['--auth', 'none', '--disable-telemetry', '--disable-update-check', '--disable-workspace-trust', '--ignore-last-opened'];
  const server = world.spawn(NODE, [...entry, '--bind-addr', `127.0.0.1:${port}`, ...flags], { env, detached: true });
  await server.says(/HTTP server listening/);
  const browser = await launchBrowser();
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, locale: 'en-GB', permissions: ['clipboard-read', 'clipboard-write'] });
  context.setDefaultTimeout(TIMEOUT_MS);
  return new Editor(server, url, browser, context);
}
