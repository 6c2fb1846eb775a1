// Secrets in what calls print, under the built-in default policy. Every secret here is made up.
import { NEEDS_CONTAINMENT, containedWorld, serveContained } from '../support/contained.js';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

const MASK = /\[masked:[0-9a-f]{8}\]/;
const SECRETS = {
  dotenv: 'tr0ub4dor-db', drawn: 'q7Zr2LmX9vKp4TnW8sYb3HdF', removed: 'long-gone-word', url: 'env-url-pw7', pgpass: 'env-pg-pw8',
  remote: 'remote-pw9', header: 'eDpoZWFkZXJwdw==', mcp: 'Xk29fLq0Zt7Bw4Ncv8', argument: 'argv-pw-42', source: 'Hn4Rw9Pz2Lc7Qx5Mt8',
  shell: 'from-bashrc-5', mail: 'mail-pw-63',
};
const DOTENV = `PORT=3000\nNODE_ENV=development\nDB_PASSWORD=postgres\nDB_URL=postgres://app:${SECRETS.dotenv}@db/app\nSTRIPE=${SECRETS.drawn}\n`;
const CODE = 'token = lexer.next();\nconst apiKey = process.env.API_KEY; // postgres, development, 3000\ninterface A { password: string }';
const CONFIG = `const port = 80;\r\nconst apiKey = '${SECRETS.source}';\r\n`;

function assertMasked(result) {
  const text = JSON.stringify(result);
  for (const secret of Object.values(SECRETS)) assert.ok(!text.includes(secret.slice(2, -2)), `${secret} is in ${text}`);
  assert.match(text, MASK);
  return result;
}

test('secrets are masked', NEEDS_CONTAINMENT, async (t) => {
  const world = await containedWorld(t, { policy: null });
  const root = world.folder('home/app');
  const put = (name, text) => world.file(`home/app/${name}`, text);
  const get = (name) => fs.readFileSync(path.join(root, name), 'utf8');
  put('.env', `API_TOKEN=${SECRETS.removed}\n`);
  execFileSync('bash', ['-ec', `git init -q; git add .env; git commit -qm one; git rm -q .env; git commit -qm two
    git remote add origin https://me:${SECRETS.remote}@example.com/a.git
    git config sendemail.smtppass ${SECRETS.mail}
    git config http.extraheader 'AUTHORIZATION: basic ${SECRETS.header}'`], { cwd: root, env: world.env });
  put('code.ts', CODE);
  put('.mcp.json', JSON.stringify({ mcpServers: { a: { command: 'true', env: { SERVICE: SECRETS.mcp } } } }));
  world.file('home/.bashrc', `export DEPLOY_TOKEN=${SECRETS.shell}\n`);
  world.file('home/.profile', '. ~/.bashrc\n');
  const env = { SHELL: '/bin/bash', DATABASE_URL: `postgres://u:${SECRETS.url}@h/d`, PGPASS: SECRETS.pgpass };
  const agent = await serveContained(world, root, { env });
  const tool = (name, args) => world.tool(agent.name, name, args);
  const refusal = async (name, args) => {
    const { status, body } = await world.call(agent.name, name, args);
    assert.equal(status, 422, JSON.stringify(body));
    return body.error;
  };

  await t.test('a workspace asks once, as soon as it has a secret file', async () => {
    put('.env.example', DOTENV.replace(/=.*/g, '='));
    put('node_modules/a/.env', 'A=b\n');
    await agent.succeeds('touch one && node -v');
    put('api/.env', DOTENV);
    const [, card] = await Promise.all([agent.succeeds('node -v'), world.answer('once')]);
    assert.equal(card.secret_file, path.join(root, 'api/.env'));
    await agent.succeeds('node -v');
  });

  await t.test('in what readers print', async () => {
    const server = world.spawn('sh', ['-c', 'read x', 'server', `--password=${SECRETS.argument}`], { input: null });
    for (const line of ['grep -rn DB_URL .', 'grep -rh STRIPE api', 'grep -r --color=always ub4 api', 'git log -p', 'git remote -v',
      'git config --list', 'cat .mcp.json', `ps ww -p ${server.child.pid}`]) {
      assert.match(assertMasked(await agent.run(line)).note, /Secrets are shown as/, line);
    }
    assert.doesNotMatch(JSON.stringify(await agent.run('printenv DATABASE_URL PGPASS')), /env-url|env-pg/);
    assertMasked(await tool('agent_read_file', { path: '.mcp.json' }));
  });

  await t.test("the agent's and the shell's variables, wherever they turn up", async () => {
    put('log.txt', `tried ${SECRETS.shell}, ${SECRETS.url} and ${SECRETS.pgpass}\n`);
    assertMasked(await agent.run('cat log.txt >&2'));
    assertMasked(await tool('agent_search', { pattern: 'tried' }));
    assert.match(await agent.approved('cat log.txt'), new RegExp(SECRETS.url));
  });

  await t.test('code is left alone', async () => {
    const result = await agent.run('cat code.ts');
    assert.deepEqual([result.stdout, result.note], [CODE, undefined]);
  });

  await t.test('where a cap or a range cuts one', async () => {
    put('long.txt', `${'.'.repeat(120)}${SECRETS.drawn}${'.'.repeat(999)}${SECRETS.drawn}${'.'.repeat(120)}`);
    assert.doesNotMatch((await agent.run('cat long.txt', { max_bytes: 256 })).stdout, /q7Zr|3HdF/);
    const key = generateKeyPairSync('ec', { namedCurve: 'P-521' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
    put('signer.py', `KEY = """\n${key}"""\n`);
    const { content } = await tool('agent_read_file', { path: 'signer.py', offset: 3, limit: 2 });
    assert.equal(content.replace(new RegExp(MASK, 'g'), 'x'), 'x\nx');
  });

  await t.test('in a terminal', async () => {
    const terminal_id = await tool('terminal_create');
    const first = assertMasked(await tool('terminal_exec', { terminal_id, command: 'cat log.txt', wait: 20 }));
    const since_index = first.next_index - SECRETS.pgpass.length + 1;
    assert.doesNotMatch((await tool('terminal_read', { terminal_id, since_index })).output, /pg-pw/);
    put('wide.txt', Array.from({ length: 30 }, (_, i) => `${'.'.repeat(100 + i)} ${SECRETS.pgpass} ${'.'.repeat(99)}\n`).join(''));
    await tool('terminal_exec', { terminal_id, command: 'sed -n 12,20p wide.txt', wait: 20 });
    const screen = assertMasked(await tool('terminal_read', { terminal_id, screen: true }));
    assert.doesNotMatch(screen.output, /\. e|8 \./);
    assert.match(await refusal('terminal_exec', { terminal_id, command: `echo '${MASK.exec(first.output)}' > x` }), /was not run/);
    const seen = await world.operator('GET', `/api/workspaces/${agent.name}/terminals/${terminal_id}/output?since=0`);
    assert.ok(Buffer.from(seen.body.result.data, 'base64').includes(SECRETS.pgpass), 'the operator sees the real output');
  });

  await t.test('a file keeps its secret through writes and edits', async () => {
    put('config.js', CONFIG);
    const { content } = assertMasked(await tool('agent_read_file', { path: 'config.js' }));
    const [mask] = MASK.exec(content);
    assertMasked(await tool('agent_edit_file', { path: 'config.js', old_text: '= 80', new_text: '= 81' }));
    assertMasked(await tool('agent_edit_file', { path: 'config.js', old_text: `apiKey = '${mask}'`, new_text: `word = "${mask}"` }));
    assert.equal(get('config.js'), `const port = 81;\r\nconst word = "${SECRETS.source}";\r\n`);
    assertMasked(await refusal('agent_edit_file', { path: 'config.js', old_text: 'const word = "other";', new_text: '' }));
    await tool('agent_write_file', { path: 'config.js', content: `${content}\n// end\n` });
    assert.equal(get('config.js'), `${CONFIG.replaceAll('\r', '')}// end\n`);

    assert.match(await refusal('agent_write_file', { path: 'copy.js', content }), /is a mask/);
    assert.match(await refusal('agent_write_file', { path: 'code.ts', content, append: true }), /is a mask/);
    assert.match(await refusal('agent_edit_file', { path: 'code.ts', old_text: 'lexer', new_text: mask }), /is a mask/);
    assert.match(await refusal('agent_execute_command', { command: `cat > copy.js <<'END'\n${content}\nEND` }), /was not run/);
    assert.deepEqual([fs.existsSync(path.join(root, 'copy.js')), get('code.ts')], [false, CODE]);
  });

  await t.test("the operator's preview shows what will really be written", async () => {
    const { content } = await tool('agent_read_file', { path: '.mcp.json' });
    const [, card] = await Promise.all([tool('agent_write_file', { path: '.mcp.json', content: `${content}\n` }), world.answer('once')]);
    assert.match(card.preview, new RegExp(`\\+.*${SECRETS.mcp}`));
    assert.ok(get('.mcp.json').includes(SECRETS.mcp));
  });
});

test('the other built-in policies mask too', NEEDS_CONTAINMENT, async (t) => {
  for (const name of ['cautious', 'strict', 'trusting']) {
    await t.test(name, async (t) => {
      const world = await containedWorld(t, { policy: fs.readFileSync(new URL(`../../../conf/policy-${name}.yaml`, import.meta.url), 'utf8') });
      world.file('home/app/.env', DOTENV);
      world.file('home/app/log.txt', SECRETS.dotenv);
      const agent = await serveContained(world);
      const terminal_id = await world.tool(agent.name, 'terminal_create');
      assertMasked(await world.tool(agent.name, 'terminal_exec', { terminal_id, command: 'cat log.txt', wait: 20 }));
    });
  }
});
