// The fields of each kind's request. An empty field is left out, so that the agent's default holds.

/**
 * @typedef {object} Field
 * @property {string} name As in the API.
 * @property {string} label
 * @property {'methods' | 'lines' | 'code' | 'text' | 'number' | 'switch' | 'choice'} type
 * @property {string} [placeholder]
 * @property {string} [hint]
 * @property {string} [initial] For a choice that is wiser on the page than the agent's default.
 * @property {[string, string][]} [choices]
 * @property {boolean} [rare] It is under "More options".
 */

/** @param {string} name @param {string} label @param {number} usual @returns {Field} */
const number = (name, label, usual, rare = true) => ({ name, label, type: 'number', placeholder: String(usual), rare });

/** @param {number} seconds @returns {Field[]} */
export const commonFields = (seconds) => [
  { name: 'duration', label: 'Stop after', type: 'text', placeholder: `${seconds}s` },
  { name: 'label', label: 'Label', type: 'text', placeholder: 'optional' },
];

/** @type {Field[]} */
const CALL_FIELDS = [
  {
    name: 'methods', label: 'Methods', type: 'methods', placeholder: 'Type part of a name',
    hint: 'Or a pattern such as Checkout.* or Checkout.cs:42, or a line of a stack trace. One to a line.',
  },
  {
    name: 'when', label: 'Only when', type: 'code', placeholder: 'always',
    hint: 'As in C#: order.Tenant == "acme", $return < 0, $duration > 250ms, $exception != null',
  },
  number('max_events', 'Calls to record', 100, false),
  { name: 'select', label: 'Record only these paths', type: 'lines', placeholder: 'order.Id', rare: true },
  number('max_per_second', 'Calls a second', 1000),
  number('max_methods', 'Methods at most', 100),
  number('max_overhead', 'Share of the app’s CPU at most', 0.1),
  number('depth', 'Levels of objects', 3),
  number('items', 'Items of a collection', 100),
  number('chars', 'Characters of a string', 1000),
];

/** @type {Field[]} */
const CALL_SWITCHES = [
  { name: 'this', label: 'Record this', type: 'switch', rare: true },
  { name: 'stack', label: 'Record the callers', type: 'switch', rare: true },
  { name: 'keep_counting', label: 'Keep counting after the last call', type: 'switch', rare: true },
];

/** @type {Record<string, Field[]>} */
export const FIELDS = {
  arguments: [
    ...CALL_FIELDS,
    { name: 'engine', label: 'Engine', type: 'choice', choices: [['', 'rejit'], ['elt', 'elt']], rare: true },
    ...CALL_SWITCHES,
  ],
  trace: [
    { name: 'include', label: 'Also follow into', type: 'lines', placeholder: 'Npgsql.*', rare: true },
    ...CALL_FIELDS,
    number('callees', 'Levels of callees', 2, false),
    ...CALL_SWITCHES,
  ],
  cpu: [number('hz', 'Samples a second', 100, false)],
  stacks: [
    { ...number('samples', 'Samples', 1, false), initial: '5' },
    { name: 'interval', label: 'Between samples', type: 'text', placeholder: '100ms' },
  ],
  exceptions: [
    { name: 'types', label: 'Types', type: 'lines', placeholder: 'all', hint: 'Patterns, one to a line. Subclasses match too.' },
    number('max_events', 'Stacks to record', 100, false),
    number('max_per_second', 'Stacks a second', 1000),
  ],
};
