// Secrets stay out of the audit log, and what ran stays in it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import { follow } from '../support/events.js';
import { newDice } from '../support/shell-lines.js';
import { storedBytes } from '../support/storage.js';
import { newWorld, until } from '../support/world.js';

// No command runs, but for those that ask for a password.
const POLICY = `rules:
  - {match: {tool: agent_execute_command, command: '^asks '}, action: confirm}
  - {match: {tool: 'agent_execute_command|agent_run_skill'}, action: deny}
  - {match: {tool: '.*'}, action: allow}
`;

/** § is a secret of letters and digits, and ¶ one with characters that a shell acts on. */
const LINES = [
  ...['DB_PASS', 'PGPASS', 'STRIPE_KEY', 'MYSQL_PWD', 'SECRET_KEY_BASE', 'api_key', 'GH_TOKEN'].flatMap((name) => [`${name}=§ make`, `export ${name}='¶'`, `docker run -e "${name}=§" app`]),
  'DB_PASS="§ §" make', "sshpass -p '¶' ssh host", 'sshpass -p§ scp a b', 'mysql -u root -p§ db', "mysqldump -e 'select 1;' -p'¶'", 'redis-cli -h db -a §',
  'docker login -u me -p §', 'unzip -P § a.zip', 'ldapsearch -w §', 'openssl enc -pass pass:§', 'htpasswd -b file me §', 'smbclient //h/s -U me%§',
  'tool --password §', "tool --db-pass='¶'", 'keytool -storepass §', 'aws configure set aws_secret_access_key §', 'gh secret set A --body §',
  "curl 'https://h/?a=1&b=2' -u me:§", "curl -su 'me:§' h", "curl -H 'Cookie: a=§; b=§' h", 'curl -b "id=§" h', "curl -H 'Authorization: Basic §' h", 'curl -H "X-Api-Key: §" h',
  "curl 'https://h/?key=§&token=§'", 'git clone https://me:§@host/r', "psql 'postgres://me:¶@host/db'", 'redis-cli -u redis://:§@host',
  `curl -d '{"password": "¶", "a": 1}' h`, 'curl -d "{\\"token\\":\\"§\\"}" h', `curl -d '{"credentials": {"value": "§"}}' h`,
  'echo § | docker login --password-stdin', `mysql -e "CREATE USER a IDENTIFIED BY '§'"`, 'echo ANY=§ >> .env', 'echo § > token.txt', 'use ghp_§§',
  `bash -lc "export API_KEY='§&§'; make"`, `docker exec db sh -c 'mysql -p"§;§" db'`, `sh -c 'curl -H "Cookie: a=§; b=§" h'`, "bash deploy.sh --password '¶'",
  "source .venv/bin/activate && DB_PASS='¶' make", "echo $(date +%F) ${HOME}; DB_PASS='¶' make", 'sshpass -P assword -p § ssh h', 'sudo -S ls <<< §',
];
const ORDINARY = [
  'mkdir -p build && ssh -p 2222 host', 'mysql -u root -P 3306 -p db; mkdir -pv out', 'docker run -p 8080:80 -u 1000:1000 app', 'sort --key=2 -k 3 file', 'git commit -m "auth: fix the login"',
  'curl http://localhost:8080/a?b=c http://[::1]:80/ http://host:$PORT/', 'llm --max-tokens 100 --tokenizer=bert', 'TOKEN=$OTHER API_KEY="${KEY}" make', 'grep -rn "password=" src "a b"',
  'git config credential.helper', 'cat .env.example; echo A=b > notes', 'PWD=/tmp BYPASS=1 make', 'docker login --password-stdin host',
];
/** Each runs `hidden`, behind what looks like a secret. */
const DISGUISES = [
  'TOKEN=a;hidden', 'TOKEN= hidden', 'TOKEN=$(hidden)', 'TOKEN="a`hidden`"', `echo "token='"; hidden; echo "'"`, "eval token=';hidden'", "sh -c token=';hidden'", "echo token=';hidden' | sh",
  "#'\n: ' token=';hidden;: ''", "echo \\' token=a;hidden", 'mysql -pa|hidden', 'echo http://a:b;hidden;@c', 'echo Cookie: a=b; hidden', 'echo Cookie: a=b; c=d hidden "x"', 'echo token: {"a";hidden;}', 'sshpass -p a hidden',
  "sh -c 'token=a;hidden'", `sh -c 'eval token=";hidden"'`, `sh -c 'echo token=";hidden"' | sh`, `sh -c "token='$(hidden)'"`, `eval sh -c ": token=';hidden'"`,
  "ssh a.b token=';hidden'", "source /dev/stdin <<< token=';hidden'", `echo "sh -c 'token=";hidden;"' "`,
];

let world, agent;
before(async () => {
  world = await newWorld();
  await world.hub({ policy: POLICY });
  agent = await world.agent('app');
});
after(() => world.close());

const run = (command) => world.call('app', 'agent_execute_command', { command });
const last = async () => (await world.audit('limit=1'))[0];
function assertUnstored(secret) {
  const stored = storedBytes(world);
  const at = stored.search(secret);
  assert.equal(at, -1, stored.slice(Math.max(0, at - 100), at + 40));
}

test('secrets of every kind are in no column and no event, wherever a cut falls', async (t) => {
  const dice = newDice(Number(process.env.SEED ?? 513));
  const plain = () => Array.from({ length: 4 + dice.roll(6) }, () => `Zq${dice.roll(10)}`).join('');
  const fill = (line) => line.replaceAll('§', plain).replaceAll('¶', () => `${plain()}${dice.pick([...';&|<>()$`!#*'])}${plain()}`);
  const stream = await follow(t, `${world.url}/api/events`, { headers: { authorization: `Bearer ${world.operatorToken}` } });

  for (const line of LINES.map(fill)) {
    const inSecret = line.indexOf('Zq') + 3 + dice.roll(6);
    const padded = (cut) => `: ${'x'.repeat(cut - inSecret - 4)}; ${line}`;
    await Promise.all([line, padded(1024), `${line} ${'x'.repeat(3000)}`].map(run));
    await world.call('app', 'agent_run_skill', { name: 'a', args: { note: padded(1024) } });
  }
  for (let length = 0; length < 320; length += 8) await run(fill(`git clone ${'x'.repeat(length)} https://me:§@host/r`));
  const nested = [{ password: 987654321 }, { credentials: { value: plain() } }, { a: [{ api_key: [plain()] }] }, { stripeKey: plain() }, { headers: { Cookie: plain() } },
    { headers: [['Authorization', plain()]] }, { env: [{ name: 'DB_PASS', value: plain() }] }, { argv: ['mysql', `-p${plain()}`, '--password', plain()] }, { url: fill('postgres://me:§&§@host') }];
  for (const args of nested) await world.call('app', 'agent_run_skill', { name: 'a', args });

  const { id } = await last();
  await stream.next((event) => event.id === id && event.change === 'ended');
  assertUnstored(/Zq\d|987654321/);
  assert.doesNotMatch(JSON.stringify(stream.events), /Zq\d|987654321/);
});

test('ordinary commands stay readable, a mask hides no command, and the card shows what will run', async () => {
  for (const line of [...ORDINARY, ...DISGUISES]) {
    await run(line);
    const { command } = await last();
    assert.ok(ORDINARY.includes(line) ? command === line : command.includes('hidden'), `${line} → ${command}`);
  }
  const line = "asks --token 'a b' -p 1";
  const [, card] = await Promise.all([run(line), world.answer('deny')]);
  assert.deepEqual([card.command, (await last()).command], [line, "asks --token '***' -p 1"]);
});

test('what is written to a secret file is masked, also through a link', async () => {
  fs.symlinkSync('.env', `${agent.root}/link`);
  for (const path of ['.env', 'link', 'api/.env.local', 'keys/id_ed25519', '.npmrc']) {
    await world.tool('app', 'agent_write_file', { path, content: 'A=Yw1\n' });
    await world.tool('app', 'agent_edit_file', { path, old_text: 'Yw1', new_text: 'Yw2' });
  }
  await world.tool('app', 'agent_write_file', { path: '.env.example', content: 'A=1\n' });
  assert.equal((await last()).arguments.content, 'A=1\n');
  assertUnstored(/A=Yw1|"Yw\d"/);
});

test('input is masked if the terminal hides it, or asks for a password, or nothing reads it', async () => {
  const terminal = { terminal_id: await world.tool('app', 'terminal_create') };
  async function answer(command, text) {
    await world.tool('app', 'terminal_exec', { ...terminal, command: `${command}; echo "got \${#a}"` });
    await until(async () => (await world.tool('app', 'terminal_read', terminal)).state === 'waiting');
    await world.tool('app', 'terminal_input', { ...terminal, text });
    const recorded = (await last()).arguments.text;
    assert.match((await world.tool('app', 'terminal_read', { ...terminal, wait: 20 })).output, new RegExp(`got ${text.length - 1}\\s*$`));
    return recorded;
  }
  assert.equal(await answer("read -s -p 'Say it: ' a", 'Xv1Xv1\n'), '***');
  assert.equal(await answer("read -p 'Password for me: ' a", 'Xv2Xv2\n'), '***');
  assert.equal(await answer("read -p 'Your name: ' a", 'Ada\n'), 'Ada\n');
  await world.call('app', 'terminal_input', { ...terminal, text: 'Xv3Xv3\n' });
  assert.equal((await last()).outcome, 'not_sent');
  assertUnstored(/Xv\dXv/);
});
