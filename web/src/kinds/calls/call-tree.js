// A traced call's callees, with a bar for the time of each.
import { count, duration, percent } from '../../lib/format.js';
import { html, useState } from '../../lib/libraries.js';
import { FrameName } from '../../ui/frames.js';

const OPEN_SHARE = 0.02;
const MAX_INDENT = 16;

/**
 * A bar starts where its elder sibling's ends. Calls are merged, so that is no timeline.
 * @param {{node: TreeNode, level: number, startNs: number, wholeNs: number, openShare: number}} props
 */
function Rows({ node, level, startNs, wholeNs, openShare }) {
  const [choice, setChoice] = useState(/** @type {boolean | null} */ (null));
  const isOpen = choice ?? node.total_ns >= openShare * wholeNs;
  const children = node.children ?? [];
  const width = Math.min(1, node.total_ns / wholeNs);
  const left = Math.min(startNs / wholeNs, 1 - width);
  // Callees that run at once add up to more than their caller, so their bars are made to overlap.
  const overlaps = children.reduce((sum, child) => sum + child.total_ns, 0) > node.total_ns;
  let nextNs = startNs;
  return html`
    <tr>
      <td class="wide">
        <span class="branch" style=${{ '--level': Math.min(level, MAX_INDENT) }}>
          ${children.length === 0 ? html`<span class="leaf"></span>` : html`
            <button class="plain twisty" aria-label="Callees of ${node.method}" aria-expanded=${isOpen}
                onClick=${() => setChoice(!isOpen)}></button>`}
          <${FrameName} frame=${node} short />
          ${node.running > 0 && html`<span class="badge warn">${count(node.running)} not seen to end</span>`}
          ${node.incomplete && html`
            <span class="badge warn" title="Some of its calls, or their ends, were not seen, so it may have taken longer">incomplete</span>`}
        </span>
      </td>
      <td class="number">${count(node.calls)}</td>
      <td class="number">${duration(node.total_ns)}</td>
      <td class="number dim">${duration(node.self_ns)}</td>
      <td class="time-bar" title=${percent(node.total_ns, wholeNs)}>
        <span style=${{ marginLeft: `${100 * left}%`, width: `${100 * width}%`, '--share': percent(node.self_ns, node.total_ns) }}></span>
      </td>
    </tr>
    ${isOpen && children.map((child) => {
      const childNs = overlaps ? Math.max(startNs, Math.min(nextNs, startNs + node.total_ns - child.total_ns)) : nextNs;
      nextNs += child.total_ns;
      return html`
        <${Rows} node=${child} level=${level + 1} startNs=${childNs} wholeNs=${wholeNs} openShare=${openShare} />`;
    })}`;
}

/** @param {{roots: TreeNode[]}} props */
export function CallTree({ roots }) {
  const wholeNs = Math.max(1, ...roots.map((root) => root.total_ns));
  const [openShare, setOpenShare] = useState(OPEN_SHARE);
  return html`
    <table class="call-tree" aria-label="Call tree">
      <thead>
        <tr>
          <th>
            Method${' '}
            <button class="link" onClick=${() => setOpenShare(openShare ? 0 : OPEN_SHARE)}>
              ${openShare ? 'Expand all' : 'Fold quick calls'}
            </button>
          </th>
          <th class="number">Calls</th><th class="number">Total</th><th class="number">Self</th>
          <th class="time-bar" title="The solid part of a bar is the method’s own time">Share</th>
        </tr>
      </thead>
      <tbody key=${openShare}>
        ${roots.map((root) => html`<${Rows} node=${root} level=${0} startNs=${0} wholeNs=${wholeNs} openShare=${openShare} />`)}
      </tbody>
    </table>`;
}
