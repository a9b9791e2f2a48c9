// What the lists of calls and of requests share: their orders, their filter, and the event that an address names.
import { replaceQuery, useAddress } from '../lib/address.js';
import { plural } from '../lib/format.js';
import { html, useState } from '../lib/libraries.js';
import { Segments } from '../ui/controls.js';
import { sentence } from '../ui/notices.js';
import { timeOf } from './calls/values.js';

const MIN_TRACE_DIGITS = 8;

/** Events are stored as they end. Their times all have one width, so they sort as text. @param {StoredEvent} a @param {StoredEvent} b */
const byStart = (a, b) => Number(a.time > b.time) - Number(a.time < b.time) || a.seq - b.seq;

/** @type {Record<string, (a: StoredEvent, b: StoredEvent) => number>} */
const ORDERS = {
  oldest: byStart,
  newest: (a, b) => byStart(b, a),
  slowest: (a, b) => (timeOf(b) ?? 0) - (timeOf(a) ?? 0),
};

/**
 * The order that the address names, the control that changes it, and the table's `arrangement`.
 * @param {string} usual @param {string} noun The name of the chosen event in the address.
 */
export function useOrder(usual, noun, isTimed = true) {
  const { query } = useAddress();
  const options = [['oldest', 'Oldest'], ['newest', 'Newest'], ...(isTimed ? [['slowest', 'Slowest']] : [])];
  const order = options.some(([name]) => name === query.order) ? query.order : usual;
  const [sortings, setSortings] = useState(0);

  /** Goes to the top, also if the order stays the same. @param {string} next */
  function sort(next) {
    replaceQuery({ order: next, [noun]: '' });
    setSortings(sortings + 1);
  }

  const control = html`<${Segments} label="Order" options=${options} value=${order} onChange=${sort} />`;
  return { compare: ORDERS[order], control, arrangement: [sortings, query.failed, query.q].join() };
}

/**
 * Returns what makes, of the text of a search, the test that an event holds all its words.
 * @template {StoredEvent} T
 * @param {(event: T) => string} textOf It leaves out times and the trace id, since their digits would match any number.
 */
export function matcherOf(textOf) {
  /** @type {WeakMap<T, string>} */
  const texts = new WeakMap();
  /** @param {T} event @param {string} word */
  function holds(event, word) {
    let text = texts.get(event);
    if (text === undefined) texts.set(event, (text = textOf(event).toLowerCase()));
    return text.includes(word) || (word.length >= MIN_TRACE_DIGITS && event.trace_id?.startsWith(word));
  }
  return (search = '') => {
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    return (/** @type {T} */ event) => words.every((word) => holds(event, word));
  };
}

/** @template {StoredEvent} T @param {T[]} events @param {string | undefined} seq */
export const findEvent = (events, seq) => (seq ? events.find((event) => event.seq === Number(seq)) : undefined);

/** For an event that the address names, and the page does not have. @param {{noun: string, seq: string, results: Results}} props */
export function Absent({ noun, seq, results: { capture, events, rest } }) {
  if (rest === 'loading') return null;
  const text = rest ? `${noun} #${seq} is not among those that the page holds.`
    : `There is no ${noun} #${seq}. This capture has ${plural(events.length, noun)}${capture.state === 'running' ? ' so far' : ''}.`;
  return html`<p class="notice warn" role="status"><span>${sentence(text)}</span></p>`;
}
