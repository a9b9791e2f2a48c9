// Async calls that wait, by their logical stacks.
import { call } from '../../agent/client.js';
import { useResults } from '../../agent/results.js';
import { link, replaceQuery, useAddress } from '../../lib/address.js';
import { count, plural, shortMethod } from '../../lib/format.js';
import { isFramework } from '../../lib/framework.js';
import { html, useState } from '../../lib/libraries.js';
import { useFirst } from '../../ui/controls.js';
import { Stack, useFormLink } from '../../ui/frames.js';
import { ProblemNotice, sentence } from '../../ui/notices.js';
import { FrameRow } from '../exceptions/example.js';
import { Nothing } from '../nothing.js';
import { NotRead, pauseFigure } from './holders.js';

/** @typedef {{count: number, framework: boolean, stack: Frame[]}} TaskGroup */

/** @param {Results} results */
export const tasksFigures = ({ capture, report }) => [['waiting', count(report.count)], ['recorded', count(capture.stats.recorded)], pauseFigure(report)];

/** @param {Frame[]} stack */
const linesOf = (stack) => JSON.stringify(stack.map(({ method, signature, module, file, line }) => [method, signature, module, file, line]));

/** @param {{group: TaskGroup, examples?: StackEvent[]}} props */
function GroupPanel({ group, examples = [] }) {
  const [at, setAt] = useState(0);
  const event = examples[at];
  const innermost = group.stack.find((frame) => !isFramework(frame)) ?? group.stack[0];
  return html`
    <article class="panel">
      <header>
        <h2>${count(group.count)} waiting</h2>
        <span class="fill mono">${innermost && shortMethod(innermost.method)}</span>
        ${examples.length > 1 && html`
          <span class="dim" role="status">values of ${count(at + 1)} of ${count(examples.length)}</span>
          <button onClick=${() => setAt((at + 1) % examples.length)}>Next</button>`}
      </header>
      <div class="inset">
        <${Stack} stack=${event?.stack ?? group.stack} show=${event && ((/** @type {Frame} */ frame) => html`<${FrameRow} event=${event} frame=${frame} />`)} />
      </div>
    </article>`;
}

/** @param {{groups: TaskGroup[], events: StackEvent[]}} props */
function Groups({ groups, events }) {
  const [shown, more] = useFirst(groups, 50);
  /** @type {Map<string, StackEvent[]>} */
  const examples = new Map(shown.map(({ stack }) => [linesOf(stack), []]));
  for (const event of events) examples.get(linesOf(event.stack ?? []))?.push(event);
  return html`
    <div class="groups">${shown.map((group) => html`<${GroupPanel} group=${group} examples=${examples.get(linesOf(group.stack))} />`)}${more}</div>`;
}

/** @param {Results} results */
export function TasksView({ capture, report, events }) {
  if (!report.groups) return html`<${NotRead} capture=${capture} />`;
  /** @type {TaskGroup[][]} */
  const [own, others] = [false, true].map((wanted) => report.groups.filter((/** @type {TaskGroup} */ { framework }) => framework === wanted));
  return html`
    ${own.length === 0 && html`<${Nothing} capture=${capture} title="No async call of the app’s own code is waiting" />`}
    <${Groups} groups=${own} events=${events} />
    ${others.length > 0 && html`
      <details>
        <summary>${plural(others.reduce((sum, group) => sum + group.count, 0), 'call')} of the framework alone</summary>
        <${Groups} groups=${others} events=${[]} />
      </details>`}`;
}

/** @param {{id: string}} props */
function FoundTasks({ id }) {
  const { results, problem } = useResults(id);
  if (!results) return html`<${ProblemNotice} problem=${problem} />`;
  const { error, warnings } = results.capture;
  return html`
    <p><a href=${link(`captures/${id}`)}>These are a capture of their own.</a></p>
    ${[...error ? [error] : [], ...warnings].map((text) => html`<p class="notice warn"><span>${sentence(text)}</span></p>`)}
    <${TasksView} ...${results} />`;
}

/** Finding them reads the whole heap, so it waits to be asked. @param {{capture: Capture}} props */
export function TasksBesideThreads({ capture }) {
  const { tasks } = useAddress().query;
  const [problem, setProblem] = useState(/** @type {unknown} */ (undefined));
  if (!useFormLink() && !tasks) return null;
  const find = () => call('captures', { method: 'POST', body: { kind: 'tasks', process: capture.process.id } })
    .then(({ id }) => replaceQuery({ tasks: id }), setProblem);
  return html`
    <section class="groups" aria-label="Waiting tasks">
      <h2>Waiting tasks</h2>
      ${tasks ? html`<${FoundTasks} id=${encodeURIComponent(tasks)} />` : html`
        <p class="dim">An async call that waits at an await is on no thread.</p>
        <div class="row"><button onClick=${find}>Find waiting tasks</button></div>
        <${ProblemNotice} problem=${problem} />`}
    </section>`;
}
