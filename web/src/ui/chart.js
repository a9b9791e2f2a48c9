// A chart over time. Dragging zooms, and a double click goes back. The zoom is in the address, so
// all charts of a view share it. With `onChoose`, dragging chooses a stretch instead.
import { pushQuery, useAddress } from '../lib/address.js';
import { clock, NOTHING, preciseClock } from '../lib/format.js';
import { html, uPlot, useLayoutEffect, useRef } from '../lib/libraries.js';
import { useSize } from './controls.js';
import { themeColor } from './theme.js';

const HEIGHT = 240;
const CHOOSER_HEIGHT = 120;

/** @typedef {[number, number]} Range In seconds since 1970. */

/**
 * @typedef {object} Props
 * @property {string} title
 * @property {string[]} names Of the series.
 * @property {import('uplot').AlignedData} data Seconds since 1970, then each series.
 * @property {(value: number) => string} format
 * @property {boolean} [dots] In place of lines.
 * @property {(range: Range) => void} [onChoose]
 * @property {Range | null} [chosen] It is shaded.
 */

/** The address has the first and last millisecond. @param {string | undefined} text @returns {Range | null} */
export function parseRange(text = '') {
  const [from, to] = text.split('-').map((ms) => Number(ms) / 1000);
  return from < to && to < 1e10 ? [from, to] : null;
}

/** @param {Range} range */
export const rangeText = ([from, to]) => `${Math.floor(1000 * from)}-${Math.ceil(1000 * to)}`;

/** @param {import('uplot')} chart @param {Props} props */
function takeSelection(chart, { onChoose = (range) => pushQuery({ zoom: rangeText(range) }) }) {
  const { left, width } = chart.select;
  if (width === 0) return;
  const [from, to] = [left, left + width].map((x) => chart.posToVal(x, 'x'));
  chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  onChoose([from, to]);
}

/** @param {import('uplot')} chart @param {Props} props */
function shadeChosen(chart, { chosen }) {
  if (!chosen) return;
  const { left, top, width, height } = chart.bbox;
  const [from, to] = chosen.map((time) => Math.min(Math.max(chart.valToPos(time, 'x', true), left), left + width));
  chart.ctx.fillStyle = themeColor('--meter');
  chart.ctx.fillRect(from, top, to - from, height);
}

/** @param {Props} props */
const heightOf = ({ onChoose }) => (onChoose ? CHOOSER_HEIGHT : HEIGHT);

/** @param {ArrayLike<number>} times @returns {[number, number]} */
function wholeRange(times) {
  const [first, last] = [times[0], times[times.length - 1]];
  return first < last ? [first, last] : [first - 1, last + 1];
}

/**
 * @param {{current: Props}} latest @param {number} width @param {{current: string | undefined}} zoom
 * @returns {import('uplot').Options}
 */
function optionsOf(latest, width, zoom) {
  const { names, format, dots, data } = latest.current;
  const line = { stroke: themeColor('--grid'), width: 1 };
  const axis = { stroke: themeColor('--axis'), font: `11px ${themeColor('--sans')}`, grid: line, ticks: line };
  const series = names.map((label, i) => {
    const stroke = themeColor(`--series-${i + 1}`);
    return {
      label, stroke, width: 1.5, paths: dots ? () => null : undefined,
      points: { show: dots || data[0].length < 30, size: dots ? 7 : 5, fill: stroke },
      value: (/** @type {unknown} */ _, /** @type {number | null} */ value) => (value === null ? NOTHING : format(value)),
    };
  });
  return {
    width,
    height: heightOf(latest.current),
    cursor: { y: false, drag: { setScale: false, dist: 3 }, sync: { key: 'time', filters: { pub: (type) => type === 'mousemove' } } },
    hooks: { setSelect: [(chart) => takeSelection(chart, latest.current)], drawAxes: [(chart) => shadeChosen(chart, latest.current)] },
    scales: {
      x: { range: ({ data: [times] }) => parseRange(zoom.current) ?? wholeRange(times) },
      y: { range: (_, _least, most) => [0, (most || 1) * 1.1] },
    },
    series: [{ label: 'time', value: (_, time) => (time === null ? NOTHING : preciseClock(time * 1000)) }, ...series],
    axes: [
      { ...axis, size: 30, space: 90, values: (_, times, _axis, _space, step) => times.map((time) => (step < 1 ? preciseClock : clock)(time * 1000)) },
      { ...axis, size: 72, values: (_, values) => values.map(format) },
    ],
  };
}

/** @param {Props} props */
export function Chart(props) {
  const { ref, width } = useSize();
  const plot = useRef(/** @type {import('uplot') | null} */ (null));
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  const zoom = useRef(/** @type {string | undefined} */ (undefined));
  const latest = useRef(props);
  const { query } = useAddress();
  zoom.current = props.onChoose ? undefined : query.zoom;
  latest.current = props;

  // It is built once and then resized, since a new one would drop a drag that is under way.
  useLayoutEffect(() => {
    if (!ref.current || width === 0) return undefined;
    plot.current = new uPlot(optionsOf(latest, width, zoom), props.data, ref.current);
    return () => plot.current?.destroy();
  }, [width > 0]);
  useLayoutEffect(() => plot.current?.setSize({ width, height: heightOf(props) }), [width]);
  useLayoutEffect(() => plot.current?.setData(props.data), [props.data, zoom.current, String(props.chosen)]);

  // The button goes away, and would take the focus with it.
  function resetZoom() {
    pushQuery({ zoom: '' });
    panel.current?.focus();
  }

  return html`
    <section class="panel" aria-label=${props.title} tabindex="-1" ref=${panel}>
      <header>
        <h2 class="fill">${props.title}</h2>
        ${parseRange(zoom.current) ? html`<button onClick=${resetZoom}>Reset zoom</button>`
          : !props.onChoose && html`<span class="dim">Drag to zoom in</span>`}
      </header>
      <div class="chart" ref=${ref} onDblClick=${props.onChoose ? undefined : resetZoom}></div>
    </section>`;
}
