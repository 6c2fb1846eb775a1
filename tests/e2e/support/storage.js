// The hub's database from outside, and programs with a preloaded library.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

/** Runs SQL statements on hub.db. */
export function runSql(world, script) {
  execFileSync('python3', ['-I', '-c', 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())', `${world.state}/hub.db`], { input: script });
}

/** Adds `count` allowed calls to the log of a hub that is not running. `command` is an SQL expression. */
export function addCalls(world, count, { caller = 'local', command = "'ls'" } = {}) {
  runSql(world, `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
    INSERT INTO audit (time, caller, tool, command, arguments, context, verdict, reason, outcome)
    SELECT ${Date.now()}, '${caller}', 'agent_execute_command', ${command}, '{}', '{"policy_verdict":"allow"}', 'allow', '', 'done' FROM n`);
}

/** Every byte that the hub has stored. */
export const storedBytes = (world) => ['hub.db', 'hub.db-wal'].map((file) => fs.readFileSync(`${world.state}/${file}`, 'latin1')).join('');

export const preload = (library) => ({ LD_PRELOAD: library, ASAN_OPTIONS: 'verify_asan_link_order=0' });

/** A program started with `env` has a wall clock that `setClock('+2d')` moves. */
export function fakeClock(world) {
  const setClock = (offset) => fs.renameSync(world.file('next-offset', offset), `${world.dir}/offset`);
  const env = {
    ...preload('/usr/$LIB/faketime/libfaketimeMT.so.1'),
    FAKETIME_TIMESTAMP_FILE: `${world.dir}/offset`,
    FAKETIME_NO_CACHE: '1',
    FAKETIME_DONT_FAKE_MONOTONIC: '1',
    NO_FAKE_STAT: '1',
  };
  setClock('+0');
  return { env, setClock };
}
