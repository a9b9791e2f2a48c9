// Two calls or passes side by side, value by value.
import { pushQuery, useAddress } from '../../lib/address.js';
import { count, duration, NOTHING, plural, shortMethod, sourceLine } from '../../lib/format.js';
import { html, useMemo } from '../../lib/libraries.js';
import { QuerySwitch, useFirst } from '../../ui/controls.js';
import { CallTree } from './call-tree.js';
import { localsOf, partsOf, preview, rootsOf, timeOf } from './values.js';

/** Every value that has no parts, and every object's type, as text by path. @param {Call} call */
function flatten(call) {
  const texts = new Map([['(method)', shortMethod(call.method)]]);
  /** @param {import('./values.js').Part} part @param {string} name */
  function add(part, name) {
    const parts = partsOf(part);
    const { length } = part.note;
    const cut = length === undefined ? '' : ` ‹cut from ${count(length)}›`;
    if (part.value?.$type) texts.set(name, String(part.value.$type));
    else if (parts.length === 0 || cut) texts.set(name, (parts.length ? '' : preview(part.value, Infinity)) + cut);
    for (const inner of parts) add(inner, `${name}${inner.name.startsWith('[') ? '' : '.'}${inner.name}`);
  }
  for (const root of rootsOf(call)) add(root, root.name);
  if (call.line) texts.set('(line)', sourceLine(call));
  for (const local of localsOf(call, false)) add(local, `local ${local.name}`);
  return texts;
}

/** Paths that only the right has go after the one that they follow there. @param {Call} left @param {Call} right */
function rowsOf(left, right) {
  const [a, b] = [flatten(left), flatten(right)];
  const after = new Map([...a.keys()].map((path) => [path, [path]]));
  /** @type {string[] | undefined} */
  let run;
  for (const path of b.keys()) {
    if (after.has(path)) run = after.get(path);
    else run?.push(path);
  }
  return [...after.values()].flat().map((path) => ({ path, texts: [a.get(path), b.get(path)], differs: a.get(path) !== b.get(path) }));
}

/** @param {{left: Call, right: Call, noun: string}} props */
export function Comparison({ left, right, noun }) {
  const rows = useMemo(() => rowsOf(left, right), [left, right]);
  const differences = rows.filter(({ differs }) => differs);
  const [shown, more] = useFirst('differences' in useAddress().query ? differences : rows, 500);
  return html`
    <header>
      <h2 class="fill">${left === right ? `Choose another ${noun} to compare` : plural(differences.length, 'difference')}</h2>
      <${QuerySwitch} name="differences">Only those<//>
      <button onClick=${() => pushQuery({ with: '', differences: '' })}>Close</button>
    </header>
    <div class="scroll" tabindex="0">
      <table class="comparison" aria-label="Comparison">
        <thead>
          <tr>
            <th>Path</th>
            ${[left, right].map((call) => html`<th>#${call.seq}${noun === 'call' && `, ${duration(timeOf(call))}`}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${shown.map(({ path, texts, differs }) => html`
            <tr class=${differs && 'differs'}>
              <th scope="row">${path}</th>${texts.map((text) => html`<td>${text ?? NOTHING}</td>`)}
            </tr>`)}
        </tbody>
      </table>
      ${more}
      ${[...new Set([left, right])].map((call) => call.tree && html`
        <section class="inset" key=${call.seq} aria-label="Tree of #${call.seq}">
          <h2>Tree of #${call.seq}</h2>
          <${CallTree} roots=${[call.tree]} />
        </section>`)}
    </div>`;
}
