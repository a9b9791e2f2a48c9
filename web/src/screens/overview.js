import { usePoll } from '../agent/polling.js';
import { moment } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { useFirst } from '../ui/controls.js';
import { NoProcess, ProblemNotice, useTitle } from '../ui/notices.js';
import { CaptureList } from './capture-list.js';
import { ProcessSummary } from './process.js';
import { Rules } from './rules.js';

/** A process of the list. Only its own route has the vitals. @param {{process: Process, hasHistory: boolean}} props */
function Listed({ process, hasHistory }) {
  const { data } = usePoll(process.mode === 'none' ? null : `processes/${process.id}`);
  return html`
    <${ProcessSummary} process=${{ ...process, vitals: data?.vitals }}>
      ${hasHistory && html`<a class="button" href="#/history/${process.id}">Timeline</a>`}
      <a href="#/processes/${process.id}">Modules and masks</a>
    <//>`;
}

/** Those of which only history is left. @param {{processes: KeptProcess[]}} props */
function Gone({ processes }) {
  const [shown, more] = useFirst(processes, 5);
  return processes.length > 0 && html`
    <section class="panel" aria-label="Earlier processes">
      <header><h2>Earlier processes</h2></header>
      <table>
        <thead><tr><th>Process</th><th class="number">pid</th><th>Kept from</th><th>Until</th></tr></thead>
        <tbody>
          ${shown.map(({ id, name, pid, from, to, state }) => html`
            <tr key=${id}>
              <td class="wide"><a href="#/history/${id}">Timeline of ${name}</a></td>
              <td class="number">${pid}</td>
              <td class="dim">${moment(from)}</td>
              <td class="dim">${moment(to)}${state === 'exited' && ', when it exited'}</td>
            </tr>`)}
        </tbody>
      </table>
      ${more}
    </section>`;
}

export function Overview() {
  const { data, problem } = usePoll('processes');
  /** @type {KeptProcess[]} */
  const kept = usePoll('history').data?.processes ?? [];
  const isAmong = (/** @type {{id: string}[]} */ list, /** @type {{id: string}} */ { id }) => list.some((each) => each.id === id);
  useTitle('Overview');
  return html`
    <div class="column">
      <h1 class="unseen">Overview</h1>
      <${ProblemNotice} problem=${problem} />
      ${data?.processes.map((/** @type {Process} */ process) => html`<${Listed} key=${process.id} process=${process} hasHistory=${isAmong(kept, process)} />`)}
      ${data?.processes.length === 0 && html`<section class="panel"><${NoProcess} hint=${data.hint} /></section>`}
      ${data && html`<${Gone} processes=${kept.filter((each) => !isAmong(data.processes, each))} />`}
      ${(data || problem) && html`<${Rules} /><${CaptureList} />`}
    </div>`;
}
