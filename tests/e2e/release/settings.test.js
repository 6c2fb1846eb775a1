// The variables, and the keys of settings, policies and MCP servers, in the manual of release 0.1.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import test from 'node:test';
import { addToken } from '../support/chat.js';
import { ChatClient, newModel } from '../support/model.js';
import { odd, serversWorld, textOf } from '../support/servers.js';
import { ALLOW_ALL, PROGRAM, ROOT, freePort, newWorld, until } from '../support/world.js';
import { RELEASE, assertKeeps, failing, filled, manual } from './release.js';

const shown = manual('settings');

test('signalbox.yaml takes each key', async (t) => {
  const world = await newWorld(t);
  world.file('token', 'test-only\n');
  async function loads(entries) {
    const file = world.file('signalbox.yaml', entries.map(([key, value]) => `${key}: ${value}\n`).join(''));
    return (await world.cli(['policy', 'default', '--config', file])).code === 0;
  }
  const entries = Object.entries(filled(shown.keys, { url: world.url, port: world.port }));
  const missing = async (all) => ((await loads(all)) ? [] : failing(all, (entry) => loads([entry])));
  assert.deepEqual(await missing(entries), []);
  assert.deepEqual(await missing([entries[0], ['invented', '1']]), [['invented', '1']]);
});

test('the keys of signalbox.yaml reach the hub and the agent', async (t) => {
  const world = await newWorld(t);
  const model = await newModel(t);
  const remote = `127.0.0.1:${await freePort()}`;
  world.state = path.join(world.dir, 'elsewhere');
  world.file('skills/greet.md', 'Greets.\n');
  world.file('home/.config/signalbox/signalbox.yaml', `
state_dir: ${world.state}
remote: ${remote}
policy: ${world.file('rules.yaml', ALLOW_ALL)}
require_token: true
model_url: ${model.url}
model: chosen
default_agent: plan
default_effort: low
skills_dir: ${world.dir}/skills
mcp_servers: {odd: {command: odd, enabled: false}}
`);
  await world.hub();
  await world.agent('app');

  const { body } = await world.operator('GET', '/api/status');
  assertKeeps(body, { require_token: true, workspaces: [{ status: { servers: [{ name: 'odd', state: 'disabled' }] } }] });
  assert.match(JSON.stringify(body.policies), /rules\.yaml/);
  assert.equal((await world.http('GET', '/api/workspaces', undefined, { url: `http://${remote}`, token: world.operatorToken })).status, 200);

  const chat = new ChatClient(world, 'app', world.operatorToken);
  assert.equal((await chat.http('GET', 'model-servers')).body.servers[0].url, model.url);
  model.script('An answer.');
  assert.equal((await chat.state((await chat.say('Hello.')).chat_id)).agent, 'plan');
  assertKeeps(model.requests[0], { model: 'chosen', reasoning_effort: 'low' });
  assert.match(JSON.stringify(model.requests[0].tools), /greet/);
});

/** A server on https whose certificate nothing vouches for: {url, certificate, reached()}. */
async function selfSigned(t, world) {
  const line = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=scratch -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem';
  const { code, stderr } = await world.spawn('openssl', line.split(' ')).result();
  assert.equal(code, 0, stderr);
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => fs.readFileSync(path.join(world.dir, name)));
  const server = https.createServer({ key, cert }, (request, response) => response.end('{"tokens": []}'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `https://127.0.0.1:${server.address().port}`, certificate: path.join(world.dir, 'cert.pem') };
}

test('each variable takes effect', async (t) => {
  const world = await newWorld(t);
  const model = await newModel(t, { key: 'test-only' });
  await world.hub({ policy: ALLOW_ALL });
  await world.agent('app', { args: ['--model-url', model.url] });
  const token = await addToken(world, 'probe');
  const tls = await selfSigned(t, world);
  let count = 0;
  const newFolder = () => world.folder(`probe${++count}`);

  /** Asks a new agent, in whose environment the variable is set. */
  async function withAgent(name, value, question) {
    const workspace = `agent${++count}`;
    const agent = await world.agent(workspace, { args: ['--model-url', model.url], env: { [name]: value } });
    const answer = await question(workspace);
    await agent.stop();
    return answer;
  }

  const badValueIsNamed = async (name) => {
    const { stderr } = await world.cli(['agent', path.join(world.dir, 'missing')], { env: { [name]: 'no URL' } });
    return stderr.includes(name);
  };
  const movesState = (below) => async (name) => {
    const folder = newFolder();
    const hub = world.start(['hub', '--port', String(await freePort())], { env: { HOME: newFolder(), [name]: folder } });
    await hub.says(/listening on/);
    await hub.stop();
    return fs.existsSync(path.join(folder, below, 'operator.token'));
  };
  const movesClient = (client) => async (name) => {
    const folder = newFolder();
    await world.cli(['setup', client], { env: { [name]: folder } });
    return fs.readdirSync(folder).length > 0;
  };
  const movesSkills = (name) => {
    const folder = path.dirname(world.file(`${newFolder()}/greet.md`, 'Greets.\n'));
    return withAgent(name, folder, async (workspace) => (await world.tool(workspace, 'agent_list_skills')).count === 1);
  };
  const movesMemory = (name) => {
    const key = `key${++count}`;
    const file = world.file(`${key}.json`, JSON.stringify({ [key]: { value: 'imported' } }));
    return withAgent(name, file, async (workspace) => (await world.call(workspace, 'agent_memory_load', { key })).status === 200);
  };

  /** Each sets the variable that it is given, and says whether that had its own variable's effect. */
  const probes = {
    SIGNALBOX_HUB: badValueIsNamed,
    SIGNALBOX_SEARXNG_URL: badValueIsNamed,
    SIGNALBOX_DUCKDUCKGO_URL: badValueIsNamed,
    SIGNALBOX_BING_URL: badValueIsNamed,
    SIGNALBOX_GOOGLE_URL: badValueIsNamed,
    SIGNALBOX_BAIDU_URL: badValueIsNamed,
    SIGNALBOX_STATE_DIR: movesState('.'),
    XDG_STATE_HOME: movesState('signalbox'),
    SIGNALBOX_SKILLS_DIR: movesSkills,
    LMSTUDIO_AGENT_SKILLS_DIR: movesSkills,
    SIGNALBOX_MEMORY_FILE: movesMemory,
    LMSTUDIO_AGENT_MEMORY_FILE: movesMemory,
    CLAUDE_CONFIG_DIR: movesClient('claude'),
    CODEX_HOME: movesClient('codex'),
    GEMINI_CLI_HOME: movesClient('gemini'),
    SIGNALBOX_MODEL_KEY: (name) =>
      withAgent(name, 'test-only', async (workspace) => (await new ChatClient(world, workspace).http('GET', 'models')).body.models.length > 0),
    async SIGNALBOX_TOKEN(name) {
      await world.cli(['call', 'app', 'terminal_list'], { env: { [name]: token } });
      return (await world.audit())[0].caller === 'probe';
    },
    async XDG_CONFIG_HOME(name) {
      const folder = newFolder();
      const file = world.file(`${folder}/signalbox/signalbox.yaml`, 'invented: 1\n');
      return (await world.cli(['policy', 'default'], { env: { [name]: folder } })).stderr.includes(`${file}:1`);
    },
    async SSL_CERT_FILE(name) {
      const env = { SIGNALBOX_TOKEN: 'test-only', [name]: tls.certificate };
      return (await world.cli(['token', 'list', '--hub', tls.url], { env })).code === 0;
    },
    async NO_COLOR(name) {
      const onPty = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', PROGRAM, 'policy', 'explain', '--', 'ls'];
      const { stdout } = await world.spawn('python3', onPty, { env: { TERM: 'xterm', [name]: '1' }, input: null }).result();
      return stdout.includes('allow') && !stdout.includes('\x1b[');
    },
    async BROWSER(name) {
      // The error names the program that could not be started.
      const browser = path.join(world.dir, 'no-such-browser');
      const { stdout, stderr } = await world.cli(['open'], { env: { [name]: browser } });
      return (stdout + stderr).includes(browser);
    },
  };

  assert.deepEqual(await failing(shown.variables, (name) => probes[name](name)), []);
  for (const probe of new Set(Object.values(probes))) assert.equal(await probe('SIGNALBOX_INVENTED'), false, String(probe));
});

test('policy files', async (t) => {
  const world = await newWorld(t);
  const backend = await newModel(t, { key: 'test-only' });
  backend.routes['POST /mcp'] = ({ id }) => ({ body: { jsonrpc: '2.0', id, result: {} } });
  world.file('backend.token', 'test-only\n');
  const policy = `assignments: ['FREE=1']
backend: {name: docs, url: '${new URL(backend.url).origin}', path: /mcp/docs, transport: http, token_file: backend.token}
rules:
  - {match: {caller: local}, action: deny}
  - {match: {workspace: other}, action: deny}
  - {match: {tool: terminal_input, arguments: {text: '^q$'}}, action: allow, examples: [{tool: terminal_input, arguments: {text: q}}]}
  - {match: {command: '^git push'}, action: confirm, reason: it publishes, examples: ['git push']}
  - {match: {path: secret}, action: deny}
  - {match: {outside: true}, action: confirm}
  - {match: {read_only: true}, action: allow}
`;
  const check = (text) => world.cli(['policy', 'check', world.file('checked.yaml', text)]);

  await t.test('each key loads, and an invented one in its place does not', async () => {
    assert.equal((await check(policy)).code, 0);
    assert.equal((await check(policy.replace('transport: http', 'transport: sse'))).code, 0);
    const isNeeded = async (key) => (await check(policy.replace(new RegExp(`\\b${key}:`), 'invented:'))).code === 1;
    assert.deepEqual(await failing(shown.policyKeys, isNeeded), []);
  });

  await t.test('each key takes effect', async () => {
    await world.hub({ policy });
    for (const workspace of ['app', 'other']) {
      await world.http('POST', '/api/register', { workspace, extension_url: new URL(backend.url).origin, root: '/srv/app' });
    }
    const line = (command, workspace = 'app') => ({ tool: 'terminal_exec', arguments: { command }, workspace });
    const input = (text) => ({ tool: 'terminal_input', arguments: { terminal_id: 'term_a', text }, workspace: 'app' });
    const explain = async (call, caller = 'ci') => (await world.operator('POST', '/api/policy/explain', { ...call, caller })).body;
    for (const [call, verdict] of [
      [line('ls'), 'allow'],
      [line('ls', 'other'), 'deny'],
      [line('make'), 'deny'],
      [line('cat secret'), 'deny'],
      [line('cat /etc/hosts'), 'confirm'],
      [line('FREE=1 ls'), 'allow'],
      [line('FREE=2 ls'), 'deny'],
      [input('q'), 'allow'],
      [input('y'), 'deny'],
    ]) {
      assert.equal((await explain(call)).verdict, verdict, JSON.stringify(call));
    }
    assert.equal((await explain(line('ls'), 'local')).verdict, 'deny');
    assertKeeps(await explain(line('git push')), { verdict: 'confirm', reason: 'it publishes' });
    assert.equal((await check(policy.replace("['git push']", "['git pull']"))).code, 1, 'an example must reach its rule');

    const token = await addToken(world, 'bot', '--backend', 'docs');
    const { body } = await world.http('POST', '/mcp/docs', { jsonrpc: '2.0', id: 1, method: 'ping' }, { token });
    assert.deepEqual(body.result, {});
    assert.equal(backend.log.at(-1).headers.authorization, 'Bearer test-only');
  });

  await t.test("copies of the release's shipped policies load", async () => {
    for (const name of ['policy.yaml', 'policy-trusting.yaml', 'policy-strict.yaml']) {
      const { code, stderr } = await world.cli(['policy', 'check', path.join(RELEASE, 'policies', name)]);
      assert.equal(code, 0, stderr);
    }
  });
});

test("each field of an MCP server's entry takes effect", async (t) => {
  const remote = await newModel(t);
  const { command, args } = odd('local');
  const words = ['${WORD}', '${env:WORD}', '${UNSET:-default}', '${workspaceFolder}', '${workspaceFolderBasename}', '${userHome}'];
  const typed = (type) => [type, { type, ...(/http|sse/.test(type) ? { url: `${remote.url}/${type}` } : { command, args }) }];
  const servers = {
    full: { command, args: [...args, ...words], env: { GIVEN: 'yes' }, cwd: 'sub' },
    off: { command, args, enabled: false },
    silent: { command, args: [...args, 'silent'], startup_timeout: 0.05 },
    remote: { url: `${remote.url}/remote`, headers: { 'X-Given': 'yes' } },
  };
  const files = { 'home/app/sub/file': '', 'home/app/.vscode/mcp.json': JSON.stringify({ servers: Object.fromEntries([...shown.serverTypes, 'invented'].map(typed)) }) };
  const { world, agent, use, call, states, shown: reaches } = await serversWorld(t, servers, { env: { WORD: 'word' }, files });

  // Nothing has started yet, so only an entry that is not understood has failed.
  const before = await states();
  assert.deepEqual(await failing([...shown.serverTypes, 'invented'], (type) => before[type].state === 'idle'), ['invented']);
  assert.equal(before.off.state, 'disabled');

  assertKeeps(JSON.parse(textOf(await use('full__surroundings'))), {
    args: ['word', 'word', 'default', agent.root, 'app', world.home],
    env: { GIVEN: 'yes' },
    cwd: path.join(agent.root, 'sub'),
  });
  await call('remote__any');
  assert.equal((await until(() => remote.log.find((request) => request.path === '/v1/remote'))).headers['x-given'], 'yes');
  await call('silent__any');
  assert.match((await reaches('silent', 'failed')).reason, /0\.05/);
});

test('the editor extension declares each setting, and reads its old name', () => {
  const extension = path.join(ROOT, 'agent/vscode');
  const declared = JSON.parse(fs.readFileSync(path.join(extension, 'package.json'), 'utf8')).contributes.configuration.properties;
  const source = fs.readFileSync(path.join(extension, 'src/settings.ts'), 'utf8');
  const isKept = ([name, old]) => `signalbox.${name}` in declared && (old === null || source.includes(`'${old}'`));
  const invented = [['invented', null], ['agent', 'lmstudioCode.invented']];
  assert.deepEqual([...Object.entries(shown.editorSettings), ...invented].filter((setting) => !isKept(setting)), invented);
});
