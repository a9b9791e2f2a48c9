// Chromium, and the steps that users take in it.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

export const require = createRequire(new URL('../../../web/package.json', import.meta.url));
const { chromium } = require('playwright-core');

export const PATIENCE_MS = Number(process.env.CLRPROBE_PATIENCE_S ?? 90) * 1000;

export function findOnPath(...names) {
  const path = names.flatMap((name) => process.env.PATH.split(':').map((folder) => `${folder}/${name}`)).find(existsSync);
  if (!path) throw new Error(`there is no ${names[0]} on PATH; tests/run installs it`);
  return path;
}

/** With `scrollBars`, they take room, as they do on most desktops. */
export const launch = ({ scrollBars = false } = {}) => chromium.launch({
  executablePath: findOnPath('chromium'), args: ['--disable-gpu', '--disable-quic', '--disable-lcd-text'],
  ignoreDefaultArgs: scrollBars ? ['--hide-scrollbars'] : [],
});

/** One tab, which notes every console error and every request. */
export class Tab {
  errors = [];
  requests = [];

  static async open(browser, agent, options = {}) {
    const context = await browser.newContext({
      ignoreHTTPSErrors: true, viewport: { width: 1024, height: 768 }, timezoneId: 'UTC',
      permissions: ['clipboard-read', 'clipboard-write'], ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const tab = new Tab(await context.newPage());
    await tab.page.goto(agent.url);
    return tab;
  }

  constructor(page) {
    this.page = page;
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && this.errors.push(message.text()));
    page.on('pageerror', (error) => this.errors.push(error.stack ?? error.message));
    page.on('request', (request) => this.requests.push(request.url()));
  }

  /** Chromium logs each refused request as an error. This takes those that a test has caused. */
  takeErrors(pattern) {
    assert.ok(this.errors.some((error) => pattern.test(error)), `no console error matches ${pattern}`);
    this.errors = this.errors.filter((error) => !pattern.test(error));
  }

  #role = (role) => (name) => this.page.getByRole(role, { name, exact: typeof name === 'string' });
  button = this.#role('button');
  link = this.#role('link');
  region = this.#role('region');
  table = this.#role('table');
  menuItem = this.#role('menuitem');
  field = (label) => this.page.getByLabel(label, { exact: true });

  /** Waits for text, within a part of the page. */
  see = (text, within = this.page.locator('main')) => within.getByText(text).filter({ visible: true }).first().waitFor();

  /** As following a link does, without loading the page again. */
  visit = (address) => this.page.evaluate((hash) => void (location.hash = hash), `#/${address}`);

  clipboard = () => this.page.evaluate(() => navigator.clipboard.readText());

  figure = (label) => this.page.locator('.figures div').filter({ has: this.page.getByText(label, { exact: true }) }).locator('dd');

  flameFrame = (label) => this.page.locator(`.flame g[name=${JSON.stringify(label)}]`).first();

  async signIn(token) {
    await this.field('Token').fill(token);
    await this.button('Sign in').click();
    await this.button('Sign out').waitFor();
  }

  /** Goes from the overview to a question's form. */
  async ask(question) {
    await this.link('Overview').click();
    await this.page.locator('.process').getByText(question).click();
    await this.button('Start').waitFor();
  }

  /** Types into the method search, and clicks the match that has this text. */
  async chooseMethod(typed, match) {
    await this.field('Methods').fill(typed);
    await this.page.getByRole('listbox').getByText(match).first().click();
  }

  /** Submits the form, and returns the capture's id. */
  async start() {
    await this.button('Start').click();
    await this.page.locator('.capture-head').waitFor();
    return this.page.url().match(/captures\/([\w-]+)/)[1];
  }

  async stop() {
    await this.button('Stop').click();
    await this.button('Stop').waitFor({ state: 'detached' });
  }

  /** `content` is text, or an export to write as JSON. */
  async openFile(content, name = 'export.json') {
    await this.link('Open a file').click();
    const buffer = Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));
    await this.page.locator('input[type=file]').setInputFiles({ name, mimeType: 'application/json', buffer });
  }

  /** Returns the bytes of an item of the Download menu. */
  async download(item) {
    await this.button('Download').click();
    const [file] = await Promise.all([this.page.waitForEvent('download'), this.menuItem(item).click()]);
    return readFileSync(await file.path());
  }

  /** No serious fault by axe-core, contrast in the other theme included, and nothing wider than the window. */
  async checkUsable() {
    if (!(await this.page.evaluate(() => 'axe' in window)))
      await this.page.evaluate(readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8'));
    const faults = await this.page.evaluate(async () => {
      const run = async (options) => (await window.axe.run({ resultTypes: ['violations'], preload: false, ...options })).violations;
      const { dataset } = document.documentElement;
      const { theme } = dataset;
      const violations = await run();
      dataset.theme = theme === 'dark' ? 'light' : 'dark';
      violations.push(...(await run({ runOnly: ['color-contrast'] })));
      dataset.theme = theme;
      const main = document.querySelector('main');
      return violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .map(({ id, nodes: [node] }) => `${id}: ${node.html} ${node.failureSummary}`)
        .concat(main.scrollWidth > main.clientWidth ? ['the view scrolls sideways'] : []);
    });
    assert.deepEqual(faults, []);
  }
}
