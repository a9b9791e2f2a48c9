// The form, and the view of calls.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const MARKUP = '<img src=x onerror=alert(1)>"\'</span>';

const rows = ({ page }) => page.getByRole('grid').locator('[role=row]:not(.heading)');

export const tests = {
  async 'search shows signatures and lines, and a condition’s error is at its column'({ tab }) {
    const { page } = tab;
    await tab.ask('Which values?');
    await tab.field('Methods').fill('Checkout.Tot');
    await page.getByRole('option', { name: /^Shop\.Checkout\.Total\(Order order\) ?Checkout\.cs:\d+$/ }).waitFor();
    await page.getByText('More options').dispatchEvent('click');
    await tab.checkUsable();
    for (const key of ['ArrowDown', 'Enter', 'Tab']) await page.keyboard.press(key);
    assert.equal(await tab.field('Methods').inputValue(), 'shop!Shop.Checkout.Total(Order)');

    // The emoji is one column, but two UTF-16 units.
    await page.keyboard.insertText('order.Member != "🙂" && order.Tenat == "acme"');
    await page.keyboard.press('Enter');
    assert.equal(await page.locator('.objection mark').textContent(), 'Tenat');
    await tab.see('did you mean "Tenant"?');
    assert.equal(await page.evaluate(() => String(getSelection())), 'Tenat');
    tab.takeErrors(/400/);
  },

  async 'the copied curl command works as it is, and holds no token'({ tab, agent }) {
    await tab.ask('Is it stuck?');
    await tab.field('Samples').fill('1');
    await tab.field('Label').fill('it\'s $HOME `id` "quoted"');
    await tab.button('Copy as curl').click();
    await tab.see('Copied', tab.page);
    const command = await tab.clipboard();
    assert.ok(!command.includes(agent.token));
    const { stdout } = await promisify(execFile)('sh', ['-c', command], { cwd: agent.data, env: { PATH: process.env.PATH } });
    assert.match(stdout, /^\d+ threads in 1 sample;[^]*\(Kestrel Timer\)/m);
    assert.equal((await agent.call('captures?limit=1')).captures[0].request.label, 'it\'s $HOME `id` "quoted"');
  },

  async 'an empty capture tells never called from never matched'({ tab, agent, shop }) {
    const { id } = await agent.call('captures', { kind: 'arguments', methods: 'Checkout.Total', when: 'order.Number == 99' });
    await tab.visit(`captures/${id}`);
    await tab.see('Never called so far');
    await Promise.all([shop.quote(), shop.quote()]);
    await tab.stop();
    await tab.see('Called 2 times, but never matched');
  },

  async 'captured markup stays text, cuts are marked, and a string’s condition finds it again'({ tab, agent, shop }) {
    const request = { kind: 'arguments', methods: 'Checkout.Total', label: MARKUP, items: 1 };
    const order = { member: MARKUP, lines: Array(3).fill({ sku: 'ANV-100', quantity: 1 }) };
    const { id } = await agent.capture(request, () => shop.quote(order));
    await tab.link('Overview').click();
    await tab.link(MARKUP).click();
    await tab.see('cut from 3');
    assert.ok(tab.page.url().endsWith(id));
    assert.equal(await tab.page.locator('main img').count(), 0);

    await tab.button(JSON.stringify(MARKUP)).click();
    await tab.checkUsable();
    await tab.page.keyboard.press('Enter');
    await tab.start();
    await Promise.all([shop.quote(), shop.quote(order)]);
    await tab.stop();
    assert.deepEqual([await tab.figure('calls').textContent(), await tab.figure('matched').textContent()], ['2', '1']);
  },

  async 'bytes that are UTF-8 are text in the table, the tree and the filter'({ tab, agent, shop }) {
    const request = { kind: 'arguments', methods: 'Http1Connection.OnStartLine', select: ['startLine'] };
    const { id } = await agent.capture(request, async () => {
      await shop.ask('/search?q=oak');
      await shop.quote();
    });
    await tab.visit(`captures/${id}`);
    await tab.see('utf8 "POST /quotes', rows(tab).last());
    await tab.field('Filter by any value').fill('q=oak');
    await tab.see('1 of 2 calls');
    await tab.page.getByRole('button', { name: /^utf8 "GET \/search\?q=oak/ }).click();
    await tab.see(/^startLine\.Length == \d+$/, tab.page);
    await tab.page.keyboard.press('Escape');
  },

  async 'calls are filtered, walked by keyboard and compared, and the address keeps it all'({ tab, agent, shop }) {
    const { page } = tab;
    const { id } = await agent.capture({ kind: 'arguments', methods: 'Checkout.Total' }, async () => {
      for (const [number, tenant] of [[1, 'acme'], [2, 'globex'], [3, 'acme']]) await shop.quote({ number, tenant });
    });
    await tab.visit(`captures/${id}`);
    await tab.field('Filter by any value').fill('ACME');
    await tab.see('2 of 3 calls');
    await tab.button('Compare').click();
    await page.getByRole('grid').press('ArrowDown');
    await page.waitForURL(/call=3/);

    await page.reload();
    await tab.see('1 difference');
    assert.equal(await rows(tab).count(), 2);
    assert.deepEqual(await page.locator('.differs > *').allTextContents(), ['order.Number', '1', '3']);
    await tab.checkUsable();
    await page.goBack();
    await tab.button('Compare').waitFor();
    await tab.button('By method').click();
    assert.deepEqual((await tab.table('Methods').locator('td').allTextContents()).slice(0, 5), ['Shop.Checkout.Total', '3', '3', '3', '0']);
  },

  async 'thousands of calls all arrive, and only those in sight are drawn'({ tab, agent, shop }) {
    const request = { kind: 'arguments', methods: 'Search.EditDistance', max_events: 3000, max_per_second: 1e6 };
    const { id, stats } = await agent.capture(request, () => shop.ask('/search?q=oak'));
    assert.equal(stats.recorded, 3000);
    await tab.visit(`captures/${id}`);
    await tab.see(/^3,000 calls$/);
    await tab.page.getByRole('grid').press('End');
    await tab.page.locator('#call-3000[aria-selected=true]').waitFor();
    assert.ok((await rows(tab).count()) < 60);

    // As when the bar is dragged: each frame must have rows at the table's top and bottom edges.
    const blanks = await tab.page.getByRole('grid').evaluate(async (grid) => {
      const { left, top } = grid.getBoundingClientRect();
      const isBlank = (y) => !document.elementFromPoint(left + 20, y).closest('[id^=call-]');
      const found = [];
      for (const pixels of [0, 10_001, 50_025, 30_013, 1e6]) {
        grid.scrollTop = pixels;
        await new Promise(requestAnimationFrame);
        if (isBlank(top + 27) || isBlank(top + grid.clientHeight - 1)) found.push(pixels);
      }
      return found;
    });
    assert.deepEqual(blanks, []);
  },
};
