// How a stretch differs from the one before. All is for each second, as less of one may be kept.
import { counterValue } from '../../kinds/counters.js';
import { keyOf } from '../../kinds/exceptions/groups.js';
import { buildBoxes, sumByMethod } from '../../kinds/profile/tree.js';
import { shortType } from '../../lib/format.js';
import { html, useMemo } from '../../lib/libraries.js';
import { FrameName } from '../../ui/frames.js';

/** @typedef {{key: string, name: Children, value: number, unit: string}} Item */
/** @typedef {Item & {before: number}} Change */

const ROWS = 5;
const COUNTERS = {
  cpu: 'CPU', rss_bytes: 'Resident memory', allocated_bytes_per_second: 'Allocated', gc_pause_share: 'Paused by the GC', threadpool_queue: 'Queued work',
};

/** The framework's time goes to the app's method that called it. @param {Fields} report @returns {Item[]} */
function methodsOf({ tree, wall_ns }) {
  return sumByMethod(buildBoxes(tree, 'total_ns', true).root, true).map(({ frame: { method, module }, self }) => ({
    key: method, name: html`<${FrameName} frame=${{ method, module }} short />`, value: self / wall_ns, unit: 'share',
  }));
}

/** @param {Fields} report @returns {Item[]} */
function exceptionsOf({ groups, capture }) {
  return groups.map((/** @type {ExceptionGroup} */ group) => ({
    key: keyOf(group), value: (group.count * 1e9) / capture.recorded_ns, unit: '/s',
    name: html`${shortType(group.type)} <${FrameName} frame=${group.called_from ?? group.thrown_in} short />`,
  }));
}

/** @param {Fields} report @returns {Item[]} */
function countersOf({ counters }) {
  return Object.entries(COUNTERS).flatMap(([key, name]) =>
    counters.filter((/** @type {Counter} */ each) => each.name === key).map((/** @type {Counter} */ { mean, unit }) => ({ key, name, value: mean, unit })));
}

/** The largest changes first. What one side lacks is zero there. @param {Item[]} during @param {Item[]} before @returns {Change[]} */
function largestChanges(during, before) {
  const changes = new Map(before.map((item) => [item.key, { ...item, before: item.value, value: 0 }]));
  for (const item of during) changes.set(item.key, { ...item, before: changes.get(item.key)?.before ?? 0 });
  const size = (/** @type {Change} */ change) => Math.abs(change.value - change.before);
  return [...changes.values()].filter(size).sort((a, b) => size(b) - size(a)).slice(0, ROWS);
}

/** A counter that one side lacks is unknown there. @param {Item[]} during @param {Item[]} before @returns {Change[]} */
const sideBySide = (during, before) =>
  during.flatMap((item) => before.filter(({ key }) => key === item.key).map(({ value }) => ({ ...item, before: value })));

/**
 * @param {{title: string, during?: Fields, before?: Fields, itemsOf: (report: Fields) => Item[],
 *   compare?: (during: Item[], before: Item[]) => Change[]}} props
 */
function ChangeTable({ title, during, before, itemsOf, compare = largestChanges }) {
  const rows = useMemo(() => during && before && compare(itemsOf(during), itemsOf(before)), [during, before]);
  return html`
    <section class="panel">
      <table aria-label=${title}>
        <thead><tr><th>${title}</th><th class="number">Before</th><th class="number">During</th></tr></thead>
        <tbody>
          ${rows?.map((row) => html`
            <tr key=${row.key}>
              <td class="wide">${row.name}</td>
              <td class="number dim">${counterValue(row.before, row.unit)}</td>
              <td class="number ${row.value > 2 * row.before ? 'warn' : ''}">${counterValue(row.value, row.unit)}</td>
            </tr>`)}
          ${!rows?.length && html`<tr><td colspan="3" class="dim">${rows ? 'No change' : 'Loading…'}</td></tr>`}
        </tbody>
      </table>
    </section>`;
}

/** @param {{during: Stretch, before: Stretch}} props */
export function Changes({ during, before }) {
  return html`
    <div class="changes" role="group" aria-label="Changes from the stretch before">
      <${ChangeTable} title="Share of a core" during=${during.cpu} before=${before.cpu} itemsOf=${methodsOf} />
      <${ChangeTable} title="Exceptions" during=${during.exceptions} before=${before.exceptions} itemsOf=${exceptionsOf} />
      <${ChangeTable} title="On average" during=${during.counters} before=${before.counters} itemsOf=${countersOf} compare=${sideBySide} />
    </div>`;
}
