// An HTTP error from an MCP server: when it means that the call did not run, and when it does not.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proxyArgs, scripted } from '../support/backends.js';
import { serversWorld, textOf } from '../support/servers.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

const CHARGED = 'charged, but the yoga session is full';
const TOOLS = { tools: [{ name: 'book', inputSchema: { type: 'object' } }] };
const GREETING = { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'studio', version: '1' } };
const STATELESS = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': {} };

const error = (id, message, code = -32000) => JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } });
const refuse = (response, status, body) => void response.writeHead(status, { 'content-type': 'application/json' }).end(body);

/** Fails as the call's arguments say. */
function failBooking({ id, params: { arguments: { status, shape, code } } }, response) {
  refuse(response, status, { addressed: error(id, CHARGED, code), unaddressed: error(null, CHARGED, code), plain: CHARGED }[shape]);
}

test("a workspace's server gets a call again only if it refused the session itself", async (t) => {
  const studio = { session: 0, bookings: 0 };
  const { url } = await scripted(t, (message, response, { headers }) => {
    const { id, method, params } = message;
    if (method === 'initialize') return response.setHeader('mcp-session-id', ++studio.session) && GREETING;
    if (headers['mcp-session-id'] !== String(studio.session)) return refuse(response, 400, error(id, 'who are you?'));
    if (id === undefined) return refuse(response, 202);
    if (method === 'tools/list') return TOOLS;
    studio.bookings++;
    if (params.arguments.endsSession) studio.session++;
    return params.arguments.status ? failBooking(message, response) : { content: [{ type: 'text', text: 'booked' }] };
  });
  const { world, call, use } = await serversWorld(t, { a: { url } });

  const failures = [400, 403, 404, 409].flatMap((status) => ['addressed', 'unaddressed', 'plain'].map((shape) => ({ status, shape })));
  for (const args of [...failures, { status: 400, shape: 'plain', endsSession: true }]) {
    studio.bookings = 0;
    assert.match((await call('a__book', args)).body.error, new RegExp(CHARGED));
    const [{ outcome }] = await world.audit('tool=a__book');
    assert.deepEqual([studio.bookings, outcome], [1, args.shape === 'addressed' ? 'done' : 'unknown'], JSON.stringify(args));
  }

  await use('a__book', {});
  studio.session++;
  studio.bookings = 0;
  const results = await Promise.all([use('a__book', {}), use('a__book', {}), use('a__book', {})]);
  assert.deepEqual([results.map(textOf), studio.bookings], [['booked', 'booked', 'booked'], 3]);
});

test('a backend gets a call again, translated, only if it refused the revision itself', async (t) => {
  let bookings = 0;
  const backendOf = (speaks) =>
    scripted(t, (message, response, { headers }) => {
      const { id, method } = message;
      const isStateless = headers['mcp-protocol-version'] === '2026-07-28';
      if (speaks === 'strictly old' && isStateless) return refuse(response, 400, error(null, 'unknown revision'));
      if (method === 'server/discover') return speaks === 'both' ? { supportedVersions: ['2026-07-28'], capabilities: {} } : refuse(response, 200, error(id, 'unknown', -32601));
      if (id === undefined) return refuse(response, 202);
      if (method !== 'tools/call') return method === 'initialize' ? GREETING : TOOLS;
      bookings++;
      return message.params.arguments.status ? failBooking(message, response) : { content: [] };
    });
  const world = await newWorld(t);
  const backends = { both: await backendOf('both'), lax: await backendOf('old'), strict: await backendOf('strictly old') };
  await world.hub({ args: Object.entries(backends).flatMap(([name, { url }]) => proxyArgs(world, name, url, ALLOW_ALL)) });
  async function book(backend, args, stateless) {
    bookings = 0;
    const params = { name: 'book', arguments: args, ...(stateless && { _meta: STATELESS }) };
    const headers = stateless ? { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'book' } : {};
    const { body } = await world.http('POST', `/mcp/${backend}`, { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, { headers });
    assert.equal(bookings, 1, `${backend}: ${JSON.stringify([args, body])}`);
    assert.notEqual((await world.audit())[0].outcome, 'not_sent');
    return JSON.stringify(body);
  }

  assert.match(await book('both', { status: 400, shape: 'addressed', code: -32602 }, false), new RegExp(CHARGED));
  for (const shape of ['addressed', 'plain']) assert.match(await book('lax', { status: 400, shape }, true), new RegExp(CHARGED));
  assert.match(await book('lax', { status: 409, shape: 'plain' }, false), new RegExp(`${CHARGED}.*may have run`));
  assert.match(await book('strict', {}, true), /"content":\[\]/);
});
