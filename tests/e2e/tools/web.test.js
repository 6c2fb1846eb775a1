// Every engine's address is set to a local server, so no request leaves this machine.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import test from 'node:test';
import { addWorkspace, newWorkspace } from '../support/tools.js';
import { ROOT } from '../support/world.js';

const PAGES = { duckduckgo: 'duckduckgo.html', bing: 'bing.html', google: 'google.html', baidu: 'baidu.json', searxng: 'searxng.json' };
const FIRST = { title: 'Fish & chips', url: 'https://one.example/a?x=1&y=%20', snippet: 'Crisp, hot and 中文.' };

test('web search', async (t) => {
  let request, answer;
  const server = http.createServer(async (incoming, response) => {
    const url = new URL(incoming.url, 'http://local');
    const form = new URLSearchParams((await text(incoming)) || url.search);
    request = { line: `${incoming.method} ${url.pathname}`, ...Object.fromEntries(form) };
    if (answer) answer(response);
    else response.end(fs.readFileSync(`${ROOT}/tests/pages/${PAGES[url.pathname.split('/')[1]]}`));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const env = Object.fromEntries(Object.keys(PAGES).map((engine) =>
    [`SIGNALBOX_${engine.toUpperCase()}_URL`, `http://127.0.0.1:${server.address().port}/${engine}`]));
  const { ok, fails, world } = await newWorkspace(t, { env });

  await t.test('asks each engine in its own way, and the query stays text', async () => {
    const query = 'a&b=c #中\r\nX: y';
    for (const [engine, expected] of Object.entries({
      duckduckgo: { line: 'POST /duckduckgo/html/', q: query, b: '', kl: 'us-en' },
      bing: { line: 'GET /bing/search', q: query, adlt: 'moderate', mkt: 'en-US' },
      google: { line: 'GET /google/search', q: query, num: '20', hl: 'en-US', gl: 'us' },
      baidu: { line: 'GET /baidu/s', wd: query, rn: '20', pn: '0', tn: 'json' },
      searxng: { line: 'GET /searxng/search', q: query, format: 'json', language: 'en-US' },
    })) {
      const result = await ok('agent_web_search', { query, engine, region: 'us-en', num_results: 1 });
      assert.deepEqual(result, { success: true, query, engine, count: 1, results: [FIRST] });
      assert.deepEqual(request, expected);
    }
    await ok('agent_web_search', { query, engine: 'bing', region: 'zh-cn' });
    assert.equal(request.mkt, 'zh-CN');
  });

  await t.test('defaults to DuckDuckGo, or to SearXNG where that is set up', async () => {
    assert.equal((await ok('agent_web_search', { query: 'x' })).engine, 'searxng');
    const plain = await addWorkspace(t, world, 'plain', { env: { ...env, SIGNALBOX_SEARXNG_URL: undefined } });
    const { engine, count } = await plain.ok('agent_web_search', { query: 'x' });
    assert.deepEqual([engine, count, request.kl], ['duckduckgo', 2, 'wt-wt']);
    await plain.fails('agent_web_search', { query: 'x', engine: 'searxng' }, /not set up/);
  });

  await t.test('refuses what is out of range', async () => {
    await fails('agent_web_search', { query: 'x'.repeat(501) }, /limit is 500/);
    await fails('agent_web_search', { query: 'x', num_results: 21 }, /from 1 to 20/);
    await fails('agent_web_search', { query: 'x', engine: 'altavista' }, /one of duckduckgo/);
    await fails('agent_web_search', { query: 'x', region: 'us&x=1' }, /like us-en/);
  });

  await t.test('reports a block as a block, and a fault as a fault', async () => {
    for (const [engine, status, headers, body, pattern] of [
      ['duckduckgo', 200, {}, '<form id="challenge-form"></form>', /DuckDuckGo blocked/],
      ['duckduckgo', 202, {}, '', /DuckDuckGo blocked/],
      ['bing', 429, {}, '', /Bing blocked/],
      ['google', 302, { location: '/sorry/index?x' }, '', /Google blocked/],
      ['baidu', 302, { location: '/wappass/static/captcha' }, '', /Baidu blocked/],
      ['searxng', 403, {}, '', /search\.formats/],
      ['bing', 301, { location: '/moved?x' }, '', /redirected the search to \/moved,/],
      ['bing', 500, {}, '', /status 500/],
      ['bing', 200, {}, '<h1>Welcome</h1>', /other than results/],
      ['bing', 200, {}, 'x'.repeat(5 << 20), /no answer from Bing/],
      ['bing', 200, {}, '<div>'.repeat(500_000), /too long to read|crashed/],
    ]) {
      answer = (response) => response.writeHead(status, headers).end(body);
      await fails('agent_web_search', { query: 'x', engine }, pattern);
    }
    answer = (response) => response.destroy();
    await fails('agent_web_search', { query: 'x', engine: 'bing' }, /no answer from Bing/);
    answer = undefined;
    await ok('agent_web_search', { query: 'x', engine: 'bing' });
  });
});
