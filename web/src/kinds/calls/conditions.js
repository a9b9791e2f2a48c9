// The conditions that a value suggests.
import { hasParts, isMissing, Utf8 } from './values.js';

/** @param {string} subject @param {string | number} number */
const comparisons = (subject, number) => [
  ...(Number(number) < 0 ? [`${subject} < 0`] : []),
  ...['==', '>=', '<=', '!='].map((operator) => `${subject} ${operator} ${number}`),
];

/** @param {string} subject @param {string} text @param {boolean} isCut */
function forText(subject, text, isCut) {
  if (isCut || text.length > 200) return [`${subject}.StartsWith(${JSON.stringify([...text].slice(0, 60).join(''))})`];
  const quoted = ['==', '!='].map((operator) => `${subject} ${operator} ${JSON.stringify(text)}`);
  // A decimal and a long integer also come as strings, and nothing tells them from text.
  if (/^-?\d+\.\d+$/.test(text)) return [...comparisons(subject, text), quoted[0]];
  return /^-?\d+$/.test(text) ? [...quoted, ...comparisons(subject, text)] : quoted;
}

/**
 * @param {import('./values.js').Part} part
 * @param {number | undefined} length Its true length, if it was cut.
 * @returns {string[]}
 */
export function conditionsFor({ expression: subject, value }, length) {
  if (!subject || value?.$cut === 'redacted') return [];
  if (isMissing(value)) return [`${subject} != null`];
  if (value instanceof Utf8) return comparisons(`${subject}.Length`, length ?? value.length).slice(0, 3);
  if (typeof value === 'number') return comparisons(subject, value);
  if (typeof value === 'string') return forText(subject, value, length !== undefined);
  if (!hasParts(value)) return [`${subject} == ${value}`, `${subject} != ${value}`];
  if ('$type' in value) {
    const type = subject === '$exception' ? 'Type' : '$type';
    return [`${subject}.${type} == ${JSON.stringify(value.$type)}`, `${subject} != null`];
  }
  return comparisons(`${subject}.Count`, length ?? Object.keys(value).length).slice(0, 3);
}

/** Both must hold. @param {string} first @param {string} second */
export const both = (first, second) => `${first.includes('||') ? `(${first})` : first} && ${second}`;
