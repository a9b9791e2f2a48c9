// A `partial` method or place has calls that no probe sees, so its counts are a minimum.
import { count } from '../../lib/format.js';

/** @param {ProbedMethod | undefined} method */
export const isPartial = (method) => method?.state === 'partial';

/** @param {Capture} capture */
export const missesCalls = ({ methods = [], places = [] }) => [...methods, ...places].some(isPartial);

/** @param {number} number @param {boolean} isMinimum */
export const countOfCalls = (number, isMinimum) => `${isMinimum ? 'at least ' : ''}${count(number)}`;
