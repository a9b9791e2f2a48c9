// The table of calls.
import { shortMethod } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { EventTable } from '../event-table.js';
import { decoded, outcomeOf, preview } from './values.js';

/** @param {Call} call @param {Children} [lead] */
function cellsOf(call, lead) {
  const outcome = outcomeOf(call);
  const shown = decoded(call);
  return html`
    <span role="gridcell" class="mono">${lead}${preview(shown.arguments ?? shown.selected ?? {}, 160, true).slice(1, -1)}</span>
    <span role="gridcell" class="mono ${outcome.tone}">${outcome.text}</span>`;
}

/** @param {Call} call */
const cellsWithMethod = (call) => cellsOf(call, html`<b>${shortMethod(call.method)} </b>`);

/** @param {{calls: Call[], withMethod: boolean}} props The rest are those of `EventTable`. */
export function CallTable({ calls, withMethod, ...rest }) {
  return html`
    <${EventTable} noun="call" label="Calls" headings=${['Arguments', 'Outcome']} events=${calls}
        cellsOf=${withMethod ? cellsWithMethod : cellsOf} ...${rest} />`;
}
