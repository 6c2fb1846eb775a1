// The four protocols in which clients talk to a model. Each wire has:
//   route      the path of its requests
//   read       a request as {tools, said, results}: declarations, the user's texts, and [{id, text}]
//   call, say  the events of a reply with one tool call {id, name, input}, or with a text

/** A string, or a list of parts, as text. */
const textOf = (content) => (typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('\n'));
const saidIn = (messages) => messages.filter(({ role }) => role === 'user').map(({ content, parts }) => textOf(content ?? parts));

function anthropicReply(content_block, delta, stop_reason) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  return [
    { type: 'message_start', message: { id: `msg_${crypto.randomUUID()}`, type: 'message', role: 'assistant', model: 'scripted', content: [], usage } },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ];
}

const anthropic = {
  route: /\/v1\/messages$/,
  read: ({ tools = [], messages }) => ({
    tools,
    said: saidIn(messages),
    results: messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === 'tool_result')
      .map(({ tool_use_id, content }) => ({ id: tool_use_id, text: textOf(content) })),
  }),
  call: ({ id, name, input }) =>
    anthropicReply({ type: 'tool_use', id, name, input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(input) }, 'tool_use'),
  say: (text) => anthropicReply({ type: 'text', text: '' }, { type: 'text_delta', text }, 'end_turn'),
};

function responsesReply(item) {
  const id = `resp_${crypto.randomUUID()}`;
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } } },
  ];
}

const responses = {
  route: /\/v1\/responses$/,
  read: ({ tools = [], input }) => ({
    tools: tools.flatMap((tool) => tool.tools?.map((inner) => ({ ...inner, namespace: tool.name })) ?? { name: tool.type, ...tool }),
    said: saidIn(input),
    results: input.filter(({ type }) => type?.endsWith('_call_output')).map(({ call_id, output }) => ({ id: call_id, text: textOf(output) })),
  }),
  // A tool that takes free text, such as apply_patch, is called with a string.
  call: ({ id, name, namespace, input }) =>
    responsesReply(
      typeof input === 'string'
        ? { type: 'custom_tool_call', call_id: id, name, input }
        : { type: 'function_call', call_id: id, name, namespace, arguments: JSON.stringify(input) },
    ),
  say: (text) => responsesReply({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }),
};

const geminiReply = (part) => [
  { candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata: { promptTokenCount: 1, totalTokenCount: 2 } },
];

const gemini = {
  route: /:(streamG|g)enerateContent$/,
  read: ({ tools = [], contents }) => ({
    tools: tools.flatMap(({ functionDeclarations }) => functionDeclarations ?? []),
    said: saidIn(contents),
    results: contents
      .flatMap(({ parts }) => parts.map(({ functionResponse }) => functionResponse))
      .filter(Boolean)
      .map(({ id, response }) => ({ id, text: Object.values(response).join('\n') })),
  }),
  call: ({ id, name, input }) => geminiReply({ functionCall: { id, name, args: input } }),
  say: (text) => geminiReply({ text }),
};

function completionsReply(delta, finish_reason) {
  const head = { id: `chatcmpl-${crypto.randomUUID()}`, object: 'chat.completion.chunk', created: 1, model: 'scripted' };
  return [
    { ...head, choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
    { ...head, choices: [{ index: 0, delta: {}, finish_reason }], usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 } },
    '[DONE]',
  ];
}

const completions = {
  route: /\/v1\/chat\/completions$/,
  read: ({ tools = [], messages }) => ({
    tools: tools.map((tool) => tool[tool.type]),
    said: saidIn(messages),
    results: messages.filter(({ role }) => role === 'tool').map(({ tool_call_id, content }) => ({ id: tool_call_id, text: textOf(content) })),
  }),
  call: ({ id, name, input }) =>
    completionsReply({ tool_calls: [{ index: 0, id, type: 'function', function: { name, arguments: JSON.stringify(input) } }] }, 'tool_calls'),
  say: (content) => completionsReply({ content }, 'stop'),
};

export const WIRES = [anthropic, responses, gemini, completions];
