import { h, svg } from './dom.js';
import { count, number, percent } from './format.js';
import { table } from './parts.js';

const dayName = (date) => new Date(`${date}T12:00`).toLocaleDateString('en', { month: 'short', day: 'numeric' });

/** The least round, even number that is at least n, so that the middle line is whole too. */
function ceiling(n) {
  const step = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return [2, 4, 6, 8, 10].map((k) => k * step).find((top) => top >= n);
}

const plot = (label, scale, marks, ends) =>
  h('.chart', { role: 'img', 'aria-label': label }, h('.scale', scale.map((text) => h('span', text))), marks, h('.dates', ends.map((text) => h('span', text))));

export function dailyChart(days) {
  const top = ceiling(Math.max(...days.flatMap((day) => [day.lessons, day.cues])));
  const sum = (series) => days.reduce((total, day) => total + day[series], 0);
  const bar = (day, series) => day[series] > 0 && h(`i.${series}`, { '--share': day[series] / top });
  const bars = h('.marks.bars', { '--days': days.length }, days.map((day) =>
    h('.day', { 'data-tip': `${dayName(day.date)}: ${count(day.lessons, 'lesson')}, ${count(day.cues, 'cue')}` }, bar(day, 'lessons'), bar(day, 'cues'))));
  const busy = days.filter((day) => day.lessons || day.cues);
  return [
    h('ul.legend', h('li', h('i.lessons'), `${count(sum('lessons'), 'lesson')} learnt`), h('li', h('i.cues'), `${count(sum('cues'), 'cue')} served`)),
    plot('Lessons learnt and cues served, by day', [top, top / 2, 0].map(number), bars, [dayName(days[0].date), dayName(days[days.length >> 1].date), 'Today']),
    busy.length > 0 && h('details', h('summary', 'As a table'),
      table('By day', ['Day', 'Lessons', 'Cues'], busy.map((day) => [dayName(day.date), number(day.lessons), number(day.cues)]))),
  ];
}

/** Confidence after each change, and as it is now. */
export function confidenceChart(audit, current) {
  const points = [...audit.map((entry) => [Date.parse(entry.at), entry.confidence]), [Date.now(), current]];
  const start = points[0][0];
  const span = Math.max(...points.map(([time]) => time)) - start || 1;
  const line = points.map(([time, share], i) => {
    const [x, y] = [(100 * (time - start)) / span, 100 - 100 * share];
    return i === 0 ? `M0 ${y}` : i === points.length - 1 ? `L100 ${y}` : `H${x}V${y}`;
  }).join('');
  const marks = svg('svg.marks.line', { viewBox: '0 0 100 100', preserveAspectRatio: 'none' }, svg('path.area', { d: `${line}V100H0z` }), svg('path', { d: line }));
  const first = new Date(start).toLocaleString('en', { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' });
  return plot(`Confidence went from ${percent(points[0][1])} to ${percent(current)}`, ['100%', '50%', '0%'], marks, [first, 'Now']);
}
