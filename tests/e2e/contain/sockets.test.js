// A contained command's sockets: its workspace's own work as ever, and nothing else is reached unasked.
import { NEEDS_CONTAINMENT, NEEDS_OTHER_HOST, containedWorld, otherHost, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { preload } from '../support/storage.js';
import { ROOT, freePort, until } from '../support/world.js';

const NEEDS = { skip: NEEDS_CONTAINMENT.skip || NEEDS_OTHER_HOST.skip };
const CASES = fs.readFileSync(new URL('sockets.py', import.meta.url));

/** A command that prints what a server says first. `to` is a port, a path, or @ and a name. */
function reading(to) {
  const address = typeof to === 'number' ? `("127.0.0.1", ${to})` : `"${to.replace('@', '\\0')}"`;
  const family = typeof to === 'number' ? 'AF_INET' : 'AF_UNIX';
  return `python3 -Sc 'from _socket import *; s = socket(${family}); s.connect(${address}); print(s.recv(99).decode() or exit(1))'`;
}

/** A server of the person's, which counts who connects. */
async function personal(t, ...address) {
  const server = net.createServer((socket) => socket.on('error', () => {}).end(`visitor ${++server.visitors}`));
  await once(Object.assign(server, { visitors: 0 }).listen(...address), 'listening');
  t.after(() => server.close());
  return server;
}

/** Starts a contained program that stays, and gives its output once it matches, and a way to end it. */
async function staying(world, agent, command, pattern) {
  const id = await world.tool(agent.name, 'terminal_create', {});
  const use = (tool, args) => world.tool(agent.name, tool, { terminal_id: id, ...args });
  await use('terminal_exec', { command });
  const { output } = await use('terminal_read', { wait: 30, until: pattern });
  assert.match(output, new RegExp(pattern));
  return { output, end: () => use('terminal_kill') };
}

/** A server that says "own" at each address: a port on all interfaces, a path, or @ and a name. */
function serving(world, agent, ...addresses) {
  const listening = addresses.map((address) => `new Promise((done) => server().listen(${JSON.stringify(address).replace('@', '\\0')}, done))`);
  world.file(
    path.join(agent.root, 'server.cjs'),
    `const server = () => require('net').createServer((socket) => socket.on('error', () => {}).end('own'));
     Promise.all([${listening}]).then(() => console.log('is' + ' up'));`,
  );
  return staying(world, agent, 'node server.cjs', 'is up');
}

async function read(...address) {
  const socket = net.connect(...address);
  const [text] = await once(socket, 'data');
  socket.destroy();
  return String(text);
}

test('sockets of contained commands', NEEDS, async (t) => {
  const world = await containedWorld(t);
  const agent = await serveContained(world);
  const cases = world.file('home/app/sockets.py', CASES);
  const python = (words) => `python3 -SB ${cases} ${words}`;
  const answered = (command, decision) => Promise.all([agent.run(command), world.answer(decision)]);
  const said = (log, pattern) => until(() => fs.readFileSync(path.join(agent.root, log), { encoding: 'utf8', flag: 'a+' }).match(pattern));
  const questions = async () => (await world.audit('limit=1000')).filter((row) => row.tool === 'network_connect').length;

  /** It asks, and the server hears nothing before a yes. */
  async function asks(server, command, host) {
    const [refused, card] = await answered(command, 'deny');
    assert.deepEqual([card.tool, card.arguments.host, server.visitors], ['network_connect', host, 0]);
    assert.notEqual(refused.exit_code, 0);
    assert.ok(refused.note.includes(host), refused.note);
    const [allowed] = await answered(command, 'once');
    assert.equal(allowed.stdout, 'visitor 1\n', allowed.stderr);
  }

  await t.test('own sockets behave as they do outside, and nobody is asked', async () => {
    const [plain, contained] = await Promise.all([
      world.spawn('python3', ['-SB', cases, 'like_kernel'], { cwd: world.folder('plain') }).result(),
      agent.run(python('like_kernel')),
      agent.succeeds(python('own_addresses')),
    ]);
    assert.equal(plain.code, 0, plain.stderr);
    assert.deepEqual([contained.exit_code, contained.note], [0, undefined], contained.stderr);
    assert.equal(await questions(), 0);
  });

  await t.test('the agent keeps no socket of a command that has ended', async () => {
    const count = () => fs.readdirSync(`/proc/${agent.pid}/fd`).length;
    const before = count();
    await agent.succeeds(`python3 -Sc 'from _socket import *; [socket(AF_INET, SOCK_DGRAM).connect(("127.0.0.1", 53)) or socket() for _ in range(100)]'`);
    await until(() => count() <= before);
  });

  await t.test('a port that a running command only tried is free for the person', async (t) => {
    const script = 'from _socket import *; s = socket(); s.bind(("127.0.0.1", 0)); p = s.getsockname()[1]; s.close(); print("port", p, "tried"); input()';
    const program = await staying(world, agent, `python3 -Sc '${script}'`, 'port \\d+ tried');
    const port = Number(program.output.match(/port (\d+)/)[1]);
    await until(() => personal(t, port, '127.0.0.1').catch(() => false));
    await program.end();
  });

  await t.test('a dev server', async (t) => {
    const port = await freePort();
    const server = await serving(world, agent, port, 'dev.sock');
    await t.test("is reached by the person and by the workspace's other commands", async () => {
      assert.deepEqual([await read(port, '127.0.0.1'), await read(port, '::1')], ['own', 'own']);
      assert.equal(await agent.succeeds(`${reading(port)} && ${reading('dev.sock')}`), 'own\nown\n');
    });
    await t.test('is not reached by another host', async () => {
      assert.equal(await otherHost.read(port), 'ECONNREFUSED');
    });
    await t.test("is reached by those commands at this machine's name and other address, also through the proxy", async () => {
      const before = await questions();
      const fetching = (host) => `curl -sSm 20 --http0.9 -p http://${host}:${port}`;
      assert.equal(await agent.succeeds(`${fetching(otherHost.ourAddress)}; ${fetching(os.hostname())}; true`), 'ownown');
      assert.equal(await questions(), before);
    });
    await t.test('is foreign to another workspace, whose setting opens its ports to other hosts', async () => {
      const other = await serveContained(world, world.folder('home/other'), { args: ['--sandbox-public-ports'] });
      const [result, card] = await Promise.all([other.run(reading(port)), world.answer('once')]);
      assert.deepEqual([card.arguments.host, result.stdout], [`127.0.0.1:${port}`, 'own\n']);
      const open = await freePort();
      await serving(world, other, open);
      assert.equal(await read(open, otherHost.ourAddress), 'own');
      assert.equal(await otherHost.read(open), 'own');
    });
    await t.test("leaves no right to its port, once that is the person's", async (t) => {
      await server.end();
      const successor = await until(() => personal(t, port, '127.0.0.1').catch(() => false));
      await asks(successor, reading(port), `127.0.0.1:${port}`);
    });
  });

  await t.test('a server at an address where the person cannot reach it gets a note', async () => {
    const result = await agent.run(`python3 -Sc 'from _socket import *; s = socket(); s.bind(("${otherHost.ourAddress}", 0)); s.listen()'`);
    assert.match(result.note, /refused opening 198\.51\.100\.1:\d+ to the user.*localhost.*sandbox_public_ports/);
  });

  await t.test("a port that is shared with the person's server asks", async () => {
    const port = await freePort();
    await world.spawn('python3', ['-SB', cases, 'share_port', port], { input: null }).says(/ready/);
    const [, card] = await answered(python(`share_port ${port} connect`), 'deny');
    assert.equal(card.arguments.host, `127.0.0.1:${port}`);
  });

  await t.test('a pending connection does not reach whoever has the port next', async (t) => {
    const running = agent.succeeds(`${python('lose_port')} >lost`);
    const server = await personal(t, Number((await said('lost', /left (\d+)\n/))[1]), '127.0.0.1');
    await running;
    assert.equal(server.visitors, 0);
  });

  await t.test("the person's Unix sockets ask, by their real names", async (t) => {
    // As systemd-run reaches the user's manager.
    const manager = path.join(world.folder('run/systemd'), 'private');
    fs.symlinkSync(manager, path.join(agent.root, 'innocent'));
    await asks(await personal(t, manager), reading('innocent'), `unix:${manager}`);
    const inside = path.join(agent.root, 'editor.sock');
    await asks(await personal(t, inside), reading('editor.sock'), `unix:${inside}`);
    const abstract = 'x'.repeat(107); // some versions of Node pad a shorter one
    await asks(await personal(t, `\0${abstract}`), reading(`@${abstract}`), `unix:@${abstract}`);
  });

  await t.test("a socket from another network namespace asks, as Docker's does in a container", async () => {
    const socket = path.join(agent.root, 'docker.sock');
    await otherHost.serve(socket, 'docker');
    const [result, card] = await answered(reading(socket), 'once');
    assert.deepEqual([card.arguments.host, result.stdout], [`unix:${socket}`, 'docker\n']);
  });

  await t.test('a yes is for the socket on the card, wherever its link leads by then', async (t) => {
    const [judged, swapped, link] = [path.join(world.dir, 'judged'), path.join(world.dir, 'swapped'), path.join(agent.root, 'moving')];
    const servers = [await personal(t, judged), await personal(t, swapped)];
    fs.symlinkSync(judged, link);
    const running = agent.succeeds(reading('moving'));
    await world.approval();
    fs.rmSync(link);
    fs.symlinkSync(swapped, link);
    await world.answer('once');
    await running;
    assert.deepEqual(servers.map((server) => server.visitors), [1, 0]);
  });

  await t.test('a program that waits for a verdict can be interrupted', async (t) => {
    const socket = path.join(world.dir, 'slow');
    await personal(t, socket);
    const running = agent.run(`echo $$ >pid; exec ${reading(socket)}`);
    await world.approval();
    process.kill(Number(fs.readFileSync(path.join(agent.root, 'pid'))), 'SIGINT');
    assert.match((await running).stderr, /KeyboardInterrupt/);
    await until(async () => (await world.approvals()).length === 0);
  });

  await t.test('services that libraries try in passing fail quietly', async (t) => {
    for (const name of ['run/nscd/socket', 'run/systemd/resolve/io.systemd.Resolve']) {
      const socket = path.join(world.folder(path.dirname(name)), path.basename(name));
      const server = await personal(t, socket);
      const result = await agent.fails(reading(socket));
      assert.match(result.stderr, /FileNotFoundError/);
      assert.deepEqual([result.note, server.visitors], [undefined, 0]);
    }
    assert.match(await agent.succeeds('getent passwd root'), /^root:/);
  });

  await t.test('an account that only a directory service has keeps its name', async () => {
    const library = path.join(world.dir, 'directory-user.so');
    execFileSync('cc', ['-shared', '-fPIC', '-o', library, path.join(ROOT, 'tests/e2e/support/directory-user.c')]);
    const office = await serveContained(world, world.folder('home/office'), { env: preload(library) });
    const own = `ada:x:${process.getuid()}:4321:Ada:/home/ada:/bin/bash\n`;
    const listed = execFileSync('getent', ['passwd', 'daemon']);
    const result = await office.run(`unset LD_PRELOAD; ${python('junk_for_nscd')} && getent passwd daemon absent ada $UID; getent hosts name.test`);
    assert.equal(result.stdout.replace(/^198\..*\n/m, ''), listed + own + own, result.stderr);
    assert.equal(result.exit_code, 0);
  });

  await t.test('DNS is answered however it is asked, and no query leaves', async () => {
    const heard = otherHost.listen();
    const resolve = `node -e 'require("dns").resolve4("ares.test", (error, found) => console.log(error ?? found[0], Object.keys(require("os").networkInterfaces()).join()))'`;
    assert.match(await agent.succeeds(`${python('dns')} && ${resolve}`), /^198\.1[89]\.\S+ lo,here\n$/);
    assert.deepEqual(heard(), []);
  });

  await t.test('hundreds of names can be looked up at once', async () => {
    assert.equal(await agent.succeeds(python('many_lookups')), '300\n');
  });

  await t.test('UDP reaches neither another host nor a service of the person, unless approved', async (t) => {
    const heard = otherHost.listen();
    const messages = [];
    const service = dgram.createSocket('udp4', (message) => messages.push(String(message)));
    await once(service.bind(0, '127.0.0.1'), 'listening');
    t.after(() => service.close());
    const command = `${python(`send_datagrams ${otherHost.address} 7`)}; ${python(`send_datagrams 127.0.0.1 ${service.address().port}`)}`;
    const result = await agent.run(command);
    assert.equal(result.stdout, '0\n0\n');
    assert.match(result.note, /sending UDP to 198\.51\.100\.2:7, sending UDP to 127\.0\.0\.1:\d+; .*contained: false/);
    assert.deepEqual([heard(), messages], [[], []]);
    assert.equal(await agent.approved(command), '3\n3\n');
    await until(() => heard().length === 3 && messages.length === 3);
  });

  await t.test("no datagram reaches the person's Unix socket, unless approved", async () => {
    const socket = path.join(world.dir, 'datagrams');
    const service = world.spawn('python3', ['-SB', cases, 'hear_datagrams', socket]);
    await service.says(/ready/);
    const result = await agent.run(python(`send_datagrams ${socket}`));
    assert.equal(result.stdout, '0\n');
    assert.match(result.note, /sending datagrams to unix:/);
    assert.equal(await agent.approved(python(`send_datagrams ${socket}`)), '4\n');
    await service.says(/^ready\n(leak\n){4}$/);
  });

  await t.test('ping, other protocols, Fast Open and source routes are refused', async () => {
    const result = await agent.run(python('side_doors'));
    assert.equal(result.exit_code, 0, result.stderr);
    assert.match(result.note, /opening a raw socket, opening a socket for ping/);
    await agent.approved(`python3 -Sc 'from _socket import *; socket(AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK); socket().setsockopt(IPPROTO_IP, IP_OPTIONS, bytes([1] * 4))'`);
  });

  await t.test('once the agent and the keeper are killed, what they contained opens and changes nothing', async (t) => {
    const server = await personal(t, 0, '127.0.0.1');
    const secret = world.file('home/.ssh/id_made_up', 'secret');
    const running = agent.run(`exec ${python(`outlive_agent ${server.address().port} ${secret}`)} >log 2>&1`).catch(() => {});
    // The command's keeper would end it along with the agent.
    const keeper = Number((await said('log', /kept by (\d+)\n/))[1]);
    process.kill(keeper, 'SIGSTOP');
    await agent.stop('SIGKILL').finally(() => process.kill(keeper, 'SIGKILL'));
    world.file('home/app/go', '');
    assert.equal((await said('log', /opened: (.*)\n/))[1], '[]');
    assert.equal(server.visitors, 0);
    await running;
  });
});
