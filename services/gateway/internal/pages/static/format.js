import { h } from './dom.js';

export const number = (n) => n.toLocaleString('en');
export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);
export const list = (text) => [...new Set(text.split(/[,，\n]/).map((item) => item.trim()).filter(Boolean))];

const units = [['year', 31536000], ['month', 2592000], ['day', 86400], ['hour', 3600], ['minute', 60]];
const relative = new Intl.RelativeTimeFormat('en');

/** A time as "3 hours ago" or "in 2 days", with the exact one as its tooltip. */
export function when(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, length] = units.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const words = unit ? relative.format(Math.trunc(seconds / length), unit) : seconds > 5 ? 'within a minute' : 'just now';
  return h('time', { datetime: time, title: new Date(time).toLocaleString() }, words);
}

/** Text in which `backticks` mark code. */
export const inline = (text) => text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, i) => (i % 2 ? h('code', part) : part));
