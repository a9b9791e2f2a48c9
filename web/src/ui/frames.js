// Frames and stacks. Wherever a frame is shown, it offers the next capture.
import { session } from '../agent/session.js';
import { link } from '../lib/address.js';
import { plural, shortMethod, sourceLine, withoutNamespace } from '../lib/format.js';
import { isFramework, isNative } from '../lib/framework.js';
import { createContext, html, useContext, useState } from '../lib/libraries.js';
import { openMenu } from './menu.js';
import { copy } from './toast.js';

/** The process whose results are shown. It goes by name too, since a restarted app has a new id. */
export const ProcessContext = createContext({ id: '', name: '' });

/** Returns a function that gives the address of a filled-in form, or null if the token can start nothing. */
export function useFormLink() {
  const { id, name } = useContext(ProcessContext);
  if (session.get().info?.scope !== 'full') return null;
  return (/** @type {string} */ kind, /** @type {Fields} */ fields) =>
    link(`new/${kind}`, { process: id, app: name, ...fields });
}

/** With the assembly and the whole path, since files may share a name. @param {Frame} frame */
const placeOf = ({ module, file, line }) => `${module ? `${module}!` : ''}${file}:${line}`;

/** @param {Frame} frame @returns {MenuItem[]} */
export function useFrameOffers(frame) {
  const formLink = useFormLink();
  if (!formLink || isNative(frame)) return [];
  return [
    { label: 'Capture arguments', href: formLink('arguments', { methods: frame.method }) },
    { label: 'Trace', href: formLink('trace', { methods: frame.method }) },
    ...(frame.file && frame.line ? [{ label: 'Locals here', href: formLink('locals', { at: placeOf(frame) }) }] : []),
  ];
}

/** @param {Frame} frame */
export function describeFrame(frame) {
  const parameters = frame.signature?.includes('(') ? frame.signature.slice(frame.signature.indexOf('(')) : '';
  return [frame.method + parameters, frame.module, sourceLine(frame)].filter(Boolean).join(' · ');
}

/** @param {{frame: Frame, short?: boolean, more?: MenuItem[]}} props `more` adds to its menu. */
export function FrameName({ frame, short, more = [] }) {
  const offers = useFrameOffers(frame);
  const items = [...offers, ...more, { label: 'Copy name', run: () => copy(frame.method) }];
  const name = (short ? shortMethod : withoutNamespace)(frame.method);
  return html`
    <span class="frame-name ${isFramework(frame) ? 'framework' : ''}">
      <button class="plain" aria-haspopup="menu" title=${describeFrame(frame)}
          onClick=${(/** @type {Event} */ event) => openMenu(event, describeFrame(frame), items)}>
        ${!short && html`<span class="dim">${frame.method.slice(0, -name.length)}</span>`}${name}
      </button>
      ${frame.file && html`<span class="source source-line"><bdi>${sourceLine(frame)}</bdi></span>`}
      ${frame.inlined && html`<span class="source">(inlined)</span>`}
    </span>`;
}

/** Neighbouring frames of the framework, or of the app. @param {Frame[]} stack */
function runsOf(stack) {
  /** @type {Frame[][]} */
  const runs = [];
  stack.forEach((frame, i) => {
    if (i > 0 && isFramework(frame) === isFramework(stack[i - 1])) runs[runs.length - 1].push(frame);
    else runs.push([frame]);
  });
  return runs;
}

/**
 * Innermost first. Long runs of framework frames keep only their ends until asked.
 * @param {{stack: Frame[], show?: (frame: Frame) => Children}} props `show` gives more of a frame than its name.
 */
export function Stack({ stack, show = (frame) => html`<${FrameName} frame=${frame} />` }) {
  const [whole, setWhole] = useState(false);
  const row = (/** @type {Frame} */ frame) => html`<li>${show(frame)}</li>`;
  /** @param {Frame[]} run */
  const rows = (run) => (whole || run.length <= 4 || !isFramework(run[0]) ? run.map(row) : [
    row(run[0]),
    html`<li><button class="link" onClick=${() => setWhole(true)}>
      ${plural(run.length - 2, 'framework frame')}
    </button></li>`,
    row(run[run.length - 1]),
  ]);
  if (stack.length === 0) return html`<p class="dim">No managed frames</p>`;
  return html`<ol class="stack">${runsOf(stack).map(rows)}</ol>`;
}
