import { changeSession, session, signOut } from '../agent/session.js';
import { useAddress } from '../lib/address.js';
import { moment } from '../lib/format.js';
import { html } from '../lib/libraries.js';
import { switchTheme, theme } from '../ui/theme.js';

export function TopBar() {
  const { token, info } = session.use();
  const [screen = ''] = useAddress().path;
  const tab = (/** @type {string} */ name, /** @type {string} */ text) =>
    html`<a href="#/${name}" aria-current=${screen === name ? 'page' : undefined}>${text}</a>`;
  return html`
    <header class="top-bar">
      <span class="brand"><img src="page/styles/icon.svg" alt="" width="16" height="16" />clrprobe</span>
      <nav aria-label="Views">
        ${tab('', token ? 'Overview' : 'Sign in')}
        ${info?.scope === 'full' && tab('new', 'New capture')}
        ${tab('file', 'Open a file')}
      </nav>
      ${info?.scope === 'read' && html`<span class="badge">read-only</span>`}
      ${info && html`<span class="dim">${info.version}</span>`}
      <button class="quiet" onClick=${switchTheme}>${theme.use() === 'dark' ? 'Light' : 'Dark'} theme</button>
      ${token && html`<button class="quiet" onClick=${() => signOut()}>Sign out</button>`}
    </header>`;
}

export function AgentNotices() {
  const { token, info, unreachable, restarted } = session.use();
  if (token && unreachable) {
    return html`
      <p class="notice bad" role="alert">
        The agent does not answer, so what you see may be out of date. The page keeps trying, and picks up again
        when it is back. If that takes long, check the port forward, and reload in case the certificate has changed.
      </p>`;
  }
  return info && restarted && html`
    <p class="notice warn" role="alert">
      <span>
        The agent restarted at ${moment(info.started)}. Captures that were running have ended, and
        their probes are removed.
      </span>
      <button onClick=${() => changeSession({ restarted: false })}>Dismiss</button>
    </p>`;
}
