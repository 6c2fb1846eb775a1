// A real client in a scratch home folder, with the scripted model. Import this before any other support file.
import { INSTALLED } from './offline.js';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { newWorld } from '../../../e2e/support/world.js';
import { DRIVERS } from './drivers.js';
import { startModel } from './model.js';

export { NEEDS_OFFLINE } from './offline.js';

// The network is this file's alone, so signalbox needs no flag or variable to find its hub.
const DEFAULT_PORT = 9876;

function findProgram(name) {
  const places = [name, ''].map((folder) => path.join(INSTALLED, folder, 'node_modules', DRIVERS[name].program));
  return places.find(fs.existsSync) ?? assert.fail(`${name} is not installed: run ./bootstrap clients ${name}`);
}

/** Only one can be open at a time. `servers` are its MCP servers, as {NAME: [WORD…]}. */
export async function openClient(t, name, { servers = {} } = {}) {
  assert.deepEqual(Object.keys(os.networkInterfaces()), ['lo']);
  const driver = DRIVERS[name];
  const program = findProgram(name);
  const model = await startModel(t);
  const world = await newWorld(t);
  Object.assign(world, { port: DEFAULT_PORT, url: `http://127.0.0.1:${DEFAULT_PORT}` });
  delete world.env.SIGNALBOX_HUB;
  world.env.SHELL = '/bin/bash';
  const project = world.folder('home/project');
  execFileSync('git', ['init', '-q', project], { env: world.env });
  for (const [file, text] of Object.entries(driver.settings(model.url, servers))) world.file(`home/${file}`, text);

  /** Starts the client, and gives its conversation. `end()` lets it finish, and gives its {code, stdout, stderr}. */
  function start({ mode = 'careless', flags = [], cwd = project, env } = {}) {
    const chat = model.conversation();
    const running = world.spawn(program, driver.args(chat.prompt, [...driver.modes[mode], ...flags]), { cwd, env: { PWD: cwd, ...driver.env(model.url), ...env } });
    chat.checkClient = () => assert.equal(running.child.exitCode ?? running.child.signalCode, null, `${name} has ended:\n${running.stdout}${running.stderr}`);
    return Object.assign(chat, {
      end() {
        chat.finish();
        return running.result();
      },
    });
  }

  /** Runs the client once, and gives what the model read after each call. */
  async function run(calls, options) {
    const chat = start(options);
    for (const call of calls) await chat.call(call);
    await chat.end();
    return chat.calls.map(({ result }) => result);
  }

  return { name, world, project, model, hooks: driver.hooks, tools: driver.tools, start, run };
}
