// The real shop, its customers and the real agent, in a folder of their own.
// CLRPROBE_BUILD names the build folder, and CLRPROBE_DOTNET the `dotnet` that runs the apps.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';

export const READ_TOKEN = 'a-token-that-only-reads-0123456789';

const build = resolve(process.env.CLRPROBE_BUILD ?? 'build/test');
// Not in $TMPDIR: the runtime cuts its socket's name short when the path is long.
export const scratch = mkdtempSync('/tmp/clrprobe-page-');
const appFolder = `${scratch}/app`;
mkdirSync(appFolder);
const children = new Set();

process.on('exit', () => {
  children.forEach((child) => child.kill('SIGKILL'));
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

class Program {
  log = '';

  constructor([command, ...rest], environment = {}) {
    this.child = spawn(command, rest, { env: { ...process.env, ...environment }, stdio: 'pipe' });
    children.add(this.child);
    this.closed = once(this.child, 'close');
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.on('data', (data) => {
        this.log += data;
        this.child.emit('logged');
      });
    }
  }

  async awaitLog(pattern) {
    while (!pattern.test(this.log)) {
      if (await Promise.race([once(this.child, 'logged').then(() => false), this.closed]))
        throw new Error(`${this.child.spawnargs.join(' ')} ended:\n${this.log}`);
    }
    return this.log.match(pattern)[0];
  }

  /** It must have survived, and must end cleanly. */
  async stop() {
    const wasRunning = this.child.kill('SIGTERM');
    const [status] = await this.closed;
    if (!wasRunning || status !== 0) throw new Error(`${this.child.spawnargs.join(' ')} ended with ${status}:\n${this.log}`);
  }

  async kill() {
    this.child.kill('SIGKILL');
    await this.closed;
  }
}

const app = (name) => [process.env.CLRPROBE_DOTNET ?? 'dotnet', `${build}/apps/${name}/${name}.dll`];

export class Shop {
  async start() {
    this.server = new Program([...app('shop'), '--urls', 'http://127.0.0.1:0'], { TMPDIR: scratch });
    this.url = await this.server.awaitLog(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
    return this;
  }

  /** Runs `action` while customers shop. They check every answer. */
  async withCustomers(action, pauseMs = 20) {
    const customers = new Program([...app('customers'), this.url, '1', String(pauseMs)],
      { DOTNET_EnableDiagnostics: '0', DOTNET_TC_CallCountThreshold: 'FFFF' });
    try {
      await customers.awaitLog(/visit done/);
      return await action();
    } finally {
      await customers.stop();
    }
  }

  /** A GET, or with a body a POST. */
  async ask(path, body) {
    const post = body && { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) };
    const reply = await fetch(this.url + path, post);
    if (!reply.ok) throw new Error(`the shop answered ${path} with ${reply.status}`);
    return reply.text();
  }

  /** Returns the shop's own answer. */
  async quote(changes = {}) {
    const order = {
      number: 1, tenant: 'globex', lines: [{ sku: 'ANV-100', quantity: 1 }], shipping: 0, member: '1042',
      cardNumber: '4111111111111111', ...changes,
    };
    return JSON.parse(await this.ask('/quotes', order));
  }

  stop = () => this.server?.stop();
}

/** Runs `action` beside one of tests/apps, and gives it a function that runs one of the app's commands. */
export async function withApp(name, action) {
  const program = new Program(app(name), { TMPDIR: appFolder });
  try {
    await program.awaitLog(/ready \d+\n/);
    return await action((command) => {
      program.log = '';
      program.child.stdin.write(`${command}\n`);
      return program.awaitLog(/.*\n/);
    });
  } finally {
    program.child.stdin.end();
    const [status] = await program.closed;
    assert.equal(status, 0, program.log);
  }
}

export class Agent {
  constructor(folder = 'data', flags = []) {
    this.data = `${scratch}/${folder}`;
    // With flags of its own, it leaves the shop to the first agent.
    this.flags = flags.length > 0 ? flags : ['--socket-dir', scratch];
  }

  /** A second start takes the same port and folder. */
  async start() {
    mkdirSync(this.data, { recursive: true, mode: 0o700 });
    writeFileSync(`${scratch}/read-token`, READ_TOKEN);
    this.program = new Program([
      `${build}/bin/clrprobe`, 'serve', '--listen', this.url ? new URL(this.url).host : '127.0.0.1:0',
      ...this.flags, '--socket-dir', appFolder, '--data-dir', this.data,
      '--read-token-file', `${scratch}/read-token`,
    ]);
    this.url = await this.program.awaitLog(/https:\/\/127\.0\.0\.1:\d+(?=\s)/);
    this.token = readFileSync(`${this.data}/token`, 'utf8').trim();
    return this;
  }

  /** The API, without the page. */
  async call(path, body, method = body ? 'POST' : 'GET') {
    const request = https.request(`${this.url}/v1/${path}`, {
      method, agent: false, ca: readFileSync(`${this.data}/cert.pem`),
      headers: { Authorization: `Bearer ${this.token}` },
    }).end(body && JSON.stringify(body));
    const [reply] = await once(request, 'response');
    const content = await text(reply);
    if (reply.statusCode >= 300) throw new Error(`${path}: ${content}`);
    return JSON.parse(content);
  }

  /** Captures what `action` causes, and returns the ended capture. */
  async capture(request, action) {
    const { id } = await this.call('captures', request);
    await (action ? action() : this.call(`captures/${id}/report?wait=true`));
    return this.call(`captures/${id}/stop`, {});
  }

  kill = () => this.program.kill();
  stop = () => this.program.stop();
}
