// The live objects by type, and what holds them.
import { pushQuery, useAddress } from '../../lib/address.js';
import { bytes, count, plural, shortType } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { Meter, SearchBox, Segments, useFirst } from '../../ui/controls.js';
import { useFormLink } from '../../ui/frames.js';
import { WholeGraph } from '../profile/profile.js';
import { HolderPath, NotRead, pauseFigure } from './holders.js';

/**
 * @typedef {object} HeapType
 * @property {string} type
 * @property {number} count
 * @property {number} bytes
 * @property {number} [count_change]
 * @property {number} [bytes_change]
 * @property {{count: number, bytes: number, path: string[]}[]} [paths]
 */

/** The agent refuses these, since no name says which of them are secrets. */
const UNLISTED = /^(string|object|(char|byte)(\[,*\])+)$/;

/** @param {number} change @param {(amount: number) => string} format */
const signed = (change, format) => `${change < 0 ? '−' : '+'}${format(Math.abs(change))}`;

/** @param {Results} results */
export const heapFigures = ({ report }) => [
  report.types && ['live', bytes(report.bytes)],
  report.types && ['objects', count(report.objects)],
  report.bytes_change !== undefined && ['change', signed(report.bytes_change, bytes)],
  pauseFigure(report),
];

/** @param {{types: HeapType[], chosen?: HeapType, isCompared: boolean}} props */
function TypeTable({ types, chosen, isCompared }) {
  const [shown, more] = useFirst(types);
  const weight = (/** @type {HeapType} */ type) => Math.max(0, type.bytes_change ?? type.bytes);
  const meter = (/** @type {HeapType} */ type, /** @type {string} */ text) => html`<${Meter} share=${weight(type) / weight(types[0])}>${text}<//>`;
  return html`
    <table aria-label="Types">
      <thead>
        <tr><th>Type</th>${isCompared && html`<th class="number">Growth</th>`}<th class="number">Size</th><th class="number">Objects</th></tr>
      </thead>
      <tbody>
        ${shown.map((type) => html`
          <tr key=${type.type} class=${type === chosen ? 'chosen' : ''}>
            <td class="wide mono">
              <button class="plain" title=${type.type} aria-pressed=${type === chosen} onClick=${() => pushQuery({ type: type.type })}>${shortType(type.type)}</button>
            </td>
            ${isCompared && html`<td class="number">${meter(type, signed(type.bytes_change ?? 0, bytes))}</td>`}
            <td class="number">${isCompared ? bytes(type.bytes) : meter(type, bytes(type.bytes))}</td>
            <td class="number">${count(type.count)}${isCompared && html` <span class="dim">${signed(type.count_change ?? 0, count)}</span>`}</td>
          </tr>`)}
      </tbody>
    </table>
    ${more}`;
}

/** @param {{type: HeapType}} props */
function Holders({ type: { type, count: live, paths } }) {
  const formLink = useFormLink();
  const elsewhere = live - (paths ?? []).reduce((sum, share) => sum + share.count, 0);
  return html`
    <section class="panel pane" aria-label="Holders">
      <header>
        <h2 class="fill mono" title=${type}>${type}</h2>
        ${formLink && live > 0 && !UNLISTED.test(type) && html`<a class="button" href=${formLink('objects', { types: type })}>Show its objects</a>`}
      </header>
      <div class="scroll inset" tabindex="0">
        ${paths?.map((share) => html`<p>${bytes(share.bytes)} in ${plural(share.count, 'object')}, held by</p><${HolderPath} path=${share.path} />`)}
        ${elsewhere > 0 && html`<p class="dim">The report has no path for ${plural(elsewhere, paths?.length ? 'further object' : 'object')}.</p>`}
        ${live === 0 && html`<p class="dim">None is left.</p>`}
      </div>
    </section>`;
}

/** @param {Results} results */
export function HeapView({ capture, report }) {
  const { query } = useAddress();
  const formLink = useFormLink();
  if (!report.types) return html`<${NotRead} capture=${capture} />`;
  const search = (query.q ?? '').trim().toLowerCase();
  /** @type {HeapType[]} */
  const types = report.types.filter((/** @type {HeapType} */ { type }) => type.toLowerCase().includes(search));
  const chosen = types.find(({ type }) => type === query.type) ?? types[0];
  return html`
    <div class="row">
      <${Segments} label="View" options=${[['', 'Types'], ['paths', 'Paths']]} value=${query.view ?? ''}
          onChange=${(/** @type {string} */ view) => pushQuery({ view })} />
      <${SearchBox} label="Search types and paths" />
      ${formLink && html`<a class="button" href=${formLink('heap', { since: capture.id })}>See what grows from here</a>`}
    </div>
    ${query.view === 'paths' ? html`<${WholeGraph} tree=${report.tree} weight="bytes" format=${bytes} search=${search} />` : html`
      <div class="panes">
        <section class="panel pane" aria-label="Live types">
          <div class="scroll" tabindex="0"><${TypeTable} types=${types} chosen=${chosen} isCompared=${report.bytes_change !== undefined} /></div>
        </section>
        ${chosen && html`<${Holders} type=${chosen} />`}
      </div>`}`;
}
