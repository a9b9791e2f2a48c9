// The values of live objects and of static fields.
import { count } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { useFirst } from '../../ui/controls.js';
import { Values } from '../calls/value-tree.js';
import { subjectOf } from '../calls/values.js';
import { Nothing } from '../nothing.js';
import { HolderPath, NotRead, pauseFigure } from './holders.js';

/** @param {Results} results */
export const objectsFigures = ({ capture, report }) => [
  ['live', count(report.count)],
  !!capture.request.when && ['matched', count(report.matched)],
  ['recorded', count(capture.stats.recorded)],
  pauseFigure(report),
];

/** @param {Results} results */
export function ObjectsView({ capture, report, events }) {
  const [shown, more] = useFirst(/** @type {ValueEvent[]} */ (events), 20);
  if (!report.pauses) return html`<${NotRead} capture=${capture} />`;
  if (report.matched === 0) {
    const title = report.count === 0 ? 'No such object is alive' : `No object is known to meet ${capture.request.when}`;
    return html`<${Nothing} capture=${capture} title=${title} />`;
  }
  return html`
    <div class="groups">
      ${shown.map((event) => html`
        <article class="panel" key=${event.seq}>
          <header><h2 class="clip mono">${event.type}</h2><span class="fill dim end">#${event.seq}</span></header>
          <div class="inset"><${Values} parts=${subjectOf(event, 'this')} /><h3>Held by</h3><${HolderPath} path=${event.path ?? []} /></div>
        </article>`)}
      ${more}
    </div>`;
}

/** @param {Results} results */
export function StaticsView({ capture, report, events }) {
  const [shown, more] = useFirst(/** @type {ValueEvent[]} */ (events));
  if (!report.pauses) return html`<${NotRead} capture=${capture} />`;
  return html`
    <section class="panel" aria-label="Static fields">
      <div class="inset">${shown.map((event) => html`<${Values} key=${event.seq} parts=${subjectOf(event, event.field ?? '')} />`)}${more}</div>
    </section>`;
}
