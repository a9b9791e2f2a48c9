// Which of the report's routes a request belongs to, and what they are called.

/** The name of the row that sums those for which a list had no room. */
export const OTHER = '[other]';

const FIRST_REFUSAL = 400;
const FIRST_FAILURE = 500;

/** @param {Endpoint} endpoint */
export const routeName = ({ verb, route }) => (route === OTHER ? OTHER : `${verb} ${route ?? '(no route)'}`.trim());

/** As the address spells it. One verb and route may have several handlers. @param {Endpoint} endpoint */
export const routeKey = (endpoint) => `${routeName(endpoint)} ${endpoint.handler ?? ''}`.trim();

/**
 * The recorded requests, by the key of the row that counts them.
 * @param {ServedRequest[]} requests @param {RouteTotal[]} routes
 */
export function groupByRoute(requests, routes) {
  const groups = new Map(routes.map((route) => [routeKey(route), /** @type {ServedRequest[]} */ ([])]));
  // Once there is a row for the others, the list gains no more rows.
  for (const request of requests) (groups.get(routeKey(request)) ?? groups.get(OTHER))?.push(request);
  return groups;
}

/** As the report counts failures. @param {{status?: number, exception?: Thrown}} outcome */
export const hasFailed = ({ status = 0, exception }) => status >= FIRST_FAILURE || !!exception;

/** @param {{status?: number, exception?: Thrown, unfinished?: boolean, aborted?: boolean}} outcome */
export function toneOf(outcome) {
  if (hasFailed(outcome)) return 'bad';
  return outcome.unfinished || outcome.aborted || (outcome.status ?? 0) >= FIRST_REFUSAL ? 'warn' : '';
}
