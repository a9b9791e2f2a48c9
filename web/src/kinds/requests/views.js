// The kind `requests`: the totals, and from them the requests of one route or of all.
import { pushQuery, useAddress } from '../../lib/address.js';
import { count, duration, plural } from '../../lib/format.js';
import { html, useMemo } from '../../lib/libraries.js';
import { Figures, Segments } from '../../ui/controls.js';
import { useFormLink } from '../../ui/frames.js';
import { Empty } from '../../ui/notices.js';
import { Nothing } from '../nothing.js';
import { Handler } from './handler.js';
import { RequestBrowser } from './request-browser.js';
import { groupByRoute, OTHER, routeKey, routeName } from './routes.js';
import { HostTotals, PERCENTILES, QueryTotals, RouteTotals } from './totals.js';

/** In the address, in place of a route's key. */
const ALL = 'all';

/** @param {Results} results */
export function requestsFigures({ capture: { stats, request }, report }) {
  const failures = /** @type {RouteTotal[]} */ (report.routes).reduce((sum, route) => sum + route.failures, 0);
  return [
    ['requests', count(stats.requests)],
    ['failed', count(failures), failures > 0 && 'bad'],
    request.when && ['matched', count(stats.matched)],
    ['recorded', count(stats.recorded)],
    stats.overhead_ns !== undefined && ['cost to the app', duration(stats.overhead_ns)],
  ];
}

/** The form for a capture of this route alone, if one can name it. @param {RouteTotal} row @param {RouteTotal[]} routes */
function useRouteLink({ verb, route }, routes) {
  const formLink = useFormLink();
  if (!formLink || route === null || route === OTHER) return null;
  const isShared = routes.some((other) => other.route === route && other.verb !== verb);
  return formLink('requests', { path: route, when: isShared && `verb == ${JSON.stringify(verb)}` });
}

/** For requests that were counted, of which the page has none. @param {{results: Results, counted: number, children?: Children}} props */
function NoneRecorded({ results: { capture, rest }, counted, children }) {
  if (rest === 'loading') return html`<p class="empty">Loading…</p>`;
  if (rest) return html`<section class="panel"><${Empty} title="None of these requests is among those that the page holds">${children}<//></section>`;
  const { when } = capture.request;
  return html`
    <${Nothing} capture=${capture} title="${plural(counted, 'request')} counted, and none recorded">
      The capture counts every request, but records only a limited number${when && html`, of those that meet <code>${when}</code>`}.
      ${children}
    <//>`;
}

/** @param {{results: Results, row: RouteTotal, requests: ServedRequest[]}} props */
function Route({ results, row, requests }) {
  const href = useRouteLink(row, results.report.routes);
  const offer = href && html`<a class="button" href=${href}>Capture this route</a>`;
  return html`
    <section class="panel route" aria-label="Chosen route">
      <h2 class="mono prose">${routeName(row)}</h2>
      <${Figures} items=${[
        ['count', count(row.count)],
        ['failed', count(row.failures), row.failures > 0 && 'bad'],
        row.unfinished > 0 && ['unfinished', count(row.unfinished), 'warn'],
        ...PERCENTILES.map((name) => [name, duration(row.duration_ns?.[name])]),
      ]} />
      ${requests.length > 0 ? offer : row.handler && html`<div class="row"><${Handler} handler=${row.handler} /></div>`}
    </section>
    ${requests.length > 0 ? html`<${RequestBrowser} results=${results} requests=${requests} />`
      : html`<${NoneRecorded} results=${results} counted=${row.count}>${offer && html`<br /><br />${offer}`}<//>`}`;
}

/** @param {{capture: Capture}} props */
function NoRequests({ capture }) {
  const { path } = capture.request;
  return html`
    <${Nothing} capture=${capture} title="No request was seen">
      ${path && html`Only those whose path or route fits <code>${path}</code> are counted.`}
    <//>`;
}

/** @param {{results: Results, wanted: string | undefined}} props */
function Content({ results, wanted }) {
  const { capture, report } = results;
  const requests = /** @type {ServedRequest[]} */ (results.events);
  /** @type {RouteTotal[]} */
  const routes = report.routes;
  const recorded = useMemo(() => groupByRoute(requests, routes), [requests, routes]);
  const row = routes.find((route) => routeKey(route) === wanted);
  if (row) return html`<${Route} key=${wanted} results=${results} row=${row} requests=${recorded.get(routeKey(row))} />`;
  if (wanted === ALL && requests.length > 0) return html`<${RequestBrowser} results=${results} requests=${requests} />`;
  if (wanted === ALL && routes.length > 0) return html`<${NoneRecorded} results=${results} counted=${capture.stats.requests} />`;
  return html`
    ${wanted && wanted !== ALL && html`<p class="notice warn" role="status">This capture has no route ${wanted}.</p>`}
    ${routes.length > 0 ? html`<${RouteTotals} routes=${routes} recorded=${recorded} />` : html`<${NoRequests} capture=${capture} />`}
    ${routes.length > 0 && html`<p class="dim">A request that began before the capture and outlasted it is not seen.</p>`}
    <${QueryTotals} queries=${report.sql} />
    <${HostTotals} hosts=${report.http} />`;
}

/** @param {Results} results */
export function RequestsView(results) {
  const { route } = useAddress().query;
  return html`
    ${results.report.routes.length > 0 && html`
      <div class="row">
        <${Segments} label="View" options=${[['', 'Routes'], [ALL, 'All requests']]} value=${route ?? ''}
            onChange=${(/** @type {string} */ next) => pushQuery({ route: next, request: '', q: '', failed: '' })} />
        ${!route && html`<span class="fill dim">Choose a route to see its requests, and what each of them did.</span>`}
      </div>`}
    <${Content} results=${results} wanted=${route} />`;
}
