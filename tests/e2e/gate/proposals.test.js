// What a card proposes under the default policy, and what that then covers. The secret is made up.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { granting, grantsOf } from '../support/grants.js';

test('proposed grants', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { policy: null });
  const home = world.folder('home');
  world.file('home/.gitconfig', '[user]\nname = a\nemail = a@example.com\n');
  execFileSync('bash', ['-ec', `git init -q --bare origin.git; git init -q --bare fork.git; git init -q -b main app; cd app
    git commit -q --allow-empty -m one; git worktree add -q ../tree
    for name in origin fork; do git remote add $name ${home}/$name.git; done`], { cwd: home, env: world.env });
  const [app, tree] = [(await serveContained(world, `${home}/app`)).name, (await serveContained(world, `${home}/tree`)).name];
  const { asks, grant } = granting(world);
  const lastGrant = async () => (await grantsOf(world)).at(-1);

  await t.test('an action, which a plain "always" does not grant', async () => {
    await grant(app, 'git push origin main');
    assert.equal(await asks(app, 'git push origin main:other'), true);

    const { proposal } = await grant(app, 'git push origin main:other', { proposed: true });
    const { id, kind, covers } = await lastGrant();
    assert.deepEqual([kind, proposal], ['action', { covers: [covers], more: 0, whole: true, wider: true }]);
    assert.equal(await asks(tree, 'git push -u origin tree'), false);
    assert.match((await world.audit())[0].reason, new RegExp(`grant ${id}\\)`));
    for (const line of ['git push fork main', 'git push --force origin main']) assert.equal(await asks(app, line), true, line);
  });

  await t.test('a folder, with all below it and nothing beside it', async () => {
    for (const name of ['notes/a', 'notes/deep/b', 'notes-old/c', 'drafts/d']) world.file(`home/${name}.txt`, 'DB_PASSWORD=q7Zr2LmX9vKp4TnW8sYb3HdF\n');
    const read = (name) => ['agent_read_file', { path: `${home}/${name}.txt` }];
    await grant(app, read('notes/a'), { proposed: true });
    assert.equal((await lastGrant()).kind, 'folder');
    assert.match(JSON.stringify(await world.tool(tree, ...read('notes/deep/b'))), /DB_PASSWORD=\[masked:/);
    assert.equal(await asks(app, read('notes-old/c')), true);

    const both = `cat ${home}/notes/a.txt ${home}/drafts/d.txt`;
    assert.equal(await asks(app, both), true);
    await grant(app, read('drafts/d'), { proposed: true });
    assert.equal(await asks(app, both), false);
  });

  await t.test('the exact part, where there is nothing wider', async () => {
    const { proposal, always } = await grant(app, 'git reset --hard', { proposed: true });
    assert.deepEqual([proposal.wider, proposal.covers, (await lastGrant()).kind], [false, always[0].covers, 'exact']);
  });

  await t.test('the secret files of each worktree, for the time that was answered', async () => {
    for (const name of ['app', 'tree']) world.file(`home/${name}/.env`, 'DB_PASSWORD=made-up-word\n');
    assert.ok((await grant(app, 'touch one', { for: 3600 })).secret_file);
    assert.notEqual((await lastGrant()).expires_at, null);
    assert.equal(await asks(tree, 'touch two'), false);
  });
});
