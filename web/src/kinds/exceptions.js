// Exceptions, grouped by type and by where they are thrown and caught.
import { pushQuery, useAddress } from '../lib/address.js';
import { count, preciseClock, shortType, sourceLine, threadName } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { Meter, SearchBox, useFirst } from '../ui/controls.js';
import { FrameName, Stack } from '../ui/frames.js';
import { Nothing } from './nothing.js';

/**
 * @typedef {object} Group
 * @property {string} type
 * @property {unknown} message
 * @property {number} count
 * @property {Frame} thrown_in
 * @property {Frame} [called_from] The app's nearest frame, where the framework threw.
 * @property {Frame} [caught_in]
 * @property {boolean} [unhandled]
 * @property {Frame[]} [stack] Only its innermost frames.
 */

/** @param {Frame | undefined} frame */
const placeOf = (frame) => (frame ? `${frame.method}:${frame.line ?? ''}` : '');
/** @param {Group} group */
const keyOf = ({ type, thrown_in, called_from, caught_in, unhandled }) =>
  [type, placeOf(thrown_in), placeOf(called_from), placeOf(caught_in), unhandled].join(' ');
/** @param {unknown} message */
const textOf = (message) => (typeof message === 'string' ? message : '');
/** All that a group shows, for the filter. @param {Group} group */
const shownText = ({ type, message, thrown_in, called_from, caught_in }) =>
  [type, textOf(message), ...[thrown_in, called_from, caught_in].map((frame) => frame && `${frame.method} ${sourceLine(frame)}`)].join('\n');

/** @param {{group: Group, events: StoredEvent[]}} props */
function Example({ group, events }) {
  const event = events.find(({ type, stack = [], caught_in, unhandled }) =>
    type === group.type && placeOf(caught_in) === placeOf(group.caught_in) && unhandled === group.unhandled &&
    [group.thrown_in, group.called_from ?? group.thrown_in].every((place) =>
      stack.some((/** @type {Frame} */ frame) => placeOf(frame) === placeOf(place))));
  if (!event) return html`<${Stack} stack=${group.stack ?? []} />`;
  const causes = [];
  for (let inner = event.inner; inner?.type; inner = inner.inner)
    causes.push(html`<p class="prose">Caused by <span class="mono">${inner.type}</span>: ${textOf(inner.message)}</p>`);
  return html`
    <p class="dim">The first, at ${preciseClock(event.time)} on thread ${threadName(event.thread)}${event.trace_id && `, in trace ${event.trace_id}`}</p>
    ${causes}
    <${Stack} stack=${event.stack ?? []} />`;
}

/** @param {{group: Group, most: number, events: StoredEvent[]}} props */
function GroupPanel({ group, most, events }) {
  const isOpen = useAddress().query.group === keyOf(group);
  const site = (/** @type {string} */ label, /** @type {Frame | undefined} */ frame) =>
    frame && html`<dt>${label}</dt><dd><${FrameName} frame=${frame} /></dd>`;
  return html`
    <article class="panel">
      <header>
        <span class="tally"><${Meter} share=${group.count / most}>${count(group.count)}<//></span>
        <h2 class="fill" title=${group.type}>${shortType(group.type)} <span class="source">${group.type}</span></h2>
        <button aria-expanded=${isOpen} onClick=${() => pushQuery({ group: !isOpen && keyOf(group) })}>Stack</button>
      </header>
      <div class="inset">
        <dl class="pairs">
          <dt>Message</dt><dd class="prose">${textOf(group.message)}</dd>
          ${site('Thrown in', group.thrown_in)}
          ${site('Called from', group.called_from)}
          ${site('Caught in', group.caught_in) ?? html`
            <dt>Caught in</dt>
            ${group.unhandled ? html`<dd><strong>Unhandled, which ends the process</strong></dd>` : html`<dd class="dim">No catch was seen</dd>`}`}
        </dl>
        ${isOpen && html`<${Example} group=${group} events=${events} />`}
      </div>
    </article>`;
}

/** @param {Results} results */
export function ExceptionsView({ capture, report, events }) {
  const wanted = (useAddress().query.q ?? '').trim().toLowerCase();
  /** @type {Group[]} */
  const groups = report.groups;
  const [shown, more] = useFirst(groups.filter((group) => shownText(group).toLowerCase().includes(wanted)), 50);
  if (groups.length === 0) {
    const title = capture.request.types ? 'No exception of these types was thrown' : 'No exception was thrown';
    return html`<${Nothing} capture=${capture} title=${title} />`;
  }
  return html`
    <div class="row"><${SearchBox} label="Filter by type, message or method" /></div>
    <div class="groups">
      ${shown.map((group) => html`<${GroupPanel} group=${group} most=${groups[0].count} events=${events} />`)}
      ${shown.length === 0 && html`<p class="empty">Nothing matches the filter.</p>`}
      ${more}
    </div>`;
}
