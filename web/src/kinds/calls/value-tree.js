// Values as a tree. Clicking one of a call or a pass offers a capture of others like it.
import { LongNumber } from '../../agent/event-json.js';
import { queryOf } from '../../forms/request.js';
import { count, plural, shortType } from '../../lib/format.js';
import { html, useState } from '../../lib/libraries.js';
import { useFirst } from '../../ui/controls.js';
import { FrameName, useFormLink } from '../../ui/frames.js';
import { openMenu } from '../../ui/menu.js';
import { copy } from '../../ui/toast.js';
import { both, conditionsFor } from './conditions.js';
import { isOverloaded, parametersOf } from './probed.js';
import { hasParts, isMissing, localsOf, missingText, partsOf, preview, rootsOf, Utf8 } from './values.js';

/** @typedef {import('./values.js').Part} Part */
/** @typedef {{call: Call, capture: Capture}} Origin */
/** @typedef {(event: Event, part: Part, items: MenuItem[]) => void} OnChoose Opens a value's menu, which ends with `items`. */

const OPEN_LEVELS = 3;
const OPEN_PARTS = 12;

/** @param {Origin} origin */
const placeOf = ({ call, capture: { places = [] } }) =>
  places.find(({ method, file, line }) => method === call.method && file === call.file && line === call.line);

/** The fields that keep a capture to this call's method or line, since the others may lack its variables. @param {Origin} origin */
function narrowed(origin) {
  const { call, capture: { methods = [] } } = origin;
  if (methods.length > 1) return { methods: call.method + (isOverloaded(call, methods) ? parametersOf(call) : '') };
  const place = placeOf(origin);
  return place && { at: place.at };
}

/** Returns what opens the menu of captures for some conditions. @param {Origin} origin */
export function useConditionMenu(origin) {
  const { kind, request } = origin.capture;
  const formLink = useFormLink();
  const title = kind === 'locals' ? 'Capture passes where' : 'Capture calls where';
  return (/** @type {Event} */ event, /** @type {string[]} */ conditions, /** @type {MenuItem[]} */ more = []) => {
    const again = { ...queryOf(request), ...narrowed(origin), label: '' };
    const all = request.when && conditions.length ? [...conditions, both(request.when, conditions[0])] : conditions;
    const offers = formLink ? all.map((when) => ({ label: when, code: true, href: formLink(kind, { ...again, when }) })) : [];
    openMenu(event, offers.length ? title : 'This value', [...offers, ...more]);
  };
}

/** @param {{value: any}} props */
export function ValueLabel({ value }) {
  if (isMissing(value)) {
    return html`<span class="badge ${value.$cut === 'redacted' ? '' : 'warn'}">${missingText(value)}</span>`;
  }
  if (value instanceof Utf8) return html`<span class="value-string">${preview(value, Infinity)}</span>`;
  if (value instanceof LongNumber) return html`<span class="value-number">${value.text}</span>`;
  if (!hasParts(value)) return html`<span class="value-${value === null ? 'null' : typeof value}">${JSON.stringify(value)}</span>`;
  if ('$type' in value) return html`<span class="value-type" title=${value.$type}>${shortType(value.$type)}</span>`;
  return html`<span class="value-type">${plural(Object.keys(value).length, Array.isArray(value) ? 'item' : 'key')}</span>`;
}

/** @param {{part: Part, level: number, onChoose: OnChoose}} props */
function Node({ part, level, onChoose }) {
  const { name, value, note: { length } } = part;
  const [choice, setChoice] = useState(/** @type {boolean | null} */ (null));
  const parts = partsOf(part);
  const isOpen = choice ?? (level === 0 || (level < OPEN_LEVELS && parts.length <= OPEN_PARTS));
  const plain = value instanceof Utf8 || value instanceof LongNumber ? value.text : value;
  const copyItem = { label: 'Copy value', run: () => copy(typeof plain === 'string' ? plain : JSON.stringify(plain, null, 2)) };
  return html`
    <li>
      <div class="value-row">
        ${parts.length > 0 ? html`
          <button class="plain twisty" aria-expanded=${isOpen} onClick=${() => setChoice(!isOpen)}>${name}</button>`
          : html`<span class="leaf">${name}</span>`}
        <button class="plain value" aria-haspopup="menu"
            onClick=${(/** @type {Event} */ event) => onChoose(event, part, [copyItem])}>
          <${ValueLabel} value=${value} />
        </button>
        ${length !== undefined && html`<span class="badge warn">cut from ${count(length)}</span>`}
        ${isMissing(value) && value.$reason && html`<span class="dim">${value.$reason}</span>`}
        ${parts.length > 0 && !isOpen && html`<span class="fill dim">${preview(value, 100)}</span>`}
      </div>
      ${parts.length > 0 && isOpen && html`<${Nodes} parts=${parts} level=${level + 1} onChoose=${onChoose} />`}
    </li>`;
}

/** @param {{parts: Part[], level: number, onChoose: OnChoose}} props */
function Nodes({ parts, ...rest }) {
  const [shown, more] = useFirst(parts);
  return html`
    <ul>
      ${shown.map((part) => html`<${Node} key=${part.path} part=${part} ...${rest} />`)}
      ${more && html`<li>${more}</li>`}
    </ul>`;
}

/** @param {{parts: Part[], onChoose?: OnChoose}} props */
export function Values({ parts, onChoose = (event, _, items) => openMenu(event, 'This value', items) }) {
  return parts.length > 0 && html`<div class="values"><${Nodes} parts=${parts} level=${0} onChoose=${onChoose} /></div>`;
}

/** @param {Origin} origin */
export function ValueTree(origin) {
  const { call, capture } = origin;
  const offer = useConditionMenu(origin);
  const isPass = capture.kind === 'locals';
  const [parts, locals] = [rootsOf(call), localsOf(call, isPass)];
  const constants = locals.filter(({ name }) => placeOf(origin)?.constants?.includes(name));
  /** @type {OnChoose} */
  const onChoose = (event, part, items) => offer(event, constants.includes(part) ? [] : conditionsFor(part, call), items);
  const hasLocals = !!call.locals || !!call.line;
  return html`
    ${parts.length === 0 && html`<p class="dim">${isPass ? 'No argument has a value here.' : 'This call has no arguments and no result.'}</p>`}
    <${Values} parts=${parts} onChoose=${onChoose} />
    ${hasLocals && !(isPass && call.selected) && html`
      <section class="locals" aria-label="Locals">
        <h2>${isPass ? 'Locals, before the line runs' : 'Locals, as the call ended'}</h2>
        ${!isPass && call.line && html`<${FrameName} frame=${{ method: call.method, file: call.file, line: call.line }} short />`}
        <${Values} parts=${locals} onChoose=${onChoose} />
        <p class="hint">
          ${locals.length === 0 && 'None has a value here. '}A local is left out if it may have no value yet, or if a Release build has dropped it.
        </p>
      </section>`}
    ${!hasLocals && capture.request.locals && html`<p class="dim">The locals of this call were not seen.</p>`}`;
}
