// How a real command's questions are put to the person: on a terminal, and in each mode of the chat.
import { containedWorld, NEEDS_CONTAINMENT, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import test from 'node:test';

const { connect } = await import('../support/mcp.js');
const { calls, ChatClient, newModel } = await import('../support/model.js');
const { onTerminal } = await import('../support/tmux.js');
const { isAlive, PROGRAM, until } = await import('../support/world.js');

test('questions about connections and secret files', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { args: ['--pending-after', '1'] });
  const model = await newModel(t);
  const agent = await serveContained(world, undefined, { args: ['--model-url', model.url] });
  const service = http.createServer((request, response) => response.end('served\n'));
  await once(service.listen(0, '127.0.0.1'), 'listening');
  t.after(() => service.close().closeAllConnections());
  const host = `127.0.0.1:${service.address().port}`;
  const command = `curl -sS http://${host}/`;
  const chat = new ChatClient(world, agent.name, world.operatorToken);
  const scriptTurn = (args) => model.script(calls('agent_execute_command', { command, ...args }), 'Fetched it.');
  const lastResult = () => model.requests.at(-1).messages.at(-1).content;

  for (const [name, args] of [
    ['run', ['run', agent.name, '--', command]],
    ['call', ['call', agent.name, 'agent_execute_command', `command=${command}`]],
    ['chat', ['chat', agent.name, 'go']],
  ]) {
    await t.test(`signalbox ${name} shows one card, and takes the answer`, async () => {
      if (name === 'chat') scriptTurn();
      const terminal = await onTerminal(world, [PROGRAM, ...args]);
      await terminal.shows(/Allow \w+\?/);
      await terminal.press('y', 'Enter');
      assert.equal(await terminal.exitCode(), 0);
      const screen = await terminal.screen();
      assert.equal(screen.split(`A connection to ${host}, by this command:\n  │ ${command}\n`).length, 2, screen);
      assert.match(screen, /served/);
    });
  }

  await t.test('the interactive chat takes the answer, and drops a card that was answered elsewhere', async () => {
    const terminal = await onTerminal(world, [PROGRAM, 'chat', agent.name]);
    const asks = async () => /^allow\?/m.test(await terminal.screen());
    await terminal.shows(/›/);
    scriptTurn();
    await terminal.press('go', 'Enter');
    await until(asks);
    await terminal.press('y', 'Enter');
    await terminal.shows(new RegExp(`A connection to ${host}, by this command:[^]*Fetched it`));

    model.script(calls('agent_execute_command', { command: `${command}; until [ -e go-on ]; do sleep 0.02; done` }), 'And again.');
    await terminal.press('again', 'Enter');
    await until(asks);
    await world.answer('once');
    await until(async () => !(await asks()), 'the question to go');
    world.file('home/app/go-on', '');
    await terminal.shows(/And again/);
  });

  await t.test('an MCP client without progress is told what waits, and a yes serves its next try', async () => {
    const client = await connect(t, world);
    const send = () => client.call('agent_execute_command', { workspace: agent.name, command: `echo $$ > pid; ${command}` });
    const { text, isError } = await send();
    const { id } = await world.approval();
    assert.ok(isError);
    assert.match(text, new RegExp(`was stopped: its connection to ${host} is still pending.*signalbox approve ${id}`));
    await until(() => !isAlive(Number(fs.readFileSync(`${agent.root}/pid`, 'utf8'))), 'the command to end');
    assert.equal((await world.answer('once')).id, id);
    assert.match((await send()).text, /served/);
  });

  await t.test('a no is told in one sentence, which does not say that nothing ran', async () => {
    const [{ note }] = await Promise.all([agent.run(command), world.answer('deny')]);
    assert.ok(note.includes(`connecting to ${host} (denied by the operator); do not`), note);
  });

  await t.test('the plan agent starts no command that could connect', async () => {
    scriptTurn();
    await chat.say('go', { agent: 'plan' });
    assert.doesNotMatch(lastResult(), /served/);
    assert.deepEqual(await world.approvals(), []);
  });

  await t.test('signalbox run --uncontained asks for the line instead', async () => {
    const [{ stdout, stderr }] = await Promise.all([world.cli(['run', '--uncontained', agent.name, '--', command]), world.answer('once')]);
    assert.match(stderr, /with your keys and the network/);
    assert.match(stdout, /served/);
  });

  await t.test('bypass mode approves no connection, and lifts no containment', async () => {
    for (const [args, tool] of [[{}, 'network_connect'], [{ contained: false }, 'agent_execute_command']]) {
      scriptTurn(args);
      const [, card] = await Promise.all([chat.say('go', { mode: 'bypass' }), world.answer('deny')]);
      assert.equal(card.tool, tool);
      assert.doesNotMatch(lastResult(), /served/);
    }
  });

  await t.test('manual mode keeps the level, and asks about the connection too', async () => {
    scriptTurn();
    const turn = chat.say('go', { mode: 'manual' });
    assert.equal((await world.answer('once')).contained, true);
    assert.deepEqual((await world.answer('once')).host, host);
    await turn;
    assert.match(lastResult(), /served/);
  });

  await t.test('a secret file asks once, but not in bypass mode, and its values stay masked', async () => {
    const holder = await serveContained(world, world.folder('home/holder'), { args: ['--model-url', model.url] });
    world.file('home/holder/.env', 'DB_PASSWORD=correct-horse-battery\n');
    world.file('home/holder/show.sh', 'cat .env');
    scriptTurn({ command: 'sh show.sh' });
    await new ChatClient(world, holder.name, world.operatorToken).say('go', { mode: 'bypass' });
    const [{ stdout }, card] = await Promise.all([holder.run('sh show.sh'), world.answer('once')]);
    assert.match(card.secret_file, /\.env$/);
    for (const output of [lastResult(), stdout, await holder.succeeds('sh show.sh')]) assert.match(output, /DB_PASSWORD=(?!correct)/);
    const withMask = { command: `echo ${stdout.match(/\[masked:.*?]/)[0]}`, contained: false };
    assert.match((await world.call(holder.name, 'agent_execute_command', withMask)).body.error, /this was not run/);
    assert.match((await world.tool(holder.name, 'agent_search', { pattern: 'DB_PASS', path: '.env' })).note, /Secrets are shown as/);
    assert.equal((await world.tool(holder.name, 'agent_search', { pattern: 'cat' })).note, undefined);

    // The diff of a write shows a caller nothing that its read had masked.
    model.script(calls('agent_read_file', { path: '.env' }), calls('agent_write_file', { path: '.env', content: 'A=1\n' }), 'Written.');
    const local = new ChatClient(world, holder.name);
    const results = await local.events((await local.say('go')).chat_id, 'tool_result');
    assert.match(results.at(-1).diff, /\+A=1/);
    assert.doesNotMatch(JSON.stringify(results), /correct-horse/);
  });

  await t.test('a masked read counts as a read, a changed secret as a change, and undo restores the real one', async () => {
    const keeper = await serveContained(world, world.folder('home/keeper'), { args: ['--model-url', model.url] });
    const config = (key) => `const port = 80;\nconst apiKey = '${key}';\n`;
    const [first, second] = ['Hn4Rw9Pz2Lc7Qx5Mt8', 'Tq7Vb3Xk8Md2Wz6Rc4'];
    const file = world.file('home/keeper/config.js', config(first));
    const read = calls('agent_read_file', { path: 'config.js' });
    const write = () => calls('agent_write_file', { path: 'config.js', content: config(/\[masked:\w+\]/.exec(lastResult())[0]).replace('80', '81') });
    const chat = new ChatClient(world, keeper.name, world.operatorToken);
    model.script(read, () => (fs.writeFileSync(file, config(second)), write()), 'Refused.');
    const { chat_id } = await chat.say('go');
    assert.equal(fs.readFileSync(file, 'utf8'), config(second));
    model.script(read, write, 'Written.');
    await chat.say('again', { chat_id });
    assert.equal(fs.readFileSync(file, 'utf8'), config(second).replace('80', '81'));
    await chat.say('/undo', { chat_id });
    assert.equal(fs.readFileSync(file, 'utf8'), config(second));
  });
});
