// Reports that could be misread, from export files.
import assert from 'node:assert/strict';
import { exportOf } from './support/exports.mjs';

const nothingThrown = (name) => exportOf('exceptions', { count: 0, groups: [] }, [], { request: { label: name } });

export const tests = {
  async 'each address shows the file that it was made for, or says that the file is gone'({ tab }) {
    const { page } = tab;
    const heading = (name) => page.getByRole('heading', { name, exact: true });
    for (const name of ['A', 'B']) {
      await tab.openFile(nothingThrown(name));
      await heading(name).waitFor();
    }
    await page.goBack();
    await heading('Open an export file').waitFor();
    await page.goBack();
    assert.equal(await page.locator('.capture-head h1').textContent(), 'A');
    await page.reload();
    await tab.see('The file of this address is not open in this tab');
  },

  async 'a group of threads says how many were there at a time, and how often'({ tab }) {
    const group = (method, members) => ({ count: 5, unchanged: 0, idle: false, threads: [{ id: 1 }], stack: [{ method }], ...members });
    await tab.openFile(exportOf('stacks', {
      samples: 200,
      groups: [
        group('Inventory.Reserve', { most_at_once: 3, seen_in: 9, samples: 18 }),
        group('Inventory.WriteLedger', { most_at_once: 1, seen_in: 12, samples: 12 }),
        group('Inventory.FromAnEarlierVersion', { samples: 12 }),
      ],
    }));
    await tab.see('Inventory.Reserve');
    assert.deepEqual(await tab.page.locator('article header > :nth-child(-n+2)').allTextContents(), [
      'Up to 3 threads at a time', 'in 9 of 200 samples (4.5%)',
      '1 thread at a time', 'in 12 of 200 samples (6.0%)',
      '5 threads', 'over all samples, perhaps not at the same time',
    ]);
  },

  async 'a line’s number is never cut off, and any of thousands of lines can be found'({ tab }) {
    const lines = Array.from({ length: 5000 }, (_, i) => ({
      method: `Shop.OrdersController.ListRecentOrders${i}Async`, module: 'shop', file: '/src/OrdersController.cs', line: 142 + i, bytes: 9e6 - i,
    }));
    const tree = { method: '[all]', bytes: 45e9, children: [{ ...lines[0], bytes: 45e9 }] };
    await tab.openFile(exportOf('allocations', { total_bytes: 45e9, types: [], lines, tree }));
    await tab.button('Lines').click();
    await tab.button('Show more (4,900 left)').waitFor();
    const source = tab.table('Lines').locator('.source').first();
    assert.equal(await source.textContent(), 'OrdersController.cs:142');
    const hiddenPx = await source.evaluate((element) => {
      const text = document.createRange();
      text.selectNodeContents(element.lastChild);
      return text.getBoundingClientRect().right - element.getBoundingClientRect().right;
    });
    assert.ok(hiddenPx < 0.5, `${hiddenPx} pixels of the number are hidden`);

    await tab.field('Search methods').fill('Orders4999');
    await tab.see('OrdersController.cs:5141', tab.table('Lines'));
  },

  async 'exceptions are found by the method or the line under "Called from"'({ tab }) {
    const group = (type, method, line) => ({
      type, message: 'Wrong', count: 1, thrown_in: { method: 'System.Number.Throw' }, called_from: { method, file: '/src/Loyalty.cs', line },
    });
    const groups = [group('FormatException', 'Shop.Loyalty.MemberNumber', 12), group('OverflowException', 'Shop.Loyalty.Points', 30)];
    await tab.openFile(exportOf('exceptions', { count: 2, groups }));
    for (const [filter, found, other] of [
      ['Loyalty.MemberNumber', 'Format', 'Overflow'], ['Loyalty.cs:30', 'Overflow', 'Format'], [' membernumber ', 'Format', 'Overflow'],
    ]) {
      await tab.field('Filter by type, message or method').fill(filter);
      await tab.page.getByRole('heading', { name: other }).waitFor({ state: 'detached' });
      await tab.page.getByRole('heading', { name: found }).waitFor();
    }
  },
};
