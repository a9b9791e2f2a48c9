// What the page shows when things change behind its back. No method has been probed yet, so the
// profiler can still be detached.
import assert from 'node:assert/strict';
import { Tab } from './support/browser.mjs';

/** Waits for the next matching request, and returns its route, unanswered. Later ones pass. */
function holdNext(page, pattern) {
  return new Promise((resolve, reject) => {
    page.route(pattern, resolve, { times: 1 }).catch(reject);
    page.waitForEvent('close').catch(reject); // only for its time limit
  });
}

export const tests = {
  async 'a process that is detached by the API stays detached while its screen is open'({ tab, agent }) {
    const { page } = tab;
    const { id } = await agent.call('processes/shop');
    await tab.visit(`processes/${id}`);
    await tab.see('rejit', tab.region('Masks'));
    // The masks are asked for before the page has learnt of the detach.
    const held = await holdNext(page, `**/v1/processes/${id}`);
    await agent.call('processes/shop/detach', {});
    await (await page.waitForRequest(/\/masks/)).response();
    assert.equal((await agent.call('processes/shop')).mode, 'none');

    await held.continue();
    await tab.button('Attach now').click();
    await tab.see('rejit', tab.region('Masks'));
    tab.takeErrors(/409/);
  },

  async 'a capture that a mask stopped says so'({ tab, agent }) {
    const { id } = await agent.call('captures', { kind: 'exceptions', duration: 600 });
    await tab.visit(`captures/${id}`);
    await agent.call('processes/shop/masks', { exceptions: 'off' }, 'PATCH');
    await agent.call('processes/shop/masks', { exceptions: 'auto' }, 'PATCH');
    await tab.see('stopped because a mask that it needs was switched off', tab.region('Warnings'));
  },

  async 'a capture whose requests go unanswered is not shown as running, and comes back'({ browser, agent }) {
    const { id } = await agent.call('captures', { kind: 'gc', duration: 600 });
    const tab = await Tab.open(browser, agent);
    const { page } = tab;
    const head = page.locator('.capture-head');
    await page.clock.install();
    await tab.signIn(agent.token);
    await tab.visit(`captures/${id}`);
    await tab.see(/^running/, head);

    // One connection is stuck, and the answers on the others must not hide that.
    await holdNext(page, '**/report');
    await page.clock.fastForward(10_000);
    for (let answers = 0; answers < 2; answers++) await page.waitForResponse('**/info');
    await tab.see('The agent does not answer');
    assert.equal(await head.locator('.badge').textContent(), 'unknown: no answer');

    await agent.call(`captures/${id}/stop`, {});
    await page.clock.fastForward(30_000);
    await tab.see('stopped', head);
    await page.getByText('The agent does not answer').waitFor({ state: 'detached' });
    assert.deepEqual(tab.errors, []);
    await page.context().close();
  },
};
