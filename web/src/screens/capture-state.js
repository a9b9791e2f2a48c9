// Where a capture stands, for lists and for its own page.
import { agentNow, call } from '../agent/client.js';
import { useTicks } from '../agent/polling.js';
import { session, useCanControl } from '../agent/session.js';
import { useRequestSchema } from '../forms/fields.js';
import { countdown } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { attempt } from '../ui/toast.js';

/** @type {Record<string, string>} */
const ENDINGS = {
  duration: 'done', complete: 'done', max_events: 'reached its limit', stopped: 'stopped',
  process_exited: 'the process exited', store_full: 'the store is full', overhead: 'cost the app too much',
  agent_restarted: 'the agent restarted', error: 'failed',
};
/** @type {Record<string, number>} */
const UNIT_MS = { ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 };

/** NaN where that is not known. @param {unknown} duration */
function plannedMs(duration) {
  const parts = [...String(duration).matchAll(/([\d.]+)\s*([a-z]*)/g)];
  return parts.length ? parts.reduce((sum, [, n, unit]) => sum + Number(n) * UNIT_MS[unit || 's'], 0) : NaN;
}

/** @param {{capture: Capture}} props */
function TimeLeft({ capture }) {
  useTicks();
  const usual = useRequestSchema(capture.kind)?.properties.duration.default;
  const leftMs = Date.parse(capture.started) + plannedMs(capture.request.duration ?? usual) - agentNow();
  return html`<span class="badge live">running${!Number.isNaN(leftMs) && `, ${countdown(leftMs)} left`}</span>`;
}

/** @param {{capture: Capture}} props */
export function CaptureState({ capture }) {
  const { unreachable } = session.use();
  if (capture.state === 'running' && unreachable) return html`<span class="badge bad">unknown: no answer</span>`;
  if (capture.state === 'running') return html`<${TimeLeft} capture=${capture} />`;
  const reason = capture.end_reason ?? capture.state;
  const isEarly = ['process_exited', 'store_full', 'overhead'].includes(reason);
  const tone = capture.state === 'failed' ? 'bad' : isEarly ? 'warn' : '';
  return html`<span class="badge ${tone}">${ENDINGS[reason] ?? reason}</span>`;
}

/** @param {{capture: Capture}} props */
export function StopButton({ capture }) {
  const stop = () => attempt(() => call(`captures/${capture.id}/stop`, { method: 'POST' }));
  return useCanControl() && capture.state === 'running' && html`<button onClick=${stop}>Stop</button>`;
}

/** What the capture was aimed at. @param {Capture} capture */
export function subjectOf({ request }) {
  // A whole path would push the line and the condition out of sight.
  const lines = request.at && [request.at].flat().map((at) => String(at).replace(/^([^!]*!)?([\\/]|[A-Za-z]:).*[\\/]/, ''));
  const patterns = [request.methods ?? lines ?? request.types ?? request.fields ?? request.path ?? []].flat().join(', ');
  return request.when ? `${patterns} when ${request.when}`.trim() : patterns;
}

/** @param {Capture} capture */
export const countRefused = ({ methods = [], callees = [], places = [] }) =>
  [...methods, ...callees, ...places].filter(({ state }) => state === 'refused').length;
