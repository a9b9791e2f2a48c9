// A switch for each feature of the runtime that the profiler may turn on.
import { call } from '../agent/client.js';
import { usePoll } from '../agent/polling.js';
import { useCanControl } from '../agent/session.js';
import { link } from '../lib/address.js';
import { plural } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { Segments } from '../ui/controls.js';
import { ProblemNotice, sentence } from '../ui/notices.js';
import { attempt } from '../ui/toast.js';

const FEATURES = {
  rejit: 'Recompiles methods with probes, for arguments and traces.',
  elt: 'Enter and leave hooks, the other way to capture arguments.',
  gc: 'Reports collections. While on, it feeds /metrics.',
  exceptions: 'Reports throws and catches. While on, it feeds /metrics.',
};
const SETTINGS = [['auto', 'Auto'], ['on', 'On'], ['off', 'Off']];

/** @param {{id: string, name: string, purpose: string, feature: Feature}} props */
function Row({ id, name, purpose, feature }) {
  const { available, enabled, setting, used_by: users, reason = '' } = feature;
  const canChange = useCanControl() && available;

  /** @param {string} wanted */
  function change(wanted) {
    if (wanted === 'off' && users.length > 0 && !confirm(`This stops ${plural(users.length, 'capture')}.`)) return;
    attempt(() => call(`processes/${id}/masks`, { method: 'PATCH', body: { [name]: wanted } }));
  }

  return html`
    <tr>
      <th scope="row" class="mono">${name}</th>
      <td>
        ${canChange ? html`<${Segments} label=${name} options=${SETTINGS} value=${setting} onChange=${change} />` : setting}
      </td>
      <td>
        <span class="badge ${!available ? 'warn' : enabled ? 'good' : ''}">
          ${!available ? 'unavailable' : enabled ? 'enabled' : 'idle'}
        </span>
      </td>
      <td class="prose">${purpose}${!available && html`<p class="dim">${sentence(reason)}</p>`}</td>
      <td class="mono">${users.map((user) => html`<div><a href=${link(`captures/${user}`)}>${user}</a></div>`)}</td>
    </tr>`;
}

/** @param {{id: string}} props */
export function Masks({ id }) {
  const { data: masks, problem } = usePoll(`processes/${id}/masks?attach=false`);
  return html`
    <section class="panel" aria-label="Masks">
      <header>
        <h2>Masks</h2>
        ${masks && html`<span class="mono dim" title="Read back from the runtime">low ${masks.low} · high ${masks.high}</span>`}
      </header>
      <${ProblemNotice} problem=${problem} />
      ${masks && html`
        <table>
          <thead><tr><th>Feature</th><th>Setting</th><th>State</th><th>About</th><th>Used by</th></tr></thead>
          <tbody>
            ${Object.entries(FEATURES).map(([name, purpose]) =>
              html`<${Row} id=${id} name=${name} purpose=${purpose} feature=${masks[name]} />`)}
          </tbody>
        </table>`}
      <p class="hint">Auto turns a feature on while a capture needs it. Off stops those captures and refuses new ones.</p>
    </section>`;
}
