// What stands in for results, or qualifies them.
import { html, useEffect } from '../lib/libraries.js';

/**
 * One of the agent's messages. They start in lower case, as may a name, and quote code in backticks.
 * @param {string} text
 */
export function sentence(text) {
  return String(text).replace(/^(?!clrprobe)[a-z](?=[a-z]*\s)/, (letter) => letter.toUpperCase())
    .split(/(?<!\w)`([^`]+)`/).map((part, i) => (i % 2 ? html`<code>${part}</code>` : part));
}

/** @param {{problem?: {message: string} | null}} props */
export function ProblemNotice({ problem }) {
  return problem && html`<p class="notice bad" role="alert"><span>${sentence(problem.message)}</span></p>`;
}

/** @param {{title: string, children?: Children}} props */
export function Empty({ title, children }) {
  return html`<div class="empty"><h2>${title}</h2>${children && html`<p>${children}</p>`}</div>`;
}

/** Names the tab, and so each step of the history. @param {string} title */
export function useTitle(title) {
  useEffect(() => void (document.title = `${title} · clrprobe`), [title]);
}

/** The agent's hint, whose remedies come after "Fix:", with bars between them. @param {{hint?: string}} props */
export function NoProcess({ hint = '' }) {
  const [finding, ...remedies] = hint.split(/ Fix: | \| /);
  return html`
    <div class="empty diagnosis">
      <h2>No .NET process found</h2>
      <p>${sentence(finding)}</p>
      <ul>${remedies.map((remedy) => html`<li>${sentence(remedy)}</li>`)}</ul>
      <p>The page keeps looking. For a full check, run <code>clrprobe doctor</code> beside the agent.</p>
    </div>`;
}
