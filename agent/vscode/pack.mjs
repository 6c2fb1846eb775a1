// Usage: node pack.mjs BUILD. Gathers the extension and BUILD/signalbox in BUILD/vscode, and packs
// them as BUILD/signalbox.vsix.
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const source = (name) => fileURLToPath(new URL(name, import.meta.url));
const built = path.resolve(process.argv[2]);
const staged = (name) => path.join(built, 'vscode', name);
const program = path.join(built, 'signalbox');

fs.rmSync(staged('.'), { recursive: true, force: true });
fs.mkdirSync(staged('bin'), { recursive: true });
execFileSync('strip', ['-o', staged('bin/signalbox'), program]);
fs.cpSync(source('media'), staged('media'), { recursive: true });
fs.copyFileSync(source('../../LICENSE'), staged('LICENSE'));
// The manual's other pages are not in the package, so links to them become plain text.
fs.writeFileSync(staged('README.md'), fs.readFileSync(source('../../docs/editors.md'), 'utf8').replace(/\[([^\]]+)\]\([\w-]+\.md[^)]*\)/g, '$1'));

const manifest = JSON.parse(fs.readFileSync(source('package.json'), 'utf8'));
const [version] = execFileSync(program, ['--version'], { encoding: 'utf8' }).match(/\d+\.\d+\.\d+/);
const files = ['LICENSE', 'README.md', 'bin', 'extension.js', 'media', 'webview'];
fs.writeFileSync(staged('package.json'), JSON.stringify({ ...manifest, version, files, devDependencies: undefined }, null, 2));

await Promise.all([
  // jsonc-parser's main file loads its parts in a way that no bundler can follow.
  build({ entryPoints: [source('src/extension.ts')], outfile: staged('extension.js'), bundle: true, platform: 'node', target: 'node22', mainFields: ['module', 'main'], external: ['vscode'] }),
  build({ entryPoints: [source('webview/main.ts')], outdir: staged('webview'), bundle: true, minify: true, target: 'chrome130' }),
]);
await createVSIX({
  cwd: staged('.'),
  packagePath: path.join(built, 'signalbox.vsix'),
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
});
