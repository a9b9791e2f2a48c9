// Groups of threads with the same stack.
import { useAddress } from '../lib/address.js';
import { count, duration, percent, plural, shortMethod, threadName } from '../lib/format.js';
import { isFramework } from '../lib/framework.js';
import { html } from '../lib/libraries.js';
import { SearchBox, useFirst } from '../ui/controls.js';
import { FrameName, Stack } from '../ui/frames.js';
import { TasksBesideThreads } from './heap/tasks.js';
import { Nothing } from './nothing.js';

/** @typedef {{type?: string, owner?: Thread}} LockWait */

/**
 * @typedef {object} Group
 * @property {LockWait} [waiting_for]
 * @property {number} count Distinct threads, over all samples.
 * @property {number} [unchanged] Only with two samples or more.
 * @property {number} [most_at_once] The reports of earlier versions lack this and `seen_in`.
 * @property {number} [seen_in]
 * @property {number} samples
 * @property {boolean} idle
 * @property {Thread[]} threads
 * @property {Frame[]} stack
 */

/** @param {Results} results */
export const stacksFigures = ({ report }) => [
  report.deadlocks && ['deadlocks', count(report.deadlocks.length), report.deadlocks.length > 0 && 'bad'],
  ['threads', count(report.thread_count)],
  ['samples', count(report.samples)],
  ['app paused', duration(report.pause_ns)],
];

/**
 * Over several samples, many threads may pass a place that only one is in at a time.
 * @param {{group: Group, samples: number}} props
 */
function Presence({ group, samples }) {
  const { most_at_once: most, seen_in: seenIn } = group;
  if (group.unchanged === undefined) return html`<h2>${plural(group.count, 'thread')}</h2>`;
  if (!most || !seenIn) {
    return html`
      <h2>${plural(group.count, 'thread')}</h2>
      ${group.count > Math.max(1, group.unchanged) && html`<span>over all samples, perhaps not at the same time</span>`}`;
  }
  // The groups of a running capture may hold a part of the next sample.
  const all = Math.max(samples, seenIn);
  return html`
    <h2>${group.samples < most * seenIn && 'Up to '}${plural(most, 'thread')} at a time</h2>
    <span>in ${count(seenIn)} of ${plural(all, 'sample')} (${percent(seenIn, all)})</span>`;
}

/** @param {{wait: LockWait}} props */
const Wait = ({ wait: { type, owner } }) => html`
  <p class="prose">Waiting for a lock${type && html` on <span class="mono">${type}</span>`}${owner && `, held by thread ${threadName(owner)}`}</p>`;

/** @param {{cycle: (Thread & {waiting_for: LockWait, stack: Frame[]})[]}} props */
const Deadlock = ({ cycle }) => html`
  <section class="panel" aria-label="Deadlock">
    <header><span class="badge bad">deadlock</span><h2>${plural(cycle.length, 'thread')} wait for each other</h2></header>
    <div class="inset">
      ${cycle.map(({ stack, waiting_for: wait, ...thread }) => html`
        <div>
          <b>Thread ${threadName(thread)}</b>${' in '}
          <${FrameName} frame=${stack.find((frame) => !isFramework(frame)) ?? stack[0] ?? { method: '[unknown]' }} />
          <${Wait} wait=${wait} />
        </div>`)}
    </div>
  </section>`;

/** @param {{group: Group, samples: number}} props */
function GroupPanel({ group, samples }) {
  const { unchanged, idle, threads, stack } = group;
  const innermost = stack.find((frame) => !isFramework(frame)) ?? stack[0];
  const names = threads.map(threadName).join(', ');
  return html`
    <article class="panel">
      <header>
        <${Presence} group=${group} samples=${samples} />
        ${!!unchanged && !idle && html`<span class="badge warn">${count(unchanged)} unchanged</span>`}
        ${innermost && html`<span class="clip mono">${shortMethod(innermost.method)}</span>`}
        <span class="fill dim end" title=${names}>${names}</span>
      </header>
      <div class="inset">${group.waiting_for && html`<${Wait} wait=${group.waiting_for} />`}<${Stack} stack=${stack} /></div>
    </article>`;
}

/** @param {{groups: Group[], samples: number}} props */
function Groups({ groups, samples }) {
  const [shown, more] = useFirst(groups, 50);
  return html`<div class="groups">${shown.map((group) => GroupPanel({ group, samples }))}${more}</div>`;
}

/** @param {Results} results */
export function StacksView({ capture, report }) {
  const wanted = (useAddress().query.q ?? '').trim().toLowerCase();
  if (report.groups.length === 0) return html`<${Nothing} capture=${capture} title="No threads were seen" />`;
  /** @type {Group[]} */
  const groups = report.groups.filter((/** @type {Group} */ { stack, threads }) =>
    [...stack.map(({ method }) => method), ...threads.map(threadName)].join('\n').toLowerCase().includes(wanted));
  const busy = groups.filter(({ idle }) => !idle).sort((a, b) => (b.unchanged ?? 0) - (a.unchanged ?? 0));
  const idle = groups.filter((group) => group.idle);
  const idleThreads = new Set(idle.flatMap(({ threads }) => threads.map(({ id }) => id)));
  return html`
    ${report.deadlocks?.map((/** @type {any} */ cycle) => html`<${Deadlock} cycle=${cycle} />`)}
    <div class="beside">
      <section class="groups" aria-label="Threads">
        <div class="row">
          <${SearchBox} label="Filter by method or thread" />
          <span class="dim">${plural(busy.length, 'stack')} not idle</span>
        </div>
        <${Groups} groups=${busy} samples=${report.samples} />
        ${idle.length > 0 && html`
          <details>
            <summary>${plural(idleThreads.size, 'idle thread')} of the runtime and the host, waiting for work</summary>
            <${Groups} groups=${idle} samples=${report.samples} />
          </details>`}
      </section>
      <${TasksBesideThreads} capture=${capture} />
    </div>`;
}
