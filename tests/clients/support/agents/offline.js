// Imported first, this moves a test file to a network that has only loopback, as an ordinary user.
// It also gets its own process ids, so that whatever a client leaves running ends with the file.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { BUILD, ROOT } from '../../../e2e/support/world.js';

const NOBODY = 65534;
const CACHE = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'signalbox');
const NAMESPACES = ['--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];

/** Holds NAME/node_modules for each client, or one node_modules for all. */
export const INSTALLED = process.env.SIGNALBOX_TEST_CLIENTS ?? path.join(CACHE, 'clients');
const offline = process.env.SIGNALBOX_TEST_OFFLINE === '1';
export const NEEDS_OFFLINE = { skip: !offline && 'needs root or user namespaces, to shut off the network' };

/** Root's files may lie where no other user can reach them, so they are mounted elsewhere. */
function planForRoot() {
  const moved = (file) => (file.startsWith(ROOT) ? path.join('/mnt', path.relative(ROOT, file)) : file);
  fs.mkdirSync(path.join(BUILD, 'scratch'), { recursive: true });
  fs.chmodSync(path.join(BUILD, 'scratch'), 0o1777);
  fs.mkdirSync(INSTALLED, { recursive: true });
  return {
    flags: NAMESPACES,
    prepare: `
      mount -t tmpfs -o mode=755 none /run && mkdir /run/clients /run/bin && touch /run/bin/node
      mount --bind "$CLIENTS" /run/clients && mount --bind "$NODE" /run/bin/node
      mount --bind "$CHECKOUT" /mnt && cd /mnt`,
    demote: [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'],
    node: isPublic(process.execPath) ? process.execPath : '/run/bin/node',
    file: moved(process.argv[1]),
    env: { CLIENTS: INSTALLED, NODE: process.execPath, CHECKOUT: ROOT, SIGNALBOX_TEST_CLIENTS: '/run/clients', SIGNALBOX_BUILD: moved(BUILD) },
  };
}

const isPublic = (file) => fs.statSync(file).mode & 1 && (file === '/' || isPublic(path.dirname(file)));

const planForUser = () => ({
  flags: ['--map-current-user', '--keep-caps', ...NAMESPACES],
  prepare: '',
  demote: ['--inh-caps=-all', '--ambient-caps=-all'],
  node: process.execPath,
  file: process.argv[1],
});

function runAgainOffline() {
  const { flags, prepare, demote, node, file, env } = process.getuid() === 0 ? planForRoot() : planForUser();
  if (spawnSync('unshare', [...flags, 'ip', 'link', 'set', 'lo', 'up']).status !== 0) return;
  // The shell stays as the first process, to reap the orphans.
  const script = `ip link set lo up\n${prepare}\nsetpriv "$@"\nexit`;
  const words = [...flags, 'bash', '-ec', script, 'bash', ...demote, node, ...process.execArgv, file];
  process.exit(spawnSync('unshare', words, { stdio: 'inherit', env: { ...process.env, ...env, SIGNALBOX_TEST_OFFLINE: '1' } }).status ?? 1);
}

if (!offline) runAgainOffline();
process.env.PATH = [...new Set([path.dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'])].join(':');
