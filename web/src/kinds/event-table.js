// The table of calls, passes or requests. Only the rows in sight exist, so its length costs nothing.
import { preciseClock } from '../lib/format.js';
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from '../lib/libraries.js';
import { Meter, useSize } from '../ui/controls.js';
import { shortTimeText } from './calls/timing.js';
import { timeOf } from './calls/values.js';

const ROW_HEIGHT = 26; // as --row in theme.css
const SPARE_ROWS = 8; // on each side; rows are also added this many at a time, so that most frames add none
const SETTLE_MS = 100;

/** @param {{event: StoredEvent, id: string, index: number, state: string, longestNs?: number, cellsOf: Function, onSelect: Function}} props */
function Row({ event, id, index, state, longestNs, cellsOf, onSelect }) {
  const cells = useMemo(() => html`
    <span role="gridcell" class="mono dim">${preciseClock(event.time)}</span>
    ${cellsOf(event)}
    ${longestNs && html`
      <span role="gridcell" class="number">
        <${Meter} share=${Number(timeOf(event)) / longestNs}>${shortTimeText(event)}<//>
      </span>`}`, [event, longestNs, cellsOf]);
  return html`
    <div role="row" id=${id} class=${state} aria-rowindex=${index + 2} aria-selected=${state === 'selected'}
        style=${{ top: `${(index + 1) * ROW_HEIGHT}px` }} onClick=${() => onSelect(event)}>${cells}</div>`;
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
 * @param {string} props.noun It starts the rows' ids.
 * @param {string} props.label
 * @param {[string, string]} props.headings Of the columns between the time and the duration.
 * @param {(event: any) => Children} props.cellsOf Their cells. A row keeps them while this is the same function.
 * @param {boolean} [props.isTimed] If not, there is no column of durations.
 * @param {StoredEvent[]} props.events
 * @param {StoredEvent} [props.selected]
 * @param {StoredEvent} [props.pinned] The one that it is compared with.
 * @param {string} props.arrangement When this changes, the selected event is brought into sight again.
 * @param {(event: StoredEvent, byKey?: boolean) => void} props.onSelect
 */
export function EventTable({ noun, label, headings, cellsOf, isTimed = true, events, selected, pinned, arrangement, onSelect }) {
  const { ref, height } = useSize();
  const longestNs = useMemo(() => (isTimed ? events.reduce((most, event) => Math.max(most, timeOf(event) ?? 0), 1) : undefined), [events]);
  const at = useMemo(() => (selected ? events.indexOf(selected) : -1), [events, selected]);
  const pageRows = Math.floor(height / ROW_HEIGHT);
  const { first, end, onScroll } = useDrawnRows(events.length, pageRows);
  const shown = events.slice(first, end);
  const firstKey = useFirstKey(first, shown.length);

  useLayoutEffect(() => {
    const pane = ref.current;
    if (!pane || at < 0 || height === 0) return;
    pane.scrollTop = Math.min(Math.max(pane.scrollTop, (at + 2) * ROW_HEIGHT - height), at * ROW_HEIGHT);
  }, [selected, arrangement, height > 0]);

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: pageRows, PageUp: -pageRows, End: Infinity, Home: -Infinity }[event.key];
    if (step === undefined || events.length === 0) return;
    event.preventDefault();
    onSelect(events[Math.max(0, Math.min(events.length - 1, at + step))], true);
  }

  return html`
    <div class="scroll calls ${isTimed ? '' : 'untimed'}" role="grid" aria-label=${label} aria-rowcount=${events.length + 1} tabindex="0" ref=${ref}
        aria-activedescendant=${selected && shown.includes(selected) ? `${noun}-${selected.seq}` : undefined}
        onKeyDown=${onKeyDown} onScroll=${onScroll}>
      <div role="rowgroup" style=${{ height: `${(events.length + 1) * ROW_HEIGHT}px` }}>
        <div role="row" class="heading" aria-rowindex="1">
          ${['Time', ...headings].map((heading) => html`<span role="columnheader">${heading}</span>`)}
          ${isTimed && html`<span role="columnheader" class="number">Duration</span>`}
        </div>
        ${shown.map((event, i) => html`
          <${Row} key=${firstKey + i} event=${event} id="${noun}-${event.seq}" index=${first + i} longestNs=${longestNs} cellsOf=${cellsOf}
              state=${event === selected ? 'selected' : event === pinned ? 'pinned' : ''} onSelect=${onSelect} />`)}
      </div>
    </div>`;
}
