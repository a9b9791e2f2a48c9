// Pauses and heap sizes over time.
import { bytes, count, duration, NOTHING, percent, preciseClock } from '../lib/format.js';
import { html, useMemo } from '../lib/libraries.js';
import { Chart } from '../ui/chart.js';
import { Meter } from '../ui/controls.js';
import { Nothing } from './nothing.js';

const GENERATIONS = ['gen0', 'gen1', 'gen2'];
const HEAPS = [...GENERATIONS, 'loh', 'poh'];
const LONGEST_SHOWN = 10;

/** @param {Fields} holder An event, or the report. */
const heapSize = ({ heap }) => HEAPS.reduce((sum, part) => sum + (heap[part] ?? 0), 0);

/** @param {Results} results */
export function gcFigures({ capture, report }) {
  const lengthNs = 1e6 * (Date.parse(capture.ended ?? '') - Date.parse(capture.started));
  return [
    ...GENERATIONS.map((name) => [name, count(report.collections[name])]),
    ['paused', `${duration(report.pause_ns)}${lengthNs > 0 ? ` (${percent(report.pause_ns, lengthNs)})` : ''}`],
    ['longest', duration(report.max_pause_ns)],
    report.heap && ['heap', bytes(heapSize(report))],
    report.committed_bytes > 0 && ['committed for the heap', bytes(report.committed_bytes)],
  ];
}

/** @param {StoredEvent[]} events */
function columnsOf(events) {
  // A background collection is stored when it ends, after those that began later.
  const ordered = events.toSorted((a, b) => (a.time < b.time ? -1 : 1));
  const times = ordered.map(({ time }) => Date.parse(time) / 1000);
  return {
    pauses: [times, ...GENERATIONS.map((_, i) => ordered.map((event) => (event.generation === i ? event.pause_ns : null)))],
    heaps: [times, ...HEAPS.map((part) => ordered.map(({ heap }) => heap[part])), ordered.map(heapSize)],
    longest: events.toSorted((a, b) => b.pause_ns - a.pause_ns).slice(0, LONGEST_SHOWN),
  };
}

/** @param {{events: StoredEvent[]}} props */
function Longest({ events }) {
  return html`
    <section class="panel">
      <header><h2>Longest pauses</h2></header>
      <table>
        <thead>
          <tr>
            <th>Time</th><th>Generation</th><th class="number wide">Pause</th><th class="number">Duration</th>
            <th class="number">Heap after</th><th>Notes</th>
          </tr>
        </thead>
        <tbody>
          ${events.map((event) => html`
            <tr>
              <td class="dim">${preciseClock(event.time)}</td>
              <td>gen${event.generation}</td>
              <td class="number wide"><${Meter} share=${event.pause_ns / events[0].pause_ns}>${duration(event.pause_ns)}<//></td>
              <td class="number">${duration(event.duration_ns)}</td>
              <td class="number">${bytes(heapSize(event))}</td>
              <td>${['background', 'induced', 'inferred'].filter((note) => event[note]).join(', ') || NOTHING}</td>
            </tr>`)}
        </tbody>
      </table>
    </section>`;
}

/** @param {Results} results */
export function GcView({ capture, events }) {
  const { pauses, heaps, longest } = useMemo(() => columnsOf(events), [events]);
  if (events.length === 0) {
    return html`
      <${Nothing} capture=${capture} title="No collection ran">The app allocated too little to need one.<//>`;
  }
  return html`
    <div class="charts">
      <${Chart} title="Pauses" names=${GENERATIONS} data=${pauses} format=${duration} dots />
      <${Chart} title="Heap after each collection" names=${[...HEAPS, 'total']} data=${heaps} format=${bytes} />
    </div>
    <${Longest} events=${longest} />`;
}
