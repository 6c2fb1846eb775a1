// A workspace whose tools are called through the official MCP client.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { connect } from './mcp.js';
import { ALLOW_ALL, newWorld } from './world.js';

/** Starts an agent in a world whose hub runs. `options` are those of world.agent(). */
export async function addWorkspace(t, world, name, options) {
  const agent = await world.agent(name, options);
  const mcp = await connect(t, world);
  const at = (file) => path.join(agent.root, file);

  async function call(tool, args, requestOptions) {
    const reply = await mcp.call(tool, { workspace: name, ...args }, requestOptions);
    const result = JSON.parse(reply.text);
    assert.equal(result.success, !reply.isError);
    return result;
  }

  return {
    world,
    agent,
    client: mcp.client,
    root: agent.root,
    at,
    call,
    put: (file, contents, fileOptions) => world.file(at(file), contents, fileOptions),
    get: (file, encoding = 'utf8') => fs.readFileSync(at(file), encoding),
    async ok(tool, args) {
      const result = await call(tool, args);
      assert.ok(result.success, `${tool}: ${result.error}`);
      return result;
    },
    async fails(tool, args, pattern) {
      const result = await call(tool, args);
      assert.ok(!result.success, `${tool} gave ${JSON.stringify(result)}`);
      assert.match(result.error, pattern);
      return result.error;
    },
  };
}

/** A world with a hub and one workspace. `policy: null` is the built-in one; the default allows all. */
export async function newWorkspace(t, { policy = ALLOW_ALL, ...options } = {}) {
  const world = await newWorld(t);
  await world.hub({ policy: policy ?? undefined });
  return addWorkspace(t, world, 'app', options);
}
