// An agent and a caller that share nothing with the hub but tokens, with nginx and TLS both ways.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { addToken } from '../support/chat.js';
import { calls, newModel } from '../support/model.js';
import { behindTls } from '../support/nginx.js';
import { freePort, newWorld, PROGRAM } from '../support/world.js';

test('through nginx with TLS', async (t) => {
  const world = await newWorld(t);
  const model = await newModel(t);
  const [remotePort, agentPort] = [await freePort(), await freePort()];
  const { authority, urls } = await behindTls(t, world, [remotePort, agentPort]);
  const [hubUrl, agentUrl] = urls;
  await world.hub({ args: ['--remote', `127.0.0.1:${remotePort}`], env: { SSL_CERT_FILE: authority } });

  const machine = async (name, ...flags) => ({
    HOME: world.folder(name),
    SIGNALBOX_HUB: hubUrl,
    SIGNALBOX_TOKEN: await addToken(world, name, '--workspace', 'build-*', ...flags),
    SSL_CERT_FILE: authority,
  });
  const env = await machine('laptop');
  const { root } = await world.agent('app', {
    root: path.dirname(world.file('builder/app/note.txt', 'from afar\n')),
    args: ['--name', 'build-app', '--port', String(agentPort), '--url', agentUrl, '--model-url', model.url],
    env: await machine('builder', '--agent'),
  });
  const curl = async (route, ...args) => {
    const flags = ['-sS', '--cacert', authority, '-w', '\n%{http_code}', ...args];
    const { stdout } = await world.spawn('curl', [...flags, route]).result();
    return { status: Number(stdout.slice(-3)), text: stdout.slice(0, -4) };
  };
  const bearer = ['-H', `Authorization: Bearer ${env.SIGNALBOX_TOKEN}`];

  await t.test('a command runs, and is recorded under the token', async () => {
    const { code, stdout, stderr } = await world.cli(['run', 'build-app', '--', 'cat note.txt'], { env });
    assert.deepEqual([code, stdout], [0, 'from afar\n'], stderr);
    assert.equal((await world.audit())[0].caller, 'laptop');
    assert.equal((await world.http('GET', '/api/workspaces')).body.workspaces[0].url, agentUrl);
  });

  await t.test('a held call tells the caller at once, and runs when approved', async () => {
    const held = world.start(['run', 'build-app', '--', 'touch made && rm -rf data'], { env });
    await held.says(/approv/);
    await world.answer('once');
    assert.equal((await held.result()).code, 0);
    assert.ok(fs.existsSync(path.join(root, 'made')));
  });

  await t.test('an MCP client writes a file past the size that nginx takes by default', async (t) => {
    const client = new Client({ name: 'signalbox-tests', version: '1' });
    await client.connect(new StdioClientTransport({ command: PROGRAM, args: ['mcp'], env }));
    t.after(() => client.close());
    const content = 'x'.repeat(1_200_000);
    const result = await client.callTool({ name: 'agent_write_file', arguments: { workspace: 'build-app', path: 'big', content } });
    assert.ok(!result.isError, result.content[0].text);
    assert.equal(fs.statSync(path.join(root, 'big')).size, content.length);
  });

  await t.test("the chat's own calls come back through the hub", async () => {
    model.script(calls('agent_read_file', { path: 'note.txt' }), 'Read.');
    const { text } = await curl(`${hubUrl}/api/chat`, ...bearer, '-d', '{"workspace": "build-app", "message": "Read it."}');
    assert.equal(JSON.parse(text).reply, 'Read.', text);
    assert.match(model.lastText, /from afar/);
  });

  await t.test('nothing passes without a token, and no token makes an operator', async () => {
    assert.equal((await curl(`${hubUrl}/api/workspaces`)).status, 401);
    assert.equal((await curl(`${agentUrl}/execute`, '-d', '{}')).status, 401);
    assert.equal((await curl(`${hubUrl}/api/approvals`, ...bearer)).status, 403);
  });

  await t.test('a certificate of an unknown authority is refused', async () => {
    const { code, stderr } = await world.cli(['status'], { env: { ...env, SSL_CERT_FILE: '' } });
    assert.equal(code, 1);
    assert.match(stderr, /certificate/);
  });
});
