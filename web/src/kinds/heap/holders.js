// What the views of the heap share.
import { duration } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { Nothing } from '../nothing.js';

/** @param {Fields} report @returns {[string, string] | false} */
export const pauseFigure = ({ pause_ns: ns, pauses }) =>
  pauses > 0 && ['app paused', pauses > 1 ? `${pauses} × up to ${duration(ns)}` : duration(ns)];

/** A report has nothing until all of the heap has been read. @param {{capture: Capture}} props */
export const NotRead = ({ capture }) => html`<${Nothing} capture=${capture} title="The heap has not been read" />`;

/** From the root on. @param {{path: string[]}} props */
export const HolderPath = ({ path }) => html`<ol class="holders mono" aria-label="Held by">${path.map((step) => html`<li>${step}</li>`)}</ol>`;
