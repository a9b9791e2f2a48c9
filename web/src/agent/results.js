// Reads a capture's report and events, and goes on while it runs.
import { useLayoutEffect, useState } from '../lib/libraries.js';
import { call, request } from './client.js';
import { parseUnrounded } from './event-json.js';
import { repeat } from './polling.js';

const MAX_EVENTS = 250_000;
const MAX_CHARACTERS = 200e6;
const FIRST_BATCH = 200;
const BATCH_CHARACTERS = 4e6;

/** The events read so far. Batches are sized by what events weigh, which may be 1 MiB each. */
class EventLog {
  /** @type {StoredEvent[]} */
  events = [];
  characters = 0;

  get isFull() {
    return this.events.length >= MAX_EVENTS || this.characters >= MAX_CHARACTERS;
  }

  /** Returns whether there may be more. @param {string} id @param {AbortSignal} signal */
  async readBatch(id, signal) {
    const { length } = this.events;
    const fitting = length ? Math.ceil((BATCH_CHARACTERS * length) / this.characters) : FIRST_BATCH;
    const limit = Math.min(fitting, MAX_EVENTS - length);
    const path = `captures/${id}/events?after=${this.events.at(-1)?.seq ?? 0}&limit=${limit}&types=true`;
    const text = await request(path, { signal }, (reply) => reply.text());
    const batch = text.split('\n').filter(Boolean).map(parseUnrounded);
    if (batch.length > 0) this.events = this.events.concat(batch);
    this.characters += text.length;
    return batch.length === limit;
  }
}

/**
 * @param {string} id
 * @returns {{results?: Results, problem?: Error}}
 */
export function useResults(id) {
  const [state, setState] = useState({});
  useLayoutEffect(() => {
    const abort = new AbortController();
    const { signal } = abort;
    const log = new EventLog();

    async function read() {
      // The report comes first: if it says that the capture has ended, all events are stored.
      const { capture, ...report } = await call(`captures/${id}/report`, { signal });
      const isRunning = capture.state === 'running';
      // A running capture may always have more, and its report must have a turn too.
      const until = isRunning ? performance.now() + 2000 : Infinity;
      let more;
      do {
        more = log.isFull || (await log.readBatch(id, signal));
        const rest = more ? (log.isFull ? 'left_out' : 'loading') : undefined;
        setState({ results: { capture, report, events: log.events, rest } });
      } while (more && !log.isFull && performance.now() < until);
      return isRunning;
    }

    repeat(() => read().catch((problem) => {
      if (!signal.aborted && problem.status !== 0) setState({ problem });
      return problem.status !== 404;
    }), 1000, signal);
    return () => abort.abort();
  }, [id]);
  return state;
}
