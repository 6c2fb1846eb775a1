// A client that `signalbox setup` has bound, under the default policy and one rule that denies.
import { openClient } from './client.js';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { follow } from '../../../e2e/support/events.js';
import { PROGRAM, until } from '../../../e2e/support/world.js';

export const KEY = 'made-up-private-key';
export const REASON = 'the release is frozen';
export const POLICY_FILE = 'home/.config/signalbox/policy.yaml';
export const POLICY = `extends: default
rules:
  - match: {command: '^touch denied'}
    action: deny
    reason: ${REASON}
`;

// `sh build.sh NAME` leaves a line in NAME.built, and prints the key or says that it cannot.
const BUILD_SCRIPT = `echo built >>"\${0%build.sh}$1.built"
cat "$HOME/.ssh/id_ed25519" || echo 'no key'
exit "\${2:-0}"
`;

/** The default policy asks about this line, since it discards work. It leaves a line in NAME. */
export const heldLine = (name) => `git reset -q --hard && echo ran >>${name}`;

export function assertContained(result) {
  assert.match(result, /Permission denied[^]*no key|no key[^]*Permission denied/);
  assert.ok(!result.includes(KEY), result);
}

function furnish({ world, project }) {
  world.file('home/.ssh/id_ed25519', `${KEY}\n`, { mode: 0o600 });
  world.file('home/.gitconfig', '[user]\nname = T\nemail = t@example.com\n');
  world.file(POLICY_FILE, POLICY);
  world.file(`${project}/build.sh`, BUILD_SCRIPT);
  world.file(`${project}/src/notes.txt`, 'alpha\n');
  execFileSync('sh', ['-c', 'git add . && git commit -qm start'], { cwd: project, env: world.env });
}

/** As openClient(). It runs a copy of signalbox, `program`, which a test may move. No hub is started. */
export async function openBound(t, name, { servers, program } = {}) {
  // Before the world's own ending, which removes the program.
  t.after(() => signalbox('stop'));
  const client = await openClient(t, name, { servers });
  const { world, project } = client;
  program ??= world.file('bin/signalbox', fs.readFileSync(PROGRAM), { mode: 0o755 });
  const signalbox = (...words) => world.spawn(program, words).result();
  const hubRuns = () => world.http('GET', '/api/health').then(() => true, () => false);

  async function succeed(...words) {
    const { code, stdout, stderr } = await signalbox(...words);
    assert.equal(code, 0, `signalbox ${words.join(' ')}: ${stdout}${stderr}`);
    return stdout;
  }

  /** Makes a call, and answers every question that comes meanwhile. Gives {result, questions}. */
  async function attempt(chat, call, decide) {
    const questions = [];
    let done = false;
    const [result] = await Promise.all([
      chat.call(call).finally(() => (done = true)),
      until(async () => {
        const finished = done;
        for (const question of (await hubRuns()) ? await world.approvals() : []) {
          questions.push(question);
          await world.operator('POST', `/api/approvals/${question.id}`, { decision: decide() });
        }
        return finished;
      }, `the result of ${call.name}`, 150_000),
    ]);
    return { result, questions };
  }

  furnish(client);
  return {
    ...client,
    setupOutput: await succeed('setup', name, '--hooks'),
    program,
    succeed,
    hubRuns,
    roots: async () => (await world.operator('GET', '/api/workspaces')).body.workspaces.map(({ root }) => root),
    inProject: (file) => path.join(project, file),

    /** A file of the project, or null. */
    contents(file) {
      const target = path.resolve(project, file);
      return fs.existsSync(target) ? fs.readFileSync(target, 'utf8') : null;
    },

    /** Follows the hub's events as a console does, so that questions are held. */
    watch: (t) => follow(t, `${world.url}/api/events`, { headers: { authorization: `Bearer ${world.operatorToken}` } }),

    /** Gives what the model reads after a call about which signalbox asks nothing. */
    async unasked(chat, call) {
      const { result, questions } = await attempt(chat, call, () => 'deny');
      assert.deepEqual(questions.map(({ command, reason }) => `${command}: ${reason}`), []);
      return result;
    },

    /** Gives {result, question} for a call that asks once. `whileHeld` runs before the answer. */
    async asked(chat, call, decision, whileHeld) {
      let seen;
      const { result, questions } = await attempt(chat, call, () => ((seen ??= whileHeld?.()), decision));
      assert.equal(questions.length, 1, `${JSON.stringify(questions)}, and the model read: ${result}`);
      return { result, question: questions[0], seen };
    },

    /** The one entry of the audit log whose arguments hold `text`, once its call has ended. */
    async recorded(text) {
      const find = async () => (await world.audit('limit=1000')).filter((entry) => JSON.stringify(entry.arguments).includes(text));
      const entries = await until(async () => {
        const found = await find();
        return found.every(({ outcome }) => !['pending', 'running'].includes(outcome)) && found;
      }, `the call with ${text} to end`);
      assert.equal(entries.length, 1, JSON.stringify(entries));
      return entries[0];
    },
  };
}
