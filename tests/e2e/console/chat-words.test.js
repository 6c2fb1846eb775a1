// The chat page keeps what the person wrote, and does once what they asked for.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { goTo, openConsole, say, sharedBrowser, SMOKE_ONLY } from '../support/browser.js';
import { exists } from '../support/chat.js';
import { calls, latch, newChatWorld } from '../support/model.js';
import { until } from '../support/world.js';

const { browser, watch } = sharedBrowser();

async function begin(t) {
  const made = await newChatWorld(t);
  const page = watch(t, await openConsole(await browser, made.world));
  page.setDefaultTimeout(20_000);
  await goTo(page, 'Chat');
  const button = (name) => page.getByRole('button', { name, exact: true });
  const field = page.getByRole('textbox', { name: 'Message' });
  const holds = (text) => until(async () => (await field.inputValue()) === text, `"${text}" in the box`);
  return { ...made, page, button, field, holds, log: page.getByRole('log'), idle: () => button('Stop').waitFor({ state: 'detached' }) };
}

/** A double click whose second half comes once the page has changed under the pointer. */
async function slowDoubleClick(page, target, changed) {
  const { x, y, width, height } = await target.boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2);
  await changed.waitFor();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

describe('the chat page', { skip: SMOKE_ONLY }, () => {
  test('a draft outlasts a reload, and a message that was not read stays, marked', async (t) => {
    const { world, agent, model, page, button, field, holds, log, idle } = await begin(t);
    const unsent = log.locator('.unsent');
    await field.fill('Half a thought');
    await button('Add context').click();
    await page.getByLabel('A file of the workspace').fill('typo.c');
    await page.keyboard.press('Enter');
    await page.reload();
    await holds('Half a thought');
    await button('Remove typo.c').waitFor();

    await field.press('Enter');
    await unsent.getByText('Half a thought').waitFor();
    await button('Put it back in the box').click();
    await holds('Half a thought');
    await button('Remove typo.c').click();

    model.script({ text: 'Thinking it over', beforeEnd: latch() });
    await slowDoubleClick(page, button('Send'), log.getByText('Thinking it over'));
    await say(page, 'Steer it');
    await say(page, 'Queue it', 'Alt+Enter');
    await button('Queued').waitFor();
    await button('Stop').click();
    await idle();
    await page.reload();
    await log.getByText('Stopped').waitFor();
    assert.deepEqual(await unsent.allTextContents(), ['Half a thoughtNot sent', 'Steer itNot sent', 'Queue itNot sent']);
    assert.deepEqual([await field.inputValue(), model.requests.length], ['', 1]);

    model.script({ beforeEnd: latch() });
    await say(page, 'Again');
    await model.request(2);
    await say(page, 'Before the crash');
    await button('Steering').waitFor();
    await agent.stop('SIGKILL');
    await world.agent('app', { args: ['--model-url', model.url] });
    await unsent.getByText('Before the crash').waitFor();
  });

  test('a message whose reply was lost runs once, in a new chat or an old one', async (t) => {
    const { model, chat, world, page, field, holds, log, idle } = await begin(t);
    const operator = chat.as(world.operatorToken);
    model.otherwise = 'Answer';
    let sends = 0;
    await page.route('**/api/chat', (route) => (++sends % 2 ? route.fetch().then(() => route.abort()) : route.continue()));
    for (const count of [1, 2]) {
      await say(page, 'Pay the bill');
      await page.getByRole('alert').getByText('does not answer').waitFor();
      await holds('Pay the bill');
      if (count === 2) await page.reload();
      await Promise.all([page.waitForResponse('**/api/chat'), field.press('Enter')]);
      await log.getByText('Answer').nth(count - 1).waitFor();
      await idle();
      const { chats } = (await operator.http('GET', 'chats')).body;
      assert.deepEqual([chats.length, (await operator.events(chats[0].id, 'pending')).length], [1, count]);
    }
  });

  test('a goal takes all that is good of a paste, and obeys Manual and a double click on Pause', async (t) => {
    const { model, agent, chat, world, page, button, field, holds, log, idle } = await begin(t);
    await field.fill('/goal Build ');
    await field.evaluate(async (element) => {
      const canvas = new OffscreenCanvas(3, 2);
      canvas.getContext('2d');
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', 'this page');
      clipboardData.items.add(new File([await canvas.convertToBlob()], 'mockup.png', { type: 'image/png' }));
      clipboardData.items.add(new File([new Uint8Array([0x74, 0x68, 0xe9])], 'latin.txt'));
      clipboardData.items.add(new File(['the notes'], 'notes.txt'));
      element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
    });
    await holds('/goal Build this page');
    await page.getByRole('alert').getByText('latin.txt is neither UTF-8').waitFor();
    const hold = latch();
    model.script({ ...calls('agent_write_file', { path: 'page', content: '' }), after: hold }, 'Refused');
    await field.press('Enter');
    assert.match(JSON.stringify((await model.request(1)).messages), /Build this page.*the notes.*data:image\/png/);

    await button('Behaviour: Auto').click();
    await page.getByRole('radio', { name: /^Manual/ }).click();
    await button('Behaviour: Manual').waitFor();
    await page.keyboard.press('Escape');
    await slowDoubleClick(page, button('Pause the goal'), button('Resume the goal'));
    hold.open();
    await world.answer('deny');
    await log.getByText('Refused').waitFor();
    await idle();
    const operator = chat.as(world.operatorToken);
    const [{ id }] = (await operator.http('GET', 'chats')).body.chats;
    assert.deepEqual((await operator.events(id, 'command')).map(({ text }) => text), ['/goal Build this page', '/goal pause']);
    assert.ok(!exists(agent, 'page'));

    model.script({ beforeEnd: latch() });
    await operator.begin('From elsewhere', { chat_id: id, mode: 'bypass' });
    await button('Behaviour: Bypass').waitFor();
  });

  test('a server is added under a name in use only after a question', async (t) => {
    const { model, chat, world, page, button } = await begin(t);
    const operator = chat.as(world.operatorToken);
    const box = async () => (await operator.http('GET', 'model-servers')).body.servers.map(({ url, has_key }) => [url, has_key])[1];
    const old = `http://127.0.0.1:${model.port}/old/v1`;
    await button('Model: scripted').click();
    await button('Add a server').click();
    await operator.http('POST', 'model-servers', { name: 'box', url: old, key: 'the-key' });
    await page.getByLabel('Name').fill('box');
    await page.getByLabel('URL').fill(model.url);
    await button('Save').click();
    await page.getByText('already named “box”').waitFor();
    assert.match((await world.cli(['models', 'app', 'add', 'box', model.url])).stderr, /already named "box"/);
    assert.deepEqual(await box(), [old, true]);
    await button('Replace it').click();
    await button('Add a server').waitFor();
    assert.deepEqual(await box(), [model.url, false]);
  });
});
