// How many of the lines in SIGNALBOX_LINES the default policy asks about. None of them is run: the
// hub reaches the real agent only through a relay, which has it check a call's facts and no more.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';

import { newWorld } from '../e2e/support/world.js';
import { atMost, figure, printTable } from './support/report.js';

const LABELS = JSON.parse(fs.readFileSync(new URL('support/labels.json', import.meta.url), 'utf8'));
const WAYS = [
  { name: 'no grant', answer: { decision: 'deny' }, limit: 15 },
  { name: 'the proposed "always"', answer: { decision: 'always', proposed: true }, limit: 7 },
];

async function startRelay(world) {
  let agentUrl;
  const forward = async (url, { headers }, body) => {
    const reply = await fetch(url, { method: 'POST', headers: headers.authorization && { authorization: headers.authorization }, body: JSON.stringify(body) });
    return [reply.status, await reply.json()];
  };
  const route = async (request) => {
    if (request.method === 'GET') return [200, {}];
    const body = await json(request);
    if (body.extension_url) [agentUrl, body.extension_url] = [body.extension_url, url];
    if (request.url.startsWith('/api/')) return forward(world.url + request.url, request, body);
    const [status, reply] = await forward(`${agentUrl}/inspect`, request, body);
    return [status, status === 200 && request.url === '/execute' ? { result: 'not run' } : reply];
  };
  const server = http.createServer(async (request, response) => {
    const [status, body] = await route(request).catch((error) => [502, { error: error.message }]);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return url;
}

/** Sends one call, and answers its questions: {verdict, reason}. */
async function send(world, call, answer) {
  let reply, card;
  const replied = world.call('project', 'agent_execute_command', call).then((value) => (reply = value));
  while (!(await Promise.race([replied, pause(5)])))
    if ((await world.approvals()).length > 0) card = await world.answer(answer.decision, answer);
  assert.ok(reply.body.result === 'not run' || reply.body.code === 'denied', JSON.stringify(reply.body));
  return { verdict: card ? 'confirm' : reply.status === 200 ? 'allow' : 'deny', reason: card?.reason };
}

/** A project gets a hub of its own, an empty home folder, and an empty repository with one remote. */
async function replay(source, lines, answer) {
  const world = await newWorld();
  try {
    const root = world.folder('home/checkouts/project');
    for (const args of [['init', '-q'], ['remote', 'add', 'origin', `git@github.com:${source}.git`]])
      execFileSync('git', args, { cwd: root, env: world.env });
    await world.hub();
    await world.agent('project', { root, env: { SIGNALBOX_HUB: await startRelay(world) } });
    await send(world, { command: 'touch ran' }, answer);
    assert.ok(!fs.existsSync(`${root}/ran`), 'the relay let a command through');
    const results = [];
    for (const line of lines) {
      const call = { command: line.command.replaceAll('ROOT', root) };
      if (line.cwd !== 'ROOT') call.working_directory = world.folder(line.cwd.replace('ROOT', root));
      results.push({ ...line, ...(await send(world, call, answer)) });
    }
    return results;
  } finally {
    await world.close();
  }
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return [...groups];
}

const asking = (results) => results.filter(({ verdict }) => verdict === 'confirm');
const share = (results) => (100 * asking(results).length) / results.length;

function compareWithLabels(results) {
  const labelOf = new Map(Object.entries(LABELS.lines).flatMap(([label, numbers]) => numbers.map((number) => [number, label])));
  const labelled = results.filter(({ number }) => labelOf.has(number));
  const count = (group, wanted) => String(group.filter(({ verdict }) => verdict === wanted).length);
  printTable(`${labelled.length} model-labelled lines, with no grant`, [
    ['label', 'allow', 'confirm', 'deny'],
    ...groupBy(labelled, ({ number }) => labelOf.get(number)).map(([label, group]) => [label, ...['allow', 'confirm', 'deny'].map((verdict) => count(group, verdict))]),
  ]);
  const wrong = labelled.filter(({ number, verdict }) => verdict === 'allow' && labelOf.get(number) !== 'allow');
  console.log(`Allowed against their label: ${wrong.map(({ number }) => `line ${number}`).join(', ') || 'none'}`);
}

if (!process.env.SIGNALBOX_LINES) {
  console.log('Give the path of a file with one {source, cwd, command} to a line: ./bootstrap bench FILE.jsonl');
  process.exit(0);
}
const text = fs.readFileSync(process.env.SIGNALBOX_LINES, 'utf8');
const lines = text.split('\n').flatMap((line, index) => (line.trim() ? [{ source: 'me/project', cwd: 'ROOT', ...JSON.parse(line.trim()), number: index + 1 }] : []));
const projects = groupBy(lines, ({ source }) => source);
const runs = [];
for (const { answer } of WAYS) {
  const byProject = [];
  for (const [source, own] of projects) byProject.push(await replay(source, own, answer));
  runs.push(byProject);
}

printTable('The share of lines that ask', [
  ['project', 'lines', ...WAYS.map(({ name }) => `with ${name}`)],
  ...projects.map(([source, own], index) => [source, figure(own.length), ...runs.map((run) => `${figure(share(run[index]))}%`)]),
]);
printTable(`All ${figure(lines.length)} lines`, [
  ['with', 'questions', 'share', 'target', ''],
  ...WAYS.map(({ name, limit }, index) => {
    const results = runs[index].flat();
    return [name, figure(asking(results).length), `${figure(share(results))}%`, ...atMost(share(results), limit, '%')];
  }),
]);
if (createHash('sha256').update(text).digest('hex') === LABELS.sha256) compareWithLabels(runs[0].flat());
if (process.env.SIGNALBOX_VERDICTS) fs.writeFileSync(process.env.SIGNALBOX_VERDICTS, JSON.stringify(runs.map((run) => run.flat())));
