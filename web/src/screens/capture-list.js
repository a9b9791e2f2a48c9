// The running captures, and the history.
import { usePoll } from '../agent/polling.js';
import { kindOf } from '../kinds/kinds.js';
import { link, useAddress } from '../lib/address.js';
import { count, moment, plural } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { Empty, ProblemNotice } from '../ui/notices.js';
import { CaptureState, countRefused, StopButton, subjectOf } from './capture-state.js';

/** @param {Capture} capture */
function Losses(capture) {
  const { stats, warnings } = capture;
  const refused = countRefused(capture);
  return [
    stats.dropped > 0 && `${count(stats.dropped)} dropped`,
    stats.skipped > 0 && `${count(stats.skipped)} skipped`,
    refused > 0 && `${count(refused)} refused`,
    warnings.length > 0 && plural(warnings.length, 'warning'),
  ].filter(Boolean).join(', ');
}

/** @param {Capture} capture */
function Row(capture) {
  const { id, kind, request, process, stats } = capture;
  return html`
    <tr key=${id}>
      <td class="dim">${moment(capture.started)}</td>
      <td class="wide" title=${subjectOf(capture)}>
        <a href=${link(`captures/${id}`)}>${request.label || kindOf(kind).title}</a>
        ${capture.rule && html`${' '}<span class="badge">rule ${capture.rule}</span>`}
        ${' '}<span class="mono subject">${subjectOf(capture)}</span>
      </td>
      <td><span class="clip">${process.name}</span></td>
      <td class="number">${count(stats.recorded ?? stats.samples)}</td>
      <td class="warn">${Losses(capture)}</td>
      <td><span class="row"><${CaptureState} capture=${capture} /><${StopButton} capture=${capture} /></span></td>
    </tr>`;
}

/** @param {{captures: Capture[]}} props */
function Table({ captures }) {
  return html`
    <table class="captures">
      <thead>
        <tr>
          <th>Started</th><th>Capture</th><th>Process</th><th class="number">Recorded</th><th>Notes</th><th>State</th>
        </tr>
      </thead>
      <tbody>${captures.map(Row)}</tbody>
    </table>`;
}

export function CaptureList() {
  const { before, rule } = useAddress().query;
  const { data, problem } = usePoll(link('captures', { before, rule }).slice('#/'.length));
  if (!data) return html`<${ProblemNotice} problem=${problem} />`;
  /** @type {Capture[]} */
  const captures = data.captures;
  const running = captures.filter(({ state }) => state === 'running');
  const ended = captures.filter(({ state }) => state !== 'running');
  return html`
    ${rule && html`<p class="row">Only the captures of the rule ${rule}. <a href="#/">Show all</a></p>`}
    ${running.length > 0 && html`
      <section class="panel" aria-label="Running">
        <header><h2>Running</h2></header>
        <${Table} captures=${running} />
      </section>`}
    <section class="panel" aria-label="History">
      <header>
        <h2>History</h2>
        ${before && html`<a href=${link('', { rule })}>Newest</a>`}
        ${data.next && html`<a href=${link('', { before: data.next, rule })}>Older</a>`}
      </header>
      ${ended.length > 0 ? html`<${Table} captures=${ended} />` : html`<${Empty} title="No capture has ended yet" />`}
    </section>`;
}
