// Requests to the agent. The token goes only into the Authorization header.
import { session, signOut } from './session.js';
import { noteOutcome, Watchdog } from './watchdog.js';

/** A refusal by the agent, or with status 0, no answer. */
export class Problem extends Error {
  /** @param {number} status @param {string} detail @param {Place} [at] */
  constructor(status, detail, at) {
    super(detail);
    this.status = status;
    this.at = at;
  }
}

/** @typedef {{method?: string, body?: Fields, signal?: AbortSignal, token?: string | null, patienceMs?: number}} Options */

const PATIENCE_MS = 8000; // the agent waits for up to 5 s for a running capture's latest results
const LONG_PATIENCE_MS = 30_000;

let clockOffsetMs = 0;

/** The agent's clock, which the browser's may be far from. */
export const agentNow = () => Date.now() + clockOffsetMs;

/** @param {Response} reply */
function noteClock(reply) {
  // The header has whole seconds.
  const offsetMs = Date.parse(reply.headers.get('Date') ?? '') + 500 - Date.now();
  if (Math.abs(offsetMs - clockOffsetMs) > 2000) clockOffsetMs = offsetMs;
}

/** @param {Response} reply */
async function problemOf(reply) {
  const body = await reply.json().catch(() => ({}));
  if (body.detail) return new Problem(reply.status, body.detail, body.at);
  // A proxy speaks for an agent that is down.
  return new Problem(reply.status >= 502 ? 0 : reply.status, `the answer was HTTP ${reply.status}`);
}

/** @param {string} path @param {Options} options */
function patienceFor(path, { method }) {
  // A change is never given up, since the agent may have made it.
  if (method) return Infinity;
  // For these the agent may have to wait for the app.
  return path.startsWith('processes') ? LONG_PATIENCE_MS : PATIENCE_MS;
}

/**
 * @template T
 * @param {string} path Below /v1/.
 * @param {Options} options
 * @param {(reply: Response) => Promise<T>} read
 * @returns {Promise<T>}
 */
export async function request(path, options, read) {
  const { method, body, signal, token = session.get().token, patienceMs = patienceFor(path, options) } = options;
  const watchdog = new Watchdog(patienceMs);
  try {
    const reply = watchdog.follow(await fetch(`v1/${path}`, {
      method,
      headers: { Authorization: `Bearer ${token}` },
      signal: AbortSignal.any(signal ? [signal, watchdog.signal] : [watchdog.signal]),
      body: body && JSON.stringify(body),
    }));
    if (!reply.ok) throw await problemOf(reply);
    noteClock(reply);
    const result = await read(reply);
    watchdog.stop();
    noteOutcome(true);
    return result;
  } catch (error) {
    watchdog.stop();
    if (signal?.aborted) throw error;
    const problem = error instanceof Problem ? error : new Problem(0, 'the agent does not answer');
    noteOutcome(problem.status !== 0);
    if (problem.status === 401 && token === session.get().token)
      signOut('The agent no longer takes this token. It may have restarted with a new one.');
    throw problem;
  }
}

/** @param {string} path @param {Options} options @returns {Promise<any>} */
export const call = (path, options = {}) =>
  request(path, options, async (reply) => (reply.status === 204 ? null : reply.json()));

/** Saves a reply as a file. A plain link could not carry the token. @param {string} path @param {string} name */
export async function download(path, name) {
  const href = URL.createObjectURL(await request(path, { patienceMs: LONG_PATIENCE_MS }, (reply) => reply.blob()));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
