// Loaded with --import. The conformance suite imports fs.globSync, which Node.js 20 lacks; testing a
// server never calls it, so the name only has to exist.
import fs from 'node:fs';
import { register } from 'node:module';

const source = "export * from 'node:fs'; export { default } from 'node:fs'; export const globSync = undefined;";
const hooks = `export function resolve(name, context, next) {
  return name === 'fs' && context.parentURL.includes('/conformance/')
    ? { shortCircuit: true, url: ${JSON.stringify(`data:text/javascript,${encodeURIComponent(source)}`)} }
    : next(name, context);
}`;
if (fs.globSync === undefined) register(`data:text/javascript,${encodeURIComponent(hooks)}`);
