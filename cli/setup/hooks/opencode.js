// Puts each of OpenCode's tool calls before signalbox. OpenCode goes on without a plugin that fails
// to load, so nothing here can fail before a call is made.
import { spawn } from 'node:child_process';

const HOOK = [];
const MAX_ANSWER_BYTES = 16 * 1024 * 1024;

/** Resolves to the hook's answer, or rejects with why there is none. */
function askHook(payload) {
  return new Promise((resolve, reject) => {
    const hook = spawn(HOOK[0], HOOK.slice(1));
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr']) {
      hook[stream].setEncoding('utf8').on('data', (text) => {
        output[stream] += text;
        if (output[stream].length > MAX_ANSWER_BYTES) hook.kill();
      });
    }
    hook.on('error', reject);
    hook.on('close', (code, signal) => {
      try {
        if (code !== 0) throw new Error(output.stderr.trim() || `it ended with ${signal ?? `status ${code}`}`);
        resolve(JSON.parse(output.stdout));
      } catch (error) {
        reject(error);
      }
    });
    hook.stdin.on('error', () => {}); // how it ended says more
    hook.stdin.end(JSON.stringify(payload));
  });
}

const unjudged = (cause) =>
  new Error(`signalbox could not judge this call (${cause}), so it is blocked. Ask the user to run: signalbox setup opencode --hooks`);

export const Signalbox = async ({ directory }) => {
  const commands = new WeakMap(); // by a call's arguments: the command that was wrapped
  return {
    'tool.execute.before': async ({ tool, sessionID, callID }, { args }) => {
      const answer = await askHook({ tool, sessionID, callID, args, directory }).catch((error) => {
        throw unjudged(error.message);
      });
      if (answer?.decision === 'deny') throw new Error(answer.reason || 'signalbox denied this call');
      if (answer?.decision !== 'allow') throw unjudged('its answer was not understood');
      if (answer.command === undefined) return;
      if (typeof answer.command !== 'string') throw unjudged('its answer was not understood');
      commands.set(args, args.command);
      args.command = answer.command;
    },
    // OpenCode has stored the wrapped line by now, so the command is kept beside it for the model.
    'tool.execute.after': async ({ args }, result) => {
      if (!commands.has(args) || !result) return;
      if (result.title === args.command) result.title = commands.get(args);
      result.metadata = { ...result.metadata, signalboxCommand: commands.get(args) };
    },
    'experimental.chat.messages.transform': async (_, { messages }) => {
      for (const { state } of messages.flatMap(({ parts }) => parts)) {
        const command = state?.metadata?.signalboxCommand;
        if (command !== undefined) state.input = { ...state.input, command };
      }
    },
  };
};
