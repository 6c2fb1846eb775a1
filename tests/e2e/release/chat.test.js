// The chat's tools, slash commands and definition files in the manual of release 0.1 are all still there.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { toolNames } from '../support/chat.js';
import { KEYS } from '../support/lm-studio.js';
import { onTerminal } from '../support/tmux.js';
import { PROGRAM } from '../support/world.js';
import { failing, filled, manual, newReleaseWorld } from './release.js';

test('the chat', async (t) => {
  const shown = manual('chat');
  // agent_run_skill is offered only where there is a skill.
  const files = { '.agents/skills/greet.md': 'Greets.\n' };
  const { world, model, studio, chat: callers } = await newReleaseWorld(t, { files });
  const chat = callers.as(world.operatorToken);
  const menu = async () => (await chat.http('GET', 'chat-menu')).body;
  const define = (file, frontMatter) => world.file(`home/app/${file}.md`, `---\n${frontMatter}\n---\nA body.\n`);

  async function offered(fields) {
    await chat.say('Hello.', fields);
    return toolNames(model.requests.at(-1));
  }

  await t.test('offers the model each tool', async () => {
    const tools = await offered();
    assert.deepEqual(await failing([...shown.tools, 'invented'], (name) => tools.includes(name)), ['invented']);
  });

  await t.test('has each built-in agent', async () => {
    const { agents } = await menu();
    assert.deepEqual(await failing([...shown.agents, 'invented'], (name) => agents.some((agent) => agent.name === name)), ['invented']);
  });

  await t.test("knows OpenCode's names for tools", async () => {
    async function turnsOff([name, tool]) {
      define('.opencode/agent/narrow', `tools: {${name}: false}`);
      return !(await offered({ agent: 'narrow' })).includes(tool);
    }
    const invented = ['invented__tool', 'agent_read_file'];
    assert.deepEqual(await failing([...Object.entries(shown.openCodeTools), invented], turnsOff), [invented]);
  });

  for (const kind of ['agent', 'command']) {
    await t.test(`finds ${kind} definitions in each folder`, async () => {
      async function isRead(folder) {
        const file = define(`${folder}/found`, 'description: Found.');
        const found = (await menu())[`${kind}s`].some(({ name }) => name === 'found');
        fs.rmSync(file);
        return found;
      }
      assert.deepEqual(await failing([...shown.definitionFolders[kind], '.opencode/invented'], isRead), ['.opencode/invented']);
    });

    await t.test(`reads each key of ${kind} definitions`, async () => {
      // An unknown key is ignored, so only one that is read can have a bad value.
      async function isRead(key) {
        const file = define(`.opencode/${kind}/broken`, `${key}: {a: [b]}`);
        const { problems } = await menu();
        fs.rmSync(file);
        return problems.some((problem) => problem.includes('broken.md:2'));
      }
      assert.deepEqual(await failing([...shown.definitionKeys[kind], 'invented'], isRead), ['invented']);
    });
  }

  await t.test("takes an agent's effort under each of its names", async () => {
    async function setsEffort(key) {
      define('.opencode/agent/keen', `${key}: high`);
      await chat.say('Hello.', { agent: 'keen' });
      return model.requests.at(-1).reasoning_effort === 'high';
    }
    assert.deepEqual(await failing([...shown.effortKeys, 'invented'], setsEffort), ['invented']);
  });

  await t.test('runs a skill from each folder as a slash command', async () => {
    async function runs(folder) {
      const name = folder.replace(/\W/g, '');
      world.file(path.join('home/app', folder, name, 'SKILL.md'), `The page in ${folder}.\n`);
      await chat.send(`/${name}`);
      return JSON.stringify(model.requests.at(-1).messages.slice(1)).includes(`The page in ${folder}.`);
    }
    assert.deepEqual(await failing([...shown.skillFolders, '.invented/skills'], runs), ['.invented/skills']);
  });

  await t.test('signalbox chat has its own slash commands', async () => {
    const terminal = await onTerminal(world, [PROGRAM, 'chat', 'app']);
    await terminal.shows(/^›/m);
    await terminal.press('/help', 'Enter');
    const { input: screen } = await terminal.shows(/\/exit\b/);
    const isListed = (command) => new RegExp(`${command}\\b`).test(screen);
    assert.deepEqual(await failing([...shown.terminalCommands, '/invented'], isListed), ['/invented']);
    await terminal.press('/exit', 'Enter');
    assert.equal(await terminal.exitCode(), 0);
  });

  await t.test('runs each slash command', async () => {
    await chat.http('POST', 'model-servers', { name: 'studio', url: studio.url, active: true });
    const { chat_id: id } = await chat.say('Hello.');
    async function runs(text) {
      // Only a chat with a history can be compacted.
      if (text.startsWith('/compact')) await chat.say('More.', { chat_id: id });
      const { status } = await chat.send(text, { chat_id: id });
      return status === 200 && (await chat.events(id, 'command')).at(-1).text === text;
    }
    const invented = ['/invented', '/undo invented'];
    assert.deepEqual(await failing([...filled(shown.slashCommands, { model: KEYS.qwen }), ...invented], runs), invented);
  });
});
