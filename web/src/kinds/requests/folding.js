// Finds the runs of one query among a request's steps.

/**
 * @typedef {object} Run Neighbouring steps that are shown as one row.
 * @property {number[]} places Their indexes among the steps.
 * @property {RequestStep[]} queries None for a step that is never folded.
 * @property {string} [shape] What the queries' texts share.
 */

/** Comments and names, which are kept, and then literals. */
const SQL_TOKEN = /--.*|\/\*[^]*?\*\/|"[^"]*"|`[^`]*`|\[[^\]]*\]|[\p{L}_@:$?][\p{L}\p{N}_$]*|('[^']*(?:''[^']*)*'|\d+(?:\.\d+)?)/gu;
const ROUTINE_LEVELS = ['Trace', 'Verbose', 'Debug', 'Information'];

/**
 * The text with `?` for each literal, unless the step must be seen by itself. Texts that were cut may differ in
 * what is missing, and only the dialect tells where a string with a backslash ends.
 * @param {RequestStep} step
 */
function shapeOf({ type, text = '', exception, unfinished }) {
  if (type !== 'sql' || exception || unfinished || text.endsWith('...')) return undefined;
  return text.includes('\\') ? text : text.replace(SQL_TOKEN, (token, literal) => (literal ? '?' : token));
}

/** EF Core logs each query, which must not keep a run from folding. @param {RequestStep | undefined} step */
const isRoutineLog = (step) => step?.type === 'log' && !step.exception && ROUTINE_LEVELS.includes(step.level ?? '');

/** @param {RequestStep[]} steps @param {number} first @returns {Run} */
function runFrom(steps, first) {
  const shape = shapeOf(steps[first]);
  if (shape === undefined) return { places: [first], queries: [] };
  let last = first;
  for (let i = first + 1; i < steps.length; i++) {
    if (isRoutineLog(steps[i])) continue;
    if (shapeOf(steps[i]) !== shape) break;
    last = i;
  }
  const places = Array.from({ length: last - first + 1 }, (_, i) => first + i);
  const queries = steps.slice(first, last + 1).filter(({ type }) => type === 'sql');
  return { places, queries, shape: queries.every(({ text }) => text === queries[0].text) ? queries[0].text : shape };
}

/** @param {RequestStep[]} steps */
export function foldSteps(steps) {
  /** @type {Run[]} */
  const runs = [];
  for (let next = 0; next < steps.length; next += runs[runs.length - 1].places.length) runs.push(runFrom(steps, next));
  return runs;
}
