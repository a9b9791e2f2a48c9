// One field of a form, with the agent's objection to it.
import { html, useLayoutEffect, useRef } from '../lib/libraries.js';
import { sentence } from '../ui/notices.js';
import { MethodSearch } from './method-search.js';

/**
 * @typedef {object} Props
 * @property {import('./fields.js').Field} field
 * @property {string} value
 * @property {(text: string) => void} onChange
 * @property {string} [process]
 * @property {import('./refusal.js').Refusal} [problem] One that is about this field.
 */

/** The text before, at and after a place, which counts code points. @param {string} text @param {Place} at */
function splitAt(text, { item, column, length }) {
  const lines = text.split('\n').map((line) => line.trim()).filter(Boolean);
  const points = [...(item === undefined ? text : lines[item] ?? '')];
  const [start, end] = [column - 1, column - 1 + length];
  return [points.slice(0, start), points.slice(start, end), points.slice(end)].map((part) => part.join(''));
}

/** Enter starts the capture, as in the other fields; Shift+Enter adds a line. @param {any} event */
function submitOnEnter(event) {
  if (event.key !== 'Enter' || event.shiftKey) return;
  event.preventDefault();
  // A key that is still down from taking an offer must not start it.
  if (!event.repeat) event.target.form.requestSubmit();
}

/** @param {Props & {objection: Children}} props */
function Input({ field: { name, type, placeholder, hint, choices = [] }, value, onChange, process, problem, objection }) {
  const attributes = {
    id: `field-${name}`, placeholder, spellcheck: false, autocomplete: 'off', onKeyDown: submitOnEnter,
    class: ['text', 'number', 'duration'].includes(type) ? '' : 'mono', required: type === 'methods',
    'aria-invalid': !!problem, 'aria-describedby': problem || hint ? `about-${name}` : undefined,
    onInput: (/** @type {any} */ event) => onChange(event.target.value),
  };
  if (type === 'methods')
    return html`<${MethodSearch} process=${process} value=${value} onChange=${onChange} attributes=${attributes}>${objection}<//>`;
  if (type === 'lines') return html`<textarea ...${attributes} rows=${value.split('\n').length} value=${value} />${objection}`;
  if (type !== 'choice') return html`<input ...${attributes} value=${value} />${objection}`;
  return html`
    <select id=${attributes.id} onInput=${attributes.onInput}>
      ${choices.map(([choice, text]) => html`<option value=${choice} selected=${choice === value}>${text}</option>`)}
    </select>
    ${objection}`;
}

/** @param {Props} props */
export function FormField(props) {
  const { field: { name, label, type, hint }, value, onChange, problem } = props;
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const [before, culprit, after] = problem?.at ? splitAt(value, problem.at) : [];
  useLayoutEffect(() => {
    if (!problem || !box.current) return;
    box.current.closest('details')?.setAttribute('open', '');
    document.getElementById(`field-${name}`)?.focus();
    if (problem.at) box.current.querySelector('input')?.setSelectionRange(before.length, before.length + culprit.length);
    box.current.scrollIntoView({ block: 'nearest' });
  }, [problem]);

  if (type === 'switch') {
    return html`
      <label class="check">
        <input type="checkbox" checked=${!!value}
            onChange=${(/** @type {any} */ event) => onChange(event.target.checked ? 'true' : '')} />
        ${label}
      </label>`;
  }
  const objection = problem && html`
    <div id="about-${name}" class="objection" role="alert">
      ${problem.at && html`<pre>${before}<mark>${culprit || ' '}</mark>${after}</pre>`}
      <p>${sentence(problem.message)}</p>
    </div>`;
  return html`
    <div class="field ${['methods', 'lines', 'code'].includes(type) ? 'whole' : ''}" ref=${box}>
      <label for="field-${name}">${label}</label>
      <${Input} ...${props} objection=${objection} />
      ${!problem && hint && html`<p id="about-${name}" class="hint">${hint}</p>`}
    </div>`;
}
