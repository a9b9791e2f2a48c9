// Finding one's way in flame graphs and charts, from export files.
import assert from 'node:assert/strict';
import { launch, Tab } from './support/browser.mjs';
import { collections, exportOf, largeProfile } from './support/exports.mjs';

const node = (method, ms, ...children) => ({ method, module: 'app', total_ns: ms * 1e6, children });

/** Waits until a frame's name is what the pointer would meet at its place. */
const seeFrame = (tab, name) => tab.page.waitForFunction((wanted) => {
  const label = document.querySelector(`.flame .match[name="${wanted}"] foreignObject`);
  const { x, y } = label?.getBoundingClientRect() ?? {};
  return label?.parentNode.contains(document.elementFromPoint(x + 10, y + 10));
}, name);

const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);

export const tests = {
  async '"Find in the graph" brings a deep frame into view, and a very narrow one'({ tab }) {
    let chain = node('App.Deep', 9000);
    for (let depth = 57; depth > 0; depth--) chain = node(`App.Level${depth}`, 9000, chain);
    const tree = node('[all]', 10_000, chain, node('App.NarrowAndMore', 1000, node('App.Narrow', 1)));
    await tab.openFile(exportOf('cpu', { threads: [], tree }));
    for (const name of ['App.Deep', 'App.Narrow']) {
      await tab.field('Search methods').fill('');
      await tab.button(name).click();
      await tab.menuItem('Find in the graph').click();
      await seeFrame(tab, name);
    }
    await tab.field('Search methods').fill('level55');
    await tab.button('Find in the graph').click();
    await seeFrame(tab, 'App.Level55');
  },

  async 'the flame graph is a few presses of Tab away, and has the focus after Reset zoom'({ tab }) {
    const { keyboard } = tab.page;
    const graph = tab.page.locator('.flame');
    await tab.openFile(largeProfile(200));
    await tab.field('Search methods').focus();
    for (let presses = 0; presses < 2; presses++) await keyboard.press('Tab');
    assert.ok(await hasFocus(graph));

    for (const key of ['ArrowDown', 'Enter']) await keyboard.press(key);
    await tab.button('Reset zoom').press('Enter');
    await tab.button('Reset zoom').waitFor({ state: 'detached' });
    assert.ok(await hasFocus(graph));
  },

  async 'a drag zooms the charts beside a scroll bar, and the address keeps the zoom'({ agent }) {
    const browser = await launch({ scrollBars: true });
    try {
      const tab = await Tab.open(browser, agent, { viewport: { width: 1280, height: 780 } });
      const { page } = tab;
      await tab.openFile(collections(1000));
      const [pauses, heap] = ['Pauses', 'Heap after each collection'].map(tab.region);
      const canvas = await heap.locator('canvas').elementHandle();
      /** The second of the collection under the pointer, which is this far across a chart. */
      async function pointAt(chart, share) {
        const { x, y, width } = await chart.locator('.u-over').boundingBox();
        await page.mouse.move(x + share * width, y + 50, { steps: 3 });
        await page.evaluate(() => new Promise(requestAnimationFrame));
        return Math.round((await chart.locator('.u-value').first().textContent()).split(':')[2]);
      }
      const leftEdges = async () => [await pointAt(pauses, 0.01), await pointAt(heap, 0.01)];

      assert.equal(await pointAt(heap, 3 / 7), 3);
      await page.mouse.down();
      await pointAt(heap, 5 / 7);
      await page.mouse.up();
      assert.ok(await canvas.evaluate((element) => element.isConnected), 'the chart was built again');
      await page.waitForURL(/\?zoom=\d+-\d+$/);
      assert.deepEqual(await leftEdges(), [3, 3]);

      await pauses.getByRole('button', { name: 'Reset zoom' }).press('Enter');
      assert.deepEqual(await leftEdges(), [0, 0]);
      assert.ok(await hasFocus(pauses));
      await page.goBack();
      await page.setViewportSize({ width: 1200, height: 600 });
      assert.deepEqual(await leftEdges(), [3, 3]);
      assert.ok(await page.locator('main').evaluate((main) => main.offsetWidth > main.clientWidth), 'scroll bars take no room');
      assert.deepEqual(tab.errors, []);
    } finally {
      await browser.close();
    }
  },
};
