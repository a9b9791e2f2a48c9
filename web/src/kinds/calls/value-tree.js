// A call's values as a tree. Clicking one offers a capture of calls like it.
import { LongNumber } from '../../agent/event-json.js';
import { queryOf } from '../../forms/request.js';
import { count, plural, shortType } from '../../lib/format.js';
import { html, useState } from '../../lib/libraries.js';
import { useFirst } from '../../ui/controls.js';
import { useFormLink } from '../../ui/frames.js';
import { openMenu } from '../../ui/menu.js';
import { copy } from '../../ui/toast.js';
import { both, conditionsFor } from './conditions.js';
import { isOverloaded, parametersOf } from './probed.js';
import { hasParts, isMissing, missingText, partsOf, preview, rootsOf, Utf8 } from './values.js';

/** @typedef {import('./values.js').Part} Part */
/** @typedef {{call: Call, capture: Capture}} Origin */

const OPEN_LEVELS = 3;
const OPEN_PARTS = 12;

/** Returns what opens the menu of captures for some conditions. @param {Origin} origin */
export function useConditionMenu({ call, capture: { kind, request, methods = [] } }) {
  const formLink = useFormLink();
  // Other methods of the capture may lack this call's parameters.
  const only = () => call.method + (isOverloaded(call, methods) ? parametersOf(call) : '');
  return (/** @type {Event} */ event, /** @type {string[]} */ conditions, /** @type {MenuItem[]} */ more = []) => {
    const again = { ...queryOf(request), ...(methods.length > 1 && { methods: only() }), label: '' };
    const all = request.when && conditions.length ? [...conditions, both(request.when, conditions[0])] : conditions;
    const offers = formLink ? all.map((when) => ({ label: when, code: true, href: formLink(kind, { ...again, when }) })) : [];
    openMenu(event, offers.length ? 'Capture calls where' : 'This value', [...offers, ...more]);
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

/** @param {Origin & {part: Part, level: number}} props */
function Node({ part, level, ...origin }) {
  const { name, value, note: { length } } = part;
  const [choice, setChoice] = useState(/** @type {boolean | null} */ (null));
  const offer = useConditionMenu(origin);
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
            onClick=${(/** @type {Event} */ event) => offer(event, conditionsFor(part, origin.call), [copyItem])}>
          <${ValueLabel} value=${value} />
        </button>
        ${length !== undefined && html`<span class="badge warn">cut from ${count(length)}</span>`}
        ${isMissing(value) && value.$reason && html`<span class="dim">${value.$reason}</span>`}
        ${parts.length > 0 && !isOpen && html`<span class="fill dim">${preview(value, 100)}</span>`}
      </div>
      ${parts.length > 0 && isOpen && html`<${Nodes} parts=${parts} level=${level + 1} ...${origin} />`}
    </li>`;
}

/** @param {Origin & {parts: Part[], level: number}} props */
function Nodes({ parts, ...rest }) {
  const [shown, more] = useFirst(parts);
  return html`
    <ul>
      ${shown.map((part) => html`<${Node} key=${part.path} part=${part} ...${rest} />`)}
      ${more && html`<li>${more}</li>`}
    </ul>`;
}

/** @param {Origin} origin */
export function ValueTree(origin) {
  const parts = rootsOf(origin.call);
  if (parts.length === 0) return html`<p class="dim">This call has no arguments and no result.</p>`;
  return html`<div class="values"><${Nodes} parts=${parts} level=${0} ...${origin} /></div>`;
}
