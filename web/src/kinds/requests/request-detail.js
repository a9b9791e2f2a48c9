// One request: how it ended, what is not known about it, and its steps.
import { plural, preciseClock } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { copy } from '../../ui/toast.js';
import { timeText } from '../calls/timing.js';
import { jsonOf } from '../calls/values.js';
import { Handler } from './handler.js';
import { toneOf } from './routes.js';
import { Causes } from './step-details.js';
import { Waterfall } from './waterfall.js';

/** @param {ServedRequest} request */
export const requestLine = ({ verb, path, query }) => `${verb} ${path}${query}`;

/** @param {ServedRequest} request */
const caveatsOf = ({ unfinished, began_earlier: early, aborted, steps_cut: cut, steps_lost: lost }) => [
  unfinished && 'It was still running when the capture or the app ended.',
  early && 'It began before the capture, so its start and its steps are not known.',
  aborted && 'It was aborted: the connection or the stream ended first, so the client may not have got this answer.',
  cut && `It had ${plural(cut, 'more step')} than those shown.`,
  lost && 'Records were dropped while it ran, so steps may be missing.',
].filter(Boolean);

/** @param {{request: ServedRequest}} props */
export function RequestDetail({ request }) {
  const { status, steps, exception } = request;
  const caveats = caveatsOf(request);
  return html`
    <header>
      <${Handler} handler=${request.handler} />
      <button onClick=${() => copy(jsonOf(request))}>Copy JSON</button>
    </header>
    <div class="scroll inset" tabindex="0" key=${request.seq}>
      <h2 class="mono prose">${requestLine(request)} ${status && html`<span class="badge ${toneOf(request)}">${status}</span>`}</h2>
      <p class="facts dim">
        <span>#${request.seq} at ${preciseClock(request.time)}</span>
        <span>${request.unfinished ? 'unfinished after' : request.began_earlier ? 'took over' : 'took'} ${timeText(request)}</span>
        ${request.most_duration_ns && html`<span>clrprobe’s own delays leave that time in doubt</span>`}
        <span>${request.route === null ? 'no route' : html`route <span class="mono">${request.route}</span>`}</span>
        ${request.trace_id && html`<span>trace <span class="mono">${request.trace_id}</span></span>`}
      </p>
      ${caveats.length > 0 && html`<p class="notice warn">${caveats.join(' ')}</p>`}
      ${exception && html`<div class="notice bad"><dl class="pairs"><${Causes} thrown=${exception} /></dl></div>`}
      ${steps.length > 0 ? html`<${Waterfall} request=${request} />`
        : !request.began_earlier && html`<p class="dim">No query, outgoing call, log message or exception was seen in this request.</p>`}
    </div>`;
}
