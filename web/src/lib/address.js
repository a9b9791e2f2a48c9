// Each view's address. It is all after the #, so none of it is sent anywhere.
import { createStore } from './store.js';

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

const WRITE_EVERY_MS = 350;

/** @param {string} href */
function parse(href) {
  const [path, ...query] = href.slice(1).split('?');
  return {
    href,
    path: path.split('/').filter(Boolean),
    query: Object.fromEntries(new URLSearchParams(query.join('?'))),
  };
}

const address = createStore(parse(location.hash));
let nextWrite = 0;

// Browsers limit how often the history may change, and a key that is held down would exceed that.
function write() {
  clearTimeout(nextWrite);
  const { href } = address.get();
  if (nextWrite && href !== location.hash) history.replaceState(null, '', href);
  nextWrite = 0;
}

addEventListener('click', write, { capture: true });
addEventListener('popstate', () => address.set(parse(location.hash)));

export const useAddress = address.use;

/** @param {string} path @param {Query} query What is empty or false is left out. */
export function link(path, query = {}) {
  const pairs = Object.entries(query).filter(([, value]) => value || value === 0);
  const text = String(new URLSearchParams(pairs.map(([name, value]) => [name, String(value)])));
  return `#/${path}${text && `?${text}`}`;
}

/** @param {string} href @param {{replace?: boolean}} options */
export function go(href, { replace = false } = {}) {
  if (replace) {
    nextWrite ||= setTimeout(write, WRITE_EVERY_MS);
  } else {
    write();
    if (href !== location.hash) history.pushState(null, '', href);
  }
  address.set(parse(href));
}

/** The address of this view with some of its state changed. @param {Query} changes */
export function linkWith(changes) {
  const { path, query } = address.get();
  return link(path.join('/'), { ...query, ...changes });
}

/** Changes the view's state, as a step that Back undoes. @param {Query} changes */
export function pushQuery(changes) {
  go(linkWith(changes));
}

/** The same for typing and arrow keys, which would fill the history. @param {Query} changes */
export function replaceQuery(changes) {
  go(linkWith(changes), { replace: true });
}
