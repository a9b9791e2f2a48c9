import { html } from '../../lib/libraries.js';
import { FrameName, useFrameOffers } from '../../ui/frames.js';

/** The method that serves a route, with the captures that it leads to. @param {{handler: string | null}} props */
export function Handler({ handler }) {
  const offers = useFrameOffers({ method: handler ?? '' });
  if (!handler) return html`<span class="fill dim">No known handler</span>`;
  return html`
    <span class="fill"><${FrameName} frame=${{ method: handler }} short /></span>
    ${offers.map(({ label, href }) => html`<a class="button" href=${href}>${label}</a>`)}`;
}
