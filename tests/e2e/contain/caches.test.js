// Contained commands have package caches of their own, filled from the person's.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { shell } from '../support/sandbox.js';
import { until } from '../support/world.js';

const needs = (program) => ({ skip: spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0 && `needs ${program}` });

/** A registry with one package, which is closed once the person has installed from it. */
async function installFromRegistry(world, folder) {
  world.file('package/package.json', '{"name": "dep", "version": "1.0.0"}');
  world.file('package/index.js', 'console.log("from the registry")');
  shell(world, `tar -C ${world.dir} -czf ${world.dir}/dep.tgz package`);
  const tarball = fs.readFileSync(`${world.dir}/dep.tgz`);
  const server = http.createServer((request, response) => {
    const dist = { tarball: `http://${request.headers.host}/dep.tgz`, integrity: `sha512-${createHash('sha512').update(tarball).digest('base64')}` };
    const versions = { '1.0.0': { name: 'dep', version: '1.0.0', dist } };
    response.end(request.url === '/dep.tgz' ? tarball : JSON.stringify({ name: 'dep', versions, 'dist-tags': { latest: '1.0.0' } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.file('home/.npmrc', `registry=http://127.0.0.1:${server.address().port}/\naudit=false\nupdate-notifier=false\n`);
  await promisify(execFile)('npm', ['install', 'dep'], { cwd: folder, env: world.env }).finally(() => server.close());
}

test('a workspace has caches of its own', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t);
  const persons = ['.npm/_cacache/index-v5', '.npm/_npx', '.cargo/registry/src', 'go/pkg/mod', '.cache/go-build', '.cache/pip', '.m2/repository'];
  for (const folder of persons) world.folder(`home/${folder}`);
  const env = { PATH: `${world.folder('home/bin')}:${process.env.PATH}`, UV_CACHE_DIR: world.folder('tmp/uv') };
  const [agent, other] = await Promise.all(['app', 'other'].map((name) => serveContained(world, world.folder(`home/${name}`), { env })));
  const own = path.dirname((await agent.succeeds('printenv XDG_CACHE_HOME')).trim());

  await t.test("it cannot write the person's, nor another workspace's", async () => {
    for (const folder of persons) await agent.fails(`touch ~/${folder}/planted`);
    await agent.fails(`touch ${env.UV_CACHE_DIR}/planted`);
    await agent.succeeds('mkdir -p $XDG_CACHE_HOME && echo mine >$XDG_CACHE_HOME/planted');
    await other.fails(`cat ${own}/xdg/planted || touch ${own}/xdg/other || cat $XDG_CACHE_HOME/planted`);
    assert.equal(await agent.approved('touch ~/.npm/_npx/approved; echo "[$XDG_CACHE_HOME$npm_config_cache]"'), '[]\n');
    const listed = fs.readFileSync(`${world.state}/writable-folders`, 'utf8').split('\n');
    assert.ok(listed.some((folder) => folder !== '' && own.startsWith(`${folder}/`)));
  });

  await t.test('npm installs offline what the person has downloaded', needs('npm'), async () => {
    await installFromRegistry(world, world.folder('home/elsewhere'));
    const { stdout, stderr, note } = await agent.run('echo {} >package.json; npm install --offline --silent dep && node -e "require(\'dep\')"');
    assert.deepEqual([stdout, stderr, note], ['from the registry\n', '', undefined]);
  });

  await t.test('a file is copied when it is asked for, and no link leads the copy astray', async () => {
    world.file('home/.cargo/registry/index/r/.cache/it/oa/itoa', 'index\n');
    for (const name of ['itoa-1.0.0', 'itoa-extra-1.0.0']) world.file(`home/.cargo/registry/cache/r/${name}.crate`, name);
    assert.equal(await agent.succeeds('cat $CARGO_HOME/registry/index/r/.cache/it/oa/itoa; ls $CARGO_HOME/registry/cache/r'), 'index\nitoa-1.0.0.crate\n');
    world.file('home/.cache/pip/http/entry', 'entry');
    await agent.fails(`mkdir $XDG_CACHE_HOME/pip; ln -s ${world.folder('home/target')} $XDG_CACHE_HOME/pip/http; cat $XDG_CACHE_HOME/pip/http/entry`);
    assert.deepEqual(fs.readdirSync(`${world.home}/target`), []);
  });

  await t.test("Go's first proxy has the person's modules, but not their lists", async () => {
    for (const name of ['v1.0.0.mod', 'list']) world.file(`home/go/pkg/mod/cache/download/a.test/m/@v/${name}`, `${name}\n`);
    world.file('home/.config/go/env', 'GOPROXY=https://me:made-up@go.example.com\n');
    const { stdout } = await agent.run('first=${GOPROXY%%,*}; cat ${first#file://}/a.test/m/@v/{v1.0.0.mod,list}; echo ${GOPROXY#*,}');
    assert.equal(stdout, 'v1.0.0.mod\nhttps://go.example.com\n');
  });

  await t.test("Maven finds the person's repository, and changes only its own", async () => {
    world.file('home/.m2/repository/g/a/1/a-1.pom', 'pom\n');
    world.file('home/.m2/repository/g/a/1/a-1.jar', 'j'.repeat(20_000));
    world.file('home/bin/mvn', '#!/bin/sh\ncd "${MAVEN_OPTS#*=}/g/a/1" && test -s a-1.jar && echo more >>a-1.pom && cat a-1.pom', { mode: 0o755 });
    assert.equal(await agent.succeeds('mvn'), 'pom\nmore\n');
    assert.equal(fs.readFileSync(`${world.home}/.m2/repository/g/a/1/a-1.pom`, 'utf8'), 'pom\n');
  });

  await t.test("cargo reads the person's settings once, wherever it runs", async () => {
    world.file('home/.cargo/config.toml', '[build]\njobs = 1\n');
    world.file('home/bin/cargo', '#!/bin/sh\ncat $CARGO_HOME/config.toml', { mode: 0o755 });
    assert.equal(await agent.succeeds('cargo; echo above; cd /; cargo'), 'above\n[build]\njobs = 1\n');
  });

  await t.test("pnpm's record names its own store inside, and the person's outside", async () => {
    const record = world.file('home/app/node_modules/.modules.yaml', `storeDir: ${world.home}/.local/share/pnpm/store/v10\n`);
    const seen = await agent.succeeds('cd node_modules; cat .modules.yaml | tee new; echo more >>new; mv new .modules.yaml');
    assert.equal(seen, `storeDir: ${own}/pnpm/store/v10\n`);
    await until(() => fs.readFileSync(record, 'utf8') === `storeDir: ${world.home}/.local/share/pnpm/store/v10\nmore\n`);
  });

  await t.test('the next agent removes those that are old, or whose workspace is gone', async () => {
    const others = path.dirname((await other.succeeds('printenv XDG_CACHE_HOME')).trim());
    const kept = world.file('home/kept/file', '');
    await other.succeeds('mkdir -p $GOMODCACHE/m; ln -s ~/kept $GOMODCACHE/m/link; chmod a-w $GOMODCACHE/m');
    await other.stop();
    fs.rmSync(other.root, { recursive: true });
    const old = world.file(path.join(own, '../../0123456789abcdef/workspace'), world.home);
    fs.utimesSync(old, 0, 0);
    await serveContained(world, world.folder('home/next'));
    await until(() => !fs.existsSync(path.dirname(others)) && !fs.existsSync(path.dirname(old)));
    assert.ok(fs.existsSync(kept) && fs.existsSync(`${own}/xdg/planted`));
  });
});
