// A request's steps in the order of their starts, each with a bar on the request's own timeline.
import { count, duration, plural } from '../../lib/format.js';
import { html, useMemo, useState } from '../../lib/libraries.js';
import { useFirst } from '../../ui/controls.js';
import { decoded, preview, timeOf } from '../calls/values.js';
import { foldSteps } from './folding.js';
import { toneOf } from './routes.js';
import { exceptionText, StepDetails } from './step-details.js';

/** @typedef {{request: ServedRequest, steps: RequestStep[], wholeNs: number}} Timeline */

/** @type {Record<string, string>} */
const LABELS = { sql: 'SQL', http: 'HTTP', log: 'log', exception: 'throw' };
/** @type {Record<string, string>} */
const LEVEL_TONES = { Warning: 'warn', Error: 'bad', Critical: 'bad', Fatal: 'bad' };

/** @param {RequestStep} step */
const isInstant = ({ type }) => type === 'log' || type === 'exception';
/** @param {RequestStep} step */
const lengthOf = (step) => timeOf(step) ?? 0;

/** @param {RequestStep} step @returns {Children} */
function summaryOf(step) {
  if (step.type === 'exception') return html`<span class="bad">${exceptionText(step.exception ?? {})}</span>`;
  if (step.type === 'log') return html`<span class=${LEVEL_TONES[step.level ?? ''] ?? 'dim'}>${step.level}</span> ${step.message}`;
  if (step.type === 'http') return `${step.verb} ${step.url}`;
  const values = Object.entries(step.parameters ?? {}).map(([name, value]) => `${name} = ${preview(value, 40)}`);
  return html`${step.text}${values.length > 0 && html` <span class="dim">-- ${values.join(', ')}</span>`}`;
}

/**
 * @param {object} props
 * @param {RequestStep[]} props.bars The first gives the row its type and its start.
 * @param {number} props.wholeNs
 * @param {boolean} props.isOpen
 * @param {() => void} props.onToggle
 * @param {boolean} [props.isFolded] It is one of a run.
 * @param {Children} props.badges
 * @param {Children} props.children
 */
function Row({ bars, wholeNs, isOpen, onToggle, isFolded, badges, children }) {
  const [first] = bars;
  /** @param {number} ns */
  const share = (ns) => `${(100 * ns) / wholeNs}%`;
  return html`
    <tr class="step ${isFolded ? 'folded' : ''}">
      <td class="wide">
        <div class="step-name">
          <button class="plain twisty" aria-expanded=${isOpen} onClick=${onToggle}>
            <span class="step-type">${LABELS[first.type] ?? first.type}</span>${' '}
            <span class="mono excerpt">${children}</span>
          </button>
          ${badges}
        </div>
      </td>
      <td class="number dim">+${duration(first.start_ns)}</td>
      <td class="number">
        ${!isInstant(first) && `${first.unfinished ? '≥ ' : ''}${duration(bars.reduce((sum, step) => sum + lengthOf(step), 0))}`}
      </td>
      <td class="timeline">
        <div>
          ${bars.map((step) => html`
            <span class="${step.type} ${toneOf(step)}" style=${{ left: share(step.start_ns), width: share(lengthOf(step)) }}></span>`)}
        </div>
      </td>
    </tr>`;
}

/** @param {Timeline & {place: number, isFolded?: boolean}} props */
function Step({ request, steps, wholeNs, place, isFolded }) {
  const step = steps[place];
  const [isOpen, setOpen] = useState(!!step.exception && step.type !== 'log');
  const badges = html`
    ${step.status && html`<span class="badge ${toneOf(step)}">${step.status}</span>`}
    ${step.exception && step.type !== 'exception' && html`<span class="badge bad">${step.type === 'log' ? 'exception' : 'failed'}</span>`}
    ${step.unfinished && html`<span class="badge warn" title="It had not ended when its request did">unfinished</span>`}`;
  return html`
    <${Row} bars=${[step]} wholeNs=${wholeNs} isOpen=${isOpen} onToggle=${() => setOpen(!isOpen)} isFolded=${isFolded} badges=${badges}>
      ${summaryOf(step)}
    <//>
    ${isOpen && html`<tr class="step-details"><td colspan="4"><${StepDetails} request=${request} place=${place} step=${step} /></td></tr>`}`;
}

/** @param {Timeline & {run: import('./folding.js').Run}} props */
function Repeats({ run: { places, queries, shape }, ...timeline }) {
  const [isOpen, setOpen] = useState(false);
  const [shown, more] = useFirst(places);
  const logs = places.length - queries.length;
  return html`
    <${Row} bars=${queries} wholeNs=${timeline.wholeNs} isOpen=${isOpen} onToggle=${() => setOpen(!isOpen)}
        badges=${logs > 0 && html`<span class="badge">and ${plural(logs, 'log')}</span>`}>
      <b>${count(queries.length)} ×</b> ${shape}
    <//>
    ${isOpen && shown.map((place) => html`<${Step} place=${place} isFolded ...${timeline} />`)}
    ${isOpen && more && html`<tr><td colspan="4">${more}</td></tr>`}`;
}

/** @param {{request: ServedRequest}} props */
export function Waterfall({ request }) {
  const { steps } = decoded(request);
  const [runs, more] = useFirst(useMemo(() => foldSteps(steps), [steps]));
  const wholeNs = steps.reduce((most, step) => Math.max(most, step.start_ns + lengthOf(step)), timeOf(request) || 1);
  const timeline = { request, steps, wholeNs };
  return html`
    <table class="waterfall" aria-label="Steps">
      <thead>
        <tr>
          <th>Step</th><th class="number">Start</th><th class="number">Time</th>
          <th class="timeline number">0 to ${duration(wholeNs)}</th>
        </tr>
      </thead>
      <tbody>
        ${runs.map((run) => (run.queries.length > 1 ? html`<${Repeats} run=${run} ...${timeline} />`
          : html`<${Step} place=${run.places[0]} ...${timeline} />`))}
      </tbody>
    </table>
    ${more}`;
}
