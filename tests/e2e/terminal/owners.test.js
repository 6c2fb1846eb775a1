// A terminal belongs to whoever opened it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { addToken } from '../support/chat.js';
import { calls, newChatWorld } from '../support/model.js';
import { terminalWorld } from '../support/terminal.js';
import { ALLOW_ALL, until } from '../support/world.js';

const USES = [['read', {}], ['exec', { command: 'true' }], ['input', { key: 'ctrl-c' }], ['kill', {}]];

test("the use of another's terminal asks", async (t) => {
  const { world } = await terminalWorld(t, { policy: ALLOW_ALL.replace('\n', "\n  - {match: {command: '^false'}, action: deny}\n") });
  const [operator, local, ci, other] = [world.operatorToken, undefined, await addToken(world, 'ci'), await addToken(world, 'other')];
  const call = (token, tool, args) => world.call('app', `terminal_${tool}`, args, { token });
  const open = async (token) => (await call(token, 'create')).body.result;
  const [persons, locals, cis] = [await open(operator), await open(local), await open(ci)];
  const list = async (token) => (await call(token, 'list')).body.result;
  /** Answers the call's question if it has one: {status, body, card}. */
  const attempt = async (token, tool, args, decision = 'deny') => {
    let reply;
    const calling = call(token, tool, args).then((result) => (reply = result));
    await until(async () => reply || (await world.approvals())[0]);
    const card = reply ? undefined : await world.answer(decision);
    return { ...(await calling), card };
  };
  const assertAsks = async (token, terminal_id, reason) => {
    for (const [tool, args] of USES) {
      const { status, card } = await attempt(token, tool, { terminal_id, ...args });
      assert.equal(status, 403, tool);
      assert.match(card.reason, reason);
    }
  };
  await call(operator, 'exec', { terminal_id: persons, command: 'echo private; cat' });

  await t.test("the person's, for any caller", async () => {
    for (const token of [local, ci]) await assertAsks(token, persons, /the operator opened this terminal/);
    assert.equal((await attempt(local, 'exec', { terminal_id: persons, command: 'false' })).card, undefined);
  });

  await t.test('the list shows owners, and commands only to those who could read them', async () => {
    assert.deepEqual((await list(ci)).map(({ owner }) => owner), ['operator', 'local', 'ci']);
    for (const token of [local, ci]) assert.doesNotMatch(JSON.stringify(await list(token)), /private/);
    assert.match((await world.cli(['call', 'app', 'terminal_list'])).stdout, /echo private[^]*"owner": "operator"/);
  });

  await t.test('a yes is for one call', async () => {
    const read = { terminal_id: persons, until: 'private', wait: 30 };
    assert.match((await attempt(local, 'read', read, 'once')).body.result.output, /^private$/m);
    assert.equal((await attempt(local, 'read', read)).status, 403);
    const busy = await attempt(local, 'exec', { terminal_id: persons, command: 'true' }, 'once');
    assert.match(busy.body.error, /busy/);
    assert.doesNotMatch(busy.body.error, /private/);
    assert.equal((await world.audit())[0].outcome, 'not_sent');
  });

  await t.test('not for its owner, the person, or a local caller', async () => {
    for (const [token, terminal_id] of [[ci, cis], [local, cis], [operator, cis], [local, locals], [operator, persons]]) {
      const { status, card } = await attempt(token, 'read', { terminal_id });
      assert.deepEqual([status, card], [200, undefined]);
    }
  });

  await t.test('for a token, any that it did not make, even under the same name', async () => {
    await assertAsks(other, cis, /ci opened this terminal/);
    await assertAsks(ci, locals, /local opened this terminal/);
    await world.cli(['token', 'revoke', 'ci']);
    await assertAsks(await addToken(world, 'ci'), cis, /ci opened this terminal/);
  });
});

test("the model in the operator's chat is not the person, even in bypass mode", async (t) => {
  const { world, model, chat } = await newChatWorld(t);
  const terminal_id = await world.tool('app', 'terminal_create', {}, { token: world.operatorToken });
  const readOwn = ({ messages }) => calls('terminal_read', { terminal_id: messages.at(-1).content.match(/term_\w+/)[0] });
  model.script(calls('terminal_create'), readOwn, calls('terminal_read', { terminal_id }), 'Done.');
  const turn = chat.as(world.operatorToken).say('Look', { mode: 'bypass' });
  const card = await world.approval();
  assert.deepEqual([card.arguments.terminal_id, model.requests.length], [terminal_id, 3]);
  await world.answer('deny');
  await turn;
  assert.deepEqual((await world.tool('app', 'terminal_list')).map(({ owner }) => owner), ['operator', "operator's chat"]);
});
