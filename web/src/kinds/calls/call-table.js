// The tables of calls, and of the passes of lines.
import { shortMethod, sourceLine } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { EventTable } from '../event-table.js';
import { decoded, outcomeOf, preview } from './values.js';

/** @param {Fields} [values] By name. */
const listed = (values = {}) => preview(values, 160, true).slice(1, -1);

/** @param {Call} call @param {Children} [lead] */
function cellsOf(call, lead) {
  const outcome = outcomeOf(call);
  const shown = decoded(call);
  return html`
    <span role="gridcell" class="mono">${lead}${listed(shown.arguments ?? shown.selected)}</span>
    <span role="gridcell" class="mono ${outcome.tone}">${outcome.text}</span>`;
}

/** @param {Call} call */
const cellsWithMethod = (call) => cellsOf(call, html`<b>${shortMethod(call.method)} </b>`);

/** @param {Call} pass @param {Children} [lead] */
function cellsOfPass(pass, lead) {
  const shown = decoded(pass);
  return html`
    <span role="gridcell" class="mono">${lead}${listed(shown.locals ?? shown.selected)}</span>
    <span role="gridcell" class="mono">${listed(shown.arguments)}</span>`;
}

/** @param {Call} pass */
const cellsWithLine = (pass) => cellsOfPass(pass, html`<b>${sourceLine(pass)} </b>`);

/** @param {{calls: Call[], capture: Capture}} props The rest are those of `EventTable`. */
export function PassTable({ calls, capture: { places = [], request }, ...rest }) {
  const isOneLine = new Set(places.map(({ file, line }) => `${file}:${line}`)).size === 1;
  return html`
    <${EventTable} noun="pass" label="Passes" headings=${request.select ? ['Selected', ''] : ['Locals', 'Arguments']} isTimed=${false}
        events=${calls} cellsOf=${isOneLine ? cellsOfPass : cellsWithLine} ...${rest} />`;
}

/** @param {{calls: Call[], capture: Capture}} props The rest are those of `EventTable`. */
export function CallTable({ calls, capture, ...rest }) {
  return html`
    <${EventTable} noun="call" label="Calls" headings=${['Arguments', 'Outcome']} events=${calls}
        cellsOf=${capture.methods?.length === 1 ? cellsOf : cellsWithMethod} ...${rest} />`;
}
