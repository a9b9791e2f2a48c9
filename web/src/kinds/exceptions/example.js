// One exception of a group, whose frames open to their values.
import { replaceQuery, useAddress } from '../../lib/address.js';
import { count, preciseClock, threadName } from '../../lib/format.js';
import { html, useState } from '../../lib/libraries.js';
import { FrameName, Stack } from '../../ui/frames.js';
import { Values } from '../calls/value-tree.js';
import { variablesOf } from '../calls/values.js';
import { findEvent } from '../event-list.js';
import { frameHasValues } from './groups.js';

/** @param {unknown} message */
export const textOf = (message) => (typeof message === 'string' ? message : '');

/** @param {{event: StackEvent, index: number}} props */
function FrameValues({ event, index }) {
  const { inputs, locals } = variablesOf(event, index);
  return html`
    <div class="frame-values">
      <${Values} parts=${inputs} />
      ${locals.length > 0 && html`<h3>Locals</h3><${Values} parts=${locals} />`}
      ${inputs.length + locals.length === 0 && html`<p class="dim">No argument or local has a value here.</p>`}
    </div>`;
}

/** The innermost frame with values starts open. @param {{event: StackEvent, frame: Frame}} props */
export function FrameRow({ event, frame }) {
  const { stack = [] } = event;
  const [choice, setChoice] = useState(/** @type {boolean | null} */ (null));
  const isOpen = frameHasValues(frame) && (choice ?? frame === stack.find(frameHasValues));
  return html`
    <div class="frame-row">
      ${frameHasValues(frame) ? html`
        <button class="plain twisty" aria-label="Values in ${frame.method}" aria-expanded=${isOpen} onClick=${() => setChoice(!isOpen)}></button>`
        : html`<span class="leaf"></span>`}
      <${FrameName} frame=${frame} />
    </div>
    ${isOpen && html`<${FrameValues} event=${event} index=${stack.indexOf(frame)} />`}`;
}

/** It wraps around, so that no button is disabled while it has the focus. @param {{events: ExceptionEvent[], at: number}} props */
function Stepper({ events, at }) {
  const step = (/** @type {number} */ by) => replaceQuery({ exception: events.at((at + by) % events.length)?.seq });
  return html`
    <div class="row">
      <span role="status">${count(at + 1)} of ${count(events.length)} with values</span>
      ${events.length > 1 && html`<button onClick=${() => step(-1)}>Previous</button><button onClick=${() => step(1)}>Next</button>`}
    </div>`;
}

/** @param {{group?: ExceptionGroup, first?: ExceptionEvent, withValues: ExceptionEvent[]}} props */
export function Example({ group, first, withValues }) {
  const chosen = findEvent(withValues, useAddress().query.exception) ?? withValues.at(0);
  const event = chosen ?? first;
  if (!event) return html`<${Stack} stack=${group?.stack ?? []} />`;
  const causes = [];
  for (let inner = event.inner; inner?.type; inner = inner.inner)
    causes.push(html`<p class="prose">Caused by <span class="mono">${inner.type}</span>: ${textOf(inner.message)}</p>`);
  const show = chosen && ((/** @type {Frame} */ frame) => html`<${FrameRow} event=${chosen} frame=${frame} />`);
  return html`
    ${chosen && html`<${Stepper} events=${withValues} at=${withValues.indexOf(chosen)} />`}
    <p class="dim">
      ${chosen ? `#${chosen.seq}` : 'The first'}, at ${preciseClock(event.time)} on thread ${threadName(event.thread)}${
        event.trace_id && `, in trace ${event.trace_id}`}
    </p>
    ${!group && html`<p class="prose"><span class="mono">${event.type}</span>: ${textOf(event.message)}</p>`}
    ${event.null && html`<p class="prose">In this one, <b class="mono">${event.null}</b> was null.</p>`}
    ${causes}
    <${Stack} stack=${event.stack ?? []} show=${show} />`;
}
