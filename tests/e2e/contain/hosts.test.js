// A contained command's connections to other hosts: each is judged, by name, before anything leaves.
import { NEEDS_CONTAINMENT, NEEDS_OTHER_HOST, containedWorld, otherHost, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { test } from 'node:test';
import { until } from '../support/world.js';

const NEEDS = { skip: NEEDS_CONTAINMENT.skip || NEEDS_OTHER_HOST.skip };

/** Ways to fetch a URL: by the proxy variables, in a tunnel, and with programs that ignore them. */
const CLIENTS = {
  variables: (url) => `curl -fsS ${url}`,
  tunnel: (url) => `curl -fsS -p ${url}`,
  direct: (url) => `curl -fsS --noproxy '*' ${url}`,
  node: (url) => `env -u NODE_USE_ENV_PROXY node -e 'fetch("${url}").then((r) => r.text()).then(console.log)'`,
};

async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return server.address().port;
}

test('connections to other hosts', NEEDS, async (t) => {
  const world = await containedWorld(t);
  const agent = await serveContained(world);
  const answered = (command, decision) => Promise.all([agent.run(command), world.answer(decision)]);
  const rowsFor = async (host) => (await world.audit('limit=1000')).filter((row) => row.tool === 'network_connect' && row.arguments.host === host);

  for (const [name, fetching] of Object.entries(CLIENTS)) {
    await t.test(`${name}: a refused host hears nothing, and an allowed one answers`, async () => {
      const command = fetching(`http://${name}.test/page`);
      const heard = otherHost.listen();
      const [refused, card] = await answered(command, 'deny');
      assert.deepEqual([card.tool, card.arguments.host, card.command], ['network_connect', `${name}.test:80`, command]);
      assert.notEqual(refused.exit_code, 0);
      assert.match(refused.note, new RegExp(`refused connecting to ${name}\\.test:80.*contained: false`));
      assert.deepEqual(heard(), []);
      const [allowed] = await answered(command, 'once');
      assert.equal(allowed.stdout.trim(), `hello from ${name}.test/page`);
      assert.equal(allowed.note, undefined);
      assert.deepEqual((await rowsFor(`${name}.test:80`)).map((row) => row.answer), ['once', 'deny']);
    });
  }

  await t.test('git over ssh is judged by name, and needs no ProxyCommand', { skip: spawnSync('ssh', ['-V']).status !== 0 && 'needs ssh' }, async () => {
    // The other host has no sshd, so its web server answers the greeting.
    const command = "GIT_SSH_COMMAND='ssh -v -F none -o BatchMode=yes' git ls-remote ssh://git@forge.test:80/repository";
    const heard = otherHost.listen();
    const [refused, card] = await answered(command, 'deny');
    assert.equal(card.arguments.host, 'forge.test:80');
    assert.match(refused.note, /refused connecting to forge\.test:80/);
    assert.deepEqual(heard(), []);
    const [allowed] = await answered(command, 'once');
    assert.match(allowed.stderr, /400 Bad Request/);
  });

  await t.test('the proxy has no password, and a newer Node is told to use it', async () => {
    assert.match(await agent.succeeds('printenv HTTPS_PROXY HTTP_PROXY https_proxy http_proxy NODE_USE_ENV_PROXY'), /^(http:\/\/127\.0\.0\.1:\d+\/?\n){4}1\n$/);
  });

  await t.test('looking a name up sends nothing, and asks nothing', async () => {
    const heard = otherHost.listen();
    assert.match(await agent.succeeds('getent ahostsv4 secret-in-a-name.test'), /^198\.1[89]\./);
    assert.deepEqual(heard(), []);
  });

  await t.test('the note does not depend on what the program prints', async () => {
    const [result] = await answered(`curl -s http://${otherHost.address}:7 >/dev/null 2>&1; true`, 'deny');
    assert.match(result.note, /refused connecting to 198\.51\.100\.2:7/);
  });

  await t.test('fifty connections make one question', async () => {
    const [result] = await answered('curl -fsS -Z --parallel-immediate --parallel-max 50 "http://many.test/[1-50]"', 'once');
    assert.equal(result.stdout.match(/hello/g).length, 50);
    assert.equal((await rowsFor('many.test:80')).length, 1);
  });

  await t.test('"always" holds for that host and port alone', async () => {
    await answered('curl -fsS http://kept.test', 'always');
    assert.match(await agent.succeeds('curl -fsS http://KEPT.test./again'), /hello/);
    const [, card] = await answered('curl -fsS http://kept.test:7', 'deny');
    assert.equal(card.arguments.host, 'kept.test:7');
  });

  await t.test('a yes to one host opens no other on the same connection', async () => {
    const heard = otherHost.listen();
    const running = agent.run('curl -fsS http://first.test/ http://second.test/');
    await world.answer('once');
    assert.equal((await world.answer('deny')).arguments.host, 'second.test:80');
    assert.notEqual((await running).exit_code, 0);
    assert.doesNotMatch(JSON.stringify(heard()), /second/);
  });

  await t.test('any bytes pass whole, in both directions, and so does the end of one', async () => {
    const script = `
import os, socket, threading
data, s = os.urandom(8 << 20), socket.create_connection(("echo.test", 7))
threading.Thread(target=lambda: (s.sendall(data), s.shutdown(socket.SHUT_WR))).start()
print(s.makefile("rb").read() == data)`;
    const [result] = await answered(`python3 -c '${script}'`, 'once');
    assert.equal(result.stdout, 'True\n', result.stderr);
  });

  await t.test('a socket that leaves the choice of its port until it connects gets through', async () => {
    const [result] = await answered(`curl -fsS --noproxy '*' --interface host!127.0.0.1 http://bound.test`, 'once');
    assert.match(result.stdout, /hello/, result.stderr);
  });

  await t.test('a command that ends takes its question with it', async () => {
    const go = world.file('home/app/go', '');
    const running = agent.run(`python3 -c 'import os, socket, time; s = socket.create_connection(("late.test", 7))\nwhile os.path.exists("go"): time.sleep(0.01)'`);
    await world.approval();
    fs.rmSync(go);
    assert.match((await running).note, /late\.test:7 \(the user has not answered\)/);
    await until(async () => (await world.approvals()).length === 0, 'the question to go');
  });

  await t.test('a host that does not exist is named as that', async () => {
    const [result] = await answered('curl -fsS http://missing.test', 'once');
    assert.match(result.note, /could not connect to missing\.test:80: .*resolve/);
  });

  await t.test('a name for this machine, or for a link-local address, is judged as that address', async () => {
    let visits = 0;
    const port = await listen(t, http.createServer((request, response) => response.end(`visit ${++visits}`)));
    for (const [host, address, decision] of [
      [`loopback.test:${port}`, `127.0.0.1:${port}`, 'deny'],
      ['link-local.test:80', '169.254.7.7:80', 'deny'],
      [`loopback.test:${port}`, `127.0.0.1:${port}`, 'once'],
    ]) {
      const running = agent.run(`curl -fsS http://${host}`);
      assert.equal((await world.answer('once')).arguments.host, host);
      assert.equal((await world.answer(decision)).arguments.host, address);
      assert.equal((await running).stdout, decision === 'once' ? 'visit 1' : '');
    }
  });

  await t.test('the hub is out of reach under any name, and nobody is asked', async () => {
    for (const host of ['127.0.0.1', 'localhost', '0.0.0.0', '[::ffff:127.0.0.1]', '2130706433'])
      for (const route of ['', `--noproxy '' -p`]) await agent.fails(`curl -fsS ${route} -H 'Host: localhost:${world.port}' 'http://${host}:${world.port}/api/health'`);
    const [byName] = await answered(`curl -fsS -H 'Host: localhost:${world.port}' http://loopback.test:${world.port}/api/health`, 'once');
    assert.notEqual(byName.exit_code, 0);
    assert.match(byName.note, /hub/);
    assert.match(await agent.approved(`curl -fsS ${world.url}/api/health`), /ok/);
  });

  await t.test('the proxy serves nobody else, and survives junk', async () => {
    const proxy = new URL(await agent.succeeds('printenv HTTPS_PROXY'));
    assert.equal(proxy.password, '');
    const outsider = net.connect(proxy.port, proxy.hostname).on('error', () => {});
    let reply = '';
    outsider.on('data', (bytes) => (reply += bytes)).write('CONNECT kept.test:80 HTTP/1.1\r\n\r\n');
    await new Promise((resolve) => outsider.on('close', resolve));
    assert.equal(reply, '');
    const junk = `python3 -c 'import socket; s = socket.create_connection(("127.0.0.1", ${proxy.port})); s.send(b"junk\\r\\n\\r\\n"); print(s.makefile().read())'`;
    assert.match(await agent.succeeds(junk), /^HTTP\/1.1 400 .*CONNECT/s);
  });

  await t.test("the person's own proxy is used, with a password that the command never sees", async () => {
    const seen = [];
    const upstream = http.createServer().on('connect', (request, socket) => {
      seen.push([request.url, atob(request.headers['proxy-authorization'].split(' ')[1])]);
      socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\nby proxy'));
    });
    const env = { HTTPS_PROXY: `http://me:made-up-password@127.0.0.1:${await listen(t, upstream)}`, NO_PROXY: 'inside.test' };
    const behind = await serveContained(world, world.folder('home/office'), { env });
    const fetched = async (command) => (await Promise.all([behind.succeeds(command), world.answer('once')]))[0];
    const heard = otherHost.listen();
    assert.equal(await fetched('curl -fsS -p http://outside.test:443'), 'by proxy');
    assert.equal(await fetched(`curl -fsS --noproxy '*' http://outside.test:443`), 'by proxy');
    assert.deepEqual(seen, Array(2).fill(['outside.test:443', 'me:made-up-password']));
    assert.deepEqual(heard(), []);
    assert.match(await fetched('curl -fsS -p http://inside.test'), /hello/);
    assert.equal(await behind.succeeds('env | grep -c made-up; true'), '0\n');
  });

  await t.test('without the hub, nothing gets out', async () => {
    const go = world.file('home/app/go', '');
    await agent.succeeds('(while [ -e go ]; do sleep 0.01; done; curl -sS http://kept.test; echo ended) >log 2>&1 &');
    const heard = otherHost.listen();
    await world.hubProcess.stop();
    fs.rmSync(go);
    await until(() => fs.readFileSync(`${agent.root}/log`, 'utf8').includes('ended'));
    assert.deepEqual(heard(), []);
  });
});
