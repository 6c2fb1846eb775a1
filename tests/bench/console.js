// The console: what it downloads, how soon a held call shows, and how long a flood stalls the page.
import { goTo, launchBrowser, newPage, signInLink } from '../e2e/support/browser.js';
import { newChatWorld } from '../e2e/support/model.js';

const HELD_CALLS = 40;
const POLICY = "rules:\n  - {match: {command: '^touch'}, action: confirm}\n  - {match: {tool: '.*'}, action: allow}\n";

const { world, model } = await newChatWorld(undefined, { policy: POLICY, context: 1 << 20 });
const browser = await launchBrowser();
const rows = [];

/** The compressed bytes of the files fetched since the last time. */
function downloaded(page) {
  return page.evaluate(() => {
    const files = performance.getEntriesByType('resource').filter(({ name }) => name.includes('/assets/'));
    performance.clearResourceTimings();
    return files.reduce((sum, file) => sum + file.encodedBodySize, 0);
  });
}

const kilobytes = (bytes) => `${(bytes / 1000).toFixed(0)} KB`;

/** From sending the call until the frame that shows its card. */
async function timeCard(page) {
  await page.evaluate(() => {
    window.shown = new Promise((resolve) => {
      new MutationObserver((_, observer) => {
        if (!document.querySelector('.approval')) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
      }).observe(document.body, { childList: true, subtree: true });
    });
  });
  const sent = Date.now();
  const call = world.call('app', 'agent_execute_command', { command: 'touch a' });
  const shown = await page.evaluate(() => window.shown);
  await Promise.all([world.answer('deny'), call, page.locator('.approval').waitFor({ state: 'detached' })]);
  return shown - sent;
}

/** How long `work` takes, and the longest that the page could not answer meanwhile. */
async function timeStall(page, work) {
  await page.evaluate(() => {
    let last = performance.now();
    window.stall = 0;
    clearInterval(window.ticker);
    window.ticker = setInterval(() => {
      window.stall = Math.max(window.stall, performance.now() - last);
      last = performance.now();
    }, 4);
  });
  const start = Date.now();
  await work();
  return `${Date.now() - start} ms, longest stall ${Math.round(await page.evaluate(() => window.stall))} ms`;
}

try {
  const page = await newPage(browser, world);
  await page.goto(await signInLink(world));
  await page.getByText('All clear').waitFor();
  const html = await page.evaluate(() => performance.getEntriesByType('navigation')[0].encodedBodySize);
  rows.push(['first load, compressed', kilobytes(html + (await downloaded(page)))]);

  const times = [];
  while (times.length < HELD_CALLS) times.push(await timeCard(page));
  times.sort((a, b) => a - b);
  rows.push([
    `held call to its card (${HELD_CALLS} calls)`,
    `median ${times[HELD_CALLS / 2]} ms, worst ${times.at(-1)} ms`,
  ]);

  const terminal = await world.tool('app', 'terminal_create');
  await page.evaluate(() => performance.clearResourceTimings());
  await goTo(page, 'Terminals');
  await page.locator('.xterm-rows').waitFor();
  rows.push(['the terminal, on demand', kilobytes(await downloaded(page))]);
  rows.push([
    '23 MB of terminal output',
    await timeStall(page, async () => {
      await world.tool('app', 'terminal_exec', { terminal_id: terminal, command: 'seq 3000000; echo end-$?' });
      await page.locator('.xterm-rows').getByText('end-0').waitFor({ timeout: 120_000 });
    }),
  ]);

  const answer = (index) => `Answer **${index}**:\n\n\`\`\`c\nint main(void) { return ${index}; }\n\`\`\``;
  const messages = Array.from({ length: 999 }, (_, index) =>
    index % 2 ? { role: 'assistant', content: answer(index) } : { role: 'user', content: `Question ${index}` },
  );
  model.script('The last one.');
  await world.http('POST', '/v1/chat/completions', { model: 'app', messages });
  await goTo(page, 'Chat');
  await page.getByRole('button', { name: 'History' }).click();
  await page.evaluate(() => performance.clearResourceTimings());
  rows.push([
    'opening a chat of 1,000 messages',
    await timeStall(page, async () => {
      await page.getByRole('button', { name: /^Question/ }).click();
      await page.locator('.hljs-keyword').last().waitFor();
    }),
  ]);
  rows.push(['the highlighter, on demand', kilobytes(await downloaded(page))]);
  for (const [what, figure] of rows) console.log(what.padEnd(38), figure);
} finally {
  await browser.close();
  await model.close();
  await world.close();
}
