// A package registry on loopback, which serves the files that fill.js has laid out.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { ROOT } from '../../e2e/support/world.js';

export const PROJECTS = path.join(ROOT, 'tests/clients/projects');
export const PACKAGES = path.join(ROOT, 'build/registries');
/** In a JSON file, it stands for the registry's own address. */
export const ORIGIN = '@ORIGIN@';

const TYPES = { '.json': 'application/json', '.html': 'text/html' };

/** Gives its `host` and `url`, and the paths that it has `served`. */
export async function startRegistry(t, name) {
  const folder = path.join(PACKAGES, name);
  assert.ok(fs.existsSync(folder), `the registry is empty: run ./bootstrap clients ${name}`);
  const served = [];
  const server = http.createServer((request, response) => {
    const wanted = path.normalize(decodeURIComponent(new URL(request.url, url).pathname));
    const file = ['', 'index.json', 'index.html']
      .map((index) => path.join(folder, wanted, index))
      .find((candidate) => fs.existsSync(candidate) && fs.statSync(candidate).isFile());
    if (!file) return response.writeHead(404).end();
    served.push(wanted);
    response.setHeader('content-type', TYPES[path.extname(file)] ?? 'application/octet-stream');
    response.end(file.endsWith('.json') ? fs.readFileSync(file, 'utf8').replaceAll(ORIGIN, url) : fs.readFileSync(file));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  const url = `http://${host}`;
  return { host, url, served };
}
