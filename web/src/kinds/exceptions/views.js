// Exceptions, grouped by type and by where they are thrown and caught.
import { queryOf } from '../../forms/request.js';
import { pushQuery, useAddress } from '../../lib/address.js';
import { count, plural, shortType, sourceLine } from '../../lib/format.js';
import { html, useMemo } from '../../lib/libraries.js';
import { Meter, SearchBox, useFirst } from '../../ui/controls.js';
import { FrameName, useFormLink } from '../../ui/frames.js';
import { Nothing } from '../nothing.js';
import { Example, textOf } from './example.js';
import { eventsByGroup, hasValues, keyOf } from './groups.js';

/** All that a group shows, for the filter. @param {ExceptionGroup} group @param {ExceptionEvent[]} [events] */
const shownText = ({ type, message, thrown_in, called_from, caught_in }, events = []) => [
  type, textOf(message), ...new Set(events.map((event) => event.null)),
  ...[thrown_in, called_from, caught_in].map((frame) => frame && `${frame.method} ${sourceLine(frame)}`),
].join('\n');

/** One line may meet different nulls, so each has its count. @param {{withValues: ExceptionEvent[]}} props */
function NullCauses({ withValues }) {
  return [...Map.groupBy(withValues, (event) => event.null)].map(([name, { length }]) => name && html`
    <p class="notice warn null-cause">
      <strong><span class="mono">${name}</span> was null</strong>
      <span>in ${count(length)} of ${plural(withValues.length, 'exception')} with values</span>
    </p>`);
}

/** Why a capture that records values shows none, or names no null. @param {ExceptionGroup} group @param {ExceptionEvent[]} withValues */
function shortfallOf(group, withValues) {
  if (withValues.length === 0) {
    return group.count === 1 ? 'No values: the first exception of a group has none, so it has to happen again.'
      : 'No values: the first exception of a group has none, and later ones only once the app’s own methods in its stack have been probed.';
  }
  return group.type === 'System.NullReferenceException' && !withValues.some((event) => event.null) &&
    'clrprobe cannot be sure what was null. The values in the stack may show it.';
}

/** @param {{group: ExceptionGroup, most: number, events: ExceptionEvent[], isWhole: boolean, wantsValues: boolean}} props */
function GroupPanel({ group, most, events, isWhole, wantsValues }) {
  const isOpen = useAddress().query.group === keyOf(group);
  const withValues = useMemo(() => events.filter(hasValues), [events]);
  const shortfall = wantsValues && (isWhole || withValues.length > 0 ? shortfallOf(group, withValues) : 'No values among the exceptions that the page has loaded.');
  const site = (/** @type {string} */ label, /** @type {Frame | undefined} */ frame) =>
    frame && html`<dt>${label}</dt><dd><${FrameName} frame=${frame} /></dd>`;
  return html`
    <article class="panel">
      <header>
        <span class="tally"><${Meter} share=${group.count / most}>${count(group.count)}<//></span>
        <h2 class="fill" title=${group.type}>${shortType(group.type)} <span class="source">${group.type}</span></h2>
        <button aria-expanded=${isOpen} onClick=${() => pushQuery({ group: !isOpen && keyOf(group), exception: '' })}>
          ${withValues.length > 0 ? 'Stack and values' : 'Stack'}
        </button>
      </header>
      <div class="inset">
        <${NullCauses} withValues=${withValues} />
        <dl class="pairs">
          <dt>Message</dt><dd class="prose">${textOf(group.message)}</dd>
          ${site('Thrown in', group.thrown_in)}
          ${site('Called from', group.called_from)}
          ${site('Caught in', group.caught_in) ?? html`
            <dt>Caught in</dt>
            ${group.unhandled ? html`<dd><strong>Unhandled, which ends the process</strong></dd>` : html`<dd class="dim">No catch was seen</dd>`}`}
        </dl>
        ${shortfall && html`<p class="dim">${shortfall}</p>`}
        ${isOpen && html`<${Example} group=${group} first=${events[0]} withValues=${withValues} />`}
      </div>
    </article>`;
}

/** @param {{withValues: ExceptionEvent[]}} props */
function Strays({ withValues }) {
  return withValues.length > 0 && html`
    <article class="panel">
      <header><h2>Exceptions that are in no group</h2></header>
      <div class="inset"><${Example} withValues=${withValues} /></div>
    </article>`;
}

/** @param {{capture: Capture}} props */
function ValuesOffer({ capture: { kind, request } }) {
  const formLink = useFormLink();
  return html`
    <span class="dim">This capture does not record the values in the frames.</span>
    ${formLink && html`<a class="button" href=${formLink(kind, { ...queryOf(request), values: true })}>Capture again with values</a>`}`;
}

/** @param {Results} results */
export function ExceptionsView({ capture, report, events, rest }) {
  const wanted = (useAddress().query.q ?? '').trim().toLowerCase();
  /** @type {ExceptionGroup[]} */
  const groups = report.groups;
  const { eventsOf, strays } = useMemo(() => eventsByGroup(groups, /** @type {ExceptionEvent[]} */ (events)), [groups, events]);
  const [shown, more] = useFirst(groups.filter((group) => !wanted || shownText(group, eventsOf.get(group)).toLowerCase().includes(wanted)), 50);
  if (groups.length === 0) {
    const title = capture.request.types ? 'No exception of these types was thrown' : 'No exception was thrown';
    return html`<${Nothing} capture=${capture} title=${title} />`;
  }
  const wantsValues = !!capture.request.values;
  return html`
    <div class="row">
      <${SearchBox} label="Filter by type, message or method" />
      ${!wantsValues && html`<${ValuesOffer} capture=${capture} />`}
    </div>
    <div class="groups">
      ${shown.map((group) => html`
        <${GroupPanel} key=${keyOf(group)} group=${group} most=${groups[0].count} events=${eventsOf.get(group)}
            isWhole=${!rest} wantsValues=${wantsValues} />`)}
      ${!wanted && html`<${Strays} withValues=${strays.filter(hasValues)} />`}
      ${shown.length === 0 && html`<p class="empty">Nothing matches the filter.</p>`}
      ${more}
    </div>`;
}
