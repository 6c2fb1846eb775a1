import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import test from 'node:test';
import { addWorkspace, newWorkspace } from '../support/tools.js';

const paths = ({ matches }) => matches.map(({ path }) => path);

test('searching', async (t) => {
  const { world } = await newWorkspace(t);
  const { ok, fails, put, at } = await addWorkspace(t, world, 'tree', {
    env: { RIPGREP_CONFIG_PATH: world.file('home/rg.conf', '--no-ignore\n--follow\n') },
  });
  const search = (args) => ok('agent_search', args);
  put('.gitignore', '*.log\nout/\n/src/gen/\n');
  for (const file of ['a.log', 'out/a.py', 'src/gen/a.py', '.git/config', 'odd\nname']) put(file, 'needle\n');
  put('.github/ci.yml', 'needle\n');
  put('src/a.py', '\ufeffone\r\nneedle(-x)\r\n');
  put('src/deep/b.js', 'needle');
  put('image.bin', 'needle\0');
  fs.symlinkSync(world.file('home/elsewhere/c.txt', 'needle\n'), at('link.txt'));
  fs.symlinkSync(world.folder('home/elsewhere'), at('linked'));

  await t.test('finds lines, but not in what is ignored, binary or linked', async () => {
    assert.deepEqual(await search({ pattern: 'ne+dle' }), {
      success: true,
      matches: [
        { path: '.github/ci.yml', line: 1, text: 'needle' },
        { path: 'src/a.py', line: 2, text: 'needle(-x)' },
        { path: 'src/deep/b.js', line: 1, text: 'needle' },
      ],
      truncated: false,
    });
    assert.deepEqual(paths(await search({ pattern: '-x\\)$' })), ['src/a.py']);
    assert.deepEqual(paths(await search({ pattern: 'absent' })), []);
  });

  await t.test('a glob or a path narrows it, and neither defeats .gitignore', async () => {
    assert.deepEqual((await search({ glob: '*.py' })).matches, [{ path: 'src/a.py' }]);
    assert.deepEqual(paths(await search({ glob: '*.log', pattern: 'needle' })), []);
    assert.deepEqual(paths(await search({ glob: 'src/**/*.{js,py}' })), ['src/a.py', 'src/deep/b.js']);
    assert.deepEqual(paths(await search({ path: 'src', pattern: 'needle' })), ['src/a.py', 'src/deep/b.js']);
    assert.deepEqual(paths(await search({ path: 'src', glob: 'deep/*' })), ['src/deep/b.js']);
    assert.deepEqual(paths(await search({ path: 'src/a.py', pattern: 'needle' })), ['src/a.py']);
    put('out/[id] {a,b}* ', `${'\n'.repeat(11 << 20)}needle`);
    assert.equal((await search({ path: 'out/[id] {a,b}* ', pattern: 'needle' })).matches[0].line, (11 << 20) + 1);
    assert.deepEqual(paths(await search({ path: 'image.bin', pattern: 'needle' })), []);
  });

  await t.test('.gitignore counts outside a repository too', async (t) => {
    const root = fs.realpathSync(fs.mkdtempSync(`${os.tmpdir()}/signalbox-`));
    t.after(() => fs.rmSync(root, { recursive: true }));
    const loose = await addWorkspace(t, world, 'loose', { root, args: ['--name', 'loose'] });
    loose.put('.gitignore', '/src/gen/\n');
    for (const file of ['src/gen/a', 'src/b']) loose.put(file, '');
    assert.deepEqual(paths(await loose.ok('agent_search', { path: 'src' })), ['src/b']);
  });

  await t.test('bounds the reply', async () => {
    put('many/exactly.txt', 'hundred\n'.repeat(100));
    put('many/long.txt', `wide${'x'.repeat(100_000)}\n`);
    assert.equal((await search({ pattern: 'hundred' })).truncated, false);
    put('many/more.txt', 'hundred\n');
    const { matches, truncated } = await search({ pattern: 'hundred' });
    assert.deepEqual([matches.length, truncated], [100, true]);
    assert.ok((await search({ pattern: 'wide' })).matches[0].text.length < 400);
  });

  await t.test('says what is wrong', async () => {
    await fails('agent_search', { pattern: 'needle(' }, /not a valid regex.*unclosed group/s);
    await fails('agent_search', { pattern: 'a\nb' }, /one line/);
    for (const glob of ['{a', '*.[z-a]']) await fails('agent_search', { glob }, /not a valid glob/);
    await fails('agent_search', { path: 'nowhere' }, /does not exist/);
    const bare = await addWorkspace(t, world, 'bare', { env: { PATH: world.folder('empty') } });
    await bare.fails('agent_search', {}, /rg is not on the PATH; ask the user to install ripgrep/);
  });
});

test('the default policy hides .env', async (t) => {
  const { ok, put } = await newWorkspace(t, { policy: null });
  for (const file of ['.env', 'api/.env.local', 'api/main.c']) put(file, 'KEY=1\n');
  assert.deepEqual(paths(await ok('agent_search', { pattern: 'KEY' })), ['api/main.c']);
  assert.deepEqual(paths(await ok('agent_search', {})), ['api/main.c']);
});

test('no answer depends on what is in a file that the policy guards', async (t) => {
  const policy = `rules:
  - match: {tool: agent_read_file, path: '^guarded/'}
    action: confirm
  - match: {path: '\\.pem$'}
    action: deny
  - match: {tool: agent_search, path: 'unsearchable'}
    action: deny
  - match: {tool: '.*'}
    action: allow
`;
  const { ok, put, at } = await newWorkspace(t, { policy });
  put('.git/HEAD', ''); // or this checkout's own .gitignore would apply
  put('guarded-not.txt', 'word\n');
  put('z.txt', 'word\n'.repeat(99));
  put('~/x', 'tilde\n');
  const answers = () => Promise.all([{ pattern: 'word' }, { pattern: 'secret' }, { pattern: 'tilde' }, {}].map((args) => ok('agent_search', args)));
  const before = await answers();
  assert.deepEqual(before.map(({ matches }) => matches.length), [100, 0, 1, 3]);
  assert.deepEqual(paths(before[2]), ['./~/x']);

  for (let i = 0; i < 150; i++) put(`guarded/${i}`, 'secret word\n'.repeat(50));
  put('key.pem', 'secret word\n');
  put('unsearchable.txt', 'secret word\n');
  fs.symlinkSync('guarded/1', at('alias'));
  assert.deepEqual(await answers(), before);
});
