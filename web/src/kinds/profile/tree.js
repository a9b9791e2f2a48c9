// A report's tree, as the flame graph and the table of methods need it.
import { isFramework } from '../../lib/framework.js';

/**
 * @typedef {object} Box All calls of one method on one path, whatever their lines.
 * @property {number} id A digest of the path, so it holds while a live tree grows. The root's is 0.
 * @property {TreeNode} frame That of the heaviest line.
 * @property {number} total
 * @property {Box | null} parent
 * @property {Box[]} children Heaviest first.
 */

/** Two FNV-like hashes, since 50,000 paths would collide in one. @param {number} seed @param {string} text */
function digest(seed, text) {
  let a = (seed / 2 ** 20) ^ 0x811c9dc5;
  let b = seed ^ 0x9e3779b9;
  for (let i = 0; i < text.length; i++) {
    a = Math.imul(a ^ text.charCodeAt(i), 0x01000193);
    b = Math.imul(b ^ text.charCodeAt(i), 0x5bd1e995) ^ (b >>> 15);
  }
  return (a >>> 0) * 2 ** 20 + (b >>> 12);
}

/**
 * With `fold`, a run of framework frames becomes its first. Those that threads start with become
 * one box, since its first, in libc, would say nothing.
 * @param {TreeNode} tree @param {string} weight @param {boolean} fold
 * @returns {{root: Box, boxes: Map<number, Box>}}
 */
export function buildBoxes(tree, weight, fold) {
  /** @type {Box} */
  const root = { id: 0, frame: tree, total: tree[weight], parent: null, children: [] };
  const boxes = new Map([[root.id, root]]);

  /** @param {TreeNode} node @param {Box} parent */
  function add(node, parent) {
    const id = digest(parent.id, node.method);
    let box = boxes.get(id);
    if (!box) {
      box = { id, frame: node, total: 0, parent, children: [] };
      boxes.set(id, box);
      parent.children.push(box);
    }
    if (node[weight] > box.frame[weight]) box.frame = node;
    box.total += node[weight];
    return box;
  }

  /** @param {TreeNode} node @param {Box} box @param {boolean} inFramework */
  function addChildren(node, box, inFramework) {
    for (const child of node.children ?? []) {
      const folds = fold && isFramework(child);
      const shown = folds && box === root ? { method: '[framework]', [weight]: child[weight] } : child;
      addChildren(child, folds && inFramework ? box : add(shown, box), folds);
    }
  }

  addChildren(tree, root, false);
  for (const { children } of boxes.values()) if (children.length > 1) children.sort((a, b) => b.total - a.total);
  return { root, boxes };
}

/**
 * Each method's own weight, and its weight with all that it calls; recursion counts once. With
 * `fold`, the framework's weight goes to the app's method that called it.
 * @param {Box} root @param {boolean} fold
 */
export function sumByMethod(root, fold) {
  /** @type {Map<string, {frame: Frame, self: number, total: number, open: number}>} */
  const sums = new Map();

  /** @param {Box} box */
  function visit({ frame, total, children }) {
    let sum = sums.get(frame.method);
    if (!sum) sums.set(frame.method, (sum = { frame, self: 0, total: 0, open: 0 }));
    if (sum.open++ === 0) sum.total += total;
    sum.self += total;
    for (const child of children) {
      const own = fold && isFramework(child.frame) ? child.children : [child];
      for (const callee of own) {
        sum.self -= callee.total;
        visit(callee);
      }
    }
    sum.open--;
  }

  root.children.forEach(visit);
  return [...sums.values()];
}

/** @param {string} search In lower case. @param {Frame} frame */
export const matches = (search, frame) => search !== '' && frame.method.toLowerCase().includes(search);

/** The weight of the stacks that hold a match. @param {Box} box @param {string} search @returns {number} */
export function matchedWeight(box, search) {
  if (box.parent && matches(search, box.frame)) return box.total;
  return box.children.reduce((sum, child) => sum + matchedWeight(child, search), 0);
}

/** The heaviest box of a frame that `isWanted`. @param {Map<number, Box>} boxes @param {(frame: Frame) => boolean} isWanted */
export function heaviestBox(boxes, isWanted) {
  let heaviest;
  for (const box of boxes.values())
    if (box.parent && isWanted(box.frame) && box.total > (heaviest?.total ?? -1)) heaviest = box;
  return heaviest;
}
