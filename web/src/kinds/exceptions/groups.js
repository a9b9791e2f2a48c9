// Which group each recorded exception belongs to. An event does not name its group, so its frames tell.

/** @param {Frame | undefined} frame */
const placeOf = (frame) => (frame ? `${frame.method}:${frame.line ?? ''}` : '');

/** As the address names it. @param {ExceptionGroup} group */
export const keyOf = ({ type, thrown_in, called_from, caught_in, unhandled }) =>
  [type, placeOf(thrown_in), placeOf(called_from), placeOf(caught_in), unhandled].join(' ');

/** What an event and its group have alike. @param {ExceptionGroup | ExceptionEvent} thrown */
const fateOf = ({ type, caught_in, unhandled }) => [type, placeOf(caught_in), unhandled].join(' ');

/** @param {FrameWithValues} frame */
export const frameHasValues = (frame) => 'arguments' in frame || 'locals' in frame || 'this' in frame;

/** @param {ExceptionEvent} event */
export const hasValues = ({ stack = [] }) => stack.some(frameHasValues);

/**
 * The groups whose site is the innermost in the stack: an outer frame may be where another group throws.
 * A frame with values has its probe's line, which can differ from the one that the runtime gave the group.
 * @param {ExceptionGroup[]} groups @param {'thrown_in' | 'called_from'} site @param {FrameWithValues[]} stack
 */
function innermost(groups, site, stack) {
  for (const frame of stack) {
    const inMethod = groups.filter((group) => group[site]?.method === frame.method);
    const atLine = inMethod.filter((group) => group[site]?.line === frame.line);
    if (atLine.length > 0) return atLine;
    if (inMethod.length > 0 && frameHasValues(frame)) return inMethod;
  }
  return [];
}

/** `strays` are the events that fit several groups, or none. @param {ExceptionGroup[]} groups @param {ExceptionEvent[]} events */
export function eventsByGroup(groups, events) {
  const strays = [];
  const eventsOf = new Map(groups.map((group) => [group, /** @type {ExceptionEvent[]} */ ([])]));
  const byFate = Map.groupBy(groups, fateOf);
  for (const event of events) {
    const { stack = [] } = event;
    const thrown = innermost(byFate.get(fateOf(event)) ?? [], 'thrown_in', stack);
    const called = innermost(thrown, 'called_from', stack);
    const fitting = called.length > 0 ? called : thrown.filter(({ called_from }) => !called_from);
    if (fitting.length === 1) eventsOf.get(fitting[0])?.push(event);
    else strays.push(event);
  }
  return { eventsOf, strays };
}
