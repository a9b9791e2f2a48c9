// The two kinds whose events are calls.
import { pushQuery, useAddress } from '../../lib/address.js';
import { count, duration, plural, shortType } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { Segments, useFirst } from '../../ui/controls.js';
import { FrameName } from '../../ui/frames.js';
import { Nothing } from '../nothing.js';
import { CallBrowser } from './call-browser.js';
import { CallTree } from './call-tree.js';
import { countOfCalls, isPartial, missesCalls } from './coverage.js';
import { callsInFlight, isOverloaded, parametersOf, Probed } from './probed.js';

const PERCENTILES = ['p50', 'p95', 'p99', 'max'];

/** Tells a method that was never called from one that never matched, or hangs. @param {{results: Results}} props */
function NoCalls({ results }) {
  const { capture } = results;
  const inFlight = callsInFlight(results);
  const { stats: { calls, matched, skipped, dropped, undecided }, request, methods = [] } = capture;
  const armed = methods.filter(({ state }) => state !== 'refused');
  const called = `Called ${missesCalls(capture) ? 'at least ' : ''}${plural(calls, 'time')}`;
  const [title, advice] = inFlight > 0 ? [
    `${called}, with ${count(inFlight)} in flight`,
    html`A call is recorded when it ends. Stop the capture to see the values of those that are still running${
      request.when && html`, if they meet <code>${request.when}</code> by then`}.`,
  ] : !calls && missesCalls(capture) ? [
    'No call seen',
    'There may have been some that no probe sees. The warnings say what holds them.',
  ] : !calls ? [
    'Never called',
    `${armed.length === 1 ? `${armed[0].method} was` : `${plural(armed.length, 'method')} were`} probed, and no call came. ` +
    'Send the app a request that gets there.',
  ] : !matched && request.when ? [
    `${called}, but never matched`,
    html`No call met <code>${request.when}</code>. ${undecided > 0 && `It could not be judged for ${count(undecided)}. `}
      ${'Run again without it to see the values that do come.'}`,
  ] : [
    `${called}, but none recorded`,
    `${count(skipped)} were skipped and ${count(dropped)} dropped. A call is recorded when it ends.`,
  ];
  return html`<${Nothing} capture=${capture} title=${title}>${advice}<//>`;
}

/** The report lists the methods in the capture's order. @param {{capture: Capture, report: Fields}} props */
function MethodTable({ capture, report }) {
  /** @type {any[]} */
  const listed = report.methods;
  const methods = listed.map((method, i) => ({ ...method, partial: isPartial(capture.methods?.[i]) }));
  const [shown, more] = useFirst(methods.toSorted((a, b) => b.stats.calls - a.stats.calls));
  const numbers = (/** @type {string[]} */ texts, tag = 'td') => texts.map((text) => html`<${tag} class="number">${text}<//>`);
  return html`
    <section class="panel">
      <table aria-label="Methods">
        <thead><tr><th>Method</th>${numbers(['Calls', 'Matched', 'Recorded', 'Threw', 'In flight', ...PERCENTILES], 'th')}</tr></thead>
        <tbody>
          ${shown.map(({ method, signature, stats, failures, in_flight, duration_ns, partial }) => html`
            <tr>
              <td class="wide">
                <${FrameName} frame=${{ method, signature }} />
                ${isOverloaded({ method }, listed) && html`<p class="mono dim signature">${shortType(parametersOf({ method, signature }))}</p>`}
              </td>
              ${numbers([stats.calls, stats.matched].map((number) => countOfCalls(number, partial)))}
              ${numbers([stats.recorded, failures, in_flight].map(count))}
              ${numbers(PERCENTILES.map((name) => duration(duration_ns?.[name])))}
            </tr>`)}
        </tbody>
      </table>
      ${more}
    </section>`;
}

/** @param {{results: Results, order: string, summary: string, children: Children}} props `children` are the summary. */
function Calls({ results, order, summary, children }) {
  const showsSummary = 'summary' in useAddress().query;
  const tabs = html`
    <${Segments} label="View" options=${[['', 'Calls'], ['1', summary]]} value=${showsSummary ? '1' : ''}
        onChange=${(/** @type {string} */ value) => pushQuery({ summary: value })} />`;
  return html`
    <${Probed} results=${results} />
    ${!showsSummary && results.events.length > 0 ? html`<${CallBrowser} results=${results} order=${order}>${tabs}<//>`
      : html`<div class="row">${tabs}</div>${showsSummary ? children : html`<${NoCalls} results=${results} />`}`}`;
}

/** @param {Results} results */
export function ArgumentsView(results) {
  return html`<${Calls} results=${results} order="oldest" summary="By method"><${MethodTable} capture=${results.capture} report=${results.report} /><//>`;
}

/** @param {Results} results */
export function TraceView(results) {
  const roots = results.report.tree.children;
  return html`
    <${Calls} results=${results} order="slowest" summary="Merged">
      ${roots.length > 0 ? html`<section class="panel"><${CallTree} roots=${roots} /></section>`
        : html`<${NoCalls} results=${results} />`}
      <${MethodTable} capture=${results.capture} report=${results.report} />
    <//>`;
}
