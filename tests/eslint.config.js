import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' },
  },
  ...typescript.configs.strict.map((config) => ({ ...config, files: ['**/*.{ts,tsx}'] })),
  // These hold functions that run in the page.
  {
    files: ['tests/e2e/console/*.js', 'tests/bench/console.js', 'tests/scripts/screenshot.js'],
    languageOptions: { globals: globals.browser },
  },
];
