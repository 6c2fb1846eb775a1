// LM Studio's model routes, as its REST documentation gives them, on a scripted model server.

const QWEN = {
  key: 'qwen/qwen3-8b', display_name: 'Qwen3 8B', publisher: 'qwen', format: 'gguf', quantization: 'Q4_K_M',
  max: 131072, vision: false, reasoning: ['off', 'on'],
};
const OSS = {
  key: 'openai/gpt-oss-20b', display_name: 'GPT-OSS 20B', publisher: 'openai', format: 'mlx', quantization: 'MXFP4',
  max: 131072, vision: false, reasoning: ['low', 'medium', 'high'],
};
const GEMMA = {
  key: 'gemma-small', display_name: 'Gemma Small', publisher: 'google', format: 'gguf', quantization: 'Q8_0',
  max: 16384, vision: true,
};
const EMBEDDER = { key: 'nomic-text', type: 'embedding', publisher: 'nomic', format: 'gguf', quantization: 'F16', max: 2048 };

export const KEYS = { qwen: QWEN.key, oss: OSS.key, gemma: GEMMA.key };

class Studio {
  /** What is loaded, as {key, id, context}. */
  instances = [];
  /** Each load and unload that was asked for, as a line. */
  changes = [];
  /** A load with more context than this fails. */
  room = Infinity;
  /** A promise that holds loads back. */
  loadsAfter = undefined;
  #catalog = [EMBEDDER, QWEN, OSS, GEMMA];

  load(key, context = 4096) {
    const twins = this.instances.filter((instance) => instance.key === key).length;
    const id = twins === 0 ? key : `${key}:${twins + 1}`;
    this.instances.push({ key, id, context });
    return id;
  }

  #loaded(model) {
    return this.instances.filter((instance) => instance.key === model.key);
  }

  #listV1() {
    return this.#catalog.map((model) => ({
      type: model.type ?? 'llm',
      key: model.key,
      display_name: model.display_name,
      publisher: model.publisher,
      format: model.format,
      quantization: { name: model.quantization, bits_per_weight: 4 },
      max_context_length: model.max,
      loaded_instances: this.#loaded(model).map(({ id, context }) => ({ id, config: { context_length: context } })),
      capabilities: model.type ? undefined : {
        vision: model.vision,
        trained_for_tool_use: true,
        reasoning: model.reasoning && { allowed_options: model.reasoning, default: model.reasoning[1] },
      },
    }));
  }

  #listV0() {
    return this.#catalog.map((model) => ({
      id: model.key,
      type: model.type ? 'embeddings' : model.vision ? 'vlm' : 'llm',
      publisher: model.publisher,
      compatibility_type: model.format,
      quantization: model.quantization,
      state: this.#loaded(model).length > 0 ? 'loaded' : 'not-loaded',
      max_context_length: model.max,
      loaded_context_length: this.#loaded(model)[0]?.context,
    }));
  }

  async #serveLoad({ model, context_length: context }) {
    this.changes.push(`load ${model} ${context}`);
    await this.loadsAfter;
    if (context > this.room) return { status: 500, body: { error: { message: 'Not enough memory' } } };
    return { body: { type: 'llm', instance_id: this.load(model, context), load_time_seconds: 0.1, status: 'loaded' } };
  }

  #serveUnload({ instance_id: id }) {
    this.changes.push(`unload ${id}`);
    this.instances = this.instances.filter((instance) => instance.id !== id);
    return { body: { instance_id: id } };
  }

  routes(isOld) {
    // It answers 200 on a path that it does not know.
    const unknown = () => ({ body: { error: 'Unexpected endpoint or method.' } });
    return {
      'GET /v1/models': () => ({ body: { object: 'list', data: this.#catalog.map(({ key }) => ({ id: key })) } }),
      'GET /api/v0/models': () => ({ body: { object: 'list', data: this.#listV0() } }),
      'GET /api/v1/models': isOld ? unknown : () => ({ body: { models: this.#listV1() } }),
      'POST /api/v1/models/load': isOld ? unknown : (body) => this.#serveLoad(body),
      'POST /api/v1/models/unload': isOld ? unknown : (body) => this.#serveUnload(body),
      'POST /lms/load': (body) => this.#serveLoad(body),
      'POST /lms/unload': (body) => this.#serveUnload(body),
    };
  }
}

/** Makes a server of model.js answer as LM Studio 0.4 does, or with `old` as 0.3. */
export function asLmStudio(server, { old = false } = {}) {
  const studio = new Studio();
  Object.assign(server.routes, studio.routes(old));
  return studio;
}

/** A stand-in for `lms`, which acts on the server at --port and adds its arguments to `log`. */
export function lmsProgram(log) {
  return `#!${process.execPath}
const args = process.argv.slice(2);
const flag = (name) => args[args.indexOf(name) + 1];
require('node:fs').appendFileSync(${JSON.stringify(log)}, args.join(' ') + '\\n');
const body = JSON.stringify({ model: args[1], instance_id: args[1], context_length: Number(flag('--context-length')) });
fetch('http://127.0.0.1:' + flag('--port') + '/lms/' + args[0], { method: 'POST', body }).then(async (response) => {
  console.log(await response.text());
  process.exit(response.ok ? 0 : 1);
});
`;
}
