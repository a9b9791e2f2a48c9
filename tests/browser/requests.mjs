// The kind `requests`: on the shop, and in exports for what the shop never does.
import assert from 'node:assert/strict';
import { exportOf, requestsWithCaveats } from './support/exports.mjs';

const chosen = (tab) => tab.region('Chosen request');
const rowOf = (tab, table, text) => tab.table(table).locator('tbody tr').filter({ hasText: text });
const textsOf = async (locator) => (await locator.allTextContents()).map((text) => text.replace(/\s+/g, ' ').trim());
const cellsOf = (tab, table, text) => textsOf(rowOf(tab, table, text).locator('td'));
const stepsOf = (tab) => textsOf(tab.table('Steps').locator('.step-name button'));
const statusOf = async (shop, path) => (await fetch(shop.url + path)).status;

/** Where a row's bars lie on the timeline, as shares of it. */
const barsOf = (row) => row.locator('.timeline div').evaluate((line) => {
  const whole = line.getBoundingClientRect();
  return [...line.children].map((bar) => bar.getBoundingClientRect())
    .map(({ left, width }) => [left - whole.left, width].map((pixels) => Math.round((100 * pixels) / whole.width)));
});

export const tests = {
  async 'some deliveries are slow: from the first question to the retries, and on to the country'({ tab, shop }) {
    const { page } = tab;
    const deliver = async (country) => JSON.parse(await shop.ask('/deliveries', { city: 'Leeds', country }));
    await deliver('GB'); // the first request of a route is slow too
    await tab.link('Overview').click();
    await page.locator('.process .questions a').first().click();
    await page.getByRole('heading', { name: 'Which requests are slow or failing?' }).waitFor();
    await tab.start();
    await tab.see('No request was seen so far');
    const began = performance.now();
    const { days } = await deliver('UK');
    const waitedMs = performance.now() - began;

    await tab.link('POST /deliveries').press('Enter');
    await tab.see('1 recorded request');
    const call = `HTTP POST ${shop.url}/courier/estimates`;
    const warning = `log Warning The courier gave no estimate in 3 attempts; guessing ${days} days`;
    assert.deepEqual((await stepsOf(tab)).sort(), [call, call, call, warning]);
    assert.deepEqual(await textsOf(tab.table('Steps').locator('.badge')), ['400', '400', '400']);
    const [, amount, unit] = (await chosen(tab).textContent()).match(/took ([\d.]+) (m?s)/);
    const tookMs = amount * (unit === 's' ? 1000 : 1);
    // The shop pauses twice for 125 ms, by a timer that may fire a tick early.
    assert.ok(tookMs > 230 && tookMs < 2 * waitedMs, `${tookMs} ms, where the client waited ${waitedMs} ms`);

    await deliver('GB');
    await tab.see('2 recorded requests');
    await tab.stop();
    await tab.button('Oldest').click();
    await page.getByRole('grid').press('ArrowDown');
    await page.waitForURL(/request=\d/);
    await page.reload();
    await tab.see('2 recorded requests');
    assert.deepEqual(await stepsOf(tab), [call]);
    await tab.checkUsable();
    const exported = await tab.download(/^Export/);

    await tab.link('Capture arguments').click();
    await tab.start();
    await deliver('UK');
    await tab.see('"UK"', tab.region('Chosen call'));
    await tab.stop();

    await tab.openFile(String(exported));
    await tab.table('Routes').waitFor();
    assert.deepEqual((await cellsOf(tab, 'Routes', 'POST /deliveries')).slice(2, 4), ['2', '0']);
    assert.deepEqual((await cellsOf(tab, 'Outgoing HTTP', new URL(shop.url).host)).slice(2), ['4', '0']);
  },

  async 'a failure shows its exception, and a route with no recorded request offers its own capture'({ tab, agent, shop }) {
    const statuses = [];
    const { id } = await agent.call('captures', { kind: 'requests', process: 'shop', when: 'status >= 400' });
    for (const path of ['/products/NONE', '/products/ANV-100', '/nowhere', '/tenants/acme/orders']) statuses.push(await statusOf(shop, path));
    assert.deepEqual(statuses, [500, 200, 404, 200]);
    await tab.visit(`captures/${id}`);
    await tab.figure('requests').getByText('4').waitFor();
    await tab.stop();
    assert.deepEqual((await cellsOf(tab, 'Routes', '/products/{sku}')).slice(2, 4), ['2', '1']);
    await tab.see('no known handler', rowOf(tab, 'Routes', 'GET (no route)'));

    await tab.link('GET /products/{sku}').click();
    await tab.page.getByRole('grid').and(tab.page.locator(':focus')).waitFor();
    await tab.see("KeyNotFoundException: The given key 'NONE'", chosen(tab).locator('.notice'));
    assert.match(await tab.table('Steps').textContent(), /Caught in\s*Microsoft\.AspNetCore\.Server\.Kestrel/);
    await tab.link('Trace').click();
    await tab.start();
    await shop.ask('/products/ANV-100');
    await tab.see('Catalog.Find', tab.table('Call tree'));
    await tab.stop();

    await tab.visit(`captures/${id}`);
    await tab.link('GET /tenants/{tenant}/orders').click();
    await tab.see('1 request counted, and none recorded');
    await tab.link('Capture this route').click();
    await tab.start();
    for (const path of ['/products/ANV-100', '/tenants/globex/orders']) await shop.ask(path);
    await tab.button('All requests').click();
    await tab.see('GET /tenants/globex/orders', chosen(tab));
    await tab.stop();
    assert.equal(await tab.figure('requests').textContent(), '1');
  },

  async 'an exception that was swallowed is a step, with its frames'({ tab, agent, shop }) {
    const { id } = await agent.capture({ kind: 'requests', process: 'shop' }, () => shop.quote({ member: 'M-1042' }));
    await tab.visit(`captures/${id}?route=all`);
    await tab.see("'M-1042'", tab.table('Steps'));
    assert.deepEqual((await textsOf(tab.table('Steps').locator('.frame-name button'))).slice(1), ['Shop.Loyalty.MemberNumber', 'Shop.Loyalty.Points']);
  },

  async 'runs of a query are folded, and what is not known of a request is said'({ tab }) {
    await tab.openFile(requestsWithCaveats());
    await tab.see('20 × in one request', rowOf(tab, 'SQL', 'from lines'));
    assert.equal(await tab.table('SQL').locator('.badge').count(), 1);
    await tab.see('1 unfinished', rowOf(tab, 'Routes', '/orders/{id}'));
    await tab.link('GET /orders/{id}').click();
    await tab.see('unfinished after 9.00 s', chosen(tab));
    await tab.see('It was still running', chosen(tab));
    await tab.see('≥ 8.00 s', rowOf(tab, 'Steps', 'unfinished'));

    await tab.page.keyboard.press('ArrowDown');
    for (const text of ['took 100 ms (80.0 ms to 120 ms)', 'It was aborted', 'It had 7 more steps', 'steps may be missing'])
      await tab.see(text, chosen(tab));
    assert.deepEqual(await stepsOf(tab), [
      'SQL 20 × select * from lines where id = $1', 'SQL 2 × select * from t1 where name = ?', "SQL select * from t2 where name = 'c'",
      "SQL select * from t2 where name = 'd'", 'SQL insert into notes values (@text, @key) -- @text = utf8 "hi", @key = ‹redacted›',
    ]);
    assert.deepEqual((await cellsOf(tab, 'Steps', '20 ×')).slice(1, 3), ['+10.0 ms', '20.0 ms']);
    assert.deepEqual(await barsOf(rowOf(tab, 'Steps', '2 × select * from t1')), [[50, 10], [60, 10]]);
    await tab.see('Npgsql.PostgresException: deadlock', tab.table('Steps'));
    await tab.button(/insert into/).press('Enter');
    await tab.see('cut from 5,000');
    await tab.button(/20 ×/).press('Enter');
    await tab.see('$1 = 20');
    assert.equal(await tab.table('Steps').locator('.folded').count(), 21);
    await tab.checkUsable();

    await tab.field('Filter by URL, status or step').fill('DEADLOCK');
    await tab.see('1 of 2 recorded requests');
    await tab.button('Routes').click();
    await tab.link('[other]').click();
    await tab.see('GET /rare/1', chosen(tab));
    assert.equal(await tab.link('Capture this route').count(), 0);
    const [file] = tab.page.url().match(/file\/[^?]+/);
    for (const [query, text] of [
      ['route=[other]&request=1', 'Request #1 belongs to another route'], ['route=all&request=9', 'There is no request #9'],
      ['route=GET+/gone', 'This capture has no route GET /gone'],
    ]) {
      await tab.visit(`${file}?${query}`);
      await tab.see(text);
    }
  },

  async 'a worker with no web server shows its queries and outgoing calls'({ tab }) {
    const total = { count: 3, failures: 1, unfinished: 0, total_ns: 6e6 };
    const report = { routes: [], sql: [{ ...total, text: 'select ?', most_per_request: 0 }], http: [{ ...total, verb: 'GET', host: 'rates' }] };
    await tab.openFile(exportOf('requests', report, [], { warnings: ['No request can be seen in this process.'] }));
    await tab.see('No request can be seen', tab.region('Warnings'));
    assert.deepEqual(await cellsOf(tab, 'SQL', 'select'), ['select ?', '6.00 ms', '3', '1', '–']);
    assert.deepEqual(await cellsOf(tab, 'Outgoing HTTP', 'rates'), ['GET rates', '6.00 ms', '3', '1']);
  },
};
