// Choosing, sorting, filtering and comparing calls, in exports that are made for each case.
import assert from 'node:assert/strict';
import { exportOf } from './support/exports.mjs';

const chosen = (tab) => tab.region('Chosen call');

async function openCalls(tab, calls, kind = 'arguments') {
  const method = { method: 'App.Run', signature: 'Run(int n)' };
  const events = calls.map((call) => ({ ...method, arguments: {}, duration_ns: 1e6, ...call }));
  const stats = { calls: calls.length, matched: calls.length, recorded: calls.length };
  const report = { methods: [], tree: { children: [] } };
  await tab.openFile(exportOf(kind, report, events, { stats, methods: [{ ...method, state: 'armed' }] }));
  await tab.page.getByRole('grid').waitFor();
}

const hundred = Array.from({ length: 100 }, (_, i) => ({ arguments: { n: `item-${i + 1}` }, duration_ns: 1e6 * (100 - i) }));

export const tests = {
  async 'a call that is filtered out gives way, sorting goes to the top, and a call that is not there is said to be so'({ tab }) {
    const grid = tab.page.getByRole('grid');
    await openCalls(tab, hundred);
    await tab.page.locator('#call-3').click();
    await tab.field('Filter by any value').fill('item-7');
    await tab.see('#7 at', chosen(tab));
    await tab.field('Filter by any value').fill('');

    for (const scrollAway of [() => grid.press('End'), () => grid.evaluate((pane) => (pane.scrollTop = 1e6))]) {
      await scrollAway();
      await tab.page.locator('#call-100').waitFor();
      await tab.button('Slowest').click();
      await tab.page.locator('#call-1[aria-selected=true]').waitFor();
      assert.equal(await grid.evaluate((pane) => pane.scrollTop), 0);
    }

    await tab.visit(`${tab.page.url().match(/file\/[^?]+/)[0]}?call=5000`);
    await tab.see('There is no call #5000. This capture has 100 calls.');
    await tab.see('No call is chosen', chosen(tab));
  },

  async 'the oldest call is the one that began first, and only the start of a trace id matches it'({ tab }) {
    await openCalls(tab, [
      { time: '2026-03-01T09:30:00.000200Z', trace_id: 'e458454ec73972c25ba3e8ad4423be5c' },
      { time: '2026-03-01T09:30:00.000100Z', arguments: { n: 4423 } },
    ]);
    assert.deepEqual(await tab.page.locator('[role=row][id]').evaluateAll((rows) => rows.map(({ id }) => id)), ['call-2', 'call-1']);
    for (const [word, seq] of [['4423', 2], ['E458454EC7', 1]]) {
      await tab.field('Filter by any value').fill(word);
      await tab.see(`#${seq} at`, chosen(tab));
      await tab.see('1 of 2 calls');
    }
  },

  async 'a time is offered rounded down, and compared calls show their trees'({ tab }) {
    const node = (method, children = []) => ({ method, calls: 1, total_ns: 1e6, self_ns: 0, children });
    await openCalls(tab, [
      { duration_ns: 1_996_000, selected: { $duration: 1_996_000 }, tree: node('App.Run', [node('Cache.Miss')]) },
      { tree: node('App.Run', [node('Cache.Hit')]) },
    ], 'trace');
    for (const value of ['took 2.00 ms', '1996000']) {
      await tab.button(value).click();
      assert.deepEqual(await tab.page.getByRole('menuitem').allInnerTexts(), ['$duration >= 1.99ms', 'Copy value']);
      await tab.page.keyboard.press('Escape');
    }
    await tab.button('Compare').click();
    await tab.page.locator('#call-2').click();
    await tab.see('Cache.Miss', tab.region('Tree of #1'));
    await tab.see('Cache.Hit', tab.region('Tree of #2'));
  },
};
