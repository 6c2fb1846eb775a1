// Whose changes /undo takes back, and that neither it nor a file tool loses anything.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { calls } from '../support/model.js';
import { CAUTIOUS } from '../support/policies.js';
import { odd } from '../support/servers.js';
import { picture, run, undoWorld, write } from '../support/undo.js';
import { until } from '../support/world.js';

const MIB = 1 << 20;

/** Stands for a disk on which no file of the agent's can grow past that size. */
const limitFiles = (agent, bytes) => execFileSync('prlimit', ['--pid', String(agent.pid), `--fsize=${bytes}:`]);

const answer = async (world, decision) => {
  const approval = await world.approval();
  await world.operator('POST', `/api/approvals/${approval.id}`, { decision });
  return approval;
};

test("what the person does while an approval waits is not the turn's", async (t) => {
  const { world, shell, read, turn, undo } = await undoWorld(t, { policy: CAUTIOUS, files: { a: 'old' } });
  const working = turn(run('touch made'));
  await world.approval();
  shell('echo mine > a; echo mine > b');
  await answer(world, 'once');
  await working;
  await undo();
  assert.deepEqual(['a', 'b', 'made'].map(read), ['mine\n', 'mine\n', null]);
});

test('a change is the turn\'s only while it waits for a command that can write', async (t) => {
  const { world, root, shell, read, turn, undo } = await undoWorld(t, { files: { a: 'old', b: 'old' } });
  const pipe = `${world.dir}/pipe`;
  shell(`mkfifo ${pipe}`);

  await t.test('not during a reader, under a policy that knows none, and not while the model thinks', async () => {
    const working = turn(run('touch made'), run(`ls | sort; cat ${pipe}`), () => (shell('echo mine > d'), run('rm b')));
    const reader = await fs.promises.open(pipe, 'w');
    shell('echo mine > a; echo mine > c');
    await reader.close();
    await working;
    await undo();
    assert.deepEqual(['a', 'b', 'c', 'd', 'made'].map(read), ['mine\n', 'old', 'mine\n', 'mine\n', null]);
  });

  await t.test('in a terminal, not while the command is left running', async () => {
    const id = await world.tool('app', 'terminal_create');
    const counting = 'read; until [ -e stop ]; do touch "tick$((++n))"; sleep 0.02; done';
    const ticks = () => fs.readdirSync(root).filter((name) => name.startsWith('tick')).length;
    await turn(
      calls('terminal_exec', { terminal_id: id, command: 'touch waited', wait: 10 }),
      calls('terminal_exec', { terminal_id: id, command: counting }),
      async () => {
        await world.tool('app', 'terminal_input', { terminal_id: id, key: 'enter' });
        await until(() => read('tick1') !== null);
        return calls('terminal_read', { terminal_id: id, wait: 0.3 });
      },
    );
    shell('touch stop');
    await world.tool('app', 'terminal_read', { terminal_id: id, wait: 10 });
    const made = ticks();
    await undo();
    assert.deepEqual(['tick1', 'waited'].map(read), ['', null]);
    assert.ok(ticks() < made, 'those made during the read are gone');
  });

  await t.test('a line added before the turn ends, or between two of its writes, is an edit since', async () => {
    const add = (next) => () => (shell('echo mine >> b'), next);
    await turn(write('b', 'one\n'), add(run('touch made')));
    assert.match(await undo('', 409), /edited since that turn: `b`/);
    await undo('rest');
    assert.deepEqual(['b', 'made'].map(read), ['one\nmine\n', null]);

    await turn(run('echo two > b'), add(run('echo three >> b')));
    assert.match(await undo('', 409), /edited since that turn: `b`/);
    await undo('all');
    assert.equal(read('b'), 'two\nmine\n');
  });
});

test('an undo never deletes the only copy of anything', async (t) => {
  const files = { '.gitignore': 'data/\n.env\nnode_modules\ndist\n*.o\n', '.env': 'secret', old: 'old', 'node_modules/x/y': 'y' };
  for (const name of ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'log']) files[`data/deep/${name}.csv`] = `results ${name}`;
  const { world, shell, read, turn, undo } = await undoWorld(t, { files, agentArgs: ['--sandbox', 'off'] });
  world.file('downloaded', 'from outside');
  shell('truncate -s 12M large; mkdir dist; echo 1 > dist/a; echo 2 > dist/b; echo 3 > a.o');
  const cases = [
    [['mv data/deep/a.csv .'], 'a.csv'],
    [['gzip -1 large'], 'large.gz'],
    [['tar czf b.tgz data/deep/b.csv', 'rm data/deep/b.csv'], 'b.tgz'],
    [['mv data/deep/c.csv .; echo more >> c.csv'], 'c.csv'],
    [['cp data/deep/d.csv old; rm data/deep/d.csv'], 'old'],
    [['gzip -c data/deep/f.csv > f.gz; echo > data/deep/f.csv'], 'f.gz'],
    [['cp .env saved; echo other > .env'], 'saved'],
    [[`mv ${world.dir}/downloaded .`], 'downloaded'],
    [['tar czf dist.tgz dist; rm dist/a'], 'dist.tgz'],
  ];
  for (const [lines, copy] of cases) {
    await turn(...lines.map(run));
    const contents = read(copy);
    assert.ok((await undo('all')).includes(`\`${copy}\``), lines[0]);
    assert.equal(read(copy), contents, lines[0]);
  }

  await turn(run('cp data/deep/e.csv .'));
  await turn(run('rm data/deep/e.csv'));
  await undo();
  await undo();
  assert.equal(read('e.csv'), 'results e');

  await turn(run('mv old renamed'));
  shell('echo mine > old');
  await undo('rest');
  assert.equal(read('renamed'), 'results d');

  await turn(write('g.csv', 'results g'), run('rm data/deep/g.csv'));
  await undo();
  assert.equal(read('g.csv'), 'results g');

  await turn(run('echo new > made; echo more >> data/deep/log.csv; touch made data/deep/log.csv'),
    run('echo more >> data/deep/log.csv; echo new > data/new; rm -r node_modules dist a.o'));
  await undo();
  assert.equal(read('made'), null, 'nothing was lost that a build would not make again, so it goes');

  shell('echo 1 > data/deep/packed; echo 2 > data/top; cd data/deep; seq 10000 | xargs touch');
  await turn(run('gzip data/deep/packed; mv data/deep/packed.gz .; echo new > made'));
  assert.match(await undo(), /Removed: `made`\n.*only copy of something: `packed.gz`/);
  await turn(run('sort data/top > sorted; rm data/top'));
  assert.match(await undo(), /only copy of something: `sorted`/);
});

test('a turn without a change or a snapshot is not skipped, also after a restart', async (t) => {
  const { world, agent, model, shell, read, turn, undo } = await undoWorld(t, { files: { a: 'old' } });
  await turn(write('a', 'new'));
  await turn();
  shell('for i in $(seq 110); do truncate -s 10M sparse$i; done');
  await turn(run('touch made'));
  shell('rm sparse*');
  await turn(write('b', 'new'));
  await turn(run('ls'));
  await agent.stop();
  await world.agent('app', { args: ['--model-url', model.url] });
  for (const b of ['new', null, null, null]) {
    const reply = await undo();
    assert.deepEqual(['a', 'b'].map(read), ['new', b], reply);
    assert.match(reply, /left nothing to take back|Removed: `b`/);
  }
  await undo();
  assert.equal(read('a'), 'old');
});

test('what a file tool replaces is saved first, or the call asks; /redo brings back what /undo took', async (t) => {
  const files = { '.gitignore': 'data/\n', 'data/results.csv': 'results', linked: 'old' };
  const { world, root, chat, model, shell, read, turn, undo, redo } = await undoWorld(t, { files });
  shell('truncate -s 12M large; ln linked other-name');
  const before = picture(root);
  await turn(write('data/results.csv', 'new'), write('large', 'new'), write('data/more/made', 'new'), write('linked', 'new'),
    run('echo later >> data/results.csv; truncate -s 11M large'));
  const after = picture(root);
  await undo();
  assert.deepEqual(picture(root), before);
  await turn();
  assert.match(await redo(), /Brought back/);
  assert.deepEqual(picture(root), after);
  assert.match(await redo(), /nothing to redo/);
  await turn();
  assert.match(model.lastText, /brought back the changes/);

  await turn(run('echo more >> linked'));
  await undo();
  assert.deepEqual(['linked', 'other-name'].map(read), ['new', 'new']);

  await turn(calls('agent_read_file', { path: 'data/results.csv' }), write('data/results.csv', 'again'), write('made', 'new'));
  await undo();
  shell('echo mine > data/results.csv');
  assert.match(await redo('', 409), /edited since the undo: `data\/results.csv`/);
  await redo('rest');
  assert.deepEqual(['data/results.csv', 'made'].map(read), ['mine\n', 'new']);
  assert.match((await chat.say('/help')).reply, /\/redo/);

  shell('truncate -s 101M huge');
  for (const [decision, size] of [['deny', 101 * MIB], ['once', 3]]) {
    model.script(write('huge', 'new'), 'done');
    const sent = await chat.begin('work');
    assert.match((await answer(world, decision)).reason, /undo cannot bring back: it is over the limit of 100 MiB/);
    await chat.done(sent);
    assert.equal(fs.statSync(`${root}/huge`).size, size);
  }
});

test('a write that waits for a lock', async (t) => {
  const { world, root, chat, model, shell, read, turn, undo } = await undoWorld(t, { files: { a: 'old\n' } });
  const id = await turn(write('made', 'new'));
  const store = fs.readdirSync(`${world.state}/undo`).find((name) => name.endsWith('.db'));
  const python = (script) => ['-Iuc', `import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); ${script}`, `${world.state}/undo/${store}`];
  async function hold(program, args) {
    const holder = world.spawn(program, args, { input: null });
    await holder.says(/held/);
    return holder;
  }
  async function begin(call) {
    const lock = await hold('flock', ['--no-fork', root, 'sh', '-c', 'echo held; exec cat']);
    model.script(call, 'done');
    const sent = await chat.begin('work', { chat_id: id });
    await until(() => execFileSync('python3', python("print(*db.execute('SELECT id FROM steps'), end='')")).length > 0);
    await chat.state(id);
    return { lock, sent };
  }

  await t.test('neither replaces nor claims what was written meanwhile', async () => {
    for (const append of [false, true]) {
      const { lock, sent } = await begin(calls('agent_write_file', { path: 'a', content: 'new\n', append }));
      shell('echo mine >> a');
      await lock.stop();
      await chat.done(sent);
    }
    assert.match(await undo('', 409), /edited since that turn: `a`/);
    assert.equal(read('a'), 'old\nmine\nmine\nnew\n');
  });

  await t.test('is answered once, if the lock comes free after Stop and before its step is closed', async () => {
    const { lock, sent } = await begin(write('late', 'new'));
    const storeLock = await hold('python3', python("db.execute('BEGIN IMMEDIATE'); print('held'); input()"));
    await chat.http('POST', `chats/${id}/stop`);
    await world.tool('app', 'terminal_list');
    await lock.stop();
    await world.tool('app', 'agent_execute_command', { command: 'sync a' });
    await storeLock.stop();
    await chat.done(sent);
    await world.tool('app', 'terminal_list');
  });
});

test("what a skill or an MCP server's tool changes is the turn's", async (t) => {
  const files = { '.mcp.json': JSON.stringify({ mcpServers: { odd: { ...odd(), env: {} } } }), '.agents/skills/make.py': 'def run(input):\n  open("made", "w")\n' };
  const { read, turn, undo } = await undoWorld(t, { files });
  await turn(calls('agent_run_skill', { name: 'make' }), calls('odd__write', { path: 'served' }));
  assert.deepEqual(['made', 'served'].map(read), ['', '']);
  await undo();
  assert.deepEqual(['made', 'served'].map(read), [null, null]);
});

test('a full disk', async (t) => {
  const { world, agent, root, chat, model, shell, read, turn, undo } = await undoWorld(t, { files: { a: 'old' } });
  const store = () => `${world.state}/undo/${fs.readdirSync(`${world.state}/undo`).find((name) => name.endsWith('.db'))}`;
  shell('for i in 1 2 3; do head -c 2M /dev/urandom > data$i; done');

  await t.test('without room for a snapshot, work goes on with a warning, and what cannot be saved asks', async () => {
    limitFiles(agent, 3.5 * MIB);
    const id = await turn(write('made', 'new'), write('a', 'new'), run('touch other'));
    const notices = await chat.events(id, 'notice');
    assert.deepEqual(notices.map(({ text }) => /will not cover this turn: the disk .* is too full/.test(text)), [true]);
    assert.ok(fs.statSync(store()).size < MIB);
    assert.match(await undo(), /had no snapshot/);
    assert.deepEqual(['made', 'a', 'other'].map(read), [null, 'old', '']);

    model.script(write('data1', 'new'), 'done');
    const sent = await chat.begin('work');
    assert.match((await answer(world, 'deny')).reason, /undo cannot bring back: .*free some disk space/);
    await chat.done(sent);
  });

  await t.test('a refused undo changes nothing', async () => {
    limitFiles(agent, 'unlimited');
    const first = picture(root);
    await turn(write('a', 'newer'), run('touch another'));
    const second = picture(root);
    for (const room of [65536, 4096, 3.5 * MIB]) {
      limitFiles(agent, room);
      const reply = await undo('', null);
      assert.deepEqual(picture(root), second, reply);
      assert.match(reply, /free some disk space/);
    }
    limitFiles(agent, 'unlimited');
    await undo();
    assert.deepEqual(picture(root), first);
  });
});

test("deleting a chat erases its bytes, and keeps what another's undo needs", async (t) => {
  const files = { '.env': `KEY=hush-1 ${'x'.repeat(9000)} hush-2`, a: 'needed' };
  const { world, chat, model, read, turn, undo } = await undoWorld(t, { files });
  const holders = () => ['chats', 'undo'].flatMap((folder) => fs.readdirSync(`${world.state}/${folder}`)
    .filter((name) => fs.readFileSync(`${world.state}/${folder}/${name}`).includes('hush-')).map(() => folder));
  await turn(run('echo new > a'));
  model.script(calls('agent_read_file', { path: '.env' }), write('.env', 'KEY=hush-3'), run('touch made'), 'It is hush-4.');
  const { chat_id: id } = await chat.say('Look at hush-5');
  assert.deepEqual([...new Set(holders())], ['chats', 'undo']);
  assert.equal((await chat.http('DELETE', `chats/${id}`)).status, 200);
  assert.deepEqual(holders(), []);
  await undo();
  assert.equal(read('a'), 'needed');
});

test('random turns, edits, undos and redos never lose a line that the person wrote', async (t) => {
  const { root, shell, read, turn, undo, redo } = await undoWorld(t, { files: { '.gitignore': 'data/\n', 'data/keep': '' } });
  const names = ['a', 'b', 'c', 'data/d', 'data/e'];
  let seed = Number(process.env.SEED ?? 15), count = 0;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const lines = () => new Set(names.flatMap((name) => read(name)?.match(/mine \d+/g) ?? []));
  const edit = () => fs.appendFileSync(`${root}/${pick(names)}`, `mine ${++count}\n`);
  const step = () => {
    const [from, to, text] = [pick(names), pick(names), `model ${++count}\n`];
    const line = pick([`echo ${text.trim()} >> ${to}`, `mv -n ${from} ${to}`, `rm -f ${from}`, `cp ${from} ${to}`, `cat ${from}`]);
    const call = pick([run(`${line} 2> /dev/null || true`), calls('agent_write_file', { path: to, content: text, append: true }), write(to, text)]);
    const meanwhile = pick([edit, () => {}, () => {}]);
    if (call.calls[0].args.append !== undefined || call.calls[0].name !== 'agent_write_file') return () => (meanwhile(), call);
    // A whole write must follow a read, if the file has changed.
    return () => {
      meanwhile();
      return read(to) === null ? call : { calls: [...calls('agent_read_file', { path: to }).calls, ...call.calls] };
    };
  };
  let reverts = 0;
  for (let round = 0; round < Number(process.env.ROUNDS ?? 40); round++) {
    const action = pick(['turn', 'turn', 'edit', 'undo', 'undo', 'redo']);
    if (action === 'edit') edit();
    if (action === 'turn') await turn(step(), step(), step());
    if (action !== 'undo' && action !== 'redo') continue;

    const [before, written] = [picture(root), lines()];
    const words = pick(action === 'undo' ? ['', 'rest', 'all'] : ['', 'rest']);
    const reply = await (action === 'undo' ? undo : redo)(words, null);
    const after = picture(root);
    if (!/^(Took|Brought) back/.test(reply)) {
      assert.deepEqual(after, before, reply);
    } else if (action === 'undo') {
      reverts++;
      const lost = [...written].filter((line) => !lines().has(line));
      assert.deepEqual(lost, [], `round ${round}: ${reply}\n${before.join('')}\n${shell('ls -R')}`);
      await redo();
      assert.deepEqual(picture(root), before);
      await undo(words);
      assert.deepEqual(picture(root), after);
    }
  }
  assert.ok(reverts >= 4, `${reverts} undos did something`);
});
