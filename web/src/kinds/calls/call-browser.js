// The calls of a capture, filtered and sorted, beside the chosen one.
import { pushQuery, replaceQuery, useAddress } from '../../lib/address.js';
import { count, duration, plural, preciseClock, shortType, threadName } from '../../lib/format.js';
import { html, useMemo } from '../../lib/libraries.js';
import { SearchBox, Segments } from '../../ui/controls.js';
import { FrameName, Stack } from '../../ui/frames.js';
import { Empty } from '../../ui/notices.js';
import { copy } from '../../ui/toast.js';
import { CallTable } from './call-table.js';
import { CallTree } from './call-tree.js';
import { Comparison } from './comparison.js';
import { useConditionMenu, ValueTree } from './value-tree.js';
import { timeText } from './timing.js';
import { decoded, timeOf } from './values.js';

/** @type {Record<string, (a: Call, b: Call) => number>} */
const ORDERS = {
  oldest: (a, b) => a.seq - b.seq,
  newest: (a, b) => b.seq - a.seq,
  slowest: (a, b) => (timeOf(b) ?? 0) - (timeOf(a) ?? 0),
};

/** @type {WeakMap<Call, string>} */
const searchTexts = new WeakMap();

/** Times are left out, since their digits would match any number. @param {Call} call */
function searchText(call) {
  let text = searchTexts.get(call);
  if (text === undefined) {
    const shown = decoded(call);
    const parts = [call.method, shown.this, shown.arguments, shown.selected, shown.out, shown.return, call.exception, call.trace_id];
    text = `${JSON.stringify(parts.filter((part) => part !== undefined))} ${call.unfinished ? 'unfinished' : ''}`.toLowerCase();
    searchTexts.set(call, text);
  }
  return text;
}

/** @param {Call[]} calls @param {string} search @param {boolean} onlyFailed */
function filter(calls, search, onlyFailed) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return calls.filter((call) => (!onlyFailed || call.exception) && words.every((word) => searchText(call).includes(word)));
}

/** @param {{call: Call, capture: Capture}} props */
function Detail({ call, capture }) {
  const offer = useConditionMenu({ call, capture });
  const ns = timeOf(call);
  const copyCall = () => copy(JSON.stringify(call, null, 2));
  const slower = `$duration >= ${duration(ns).replace(' ', '').replace('µ', 'u')}`;
  const copyTime = { label: 'Copy value', run: () => copy(duration(ns)) };
  return html`
    <header>
      <span class="fill"><${FrameName} frame=${{ method: call.method, signature: call.signature }} short /></span>
      <button onClick=${() => pushQuery({ with: call.seq, call: call.seq })}>Compare</button>
      <button onClick=${copyCall}>Copy JSON</button>
    </header>
    <div class="scroll inset" tabindex="0">
      <p class="mono dim signature" title=${call.signature}>${shortType(call.signature)}</p>
      <p class="facts dim">
        <span>#${call.seq} at ${preciseClock(call.time)}</span>
        ${ns !== undefined && html`
          <button class="plain value" aria-haspopup="menu" onClick=${(/** @type {Event} */ event) => offer(event, [slower], [copyTime])}>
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
export function CallBrowser({ results: { capture, events, rest }, order: usual, children }) {
  const { query } = useAddress();
  const all = /** @type {Call[]} */ (events);
  const order = Object.hasOwn(ORDERS, query.order) ? query.order : usual;
  const calls = useMemo(() => filter(all, query.q ?? '', 'failed' in query).sort(ORDERS[order]),
    [all, query.q, query.failed, order]);
  const find = (/** @type {string} */ seq) => (seq ? all.find((call) => call.seq === Number(seq)) : undefined);
  const selected = find(query.call) ?? calls[0];
  const pinned = find(query.with);
  return html`
    <div class="row">
      ${children}
      <${SearchBox} label="Filter by any value" />
      <${Segments} label="Outcome" options=${[['', 'All'], ['1', 'Threw']]} value=${query.failed ?? ''}
          onChange=${(/** @type {string} */ failed) => replaceQuery({ failed })} />
      <${Segments} label="Order" options=${[['oldest', 'Oldest'], ['newest', 'Newest'], ['slowest', 'Slowest']]}
          value=${order} onChange=${(/** @type {string} */ chosen) => replaceQuery({ order: chosen })} />
      <span class="dim" id="call-count">
        ${calls.length < all.length && `${count(calls.length)} of `}${plural(all.length, 'call')}${rest === 'loading' && ', loading…'}
      </span>
    </div>
    <div class="panes ${pinned || capture.kind === 'trace' ? 'wide-detail' : ''}">
      <section class="panel pane" aria-label="Recorded calls">
        <${CallTable} calls=${calls} selected=${selected} pinned=${pinned} withMethod=${capture.methods?.length !== 1}
            onSelect=${(/** @type {Call} */ call, byKey = false) => (byKey ? replaceQuery : pushQuery)({ call: call.seq })} />
      </section>
      <section class="panel pane" aria-label="Chosen call">
        ${!selected ? html`<${Empty} title="No call matches the filter" />`
          : pinned ? html`<${Comparison} left=${pinned} right=${selected} />`
          : html`<${Detail} call=${selected} capture=${capture} />`}
      </section>
    </div>`;
}
