import assert from 'node:assert/strict';
import { until } from './world.js';

/** Reads a reply of server-sent events into `events`, as {name, data}, until `close()` or its end. */
export async function follow(t, url, init = {}) {
  const abort = new AbortController();
  const response = await fetch(url, { ...init, signal: abort.signal });
  assert.equal(response.status, 200);
  assert.equal(response.headers.get('content-type'), 'text/event-stream');
  const events = [];
  const ended = (async () => {
    let pending = '';
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      pending += text;
      if (!text.includes('\n')) continue;
      const blocks = pending.split('\n\n');
      pending = blocks.pop();
      for (const block of blocks) {
        const data = block.match(/^data: (.*)$/m);
        if (data) events.push({ name: block.match(/^event: (.*)$/m)?.[1], data: JSON.parse(data[1]) });
      }
    }
  })().catch(() => {});
  t.after(() => abort.abort());
  return {
    events,
    ended,
    close: () => abort.abort(),
    next: async (matches) => (await until(() => events.find(({ data }) => matches(data)), () => `${matches} in ${JSON.stringify(events)}`)).data,
  };
}
