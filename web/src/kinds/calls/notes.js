// What an event says about its values beside their JSON: which were cut, and of which type they are.

const IDENTIFIER = /^[A-Za-z_]\w*$/;

/** @param {string} path @param {string} key */
export const pathTo = (path, key) => (IDENTIFIER.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`);

/** The agent escapes more characters in a key than `pathTo` does. @param {string} path */
const respelled = (path) => path.replace(/"(?:[^"\\]|\\.)*"/g, (key) => JSON.stringify(JSON.parse(key)));

/**
 * @typedef {object} Note
 * @property {number} [length] The true one, if the value was cut.
 * @property {boolean} [hasCutKey] The key that it is under was cut.
 * @property {boolean} [isUtf8]
 * @property {string} [type]
 * @property {TypedKey[]} [keys] A dictionary's, in order.
 */

/** @type {WeakMap<NotedEvent, Map<string, Note>>} */
const notesOfCalls = new WeakMap();

/** By path. @param {NotedEvent} call */
export function notesOf(call) {
  const known = notesOfCalls.get(call);
  if (known) return known;
  /** @type {Map<string, Note>} */
  const notes = new Map();
  /** @param {string} path @param {Note} note */
  const add = (path, note) => notes.set(respelled(path), { ...notes.get(respelled(path)), ...note });
  for (const { path, length, key } of call.cut ?? []) add(path, key ? { hasCutKey: true } : { length });
  for (const path of call.utf8 ?? []) add(path, { isUtf8: true });
  for (const { path, type, keys } of call.types ?? []) add(path, { type, keys });
  notesOfCalls.set(call, notes);
  return notes;
}
