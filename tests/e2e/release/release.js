// What the tests of release 0.1 share.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { POLICY } from '../support/chat.js';
import { asLmStudio } from '../support/lm-studio.js';
import { newChatWorld, newModel } from '../support/model.js';
import { ROOT, until } from '../support/world.js';

export const RELEASE = path.join(ROOT, 'tests/cases/release-0.1');

/** One of the lists that were taken from the release's manual. */
export const manual = (name) => JSON.parse(fs.readFileSync(path.join(RELEASE, 'manual', `${name}.json`), 'utf8'));

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

function withoutAdditions(actual, expected) {
  if (Array.isArray(actual) && Array.isArray(expected)) return actual.map((item, i) => withoutAdditions(item, expected[i]));
  if (!isObject(actual) || !isObject(expected)) return actual;
  const kept = Object.keys(expected).filter((key) => key in actual);
  return Object.fromEntries(kept.map((key) => [key, withoutAdditions(actual[key], expected[key])]));
}

/** Deep equality, except that an object may have gained fields. */
export function assertKeeps(actual, expected) {
  assert.deepEqual(withoutAdditions(actual, expected), expected);
}

/** Those of `fields` that a value lacks. They are separated by blanks, and "a.0.b" is a path. */
export function missingFields(value, fields = '') {
  const lacks = (field) => field.split('.').reduce((inner, key) => inner?.[key], value) === undefined;
  return fields.split(' ').filter((field) => field !== '' && lacks(field));
}

/** Replaces each {{NAME}} in the strings of a JSON value. */
export function filled(value, names) {
  const text = JSON.stringify(value).replace(/\{\{(\w+)\}\}/g, (_, name) => JSON.stringify(String(names[name])).slice(1, -1));
  return JSON.parse(text);
}

/** Those of `items` for which `works` resolves to false, tried in order. */
export async function failing(items, works) {
  const failed = [];
  for (const item of items) if (!(await works(item))) failed.push(item);
  return failed;
}

/** A chat world with a file to read, and a second model server that plays LM Studio. */
export async function newReleaseWorld(t, { files, agentArgs } = {}) {
  const parts = await newChatWorld(t, { policy: POLICY, hubArgs: ['--notify', 'off'], agentArgs, files: { 'notes.txt': 'notes\n', ...files } });
  const studio = await newModel(t);
  asLmStudio(studio);
  parts.model.otherwise = studio.otherwise = 'An answer.';

  /** Makes a call that the policy holds, and returns its approval's id. */
  async function hold(words) {
    const command = `echo asked ${words}`;
    parts.world.call('app', 'agent_execute_command', { command }).catch(() => {});
    return (await until(async () => (await parts.world.approvals()).find((approval) => approval.command === command))).id;
  }
  return { ...parts, studio, hold };
}
