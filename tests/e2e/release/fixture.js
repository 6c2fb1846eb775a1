// The state that release 0.1 stored, as text: how it is restored, and what is read back from it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ChatClient, newModel } from '../support/model.js';
import { newWorld } from '../support/world.js';
import { RELEASE } from './release.js';

export const STORED = path.join(RELEASE, 'stored');
export const WORKSPACES = ['app', 'lib'];

export const SECRETS = {
  operator: 'sbx_test-only-operator-token',
  plain: 'sbx_test-only-plain-token',
  scoped: 'sbx_test-only-scoped-token',
  builder: 'sbx_test-only-builder-token',
  backend: 'sbx_test-only-backend-token',
  revoked: 'sbx_test-only-revoked-token',
  session: 'sbc_test-only-console-session',
  link: 'sbl_test-only-console-link',
  workspace: 'test-only-workspace-secret',
  modelKey: 'test-only-model-key',
};

export const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** A workspace's chats and snapshots are in files named after its folder's path. */
export const databaseName = (world, workspace) => `${sha256(path.join(world.home, workspace)).slice(0, 32)}.db`;

export function python(script, args, input) {
  return execFileSync('python3', ['-I', '-c', `import sqlite3, sys\n${script}`, ...args], { input, encoding: 'utf8' });
}

/** A world with two model servers, one of which wants a key. The other also plays a registered program. */
export async function newSetup(t) {
  const world = await newWorld(t);
  const model = await newModel(t);
  const keyed = await newModel(t, { key: SECRETS.modelKey });
  model.routes['POST /execute'] = () => ({ body: { result: 'answered' } });
  const places = Object.entries({
    '{{WORLD}}': world.dir,
    '{{HUB}}': world.url,
    '{{MODEL}}': new URL(model.url).origin,
    '{{KEYED_MODEL}}': new URL(keyed.url).origin,
  });

  return {
    world,
    model,
    keyed,
    chats: Object.fromEntries(WORKSPACES.map((name) => [name, new ChatClient(world, name, SECRETS.operator)])),
    withPlaceholders: (text) => places.reduce((result, [mark, place]) => result.replaceAll(place, mark), text),
    withPlaces: (text) => places.reduce((result, [mark, place]) => result.replaceAll(mark, () => place), text),
    // The longest retention there is, so that the stored audit entries stay as the fixture ages.
    startHub: (...args) => world.hub({ args: ['--audit-days', '36500', '--notify', 'off', ...args] }),
    startAgents: () => Promise.all(WORKSPACES.map((name) => world.agent(name, { args: ['--model-url', model.url] }))),
  };
}

/** All below a folder, by path: {link}, or {mode} with a file's `text` or `hex`. */
export function readTree(root, below = '') {
  const tree = {};
  for (const name of fs.readdirSync(path.join(root, below)).sort()) {
    const relative = path.join(below, name);
    const file = path.join(root, relative);
    const status = fs.lstatSync(file);
    const mode = (status.mode & 0o777).toString(8);
    if (status.isSymbolicLink()) {
      tree[relative] = { link: fs.readlinkSync(file) };
    } else if (status.isDirectory()) {
      Object.assign(tree, { [relative]: { mode } }, readTree(root, relative));
    } else {
      const bytes = fs.readFileSync(file);
      const isText = !bytes.includes(0) && Buffer.from(bytes.toString()).equals(bytes);
      tree[relative] = isText ? { mode, text: bytes.toString() } : { mode, hex: bytes.toString('hex') };
    }
  }
  return tree;
}

export function writeTree(root, tree) {
  for (const [relative, { link, mode, text, hex }] of Object.entries(tree)) {
    const file = path.join(root, relative);
    if (link !== undefined) {
      fs.symlinkSync(link, file);
      continue;
    }
    if (text === undefined && hex === undefined) fs.mkdirSync(file);
    else fs.writeFileSync(file, text ?? Buffer.from(hex, 'hex'));
    fs.chmodSync(file, mode);
  }
}

/** Puts the fixture into the setup's home folder, and returns what the release answered. */
export function restore({ world, withPlaces }) {
  const read = (name) => withPlaces(fs.readFileSync(path.join(STORED, name), 'utf8'));
  const recorded = JSON.parse(read('answers.json'));

  fs.mkdirSync(world.state, { recursive: true, mode: 0o700 });
  for (const name of ['operator.token', 'model-servers.json']) {
    world.file(path.join(world.state, name), read(name), { mode: 0o600 });
  }
  world.file('home/.config/signalbox/policy.yaml', read('policy.yaml'));
  world.file('home/.lmstudio_agent_mcp/memory.json', read('imported-memory.json'));
  for (const [name, tree] of Object.entries(JSON.parse(read('workspaces.json')))) writeTree(world.folder(`home/${name}`), tree);

  const scripts = {
    // Console sessions get the time that they had left.
    'hub.db': `${read('hub.sql')}UPDATE console_keys SET expires_at = expires_at + ${Date.now() - recorded.madeAt};`,
    'memory.db': read('memory.sql'),
  };
  for (const name of WORKSPACES) {
    const file = databaseName(world, name);
    // An event's length changes with the paths in it.
    scripts[`chats/${file}`] = `${read(`chats-${name}.sql`)}UPDATE events SET bytes = length(CAST(body AS BLOB));`;
    scripts[`undo/${file}`] = read(`undo-${name}.sql`);
  }
  for (const folder of ['chats', 'undo']) fs.mkdirSync(path.join(world.state, folder), { mode: 0o700 });
  const load = `import json, os
os.chdir(sys.argv[1])
os.umask(0o077)
for file, script in json.load(sys.stdin.buffer).items():
    db = sqlite3.connect(file)
    db.executescript('PRAGMA synchronous = OFF;' + script)
    db.close()`;
  python(load, [world.state], JSON.stringify(scripts));
  return recorded;
}

/** Asks one of the recorded questions: {get}, {workspace, tool, arguments} or {cli}. */
export async function ask(world, question) {
  if (question.cli) {
    const { code, stdout } = await world.cli([...question.cli, '--json']);
    return { code, body: JSON.parse(stdout) };
  }
  const { status, body } = question.get
    ? await world.http('GET', question.get, undefined, { token: SECRETS.operator })
    : await world.call(question.workspace, question.tool, question.arguments);
  // A later version may word an error otherwise.
  return status === 200 ? { status, body } : { status, body: { code: body.code } };
}

/** Sends a chat one more message, and returns the request that the model got. */
export async function goOn({ model, chats }, id) {
  model.script('Going on.');
  await chats.app.say('Go on.', { chat_id: id });
  return model.requests.at(-1);
}

/** The model's own words and the tools' results in a request, around which signalbox puts no wording. */
export const exchanges = (request) => request.messages.filter(({ role }) => role === 'assistant' || role === 'tool');
