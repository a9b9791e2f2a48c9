// The timeline, with an agent of its own that keeps history.
import assert from 'node:assert/strict';
import { Tab } from './support/browser.mjs';
import { Agent, withApp } from './support/programs.mjs';

/** @returns The first and the last millisecond of the storm. */
async function liveThroughAStorm(agent, ask) {
  const steps = async () => (await agent.call('processes/default/history/counters').catch(() => ({}))).timeline?.length ?? 0;
  const awaitStep = async () => {
    for (const before = await steps(); await steps() === before;) await ask('Rest 100');
  };
  await awaitStep();
  await awaitStep();
  const from = Date.now();
  await ask('Storm 1500');
  const to = Date.now();
  await awaitStep();
  return [from, to];
}

export const tests = {
  async 'dragging over a spike of a process that has gone shows what ran and threw, and what changed'({ browser }) {
    const agent = await new Agent('history', ['--history', '15m']).start();
    const [from, to] = await withApp('counters', (ask) => liveThroughAStorm(agent, ask));
    const tab = await Tab.open(browser, agent, { viewport: { width: 1280, height: 1000 } });
    await tab.signIn(agent.token);
    await tab.link('Timeline of counters').click();

    const { timeline } = await agent.call('processes/default/history/counters?points=1000');
    const [first, last] = [timeline[0], timeline.at(-1)].map(({ time }) => Date.parse(time));
    const { x, y, width } = await tab.region('CPU').locator('.u-over').boundingBox();
    const placeOf = (ms) => x + Math.min(Math.max((width * (ms - first)) / (last - first), 1), width - 1);
    await tab.page.mouse.move(placeOf(from), y + 20);
    await tab.page.mouse.down();
    await tab.page.mouse.move(placeOf(to), y + 20, { steps: 4 });
    await tab.page.mouse.up();

    await tab.flameFrame('Program.Storm').waitFor();
    const rowOf = (table, text) => tab.table(table).getByRole('row').filter({ hasText: text }).first();
    assert.match(await rowOf('Share of a core', 'Program.Reprice').innerText(), /\s[01]?\d\.\d%\s+[1-9]\d*\.\d%/);
    assert.match(await rowOf('Exceptions', 'InvalidOperationException').innerText(), /\s[1-9][\d.]*\/s$/);
    await tab.checkUsable();
    assert.match(String(await tab.download('Folded stacks')), /Program\.Storm;/);
    await tab.button(/^Exceptions \(\d+\)/).click();
    await tab.button('Stack').click();
    await tab.see('out of stock');
    await tab.see('Program.Storm', tab.page.locator('article'));

    assert.deepEqual(tab.errors, []);
    await tab.page.context().close();
    await agent.stop();
  },
};
