import { usePoll } from './agent/polling.js';
import { noteInfo, noteSchemas, session } from './agent/session.js';
import { NewCapture } from './forms/new-capture.js';
import { useAddress } from './lib/address.js';
import { html, render, useEffect } from './lib/libraries.js';
import { LiveCapture } from './screens/capture.js';
import { ExportFile } from './screens/export-file.js';
import { HistoryScreen } from './screens/history/history.js';
import { Overview } from './screens/overview.js';
import { ProcessScreen } from './screens/process.js';
import { SignIn } from './screens/sign-in.js';
import { AgentNotices, TopBar } from './screens/top-bar.js';
import { Menu } from './ui/menu.js';
import { Empty } from './ui/notices.js';
import { Toast } from './ui/toast.js';

/** Checks the token, learns the kinds' fields, and notices when the agent goes away or restarts. */
function Heartbeat() {
  const { data } = usePoll('info');
  useEffect(() => data && noteInfo(data), [data]);
  const { data: openapi } = usePoll(session.use().requestSchemas ? null : 'openapi.json');
  useEffect(() => openapi && noteSchemas(openapi), [openapi]);
  return null;
}

function Screen() {
  const { token, info } = session.use();
  const { path: [screen, subject = ''], query } = useAddress();
  const id = /^[\w-]+$/.test(subject) ? subject : null;
  if (screen === 'file') return html`<${ExportFile} />`;
  if (!token) return html`<${SignIn} />`;
  if (!info) return null;
  if (!screen) return html`<${Overview} />`;
  if (screen === 'processes' && id) return html`<${ProcessScreen} key=${id} id=${id} />`;
  if (screen === 'history' && id) return html`<${HistoryScreen} key=${id} id=${id} />`;
  if (screen === 'captures' && id) return html`<${LiveCapture} key=${id} id=${id} />`;
  if (screen === 'new') return html`<${NewCapture} kind=${subject || 'requests'} query=${query} />`;
  return html`<${Empty} title="There is no such view"><a href="#/">Go to the overview</a><//>`;
}

function Page() {
  const { token } = session.use();
  return html`
    ${token && html`<${Heartbeat} />`}
    <${TopBar} />
    <main><${AgentNotices} /><${Screen} /></main>
    <${Menu} />
    <${Toast} />`;
}

render(html`<${Page} />`, document.body);
