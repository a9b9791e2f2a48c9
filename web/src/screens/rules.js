// The rules that start captures by themselves, and what each has done.
import { call } from '../agent/client.js';
import { usePoll } from '../agent/polling.js';
import { useCanControl } from '../agent/session.js';
import { link } from '../lib/address.js';
import { count, moment } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { sentence } from '../ui/notices.js';
import { attempt } from '../ui/toast.js';

/** @param {Rule['on']} on */
function conditionOf(on) {
  if (typeof on === 'string') return on;
  if (on.exception) return [on.exception].flat().join(', ');
  const time = typeof on.for === 'number' ? `${on.for}s` : on.for;
  return `${on.counter} > ${on.above}${time ? ` for ${time}` : ''}`;
}

/** @param {{rule: Rule}} props */
function Row({ rule }) {
  const { name, process, on, captures, fired, last_fired: lastFired, last_error: lastError, source } = rule;
  const canDelete = useCanControl() && source === 'api';
  const erase = () => confirm(`Delete the rule ${name}? Its captures stay.`)
    && attempt(() => call(`rules/${name}`, { method: 'DELETE' }));
  return html`
    <tr>
      <th scope="row"><a href=${link('', { rule: name })}>${name}</a></th>
      <td><span class="clip">${process || 'every one'}</span></td>
      <td class="prose">
        <span class="mono">${conditionOf(on)}</span>
        ${lastError && html`<p class="bad">${sentence(lastError)}</p>`}
      </td>
      <td>${[captures].flat().map((request) => request?.kind).join(', ')}</td>
      <td class="number">${count(fired)}</td>
      <td class="dim">${lastFired ? moment(lastFired) : 'never'}</td>
      <td>
        ${source === 'file' && html`<span class="badge">from the file</span>`}
        ${canDelete && html`<button onClick=${erase} aria-label="Delete the rule ${name}">Delete</button>`}
      </td>
    </tr>`;
}

export function Rules() {
  const { data } = usePoll('rules');
  return (data?.rules.length > 0 || data?.file_error) && html`
    <section class="panel" aria-label="Rules">
      <header><h2>Rules</h2></header>
      ${data.file_error && html`
        <p class="notice bad" role="alert"><span>The earlier rules stay in force: ${data.file_error}</span></p>`}
      <table>
        <thead>
          <tr>
            <th>Rule</th><th>Process</th><th>On</th><th>Captures</th><th class="number">Fired</th><th>Last fired</th>
            <th><span class="unseen">Changing it</span></th>
          </tr>
        </thead>
        <tbody>${data.rules.map((/** @type {Rule} */ rule) => html`<${Row} key=${rule.name} rule=${rule} />`)}</tbody>
      </table>
    </section>`;
}

/** Why a capture was started. @param {{capture: Capture}} props */
export function FiredBy({ capture: { rule, trigger } }) {
  const cause = trigger?.counter ? `, as ${trigger.counter} was ${Number(Number(trigger.value).toPrecision(3))}`
    : trigger?.exception ? `, after ${trigger.exception}: ${trigger.message}` : '';
  return rule && html`<p class="row dim"><span class="fill" title=${cause.slice(2)}>Started by the rule ${rule}${cause}</span></p>`;
}
