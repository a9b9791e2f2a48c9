// Notices requests that neither fail nor get an answer, as through a port forward that is stuck.
// A browser would wait for those without end.
import { changeSession } from './session.js';

// A slow answer is still welcome, so a request is given up much later than it is reported.
const GIVE_UP_AFTER_MS = 30_000;

/** @type {Set<Watchdog>} */
const overdue = new Set();

/** An answer to one request does not make up for another that is overdue. @param {boolean} isAnswered */
export const noteOutcome = (isAnswered) => changeSession({ unreachable: !isAnswered || overdue.size > 0 });

/** Watches one request, from its making until `stop`. */
export class Watchdog {
  #abort = new AbortController();
  #timer = 0;
  #patienceMs;
  /** Aborts when the request is given up. */
  signal = this.#abort.signal;

  /** @param {number} patienceMs The longest silence that is usual, which may be Infinity. */
  constructor(patienceMs) {
    this.#patienceMs = patienceMs;
    this.#restart();
  }

  #restart() {
    this.stop();
    if (this.#patienceMs === Infinity) return;
    this.#timer = setTimeout(() => {
      overdue.add(this);
      noteOutcome(false);
      this.#timer = setTimeout(() => this.#abort.abort(), GIVE_UP_AFTER_MS);
    }, this.#patienceMs);
  }

  /** The same reply, whose body may take any time as long as it keeps coming. @param {Response} reply */
  follow(reply) {
    this.#restart();
    if (reply.status === 204) return reply;
    return new Response(reply.body?.pipeThrough(new TransformStream({
      transform: (chunk, stream) => {
        this.#restart();
        stream.enqueue(chunk);
      },
    })), reply);
  }

  stop() {
    clearTimeout(this.#timer);
    overdue.delete(this);
  }
}
