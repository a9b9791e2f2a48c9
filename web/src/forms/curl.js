// A capture request as a command for a POSIX shell.
import { call } from '../agent/client.js';
import { copy } from '../ui/toast.js';

/** @param {string} text */
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * The token and the certificate come from files, so the command is safe to paste into a chat.
 * @param {Fields} request
 */
export function curlCommand(request) {
  const hasEvents = request.kind === 'arguments' || request.kind === 'trace';
  const url = new URL(`v1/captures?${hasEvents ? 'follow' : 'wait'}=true&format=text`, location.href);
  return [
    'curl -sSN --cacert cert.pem -H "Authorization: Bearer $(cat token)"',
    quote(url.href),
    `-d ${quote(JSON.stringify(request))}`,
  ].join(' \\\n  ');
}

/**
 * A name outlives a restart of the app, so it suits a command that may be kept. Only a process
 * that runs beside a namesake goes by its id.
 * @param {{id: string, name: string}} process @param {Process[]} running
 */
export function lastingName({ id, name }, running) {
  const namesakes = running.filter((other) => other.name === name);
  return namesakes.length > 1 && namesakes.some((other) => other.id === id) ? id : name;
}

/** @param {Capture} capture */
export async function copyAsCurl({ request, process }) {
  const { processes } = await call('processes').catch(() => ({ processes: [] }));
  await copy(curlCommand({ ...request, process: lastingName(process, processes) }));
}
