// Puts the agent's messages, which speak of the API, in the words of the form.

/** @typedef {import('./fields.js').Field} Field */

/** @type {[RegExp, string][]} */
const PHRASES = [
  [/^\w+(\[\d+\])?, column \d+: /, ''], // the field marks the place
  [/give several patterns as a JSON array/, 'put each pattern on a line of its own, with Shift+Enter'],
  [/PATCH its masks with \S+ first/, 'set it to Auto under “Modules and masks” on the overview'],
  [/search with \/v1\/\S+, which like a capture sees/, 'type part of a name to search, which like a capture sees'],
  [/Leave that field out/, 'Leave that field empty'],
  [/, depth, items or chars\b/, ', `depth`, `items` or `chars`'],
  [/the kind `locals`/, '“What are the locals at this line?”'],
  [/the kind `arguments` with `locals`/, '“Which values?”, and have it record the locals'],
  [/the kind `arguments`/, '“Which values?”'],
  [/`(?:methods|callees|places)` says (which and why|why)\.$/, 'the lines below say $1.'],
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

/** @param {string} message @param {Field[]} fields */
export function inFormWords(message, fields) {
  return fields.reduce(withLabel, PHRASES.reduce((text, [inApi, inForm]) => text.replace(inApi, inForm), String(message)));
}
