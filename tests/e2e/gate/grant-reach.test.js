// Whom a grant serves, where, and for how long.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { granting, grantsOf } from '../support/grants.js';
import { TRAFFIC_LIGHTS } from '../support/policies.js';
import { fakeClock, runSql } from '../support/storage.js';
import { newWorld, until } from '../support/world.js';

const newToken = async (world, name, more) => (await world.operator('POST', '/api/tokens', { name, ...more })).body.token;

test('where a grant holds, and for whom', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: TRAFFIC_LIGHTS });
  execFileSync('bash', ['-ec', `git init -q main; git init -q other; cd main; mkdir sub; touch sub/a; git add .
    git -c user.name=a -c user.email=a@example.com commit -qm one
    for name in tree lent; do git worktree add -q ../$name; done
    mkdir ../forged; cp ../tree/.git ../forged`], { cwd: world.folder('home'), env: world.env });
  const [token, second, forAgent] = [await newToken(world, 'ci'), await newToken(world, 'bot'), await newToken(world, 'box', { agent: true })];
  const folders = { main: 'main', tree: 'tree', sub: 'main/sub', treesub: 'tree/sub', other: 'other', forged: 'forged', lent: 'lent' };
  const agents = await Promise.all(Object.entries(folders).map(([name, folder]) => world.agent(folder, { args: ['--name', name], env: name === 'lent' ? { SIGNALBOX_TOKEN: forAgent } : {} })));
  const { asks, grant } = granting(world);
  async function coveredIn(command, caller) {
    const names = [];
    for (const name of Object.keys(folders)) if (!(await asks(name, command, caller))) names.push(name);
    return names;
  }

  await t.test("in the same folder of each worktree, but not in a forged one or a token's", async () => {
    await grant('tree', 'touch top');
    assert.deepEqual(await coveredIn('touch top'), ['main', 'tree']);
    await grant('sub', 'tee below', { prefix: 'tee' });
    assert.deepEqual(await coveredIn('tee other'), ['sub', 'treesub']);
    await grant('lent', 'touch lent');
    assert.equal(await asks('main', 'touch lent'), true);
    assert.deepEqual((await grantsOf(world)).map((row) => [row.worktrees, row.everywhere, row.expires_at]), [[true, false, null], [true, false, null], [false, false, null]]);
  });

  await t.test("for all the person's clients, or for one token", async () => {
    await grant('main', 'touch own', { everywhere: true }, world.operatorToken);
    assert.deepEqual(await coveredIn('touch own'), Object.keys(folders));
    assert.deepEqual([await asks('main', 'touch top', world.operatorToken), await asks('main', 'touch own', token)], [false, true]);

    await grant('main', 'touch ci', {}, token);
    assert.deepEqual([await asks('tree', 'touch ci', token), await asks('main', 'touch ci', second), await asks('main', 'touch ci')], [false, true, true]);
    assert.deepEqual((await grantsOf(world)).slice(-2).map((row) => [row.caller, row.shared, row.everywhere]), [['operator', true, true], ['ci', false, false]]);
  });

  await t.test('not in a folder that its own commands have made a worktree', async () => {
    await agents[Object.keys(folders).indexOf('sub')].stop();
    for (const [name, root] of [['sub', `${world.home}/main/sub`], ['above', world.home]]) {
      world.file(`home/main/.git/worktrees/${name}/gitdir`, `${root}/.git\n`);
      fs.writeFileSync(`${root}/.git`, `gitdir: ${world.home}/main/.git/worktrees/${name}\n`);
      await world.agent(name, { root, args: ['--name', name] });
      assert.equal(await asks(name, 'touch top'), true, name);
    }
  });

  await t.test('as before once the hub has restarted', async () => {
    await hub.stop();
    await world.hub({ policy: TRAFFIC_LIGHTS });
    assert.deepEqual([await asks('main', 'touch top'), await asks('sub', 'touch top')], [false, true]);
  });
});

test('how long a grant holds', async (t) => {
  const world = await newWorld(t);
  const { env, setClock } = fakeClock(world);
  let hub = await world.hub({ policy: TRAFFIC_LIGHTS, env });
  await world.agent('app');
  const { call, asks, grant } = granting(world);
  const answer = (id, body) => world.operator('POST', `/api/approvals/${id}`, body);
  const isListed = async (command) => (await grantsOf(world)).some((row) => row.command === command);
  async function restart(meanwhile) {
    await hub.stop();
    meanwhile();
    hub = await world.hub({ policy: TRAFFIC_LIGHTS, env });
  }

  await t.test('a wrong answer is refused, and leaves the question open', async () => {
    const pending = call('app', 'touch wrong');
    const { id } = await world.approval();
    const wrong = {
      always: [{ for: 0 }, { for: -1 }, { for: '60' }, { for: true }, { for: 366 * 86400 + 1 }, { everywhere: 'yes' }, { proposed: 1 }, { proposed: true, prefix: 'touch' }, { reason: 'no' }],
      once: [{ for: 60 }, { everywhere: true }, { proposed: true }, { reason: 'no' }],
      deny: [{ for: 60 }, { reason: 5 }, { reason: 'a\0b' }, { reason: 'é'.repeat(1001) }],
    };
    for (const [decision, bodies] of Object.entries(wrong)) {
      for (const body of bodies) {
        const reply = await answer(id, { decision, ...body });
        assert.equal(reply.status, 400, JSON.stringify(body));
        assert.match(reply.body.error, new RegExp(`"${Object.keys(body)[0]}"`));
      }
    }
    await answer(id, { decision: 'once', for: null, everywhere: false });
    assert.deepEqual([(await pending).status, await grantsOf(world)], [200, []]);
  });

  await t.test('until its time is up, also if the clock is set back meanwhile', async () => {
    const before = Date.now();
    await grant('app', 'touch brief', { for: 0.5 });
    setClock('-9');
    await until(async () => !(await isListed('touch brief')));
    assert.ok(Date.now() - before >= 499 && Date.now() - before < 9000);
    assert.equal(await asks('app', 'touch brief'), true);
    setClock('+0');
  });

  await t.test('across a restart, but not past a jump of the clock', async () => {
    for (const offset of ['+2h', '-1d']) {
      await grant('app', 'touch hour', { for: 3600 });
      const [{ created_at, expires_at }] = await grantsOf(world);
      assert.equal(Date.parse(expires_at) - Date.parse(created_at), 3_600_000);
      await restart(() => {});
      assert.equal(await asks('app', 'touch hour'), false);
      setClock(offset);
      assert.equal(await asks('app', 'touch hour'), true);
      await restart(() => {});
      setClock('+0');
      assert.deepEqual(await grantsOf(world), []);
    }
  });

  await t.test('of two answers to the same thing, the longer counts in either order', async () => {
    const cases = [['a', undefined, 60, null], ['b', 60, undefined, null], ['c', 7200, 60, 2], ['d', 60, 7200, 2]];
    for (const [name, first, second, hours] of cases) {
      const pending = [call('app', `touch ${name}`), call('app', `touch ${name}`)];
      await until(async () => (await world.approvals()).length === 2);
      await world.answer('always', { for: first });
      const { body } = await answer((await world.approval()).id, { decision: 'always', for: second });
      await Promise.all(pending);
      assert.equal(/holds for longer/.test(body.note), second === 60);
      const rows = (await grantsOf(world)).filter((row) => row.command === `touch ${name}`);
      assert.deepEqual(rows.map((row) => row.expires_at && Math.round((Date.parse(row.expires_at) - Date.now()) / 3_600_000)), [hours]);
    }
  });

  await t.test('a timed answer widens no grant for contained lines beyond its time', async () => {
    await restart(() => runSql(world, "UPDATE grants SET contained = 1 WHERE command = 'touch a'"));
    await grant('app', 'touch a', { for: 60 });
    const rows = (await grantsOf(world)).filter((row) => row.command === 'touch a');
    assert.deepEqual(rows.map((row) => [row.contained, row.expires_at === null]), [[true, true], [false, false]]);
  });
});
