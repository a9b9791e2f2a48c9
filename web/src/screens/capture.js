// A capture's page: what all kinds share, around the kind's own view.
import { call, download } from '../agent/client.js';
import { useResults } from '../agent/results.js';
import { useCanControl } from '../agent/session.js';
import { copyAsCurl } from '../forms/curl.js';
import { fieldsOf, useRequestSchema } from '../forms/fields.js';
import { queryOf } from '../forms/request.js';
import { inFormWords } from '../forms/wording.js';
import { kindOf } from '../kinds/kinds.js';
import { go } from '../lib/address.js';
import { count, duration, moment, plural, sourceLine } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { Figures, useFirst } from '../ui/controls.js';
import { ProcessContext, useFormLink } from '../ui/frames.js';
import { openMenu } from '../ui/menu.js';
import { ProblemNotice, sentence, useTitle } from '../ui/notices.js';
import { attempt } from '../ui/toast.js';
import { CaptureState, countRefused, StopButton, subjectOf } from './capture-state.js';
import { FiredBy } from './rules.js';

/** @param {{capture: Capture}} props */
function Actions({ capture }) {
  const { id, kind, request } = capture;
  const canControl = useCanControl();
  const formLink = useFormLink();
  /** @param {string} label @param {string} route @param {string} extension */
  const file = (label, route, extension) => ({
    label, run: () => attempt(() => download(`captures/${id}/${route}`, `clrprobe-${kind}-${id}.${extension}`)),
  });
  const files = [
    file('Export, which this page opens again', 'export?types=true', 'json'),
    file('Report as text', 'report?format=text', 'txt'),
    kindOf(kind).hasStacks && file('pprof', 'report?format=pprof', 'pb.gz'),
    kindOf(kind).hasStacks && file('Folded stacks', 'report?format=folded', 'folded'),
  ];
  const erase = () => confirm('Erase this capture and its results?') && attempt(async () => {
    go('#/', { replace: true });
    await call(`captures/${id}`, { method: 'DELETE' });
  });
  return html`
    <${StopButton} capture=${capture} />
    ${formLink && html`<a class="button" href=${formLink(kind, queryOf(request))}>Run again</a>`}
    <button onClick=${() => copyAsCurl(capture)}>Copy as curl</button>
    <button aria-haspopup="menu" onClick=${(/** @type {Event} */ event) => openMenu(event, 'Save as a file', files)}>
      Download
    </button>
    ${canControl && html`<button onClick=${erase}>Delete</button>`}`;
}

/** The kind's own figures, then what was lost. @param {{results: Results}} props */
function Totals({ results }) {
  const { kind, stats, methods, places, warnings } = results.capture;
  const refused = (methods ?? places) && countRefused(results.capture);
  /** @param {string} label @param {number | undefined} number @param {string} tone */
  const loss = (label, number, tone) => number !== undefined && [label, count(number), number > 0 && tone];
  return html`<${Figures} items=${[
    ...kindOf(kind).figures(results),
    loss('skipped', stats.skipped, 'warn'),
    loss('dropped', stats.dropped, 'bad'),
    stats.undecided > 0 && loss('undecided', stats.undecided, 'warn'),
    stats.incomplete > 0 && loss('incomplete stacks', stats.incomplete, 'warn'),
    loss(places ? 'places refused' : 'methods refused', refused, 'bad'),
    loss('warnings', warnings.length, 'warn'),
  ]} />`;
}

/** @type {Record<string, string>} */
const SHORTFALLS = { refused: 'was refused', partial: 'is partial', entry_only: 'is recorded on entry only' };

/** @param {{results: Results}} props */
function Caveats({ results: { capture, events, rest } }) {
  const fields = fieldsOf(useRequestSchema(capture.kind));
  const worded = (/** @type {string} */ message) => sentence(inFormWords(message, fields));
  const places = (capture.places ?? []).map((place) => ({ ...place, method: `${sourceLine(place)} in ${place.method}` }));
  const probed = [...capture.methods ?? [], ...capture.callees ?? [], ...places];
  const [caveats, more] = useFirst([
    ...capture.warnings.map(worded),
    ...(capture.state === 'running' && capture.pending || []).map((name) => `Nothing that is loaded matches ${name} so far.`),
    ...probed.filter(({ state }) => state !== 'armed').map(({ method, state, reason }) =>
      `${method} ${SHORTFALLS[state] ?? `is ${state}`}: ${reason}`),
  ], 3);
  return html`
    ${capture.error && html`<p class="notice bad"><span>${worded(capture.error)}</span></p>`}
    ${rest === 'left_out' && html`
      <p class="notice warn">The page holds only the first ${plural(events.length, 'event')}. The export has them all.</p>`}
    ${caveats.length > 0 && html`
      <div class="notice warn caveats" role="region" aria-label="Warnings" tabindex="0">
        ${caveats.map((text) => html`<p>${text}</p>`)}${more}
      </div>`}`;
}

/** @param {{results: Results, fileName?: string}} props */
export function CaptureView({ results, fileName }) {
  const { capture } = results;
  const { title, View } = kindOf(capture.kind);
  const heading = String(capture.request.label || title);
  const lengthNs = 1e6 * (Date.parse(capture.ended ?? '') - Date.parse(capture.started));
  useTitle(`${heading} ${subjectOf(capture)}`);
  return html`
    <${ProcessContext.Provider} value=${capture.process}>
      <header class="capture-head">
        <div class="row">
          <h1 class="clip" title=${heading}>${heading}</h1>
          <span class="fill mono" title=${subjectOf(capture)}>${subjectOf(capture)}</span>
          ${fileName ? html`<span class="badge clip">${fileName}</span>` : html`<${Actions} capture=${capture} />`}
        </div>
        <div class="row spread">
          <${Totals} results=${results} />
          <span class="row dim">
            <span class="clip">${capture.process.name}</span>
            <span>${moment(capture.started)}${lengthNs >= 0 && `, for ${duration(lengthNs)}`}</span>
            ${fileName && capture.state === 'running' ? html`<span class="badge">exported while it ran</span>`
              : html`<${CaptureState} capture=${capture} />`}
          </span>
        </div>
      </header>
      <${FiredBy} capture=${capture} />
      <${Caveats} results=${results} />
      <${View} ...${results} />
    <//>`;
}

/** @param {{id: string}} props */
export function LiveCapture({ id }) {
  const { results, problem } = useResults(id);
  if (problem) return html`<${ProblemNotice} problem=${problem} />`;
  return results ? html`<${CaptureView} results=${results} />` : html`<p class="empty">Loading…</p>`;
}
