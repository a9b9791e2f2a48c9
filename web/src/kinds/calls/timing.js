// The time of a call or a request, with whatever is not known about it.
import { duration } from '../../lib/format.js';
import { timeOf } from './values.js';

/** In full, such as "40 ms until awaited (12 ms to 80 ms)". @param {StoredEvent} call */
export function timeText(call) {
  const range = call.most_duration_ns ? ` (${duration(call.least_duration_ns)} to ${duration(call.most_duration_ns)})` : '';
  return `${duration(timeOf(call))}${call.until_awaited ? ' until awaited' : ''}${range}`;
}

/** For a narrow column. @param {StoredEvent} call */
export function shortTimeText(call) {
  return `${call.most_duration_ns ? '≈ ' : call.until_awaited ? '≤ ' : ''}${duration(timeOf(call))}`;
}
