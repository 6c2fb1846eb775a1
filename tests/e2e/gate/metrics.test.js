import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { addToken } from '../support/chat.js';
import { extension } from '../support/extension.js';
import { newWorld } from '../support/world.js';

const POLICY = `rules:
  - {match: {command: '^touch '}, action: confirm}
  - {match: {tool: terminal_list}, action: allow}
`;

/** The samples by name and labels, each of a family that has been declared. */
async function scrape(world, options) {
  const { status, headers, body } = await world.http('GET', '/metrics', undefined, options);
  assert.equal(status, 200);
  assert.match(headers.get('content-type'), /^text\/plain; version=0\.0\.4/);
  const samples = {};
  for (const line of body.trimEnd().split('\n').filter((it) => !it.startsWith('# '))) {
    const [, sample, family, value] = line.match(/^(([a-z_]+?)(?:_bucket|_sum|_count)?(?:\{(?:\w+="[\w.+]+",?)+\})?) (\S+)$/);
    assert.match(body, new RegExp(`^# TYPE ${family} (counter|gauge|histogram)$`, 'm'));
    assert.ok(!(sample in samples) && Number.isFinite(Number(value)), line);
    samples[sample] = Number(value);
  }
  assert.doesNotMatch(body, /secret/);
  return samples;
}

test('/metrics counts calls by tool, verdict and outcome, and names nothing else', async (t) => {
  const world = await newWorld(t);
  const hub = await world.hub({ policy: POLICY });
  await extension(t, world, 'secret-project', () => []);
  const exec = (command) => world.call('secret-project', 'terminal_exec', { terminal_id: 't', command });

  for (let i = 0; i < 3; i++) await world.tool('secret-project', 'terminal_list');
  await exec('echo secret');
  const held = exec('touch secret');
  await world.approval();
  const waiting = await scrape(world);
  assert.deepEqual([waiting.signalbox_approvals_pending, waiting.signalbox_calls_in_flight, waiting.signalbox_workspaces], [1, 1, 1]);
  await world.answer('once');
  await held;

  const samples = await scrape(world);
  const family = (name) => Object.entries(samples).filter(([sample]) => sample.startsWith(name));
  assert.deepEqual(Object.fromEntries(family('signalbox_calls_total')), {
    'signalbox_calls_total{tool="terminal_list",verdict="allow",outcome="done"}': 3,
    'signalbox_calls_total{tool="terminal_exec",verdict="deny",outcome="not_sent"}': 1,
    'signalbox_calls_total{tool="terminal_exec",verdict="confirm",outcome="done"}': 1,
  });
  const buckets = family('signalbox_call_duration_seconds_bucket').map(([, count]) => count);
  assert.deepEqual(buckets, buckets.toSorted());
  assert.deepEqual([buckets.at(-1), samples.signalbox_call_duration_seconds_count, samples.signalbox_calls_in_flight], [5, 5, 0]);
  assert.ok(Math.abs(samples.process_open_fds - fs.readdirSync(`/proc/${hub.pid}/fd`).length) <= 3);
  assert.ok(samples.process_resident_memory_bytes > 1e6);

  const token = await addToken(world, 'scraper', '--workspace', 'public-*');
  assert.equal((await scrape(world, { token })).signalbox_workspaces, 0);
  assert.equal((await world.http('GET', '/metrics', undefined, { token: 'wrong' })).status, 401);
});
