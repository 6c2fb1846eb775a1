// The projects in ../projects, each with its registry. Import this before any other support file.
import { openProject } from '../../e2e/support/project.js';
import fs from 'node:fs';
import path from 'node:path';
import { PROJECTS, startRegistry } from './registry.js';

export { NEEDS_CONTAINMENT } from '../../e2e/support/project.js';

/** `settings` gives the files of the home folder, from the registry's URL. */
export async function openWithRegistry(t, name, settings) {
  const registry = await startRegistry(t, name);
  const inProject = (file) => path.join(PROJECTS, name, file);
  const names = fs.readdirSync(inProject(''), { recursive: true }).filter((file) => fs.statSync(inProject(file)).isFile());
  const files = Object.fromEntries(names.map((file) => [file, fs.readFileSync(inProject(file))]));
  return openProject(t, { files, home: settings(registry.url), registry });
}
