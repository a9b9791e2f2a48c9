// The token, and what is known about the agent behind it.
import { createStore } from '../lib/store.js';

const TOKEN_KEY = 'clrprobe.token';

/**
 * @typedef {object} Session
 * @property {string | null} token
 * @property {Info} [info]
 * @property {Fields[]} [requestSchemas] One for each kind of capture.
 * @property {string} [refusal] Why the last token was given up.
 * @property {boolean} [unreachable]
 * @property {boolean} [restarted]
 */

export const session = createStore(/** @type {Session} */ ({ token: sessionStorage.getItem(TOKEN_KEY) }));

/** @param {Partial<Session>} changes */
export function changeSession(changes) {
  const next = { ...session.get(), ...changes };
  if (JSON.stringify(next) !== JSON.stringify(session.get())) session.set(next);
}

/** @param {string} token @param {Info} info */
export function signIn(token, info) {
  sessionStorage.setItem(TOKEN_KEY, token);
  session.set({ token, info });
}

/** @param {string} [refusal] */
export function signOut(refusal) {
  sessionStorage.removeItem(TOKEN_KEY);
  session.set({ token: null, refusal });
}

/** @param {Info} info */
export function noteInfo(info) {
  const before = session.get().info;
  changeSession(before && before.started !== info.started ? { info, restarted: true, requestSchemas: undefined } : { info });
}

/** Whether the token may start, stop and change things. */
export const useCanControl = () => session.use().info?.scope === 'full';

/** @param {Fields} openapi */
export function noteSchemas(openapi) {
  changeSession({ requestSchemas: Object.values(openapi.components.schemas).filter(({ properties }) => properties?.kind?.const) });
}
