// Starts a capture by question. What is typed is kept in the address, so Back returns to it.
import { call } from '../agent/client.js';
import { usePoll } from '../agent/polling.js';
import { session, useCanControl } from '../agent/session.js';
import { KINDS, kindOf } from '../kinds/kinds.js';
import { go, link, replaceQuery } from '../lib/address.js';
import { html, useLayoutEffect, useRef, useState } from '../lib/libraries.js';
import { Empty, NoProcess, ProblemNotice, useTitle } from '../ui/notices.js';
import { copy } from '../ui/toast.js';
import { curlCommand, lastingName } from './curl.js';
import { FormField } from './field.js';
import { fieldsOf, useRequestSchema } from './fields.js';
import { refusalOf } from './refusal.js';
import { requestOf, textOf } from './request.js';

/** @typedef {{kind: string, query: Record<string, string>}} Props */

/** The one that was asked for, the same app after a restart, or the only one. @param {Process[]} processes @param {Fields} query */
function chooseProcess(processes, query) {
  const alike = processes.filter(({ name }) => !query.app || name === query.app);
  return processes.find(({ id }) => id === query.process) ?? (alike.length === 1 ? alike[0] : undefined);
}

/** @param {{processes: Process[], chosen?: Process}} props */
function ProcessField({ processes, chosen }) {
  return html`
    <div class="field whole">
      <label for="field-process">Process</label>
      <select id="field-process" required
          onInput=${(/** @type {any} */ event) => replaceQuery({ process: event.target.value })}>
        ${!chosen && html`<option value="" selected>Choose one</option>`}
        ${processes.map(({ id, name, pid, runtime }) => html`
          <option key=${id} value=${id} selected=${id === chosen?.id}>${name} (pid ${pid}, .NET ${runtime})</option>`)}
      </select>
    </div>`;
}

/** @param {Props & {processes: Process[]}} props */
function Form({ kind, query, processes }) {
  const [problem, setProblem] = useState(/** @type {import('./refusal.js').Refusal | null} */ (null));
  const [isStarting, setStarting] = useState(false);
  const process = chooseProcess(processes, query);
  const fields = fieldsOf(useRequestSchema(kind));
  const rare = fields.filter((field) => field.rare);
  const [opensRare] = useState(rare.some(({ name }) => query[name]));
  const request = requestOf(kind, process?.id, fields, query);
  const command = curlCommand({ ...request, process: process && lastingName(process, processes) });
  const form = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    // The link that led here is gone, and has taken the focus with it.
    const first = query.when ? 'when' : fields[0]?.name;
    if (document.activeElement === document.body) document.getElementById(`field-${first}`)?.focus();
  }, []);
  useLayoutEffect(() => form.current?.querySelector('.notice')?.scrollIntoView({ block: 'nearest' }), [problem]);

  /** @param {Event} event */
  async function start(event) {
    event.preventDefault();
    if (isStarting) return;
    setStarting(true);
    try {
      go(link(`captures/${(await call('captures', { method: 'POST', body: request })).id}`));
    } catch (/** @type {any} */ refusal) {
      setProblem(refusalOf(refusal, fields));
      setStarting(false);
    }
  }

  /** @param {import('./fields.js').Field} field */
  function show(field) {
    /** @param {string} text */
    function change(text) {
      setProblem(null);
      replaceQuery({ [field.name]: text || (field.initial && ' ') });
    }
    const value = field.initial ? textOf(field, query).trim() : textOf(field, query);
    return html`
      <${FormField} key=${field.name} field=${field} value=${value} onChange=${change} process=${process?.id}
          problem=${problem?.field === field.name ? problem : undefined} />`;
  }

  return html`
    <form onSubmit=${start} ref=${form}>
      <div class="fields">
        <${ProcessField} processes=${processes} chosen=${process} />
        ${fields.filter((field) => !field.rare).map(show)}
      </div>
      ${rare.length > 0 && html`
        <details open=${opensRare}>
          <summary>More options</summary>
          <div class="fields">${rare.map(show)}</div>
        </details>`}
      ${!problem?.field && html`<${ProblemNotice} problem=${problem} />`}
      <div class="row">
        <button class="primary" aria-busy=${isStarting}>${isStarting ? 'Starting…' : 'Start'}</button>
        <button type="button" onClick=${() => copy(command)}>Copy as curl</button>
      </div>
      <div class="field">
        <pre class="command">${command}</pre>
        <p class="hint">Make its two files with <code>clrprobe cert</code> and <code>clrprobe token</code>.</p>
      </div>
    </form>`;
}

/** @param {Props} props */
export function NewCapture({ kind, query }) {
  const { data, problem } = usePoll('processes', 5000);
  const { question, about } = kindOf(kind);
  const { requestSchemas } = session.use();
  useTitle(question);
  if (!useCanControl())
    return html`<${Empty} title="This token is read-only">Starting a capture takes the full token.<//>`;
  return html`
    <div class="column new-capture">
      <nav class="questions" aria-label="Questions">
        ${Object.entries(KINDS).map(([name, other]) => html`
          <a href=${link(`new/${name}`, query)} aria-current=${name === kind ? 'page' : undefined}>
            <b>${other.question}</b><span>${other.answer}</span>
          </a>`)}
      </nav>
      <section class="panel padded">
        <div><h1>${question}</h1><p class="dim">${about}</p></div>
        <${ProblemNotice} problem=${problem} />
        ${data?.processes.length === 0 && html`<${NoProcess} hint=${data.hint} />`}
        ${data?.processes.length > 0 && requestSchemas && html`<${Form} key=${kind} kind=${kind} query=${query} processes=${data.processes} />`}
      </section>
    </div>`;
}
