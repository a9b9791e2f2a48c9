// The report's three tables: routes, queries and outgoing calls, each by total time.
import { linkWith } from '../../lib/address.js';
import { count, duration, NOTHING } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { Meter, useFirst } from '../../ui/controls.js';
import { FrameName } from '../../ui/frames.js';
import { OTHER, routeKey, routeName } from './routes.js';

export const PERCENTILES = ['p50', 'p95', 'p99', 'max'];

const FIRST_ROWS = 15;
/** From this many runs in one request, a query is probably in a loop. */
const MANY_RUNS = 5;

/**
 * @template {RequestTotal} T
 * @typedef {object} Table
 * @property {string} title
 * @property {T[]} rows
 * @property {(row: T) => string} keyOf Rows change places while the capture runs, and keep the focus by this.
 * @property {(row: T) => Children} nameOf
 * @property {[string, (row: T) => Children][]} columns Those after the ones that all tables have.
 */

/** @template {RequestTotal} T @param {Table<T>} table */
function TotalsTable({ title, rows, keyOf, nameOf, columns }) {
  const [shown, more] = useFirst(rows, FIRST_ROWS);
  const headings = ['Total', 'Count', 'Failed', ...columns.map(([heading]) => heading)];
  return rows.length > 0 && html`
    <section class="panel">
      <table class="totals" aria-label=${title}>
        <thead><tr><th>${title}</th>${headings.map((heading) => html`<th class="number">${heading}</th>`)}</tr></thead>
        <tbody>
          ${shown.map((row) => html`
            <tr key=${keyOf(row)}>
              <td class="wide">
                <div class="total-name">
                  ${nameOf(row)}
                  ${row.unfinished > 0 && html`
                    <span class="badge warn" title="The total has their time so far">${count(row.unfinished)} unfinished</span>`}
                  ${row.began_earlier && html`
                    <span class="badge warn" title="The total has their time since the capture began">${count(row.began_earlier)} began earlier</span>`}
                </div>
              </td>
              <td class="number"><${Meter} share=${row.total_ns / rows[0].total_ns}>${duration(row.total_ns)}<//></td>
              <td class="number">${count(row.count)}</td>
              <td class="number ${row.failures > 0 ? 'bad' : 'dim'}">${count(row.failures)}</td>
              ${columns.map(([, cellOf]) => html`<td class="number">${cellOf(row)}</td>`)}
            </tr>`)}
        </tbody>
      </table>
      ${more}
    </section>`;
}

/** @param {string} what */
const others = (what) => html`<span class="dim">all the ${what} that the report had no room for</span>`;

/** @param {{routes: RouteTotal[], recorded: Map<string, ServedRequest[]>}} props */
export function RouteTotals({ routes, recorded }) {
  /** @param {RouteTotal} row */
  const nameOf = (row) => html`
    <a class="mono" href=${linkWith({ route: routeKey(row) })}>${routeName(row)}</a>
    ${row.route === OTHER ? others('routes')
      : row.handler ? html`<${FrameName} frame=${{ method: row.handler }} short />` : html`<span class="dim">no known handler</span>`}`;
  return TotalsTable({
    title: 'Routes', rows: routes, keyOf: routeKey, nameOf,
    columns: [
      ...PERCENTILES.map((name) => /** @type {[string, (row: RouteTotal) => string]} */ (
        [name, (row) => duration(row.duration_ns?.[name])])),
      ['Recorded', (row) => count(recorded.get(routeKey(row))?.length)],
    ],
  });
}

/** @param {{queries: QueryTotal[]}} props */
export function QueryTotals({ queries }) {
  /** @param {QueryTotal} row */
  const nameOf = ({ text, most_per_request: most }) => html`
    <span class="mono excerpt" title=${text}>${text}</span>
    ${text === OTHER ? others('queries') : most >= MANY_RUNS && html`<span class="badge warn">${count(most)} × in one request</span>`}`;
  // No request ran a query that has 0, and the others are not one query.
  /** @param {QueryTotal} row */
  const mostOf = ({ text, most_per_request: most }) => (most > 0 && text !== OTHER ? count(most) : NOTHING);
  return TotalsTable({ title: 'SQL', rows: queries, keyOf: ({ text }) => text, nameOf, columns: [['Most in a request', mostOf]] });
}

/** @param {{hosts: HostTotal[]}} props */
export function HostTotals({ hosts }) {
  /** @param {HostTotal} row */
  const keyOf = ({ verb, host }) => (host === OTHER ? OTHER : `${verb} ${host}`);
  /** @param {HostTotal} row */
  const nameOf = (row) => html`<span class="mono">${keyOf(row)}</span>${row.host === OTHER && others('hosts')}`;
  return TotalsTable({ title: 'Outgoing HTTP', rows: hosts, keyOf, nameOf, columns: [] });
}
