// The official MCP clients, connected to a world's hub.
import assert from 'node:assert/strict';
import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

export const GENERATIONS = ['v1', 'v2 handshake', 'v2 stateless'];

/**
 * Returns {client, call, tool}. `call` gives {text, isError}; `tool` demands success, and parses
 * the text if it is a JSON object or array. The client is closed when the test `t` ends.
 */
export async function connect(t, world, { generation = 'v1', route = '/mcp', token, url = world.url } = {}) {
  const about = { name: 'signalbox-tests', version: '1' };
  const options = { requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} } };
  const negotiation = generation === 'v2 stateless' ? { versionNegotiation: { mode: { pin: '2026-07-28' } } } : {};
  const isV1 = generation === 'v1';
  const client = isV1 ? new ClientV1(about) : new ClientV2(about, negotiation);
  await client.connect(new (isV1 ? TransportV1 : TransportV2)(new URL(url + route), options));
  t.after(() => client.close());

  async function call(name, args = {}, requestOptions) {
    const params = { name, arguments: args };
    const result = await (isV1 ? client.callTool(params, undefined, requestOptions) : client.callTool(params, requestOptions));
    assert.equal(result.content.length, 1);
    return { text: result.content[0].text, isError: result.isError === true };
  }

  async function tool(name, args, requestOptions) {
    const { text, isError } = await call(name, args, requestOptions);
    assert.ok(!isError, `${name}: ${text}`);
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  }

  return { client, call, tool };
}
