// Recorded requests, filtered and sorted, beside the chosen one.
import { pushQuery, replaceQuery, useAddress } from '../../lib/address.js';
import { count, plural, shortType } from '../../lib/format.js';
import { html, useLayoutEffect, useMemo, useRef } from '../../lib/libraries.js';
import { SearchBox, Segments } from '../../ui/controls.js';
import { Empty } from '../../ui/notices.js';
import { decoded } from '../calls/values.js';
import { Absent, findEvent, matcherOf, useOrder } from '../event-list.js';
import { EventTable } from '../event-table.js';
import { RequestDetail, requestLine } from './request-detail.js';
import { hasFailed, toneOf } from './routes.js';

/** @param {ServedRequest} request */
function outcomeText({ status, unfinished, began_earlier: early, aborted, exception }) {
  return [unfinished && 'unfinished', early && 'began earlier', aborted && 'aborted', status, exception && shortType(exception.type ?? 'exception')].filter(Boolean).join(' ');
}

const matches = matcherOf((/** @type {ServedRequest} */ request) => [
  requestLine(request), outcomeText(request), request.handler, JSON.stringify(request.exception),
  ...decoded(request).steps.flatMap(({ text, parameters, url, level, category, message, exception }) =>
    [text, url, level, category, message, JSON.stringify(parameters), JSON.stringify(exception)]),
].join('\n'));

/** @param {ServedRequest} request */
const cellsOf = (request) => html`
  <span role="gridcell" class="mono">${requestLine(request)}</span>
  <span role="gridcell" class="mono ${toneOf(request)}">${outcomeText(request)}</span>`;

/** @param {{results: Results, requests: ServedRequest[]}} props */
export function RequestBrowser({ results, requests: all }) {
  const { query } = useAddress();
  const { compare, control, arrangement } = useOrder('slowest', 'request');
  const requests = useMemo(() => all.filter(matches(query.q)).filter((request) => !query.failed || hasFailed(request)).sort(compare),
    [all, query.q, query.failed, compare]);
  const chosen = findEvent(all, query.request);
  // Another request must not stand in for one that a link names.
  const selected = query.request && !chosen ? undefined : chosen && requests.includes(chosen) ? chosen : requests[0];
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    // The link that led here is gone, and has taken the focus with it.
    if (document.activeElement === document.body) /** @type {HTMLElement | null} */ (list.current?.firstElementChild)?.focus();
  }, []);

  return html`
    <div class="row">
      <${SearchBox} label="Filter by URL, status or step" />
      <${Segments} label="Outcome" options=${[['', 'All'], ['1', 'Failed']]} value=${query.failed ?? ''}
          onChange=${(/** @type {string} */ failed) => replaceQuery({ failed })} />
      ${control}
      <span class="dim">
        ${requests.length < all.length && `${count(requests.length)} of `}${plural(all.length, 'recorded request')}${results.rest === 'loading' && ', loading…'}
      </span>
    </div>
    ${query.request && !chosen && (findEvent(results.events, query.request)
      ? html`<p class="notice warn" role="status">Request #${query.request} belongs to another route.</p>`
      : html`<${Absent} noun="request" seq=${query.request} results=${results} />`)}
    <div class="panes requests">
      <section class="panel pane" aria-label="Recorded requests" ref=${list}>
        <${EventTable} noun="request" label="Requests" headings=${['Request', 'Status']} cellsOf=${cellsOf}
            events=${requests} selected=${selected} arrangement=${arrangement}
            onSelect=${(/** @type {ServedRequest} */ request, byKey = false) => (byKey ? replaceQuery : pushQuery)({ request: request.seq })} />
      </section>
      <section class="panel pane" aria-label="Chosen request">
        ${selected ? html`<${RequestDetail} request=${selected} />`
          : html`<${Empty} title=${requests.length ? 'No request is chosen' : 'No recorded request matches the filter'} />`}
      </section>
    </div>`;
}
