// What a call's values are: their parts, their paths, and how they read in one line.
import { shortType } from '../../lib/format.js';

/**
 * @typedef {object} Part A value at a place in a call.
 * @property {string} name
 * @property {any} value
 * @property {string} path As the event's `cut` spells it.
 * @property {string | null} expression As a condition spells it, if one can read it.
 */

const IDENTIFIER = /^[A-Za-z_]\w*$/;
const CSHARP_NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;
const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;
const VALUE_FIELDS = ['this', 'arguments', 'selected', 'out', 'return'];

/** @type {Record<string, string>} */
const MISSING = {
  redacted: 'redacted', depth: 'cut: too deep', cycle: 'cut: a cycle', size: 'cut: too large', unreadable: 'unreadable',
};

/** Bytes that are UTF-8 text. An event holds them as base64, and lists their paths. */
export class Utf8 {
  /** @param {string} base64 */
  constructor(base64) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    this.length = bytes.length;
    // Streaming leaves out a last character that was cut in two.
    this.text = new TextDecoder().decode(bytes, { stream: true });
  }

  toJSON() {
    return this.text;
  }
}

/** @param {any} value */
export const isMissing = (value) => typeof value?.$cut === 'string';
/** @param {any} value */
export const hasParts = (value) => typeof value === 'object' && value !== null && !isMissing(value) && !(value instanceof Utf8);
/** @param {any} value */
export const missingText = ({ $cut }) => (Object.hasOwn(MISSING, $cut) ? MISSING[$cut] : `cut: ${$cut}`);

/** @param {string} path @param {string} key */
const pathTo = (path, key) => (IDENTIFIER.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`);

/** @param {any} value @param {string} path @param {Set<string>} paths @returns {any} */
function decodeAt(value, path, paths) {
  if (typeof value === 'string') return paths.has(path) && BASE64.test(value) ? new Utf8(value) : value;
  if (!hasParts(value)) return value;
  if (Array.isArray(value)) return value.map((item, i) => decodeAt(item, `${path}[${i}]`, paths));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, decodeAt(item, pathTo(path, key), paths)]));
}

/** @type {WeakMap<Call, Call>} */
const decodedCalls = new WeakMap();

/** The call with a Utf8 in place of each base64 value that is text. @param {Call} call @returns {Call} */
export function decoded(call) {
  if (!Array.isArray(call.utf8)) return call;
  let copy = decodedCalls.get(call);
  if (!copy) {
    const paths = new Set(call.utf8);
    copy = { ...call };
    for (const field of VALUE_FIELDS) if (field in call) copy[field] = decodeAt(call[field], field, paths);
    decodedCalls.set(call, copy);
  }
  return copy;
}

/** @param {any} holder @param {string} key @param {string} expression The holder's. */
function expressionTo(holder, key, expression) {
  if ('$type' in holder) return CSHARP_NAME.test(key) ? `${expression}.${key}` : null;
  return `${expression}[${/^-?\d+$/.test(key) ? key : JSON.stringify(key.replace(/^\$\$/, '$'))}]`;
}

/** @param {Part} part @returns {Part[]} */
export function partsOf({ value, path, expression }) {
  if (!hasParts(value)) return [];
  if (Array.isArray(value)) {
    return value.map((item, i) =>
      ({ name: `[${i}]`, value: item, path: `${path}[${i}]`, expression: expression && `${expression}[${i}]` }));
  }
  return Object.keys(value).filter((key) => key !== '$type').map((key) => ({
    name: key.replace(/^\$\$/, '$'),
    value: value[key],
    path: path.startsWith('exception') ? `${path}.${key === 'Message' ? 'message' : 'inner'}` : pathTo(path, key),
    expression: expression && expressionTo(value, key, expression),
  }));
}

/** As an object, under the names that a condition uses. @param {Thrown} thrown @returns {object} */
function exceptionValue(thrown) {
  if (isMissing(thrown)) return thrown;
  const { type, message = null, inner } = thrown;
  return { $type: type, Message: message, ...(inner && { InnerException: exceptionValue(inner) }) };
}

/** @param {Call} event @returns {Part[]} */
export function rootsOf(event) {
  const call = decoded(event);
  /** @param {string} field @param {string} prefix @param {boolean} isReadable */
  const named = (field, prefix, isReadable) => Object.entries(call[field] ?? {}).map(([name, value]) =>
    ({ name: prefix + name, value, path: pathTo(field, name), expression: isReadable ? name : null }));
  /** @param {string} name @param {any} value @param {string} expression */
  const single = (name, value, expression) => (value === undefined ? [] : [{ name, value, path: name, expression }]);
  return [
    ...single('this', call.this, 'this'),
    ...named('arguments', '', true),
    ...named('selected', '', true),
    ...named('out', 'out ', false),
    ...single('return', call.return, '$return'),
    ...single('exception', call.exception && exceptionValue(call.exception), '$exception'),
  ];
}

/**
 * At most about `room` characters. A terse one leaves out the names of fields, which would be the
 * same in every row.
 * @param {any} value @param {number} room
 * @returns {string}
 */
export function preview(value, room, terse = false) {
  if (isMissing(value)) return `‹${missingText(value)}›`;
  if (value instanceof Utf8) return `utf8 ${preview(value.text, room)}`;
  if (!hasParts(value)) return JSON.stringify(typeof value === 'string' && value.length > room ? `${value.slice(0, room)}…` : value);
  const isList = Array.isArray(value);
  let text = '';
  for (const key in value) {
    if (key === '$type') continue;
    text += text && ', ';
    if (text.length >= room) {
      text += '…';
      break;
    }
    text += `${isList || (terse && value.$type) ? '' : `${key}: `}${preview(value[key], room - text.length, terse)}`;
  }
  return isList ? `[${text}]` : `{${text}}`;
}

/** @param {Call} call */
export function outcomeOf(call) {
  if (call.exception) return { text: shortType(call.exception.type ?? 'exception'), tone: 'bad' };
  if (call.unfinished) return { text: 'unfinished', tone: 'warn' };
  if ('return' in call) return { text: preview(decoded(call).return, 80, true), tone: '' };
  return { text: call.duration_ns === undefined ? 'not seen' : 'returned', tone: 'dim' };
}

/** @param {Call} call */
export const timeOf = (call) => call.duration_ns ?? call.running_ns;
