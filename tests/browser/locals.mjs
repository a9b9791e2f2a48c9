// Locals at a line, at a call's end and at a throw. The app tests/apps/offers tells what they were.
import assert from 'node:assert/strict';
import { exportOf } from './support/exports.mjs';
import { withApp } from './support/programs.mjs';
import { readOffers, valueOf } from './support/values.mjs';

const process = 'offers';

async function checkValues(tab, expected) {
  for (const [name, value] of Object.entries(expected)) assert.equal(await valueOf(tab, name).first().textContent(), JSON.stringify(value), name);
}

export const tests = {
  'a pass shows what the app saw, each offer matches it, and a const offers none': ({ tab, agent }) => withApp(process, async (run) => {
    const [{ line, amount, ...seen }, returnLine] = JSON.parse(await run('Post 3'));
    const at = [`Ledger.cs:${line}`, `Ledger.cs:${returnLine}`];
    const { id } = await agent.capture({ kind: 'locals', process, at, this: true }, () => run('Post 3'));
    await tab.visit(`captures/${id}`);
    await tab.see('2 passes');
    await tab.see(at[0], tab.region('Chosen pass').locator('header'));
    await checkValues(tab, { ...seen, amount: String(amount) });

    const found = await readOffers(tab);
    assert.deepEqual(found.filter(([, offers]) => offers.length === 0).map(([name]) => name), ['Limit']);
    const offers = found.flatMap(([, each]) => each);
    assert.deepEqual([...new Set(offers.map((offer) => offer.at))], [at[0]]);
    const when = offers.map((offer) => offer.when).join(' && ');
    for (const expected of [`amount == ${amount}`, `digits == "${seen.digits}"`, `count == ${seen.count}`, 'this.Parent == null'])
      assert.ok(when.includes(expected), `${expected} is not in ${when}`);
    const { stats } = await agent.capture({ kind: 'locals', process, at: at[0], when }, () => run('Post 3').then(() => run('Post 4')));
    assert.deepEqual([stats.calls, stats.matched], [2, 1], when);

    await valueOf(tab, 'count').press('Enter');
    await tab.menuItem(`count == ${seen.count}`).press('Enter');
    await tab.field('Passes to record').waitFor();
    assert.doesNotMatch(await tab.page.locator('form').textContent(), /\bcalls?\b/i);
    await tab.field('Only when').fill(`Limit == ${seen.Limit}`);
    await tab.button('Start').click();
    await tab.see(/has no variable "Limit".* a constant/, tab.page.locator('#about-when[role=alert]'));
    await tab.field('Only when').fill('');
    await tab.field('Lines').fill('Ledger.cs:9999');
    await tab.button('Start').click();
    await tab.see('Line 9999 of Ledger.cs is in no method', tab.page.locator('#about-at[role=alert]'));
    tab.takeErrors(/40[04]/);

    const ended = await agent.capture({ kind: 'arguments', process, methods: 'Ledger.Post', locals: true }, () => run('Post 3'));
    await tab.visit(`captures/${ended.id}`);
    await tab.see(at[1], tab.region('Locals'));
    await checkValues(tab, { count: 3, digits: seen.digits });
    assert.deepEqual((await readOffers(tab)).filter(([, each]) => each.length > 0).map(([name]) => name), ['count', 'note', 'return']);
  }),

  'exceptions get values on a second capture, name each null, and open by keyboard in an export': ({ tab, agent }) => withApp(process, async (run) => {
    const { page } = tab;
    const plain = await agent.capture({ kind: 'exceptions', process }, () => run('Audit 0'));
    await tab.visit(`captures/${plain.id}`);
    await tab.link('Capture again with values').click();
    const id = await tab.start();
    await run('Audit 0');
    await tab.see('the first exception of a group has none, so it has to happen again');
    const names = [];
    for (const parents of [0, 1]) {
      do names[parents] = (await run(`Audit ${parents}`)).trim();
      while (!(await agent.call(`captures/${id}/export`)).events.some((event) => event.null === names[parents]));
    }
    await tab.stop();

    await page.getByRole('button', { name: 'Ledger.Measure' }).first().click();
    await tab.menuItem('Locals here').click();
    assert.match(await tab.field('Lines').inputValue(), /^offers!\/.*\/offers\/Ledger\.cs:\d+$/);
    await tab.start();
    await run('Audit 0');
    await tab.see('Ledger.Measure', tab.region('Chosen pass'));
    await tab.stop();

    await tab.openFile(await agent.call(`captures/${id}/export?types=true`));
    for (const name of names) await tab.see(`${name} was null`, page.locator('.null-cause'));
    await tab.button('Stack and values').first().press('Enter');
    await tab.see(`In this one, ${names[0]} was null`);
    await checkValues(tab, { Owner: '<img src=x onerror=alert(1)>', Parent: null });
    assert.equal(await valueOf(tab, 'tag').textContent(), 'utf8 "tag"');
    await tab.see('cut from 1,200');
    await tab.button('Values in Ledger.Audit').press('Enter');
    await checkValues(tab, { parents: 0 });
    await tab.checkUsable();
    await tab.button('Previous').press('Enter');
    await tab.see(`In this one, ${names[1]} was null`);
    await checkValues(tab, { parents: 1 });
  }),

  async 'a null is shown in its own group, and only frames with lines offer their locals'({ tab }) {
    const frame = (method, line) => ({ method, module: 'app', file: '/src/App.cs', line });
    const [inner, outer, framework] = [frame('App.Inner', 5), frame('App.Outer', 9), { method: 'System.Linq.Enumerable.Sum', module: 'System.Linq' }];
    const type = 'System.NullReferenceException';
    const groups = [outer, inner].map((thrown_in, i) => ({ id: i + 1, type, message: '', count: 2, thrown_in }));
    // The probe knows the line better than the runtime did for the group.
    const events = [{ type, group: 2, null: 'order.Customer', stack: [{ ...inner, line: 6, locals: {} }, framework, outer] }];
    await tab.openFile(exportOf('exceptions', { count: 4, groups }, events, { request: { values: true } }));
    const articles = tab.page.getByRole('article');
    await tab.see('order.Customer was null', articles.last());
    await tab.see('No values', articles.first());
    await tab.button('Stack and values').click();
    for (const [name, offered] of [['App.Outer', 1], ['Enumerable.Sum', 0]]) {
      await tab.page.locator('.stack').getByRole('button', { name }).click();
      await tab.menuItem('Trace').waitFor();
      assert.equal(await tab.menuItem('Locals here').count(), offered);
      await tab.page.keyboard.press('Escape');
    }

    const twins = [5, 7].map((line, i) => ({ ...groups[i], thrown_in: { ...inner, line } }));
    await tab.openFile(exportOf('exceptions', { count: 4, groups: twins }, events, { request: { values: true } }));
    await tab.see('order.Customer was null', articles.filter({ hasText: 'App.cs:7' }));
    await tab.openFile(exportOf('exceptions', { count: 5, groups: twins }, [{ ...events[0], group: undefined }], { request: { values: true } }));
    await tab.see('order.Customer was null', articles.filter({ hasText: 'are in no group' }));
    assert.equal(await tab.page.locator('.null-cause').count(), 0);

    const children = [{ ...outer, line: 8, total_ns: 1e6 }, { ...outer, total_ns: 2e6 }];
    await tab.openFile(exportOf('cpu', { threads: [], tree: { method: '[all]', total_ns: 3e6, children } }));
    await tab.flameFrame('App.Outer').click();
    await tab.link('Locals here').click();
    assert.equal(await tab.field('Lines').inputValue(), 'app!/src/App.cs:9');
  },

  async 'the counts of a partial place are a minimum, and a refused place has none'({ tab }) {
    const stats = (calls) => ({ calls, matched: 0, recorded: 0 });
    const places = ['armed', 'partial', 'refused'].map((state, i) => ({ method: 'App.Run', file: '/src/App.cs', line: i + 1, state, reason: 'why' }));
    await tab.openFile(exportOf('locals', { places: [3, 5, 0].map((calls) => ({ stats: stats(calls) })) }, [],
      { places, stats: stats(8), request: { when: 'total < 0' } }));
    await tab.see('Reached at least 8 times, but never matched');
    assert.deepEqual([await tab.figure('passes').textContent(), await tab.figure('places refused').textContent()], ['at least 8', '1']);
    await tab.see('App.cs:2 in App.Run is partial: why', tab.region('Warnings'));
    await tab.button('By place').click();
    await tab.table('Places').waitFor();
    assert.deepEqual(await tab.table('Places').locator('td:is(:nth-child(2), :nth-child(3))').allTextContents(),
      ['armed', '3', 'partial', 'at least 5', 'refused', '–']);
  },
};
