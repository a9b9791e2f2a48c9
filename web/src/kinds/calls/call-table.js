// The table of calls. Only the rows in sight exist, so its length costs nothing.
import { preciseClock, shortMethod } from '../../lib/format.js';
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from '../../lib/libraries.js';
import { Meter, useSize } from '../../ui/controls.js';
import { shortTimeText } from './timing.js';
import { decoded, outcomeOf, preview, timeOf } from './values.js';

const ROW_HEIGHT = 26; // as --row in theme.css
const SPARE_ROWS = 8; // on each side; rows are also added this many at a time, so that most frames add none
const SETTLE_MS = 100;

/** @param {{call: Call, index: number, state: string, longestNs: number, withMethod: boolean, onSelect: Function}} props */
function Row({ call, index, state, longestNs, withMethod, onSelect }) {
  const cells = useMemo(() => {
    const outcome = outcomeOf(call);
    const shown = decoded(call);
    const values = preview(shown.arguments ?? shown.selected ?? {}, 160, true).slice(1, -1);
    return html`
      <span role="gridcell" class="mono dim">${preciseClock(call.time)}</span>
      <span role="gridcell" class="mono">${withMethod && html`<b>${shortMethod(call.method)} </b>`}${values}</span>
      <span role="gridcell" class="mono ${outcome.tone}">${outcome.text}</span>
      <span role="gridcell" class="number">
        <${Meter} share=${Number(timeOf(call)) / longestNs}>${shortTimeText(call)}<//>
      </span>`;
  }, [call, longestNs, withMethod]);
  return html`
    <div role="row" id="call-${call.seq}" class=${state} aria-rowindex=${index + 2} aria-selected=${state === 'selected'}
        style=${{ top: `${(index + 1) * ROW_HEIGHT}px` }} onClick=${() => onSelect(call)}>${cells}</div>`;
}

/**
 * Which rows to draw, and the scroll handler that tells. While the bar is dragged, every frame
 * replaces all rows, so spare ones would double its work for nothing.
 * @param {number} rowCount @param {number} pageRows
 */
function useDrawnRows(rowCount, pageRows) {
  const [top, setTop] = useState({ row: 0, jumped: false });
  useEffect(() => {
    const timer = top.jumped ? setTimeout(() => moveTo(top.row, false), SETTLE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [top]);

  /** @param {number} exact @param {boolean} jumped */
  function moveTo(exact, jumped) {
    const row = jumped ? exact : exact - (exact % SPARE_ROWS);
    if (row !== top.row || jumped !== top.jumped) setTop({ row, jumped });
  }

  /** @param {any} event */
  function onScroll(event) {
    const row = Math.floor(event.target.scrollTop / ROW_HEIGHT);
    moveTo(row, Math.abs(row - top.row) > pageRows + SPARE_ROWS);
  }

  const first = Math.max(0, Math.min(top.row, rowCount - pageRows) - (top.jumped ? 0 : SPARE_ROWS));
  return { first, end: first + pageRows + (top.jumped ? 1 : 3 * SPARE_ROWS), onScroll };
}

/**
 * The key of the first row drawn. Rows keep their elements while they scroll, and after a jump the
 * new rows take over those of the old, which is much quicker than making them.
 * @param {number} first @param {number} count
 */
function useFirstKey(first, count) {
  const last = useRef({ first, key: 0 }).current;
  if (Math.abs(first - last.first) < count) last.key += first - last.first;
  last.first = first;
  return last.key;
}

/**
 * @param {object} props
 * @param {Call[]} props.calls
 * @param {Call} [props.selected]
 * @param {Call} [props.pinned] The one that it is compared with.
 * @param {boolean} props.withMethod
 * @param {string} props.arrangement When this changes, the selected call is brought into sight again.
 * @param {(call: Call, byKey?: boolean) => void} props.onSelect
 */
export function CallTable({ calls, selected, pinned, withMethod, arrangement, onSelect }) {
  const { ref, height } = useSize();
  const longestNs = useMemo(() => calls.reduce((most, call) => Math.max(most, timeOf(call) ?? 0), 1), [calls]);
  const at = useMemo(() => (selected ? calls.indexOf(selected) : -1), [calls, selected]);
  const pageRows = Math.floor(height / ROW_HEIGHT);
  const { first, end, onScroll } = useDrawnRows(calls.length, pageRows);
  const shown = calls.slice(first, end);
  const firstKey = useFirstKey(first, shown.length);

  useLayoutEffect(() => {
    const pane = ref.current;
    if (!pane || at < 0 || height === 0) return;
    pane.scrollTop = Math.min(Math.max(pane.scrollTop, (at + 2) * ROW_HEIGHT - height), at * ROW_HEIGHT);
  }, [selected, arrangement, height > 0]);

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: pageRows, PageUp: -pageRows, End: Infinity, Home: -Infinity }[event.key];
    if (step === undefined || calls.length === 0) return;
    event.preventDefault();
    onSelect(calls[Math.max(0, Math.min(calls.length - 1, at + step))], true);
  }

  return html`
    <div class="scroll calls" role="grid" aria-label="Calls" aria-rowcount=${calls.length + 1} tabindex="0" ref=${ref}
        aria-activedescendant=${selected && shown.includes(selected) ? `call-${selected.seq}` : undefined}
        onKeyDown=${onKeyDown} onScroll=${onScroll}>
      <div role="rowgroup" style=${{ height: `${(calls.length + 1) * ROW_HEIGHT}px` }}>
        <div role="row" class="heading" aria-rowindex="1">
          <span role="columnheader">Time</span><span role="columnheader">Arguments</span>
          <span role="columnheader">Outcome</span><span role="columnheader" class="number">Duration</span>
        </div>
        ${shown.map((call, i) => html`
          <${Row} key=${firstKey + i} call=${call} index=${first + i} longestNs=${longestNs} withMethod=${withMethod}
              state=${call === selected ? 'selected' : call === pinned ? 'pinned' : ''} onSelect=${onSelect} />`)}
      </div>
    </div>`;
}
