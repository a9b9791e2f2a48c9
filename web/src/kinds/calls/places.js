// The kind `locals`: the places that were probed, and their passes.
import { pushQuery, useAddress } from '../../lib/address.js';
import { count, NOTHING, plural, shortMethod, sourceLine } from '../../lib/format.js';
import { html } from '../../lib/libraries.js';
import { Segments, useFirst } from '../../ui/controls.js';
import { FrameName } from '../../ui/frames.js';
import { Nothing } from '../nothing.js';
import { CallBrowser } from './call-browser.js';
import { countOfCalls, isPartial, missesCalls } from './coverage.js';

const MAX_NAMED = 3;

/** @type {Record<string, string>} */
const TONES = { armed: 'good', partial: 'warn', refused: 'bad' };

/** A line with no code means the next, so the place may not be the one that was typed. @param {{capture: Capture}} props */
function ProbedPlaces({ capture: { places = [] } }) {
  const probed = places.filter(({ state }) => state !== 'refused');
  const names = [...new Set(probed.map((place) => `${sourceLine(place)} in ${shortMethod(place.method)}`))];
  const text = names.slice(0, MAX_NAMED).join(', ');
  return probed.length > 0 && html`
    <p class="row dim" id="probed">
      <span class="fill" title=${text}>
        Probed${probed.length > 1 && ` ${count(probed.length)} places`}: <span class="mono">${text}</span>${names.length > MAX_NAMED && ', …'}
      </span>
    </p>`;
}

/** Tells a line that never ran from one that never matched. @param {{capture: Capture}} props */
function NoPasses({ capture }) {
  const { stats: { calls, matched, skipped, dropped, undecided }, request } = capture;
  const reached = `Reached ${missesCalls(capture) ? 'at least ' : ''}${plural(calls, 'time')}`;
  const [title, advice] = !calls && missesCalls(capture) ? [
    'No pass seen', 'There may have been some that no probe sees. The warnings say what holds them.',
  ] : !calls ? [
    'Never reached', 'No call came to a probed line. Send the app a request that gets there.',
  ] : !matched && request.when ? [
    `${reached}, but never matched`,
    html`No pass met <code>${request.when}</code>. ${undecided > 0 && `It could not be judged for ${count(undecided)}. `}
      ${'Run again without it to see the values that do come.'}`,
  ] : [
    `${reached}, but none recorded`, `${count(skipped)} were skipped and ${count(dropped)} dropped.`,
  ];
  return html`<${Nothing} capture=${capture} title=${title}>${advice}<//>`;
}

/** @param {{place: ProbedPlace, stats: Record<string, number>}} props */
function PlaceRow({ place, stats }) {
  const { state } = place;
  const numbers = [...[stats.calls, stats.matched].map((number) => countOfCalls(number, isPartial(place))), count(stats.recorded)];
  return html`
    <tr>
      <td class="wide"><${FrameName} frame=${place} /></td>
      <td><span class="badge ${TONES[state] ?? ''}" title=${place.reason}>${state}</span></td>
      ${numbers.map((text) => html`<td class="number">${state === 'refused' ? NOTHING : text}</td>`)}
    </tr>`;
}

/** The report lists the places in the capture's order. @param {{capture: Capture, report: Fields}} props */
function PlaceTable({ capture, report }) {
  const [shown, more] = useFirst(capture.places ?? []);
  return html`
    <section class="panel">
      <table aria-label="Places">
        <thead><tr><th>Place</th><th>State</th>${['Passes', 'Matched', 'Recorded'].map((text) => html`<th class="number">${text}</th>`)}</tr></thead>
        <tbody>${shown.map((place, i) => html`<${PlaceRow} place=${place} stats=${report.places[i].stats} />`)}</tbody>
      </table>
      ${more}
    </section>`;
}

/** @param {Results} results */
export function LocalsView(results) {
  const { capture, report, events } = results;
  const showsPlaces = 'summary' in useAddress().query;
  const tabs = html`
    <${Segments} label="View" options=${[['', 'Passes'], ['1', 'By place']]} value=${showsPlaces ? '1' : ''}
        onChange=${(/** @type {string} */ summary) => pushQuery({ summary })} />`;
  return html`
    <${ProbedPlaces} capture=${capture} />
    ${!showsPlaces && events.length > 0 ? html`<${CallBrowser} results=${results} order="oldest">${tabs}<//>` : html`
      <div class="row">${tabs}</div>
      <${showsPlaces ? PlaceTable : NoPasses} capture=${capture} report=${report} />`}`;
}
