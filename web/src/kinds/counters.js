// Counters over time, and their least, mean and greatest values.
import { bytes, count, NOTHING, percent } from '../lib/format.js';
import { html, useMemo } from '../lib/libraries.js';
import { Chart } from '../ui/chart.js';
import { useFirst } from '../ui/controls.js';
import { Nothing } from './nothing.js';

/** @typedef {{title: string, unit: string, series: Record<string, string>}} Plot `series` has each label's counter. */

const COLOURS = 6;
const MOST_METER_CHARTS = 12;

/** @type {Record<string, Plot>} */
export const PLOTS = {
  cpu: { title: 'CPU', unit: 'share', series: { used: 'cpu', throttled: 'throttled_share' } },
  memory: { title: 'Memory', unit: 'bytes', series: { resident: 'rss_bytes', heap: 'heap_bytes' } },
  pauses: { title: 'GC pauses', unit: 'share', series: { paused: 'gc_pause_share' } },
  exceptions: { title: 'Exceptions and lock waits', unit: '/s', series: { exceptions: 'exceptions_per_second', waits: 'contentions_per_second' } },
  pool: { title: 'Thread pool', unit: '', series: { threads: 'threadpool_threads', queued: 'threadpool_queue' } },
  allocation: { title: 'Allocation', unit: 'bytes/s', series: { allocated: 'allocated_bytes_per_second' } },
};

/** @param {number | undefined} value @param {string} unit */
export function counterValue(value, unit) {
  if (value == null) return NOTHING;
  if (unit === 'share') return percent(value, 1);
  if (/^bytes(\/s)?$/.test(unit) && value >= 0) return bytes(value) + unit.slice('bytes'.length);
  const number = Math.abs(value) < 100 ? String(Number(value.toPrecision(3))) : count(Math.round(value));
  return `${number}${/^[^/]/.test(unit) ? ' ' : ''}${unit}`;
}

/** @param {Results} results */
export function countersFigures({ report }) {
  /** @param {string} label @param {string} name @param {'mean' | 'max'} figure */
  const of = (label, name, figure) => {
    const counter = report.counters.find((/** @type {Counter} */ each) => each.name === name);
    return counter && [label, counterValue(counter[figure], counter.unit)];
  };
  return [
    of('mean CPU', 'cpu', 'mean'), of('most memory', 'memory', 'max'), of('paused by the GC', 'gc_pause_share', 'mean'),
    of('longest queue', 'threadpool_queue', 'max'),
  ];
}

/** One for each instrument, with its largest sets of tags or quantiles. @param {Counter[]} counters @returns {Plot[]} */
function meterPlots(counters) {
  /** @type {Map<string, Counter[]>} */
  const instruments = new Map();
  for (const counter of counters.filter(({ name }) => name.includes('/'))) {
    const title = counter.name.replace(/(\.p\d\d)?(\{.*)?$/s, '');
    instruments.set(title, [...instruments.get(title) ?? [], counter]);
  }
  return [...instruments].slice(0, MOST_METER_CHARTS).map(([title, all]) => {
    const names = all.toSorted((a, b) => b.max - a.max).slice(0, COLOURS).map(({ name }) => name).sort();
    return {
      title: all.length > COLOURS ? `${title}: the largest ${COLOURS} of ${all.length}` : title,
      unit: all[0].unit,
      series: Object.fromEntries(names.map((name) => [name.slice(title.length).replace(/^\./, '') || 'value', name])),
    };
  });
}

/** A stretch with no event gets a row of nulls, which breaks the lines. @param {Plot} plot @param {StoredEvent[]} events */
function columnsOf({ series }, events) {
  const rows = events.flatMap(({ time, duration_ns, values }, i) => {
    const [end, length] = [Date.parse(time) / 1000, duration_ns / 1e9];
    const followsGap = i > 0 && end - 3 * length > Date.parse(events[i - 1].time) / 1000;
    return followsGap ? [{ end: end - length, values: {} }, { end, values }] : [{ end, values }];
  });
  return [rows.map(({ end }) => end), ...Object.values(series).map((name) => rows.map(({ values }) => values[name] ?? null))];
}

/** Further props are the chart's. @param {{plot: Plot, events: StoredEvent[]}} props */
export function CounterChart({ plot, events, ...rest }) {
  const names = Object.keys(plot.series);
  const data = useMemo(() => columnsOf(plot, events), [events, names.join()]);
  return html`
    <${Chart} key=${names.join()} title=${plot.title} names=${names} data=${data}
        format=${(/** @type {number} */ value) => counterValue(value, plot.unit)} ...${rest} />`;
}

/** @param {{counters: Counter[]}} props */
function Totals({ counters }) {
  const [shown, more] = useFirst(counters);
  return html`
    <section class="panel">
      <table aria-label="Counters">
        <thead><tr><th>Counter</th>${['Least', 'Mean', 'Most', 'Last'].map((title) => html`<th class="number">${title}</th>`)}</tr></thead>
        <tbody>
          ${shown.map(({ name, unit, min, mean, max, last }) => html`
            <tr>
              <td class="wide mono" title=${name}>${name}</td>
              ${[min, mean, max, last].map((value) => html`<td class="number">${counterValue(value, unit)}</td>`)}
            </tr>`)}
        </tbody>
      </table>
      ${more}
    </section>`;
}

/** @param {Results} results */
export function CountersView({ capture, report, events }) {
  if (events.length === 0)
    return html`<${Nothing} capture=${capture} title="No counters came">The runtime sends them as each interval ends.<//>`;
  const plots = [...Object.values(PLOTS), ...meterPlots(report.counters)];
  return html`
    <div class="charts">${plots.map((plot) => html`<${CounterChart} key=${plot.title} plot=${plot} events=${events} />`)}</div>
    <${Totals} counters=${report.counters} />`;
}
