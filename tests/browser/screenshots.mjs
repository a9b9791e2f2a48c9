// Pictures of the page: the manual's four, or with a folder as argument, every view in both themes.
import { launch, Tab } from './support/browser.mjs';
import { emptyExports, exportsNamed, LONG_NAME } from './support/exports.mjs';
import { Agent, Shop } from './support/programs.mjs';

const [, , folder] = process.argv;
const agent = await new Agent().start();
const browser = await launch();
const tab = await Tab.open(browser, agent, { viewport: folder ? { width: 1024, height: 700 } : { width: 1200, height: 720 } });
const { page } = tab;

async function shoot(path, colorScheme) {
  await page.emulateMedia({ colorScheme });
  await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
  await page.screenshot({ path });
  console.log(path);
}

async function shootBoth(name) {
  for (const theme of ['light', 'dark']) await shoot(`${folder}/${name}-${theme}.png`, theme);
}

/** Runs a capture to its end, and shows it. */
async function show(request) {
  const { id } = await agent.capture({ duration: 10, ...request });
  await tab.visit(`captures/${id}`);
  await page.locator('.panel').first().waitFor();
  await page.waitForFunction((kind) => document.title.toLowerCase().startsWith(kind), request.kind);
}

async function showNegativeQuote() {
  await show({ kind: 'arguments', methods: 'Checkout.QuoteAsync', max_events: 60, duration: 60 });
  await page.getByRole('gridcell', { name: /"-\d/ }).first().click();
  await tab.button(/^"-\d/).click();
}

async function showSearchBurningCpu() {
  await agent.capture({ kind: 'gc', duration: 20 }); // by then, the JIT has done most of its work
  await show({ kind: 'cpu', duration: 20 });
  const header = tab.region('Flame graph').locator('header');
  for (let depth = 0; depth < 30 && !(await header.textContent()).includes('Search.Closest('); depth++)
    await page.locator('.flame').press('ArrowDown');
  await page.locator('.flame').blur();
}

async function showSlowDelivery() {
  await tab.link('POST /deliveries').click();
  await tab.see('The courier gave no estimate');
  await page.getByRole('grid').blur();
}

async function showNullAddress() {
  await show({ kind: 'exceptions', types: 'NullReferenceException', values: true, duration: 5 });
  await tab.see('shipment.Recipient.Address was null');
  await tab.button('Stack and values').first().click();
  await page.locator('.frame-values').waitFor();
}

async function forManual() {
  await showSearchBurningCpu();
  await shoot('docs/page-cpu.png', 'dark');
  await showNegativeQuote();
  await shoot('docs/page-arguments.png', 'light');
  await show({ kind: 'requests', max_events: 1000 });
  await showSlowDelivery();
  await shoot('docs/page-requests.png', 'light');
  await showNullAddress();
  await shoot('docs/page-null.png', 'light');
}

async function withoutProcess() {
  await tab.see('No .NET process found');
  await shootBoth('no-process');
  for (const [name, files] of [['long', exportsNamed(LONG_NAME)], ['empty', emptyExports()]]) {
    for (const file of files) {
      await tab.openFile(file);
      await page.locator('.capture-head').waitFor();
      await shootBoth(`${name}-${file.capture.kind}`);
    }
  }
  await tab.openFile('{}');
  await shootBoth('broken-file');
}

async function everyLiveView() {
  await tab.ask('Which values?');
  await tab.field('Methods').fill('Order');
  await page.getByRole('listbox').waitFor();
  await shootBoth('method-search');
  await tab.chooseMethod('Checkout', 'Total');
  await tab.field('Only when').fill('order.Tenat == "acme"');
  await page.getByText('More options').click();
  await tab.button('Start').click();
  await tab.see('did you mean');
  await shootBoth('condition-error');

  await showNegativeQuote();
  await shootBoth('arguments');
  await page.keyboard.press('Escape');
  await tab.button('Compare').click();
  await page.getByRole('grid').press('ArrowDown');
  await shootBoth('comparison');
  await tab.button('By method').click();
  await shootBoth('by-method');

  for (const request of [
    { kind: 'trace', methods: ['OrderHistory.ListAsync', 'Checkout.QuoteAsync'], duration: 4 }, { kind: 'stacks', samples: 5 },
    { kind: 'cpu' }, { kind: 'exceptions', duration: 4 }, { kind: 'allocations', duration: 4 },
    { kind: 'locals', at: 'Crates.cs:14', duration: 4 }, { kind: 'contention', duration: 4 }, { kind: 'gc' }, { kind: 'requests', duration: 4 },
  ]) {
    await show(request);
    await shootBoth(request.kind);
  }
  await showSlowDelivery();
  await shootBoth('request');
  await showNullAddress();
  await shootBoth('null');

  await agent.call('captures', { kind: 'gc', label: 'After the release' });
  await tab.link('Overview').click();
  await tab.region('Running').waitFor();
  await shootBoth('overview');
  await tab.link('Modules and masks').click();
  await tab.see('rejit');
  await shootBoth('process');
}

if (folder) await shootBoth('sign-in');
await tab.signIn(agent.token);
if (folder) await withoutProcess();
const shop = await new Shop().start();
await shop.withCustomers(folder ? everyLiveView : forManual);
await Promise.all([browser.close(), agent.stop(), shop.stop()]);
