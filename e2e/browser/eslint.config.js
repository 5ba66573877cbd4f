// ESLint's recommended rules, for the dashboard's pages and for these tests. Paths start at the repository's root.
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  { rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  { files: ['services/**/*.js'], languageOptions: { globals: globals.browser } },
  // The tests hand functions to the page, so they use the browser's globals as well.
  { files: ['e2e/**/*.js'], languageOptions: { sourceType: 'commonjs', globals: { ...globals.node, ...globals.browser } } },
];
