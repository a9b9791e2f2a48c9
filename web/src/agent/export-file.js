// Reads a file that GET /v1/captures/{id}/export made. Anyone may have written it.
import { mayBeRounded, parseUnrounded } from './event-json.js';

const FORMAT = 'clrprobe-export';
const VERSION = 1;
const MAX_BYTES = 500 * 2 ** 20;

/** @param {unknown} value */
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
/** @param {unknown} value */
const isText = (value) => typeof value === 'string';
/** @param {any} value */
const isTime = (value) => isText(value) && !Number.isNaN(Date.parse(value));

/** @type {[string, (content: any) => boolean][]} */
const PARTS = [
  ['capture', ({ capture }) => isObject(capture) && [capture.id, capture.kind, capture.state].every(isText)],
  ['capture.started', ({ capture }) => isTime(capture.started)],
  ['capture.process', ({ capture }) => isObject(capture.process)],
  ['capture.request', ({ capture }) => isObject(capture.request)],
  ['capture.stats', ({ capture }) => isObject(capture.stats)],
  ['capture.warnings', ({ capture }) => Array.isArray(capture.warnings)],
  ['report', ({ report }) => isObject(report)],
  ['events', ({ events }) => Array.isArray(events) &&
    events.every((event) => isObject(event) && Number.isInteger(event.seq) && isText(event.time))],
];

/** @param {string} text */
function parse(text) {
  if (!text.trim()) throw new Error('It is empty.');
  try {
    return JSON.parse(text);
  } catch {
    if (text.slice(0, 100).includes(FORMAT)) throw new Error('It is cut short or damaged. Export it again.');
    return null;
  }
}

/**
 * Throws an Error that says what is wrong with the file.
 * @param {File} file
 * @returns {Promise<Results>}
 */
export async function readExport(file) {
  if (file.size > MAX_BYTES) throw new Error('It is larger than the 500 MiB that the page can read. Use jq.');
  const text = await file.text();
  const content = parse(text);
  if (content?.format !== FORMAT)
    throw new Error('It is not a clrprobe export. Make one with Download on a capture’s page.');
  if (content.version !== VERSION) {
    throw new Error(`Its format is version ${JSON.stringify(content.version)}, and this page reads ` +
      `version ${VERSION}. Open it with the clrprobe that made it, or a newer one.`);
  }
  const broken = PARTS.find(([, isSound]) => !isSound(content));
  if (broken) throw new Error(`Its "${broken[0]}" is missing or damaged. Export it again.`);
  // Only events hold the app's numbers. The capture's own, such as a share, must stay plain.
  const { events } = mayBeRounded(text) ? parseUnrounded(text) : content;
  return { capture: content.capture, report: content.report, events };
}
