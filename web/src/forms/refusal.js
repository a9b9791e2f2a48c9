// The agent's refusal of a request, in the words of the form, and with the field that it is about.

/** @typedef {import('./fields.js').Field} Field */
/** @typedef {{message: string, field?: string, at?: Place}} Refusal */

const ABOUT_PATTERNS = /^(no method matches|no loaded assembly has the method|(a|the) pattern|(at least )?\d+ methods match|".*" matches only)/;

/** @type {[RegExp, string][]} */
const PHRASES = [
  [/^\w+(\[\d+\])?, column \d+: /, ''], // the field marks the place
  [/give several patterns as a JSON array/, 'put each pattern on a line of its own, with Shift+Enter'],
  [/PATCH its masks with \S+ first/, 'set it to Auto under “Modules and masks” on the overview'],
  [/search with \/v1\/\S+, which like a capture sees/, 'type part of a name to search, which like a capture sees'],
  [/Leave that field out/, 'Leave that field empty'],
];

/**
 * The app's own names appear in messages too, so a field with an everyday name counts only where
 * the agent marks it as one.
 * @param {string} text @param {Field} field
 */
function withLabel(text, { name, label }) {
  const inProse = name.includes('_') ? `|(?<=[a-z] )${name}\\b` : '';
  const quoted = name === 'this' ? '' : `|\`${name}\`(?! says| counts)`;
  return text.replace(`, as in "${name}": `, ', as in ').replace(new RegExp(`^"${name}"|^${name}(?=: )${quoted}${inProse}`, 'g'), `“${label}”`);
}

/** Only a mistake in a condition or a path comes with its place. @param {string} message @param {Field[]} fields */
function fieldNamedBy(message, fields) {
  return fields.find(({ name }) => message.startsWith(`"${name}" `) || message.startsWith(`${name}: `)) ??
    fields.find(({ type }) => type === 'methods' && ABOUT_PATTERNS.test(message));
}

/** @param {import('../agent/client.js').Problem} problem @param {Field[]} fields @returns {Refusal} */
export function refusalOf({ message, at }, fields) {
  const field = at ? fields.find(({ name }) => name === at.field) : fieldNamedBy(message, fields);
  const plain = PHRASES.reduce((text, [inApi, inForm]) => text.replace(inApi, inForm), message);
  return { message: fields.reduce(withLabel, plain), field: field?.name, at };
}
