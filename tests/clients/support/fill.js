// Usage: fill.js PROJECT…. Installs a copy of each project in the ordinary way, with this machine's
// package settings, and lays out what was fetched as its registry would. That is done again only
// when the project or this file changes.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { ORIGIN, PACKAGES, PROJECTS } from './registry.js';

const hash = (algorithm, bytes, encoding = 'hex') => createHash(algorithm).update(bytes).digest(encoding);

function append(file, contents) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, contents);
}

function npm(run, copy, out) {
  run('npm', 'install', '--no-audit', '--ignore-scripts');
  const documents = {}, installed = new Set();
  const tarball = (name, version) => `${name.replace('@', '').replace('/', '-')}-${version}.tgz`;
  // The lock file also describes the packages for other systems, which `npm ci` must know of.
  for (const [folder, locked] of Object.entries(JSON.parse(fs.readFileSync(`${copy}/package-lock.json`)).packages).slice(1)) {
    const name = folder.split('node_modules/').at(-1), { version, integrity } = locked;
    const file = `${copy}/${folder}/package.json`;
    const manifest = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : locked;
    documents[name] ??= { name, 'dist-tags': { latest: version }, versions: {} };
    documents[name].versions[version] = { ...manifest, name, dist: { integrity, tarball: `${ORIGIN}/files/${tarball(name, version)}` } };
    if (manifest !== locked) installed.add(`${name}@${version}`);
  }
  fs.mkdirSync(`${out}/files`, { recursive: true });
  run('npm', 'pack', '--prefer-offline', `--pack-destination=${out}/files`, ...installed);
  for (const [name, document] of Object.entries(documents)) append(`${out}/${name}/index.json`, JSON.stringify(document));
}

function python(run, copy, out) {
  // The tests' own Python, since a wheel may fit only one version.
  run('/usr/bin/python3', '-m', 'venv', '.venv');
  const builder = fs.readFileSync(`${copy}/pyproject.toml`, 'utf8').match(/^requires = \["(.*)"\]/m)[1];
  run('.venv/bin/pip', 'download', '--dest', `${out}/files`, '.[test]', builder);
  for (const file of fs.readdirSync(`${out}/files`)) {
    const name = file.split('-')[0].toLowerCase().replace(/[_.]/g, '-');
    const digest = hash('sha256', fs.readFileSync(`${out}/files/${file}`));
    append(`${out}/simple/${name}/index.html`, `<!doctype html><a href="/files/${file}#sha256=${digest}">${file}</a>\n`);
  }
}

function cargo(run, copy, out) {
  append(`${out}/config.json`, JSON.stringify({ dl: `${ORIGIN}/crates/{crate}-{version}.crate` }));
  const { packages } = JSON.parse(run('cargo', 'metadata', '--format-version=1'));
  for (const { name, version, features, dependencies, manifest_path } of packages.filter(({ source }) => source)) {
    const crate = fs.readFileSync(manifest_path.replace(/src(\/[^/]+\/[^/]+)\/Cargo\.toml$/, 'cache$1.crate'));
    const deps = dependencies.map((entry) => ({ ...entry, default_features: entry.uses_default_features }));
    const entry = { name, vers: version, deps, features, cksum: hash('sha256', crate) };
    append(`${out}/crates/${name}-${version}.crate`, crate);
    append(`${out}/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`, `${JSON.stringify(entry)}\n`);
  }
}

function go(run, copy, out) {
  run('env', `GOMODCACHE=${copy}/.modules`, 'GOFLAGS=-modcacherw', 'go', 'mod', 'tidy');
  fs.cpSync(`${copy}/.modules/cache/download`, out, { recursive: true });
}

function maven(run, copy, out) {
  run('mvn', '--batch-mode', `-Dmaven.repo.local=${out}`, 'install');
  fs.rmSync(`${out}/example`, { recursive: true });
}

const FILLERS = { npm, python, cargo, go, maven, postgres: npm };

function fingerprint(project) {
  const files = fs.readdirSync(project, { recursive: true }).sort().map((name) => path.join(project, name));
  const texts = [process.argv[1], ...files].filter((file) => fs.statSync(file).isFile()).map((file) => fs.readFileSync(file));
  return hash('sha256', Buffer.concat(texts));
}

process.umask(0o022); // the tests also run as another user
for (const name of process.argv.slice(2).filter((word) => word in FILLERS)) {
  const [project, out] = [PROJECTS, PACKAGES].map((folder) => path.join(folder, name));
  const stamp = path.join(out, fingerprint(project));
  if (fs.existsSync(stamp)) continue;
  console.error(`bootstrap: fetching the packages of the ${name} project`);
  const copy = fs.mkdtempSync(path.join(os.tmpdir(), 'signalbox-fill-'));
  const run = (program, ...args) => execFileSync(program, args, { cwd: copy, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity });
  try {
    fs.rmSync(out, { recursive: true, force: true });
    fs.cpSync(project, copy, { recursive: true });
    FILLERS[name](run, copy, out);
    append(stamp, '');
  } finally {
    fs.rmSync(copy, { recursive: true });
  }
}
