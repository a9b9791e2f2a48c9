// The three kinds whose report is a tree of weighted stacks.
import { bytes, duration, shortType, threadName } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { FrameName } from '../../ui/frames.js';
import { Nothing } from '../nothing.js';
import { Profile } from './profile.js';

/** @param {Fields[]} items @param {string} weight @param {(item: any) => Children} nameOf */
const rowsOf = (items, weight, nameOf) => items.map((item) => ({ name: nameOf(item), amount: item[weight] }));

/** The lines of the app's own code that weigh most. @param {Fields} report @param {string} weight */
const linesOf = ({ lines = [] }, weight) => ({
  title: 'Lines',
  rows: lines.map((/** @type {TreeNode} */ frame) => ({ name: html`<${FrameName} frame=${frame} short />`, amount: frame[weight], frame })),
});

/** @param {Results} results */
export function CpuView({ capture, report }) {
  if (report.tree.children.length === 0) {
    return html`
      <${Nothing} capture=${capture} title="No CPU time was used">
        If the app is slow all the same, it is waiting. Ask whether it is stuck, or trace a slow method.
      <//>`;
  }
  const rankings = [{ title: 'Threads', rows: rowsOf(report.threads, 'total_ns', threadName) }];
  return html`<${Profile} tree=${report.tree} weight="total_ns" format=${duration} rankings=${rankings} />`;
}

/** @param {Results} results */
export function AllocationsView({ capture, report }) {
  if (report.tree.children.length === 0) {
    return html`
      <${Nothing} capture=${capture} title="No allocation was sampled">A sample is taken about every 100 kB.<//>`;
  }
  const types = rowsOf(report.types, 'bytes', ({ type }) => html`<span title=${type}>${shortType(type)}</span>`);
  const rankings = [linesOf(report, 'bytes'), { title: 'Types', rows: types }];
  return html`<${Profile} tree=${report.tree} weight="bytes" format=${bytes} rankings=${rankings} />`;
}

/** @param {Results} results */
export function ContentionView({ capture, report }) {
  if (report.tree.children.length === 0) {
    return html`
      <${Nothing} capture=${capture} title="No thread waited for a lock">
        For waits of other kinds, or one that never ends, ask whether the app is stuck.
      <//>`;
  }
  return html`<${Profile} tree=${report.tree} weight="total_ns" format=${duration} rankings=${[linesOf(report, 'total_ns')]} />`;
}
