// The chat component in the console. console.test.js runs these in its browser.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { test } from 'node:test';
import { goTo, newPage, openConsole, say } from '../support/browser.js';
import { asLmStudio, KEYS } from '../support/lm-studio.js';
import { calls, latch, newChatWorld, newModel } from '../support/model.js';
import { ROOT, until } from '../support/world.js';

export function chatTests(browser, watch) {
  async function begin(t, options) {
    const made = await newChatWorld(t, options);
    const page = watch(t, await openConsole(await browser, made.world));
    await goTo(page, 'Chat');
    const button = (name) => page.getByRole('button', { name });
    return { ...made, page, button, log: page.getByRole('log'), field: page.getByRole('textbox', { name: 'Message' }) };
  }

  test('a turn streams, is steered, asks inline, shows a diff, and is restored', async (t) => {
    const { agent, model, page, button, log } = await begin(t, { policy: null, files: { '.env': 'MODE=old\n' } });
    const hold = latch();
    const edit = calls('agent_edit_file', { path: '.env', old_text: 'old', new_text: 'new' });
    model.script(
      {
        thinking: 'A small change.',
        text: 'I will **edit** it:\n\n```js\nconst a = 1;\n```',
        ...edit,
        beforeEnd: hold,
      },
      edit,
      'Edited.',
      'Both done.',
    );

    await say(page, 'Change the mode');
    await log.locator('.hljs-keyword').getByText('const').waitFor();
    await say(page, 'Keep it short');
    await say(page, 'Never mind this', 'Alt+Enter');
    await say(page, 'Then report');
    const waiting = page.getByRole('list', { name: 'Waiting messages' }).getByRole('listitem');
    await waiting.filter({ hasText: 'Then report' }).getByRole('button', { name: 'Steering' }).click();
    await waiting.filter({ hasText: 'Never mind' }).getByRole('button', { name: 'Cancel' }).click();
    await until(async () => (await waiting.allTextContents()).join() === 'SteeringKeep it short,QueuedThen report');
    hold.open();

    assert.equal(await log.locator('.approval .diff .green').textContent(), '+MODE=new');
    assert.equal(await page.locator('.approval').count(), 1);
    await log.locator('.approval [aria-disabled=false]').first().waitFor();
    await button('Allow once').click();
    await log.getByText('Both done.').waitFor();
    assert.equal(fs.readFileSync(path.join(agent.root, '.env'), 'utf8'), 'MODE=new\n');
    assert.match(model.requests[1].messages.at(-1).content, /Keep it short/);
    assert.doesNotMatch(JSON.stringify(model.requests), /Never mind/);

    await page.reload();
    await log.getByText('Both done.').waitFor();
    assert.match(
      await log.textContent(),
      /^Change the modeThought.*I will edit.*not run.*Keep it shortEdit\.env\+1 −1.*\+MODE=new.*Edited\.\s*Then reportBoth done/s,
    );
    assert.match(await page.getByRole('meter').textContent(), /of 32k/);
    await button('Thought').click();
    await log.getByText('A small change.').waitFor();
    await button('Behaviour').click();
    await page.getByLabel('Show reasoning').uncheck();
    await button('Thought').waitFor({ state: 'detached' });
  });

  test('the keyboard reaches the field and leaves it, and a command that fails says so', async (t) => {
    const { world, model, page, button, log } = await begin(t);
    const focused = page.locator('.composer textarea:focus');
    const terminal_id = await world.tool('app', 'terminal_create');
    model.script(
      calls('agent_execute_command', { command: 'exit 3' }),
      calls('terminal_exec', { terminal_id, command: 'false', wait: 30 }),
      'Both failed.',
    );
    await focused.waitFor();
    await page.keyboard.type('Try it');
    await button('Send').click();
    await log.locator('.tool .signal.red').getByText('exit 3').waitFor();
    await log.locator('.tool .signal.red').getByText('exit 1').waitFor();
    await focused.waitFor();

    await button('History').click();
    await page.keyboard.press('Shift+Tab');
    await page.keyboard.press('Shift+Tab');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.getByRole('textbox', { name: 'Message' }).press('Escape');
    for (const [view, key] of Object.entries({ Audit: '4', Chat: '3', Policy: '5' })) {
      await page.keyboard.press(key);
      await page.getByRole('heading', { name: view, level: 1 }).waitFor();
    }
  });

  test('a model’s text stays text, and loads nothing', async (t) => {
    const { model, page, log } = await begin(t);
    const markup = '<img src=x onerror=alert(1)><script>alert(2)</script><b class="approval">bold</b>';
    model.script(
      `${markup}\n\n![chart](http://127.0.0.1:${model.port}/chart.png) [run](javascript:alert(3)) [here](#/policy)\n\n${'*a '.repeat(20_000)}\n\nThe end`,
    );
    await say(page, markup);
    await log.getByText('The end').waitFor();
    assert.equal(await log.getByText(markup).count(), 2);
    assert.equal(await log.locator('img, script, b').count(), 0);
    assert.deepEqual(await log.locator('a[href]').allTextContents(), ['[image: chart]']);
  });

  test('modes, agents, commands, attachments and history', async (t) => {
    const { model, page, button, log, field } = await begin(t, { files: { 'notes.txt': 'the note’s text' } });
    model.script(calls('agent_read_file', { path: 'notes.txt' }), 'Refused.', 'Seen.');
    await button('Behaviour').click();
    await page.getByRole('radio', { name: /^build/, checked: true }).waitFor();
    await page.getByRole('radio', { name: /^Manual/ }).check();
    await page.getByRole('radio', { name: /^plan/ }).check();
    await page.keyboard.press('Escape');
    await say(page, 'Read the notes');
    await log.getByText('manual mode asks').waitFor();
    await page.keyboard.press('Alt+a');
    await page.keyboard.type('rask Ana first\n');
    await log.getByText('Refused.').waitFor();
    assert.match(model.requests[1].messages.at(-1).content, /ask Ana first/);
    await log.getByText('denied', { exact: true }).waitFor();
    assert.ok(!model.requests[0].tools.some((tool) => tool.function.name === 'agent_write_file'));

    await field.fill('/he');
    await page.getByRole('option', { name: '/help' }).waitFor();
    await field.press('Tab');
    await field.press('Enter');
    await log.getByText('List the commands').waitFor();

    await button('New chat').click();
    await button('Behaviour').click();
    await page.getByRole('radio', { name: /^Auto The policy/ }).check();
    await button('Add context').click();
    await page.getByLabel('A file of the workspace').fill('notes.txt');
    await page.keyboard.press('Enter');
    await page.keyboard.press('Escape');
    await field.evaluate(async (element) => {
      const canvas = new OffscreenCanvas(30, 20);
      canvas.getContext('2d').fillRect(0, 0, 10, 10);
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await canvas.convertToBlob()], 'mockup.png', { type: 'image/png' }));
      element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
    });
    await button('mockup.png 30×20').waitFor();
    await say(page, 'Look at these');
    await log.getByText('Seen.').waitFor();
    assert.match(JSON.stringify(model.requests[2].messages), /the note’s text.*data:image\/png/);
    await button('mockup.png 30×20').click();
    assert.equal(
      await page
        .getByRole('dialog')
        .getByRole('img')
        .evaluate((image) => image.decode().then(() => image.naturalWidth)),
      30,
    );
    await page.keyboard.press('Escape');

    await button('History').click();
    await button('Delete Look at these').click();
    await page.getByRole('button', { name: 'Delete', exact: true }).click();
    await page.getByRole('heading', { name: 'New chat' }).waitFor();
    await button('Rename Read the notes').click();
    await page.keyboard.press('Escape');
    await button('Rename Read the notes').click();
    await page.getByLabel('Title').fill('Notes');
    await page.keyboard.press('Enter');
    await button(/^Notes/).click();
    await log.getByText('Refused.').waitFor();
  });

  test('models are loaded, ejected and chosen with an effort, on one server or another', async (t) => {
    const { model, page, button, log } = await begin(t);
    const other = await newModel(t, { key: 'the-key' });
    const studio = asLmStudio(other);
    other.script('From the studio.');
    model.script('From the first.');

    await button('Model: scripted').click();
    assert.equal(await button(/^Load/).count(), 0);
    await button('Add a server').click();
    await page.getByLabel('Name').fill('studio');
    await page.getByLabel('URL').fill(other.url);
    await page.getByLabel('API key').fill('the-key');
    await button('Save').click();
    await button('Load Gemma Small').click();
    await button('Eject Gemma Small').click();
    await button('Load Gemma Small').waitFor();
    assert.deepEqual(
      studio.changes.map((change) => change.split(' ')[0]),
      ['load', 'unload'],
    );

    await page.getByRole('radio', { name: 'GPT-OSS 20B openai · MLX · MXFP4 · 128k context' }).check();
    await button('Behaviour').click();
    await page.getByRole('radio', { name: 'default', exact: true, checked: true }).waitFor();
    await page.getByRole('radio', { name: 'high', exact: true }).check();
    await page.keyboard.press('Escape');
    await say(page, 'Hello');
    await log.getByText('From the studio.').waitFor();
    assert.deepEqual([other.requests[0].model, other.requests[0].reasoning_effort], [KEYS.oss, 'high']);

    await button('New chat').click();
    await button('Behaviour').click();
    await page.getByRole('radio', { name: 'high', exact: true, checked: true }).waitFor();
    await button('Model: GPT-OSS').click();
    await page.getByRole('radio', { name: /^default/ }).click();
    await button('Remove studio').click();
    await button('Model: scripted').waitFor();
    await say(page, 'And you?');
    await log.getByText('From the first.').waitFor();
  });

  test('the goal bar pauses, edits, resumes and clears', async (t) => {
    const { model, page, button } = await begin(t);
    const goal = page.getByRole('region', { name: 'Goal' });
    const hold = latch();
    model.otherwise = (request) =>
      request.tools ? { text: 'Tried.', after: hold } : JSON.stringify({ met: true, feedback: 'All of it is there.' });
    await say(page, '/goal Write the docs');
    await goal.getByText('round 1 of 25').waitFor();
    await page.locator('.entry-user').waitFor();
    assert.equal(await page.getByRole('log').getByText('/goal Write the docs').count(), 1);
    await button('Pause the goal').click();
    await goal.getByText('paused', { exact: true }).waitFor();
    await button('Edit the goal').click();
    await page.getByLabel('Objective').fill('Write the tests');
    await page.keyboard.press('Enter');
    await goal.getByText('Write the tests').waitFor();
    hold.open();
    await button('Stop').waitFor({ state: 'detached' });
    await button('Resume the goal').click();
    await goal.getByText('All of it is there.').waitFor();
    await button('Clear the goal').click();
    await goal.waitFor({ state: 'detached' });
  });

  test('another host mounts it with its own transport, a selection and an open file', async (t) => {
    const { world, model } = await newChatWorld(t, { files: { 'a.c': 'int a;\n' } });
    const page = watch(t, await newPage(await browser, world));
    const { outputFiles } = await createRequire(path.join(ROOT, 'web/'))('esbuild').build({
      entryPoints: [path.join(ROOT, 'web/chat/index.tsx')],
      bundle: true,
      globalName: 'chat',
      outdir: 'unused',
      write: false,
    });
    const opened = [];
    await page.exposeFunction('request', async (...call) => (await world.operator(...call)).body);
    await page.exposeFunction('openPath', (file) => opened.push(file));
    await page.setContent('<div style="height: 600px"></div>');
    await page.addScriptTag({ content: outputFiles[0].text });
    await page.addStyleTag({ content: outputFiles[1].text });
    await page.evaluate(() => {
      const transport = { request: window.request, follow: async () => {} };
      const mounted = window.chat.mountChat(document.querySelector('div'), {
        transport,
        workspace: 'app',
        memory: new Map(),
        onOpenPath: window.openPath,
      });
      mounted.update({
        selection: { path: 'b.c', start_line: 3, end_line: 4, text: 'selected text' },
        openFile: { path: 'b.c', text: 'unsaved text' },
      });
    });

    model.script(calls('agent_read_file', { path: 'a.c' }), 'Read.');
    await say(page, '/file');
    await page.getByRole('button', { name: 'Remove b.c', exact: true }).waitFor();
    await say(page, 'Explain');
    await page.getByRole('button', { name: /^Open .*a\.c/ }).click();
    assert.match(await until(() => opened[0]), /a\.c$/);
    assert.match(JSON.stringify(model.requests[0].messages), /selected text.*unsaved text/);
    assert.equal(await page.getByRole('button', { name: 'Remove' }).count(), 0);
  });

  test('a chat of 1,000 messages opens at its end, and a draft outlasts the hub', async (t) => {
    const { world, hub, model, page, button, log, field } = await begin(t);
    const messages = Array.from({ length: 999 }, (_, index) => ({
      role: index % 2 ? 'assistant' : 'user',
      content: `No. ${index}`,
    }));
    model.script('The last one.', 'Still here.');
    assert.equal((await world.http('POST', '/v1/chat/completions', { model: 'app', messages })).status, 200);
    await button('History').click();
    await button(/^No\. /).click();
    await log.getByText('The last one.').waitFor();
    assert.ok((await log.locator('.entry').count()) < 100);
    await button('Show earlier (940 items)').click();
    await log.getByText('No. 750').waitFor();

    await hub.stop();
    await page.getByText('The hub is away').waitFor();
    await say(page, 'Are you there?');
    await page.getByRole('alert').getByText('does not answer').waitFor();
    assert.equal(await field.inputValue(), 'Are you there?');
    await world.hub();
    await page.getByText('Connected', { exact: true }).waitFor();
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await field.press('Enter');
    await log.getByText('Still here.').waitFor();
    assert.equal(await log.getByText('The last one.').count(), 1);
  });
}
