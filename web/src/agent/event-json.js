// Parses events without rounding the app's numbers. The agent quotes an integer that a double
// cannot hold, but a fraction in a JsonElement keeps all the digits that the app was sent.

const MAY_BE_ROUNDED = /[:,[]\s*-?(?:[\d.]{17}|[\d.]+[eE]-\d{3})/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** No key of the app's starts with one `$` and holds a NUL. */
const MARK = '$\0';

/** A number that JavaScript would round. */
export class LongNumber {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  /** A browser that cannot write the digits as a number gets them as a string, like a decimal's. */
  toJSON() {
    return /** @type {any} */ (JSON).rawJSON?.(this.text) ?? this.text;
  }
}

/** @param {string} number */
const significantDigits = (number) => number.replace(/[eE].*|\D/g, '').replace(/^0+|0+$/g, '');

/** @param {string} token */
const isRounded = (token) =>
  !token.startsWith('"') && /[.eE]/.test(token) && significantDigits(token) !== significantDigits(String(Number(token)));

/** @param {string} text */
export const mayBeRounded = (text) => MAY_BE_ROUNDED.test(text);

/** As JSON.parse, with a LongNumber for each fraction that it would round. @param {string} text */
export function parseUnrounded(text) {
  const marked = !mayBeRounded(text) ? text
    : text.replace(STRING_OR_NUMBER, (token) => (isRounded(token) ? JSON.stringify({ [MARK]: token }) : token));
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_, value) => (value?.[MARK] ? new LongNumber(value[MARK]) : value));
}
