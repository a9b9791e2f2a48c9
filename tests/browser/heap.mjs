// The heap's views, on the shop's leak and its semaphore, and on a deadlock.
import assert from 'node:assert/strict';
import { exportOf } from './support/exports.mjs';
import { valueOf } from './support/values.mjs';

const times = (count, action) => Promise.all(Array.from({ length: count }, (_, i) => action(i)));

export const tests = {
  async 'memory grows: from the growth to the holder to the objects'({ tab, shop }) {
    await shop.ask('/prices/ANV-100');
    await tab.ask('What holds memory?');
    await tab.start();
    await tab.table('Types').waitFor();
    await times(100, () => shop.ask('/prices/ANV-100'));
    await tab.link('See what grows from here').click();
    await tab.start();
    await tab.see('+3.20 MB', tab.table('Types').locator('tbody tr:first-child'));
    await tab.see('static Shop.PriceFeed.Changed', tab.region('Holders'));
    await tab.checkUsable();

    await tab.button('Paths').click();
    await tab.flameFrame('PriceFeed.Changed').click();
    assert.equal(await tab.link('Capture arguments').count(), 0);
    await tab.button('Types').click();
    await tab.table('Types').getByRole('button', { name: 'PriceWatch', exact: true }).click();
    await tab.link('Show its objects').click();
    await tab.start();
    await tab.see('static Shop.PriceFeed.Changed');
    assert.equal(await valueOf(tab, 'Sku').first().textContent(), '"ANV-100"');
    await tab.checkUsable();

    await shop.ask('/deliveries', { city: 'Leeds', country: 'UK' }); // the field is set as it is first used
    await tab.ask('What is in this static?');
    await tab.field('Static fields').fill('CourierClient.Guess');
    await tab.start();
    assert.equal(await valueOf(tab, 'Days').textContent(), '14');
  },

  async 'invoices are not sent: waiting tasks beside the threads, with their values'({ tab, shop }) {
    await shop.ask('/invoices', { number: 1, tenant: 'initech' });
    await shop.ask('/invoices', { number: 2, tenant: 'initech', email: 'ann@initech.example' });
    await tab.ask('Is it stuck?');
    await tab.field('Samples').fill('1');
    await tab.start();
    await tab.button('Find waiting tasks').click();
    const group = tab.region('Waiting tasks').getByRole('article').filter({ hasText: 'Invoices.SendAsync' }).first();
    await tab.see('Invoices.cs:', group);
    await tab.see('Tenant', group);
    assert.equal(await tab.figure('deadlocks').textContent(), '0');
    await tab.checkUsable();
  },

  async 'a deadlock comes first, with each thread’s own line'({ tab }) {
    const thread = (id, other, type, line) => ({
      id, name: `<b>teller ${id}</b>`, waiting_for: { type, owner: { id: other } },
      stack: [{ method: 'System.Threading.Monitor.Enter', module: 'System.Private.CoreLib' }, { method: 'Bank.Transfer', file: '/src/Bank.cs', line }],
    });
    const cycle = [thread(1, 2, 'Bank.Account', 12), thread(2, 1, 'Bank.Ledger', 30)];
    const groups = [{ count: 2, samples: 2, idle: false, threads: cycle, stack: cycle[0].stack }];
    await tab.openFile(exportOf('stacks', { samples: 1, groups, deadlocks: [cycle] }));
    for (const text of ['<b>teller 1</b>', 'Bank.cs:30', 'Waiting for a lock on Bank.Ledger, held by thread 1']) await tab.see(text, tab.region('Deadlock'));
    const [deadlock, threads] = await Promise.all(['Deadlock', 'Threads'].map((name) => tab.region(name).boundingBox()));
    assert.ok(deadlock.y < threads.y);
  },
};
