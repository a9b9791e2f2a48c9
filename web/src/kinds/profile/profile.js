// A flame graph beside the tables that rank what is in it.
import { pushQuery, replaceQuery, useAddress } from '../../lib/address.js';
import { percent } from '../../lib/format.js';
import { html, useMemo, useRef, useState } from '../../lib/libraries.js';
import { Meter, QuerySwitch, SearchBox, Segments, useFirst } from '../../ui/controls.js';
import { describeFrame, FrameName, useFrameOffers } from '../../ui/frames.js';
import { FlameGraph, zoomThatShows } from './flame-graph.js';
import { buildBoxes, heaviestBox, matchedWeight, matches, sumByMethod } from './tree.js';

/** @typedef {import('./tree.js').Box} Box */
/** @typedef {(amount: number) => string} Format */
/** @typedef {{title: string, rows: {name: Children, amount: number, frame?: Frame}[]}} Ranking */
/** @typedef {{from: number, to: number}} Move At the zoom `from`, the box `to` is the current one. */

/** A zoom, as the address has it. @param {Box | null} box */
const zoomText = (box) => box?.parent && box.id.toString(36);

/** @param {{root: Box, fold: boolean, search: string, format: Format, onFind: (method: string) => void}} props */
function TopMethods({ root, fold, search, format, onFind }) {
  const by = useAddress().query.by === 'total' ? 'total' : 'self';
  // Of equals, the callee says more than its callers, so the order is reversed first.
  const sums = useMemo(() => sumByMethod(root, fold).reverse().sort((a, b) => b[by] - a[by] || b.total - a.total), [root, by]);
  const [shown, more] = useFirst(search ? sums.filter(({ frame }) => matches(search, frame)) : sums);
  const heading = (/** @type {string} */ name, /** @type {string} */ text) => html`
    <th class="number" aria-sort=${by === name ? 'descending' : undefined}>
      <button class="plain" onClick=${() => replaceQuery({ by: name === 'total' && name })}>${text}</button>
    </th>`;
  const cell = (/** @type {number} */ amount) => html`
    <td class="number" title=${percent(amount, root.total)}><${Meter} share=${amount / root.total}>${format(amount)}<//></td>`;
  return html`
    <table aria-label="Top methods">
      <thead><tr><th>Method</th>${heading('self', 'Self')}${heading('total', 'Total')}</tr></thead>
      <tbody>
        ${shown.map(({ frame, self, total }) => html`
          <tr key=${frame.method}>
            <td class="wide">
              <${FrameName} frame=${{ method: frame.method, module: frame.module }} short
                  more=${[{ label: 'Find in the graph', run: () => onFind(frame.method) }]} />
            </td>
            ${cell(self)}${cell(total)}
          </tr>`)}
      </tbody>
    </table>
    ${more}`;
}

/** @param {{ranking: Ranking, whole: number, search: string, format: Format}} props */
function RankingTable({ ranking: { title, rows }, whole, search, format }) {
  const wanted = rows.filter(({ frame }) => !search || !frame || matches(search, frame));
  const [shown, more] = useFirst(wanted.sort((a, b) => b.amount - a.amount));
  return html`
    <table aria-label=${title}>
      <thead><tr><th>Name</th><th class="number">Total</th></tr></thead>
      <tbody>
        ${shown.map(({ name, amount }) => html`
          <tr>
            <td class="wide mono">${name}</td>
            <td class="number" title=${percent(amount, whole)}><${Meter} share=${amount / whole}>${format(amount)}<//></td>
          </tr>`)}
      </tbody>
    </table>
    ${more}`;
}

/**
 * @param {{root: Box, zoomed: Box, boxes: Map<number, Box>, search: string, format: Format, moved: Move,
 *   setMoved: (move: Move) => void, withoutOffers?: boolean}} props `withoutOffers` is for frames that are no methods.
 */
function Graph({ root, zoomed, boxes, search, format, moved, setMoved, withoutOffers }) {
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  const [hovered, setHovered] = useState(/** @type {Box | null} */ (null));
  const current = (moved.from === zoomed.id && moved.to && boxes.get(moved.to)) || zoomed;
  const shown = hovered ?? current;
  const offers = useFrameOffers(current.frame).filter(() => !withoutOffers);
  const weigh = (/** @type {Box} */ box) => `${format(box.total)} (${percent(box.total, root.total)})`;

  /** @param {Box | null} box */
  function zoom(box) {
    setMoved({ from: 0, to: 0 });
    pushQuery({ zoom: zoomText(box) });
  }

  // The button goes away, and would take the focus with it.
  function resetZoom() {
    zoom(null);
    /** @type {HTMLElement | undefined} */ (panel.current?.querySelector('.flame'))?.focus();
  }

  /** @param {Box} box */
  function move(box) {
    setHovered(null);
    setMoved({ from: zoomed.id, to: box.id });
  }

  // The offers stay with the current box, so that the pointer can travel to them over others.
  return html`
    <section class="panel pane" aria-label="Flame graph" ref=${panel}>
      <header>
        <span class="fill mono" aria-live="polite" title=${describeFrame(current.frame)}>${describeFrame(current.frame)}</span>
        ${offers.map(({ label, href }) => html`<a class="button" href=${href}>${label}</a>`)}
        ${zoomed !== root ? html`<button onClick=${resetZoom}>Reset zoom</button>`
          : offers.length === 0 && html`<span class="dim">Click a frame to zoom in</span>`}
      </header>
      <${FlameGraph} zoomed=${zoomed} current=${current} move=${moved} search=${search} onZoom=${zoom} onMove=${move}
          onHover=${setHovered} describe=${(/** @type {Box} */ box) => `${box.frame.method}\n${weigh(box)}`} />
      <footer><b>${weigh(shown)}</b><span class="fill mono dim">${describeFrame(shown.frame)}</span></footer>
    </section>`;
}

/** The graph with no tables. @param {{tree: TreeNode, weight: string, format: Format, search: string}} props */
export function WholeGraph({ tree, weight, format, search }) {
  const { root, boxes } = useMemo(() => buildBoxes(tree, weight, false), [tree]);
  const [moved, setMoved] = useState({ from: 0, to: 0 });
  const zoomed = boxes.get(parseInt(useAddress().query.zoom, 36)) ?? root;
  return html`
    <div class="panes single">
      <${Graph} root=${root} zoomed=${zoomed} boxes=${boxes} search=${search} format=${format} moved=${moved} setMoved=${setMoved} withoutOffers />
    </div>`;
}

/** @param {{tree: TreeNode, weight: string, format: Format, rankings: Ranking[]}} props `rankings` are further tables. */
export function Profile({ tree, weight, format, rankings }) {
  const { query } = useAddress();
  const fold = 'fold' in query;
  const search = (query.q ?? '').trim().toLowerCase();
  const { root, boxes } = useMemo(() => buildBoxes(tree, weight, fold), [tree, fold]);
  const found = useMemo(() => search && matchedWeight(root, search), [root, search]);
  const ranking = rankings.find(({ title }) => title === query.table);
  const tables = [['', 'Methods'], ...rankings.filter(({ rows }) => rows.length > 0).map(({ title }) => [title, title])];
  const [moved, setMoved] = useState({ from: 0, to: 0 });

  /** Brings a frame into view, however deep or narrow it is. @param {string} q @param {(frame: Frame) => boolean} isWanted */
  function find(q, isWanted) {
    const box = heaviestBox(boxes, isWanted) ?? root;
    const top = zoomThatShows(box);
    setMoved({ from: top.id, to: box.id });
    pushQuery({ q, zoom: zoomText(top) });
  }

  // The graph comes before the table, whose every row takes a press of Tab. The styles put it second.
  return html`
    <div class="row">
      ${tables.length > 1 && html`
        <${Segments} label="Table" options=${tables} value=${ranking?.title ?? ''}
            onChange=${(/** @type {string} */ table) => pushQuery({ table })} />`}
      <${SearchBox} label="Search methods" />
      <${QuerySwitch} name="fold">Fold framework frames<//>
      ${found !== '' && html`<span role="status">${format(found)} (${percent(found, root.total)}) in matching frames</span>`}
      ${!!found && html`<button onClick=${() => find(query.q, (frame) => matches(search, frame))}>Find in the graph</button>`}
    </div>
    <div class="panes profile">
      <${Graph} root=${root} zoomed=${boxes.get(parseInt(query.zoom, 36)) ?? root} boxes=${boxes} search=${search}
          format=${format} moved=${moved} setMoved=${setMoved} />
      <section class="panel pane" aria-label="Ranking">
        <div class="scroll" tabindex="0">
          ${ranking ? html`<${RankingTable} ranking=${ranking} whole=${root.total} search=${search} format=${format} />`
            : html`<${TopMethods} root=${root} fold=${fold} search=${search} format=${format}
                onFind=${(/** @type {string} */ method) => find(method, (frame) => frame.method === method)} />`}
        </div>
      </section>
    </div>`;
}
