// Imported first, this moves a test file to a private network with one other host (other-host.js).
// That takes root. With SIGNALBOX_TEST_RESTRICTED, the file then goes on as an ordinary user.
// SIGNALBOX_TEST_TOOLCHAINS lists folders whose `bin` goes on the PATH, even from root's home folder.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { BUILD, ROOT } from './world.js';

const NOBODY = 65534;
const CHECKOUT = '/mnt'; // where any user can reach it, and outside the temporary folders
const TOOLCHAINS = '/srv'; // likewise
const SET_UP_NETWORK = `
  mkdir -p /run/netns && mount -t tmpfs none /run/netns
  ip link set lo up && ip netns add other
  ip link add here type veth peer name there netns other
  ip addr add 198.51.100.1/24 dev here && ip link set here up
  ip -n other addr add 198.51.100.2/24 dev there && ip -n other link set there up
  ip route add default via 198.51.100.2
  echo 'nameserver 198.51.100.2' >/run/netns/resolv.conf && chmod a+r /run/netns/resolv.conf
  mount --bind /run/netns/resolv.conf /etc/resolv.conf`;

export const RESTRICTED = Boolean(process.env.SIGNALBOX_TEST_RESTRICTED);
const isolated = process.env.SIGNALBOX_TEST_ISOLATED === '1';
export const NEEDS_OTHER_HOST = { skip: !isolated && 'needs root, to make a network namespace' };

function runAgainIsolated() {
  const moved = (file) => path.join(CHECKOUT, path.relative(ROOT, file));
  const script = `${SET_UP_NETWORK}\nmount --bind "$0" ${CHECKOUT} && cd ${CHECKOUT} && exec "$@"`;
  const node = [process.execPath, ...process.execArgv, moved(process.argv[1])];
  const env = { ...process.env, SIGNALBOX_TEST_ISOLATED: '1', SIGNALBOX_BUILD: moved(BUILD) };
  fs.mkdirSync(path.join(BUILD, 'scratch'), { recursive: true });
  fs.chmodSync(path.join(BUILD, 'scratch'), 0o1777);
  process.exit(spawnSync('unshare', ['-nm', 'sh', '-ec', script, ROOT, ...node], { stdio: 'inherit', env }).status ?? 1);
}

function canIsolate() {
  try {
    execFileSync('unshare', ['-nm', 'ip', 'link', 'add', 'here', 'type', 'veth'], { stdio: 'ignore' });
    return process.getuid() === 0;
  } catch {
    return false;
  }
}

const LOG = '/run/netns/heard';
let host;

async function startOtherHost() {
  fs.writeFileSync(LOG, '', { mode: 0o644 });
  const program = [process.execPath, path.join(ROOT, 'tests/e2e/support/other-host.js'), LOG];
  host = spawn('ip', ['netns', 'exec', 'other', ...program], { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
  await once(host, 'message');
  for (const handle of [host, host.channel]) handle.unref();
}

/** One at a time. It needs no rights, which this process may have dropped. */
async function errand(...message) {
  host.channel.ref();
  host.send(message);
  const [{ result }] = await once(host, 'message');
  host.channel.unref();
  return result;
}

/** It has every name, a web server on port 80, and an echo on port 7, where it also hears UDP. */
export const otherHost = {
  address: '198.51.100.2',
  ourAddress: '198.51.100.1',
  /** Connects from there to a port of ours, and gives what it is told first, or the error's code. */
  read: (port) => errand('read', port),
  /** Listens on a Unix socket from its network namespace, and says `text` to each client. */
  serve: (path, text) => errand('serve', { path, text }),
  /** Starts listening. The function that it returns gives what was heard since: [{kind, …}]. */
  listen() {
    const from = fs.statSync(LOG).size;
    return () => fs.readFileSync(LOG).subarray(from).toString().split('\n').filter(Boolean).map((line) => JSON.parse(line));
  },
};

const isPublic = (folder) => fs.statSync(folder).mode & 1 && (folder === '/' || isPublic(path.dirname(folder)));

/** Gives the places where any user can reach them. */
function mountToolchains(folders) {
  if (!folders.every(isPublic)) execFileSync('mount', ['-t', 'tmpfs', '-o', 'mode=755', 'none', TOOLCHAINS]);
  return folders.map((folder, index) => {
    if (isPublic(folder)) return folder;
    const target = path.join(TOOLCHAINS, String(index));
    fs.mkdirSync(target);
    execFileSync('mount', ['--bind', folder, target]);
    return target;
  });
}

if (isolated) await startOtherHost();
else if (canIsolate()) runAgainIsolated();
const listed = process.env.SIGNALBOX_TEST_TOOLCHAINS?.split(':').filter(Boolean) ?? [];
const toolchains = (isolated ? mountToolchains(listed) : listed).map((folder) => path.join(folder, 'bin'));
if (isolated && RESTRICTED) {
  process.setgroups([]);
  process.setgid(NOBODY);
  process.setuid(NOBODY);
}
process.env.PATH = [...new Set([...toolchains, path.dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'])].join(':');
