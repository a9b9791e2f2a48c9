// Shows an export file. That needs no process and no token, and the file is sent nowhere.
import { readExport } from '../agent/export-file.js';
import { go, useAddress } from '../lib/address.js';
import { html, useEffect, useErrorBoundary, useState } from '../lib/libraries.js';
import { ProblemNotice, useTitle } from '../ui/notices.js';
import { CaptureView } from './capture.js';

/** The files that this tab has opened, by the last part of their addresses. @type {Map<string, File>} */
const files = new Map();
/** Only one file's results are kept, as each may take 500 MiB. @type {{file: File, results: Results} | undefined} */
let latest;

/** @param {File} file */
async function resultsOf(file) {
  if (latest?.file !== file) latest = { file, results: await readExport(file) };
  return latest.results;
}

/** @param {string} name @param {string} why */
const refusal = (name, why) => new Error(`Cannot open ${name}. ${why}`);

/** @param {{problem?: Error}} props */
function Chooser(props) {
  const [problem, setProblem] = useState(props.problem);
  useTitle('Open a file');

  /** @param {File | undefined} file */
  async function open(file) {
    if (!file) return;
    try {
      await resultsOf(file);
      const opening = Date.now().toString(36);
      files.set(opening, file);
      go(`#/file/${opening}`);
    } catch (/** @type {any} */ error) {
      setProblem(refusal(file.name, error.message));
    }
  }

  /** @param {DragEvent} event */
  function onDrag(event) {
    event.preventDefault();
    if (event.type === 'drop') open(event.dataTransfer?.files[0]);
  }

  return html`
    <section class="panel card" onDragOver=${onDrag} onDrop=${onDrag}>
      <h1>Open an export file</h1>
      <label class="drop-zone">
        <span>Drop the file here, or choose it. It stays in this browser.</span>
        <input type="file" accept=".json,application/json"
            onChange=${(/** @type {any} */ event) => open(event.target.files[0])} />
      </label>
      <${ProblemNotice} problem=${problem} />
    </section>`;
}

/** @param {{name: string, results: Results}} props */
function Contents({ name, results }) {
  // Only the file's outline was checked, so a view may still trip on its details.
  const [error] = useErrorBoundary();
  if (!error) return html`<${CaptureView} results=${results} fileName=${name} />`;
  const why = `Its results are not those of a ${JSON.stringify(results.capture.kind)} capture. Export it again.`;
  return html`<${Chooser} problem=${refusal(name, why)} />`;
}

/** @param {{file: File}} props */
function Opened({ file }) {
  const [{ results, problem }, setState] = useState(/** @type {{results?: Results, problem?: Error}} */ ({}));
  useEffect(() => {
    resultsOf(file).then(
      (read) => setState({ results: read }),
      () => setState({ problem: refusal(file.name, 'It has been changed or moved since it was opened. Choose it again.') }));
  }, [file]);
  if (problem) return html`<${Chooser} problem=${problem} />`;
  return results ? html`<${Contents} name=${file.name} results=${results} />` : html`<p class="empty">Loading…</p>`;
}

export function ExportFile() {
  const [, opening] = useAddress().path;
  const file = files.get(opening);
  if (file) return html`<${Opened} key=${opening} file=${file} />`;
  const problem = opening && new Error('The file of this address is not open in this tab. Choose it again.');
  return html`<${Chooser} key=${opening} problem=${problem} />`;
}
