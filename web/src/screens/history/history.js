// A process's recent past: a timeline, and what ran and threw in a stretch of it.
import { agentNow, download } from '../../agent/client.js';
import { usePoll } from '../../agent/polling.js';
import { CounterChart, PLOTS } from '../../kinds/counters.js';
import { ExceptionsView } from '../../kinds/exceptions/views.js';
import { CpuView } from '../../kinds/profile/views.js';
import { pushQuery, useAddress } from '../../lib/address.js';
import { clock, count, duration, moment } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { parseRange, rangeText } from '../../ui/chart.js';
import { Segments } from '../../ui/controls.js';
import { ProcessContext } from '../../ui/frames.js';
import { openMenu } from '../../ui/menu.js';
import { Empty, ProblemNotice, sentence, useTitle } from '../../ui/notices.js';
import { attempt } from '../../ui/toast.js';
import { Changes } from './changes.js';

/** @typedef {import('../../ui/chart.js').Range} Range */

const TIMELINE = [PLOTS.cpu, PLOTS.memory, PLOTS.pauses, PLOTS.exceptions, PLOTS.pool];
const POINTS = 1000;
const HOUR_MS = 3_600_000; // a stretch of the past does not change
/** @type {[string, number][]} */
const LATEST = [['Last 30 s', 30], ['Last 5 min', 300]];
/** @type {Results['events']} */
const NO_EVENTS = [];

/** @param {string} id @param {string} kind @param {Range | null} range @param {Record<string, string>} more */
function pathOf(id, kind, range, more = {}) {
  const [from, to] = (range ?? []).map((seconds) => new Date(seconds * 1000).toISOString());
  return `processes/${id}/history/${kind}?${new URLSearchParams(range ? { from, to, ...more } : more)}`;
}

/** Nothing is asked for without a range. @param {string} id @param {Range | null} range @returns {Stretch} */
function useStretch(id, range) {
  const [cpu, exceptions, counters] = ['cpu', 'exceptions', 'counters'].map((kind) => usePoll(range && pathOf(id, kind, range), HOUR_MS));
  return { cpu: cpu.data, exceptions: exceptions.data, counters: counters.data, problem: cpu.problem ?? exceptions.problem };
}

/** @param {{process: KeptProcess, range: Range}} props */
function StretchView({ process, range }) {
  const [from, to] = range;
  const kind = useAddress().query.show === 'exceptions' ? 'exceptions' : 'cpu';
  const during = useStretch(process.id, range);
  const hasBefore = from - 1 > Date.parse(process.from) / 1000;
  const before = useStretch(process.id, hasBefore ? [2 * from - to, from] : null);
  const report = during[kind];
  /** @param {string} label @param {string} format @param {string} extension */
  const file = (label, format, extension) => ({
    label, run: () => attempt(() => download(pathOf(process.id, kind, range, { format }), `clrprobe-${kind}-history.${extension}`)),
  });
  const files = [file('Report as text', 'text', 'txt'), kind === 'cpu' && file('pprof', 'pprof', 'pb.gz'), kind === 'cpu' && file('Folded stacks', 'folded', 'folded')];
  const View = kind === 'cpu' ? CpuView : ExceptionsView;
  return html`
    <div class="row">
      <h2>${clock(from * 1000)} to ${clock(to * 1000)} (${duration((to - from) * 1e9)})</h2>
      <${Segments} label="Report" value=${kind} onChange=${(/** @type {string} */ show) => pushQuery({ show, q: '' })}
          options=${[['cpu', 'CPU'], ['exceptions', `Exceptions (${count(during.exceptions?.count)})`]]} />
      <button onClick=${() => pushQuery({ span: rangeText([2 * from - to, 2 * to - from]) })}>Zoom in</button>
      <button aria-haspopup="menu" onClick=${(/** @type {Event} */ event) => openMenu(event, 'Save as a file', files)}>Download</button>
    </div>
    <${ProblemNotice} problem=${during.problem} />
    ${hasBefore && !before.problem ? html`<${Changes} during=${during} before=${before} />`
      : html`<p class="dim">The stretch before this one is not kept, so there is nothing to compare it with.</p>`}
    ${report?.capture.warnings.map((/** @type {string} */ text) => html`<p class="notice warn"><span>${sentence(text)}</span></p>`)}
    ${report && html`<${View} capture=${report.capture} report=${report} events=${NO_EVENTS} />`}`;
}

/** @param {{process: KeptProcess}} props */
function Timeline({ process }) {
  const { query } = useAddress();
  const [span, range] = [parseRange(query.span), parseRange(query.stretch)];
  const isLive = process.state === 'recording';
  const { data, problem } = usePoll(pathOf(process.id, 'counters', span, { points: String(POINTS) }), isLive ? 2000 : HOUR_MS);
  const choose = (/** @type {Range} */ chosen) => pushQuery({ stretch: rangeText(chosen), zoom: '', group: '' });
  function chooseLast(/** @type {number} */ seconds) {
    const end = (isLive ? agentNow() : Date.parse(process.to)) / 1000;
    choose([end - seconds, end]);
  }
  return html`
    <div class="row">
      <h1 class="clip">${process.name}</h1>
      <span class="fill dim">pid ${process.pid}, since ${moment(process.from)}</span>
      ${!isLive && html`<span class="badge warn">${process.state} at ${moment(process.to)}</span>`}
      ${span && html`<button onClick=${() => pushQuery({ span: '' })}>Show all</button>`}
      ${LATEST.map(([text, seconds]) => html`<button onClick=${() => chooseLast(seconds)}>${text}</button>`)}
    </div>
    <${ProblemNotice} problem=${problem} />
    ${data?.timeline.length > 0 && html`
      <div class="charts compact">
        ${TIMELINE.map((plot) => html`<${CounterChart} key=${plot.title} plot=${plot} events=${data.timeline} chosen=${range} onChoose=${choose} />`)}
      </div>`}
    ${range ? html`<${StretchView} key=${query.stretch} process=${process} range=${range} />` : html`
      <section class="panel">
        <${Empty} title="Drag over a spike">You then see that stretch’s flame graph and exceptions, and how they differ from the stretch before.<//>
      </section>`}`;
}

/** @param {{id: string}} props */
export function HistoryScreen({ id }) {
  const { data, problem } = usePoll('history');
  const process = data?.processes.find((/** @type {KeptProcess} */ each) => each.id === id);
  useTitle(`Timeline of ${process?.name ?? 'a process'}`);
  if (!data) return html`<${ProblemNotice} problem=${problem} />`;
  if (!process) return html`<${Empty} title="No history is kept of this process">${data.hint && sentence(data.hint)}<//>`;
  return html`<${ProcessContext.Provider} value=${process}><${Timeline} process=${process} /><//>`;
}
