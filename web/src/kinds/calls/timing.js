// A call's time, with whatever is not known about it.
import { duration } from '../../lib/format.js';
import { timeOf } from './values.js';

/** In full, such as "12 ms to 80 ms until awaited". @param {Call} call */
export function timeText(call) {
  const least = call.least_duration_ns ? `${duration(call.least_duration_ns)} to ` : '';
  return `${least}${duration(timeOf(call))}${call.until_awaited ? ' until awaited' : ''}`;
}

/** For a narrow column. @param {Call} call */
export function shortTimeText(call) {
  return `${call.least_duration_ns || call.until_awaited ? '≤ ' : ''}${duration(timeOf(call))}`;
}
