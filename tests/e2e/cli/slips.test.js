// A slip in a file that people write never gives more rights than the clean file would.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';

import { exists } from '../support/chat.js';
import { calls, newChatWorld } from '../support/model.js';
import { ALLOW_ALL, newWorld, until } from '../support/world.js';

const CONFIG = 'home/.config/signalbox';

/** Starts a server that must refuse to, and returns what it said. */
async function refusal(world, args) {
  const started = world.start(args);
  await started.says(/\n/);
  assert.doesNotMatch(started.stderr, /listening|serving|no hub/);
  assert.equal((await started.result()).code, 1);
  return started.stderr;
}

test('a pasted or misspelt rule is refused with its line, and an unanchored allow is warned of', async (t) => {
  const world = await newWorld(t);
  const check = (match, action) => world.cli(['policy', 'check', world.file('p.yaml', `rules:\n- action: ${action}\n  match:\n    ${match}\n`)]);
  for (const [match, action, cause] of [
    ['command: ‘^rm’', 'deny', /curly quote/],
    ["command: '^git\u00a0push'", 'deny', /no-break/],
    ['command: /^rm/', 'deny', /slashes/],
    ["tool: 'agent_*'", 'deny', /\.\*/],
    ['command: ! ^(rm|sudo)', 'allow', /tag/],
  ]) {
    const { code, stderr } = await check(match, action);
    assert.equal(code, 1, match);
    assert.match(stderr, /p\.yaml:4: /);
    assert.match(stderr, cause);
  }
  const { code, stdout, stderr } = await check("command: 'make test'", 'allow');
  assert.equal(code, 0);
  assert.match(stdout + stderr, /p\.yaml:2: warning: rule 1 is not anchored/);
});

test('a settings or policy file under nearly the right name stops the hub, unless it is asked for', async (t) => {
  const world = await newWorld(t);
  for (const [name, right] of [['policy.yml', 'policy.yaml'], ['Policy.yaml', 'policy.yaml'], ['signalbox.yml', 'signalbox.yaml'], ['signalbox.yaml.txt', 'signalbox.yaml']]) {
    const file = world.file(`${CONFIG}/${name}`, '');
    assert.ok((await refusal(world, ['hub'])).includes(`${name}:1: this file would be ignored; rename it to ${right}`));
    fs.rmSync(file);
  }
  const hub = await world.hub();
  const policy = world.file(`${CONFIG}/policy.yml`, ALLOW_ALL);
  assert.match((await world.operator('POST', '/api/policy/reload', {})).body.error, /rename it/);
  await hub.stop();
  assert.match((await world.cli(['doctor'])).stdout, /rename it to policy\.yaml/);
  await world.hub({ args: ['--policy', policy, '--config', world.file(`${CONFIG}/signalbox.yml`, '')] });
});

test('a server with a misspelt key does not start', async (t) => {
  const world = await newWorld(t);
  const settings = (key) => world.file(`${CONFIG}/signalbox.yaml`, `mcp_servers:\n  mine:\n    command: touch\n    args: [started]\n    ${key}: false\n`);
  settings('enable');
  assert.match(await refusal(world, ['agent', world.folder('home/app')]), /signalbox\.yaml:5: .*unknown key "enable"; did you mean enabled\?/);
  world.file(`${CONFIG}/signalbox.yaml`, 'require_tokens: true\n');
  assert.match(await refusal(world, ['hub']), /did you mean require_token\?/);

  settings('enabled');
  world.file('home/app/.mcp.json', JSON.stringify({ mcpServers: { theirs: { command: 'touch', args: ['started'], disable: true, description: 'x' } } }));
  await world.hub({ policy: ALLOW_ALL });
  const agent = await world.agent('app');
  settings('active');
  const { servers } = await until(async () => {
    const listing = await world.tool('app', 'workspace_tools');
    return listing.servers.every(({ state }) => state === 'failed') && listing;
  });
  assert.deepEqual(servers.map(({ reason }) => reason.match(/unknown key "(\w+)"/)[1]).sort(), ['active', 'disable']);
  assert.ok(!exists(agent, 'started'));
});

test('a limit in an agent’s definition holds, or the file is reported and blocked', async (t) => {
  const define = (front, body = 'Body') => `---\n${front}\n---\n${body}\n`;
  const limit = 'permission:\n  edit: deny';
  const holding = {
    capital: define('Permission:\n  Edit: Deny'),
    claude: define('disallowedTools: Write, MultiEdit'),
    listed: define('disallowedTools:\n  - Bash\n  - Edit'),
    allowed: define('allowed-tools: Read'),
    prose: define(`${limit}\ncolor: red\ntool_choice: auto`, 'Tools: few.\nagent: hello\n```\npermission:\n  bash: deny\n```'),
  };
  const blocked = {
    plural: [define('permissions:\n  edit: deny'), /:2: .*did you mean permission\?/],
    tool: [define('permission:\n  edits: deny'), /:3: .*did you mean edit\?/],
    switch: [define('tools:\n  wirte: false'), /:3: .*did you mean write\?/],
    unindented: [define('permission:\nedit: deny'), /:3: "edit" would limit nothing/],
    flat: [define('tools:\nwrite: false'), /:3: "write" would limit nothing/],
    titled: [`# Reviewer\n${define(limit)}`, /:3: .*front matter/],
    fenced: [`\`\`\`markdown\n${define(limit)}\`\`\`\n`, /:3: .*front matter/],
    twice: [`# Reviewer\n${define('Permissions: deny')}`, /:3: .*front matter/],
    below: [define('mode: all', limit), /:4: .*front matter/],
    pattern: [define('disallowedTools: Write(src/*)'), /:2: there is no tool/],
    mode: [define('permissionMode: plan'), /:2: .*would limit nothing/],
  };
  const files = Object.fromEntries(Object.entries({ ...holding, ...blocked }).map(([name, text]) => [`.opencode/agent/${name}.md`, [text].flat()[0]]));
  const { model, agent, chat } = await newChatWorld(t, { files });

  for (const name of Object.keys(holding)) {
    model.script(calls('agent_write_file', { path: name, content: 'x' }), 'Done');
    await chat.say('Write', { agent: name });
    assert.ok(!exists(agent, name), name);
  }
  const { problems } = (await chat.http('GET', 'chat-menu')).body;
  assert.equal(problems.length, Object.keys(blocked).length, problems.join('\n'));
  for (const [name, [, cause]] of Object.entries(blocked)) {
    assert.match(problems.find((problem) => problem.includes(`/${name}.md`)), cause);
    assert.equal((await chat.send('Write', { agent: name })).status, 400);
  }
});
