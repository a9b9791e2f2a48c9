// One process: its vitals, the questions to ask of it, its masks and its modules.
import { call } from '../agent/client.js';
import { usePoll } from '../agent/polling.js';
import { useCanControl } from '../agent/session.js';
import { KINDS } from '../kinds/kinds.js';
import { link, useAddress } from '../lib/address.js';
import { bytes, count, duration, plural } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { Figures, QuerySwitch } from '../ui/controls.js';
import { Empty, ProblemNotice, sentence, useTitle } from '../ui/notices.js';
import { attempt } from '../ui/toast.js';
import { Masks } from './masks.js';

/** @param {{process: Process}} props */
function Vitals({ process: { pid, runtime, vitals } }) {
  const limit = vitals?.memory_limit_bytes;
  const isNearLimit = !!limit && vitals.rss_bytes > 0.9 * limit;
  return html`<${Figures} items=${[
    ['pid', pid],
    ['.NET', runtime],
    vitals && ['threads', count(vitals.threads)],
    vitals && ['memory', `${bytes(vitals.rss_bytes)}${limit ? ` of ${bytes(limit)}` : ''}`, isNearLimit && 'bad'],
    !!vitals?.cpu_limit && ['CPU limit', plural(vitals.cpu_limit, 'core')],
    !!vitals?.throttled_ns && ['throttled', duration(vitals.throttled_ns), 'warn'],
  ]} />`;
}

/** @param {{process: Process, children?: Children}} props */
export function ProcessSummary({ process, children }) {
  const { id, name, mode, command, reason } = process;
  const canAsk = useCanControl() && !reason;
  return html`
    <section class="panel process" aria-label="Process ${name}">
      <header>
        <h2 class="clip" title=${name}>${name}</h2>
        <span class="badge ${mode === 'none' ? '' : 'good'}">${mode === 'none' ? 'not attached' : mode}</span>
        <span class="fill mono dim" title=${command}>${command}</span>
        ${children}
      </header>
      <${Vitals} process=${process} />
      ${reason && html`<p class="notice warn"><span>${sentence(reason)}</span></p>`}
      ${canAsk && html`
        <div class="questions">
          ${Object.entries(KINDS).map(([kind, { question, answer }]) => html`
            <a href=${link(`new/${kind}`, { process: id })}><b>${question}</b><span>${answer}</span></a>`)}
        </div>`}
    </section>`;
}

/** @param {{id: string}} props */
function Modules({ id }) {
  const { data, problem } = usePoll(`processes/${id}/modules?attach=false`, 30_000);
  const withFramework = 'framework' in useAddress().query;
  /** @type {Module[]} */
  const modules = data?.modules ?? [];
  const shown = modules.filter(({ framework }) => withFramework || !framework)
    .sort((a, b) => Number(a.framework) - Number(b.framework) || a.name.localeCompare(b.name));
  return html`
    <section class="panel" aria-label="Modules">
      <header>
        <h2>Modules</h2>
        <${QuerySwitch} name="framework">
          Show the framework’s ${count(modules.filter(({ framework }) => framework).length)}
        <//>
      </header>
      <${ProblemNotice} problem=${problem} />
      <table>
        <thead><tr><th>Name</th><th>Version</th><th>Source lines</th></tr></thead>
        <tbody>
          ${shown.map(({ name, version, symbols, reason = '' }) => html`
            <tr>
              <td class="mono">${name}</td>
              <td>${version}</td>
              <td class="prose ${symbols ? '' : 'dim'}">${symbols ? 'Yes' : sentence(reason)}</td>
            </tr>`)}
        </tbody>
      </table>
    </section>`;
}

/** @param {{id: string}} props */
export function ProcessScreen({ id }) {
  const { data: process, problem } = usePoll(`processes/${id}`);
  const canControl = useCanControl();
  useTitle(process?.name ?? 'Process');
  if (!process) return html`<${ProblemNotice} problem=${problem} />`;
  const attach = () => attempt(() => call(`processes/${id}/attach`, { method: 'POST' }));
  // Looking must change nothing, so masks and modules are asked for with attach=false: the process
  // may have been detached since this answer.
  return html`
    <div class="column">
      <h1 class="unseen">Process ${process.name}</h1>
      <${ProcessSummary} process=${process} />
      ${process.mode !== 'none' ? html`<${Masks} id=${id} /><${Modules} id=${id} />` : html`
        <section class="panel">
          <${Empty} title="Not attached yet">
            Vitals, masks and modules come from the profiler, which the first capture loads into the app.
            ${canControl && !process.reason && html`<br /><br /><button onClick=${attach}>Attach now</button>`}
          <//>
        </section>`}
    </div>`;
}
