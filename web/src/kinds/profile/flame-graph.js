// Draws boxes with d3-flame-graph, from the root down. The library gets only what can be seen at
// this zoom, which is what keeps a large tree quick.
import { shortMethod } from '../../lib/format.js';
import { isFramework, isNative } from '../../lib/framework.js';
import { d3, flamegraph, html, useLayoutEffect } from '../../lib/libraries.js';
import { useSize } from '../../ui/controls.js';
import { matches } from './tree.js';

/** @typedef {import('./tree.js').Box} Box */

const ROW_HEIGHT = 20;
const MIN_WIDTH = 2;
const MIN_LABEL_WIDTH = 35; // the library hides a narrower label, but lays out its box
const MAX_DRAWN = 1500;
const ALWAYS_DRAWN_SHARE = 1 / 4;
const SHADES = 5;

/** The weight that a box must exceed to be drawn. @param {Box} top @param {number} width */
function visibleWeight(top, width) {
  const least = (top.total * MIN_WIDTH) / width;
  const wide = [top];
  for (const box of wide) wide.push(...box.children.filter(({ total }) => total > least));
  if (wide.length <= MAX_DRAWN) return least;
  return Math.min(wide.sort((a, b) => b.total - a.total)[MAX_DRAWN].total, top.total * ALWAYS_DRAWN_SHARE);
}

/** The widest zoom at which a box is sure to be drawn, with room for its name. @param {Box} box */
export function zoomThatShows(box) {
  let top = box;
  while (top.parent && box.total > top.parent.total * ALWAYS_DRAWN_SHARE) top = top.parent;
  return top;
}

/** The zoomed box and what it calls, under its callers. @param {Box} zoomed @param {number} width */
function visibleTree(zoomed, width) {
  const least = visibleWeight(zoomed, width);
  /** @param {Box} box @param {number} value @param {object[]} children */
  const node = (box, value, children) => ({ name: shortMethod(box.frame.method) || ' ', value, children, box });
  /** @param {Box} box @returns {object} */
  const below = (box) => node(box, box.total, box.children.filter(({ total }) => total > least).map(below));
  let tree = below(zoomed);
  for (let box = zoomed.parent; box; box = box.parent) tree = node(box, zoomed.total, [tree]);
  return tree;
}

/** The app's code is warm, and the rest is quiet. @param {Frame} frame */
function colorOf(frame) {
  if (isFramework(frame)) return isNative(frame) ? 'var(--flame-native)' : 'var(--flame-framework)';
  const sum = [...frame.method].reduce((hash, character) => (hash * 31 + character.charCodeAt(0)) % 9973, 0);
  return `var(--flame-${sum % SHADES})`;
}

/** @param {Box} box @param {string} key */
function neighbour(box, key) {
  const siblings = box.parent?.children ?? [];
  const at = siblings.indexOf(box);
  return { ArrowUp: box.parent, ArrowDown: box.children[0], ArrowLeft: siblings[at - 1], ArrowRight: siblings[at + 1] }[key];
}

/**
 * @param {object} props
 * @param {Box} props.zoomed
 * @param {Box} props.current The one that arrow keys move.
 * @param {unknown} props.move Each new value brings the current box into view, even if it is the same box.
 * @param {string} props.search
 * @param {(box: Box) => string} props.describe
 * @param {(box: Box | null) => void} props.onZoom Null is the root.
 * @param {(box: Box) => void} props.onMove
 * @param {(box: Box | null) => void} props.onHover
 */
export function FlameGraph({ zoomed, current, move, search, describe, onZoom, onMove, onHover }) {
  const { ref, width } = useSize();
  const frames = () => d3.select(ref.current).selectAll('g.frame');

  useLayoutEffect(() => {
    const pane = ref.current;
    if (!pane || width === 0) return;
    const { scrollTop } = pane;
    pane.replaceChildren();
    const chart = flamegraph().width(width).cellHeight(ROW_HEIGHT).inverted(true).transitionDuration(0)
      .label((/** @type {any} */ { data }) => describe(data.box))
      .color((/** @type {any} */ { data }) => colorOf(data.box.frame))
      .onHover((/** @type {any} */ { data }) => onHover(data.box));
    d3.select(pane).datum(visibleTree(zoomed, width)).call(chart);
    frames().on('click', (/** @type {Event} */ _, /** @type {any} */ { data }) => onZoom(data.box));
    // The library sets widths and labels a frame later, by which a live graph would flicker.
    frames().select('rect').interrupt().attr('width', (/** @type {any} */ { x0, x1 }) => (x1 - x0) * width);
    frames().select('div').interrupt().text((/** @type {any} */ { data }) => data.name);
    frames().select('foreignObject').filter((/** @type {any} */ { x0, x1 }) => (x1 - x0) * width < MIN_LABEL_WIDTH).remove();
    pane.scrollTop = scrollTop;
  }, [zoomed, width]);

  useLayoutEffect(() => {
    const callers = new Set();
    for (let box = zoomed.parent; box; box = box.parent) callers.add(box);
    frames()
      .classed('framework', (/** @type {any} */ { data }) => isFramework(data.box.frame))
      .classed('caller', (/** @type {any} */ { data }) => callers.has(data.box))
      .classed('match', (/** @type {any} */ { data }) => matches(search, data.box.frame))
      .classed('current', (/** @type {any} */ { data }) => data.box === current);
  }, [zoomed, width, search, current]);

  /** @param {string} selector */
  const reveal = (selector) => void ref.current?.querySelector(`${selector} rect`)?.scrollIntoView({ block: 'nearest' });
  useLayoutEffect(() => reveal('.current'), [current.id, move, width > 0]);
  useLayoutEffect(() => reveal(matches(search, current.frame) ? '.current' : '.match'), [search, width > 0]);

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const next = neighbour(current, event.key);
    if (event.key === 'Enter') onZoom(current);
    else if (event.key === 'Escape') onZoom(null);
    else if (!event.key.startsWith('Arrow') || event.altKey) return;
    else if (next) (current === zoomed && next.parent !== zoomed ? onZoom : onMove)(next);
    event.preventDefault();
  }

  return html`
    <div class="flame ${search ? 'searching' : ''}" ref=${ref} tabindex="0" role="application"
        aria-label="Flame graph. Arrow keys move, Enter zooms in and Escape zooms out."
        onKeyDown=${onKeyDown} onMouseLeave=${() => onHover(null)}></div>`;
}
