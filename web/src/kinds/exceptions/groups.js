// Which group each recorded exception belongs to.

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
 * @param {ExceptionGroup[]} groups @param {'thrown_in' | 'called_from'} site @param {Frame[]} stack
 */
function innermost(groups, site, stack) {
  const at = (/** @type {Frame} */ frame) => groups.filter((group) => placeOf(group[site]) === placeOf(frame));
  const frame = stack.find((each) => at(each).length > 0);
  return frame ? at(frame) : [];
}

/** For a capture that an earlier release stored, whose groups have no ids. @param {ExceptionGroup[]} groups @param {ExceptionEvent} event */
function groupByFrames(groups, { stack = [] }) {
  const thrown = innermost(groups, 'thrown_in', stack);
  const called = innermost(thrown, 'called_from', stack);
  const fitting = called.length > 0 ? called : thrown.filter(({ called_from }) => !called_from);
  return fitting.length === 1 ? fitting[0] : undefined;
}

/** `strays` are the events of no group. @param {ExceptionGroup[]} groups @param {ExceptionEvent[]} events */
export function eventsByGroup(groups, events) {
  const strays = [];
  const eventsOf = new Map(groups.map((group) => [group, /** @type {ExceptionEvent[]} */ ([])]));
  const byId = new Map(groups.map((group) => [group.id, group]));
  const byFate = Map.groupBy(groups.filter(({ id }) => !id), fateOf);
  for (const event of events) {
    const group = event.group ? byId.get(event.group) : groupByFrames(byFate.get(fateOf(event)) ?? [], event);
    if (group) eventsOf.get(group)?.push(event);
    else strays.push(event);
  }
  return { eventsOf, strays };
}
