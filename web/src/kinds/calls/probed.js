// The methods that a capture's patterns selected, and their calls that have not ended.
import { count, plural, shortType } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';

const MAX_NAMED = 3;

/** With the parentheses. @param {Frame} method */
export const parametersOf = ({ signature = '' }) => (signature.includes('(') ? signature.slice(signature.indexOf('(')) : '');

/** @param {Frame} frame @param {Frame[]} all */
export const isOverloaded = (frame, all) => all.filter(({ method }) => method === frame.method).length > 1;

/** Once a capture has ended, its unfinished calls have been judged and stored. @param {Results} results @returns {number} */
export const callsInFlight = ({ capture, report }) =>
  (capture.state === 'running' ? report.methods.reduce((/** @type {number} */ sum, /** @type {Fields} */ method) => sum + (method.in_flight ?? 0), 0) : 0);

/** A pattern may select other methods than were meant. @param {{results: Results}} props */
export function Probed({ results }) {
  const methods = (results.capture.methods ?? []).filter(({ state }) => state !== 'refused');
  const names = methods.slice(0, MAX_NAMED).map((each) => each.method + shortType(parametersOf(each))).join(', ');
  const inFlight = callsInFlight(results);
  return methods.length > 0 && html`
    <p class="row dim" id="probed">
      <span class="fill" title=${names}>
        Probed${methods.length > 1 && ` ${count(methods.length)} methods`}: <span class="mono">${names}</span>${methods.length > MAX_NAMED && ', …'}
      </span>
      ${inFlight > 0 && html`<span class="badge live">${plural(inFlight, 'call')} in flight</span>`}
    </p>`;
}
