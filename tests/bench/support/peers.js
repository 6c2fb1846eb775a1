// Where tests/scripts/bench.sh has unpacked the other programs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const cache = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache');

export function peerFile(name) {
  const file = path.join(process.env.SIGNALBOX_PEERS ?? path.join(cache, 'signalbox/peers'), name);
  assert.ok(fs.existsSync(file), `${file} is missing; ./bootstrap bench unpacks it`);
  return file;
}
