// Faults of deploy/shop/README.md, each found from its symptom. Nothing is typed but a word into
// the method search.
import assert from 'node:assert/strict';
import { valueOf } from './support/values.mjs';

/** Causes the symptom again and again, until `seen` comes true. */
async function provoke(symptom, seen) {
  let isOver = false;
  const over = seen.finally(() => (isOver = true));
  await Promise.all([over, (async () => {
    while (!isOver) await Promise.all([symptom(), new Promise((resolve) => setTimeout(resolve, 150))]);
  })()]);
}

/** Opens a frame's menu, takes an offer and starts that capture. */
async function follow(tab, frame, offer) {
  await frame.click();
  await tab.menuItem(offer).click();
  await tab.start();
}

const reserve = (shop) => shop.ask('/reservations', { sku: 'ANV-100', quantity: 1 });
const reserveTogether = (shop) => Promise.all([reserve(shop), reserve(shop), reserve(shop)]);

const topMethod = (tab, name) => tab.table('Top methods').locator('tbody tr:first-child').getByText(name);
const callee = (tab, name) => tab.table('Call tree').getByRole('row').filter({ hasText: name }).first();

export const tests = {
  async 'members earn no points: a swallowed exception, and the id that causes it'({ tab, shop }) {
    await tab.ask('What throws?');
    await tab.start();
    await tab.see('No exception was thrown so far');
    assert.equal((await shop.quote({ member: 'M-1042' })).points, 0);
    const group = tab.page.getByRole('article').filter({ hasText: 'System.FormatException' });
    await tab.see('Loyalty.Points', group);
    await tab.stop();
    await tab.button('Stack').click();

    await follow(tab, group.getByRole('button', { name: 'Loyalty.MemberNumber' }).first(), 'Capture arguments');
    for (const member of ['1042', 'M-1042', '1043']) await shop.quote({ member });
    await tab.see('3 calls');
    await tab.button('Threw').click();
    await tab.see('1 of 3 calls');
    assert.equal(await valueOf(tab, 'member').textContent(), '"M-1042"');
    assert.equal(await valueOf(tab, 'exception').textContent(), 'FormatException');
    await tab.stop();
  },

  async 'some quotes are negative: from the value to a condition to the discount'({ tab, shop }) {
    const bulk = { tenant: 'acme', lines: [{ sku: 'ANV-100', quantity: 12 }] };
    await tab.ask('Which values?');
    await tab.chooseMethod('Quote', 'Shop.Checkout.QuoteAsync');
    await tab.start();
    await shop.quote();
    const { total } = await shop.quote(bulk);
    await tab.page.getByRole('gridcell', { name: /"-\d/ }).click();
    assert.equal(await valueOf(tab, 'Total').textContent(), `"${total.toFixed(2)}"`);
    assert.equal(await valueOf(tab, 'CardNumber').textContent(), 'redacted');
    await tab.stop();

    await follow(tab, valueOf(tab, 'Total'), '$return.Total < 0');
    for (const order of [{}, bulk, { tenant: 'acme' }]) await shop.quote(order);
    await tab.stop();
    assert.deepEqual([await tab.figure('calls').textContent(), await tab.figure('matched').textContent()], ['3', '1']);
    assert.equal(await valueOf(tab, 'Tenant').textContent(), '"acme"');

    await follow(tab, tab.button('Checkout.QuoteAsync'), 'Trace');
    await shop.quote(bulk);
    await tab.stop();
    await tab.button('Expand all').click();
    await follow(tab, tab.button('Checkout.Discount'), 'Capture arguments');
    await shop.quote(bulk);
    assert.equal(await valueOf(tab, 'BulkDiscount').textContent(), '"15"');
    await tab.stop();
  },

  async 'the largest crates ship too cheaply: from a call’s locals to a condition at its line'({ tab, shop }) {
    const crate = { kilograms: 40, lengthMm: 1500, widthMm: 1300, heightMm: 1200 };
    const overflowed = String((crate.lengthMm * crate.widthMm * crate.heightMm) | 0);
    await tab.ask('Which values?');
    await tab.chooseMethod('Crates', 'Shop.Crates.Price');
    await tab.page.getByText('More options').click();
    await tab.field('Record the locals at the end').check();
    await tab.start();
    const price = await shop.ask('/crates', crate);
    assert.deepEqual([await valueOf(tab, 'return').textContent(), await valueOf(tab, 'volume').textContent()], [`"${price}"`, overflowed]);
    await tab.stop();

    await follow(tab, tab.region('Locals').getByRole('button', { name: 'Crates.Price' }), 'Locals here');
    await shop.ask('/crates', crate);
    await tab.stop();
    await valueOf(tab, 'volume').click();
    await tab.menuItem('volume < 0').waitFor();
    await tab.page.keyboard.press('Escape');
  },

  async 'search burns CPU: from the flame graph to live arguments to a file'({ tab, shop }) {
    const search = () => shop.ask('/search?q=large%20stel%20anvil');
    await tab.ask('What uses CPU?');
    await tab.field('Stop after').fill('10m'); // on a busy machine, the usual 10 s may end before the search
    await tab.start();
    await provoke(search, topMethod(tab, 'Search.EditDistance').waitFor());
    await tab.stop();
    await tab.field('Fold framework frames').check();
    assert.match(String(await tab.download('Folded stacks')), /Shop\.Search\.Closest;.*Shop\.Search\.EditDistance \d+$/m);
    assert.deepEqual([...(await tab.download('pprof')).subarray(0, 2)], [0x1f, 0x8b]);

    await tab.flameFrame('Search.Closest').click();
    await tab.link('Capture arguments').click();
    await tab.start();
    await search();
    assert.equal(await valueOf(tab, 'query').textContent(), '"large stel anvil"');
    await tab.stop();

    await tab.openFile(String(await tab.download(/^Export/)), 'for-a-colleague.json');
    await tab.see('for-a-colleague.json');
    assert.equal(await valueOf(tab, 'Name').textContent(), '"large steel anvil"');
  },

  async 'order history is slow: one query for each order'({ tab, shop }) {
    await tab.ask('Why slow?');
    await tab.chooseMethod('History', 'Shop.OrderHistory.ListAsync');
    await tab.start();
    const { length } = JSON.parse(await shop.ask('/tenants/acme/orders'));
    await shop.ask('/tenants/globex/orders');
    await tab.see('2 calls');
    const callsOf = (name) => callee(tab, name).locator('td').nth(1).textContent();
    assert.equal(await callsOf('OrderDatabase.LoadAsync'), String(length));
    await tab.stop();
    await tab.button('Merged').click();
    assert.equal(await callsOf('OrderDatabase.LoadAsync'), String(2 * length));
  },

  async 'reservations queue up: the lock, and what is done while it is held'({ tab, shop }) {
    await tab.ask('Who waits for locks?');
    await tab.start();
    await provoke(() => reserveTogether(shop), tab.field('Fold framework frames').check().then(() => topMethod(tab, 'Inventory.Reserve').waitFor()));
    await tab.stop();
    await tab.button('Lines').click();
    await tab.see(/Inventory\.cs:\d+/, tab.table('Lines'));

    await follow(tab, tab.button('Inventory.Reserve'), 'Trace');
    await reserve(shop);
    const [, number, unit] = (await callee(tab, 'Inventory.WriteLedger').locator('td').nth(2).textContent()).match(/([\d.]+) (.+)/);
    assert.ok(unit === 's' || (unit === 'ms' && number >= 14), `it sleeps for 15 ms, not ${number} ${unit}`);
    await tab.stop();
  },

  async 'the export churns memory: collections, and the strings behind them'({ tab, shop }) {
    const exportCatalog = () => shop.ask('/catalog.csv');
    await tab.ask('How is the GC?');
    await tab.start();
    await provoke(exportCatalog, tab.region('Pauses').locator('canvas').waitFor());
    await tab.stop();
    assert.match(await tab.figure('longest').textContent(), /^[\d.]+ [µm]?s$/);

    await tab.ask('What allocates?');
    await tab.start();
    await provoke(exportCatalog, tab.field('Fold framework frames').check().then(() => topMethod(tab, 'Catalog.ExportCsv').waitFor()));
    await tab.stop();
    await tab.button('Types').click();
    assert.match(await tab.table('Types').locator('tbody td').first().textContent(), /^string$/i);
  },

  async 'counters are charts, with one for each of the web server’s instruments'({ tab, shop }) {
    await tab.ask('How is it doing?');
    await tab.field('Meters').fill('Microsoft.AspNetCore.Hosting');
    await tab.start();
    await provoke(() => shop.quote(), tab.region('Microsoft.AspNetCore.Hosting/http.server.request.duration').locator('canvas').waitFor());
    await tab.stop();
    await tab.region('Thread pool').locator('canvas').waitFor();
    await tab.see(/^[\d.]+ MB$/, tab.table('Counters').getByRole('row').filter({ hasText: 'rss_bytes' }));
  },

  async 'reservations stall: the form as it starts finds one thread in the lock, and does not flag Main'({ tab, shop }) {
    await tab.ask('Is it stuck?');
    await tab.start();
    await provoke(() => reserveTogether(shop), tab.see('done', tab.page.locator('.capture-head')));
    const groupsWith = (text) => tab.page.locator('article:visible').filter({ hasText: text });
    assert.equal(await groupsWith('Program.Main').count(), 0);
    await tab.page.getByText(/idle threads/).click();
    await tab.see(/Program\.cs:\d+/, groupsWith('Program.Main'));

    await tab.field('Filter by method or thread').fill('Inventory');
    const holder = groupsWith('Inventory.WriteLedger').first();
    assert.equal(await holder.getByRole('heading').textContent(), '1 thread at a time');
    await tab.see(/^in \d+ of 100 samples \([\d.]+%\)$/, holder);
  },
};
