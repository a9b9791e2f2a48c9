// Export files that no shop would give: awkward names, no results, very many results, and old formats.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';

export const LONG_NAME =
  'Contoso.Commerce.Infrastructure.Persistence.CachingRepository<System.Collections.Generic.Dictionary<' +
  'System.String, System.Collections.Generic.List<Contoso.Commerce.Domain.OrderLine>>, System.Guid>.' +
  'FindAllMatchingTheSpecificationAsync<Contoso.Commerce.Domain.Specifications.OpenOrders>';

const START = Date.parse('2026-03-01T09:30:00Z');
const timeAt = (ms) => new Date(START + ms).toISOString().replace('Z', '000Z');

export function exportOf(kind, report, events = [], changes = {}) {
  const capture = {
    id: 'made-up', kind, process: { id: 'p', pid: 1, name: 'app' }, request: { kind }, state: 'done',
    started: timeAt(0), ended: timeAt(60_000), end_reason: 'duration', error: null, stats: {}, warnings: [], ...changes,
  };
  const numbered = events.map((event, i) => ({ seq: i + 1, time: timeAt(i * 7), ...event }));
  return { format: 'clrprobe-export', version: 1, capture, report, events: numbered };
}

const rootOf = (children, weight) => ({ method: '[all]', total_ns: weight, self_ns: 0, bytes: weight, children });

/** One of each kind, in which every name and every string holds `text`. */
export function exportsNamed(text) {
  const thread = { id: 7, name: text };
  const frame = { method: `App.${text}`, signature: `Run(${text} item)`, module: text, file: text, line: 3 };
  const node = (weight, children) => ({ ...frame, calls: 1, total_ns: weight, self_ns: 4e6, bytes: weight, children });
  const tree = rootOf([node(9e6, [node(5e6, [])])], 9e6);
  const stats = { calls: 12, matched: 12, recorded: 2, skipped: 7, dropped: 3, undecided: 0 };
  const common = (request) => ({
    process: { id: 'p', pid: 1, name: text }, request: { label: text, ...request }, stats, warnings: [text],
  });
  const probed = {
    ...common({ methods: text, when: text }),
    methods: [{ ...frame, state: 'armed' }, { ...frame, state: 'refused', reason: text }],
  };
  const item = { $type: text, Text: text, Map: { [text]: [1, 2] }, Deep: { $cut: 'depth' }, Odd: { $cut: 'unreadable', $reason: text } };
  const call = {
    ...frame, thread, arguments: { item }, duration_ns: 9e6, stack: [frame], trace_id: text,
    cut: [{ path: 'arguments.item.Text', length: 5000 }],
  };
  const calls = [{ ...call, exception: { type: text, message: text, inner: { type: text, message: text } } }, { ...call, return: text }];
  const thrown = { type: text, message: text, stack: [frame], caught_in: frame };
  const thrownWithValues = { ...thrown, thread, null: text, stack: [{ ...frame, locals: { item } }] };
  const places = probed.methods.map((method) => ({ ...method, at: text }));
  const pass = { ...frame, thread, arguments: { item }, locals: { [text]: text } };
  const heap = { gen0: 0, gen1: 1e5, gen2: 1e6, loh: 2e5, poh: 1e4, non_gc: 0 };
  const endpoint = { verb: 'GET', route: text, handler: frame.method };
  const total = { count: 12, failures: 1, unfinished: 1, total_ns: 9e6 };
  const totals = {
    routes: [{ ...endpoint, ...total }], sql: [{ ...total, text, most_per_request: 9 }], http: [{ ...total, verb: 'GET', host: text }],
  };
  const exception = { type: text, message: text };
  const steps = [
    { type: 'sql', text, parameters: { [text]: text } }, { type: 'http', verb: 'GET', url: text },
    { type: 'log', level: 'Error', category: text, message: text }, { type: 'exception', thrown_in: frame },
  ].map((step) => ({ start_ns: 1e6, duration_ns: 0, exception, ...step }));
  const request = { ...endpoint, path: text, query: '', status: 500, duration_ns: 9e6, exception, steps };
  return [
    exportOf('arguments', { methods: [{ ...frame, stats }] }, calls, probed),
    exportOf('locals', { places: places.map((place) => ({ ...place, stats })) }, [pass], { ...common({ at: text, when: text }), places }),
    exportOf('trace', { tree, methods: [] }, calls.map((each) => ({ ...each, tree: tree.children[0] })), probed),
    exportOf('cpu', { wall_ns: 1e9, total_ns: 9e6, samples: 9, threads: [{ ...thread, total_ns: 9e6 }], tree }, [], common()),
    exportOf('allocations', { total_bytes: 9e6, types: [{ type: text, bytes: 9e6 }], tree }, [], common()),
    exportOf('contention', { count: 1, total_ns: 9e6, tree }, [], common()),
    exportOf('stacks', { pause_ns: 1e6, groups: [{ count: 1, unchanged: 1, idle: false, threads: [thread], stack: [frame, frame] }] }, [], common()),
    exportOf('exceptions', { count: 12, groups: [{ ...thrown, count: 12, thrown_in: frame }] }, [thrownWithValues], common({ values: true })),
    exportOf('gc', { collections: { gen0: 1, gen1: 0, gen2: 0 }, pause_ns: 1e6, max_pause_ns: 1e6 },
      [{ generation: 0, background: false, pause_ns: 1e6, duration_ns: 1e6, heap }], common()),
    exportOf('counters', { counters: [{ name: `${text}/${text}{${text}}`, unit: text, min: 1, mean: 1, max: 1, last: 1 }] },
      [{ duration_ns: 1e9, values: { [`${text}/${text}{${text}}`]: 1 } }], common()),
    exportOf('requests', totals, [request], common({ path: text })),
  ];
}

/** One of each kind, with no results. */
export function emptyExports() {
  const tree = rootOf([], 0);
  const stats = { calls: 0, matched: 0, recorded: 0, skipped: 0, dropped: 0 };
  const probed = { stats, methods: [{ method: 'App.Idle', signature: 'Idle()', state: 'armed' }] };
  return [
    exportOf('arguments', { methods: [] }, [], probed),
    exportOf('locals', { places: [] }, [], { stats, places: [] }),
    exportOf('trace', { tree, methods: [] }, [], probed),
    exportOf('cpu', { wall_ns: 1e9, total_ns: 0, samples: 0, threads: [], tree }),
    exportOf('allocations', { total_bytes: 0, samples: 0, types: [], tree }),
    exportOf('contention', { count: 0, total_ns: 0, tree }),
    exportOf('stacks', { pause_ns: 0, groups: [] }),
    exportOf('exceptions', { count: 0, groups: [] }, [], { stats }),
    exportOf('gc', { collections: { gen0: 0, gen1: 0, gen2: 0 }, pause_ns: 0, max_pause_ns: 0 }),
    exportOf('counters', { counters: [] }),
    exportOf('requests', { routes: [], sql: [], http: [] }),
  ];
}

/** A `requests` capture with queries in loops, and with every mark of something that is not known. */
export function requestsWithCaveats() {
  const orders = { verb: 'GET', route: '/orders/{id}', handler: 'App.Orders.Get' };
  const sql = (text, startMs, ms, more) => ({ type: 'sql', text, start_ns: startMs * 1e6, duration_ns: ms * 1e6, parameters: {}, ...more });
  const lines = 'select * from lines where id = $1';
  const loop = Array.from({ length: 20 }, (_, i) => sql(lines, 10 + 2 * i, 1, { parameters: { $1: i + 1 } }));
  const steps = [
    ...loop.toSpliced(1, 0, { type: 'log', start_ns: 11e6, duration_ns: 0, level: 'Information', category: 'Data', message: 'Executed' }),
    sql("select * from t1 where name = 'a'", 50, 10), sql("select * from t1 where name = 'it''s'", 60, 10),
    sql("select * from t2 where name = 'c'", 70, 5),
    sql("select * from t2 where name = 'd'", 75, 5, { exception: { type: 'Npgsql.PostgresException', message: 'deadlock' } }),
    sql('insert into notes values (@text, @key)', 80, 5, { parameters: { '@text': btoa('hi'), '@key': { $cut: 'redacted' } } }),
  ];
  const path = `steps[${steps.length - 1}].parameters["@text"]`;
  const total = (count, ms, unfinished = 0) => ({ count, failures: 0, unfinished, total_ns: ms * 1e6 });
  return exportOf('requests', {
    routes: [{ ...orders, ...total(2, 9100, 1) }, { verb: '[other]', route: '[other]', handler: null, ...total(1, 1) }],
    sql: [
      { text: '[other]', most_per_request: 30, ...total(30, 30) }, { text: lines, most_per_request: 20, ...total(20, 20) },
      { text: 'select * from t1 where name = ?', most_per_request: 2, ...total(2, 20) },
    ],
    http: [],
  }, [
    {
      ...orders, path: '/orders/1', query: '?full=1', status: 499, aborted: true, duration_ns: 100e6, least_duration_ns: 80e6,
      most_duration_ns: 120e6, steps, steps_cut: 7, steps_lost: true, utf8: [path], cut: [{ path, length: 5000 }],
    },
    { verb: 'GET', route: '/rare/{id}', handler: null, path: '/rare/1', query: '', status: 200, duration_ns: 1e6, steps: [] },
    {
      ...orders, path: '/orders/2', query: '', unfinished: true, running_ns: 9e9,
      steps: [{ type: 'http', verb: 'GET', url: 'http://rates/eur', start_ns: 1e9, unfinished: true, running_ns: 8e9 }],
    },
  ], { stats: { requests: 3, matched: 3, recorded: 3 } });
}

/** A CPU profile whose nodes all have different names, about 25 levels deep. */
export function largeProfile(nodeCount) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const nodes = [rootOf([], 0)];
  const parents = [null];
  for (let i = 1; i < nodeCount; i++) {
    parents.push(nodes[Math.floor(i * Math.sqrt(random()))]);
    const module = i % 3 ? 'app' : 'System.Linq';
    nodes.push({ method: `App.Type${i % 997}.Method${i}`, module, self_ns: 1e7, total_ns: 1e7, children: [] });
    parents[i].children.push(nodes[i]);
  }
  for (let i = nodeCount - 1; i > 0; i--) parents[i].total_ns += nodes[i].total_ns;
  const [tree] = nodes;
  return exportOf('cpu', { wall_ns: 6e11, total_ns: tree.total_ns, samples: nodeCount - 1, threads: [], tree });
}

/** A `gc` capture with a collection every 7 ms. */
export function collections(count) {
  const events = Array.from({ length: count }, (_, i) => ({
    generation: i % 3, pause_ns: 1e6 + 1e4 * i, duration_ns: 2e7, heap: { gen0: 1e5, gen1: 2e6, gen2: 3e7 + 1e4 * i, loh: 4e6, poh: 5e4 },
  }));
  return exportOf('gc', { collections: { gen0: count, gen1: 0, gen2: 0 }, pause_ns: 1e9, max_pause_ns: 2e7 }, events);
}

/** The text of each export in the archives of tests/formats. */
export function releasedExports() {
  const cwd = new URL('../../formats', import.meta.url);
  const tar = (...words) => execFileSync('tar', words, { cwd, encoding: 'utf8' });
  return readdirSync(cwd).filter((name) => name.endsWith('.tar.gz')).flatMap((archive) =>
    tar('-tf', archive).match(/.*\.export\.json/g).map((member) => tar('-xOf', archive, member)));
}
