// A row for each kind of capture, in the order of the questions.
import { bytes, count, duration, percent } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { Empty } from '../ui/notices.js';
import { countOfCalls, missesCalls } from './calls/coverage.js';
import { LocalsView } from './calls/places.js';
import { ArgumentsView, TraceView } from './calls/views.js';
import { countersFigures, CountersView } from './counters.js';
import { ExceptionsView } from './exceptions/views.js';
import { GcView, gcFigures } from './gc.js';
import { heapFigures, HeapView } from './heap/census.js';
import { pauseFigure } from './heap/holders.js';
import { tasksFigures, TasksView } from './heap/tasks.js';
import { objectsFigures, ObjectsView, StaticsView } from './heap/values.js';
import { AllocationsView, ContentionView, CpuView } from './profile/views.js';
import { requestsFigures, RequestsView } from './requests/views.js';
import { StacksView, stacksFigures } from './stacks.js';

/**
 * @typedef {object} Kind
 * @property {string} title
 * @property {string} question
 * @property {string} answer In a few words.
 * @property {string} about
 * @property {boolean} [hasStacks] The report also comes as pprof and folded stacks.
 * @property {(results: Results) => any[]} figures For `Figures`.
 * @property {(results: Results) => Children} View
 */

/** @param {Results} results */
const callFigures = ({ capture }) => [
  [capture.kind === 'locals' ? 'passes' : 'calls', countOfCalls(capture.stats.calls, missesCalls(capture))],
  ['matched', countOfCalls(capture.stats.matched, missesCalls(capture))],
  ['recorded', count(capture.stats.recorded)],
  capture.stats.overhead_ns !== undefined && ['cost to the app', duration(capture.stats.overhead_ns)],
];

/** @type {Record<string, Kind>} */
export const KINDS = {
  requests: {
    title: 'Requests', question: 'Which requests are slow or failing?', answer: 'Routes, SQL, HTTP calls and logs',
    about: 'Counts and times every route, and records requests with their queries, outgoing calls, logs and exceptions. It needs no method’s name.',
    figures: requestsFigures, View: RequestsView,
  },
  arguments: {
    title: 'Arguments', question: 'Which values?', answer: 'Arguments and results',
    about: 'Records what a method gets, returns and throws. None of the app’s code runs to read them.',
    figures: callFigures, View: ArgumentsView,
  },
  locals: {
    title: 'Locals', question: 'What are the locals at this line?', answer: 'A breakpoint that never stops',
    about: 'Records the locals and arguments each time that a line is about to run, and the app goes on. It needs the assembly’s PDB.',
    figures: callFigures, View: LocalsView,
  },
  trace: {
    title: 'Trace', question: 'Why slow?', answer: 'Time within a call', hasStacks: true,
    about: 'Times a method and what it calls, across awaits. If you don’t know the method yet, ask what uses CPU, or whether it is stuck.',
    figures: callFigures, View: TraceView,
  },
  cpu: {
    title: 'CPU', question: 'What uses CPU?', answer: 'Flame graph', hasStacks: true,
    about: 'Samples the threads that are running, the GC and the JIT included. Waiting does not count.',
    figures: ({ report }) => [
      ['CPU time', duration(report.total_ns)],
      ['of one core', percent(report.total_ns, report.wall_ns)],
      ['samples', count(report.samples)],
      report.throttled_ns > 0 && ['throttled', duration(report.throttled_ns), 'warn'],
    ],
    View: CpuView,
  },
  stacks: {
    title: 'Stacks', question: 'Is it stuck?', answer: 'Deadlocks, and every thread’s stack', hasStacks: true,
    about: 'Pauses the app briefly to read every thread’s stack. Deadlocks come first, and then the threads that did not move.',
    figures: stacksFigures, View: StacksView,
  },
  tasks: {
    title: 'Tasks', question: 'What is being awaited?', answer: 'Async calls that wait',
    about: 'Finds the async calls that wait at an await, with the calls that await those, and their arguments and locals.',
    figures: tasksFigures, View: TasksView,
  },
  exceptions: {
    title: 'Exceptions', question: 'What throws?', answer: 'Also if swallowed',
    about: 'Counts every exception by where it is thrown and caught, whether or not it is logged.',
    figures: ({ capture, report }) => [
      ['thrown', count(report.count)],
      ['recorded', count(capture.stats.recorded)],
      report.ungrouped > 0 && ['in no group', count(report.ungrouped), 'warn'],
    ],
    View: ExceptionsView,
  },
  heap: {
    title: 'Heap', question: 'What holds memory?', answer: 'Live objects and their holders', hasStacks: true,
    about: 'Counts the live objects by type, and finds the shortest way to each from a root. To find a leak, compare two captures.',
    figures: heapFigures, View: HeapView,
  },
  objects: {
    title: 'Objects', question: 'What is in these objects?', answer: 'Live objects of a type',
    about: 'Shows the live objects of a type, such as your options or open connections, and what holds each. It needs no call.',
    figures: objectsFigures, View: ObjectsView,
  },
  statics: {
    title: 'Statics', question: 'What is in this static?', answer: 'Static fields',
    about: 'Reads static fields. No static constructor runs for it.',
    figures: ({ capture, report }) => [['fields', count(capture.stats.recorded)], pauseFigure(report)], View: StaticsView,
  },
  allocations: {
    title: 'Allocations', question: 'What allocates?', answer: 'By type and stack', hasStacks: true,
    about: 'Samples allocations, to estimate the bytes for each type and each stack.',
    figures: ({ report }) => [['allocated, about', bytes(report.total_bytes)], ['samples', count(report.samples)]],
    View: AllocationsView,
  },
  contention: {
    title: 'Contention', question: 'Who waits for locks?', answer: 'Waits by stack', hasStacks: true,
    about: 'Times each wait for a lock that another thread holds.',
    figures: ({ report }) => [
      ['waits', count(report.count)],
      ['time waited', duration(report.total_ns)],
      ['longest', duration(report.max_ns)],
      report.unfinished > 0 && ['unfinished', count(report.unfinished), 'warn'],
    ],
    View: ContentionView,
  },
  gc: {
    title: 'GC', question: 'How is the GC?', answer: 'Pauses and heap sizes',
    about: 'Records each garbage collection, with its pause and the heap that it leaves.',
    figures: gcFigures, View: GcView,
  },
  counters: {
    title: 'Counters', question: 'How is it doing?', answer: 'CPU, memory and the thread pool',
    about: 'Charts the runtime’s counters, and those of the app’s own Meters. They keep coming while the thread pool is starved.',
    figures: countersFigures, View: CountersView,
  },
};

/** Also for one that only a newer agent has, which an export file may hold. @param {string} name @returns {Kind} */
export function kindOf(name) {
  return Object.hasOwn(KINDS, name) ? KINDS[name] : {
    title: name, question: name, answer: '', about: '', figures: () => [],
    View: () => html`<${Empty} title="This page has no view for that kind of capture">A newer clrprobe may have one.<//>`,
  };
}
