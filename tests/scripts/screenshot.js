// Usage: node tests/scripts/screenshot.js [FOLDER]
// Takes docs/console.png from build/signalbox. With FOLDER, it instead saves there every view in
// both themes and both widths.
import path from 'node:path';
import { launchBrowser, openConsole } from '../e2e/support/browser.js';
import { setScene, tour } from '../e2e/support/scene.js';
import { newWorld, ROOT } from '../e2e/support/world.js';

const [folder] = process.argv.slice(2);
const world = await newWorld();
const browser = await launchBrowser();
let model;

/** The scratch folder's path says where this ran, so the picture calls it ~. */
async function shoot(page, file) {
  await page.evaluate((home) => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode())
      if (texts.currentNode.data.includes(home)) texts.currentNode.data = texts.currentNode.data.replaceAll(home, '~');
  }, world.home);
  // A card that has just moved is greyed for a moment; one behind a menu stays so.
  if (!(await page.getByRole('dialog').count()))
    await page.locator('.approval [aria-disabled=true]').first().waitFor({ state: 'detached' });
  await page.screenshot({ path: file });
}

async function shootAll(page, view) {
  for (const width of [380, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await shoot(page, path.join(folder, `${view}-${width}-${colorScheme}.png`));
    }
  }
}

async function shootForReadme(page, view) {
  if (view === 'overview') await shoot(page, path.join(ROOT, 'docs/console.png'));
}

try {
  model = await setScene(world);
  const page = await openConsole(browser, world, { colorScheme: 'dark', viewport: { width: 1180, height: 660 } });
  await tour(page, world, (view) => (folder ? shootAll : shootForReadme)(page, view));
} finally {
  await browser.close();
  await model?.close();
  await world.close();
}
