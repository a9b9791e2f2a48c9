// A chart over time. Dragging zooms, and a double click goes back.
import { clock, NOTHING, preciseClock } from '../lib/format.js';
import { html, uPlot, useLayoutEffect, useRef } from '../lib/libraries.js';
import { useSize } from './controls.js';
import { themeColor } from './theme.js';

const HEIGHT = 240;

/**
 * @typedef {object} Props
 * @property {string} title
 * @property {string[]} names Of the series.
 * @property {import('uplot').AlignedData} data Seconds since 1970, then each series.
 * @property {(value: number) => string} format
 * @property {boolean} [dots] In place of lines.
 */

/** @param {Props} props @param {number} width @returns {import('uplot').Options} */
function optionsOf({ names, format, dots, data }, width) {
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
    height: HEIGHT,
    cursor: { y: false, sync: { key: 'time' } },
    scales: {
      x: { range: ({ data: [times] }, least, most) => (times.length === 1 ? [times[0] - 1, times[0] + 1] : [least, most]) },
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
  useLayoutEffect(() => {
    if (!ref.current || width === 0) return undefined;
    plot.current = new uPlot(optionsOf(props, width), props.data, ref.current);
    return () => plot.current?.destroy();
  }, [width]);

  useLayoutEffect(() => {
    const chart = plot.current;
    if (!chart || chart.data === props.data) return;
    const [times] = chart.data;
    const isZoomed = Number(chart.scales.x.min) > times[0] || Number(chart.scales.x.max) < times[times.length - 1];
    chart.setData(props.data, !isZoomed);
    if (isZoomed) chart.redraw();
  }, [props.data]);

  return html`
    <section class="panel" aria-label=${props.title}>
      <header><h2>${props.title}</h2></header>
      <div class="chart" ref=${ref}></div>
    </section>`;
}
