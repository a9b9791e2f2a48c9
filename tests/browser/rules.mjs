// Rules on the overview, their captures, and a pending capture.
import assert from 'node:assert/strict';

export const tests = {
  async 'the overview shows what rules have done, leads to their captures, and deletes one'({ tab, agent }) {
    const waiting = { kind: 'arguments', methods: 'Plugin.NeverLoaded', duration: 600 };
    await agent.call('rules', { name: 'boot', process: 'sh*', on: 'start', captures: [waiting] });
    await agent.call('rules', { name: 'wrong', on: 'start', captures: [{ kind: 'arguments', methods: 'Checkout.Total', when: 'ordr == null' }] });
    await tab.link('Overview').click();
    const row = (name) => tab.region('Rules').getByRole('row', { name: new RegExp(`^${name} `) });
    await tab.see('cannot start', row('wrong'));
    await tab.see('rule boot', tab.region('Running'));
    await tab.checkUsable();

    await row('boot').getByRole('link').click();
    await tab.see('Only the captures of the rule boot');
    await tab.see('No capture has ended yet', tab.region('History'));
    await tab.region('Running').getByRole('link').click();
    await tab.see('Started by the rule boot');
    await tab.see('Nothing that is loaded matches Plugin.NeverLoaded so far');

    await tab.link('Overview').click();
    for (const name of ['wrong', 'boot']) {
      tab.page.once('dialog', (dialog) => dialog.accept());
      await row(name).getByRole('button').click();
      await row(name).waitFor({ state: 'detached' });
    }
    assert.deepEqual((await agent.call('rules')).rules, []);
    const [{ id }] = (await agent.call('captures?rule=boot')).captures;
    assert.equal((await agent.call(`captures/${id}/report?wait=true`)).capture.end_reason, 'stopped');
  },
};
