// What containment costs: beside the plain sandbox, bubblewrap and sandbox-runtime, all run by a hub.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { startWithout } from '../e2e/support/sandbox.js';
import { BUILD, ROOT, newWorld } from '../e2e/support/world.js';
import { peerFile } from './support/peers.js';
import { atMost, atMostTimes, figure, median, printTable, timesLess } from './support/report.js';

const FILES = 2400;
const POLICY = `rules:
  - match: {workspace: contained, command: '.*', contained: true}
    action: allow
  - match: {tool: '.*'}
    action: allow
`;

const world = await newWorld();
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const bwrap = peerFile('sandboxes/usr/bin/bwrap');
const srt = peerFile('sandbox-runtime/node_modules/.bin/srt');

/** Each way's workspace, and how it wraps a line. The last three have an agent without a sandbox. */
const WAYS = {
  contained: { workspace: 'contained' },
  sandboxed: { workspace: 'sandboxed' },
  'Landlock alone': { workspace: 'landlock' }, // the sandbox of 0.1, which an agent without a listener has
  'no sandbox': { workspace: 'bare' },
  bubblewrap: {
    workspace: 'bare',
    // With the namespaces that it takes to close the network and hide other processes.
    wrap: (line) => `${bwrap} --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD" --bind "$TMPDIR" "$TMPDIR" --unshare-net --unshare-pid bash -c ${quoted(line)}`,
  },
  'sandbox-runtime': { workspace: 'bare', wrap: (line) => `${srt} --settings ${world.dir}/srt.json -c ${quoted(line)}`, slow: true },
};

async function timed(workspace, tool, args) {
  const start = performance.now();
  const result = await world.tool(workspace, tool, args);
  assert.equal(result.exit_code ?? 0, 0, `${args?.command}: ${result.stderr}`);
  return performance.now() - start;
}

// A wrapper is started as it is, so that every way starts one bash.
const runOnce = ({ workspace, wrap }, line) => {
  const root = path.join(world.home, workspace);
  const command = wrap?.(line).replaceAll('$PWD', root).replaceAll('$TMPDIR', world.env.TMPDIR) ?? line;
  return timed(workspace, 'agent_execute_command', { command, shell: !wrap, timeout: 120 });
};

/** Medians of interleaved rounds, after one for warming up. `prepare` gets the folder, untimed. */
async function measure(line, rounds, prepare = () => {}) {
  const times = Object.fromEntries(Object.keys(WAYS).map((name) => [name, []]));
  for (let round = -1; round < rounds; round++) {
    for (const [name, way] of Object.entries(WAYS)) {
      if (way.slow && round >= 3) continue;
      prepare(path.join(world.home, way.workspace));
      const time = await runOnce(way, line);
      if (round >= 0) times[name].push(time);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, list]) => [name, median(list)]));
}

function fillWorkspaces() {
  const modules = path.join(ROOT, 'tests/node_modules');
  const all = execFileSync('find', ['.', '-type', 'f'], { cwd: modules, encoding: 'utf8', maxBuffer: 2 ** 26 }).trim().split('\n').sort();
  const pack = ['-czf', path.join(world.dir, 'package.tgz'), '--transform', 's,^\\.,package,', '-T', '-'];
  execFileSync('tar', pack, { cwd: modules, input: all.slice(0, FILES).join('\n') });
  for (let i = 0; i < FILES; i++) world.file(`tiny/m${i % 120}/f${i}.js`, `export const n = ${i};\n`);
  execFileSync('tar', ['-cf', 'tiny.tar', 'tiny'], { cwd: world.dir });
  const flags = execFileSync('sed', ['-n', 's/^DEPS_CFLAGS = //p', path.join(BUILD, 'Makefile')], { encoding: 'utf8' }).trim();
  const makefile = `CFLAGS = -O2 -I. -D_GNU_SOURCE ${flags}\nlibbase.a: $(patsubst %.c,%.o,$(wildcard lib/*.c lib/format/*.c))\n\tar cr $@ $^\n`;
  for (const workspace of ['contained', 'sandboxed', 'landlock', 'bare']) {
    const root = world.folder(`home/${workspace}`);
    for (const archive of ['package.tgz', 'tiny.tar']) fs.copyFileSync(path.join(world.dir, archive), path.join(root, archive));
    fs.cpSync(path.join(ROOT, 'lib'), path.join(root, 'lib'), { recursive: true });
    fs.writeFileSync(path.join(root, 'Makefile'), makefile);
  }
}

try {
  fillWorkspaces();
  const filesystem = { denyRead: [], denyWrite: [], allowWrite: ['.', world.env.TMPDIR] };
  world.file('srt.json', JSON.stringify({ network: { allowedDomains: [], deniedDomains: [] }, filesystem }));
  await world.hub({ policy: POLICY });
  await world.agent('contained');
  await world.agent('sandboxed');
  await startWithout(world, 'listener', ['agent', path.join(world.home, 'landlock')]).says(/serving /);
  const tools = `${path.dirname(bwrap)}:${world.env.PATH}`;
  await world.agent('bare', { args: ['--sandbox', 'off'], env: { PATH: tools, CLAUDE_CODE_TMPDIR: world.env.TMPDIR, LD_LIBRARY_PATH: libraries() } });
  const key = world.file('home/.ssh/id_made_up', 'key');
  for (const [workspace, status] of [['contained', 1], ['sandboxed', 0]])
    assert.equal((await world.tool(workspace, 'agent_execute_command', { command: `sh -c 'cat <&0 "$0"' ${key}` })).exit_code, status, workspace);

  const calls = await measure('true', 300);
  const empty = [];
  for (let round = 0; round < 300; round++) empty.push(await timed('bare', 'terminal_list'));
  const start = Object.fromEntries(Object.entries(calls).map(([name, time]) => [name, time - median(empty)]));
  const build = await measure('make -s -j2', 5, (root) => execFileSync('find', [root, '-name', '*.[oa]', '-delete']));
  const removing = (folder) => (root) => fs.rmSync(path.join(root, folder), { recursive: true, force: true });
  const unpack = await measure('tar -xf package.tgz', 7, removing('package'));
  const tiny = await measure('tar -xf tiny.tar', 7, removing('tiny'));

  const row = (name, times) => [name, ...Object.values(times).map((time) => figure(time, 'ms'))];
  printTable(`Medians; the first row without the ${figure(median(empty), 'ms')} that a call takes which starts nothing`, [
    ['work', ...Object.keys(WAYS)],
    row('starting bash -c true', start),
    row("compiling a part of lib/ with make -j2", build),
    row(`unpacking ${figure(FILES)} files of npm packages`, unpack),
    row('as many files of one line, not compressed', tiny),
  ]);
  const later = start.contained - start['Landlock alone'];
  printTable('Contained', [
    ['work', 'takes', 'target', ''],
    ['starting, against Landlock alone', figure(later, 'ms more'), ...atMost(later, 1.5, 'ms more')],
    ['starting, against bubblewrap', ...timesLess(start.contained, start.bubblewrap, 3)],
    ['building, against Landlock alone', ...atMostTimes(build.contained, build['Landlock alone'], 1.1)],
    ['unpacking, against Landlock alone', ...atMostTimes(unpack.contained, unpack['Landlock alone'], 2)],
    ['the same for files of one line', ...atMostTimes(tiny.contained, tiny['Landlock alone'], 2)],
  ]);
} finally {
  await world.close();
}

/** Where the unpacked socat, which sandbox-runtime needs, has its libraries. */
function libraries() {
  const folder = peerFile('sandboxes/usr/lib');
  return fs.readdirSync(folder).map((name) => path.join(folder, name)).join(':');
}
