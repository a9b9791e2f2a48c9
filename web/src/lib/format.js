// Numbers, times and names, as the page writes them.

export const NOTHING = '–';
const grouped = new Intl.NumberFormat('en-US');

/** @param {number | undefined} number */
export const count = (number) => (number == null ? NOTHING : grouped.format(number));

/** @param {number} number @param {string} noun */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;

/** @param {number | undefined} amount @param {[number, string][]} units Largest first. */
function scaled(amount, units) {
  if (amount == null) return NOTHING;
  const [size, unit] = units.find(([least]) => amount >= least * 0.9995) ?? units[units.length - 1];
  const value = amount / size;
  const digits = size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${unit}`;
}

/** @param {number | undefined} ns */
export const duration = (ns) =>
  scaled(ns, [[36e11, 'h'], [6e10, 'min'], [1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']]);

/** In powers of 1,000, as in the agent's text reports. @param {number | undefined} size */
export const bytes = (size) =>
  scaled(size, [[1e12, 'TB'], [1e9, 'GB'], [1e6, 'MB'], [1e3, 'kB'], [1, 'B']]);

/** @param {number} part @param {number} whole */
export const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/** @param {number} number @param {number} width */
const pad = (number, width = 2) => String(number).padStart(width, '0');

/** @param {number} ms */
export function countdown(ms) {
  const all = Math.max(0, Math.round(ms / 1000));
  const [hours, minutes] = [Math.floor(all / 3600), Math.floor(all / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(all % 60)}`;
}

/** In the browser's time zone. @param {string | number} time */
export function clock(time) {
  const date = new Date(time);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map((part) => pad(part)).join(':');
}

/** @param {string | number} time */
export const preciseClock = (time) => `${clock(time)}.${pad(new Date(time).getMilliseconds(), 3)}`;

/** With the date, unless it is today. @param {string} time */
export function moment(time) {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return clock(time);
  return `${date.getFullYear()}-${pad(date.getMonth() + 1)}-${pad(date.getDate())} ${clock(time)}`;
}

/** A type without its namespaces, also those of its type arguments. @param {string} name */
export const shortType = (name) => String(name).replace(/(?:[\p{L}\p{N}_]+\.)+(?=[\p{L}_])/gu, '');

/** The type and the method, and also its holder for a lambda. @param {string} name */
export function withoutNamespace(name) {
  if (name.startsWith('[')) return name;
  const parts = [''];
  let depth = 0;
  for (const character of name) {
    depth += Number(character === '<') - Number(character === '>');
    // An empty part comes before .ctor.
    if (character === '.' && depth <= 0 && parts.at(-1)) parts.push('');
    else parts[parts.length - 1] += character;
  }
  return parts.slice(parts.at(-1)?.startsWith('lambda-') ? -3 : -2).join('.');
}

/** The same for tight places, where type arguments would push the method out of sight. @param {string} name */
export function shortMethod(name) {
  let text = withoutNamespace(name);
  if (text.length <= 40) return text;
  for (let before; before !== text;) [before, text] = [text, text.replace(/<[^<>]*>/g, '‹…›')];
  return text;
}

/** Such as Checkout.cs:42, or nothing. @param {Frame} frame */
export function sourceLine({ file, line }) {
  return file ? `${file.split(/[\\/]/).at(-1)}${line ? `:${line}` : ''}` : '';
}

/** @param {Thread | undefined} thread */
export const threadName = (thread) => (thread ? `${thread.id} ${thread.name ?? ''}`.trim() : NOTHING);
