// From the sign-in to the first process.
import assert from 'node:assert/strict';

export const tests = {
  async 'a wrong token is refused, and the right one lasts for the tab'({ tab, agent }) {
    await tab.link('Sign in').click();
    await tab.field('Token').fill('wrong');
    await tab.page.keyboard.press('Enter');
    await tab.see('The token is wrong');
    tab.takeErrors(/401/);
    await tab.checkUsable();

    await tab.signIn(` ${agent.token} `);
    await tab.page.reload();
    await tab.button('Sign out').waitFor();
    assert.equal(tab.page.url(), `${agent.url}/#/`);
    assert.deepEqual(await tab.page.evaluate(() => [document.cookie, localStorage.length]), ['', 0]);
  },

  async 'with no process it shows the diagnosis, and then the process that starts'({ tab, agent, shop }) {
    const { hint } = await agent.call('processes');
    for (const part of hint.replaceAll('`', '').split(/Fix:|\|/)) await tab.see(part);
    await shop.start();
    await tab.see('not attached', tab.region('Process shop'));
    assert.equal(await tab.figure('pid').textContent(), String(shop.server.child.pid));
  },

  async 'looking attaches nothing, and attaching shows vitals and modules'({ tab, agent }) {
    await tab.link('Modules and masks').click();
    await tab.see('Not attached yet');
    assert.equal((await agent.call('processes/shop')).mode, 'none');
    await tab.button('Attach now').click();
    assert.match(await tab.figure('memory').textContent(), /^[\d.]+ MB/);
    await tab.region('Modules').getByRole('row', { name: /^shop .* Yes$/ }).waitFor();
    await tab.page.getByLabel('Show the framework').check();
    await tab.see('System.Private.CoreLib');
  },
};
