// The conditions that a value suggests. Each is true of the call that the value came from.
import { LongNumber } from '../../agent/event-json.js';
import { hasParts, isMissing, Utf8 } from './values.js';

const NUMBER = /^-?\d+(\.\d+)?$/;
/** As long as a decimal. The app rounds a much longer number, or cannot read it. */
const EXACT_FRACTION = /^-?[\d.]{1,29}$/;
/** Where the text that is shown stops being the app's own. U+FFFD may stand for a lone surrogate. */
const STAND_IN = /<redacted>|<more is computed>|\uFFFD/;
/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, 's'], [1e6, 'ms'], [1e3, 'us'], [1, 'ns']];

/** @param {string} subject @param {string | number} number */
function forNumber(subject, number) {
  // Neither has a literal. Only NaN differs from itself, and 1e999 is rounded to infinity.
  if (number === 'NaN') return [`${subject} != ${subject}`];
  if (String(number).endsWith('Infinity')) return [`${subject} == ${String(number).replace('Infinity', '1e999')}`];
  return [
    ...(Number(number) < 0 ? [`${subject} < 0`] : []),
    ...['==', '>=', '<='].map((operator) => `${subject} ${operator} ${number}`),
  ];
}

/** @param {string} subject @param {string} text @param {boolean} isCut */
function forText(subject, text, isCut) {
  const [known] = text.split(STAND_IN);
  if (!isCut && known === text && text.length <= 200) return [`${subject} == ${JSON.stringify(text)}`];
  return [known ? `${subject}.StartsWith(${JSON.stringify([...known].slice(0, 60).join(''))})` : `${subject} != null`];
}

/** @param {string} subject @param {string} text @param {import('./notes.js').Note} note @param {boolean} hasTypes */
function forString(subject, text, { type, length }, hasTypes) {
  if (type === 'number') return length === undefined ? forNumber(subject, text) : [];
  if (type === 'bytes') return forNumber(`${subject}.Length`, length ?? Math.floor((text.replace(/=+$/, '').length * 3) / 4));
  if (type === 'pointer') return [];
  // An export without types does not tell a decimal or a long integer from text.
  return [...(!hasTypes && NUMBER.test(text) ? forNumber(subject, text) : []), ...forText(subject, text, length !== undefined)];
}

/** It is rounded down, so that a call of this time meets it. @param {number} ns */
export function atLeastAsSlow(ns) {
  const rounded = ns - (ns % 10 ** Math.max(0, String(ns).length - 3));
  const [size, unit] = TIME_UNITS.find(([least]) => rounded >= least) ?? [1, 'ns'];
  return `$duration >= ${rounded / size}${unit}`;
}

/** @param {import('./values.js').Part} part @param {Call} call @returns {string[]} */
export function conditionsFor({ expression: subject, value, note }, call) {
  if (!subject) return [];
  // A condition can say nothing sure of any other value that is missing.
  if (isMissing(value)) return ['depth', 'cycle'].includes(value.$cut) ? [`${subject} != null`] : [];
  if (value instanceof Utf8) return forNumber(`${subject}.Length`, note.length ?? value.length);
  if (value instanceof LongNumber) return EXACT_FRACTION.test(value.text) && note.length === undefined ? forNumber(subject, value.text) : [];
  if (typeof value === 'number') return subject === '$duration' ? [atLeastAsSlow(call.least_duration_ns ?? value)] : forNumber(subject, value);
  if (typeof value === 'string') return forString(subject, value, note, 'types' in call);
  if (!hasParts(value)) return [`${subject} == ${value}`];
  if ('$type' in value) {
    const type = subject === '$exception' ? 'Type' : '$type';
    return [`${subject}.${type} == ${JSON.stringify(value.$type)}`, `${subject} != null`];
  }
  return forNumber(`${subject}.Count`, note.length ?? Object.keys(value).length);
}

/** Both must hold. @param {string} first @param {string} second */
export const both = (first, second) => `${first.includes('||') ? `(${first})` : first} && ${second}`;
