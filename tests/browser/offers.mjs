// The conditions that values offer, and calls that hang, with the app tests/apps/offers.
import assert from 'node:assert/strict';
import { withApp } from './support/programs.mjs';
import { readOffers } from './support/values.mjs';

const WATCH = { kind: 'arguments', process: 'offers' };

export const tests = {
  'every offer is accepted and matches its own call, and keys and overloads are as in the app': ({ tab, agent }) => withApp('offers', async (run) => {
    const { id } = await agent.capture({ ...WATCH, methods: 'Offers.Take' }, () => run('TakeBoth'));
    await tab.visit(`captures/${id}`);
    await tab.see('2 calls');
    const found = await readOffers(tab);
    const names = found.map(([name]) => name).join(' ');
    assert.match(names, /ByNumber 30 4 ByText 9 odd\x7f 2 /);
    assert.deepEqual(found.filter(([, offers]) => offers.length === 0).map(([name]) => name), ['Tiny', '[0]', 'Key', 'Item1', 'Item2', 'Value']);

    const offers = found.flatMap(([, each]) => each);
    const when = offers.map((offer) => offer.when).join(' && ');
    for (const expected of [
      'value.Discount == 15', 'value.Digits == "15"', 'value.Bytes.Length == 4', 'value.Large == 9007199254740993',
      'value.Json["Near"] == 0.10000000000000000001', 'value.Json["Quoted"] == ":0.10000000000000000001"',
    ])
      assert.ok(offers.some((offer) => offer.when === expected), `${expected} is not in ${when}`);
    const { stats } = await agent.capture({ ...WATCH, methods: offers[0].methods, when }, () => run('TakeBoth'));
    assert.deepEqual([stats.calls, stats.matched], [1, 1], when);

    await tab.button('By method').click();
    assert.deepEqual((await tab.table('Methods').locator('.signature').allTextContents()).sort(), ['(Sample value)', '(string value)']);
    const exported = await tab.download(/^Export/);
    assert.ok(JSON.parse(exported).events.every((event) => 'types' in event));
    assert.ok((await agent.call(`captures/${id}/export`)).events.every((event) => !('types' in event)));
    await tab.openFile(String(exported));
    await tab.see(/^0\.10000000000000000001$/);
  }),

  'calls that hang are shown in flight, and their time finds them again': ({ tab, agent }) => withApp('offers', async (run) => {
    const { id } = await agent.call('captures', { ...WATCH, methods: 'Offers.Hang', when: '$duration > 1us' });
    await run('StartHanging 41');
    await run('StartHanging 42');
    await tab.visit(`captures/${id}`);
    await tab.see('Called 2 times, with 2 in flight');
    await tab.see('2 calls in flight');
    await tab.stop();
    await tab.page.getByRole('gridcell', { name: 'order: 42' }).waitFor();

    await tab.page.getByRole('button', { name: /^unfinished after/ }).press('Enter');
    await tab.page.getByRole('menuitem').first().press('Enter');
    await tab.field('Only when').and(tab.page.locator(':focus')).waitFor();
    await tab.page.keyboard.press('Enter');
    await tab.see(/when \$duration >= [\d.]+[mu]?s$/, tab.page.locator('.capture-head'));
    await tab.stop();
  }),
};
