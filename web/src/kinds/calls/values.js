// What a call's values are: their parts, their paths, and how they read in one line.
import { LongNumber } from '../../agent/event-json.js';
import { shortType } from '../../lib/format.js';
import { notesOf, pathTo } from './notes.js';

/** @typedef {Map<string, import('./notes.js').Note>} Notes */

/**
 * @typedef {object} Part A value at a place in a call.
 * @property {string} name
 * @property {any} value
 * @property {string} path As the event's `cut` spells it.
 * @property {string | null} expression As a condition spells it, if one can read it.
 * @property {import('./notes.js').Note} note
 * @property {Notes} notes Those of its whole call.
 */

const CSHARP_NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;
/** Not the app's own: it was redacted, unreadable or a repeat. */
const MADE_UP_KEY = /^\$[^$]|<redacted>|\uFFFD/;
const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;
const VALUE_FIELDS = ['this', 'arguments', 'locals', 'selected', 'out', 'return', 'steps', 'stack', 'value'];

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
export const hasParts = (value) =>
  typeof value === 'object' && value !== null && !isMissing(value) && !(value instanceof Utf8 || value instanceof LongNumber);
/** @param {any} value */
export const missingText = ({ $cut }) => (Object.hasOwn(MISSING, $cut) ? MISSING[$cut] : `cut: ${$cut}`);

/** JavaScript puts keys that look like numbers first, sorted. @param {Fields} dictionary @param {TypedKey[]} keys */
function inOrder(dictionary, keys) {
  const names = [...new Set([...keys.map(({ name }) => name), ...Object.keys(dictionary)])];
  return new Proxy(dictionary, { ownKeys: () => names });
}

/** @param {any} value @param {string} path @param {Notes} notes @param {boolean} decodes @returns {any} */
function restoreAt(value, path, notes, decodes) {
  const { isUtf8, keys } = notes.get(path) ?? {};
  if (typeof value === 'string') return decodes && isUtf8 && BASE64.test(value) ? new Utf8(value) : value;
  if (!hasParts(value)) return value;
  if (Array.isArray(value)) return value.map((item, i) => restoreAt(item, `${path}[${i}]`, notes, decodes));
  const copy = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, restoreAt(item, pathTo(path, key), notes, decodes)]));
  return keys ? inOrder(copy, keys) : copy;
}

/** The call with each dictionary's keys in their order. @param {NotedEvent} call @param {boolean} decodes @returns {NotedEvent} */
function restored(call, decodes) {
  const copy = { ...call };
  for (const field of VALUE_FIELDS) if (field in call) copy[field] = restoreAt(call[field], field, notesOf(call), decodes);
  return copy;
}

/** As the API gives it by default. @param {NotedEvent} call */
export const jsonOf = (call) => JSON.stringify({ ...restored(call, false), types: undefined }, null, 2);

/** @type {WeakMap<NotedEvent, any>} */
const decodedCalls = new WeakMap();

/**
 * The call or request with its keys in order, and a Utf8 in place of each base64 value that is text.
 * @template {NotedEvent} T
 * @param {T} call
 * @returns {T}
 */
export function decoded(call) {
  if (!call.utf8 && !call.types?.some(({ keys }) => keys)) return call;
  let copy = decodedCalls.get(call);
  if (!copy) decodedCalls.set(call, (copy = restored(call, true)));
  return copy;
}

/** @param {Notes} notes @param {Omit<Part, 'note' | 'notes'>} place @returns {Part} */
function partAt(notes, place) {
  const note = notes.get(place.path) ?? {};
  return { ...place, note, notes, expression: note.hasCutKey ? null : place.expression };
}

/** How a condition goes from an object to one of its parts, if it can. @param {Part} holder @returns {(key: string) => string | null} */
function stepsFrom({ value, note }) {
  if ('$type' in value) return (key) => (CSHARP_NAME.test(key) ? `.${key}` : null);
  const types = new Map(note.keys?.map(({ name, type }) => [name, type]));
  return (key) => {
    if (MADE_UP_KEY.test(key)) return null;
    const isNumber = (types.get(key) ?? 'number') === 'number' && /^-?\d+(\.\d+)?$/.test(key);
    return `[${isNumber ? key : JSON.stringify(key.replace(/^\$\$/, '$'))}]`;
  };
}

/** An entry of a dictionary whose keys no literal can spell. @param {any} item */
const isPair = (item) => hasParts(item) && String(Object.keys(item)) === 'Key,Value';

/** @param {Part} part @returns {Part[]} */
export function partsOf(part) {
  const { value, path, expression, notes } = part;
  if (!hasParts(value)) return [];
  /** @param {string | null} step */
  const after = (step) => expression && step && expression + step;
  if (Array.isArray(value)) {
    return value.map((item, i) =>
      partAt(notes, { name: `[${i}]`, value: item, path: `${path}[${i}]`, expression: after(isPair(item) ? null : `[${i}]`) }));
  }
  const stepTo = stepsFrom(part);
  return Object.keys(value).filter((key) => key !== '$type').map((key) => partAt(notes, {
    name: key.replace(/^\$\$/, '$'),
    value: value[key],
    path: path.startsWith('exception') ? `${path}.${key === 'Message' ? 'message' : 'inner'}` : pathTo(path, key),
    expression: after(stepTo(key)),
  }));
}

/** As an object, under the names that a condition uses. @param {Thrown} thrown @returns {object} */
function exceptionValue(thrown) {
  if (isMissing(thrown)) return thrown;
  const { type, message = null, inner } = thrown;
  return { $type: type, Message: message, ...(inner && { InnerException: exceptionValue(inner) }) };
}

/** @param {Fields | undefined} values By name. @param {string} path Theirs. @param {boolean} isReadable */
const namedAt = (values, path, isReadable) => Object.entries(values ?? {}).map(([name, value]) =>
  ({ name, value, path: pathTo(path, name), expression: isReadable ? name : null }));

/** @param {Call} event @param {boolean} isReadable Only a condition at a line can name a local. @returns {Part[]} */
export const localsOf = (event, isReadable) =>
  namedAt(decoded(event).locals, 'locals', isReadable).map((place) => partAt(notesOf(event), place));

/** The values of a frame of an exception's stack. No condition is judged at a throw. @param {StackEvent} event @param {number} index */
export function variablesOf(event, index) {
  const frame = decoded(event).stack?.[index];
  const path = `stack[${index}]`;
  const self = frame?.this === undefined ? [] : [{ name: 'this', value: frame.this, path: `${path}.this`, expression: null }];
  const [inputs, locals] = [[...self, ...namedAt(frame?.arguments, `${path}.arguments`, false)], namedAt(frame?.locals, `${path}.locals`, false)]
    .map((places) => places.map((place) => partAt(notesOf(event), place)));
  return { inputs, locals };
}

/** An object or a static field under this name, or else its selected paths. @param {ValueEvent} event @param {string} name @returns {Part[]} */
export function subjectOf(event, name) {
  const { value, selected } = decoded(event);
  const places = selected ? namedAt(selected, 'selected', false).map((place) => ({ ...place, name: place.name.replace(/^this/, () => name) }))
    : [{ name, value, path: 'value', expression: null }];
  return places.map((place) => partAt(notesOf(event), place));
}

/** All but the locals. @param {Call} event @returns {Part[]} */
export function rootsOf(event) {
  const call = decoded(event);
  /** @param {string} field @param {string} prefix @param {boolean} isReadable */
  const named = (field, prefix, isReadable) =>
    namedAt(call[field], field, isReadable).map((place) => ({ ...place, name: prefix + place.name }));
  /** @param {string} name @param {any} value @param {string} expression */
  const single = (name, value, expression) => (value === undefined ? [] : [{ name, value, path: name, expression }]);
  return [
    ...single('this', call.this, 'this'),
    ...named('arguments', '', true),
    ...named('selected', '', true),
    ...named('out', 'out ', false),
    ...single('return', call.return, '$return'),
    ...single('exception', call.exception && exceptionValue(call.exception), '$exception'),
  ].map((place) => partAt(notesOf(event), place));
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
  if (value instanceof LongNumber) return value.text;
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

/** Of a call, a request or a step. @param {Fields} timed @returns {number | undefined} */
export const timeOf = (timed) => timed.duration_ns ?? timed.running_ns;
