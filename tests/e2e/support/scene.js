// A hub in the middle of a working day, with something to show in each of the console's views.
import { execFileSync } from 'node:child_process';
import { goTo, say } from './browser.js';
import { asLmStudio, KEYS } from './lm-studio.js';
import { calls, newModel } from './model.js';
import { CAUTIOUS } from './policies.js';

const RETRY = `export async function retry(task, attempts = 3) {
  for (let attempt = 1; attempt < attempts; attempt++) {
    try {
      return await task();
    } catch (error) {
      if (attempt === attempts) throw error;
    }
  }
}
`;

const FINDING = `The loop stops **one attempt early**, so the last error is never thrown:

\`\`\`js
for (let attempt = 1; attempt < attempts; attempt++) // runs twice
\`\`\``;

function scriptTurn(model) {
  const todos = [
    { content: 'Find why retry() returns undefined', status: 'completed' },
    { content: 'Fix the loop and run the tests', status: 'in_progress' },
    { content: 'Add a test for the last attempt', status: 'pending' },
  ];
  model.script(
    {
      thinking: 'It returns undefined, so the loop must end without throwing.',
      ...calls('agent_read_file', { path: 'src/retry.js' }),
    },
    {
      text: FINDING,
      calls: [
        { name: 'todo_write', args: { todos } },
        {
          name: 'agent_edit_file',
          args: { path: 'src/retry.js', old_text: 'attempt < attempts', new_text: 'attempt <= attempts' },
        },
      ],
    },
    calls('agent_execute_command', { command: 'npm test -- retry' }),
  );
}

async function makeCalls(world) {
  const token = (await world.operator('POST', '/api/tokens', { name: 'claude' })).body.token;
  const run = (workspace, command, options) => world.call(workspace, 'agent_execute_command', { command }, options);
  const terminal = await world.tool('storefront', 'terminal_create', { name: 'dev server' });
  await world.tool('api', 'terminal_create', { name: 'tests' }, { token });
  await Promise.all([
    world.call('storefront', 'terminal_exec', { terminal_id: terminal, command: 'sh scripts/dev.sh' }),
    world.answer('always'),
  ]);
  await run('api', 'rg -n "retry\\(" src | head', { token });
  await world.call('api', 'agent_read_file', { path: 'src/retry.js' }, { token });
  await run('storefront', 'sudo --version');
  await Promise.all([run('storefront', 'mkdir -p dist'), world.answer('always', { prefix: 'mkdir' })]);
  await run('storefront', 'ls scripts && wc -l scripts/dev.sh');
  // Held for as long as the scene lasts.
  run('storefront', 'git status && git push origin fix-cart', { token }).catch(() => {});
  await world.approval();
}

/** Starts the hub and two agents in `world`. Close the model server that it returns. */
export async function setScene(world) {
  const model = await newModel();
  asLmStudio(model).load(KEYS.qwen, 32768);
  world.file('home/api/src/retry.js', RETRY);
  world.file(
    'home/api/.mcp.json',
    JSON.stringify({ mcpServers: { docs: { command: 'docs-server', enabled: false } } }),
  );
  world.file(
    'home/storefront/scripts/dev.sh',
    "printf '\\033[32mready\\033[0m in 312 ms\\n\\n  Local: \\033[36mhttp://localhost:5173/\\033[0m\\n'\nexec sleep 600\n",
  );
  for (const words of [['init', '-q'], ['remote', 'add', 'origin', world.folder('storefront.git')]])
    execFileSync('git', ['-C', world.folder('home/storefront'), ...words]);
  await world.hub({ policy: CAUTIOUS });
  await Promise.all(['api', 'storefront'].map((name) => world.agent(name, { args: ['--model-url', model.url] })));
  await makeCalls(world);
  scriptTurn(model);
  return model;
}

/** Leaves the page in each view in turn, and calls `visit` with the view's name. */
export async function tour(page, world, visit) {
  await page.getByRole('link', { name: /dev server/ }).waitFor();
  await page.locator('.approval [aria-disabled=false]').first().waitFor();
  await visit('overview');

  await page.getByRole('link', { name: /dev server/ }).click();
  await page.locator('.xterm-rows').getByText('ready').waitFor();
  await visit('terminals');
  await world.answer('deny');

  await goTo(page, 'Chat');
  await say(page, 'retry() sometimes returns undefined. Find out why, and fix it.');
  await page.locator('.hljs-keyword').first().waitFor();
  await page.locator('.chat .approval').waitFor();
  await say(page, 'Then add a line to the changelog.', 'Alt+Enter');
  await page.getByRole('button', { name: 'Queued' }).waitFor();
  await visit('chat');
  for (const menu of ['Model', 'Behaviour', 'Add context', 'History']) {
    await page.getByRole('button', { name: menu }).click();
    await page.getByRole('dialog', { name: menu }).locator('.option').first().waitFor();
    await visit(`chat-${menu.split(' ').at(-1).toLowerCase()}`);
    await page.keyboard.press('Escape');
  }
  await page.getByRole('button', { name: 'Stop' }).click();
  await page.getByText('Stopped', { exact: true }).waitFor();

  await goTo(page, 'Audit');
  await page.getByRole('button', { name: /sudo/ }).click();
  await visit('audit');

  await goTo(page, 'Policy');
  await page.getByLabel('Command to explain').fill('git status && npm test | tail; sudo make install');
  await page.getByRole('list', { name: 'Parts' }).getByText('deny').waitFor();
  await visit('policy');
}
