// Firefox as the distribution ships it. Playwright cannot drive that one, so Puppeteer does.
import { writeFileSync } from 'node:fs';
import { findOnPath, PATIENCE_MS, require } from './browser.mjs';
import { scratch } from './programs.mjs';

const puppeteer = require('puppeteer-core');

/** A browser with one tab, which notes the page's errors. */
export class Firefox {
  errors = [];

  async start() {
    this.browser = await puppeteer.launch({
      browser: 'firefox', executablePath: findOnPath('firefox-esr', 'firefox'), userDataDir: `${scratch}/firefox`,
      acceptInsecureCerts: true, timeout: PATIENCE_MS,
    });
    [this.page] = await this.browser.pages();
    this.page.setDefaultTimeout(PATIENCE_MS);
    this.page.on('console', (message) => message.type() === 'error' && this.errors.push(message.text()));
    this.page.on('pageerror', (error) => this.errors.push(error.message));
    return this;
  }

  /** Waits for an element that holds this text. */
  see = (selector, text = '') => this.page.waitForFunction((css, part) =>
    [...document.querySelectorAll(css)].find((element) => element.textContent.includes(part)), {}, selector, text);

  click = async (selector, text) => (await this.see(selector, text)).click();

  /** All at once, so that no list of matches for a part of the text comes and goes. */
  async paste(selector, text) {
    await (await this.see(selector)).focus();
    await this.page.evaluate((pasted) => document.execCommand('insertText', false, pasted), text);
  }

  async openFile(content) {
    const path = `${scratch}/${content.capture.kind}.json`;
    writeFileSync(path, JSON.stringify(content));
    await this.click('a', 'Open a file');
    await (await this.see('input[type=file]')).uploadFile(path);
  }

  stop = () => this.browser.close();
}
