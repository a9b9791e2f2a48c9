// A box of patterns that searches the app's methods for the line being typed.
import { call } from '../agent/client.js';
import { sourceLine } from '../lib/format.js';
import { html, useEffect, useState } from '../lib/libraries.js';
import { sentence } from '../ui/notices.js';

const PAUSE_MS = 150;

/** What the compiler made for records and properties is seldom wanted. @param {FoundMethod} found */
const isDull = ({ method, file }) => !file || /\.(get_|set_|\.c?ctor$)/.test(method);
/** @param {FoundMethod} a @param {FoundMethod} b */
const byInterest = (a, b) => Number(isDull(a)) - Number(isDull(b));

/** @param {string | undefined} process @param {string} text @returns {{methods: FoundMethod[], note?: string} | null} */
function useMatches(process, text) {
  const [matches, setMatches] = useState(/** @type {any} */ (null));
  useEffect(() => {
    if (!process || text.length < 2) return setMatches(null);
    const abort = new AbortController();
    const timer = setTimeout(async () => {
      try {
        const path = `processes/${process}/methods?limit=200&q=${encodeURIComponent(text)}`;
        const { methods, truncated } = await call(path, { signal: abort.signal });
        const note = methods.length === 0 ? 'No loaded method matches.' : truncated && 'More match. Keep typing.';
        setMatches({ methods: methods.toSorted(byInterest), note });
      } catch (/** @type {any} */ problem) {
        if (!abort.signal.aborted) setMatches({ methods: [], note: problem.message });
      }
    }, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [process, text]);
  return text ? matches : null;
}

/** @param {FoundMethod} found */
function Match(found) {
  const { method, signature = '', module } = found;
  return html`
    <span class="fill mono">${method}<span class="dim">${signature.slice(Math.max(0, signature.indexOf('(')))}</span></span>
    <span class="source">${sourceLine(found) || module}</span>`;
}

/**
 * `children` come between the box and its matches, which would otherwise cover them.
 * @param {{process?: string, value: string, onChange: (text: string) => void, attributes: Fields, children: Children}} props
 */
export function MethodSearch({ process, value, onChange, attributes, children }) {
  const [typedAt, setTypedAt] = useState(-1); // the line's index, while matches are wanted
  const [active, setActive] = useState(-1);
  const lines = value.split('\n');
  const matches = useMatches(process, lines[typedAt]?.trim() ?? '');
  const methods = matches?.methods ?? [];
  useEffect(() => document.getElementById(`match-${active}`)?.scrollIntoView({ block: 'nearest' }), [active]);

  /** @param {FoundMethod} found */
  function choose({ pattern }) {
    onChange(lines.map((line, i) => (i === typedAt ? pattern : line)).join('\n'));
    close();
  }

  function close() {
    setTypedAt(-1);
    setActive(-1);
  }

  /** @param {{target: HTMLTextAreaElement}} event */
  function onInput({ target }) {
    onChange(target.value);
    setTypedAt(target.value.slice(0, target.selectionStart).split('\n').length - 1);
    setActive(-1);
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key === 'Tab') return close();
    if (event.key === 'ArrowDown' && methods.length) setActive((active + 1) % methods.length);
    else if (event.key === 'ArrowUp' && methods.length) setActive((active <= 0 ? methods.length : active) - 1);
    else if (event.key === 'Enter' && methods[active]) choose(methods[active]);
    else if (event.key === 'Escape') close();
    else return attributes.onKeyDown(event);
    event.preventDefault();
  }

  // A press on the list must not take the focus, which would close it.
  return html`
    <div class="method-search">
      <textarea ...${attributes} rows=${lines.length} value=${value} aria-autocomplete="list"
          aria-controls=${methods.length ? 'matches' : undefined}
          aria-activedescendant=${methods[active] && `match-${active}`}
          onInput=${onInput} onKeyDown=${onKeyDown} onBlur=${close} />
      ${children}
      ${matches && html`
        <div class="matches" onMouseDown=${(/** @type {Event} */ event) => event.preventDefault()}>
          ${methods.length > 0 && html`
            <div id="matches" role="listbox" aria-label="Matching methods" tabindex="0">
              ${methods.map((found, i) => html`
                <div id="match-${i}" role="option" aria-selected=${i === active} title=${found.pattern}
                    onClick=${() => choose(found)}>${Match(found)}</div>`)}
            </div>`}
          ${matches.note && html`<p class="hint" role="status"><span>${sentence(matches.note)}</span></p>`}
        </div>`}
    </div>`;
}
