// What the tests of a workspace's own MCP servers share.
import fs from 'node:fs';
import path from 'node:path';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

import { ALLOW_ALL, ROOT, newWorld, until } from './world.js';

export const support = (name) => path.join(ROOT, 'tests/e2e/support', name);

/** An entry for odd-server.js, which logs to NAME.log in the workspace. */
export const odd = (name, ...faults) => ({
  command: process.execPath,
  args: [support('odd-server.js'), ...faults],
  env: { LOG: `${name}.log` },
});

export const textOf = (result) => result.content[0].text;

/** A hub, and the workspace "app" with these servers in its .mcp.json. `policy: null` is the built-in one. */
export async function serversWorld(t, servers, { policy = ALLOW_ALL, args, env, files = {} } = {}) {
  const world = await newWorld(t);
  const define = (mcpServers) => world.file('home/app/.mcp.json', JSON.stringify({ mcpServers }));
  define(servers);
  for (const [name, contents] of Object.entries(files)) world.file(name, contents);
  const hub = await world.hub({ policy: policy ?? undefined, args });
  const agent = await world.agent('app', { env });
  const states = async () => {
    const { workspaces } = (await world.operator('GET', '/api/status')).body;
    return Object.fromEntries(workspaces[0].status.servers.map((server) => [server.name, server]));
  };
  return {
    world,
    hub,
    agent,
    define,
    states,
    list: () => world.tool('app', 'workspace_tools'),
    call: (tool, args, options) => world.call('app', 'workspace_call', { tool, arguments: args }, options),
    use: (tool, args) => world.tool('app', 'workspace_call', { tool, arguments: args }),
    /** Waits until `status` shows the server in that state, and returns what it shows. */
    shown: (name, state) => until(async () => [(await states())[name]].find((server) => server?.state === state), `${name} ${state}`),
    log(name) {
      const file = path.join(agent.root, `${name}.log`);
      return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1).map((line) => JSON.parse(line)) : [];
    },
    async client(route = '/mcp?workspace=app') {
      const client = new Client({ name: 'test', version: '1' });
      await client.connect(new StreamableHTTPClientTransport(new URL(world.url + route)));
      t.after(() => client.close());
      return client;
    },
  };
}
