// Turns a form's text into a capture request, and back. The text is also the form's address.

/** @typedef {import('./fields.js').Field} Field */

/** @param {Field} field @param {string} text */
function valueOf({ type }, text) {
  if (type === 'switch') return true;
  if (type === 'methods' || type === 'lines') {
    const lines = text.split('\n').map((line) => line.trim()).filter(Boolean);
    return lines.length > 1 ? lines : lines[0];
  }
  // Anything else in a field for a number goes as it is, for the agent to explain.
  const isNumber = (type === 'number' || type === 'duration') && /^\s*\d+(\.\d+)?\s*$/.test(text);
  return isNumber ? Number(text) : text;
}

/** @param {Field} field @param {Record<string, string>} query */
export const textOf = (field, query) => query[field.name] ?? field.initial ?? '';

/** @param {string} kind @param {string | undefined} process @param {Field[]} fields @param {Record<string, string>} query */
export function requestOf(kind, process, fields, query) {
  const given = fields.filter((field) => textOf(field, query).trim());
  return { kind, process, ...Object.fromEntries(given.map((field) => [field.name, valueOf(field, textOf(field, query))])) };
}

/** @param {Fields} request */
export function queryOf(request) {
  const own = Object.entries(request).filter(([name]) => name !== 'kind' && name !== 'process');
  return Object.fromEntries(own.map(([name, value]) => [name, Array.isArray(value) ? value.join('\n') : value]));
}
