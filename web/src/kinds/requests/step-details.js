// All that is known of one step, and of an exception.
import { count, shortType } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { FrameName } from '../../ui/frames.js';
import { notesOf, pathTo } from '../calls/notes.js';
import { ValueLabel } from '../calls/value-tree.js';
import { hasParts, preview } from '../calls/values.js';

/** @param {string} label @param {Children} content */
const pair = (label, content) => content && html`<dt>${label}</dt><dd class="prose">${content}</dd>`;

/** @param {Thrown} thrown @param {(type: string) => string} nameOf */
export function exceptionText({ type = 'exception', message }, nameOf = shortType) {
  return message ? `${nameOf(type)}: ${message}` : nameOf(type);
}

/** Pairs for a `dl`, with one for each inner exception. @param {{thrown?: Thrown}} props */
export function Causes({ thrown }) {
  const pairs = [];
  for (let /** @type {Thrown | null | undefined} */ cause = thrown; cause; cause = cause.inner)
    pairs.push(pair(cause === thrown ? 'Exception' : 'Caused by', exceptionText(cause, String)));
  return pairs;
}

/** @param {{request: ServedRequest, place: number, name: string, value: any}} props */
function Parameter({ request, place, name, value }) {
  const path = pathTo(`steps[${place}].parameters`, name);
  const notes = notesOf(request);
  const length = notes.get(path)?.length;
  const hasCutPart = hasParts(value) && [...notes].some(([other, note]) =>
    note.length !== undefined && (other.startsWith(`${path}[`) || other.startsWith(`${path}.`)));
  return html`
    <li class="prose">
      ${name} = ${hasParts(value) ? preview(value, Infinity) : html`<${ValueLabel} value=${value} />`}
      ${length !== undefined && html` <span class="badge warn">cut from ${count(length)}</span>`}
      ${hasCutPart && html` <span class="badge warn">parts of it are cut</span>`}
    </li>`;
}

/** @param {{request: ServedRequest, place: number, step: RequestStep}} props */
export function StepDetails({ request, place, step }) {
  const parameters = Object.entries(step.parameters ?? {});
  /** @param {string} label @param {Frame | undefined} frame */
  const site = (label, frame) => frame && html`<dt>${label}</dt><dd><${FrameName} frame=${frame} /></dd>`;
  return html`
    <dl class="pairs">
      ${pair('Query', step.text && html`<pre>${step.text}</pre>`)}
      ${pair('Parameters', parameters.length > 0 && html`
        <ul class="values">
          ${parameters.map(([name, value]) => html`<${Parameter} request=${request} place=${place} name=${name} value=${value} />`)}
        </ul>`)}
      ${pair('URL', step.url)}
      ${pair('Category', step.category)}
      ${pair('Message', step.message)}
      <${Causes} thrown=${step.exception} />
      ${site('Thrown in', step.thrown_in)}
      ${site('Called from', step.called_from)}
      ${site('Caught in', step.caught_in)}
    </dl>`;
}
