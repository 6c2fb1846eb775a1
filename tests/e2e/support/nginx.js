// nginx with TLS in front of loopback ports, set up as docs/remote.md says.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { freePort, ROOT, until } from './world.js';

const NOBODY = 65534;

async function makeCertificate(world, folder) {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1';
  for (const line of [
    `${request} -subj /CN=scratch-ca -keyout ca.key -out ca.pem`,
    `${request} -subj /CN=scratch -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1` +
      ' -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem',
  ]) {
    const { code, stderr } = await world.spawn('openssl', line.split(' '), { cwd: folder }).result();
    assert.equal(code, 0, stderr);
  }
}

function serverBlock(folder, port, upstream) {
  const [, block] = fs.readFileSync(path.join(ROOT, 'docs/remote.md'), 'utf8').match(/```nginx\n([^`]+)```/);
  assert.match(block, /listen 443 [^]*:9880;/);
  return block
    .replace('listen 443 ', `listen 127.0.0.1:${port} `)
    .replace(':9880;', `:${upstream};`)
    .replaceAll('/etc/ssl/signalbox', folder);
}

function accepts(port) {
  return new Promise((resolve) => {
    const socket = net.connect(port, '127.0.0.1', () => resolve(socket.destroy()));
    socket.on('error', () => resolve(false));
  });
}

/** Returns {authority, urls}: the CA's file, and an https URL for each of `upstreams`. */
export async function behindTls(t, world, upstreams) {
  // Outside the world, which an unprivileged user could not enter.
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'signalbox-nginx-'));
  t.after(() => fs.rmSync(folder, { recursive: true, force: true }));
  await makeCertificate(world, folder);

  const ports = await Promise.all(upstreams.map(freePort));
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const servers = upstreams.map((upstream, i) => serverBlock(folder, ports[i], upstream));
  fs.writeFileSync(
    path.join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
     http { access_log off; ${temporary.join(' ')}\n${servers.join('')} }`,
  );
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) for (const name of ['.', ...fs.readdirSync(folder)]) fs.chownSync(path.join(folder, name), NOBODY, NOBODY);

  const nginx = world.spawn('/usr/sbin/nginx', ['-p', `${folder}/`, '-c', 'nginx.conf'], { cwd: folder, ...user });
  for (const port of ports) await until(() => accepts(port), () => `nginx: ${nginx.stderr}`);
  return { authority: path.join(folder, 'ca.pem'), urls: ports.map((port) => `https://127.0.0.1:${port}`) };
}
