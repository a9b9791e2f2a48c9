// The agent's refusal of a request, in the words of the form, and with the field that it is about.
import { inFormWords } from './wording.js';

/** @typedef {import('./fields.js').Field} Field */
/** @typedef {{message: string, field?: string, at?: Place}} Refusal */

const ABOUT_PATTERNS = /^(no method matches|no loaded assembly has the method|(a|the) pattern|(at least )?\d+ methods match|".*" matches only)/;
const ABOUT_LINES = /^(no loaded assembly is known to be built from|line \d+ of |these places |the code of that line)/;

/** Only a mistake in a condition or a path comes with its place. @param {string} message @param {Field[]} fields */
function fieldNamedBy(message, fields) {
  return fields.find(({ name }) => message.startsWith(`"${name}" `) || message.startsWith(`${name}: `)) ??
    fields.find(({ type }) => type === 'methods' && ABOUT_PATTERNS.test(message)) ??
    fields.find(({ name }) => name === 'at' && ABOUT_LINES.test(message));
}

/** @param {import('../agent/client.js').Problem} problem @param {Field[]} fields @returns {Refusal} */
export function refusalOf({ message, at }, fields) {
  const field = at ? fields.find(({ name }) => name === at.field) : fieldNamedBy(message, fields);
  return { message: inFormWords(message, fields), field: field?.name, at };
}
