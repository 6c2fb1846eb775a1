// Tables of figures, each with its target and whether that is met.

export function quantile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
}

export const median = (values) => quantile(values, 0.5);

/** Three significant digits, but every digit before the point. */
export function figure(value, unit = '') {
  const digits = value >= 100 ? Math.round(value).toLocaleString('en-US') : String(Number(value.toPrecision(3)));
  return `${digits} ${unit}`.trim();
}

const verdict = (met) => (met ? 'met' : 'MISSED');

/** The cells for a ratio, its target and the verdict. */
export function atMostTimes(ours, theirs, limit) {
  return [figure(ours / theirs, 'times'), `at most ${limit} times`, verdict(ours / theirs <= limit)];
}

export function timesLess(ours, theirs, factor) {
  return [figure(theirs / ours, 'times less'), factor === 1 ? 'less' : `${factor} times less`, verdict(theirs / ours >= factor)];
}

/** The cells for a target and the verdict. */
export function atMost(value, limit, unit) {
  return [`at most ${figure(limit, unit)}`, verdict(value <= limit)];
}

/** Prints a Markdown table; the first row is its head. */
export function printTable(title, rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => (row[column] ?? '').length)));
  const line = (row) => `| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`;
  console.log([title, '', line(rows[0]), line(widths.map((width) => '-'.repeat(width))), ...rows.slice(1).map(line), ''].join('\n'));
}
