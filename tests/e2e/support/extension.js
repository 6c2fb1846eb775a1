// A scripted program that registers as a workspace and answers POST /execute, as an editor
// extension does: without a secret or a root.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * `answer(message, response)` returns the result, or undefined to deal with `response` itself.
 * The returned `calls` holds every message that reached /execute.
 */
export async function extension(t, world, name, answer = () => 'ok') {
  const calls = [];
  const server = http.createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end();
    const message = JSON.parse(await text(request));
    calls.push(message);
    const result = await answer(message, response);
    if (result !== undefined) response.end(JSON.stringify({ result }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  t.after(close);

  const url = `http://localhost:${server.address().port}`;
  if (name !== null) {
    const { status, body } = await world.http('POST', '/api/register', { workspace: name, extension_url: url });
    assert.equal(status, 200, JSON.stringify(body));
  }
  return { url, calls, close };
}
