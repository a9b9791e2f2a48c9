// The calls of a capture, or the passes of its lines, filtered and sorted, beside the chosen one.
import { pushQuery, replaceQuery, useAddress } from '../../lib/address.js';
import { count, duration, plural, preciseClock, shortType, threadName } from '../../lib/format.js';
import { html, useMemo } from '../../lib/libraries.js';
import { SearchBox, Segments } from '../../ui/controls.js';
import { FrameName, Stack } from '../../ui/frames.js';
import { Empty } from '../../ui/notices.js';
import { copy } from '../../ui/toast.js';
import { Absent, findEvent, matcherOf, useOrder } from '../event-list.js';
import { CallTable, PassTable } from './call-table.js';
import { CallTree } from './call-tree.js';
import { Comparison } from './comparison.js';
import { atLeastAsSlow } from './conditions.js';
import { useConditionMenu, ValueTree } from './value-tree.js';
import { timeText } from './timing.js';
import { decoded, jsonOf, timeOf } from './values.js';

const matches = matcherOf((/** @type {Call} */ call) => {
  const shown = decoded(call);
  const parts = [call.method, shown.this, shown.arguments, shown.locals, shown.selected, shown.out, shown.return, call.exception];
  return `${JSON.stringify(parts.filter((part) => part !== undefined))} ${call.unfinished ? 'unfinished' : ''}`;
});

/** It also names the chosen one in the address. @param {Capture} capture */
const nounOf = ({ kind }) => (kind === 'locals' ? 'pass' : 'call');

/** @param {{call: Call, capture: Capture}} props */
function Detail({ call, capture }) {
  const offer = useConditionMenu({ call, capture });
  const noun = nounOf(capture);
  const { method, signature, file, line } = call;
  const ns = timeOf(call);
  const copyCall = () => copy(jsonOf(call));
  const slower = ns === undefined ? [] : [atLeastAsSlow(call.least_duration_ns ?? ns)];
  const copyTime = { label: 'Copy value', run: () => copy(duration(ns)) };
  return html`
    <header>
      <span class="fill"><${FrameName} frame=${{ method, signature, ...(noun === 'pass' && { file, line }) }} short /></span>
      <button onClick=${() => pushQuery({ with: call.seq, [noun]: call.seq })}>Compare</button>
      <button onClick=${copyCall}>Copy JSON</button>
    </header>
    <div class="scroll inset" tabindex="0">
      <p class="mono dim signature" title=${call.signature}>${shortType(call.signature)}</p>
      <p class="facts dim">
        <span>#${call.seq} at ${preciseClock(call.time)}</span>
        ${ns !== undefined && html`
          <button class="plain value" aria-haspopup="menu" onClick=${(/** @type {Event} */ event) => offer(event, slower, [copyTime])}>
            ${call.unfinished ? 'unfinished after' : 'took'} ${timeText(call)}
          </button>`}
        ${call.most_duration_ns && html`<span>clrprobe’s own delays leave that time in doubt</span>`}
        ${call.end_unseen && html`<span>its task could not be followed, so its end was not seen</span>`}
        <span>thread ${threadName(call.thread)}</span>
        ${call.trace_id && html`<span>trace <span class="mono">${call.trace_id}</span></span>`}
      </p>
      ${call.tree && html`<${CallTree} roots=${[call.tree]} />`}
      <${ValueTree} call=${call} capture=${capture} />
      ${call.stack && html`<h2>Callers</h2><${Stack} stack=${call.stack} />`}
    </div>`;
}

/** @param {{results: Results, order: string, children: Children}} props `children` start the tool bar. */
export function CallBrowser({ results, order: usual, children }) {
  const { capture, events, rest } = results;
  const { query } = useAddress();
  const all = /** @type {Call[]} */ (events);
  const noun = nounOf(capture);
  const hasOutcome = noun === 'call';
  const { compare, control, arrangement } = useOrder(usual, noun, hasOutcome);
  const calls = useMemo(() => all.filter((call) => !('failed' in query) || call.exception).filter(matches(query.q)).sort(compare),
    [all, query.q, query.failed, compare]);
  const [chosen, pinned] = [findEvent(all, query[noun]), findEvent(all, query.with)];
  const absent = [...new Set([!chosen && query[noun], !pinned && query.with])].filter(Boolean);
  // Another call must not stand in for one that a link names.
  const selected = query[noun] && !chosen ? undefined : chosen && calls.includes(chosen) ? chosen : calls[0];

  return html`
    <div class="row">
      ${children}
      <${SearchBox} label="Filter by any value" />
      ${hasOutcome && html`
        <${Segments} label="Outcome" options=${[['', 'All'], ['1', 'Threw']]} value=${query.failed ?? ''}
            onChange=${(/** @type {string} */ failed) => replaceQuery({ failed })} />`}
      ${control}
      <span class="dim" id="call-count">
        ${calls.length < all.length && `${count(calls.length)} of `}${plural(all.length, noun)}${rest === 'loading' && ', loading…'}
      </span>
    </div>
    ${absent.map((seq) => html`<${Absent} noun=${noun} seq=${seq} results=${results} />`)}
    <div class="panes ${pinned || capture.kind === 'trace' ? 'wide-detail' : ''}">
      <section class="panel pane" aria-label=${hasOutcome ? 'Recorded calls' : 'Recorded passes'}>
        <${hasOutcome ? CallTable : PassTable} calls=${calls} selected=${selected} pinned=${pinned} capture=${capture}
            arrangement=${arrangement}
            onSelect=${(/** @type {Call} */ call, byKey = false) => (byKey ? replaceQuery : pushQuery)({ [noun]: call.seq })} />
      </section>
      <section class="panel pane" aria-label="Chosen ${noun}">
        ${!selected ? html`<${Empty} title=${calls.length ? `No ${noun} is chosen` : `No ${noun} matches the filter`} />`
          : pinned ? html`<${Comparison} left=${pinned} right=${selected} noun=${noun} />`
          : html`<${Detail} call=${selected} capture=${capture} />`}
      </section>
    </div>`;
}
