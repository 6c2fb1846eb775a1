// The system's Chromium, and pages of the console in it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after } from 'node:test';
import { chromium } from 'playwright-core';
import { BUILD } from './world.js';

/** Under the sanitizers the browser tests would only repeat themselves, slowly. */
export const SMOKE_ONLY = BUILD.endsWith('asan') && 'only the smoke test runs on the sanitized build';

export function launchBrowser() {
  const candidates = process.env.PATH.split(':').flatMap((folder) =>
    ['chromium', 'chromium-browser'].map((name) => path.join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find((candidate) => fs.existsSync(candidate));
  assert.ok(executablePath, 'install chromium, or name it in CHROMIUM');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/**
 * The promise of a browser that lasts for a test file. `watch(t, page)` closes the page with the
 * test, which fails if the page had faults.
 */
export function sharedBrowser() {
  const browser = launchBrowser();
  after(async () => (await browser).close());
  function watch(t, page) {
    t.after(async () => {
      await page.context().close();
      assert.deepEqual(page.faults, []);
    });
    return page;
  }
  return { browser, watch };
}

export async function signInLink(world) {
  const { code, stdout, stderr } = await world.cli(['open', '--print']);
  assert.equal(code, 0, stderr);
  return stdout.trim();
}

/**
 * A page in a profile of its own, unless `context` is given. `page.faults` collects its uncaught
 * errors, what its Content-Security-Policy stopped, and requests to anywhere but the hub.
 */
export async function newPage(browser, world, { context, ...options } = {}) {
  context ??= await browser.newContext({
    viewport: { width: 1280, height: 800 },
    locale: 'en-GB',
    reducedMotion: 'reduce',
    ...options,
  });
  const page = Object.assign(await context.newPage(), { faults: [] });
  page.on('pageerror', (error) => page.faults.push(error.stack));
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && page.faults.push(message.text()));
  page.on(
    'request',
    (request) =>
      /^(data|file):/.test(request.url()) ||
      request.url().startsWith(`${world.url}/`) ||
      page.faults.push(request.url()),
  );
  return page;
}

export async function openConsole(browser, world, options) {
  const page = await newPage(browser, world, options);
  await page.goto(await signInLink(world));
  await page.getByText('Connected', { exact: true }).waitFor();
  return page;
}

export function goTo(page, view) {
  return page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: view }).click();
}

/** Types a message into the chat, and sends it. */
export async function say(page, text, key = 'Enter') {
  const field = page.getByRole('textbox', { name: 'Message' });
  await field.fill(text);
  await field.press(key);
}
