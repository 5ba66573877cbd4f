// A lesson's Markdown for a list. Nothing in it is hidden, as a link's address would be.

import { h } from './dom.js';
import { inline } from './format.js';
import { table } from './parts.js';

const fenced = /^ *```[^`\n]*\n([^]*?)^ *``` *$/m;
const bold = /(?<![\w/`])\*\*([\w`][^*\n]*)\*\*/g;

const cellsOf = (line) => line.trim().replace(/^\||(?<!\\)\|$/g, '').split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll('\\|', '|'));

const isDashes = (line) => line.includes('|') && cellsOf(line).every((cell) => /^:?-+:?$/.test(cell));

const styled = (text) => text.split(bold).map((part, i) => (i % 2 ? h('strong', inline(part)) : inline(part)));

const words = (text) => text.trim() && h('p.text', styled(text.trim()));

/** A paragraph, which may end in a table: a row of headings, a row of dashes, and the other rows. */
function paragraph(text) {
  const lines = text.trim().split('\n');
  const dashes = lines.findIndex(isDashes);
  if (dashes < 1) return words(text);
  const row = (line) => cellsOf(line).map(styled);
  return [words(lines.slice(0, dashes - 1).join('\n')), table('A table', row(lines[dashes - 1]), lines.slice(dashes + 1).map(row))];
}

/** The whole of a text, with its fenced code and tables set apart. */
export const blocks = (text) => text.split(fenced).map((part, i) => (i % 2 ? h('pre', part.trimEnd()) : part.split(/\n\s*\n/).map(paragraph)));

/** The start of a text, without its fenced code, the dashes of its tables or its bold marks. */
export function preview(text) {
  const lines = text.replace(new RegExp(fenced, 'gm'), '… ').slice(0, 1000).split('\n');
  return inline(lines.filter((line) => !isDashes(line)).join('\n').replace(bold, '$1').slice(0, 600));
}
