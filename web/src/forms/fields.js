// The fields of each kind's request, from the agent's schemas. An empty field is left out, so that
// the agent's default holds.
import { session } from '../agent/session.js';

/**
 * @typedef {object} Field
 * @property {string} name As in the API.
 * @property {string} label
 * @property {'methods' | 'lines' | 'code' | 'text' | 'number' | 'duration' | 'switch' | 'choice'} type
 * @property {string} [placeholder]
 * @property {string} [hint]
 * @property {string} [initial] For a choice that is wiser on the page than the agent's default.
 * @property {[string, string][]} [choices]
 * @property {boolean} [rare] It is under "More options".
 */

/** The schema of a kind's request, once the agent has sent it. @param {string} kind @returns {Fields | undefined} */
export const useRequestSchema = (kind) => session.use().requestSchemas?.find(({ properties }) => properties.kind.const === kind);

/** The common fields come first in a schema, and last in a form. @param {Fields | undefined} schema @returns {Field[]} */
export function fieldsOf(schema) {
  const fields = Object.entries(schema?.properties ?? {}).filter(([, rules]) => rules['x-form']).map(([name, rules]) => ({
    name,
    placeholder: rules.$ref && typeof rules.default === 'number' ? `${rules.default}s` : rules.default?.toString(),
    choices: rules.enum?.map((/** @type {string} */ choice) => [choice === rules.default ? '' : choice, choice]),
    ...rules['x-form'],
  }));
  const isCommon = (/** @type {Field} */ { name }) => name === 'duration' || name === 'label';
  return [...fields.filter((field) => !isCommon(field)), ...fields.filter(isCommon)];
}
