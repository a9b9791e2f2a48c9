// What the form says when a request is refused, and what it keeps.
import assert from 'node:assert/strict';
import { exportOf } from './support/exports.mjs';

/** Waits for the objection to a field, which must be in the window with nothing over it. */
async function objectionTo(tab, label) {
  await tab.field(label).and(tab.page.locator('[aria-invalid=true]:focus')).waitFor();
  const objection = tab.page.locator(`#${await tab.field(label).getAttribute('aria-describedby')}`);
  assert.ok(await objection.evaluate((box) => {
    const { left, top, bottom } = box.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => box.contains(document.elementFromPoint(left + 20, y)));
  }), `the objection to ${label} is not in sight`);
  return objection.textContent();
}

async function submit(tab, label, text) {
  await tab.field(label).fill(text);
  await tab.field(label).press('Enter');
}

export const tests = {
  async 'a word that only the framework has asks for a choice, and the capture names what it probed'({ tab }) {
    await tab.ask('Which values?');
    await submit(tab, 'Methods', 'quote');
    assert.match(await objectionTo(tab, 'Methods'), /did you mean .*Shop\.Checkout\.QuoteAsync.* as in System\.\S+\.Quote$/);
    tab.takeErrors(/404/);

    await submit(tab, 'Methods', 'quoteasync');
    await tab.see('Shop.Checkout.QuoteAsync(Order order)', tab.page.locator('#probed'));
    await tab.stop();
  },

  async 'a refusal is in sight beside its field, in the words of the form'({ tab }) {
    const { page } = tab;
    await tab.ask('Which values?');
    await page.getByText('More options').click();
    await tab.field('Methods').fill('Checkout.Tot');
    await page.getByRole('listbox').waitFor();
    await page.keyboard.press('Enter');
    assert.match(await objectionTo(tab, 'Methods'), /^No method matches "Checkout\.Tot"/);
    await submit(tab, 'Methods', 'Checkout.Total, Checkout.Discount');
    assert.match(await objectionTo(tab, 'Methods'), /put each pattern on a line of its own/);

    await tab.field('Methods').fill('Checkout.*');
    await submit(tab, 'Methods at most', '1');
    assert.match(await objectionTo(tab, 'Methods'), /but “Methods at most” is 1; narrow the pattern or raise “Methods at most”/);
    await tab.field('Levels of objects').fill('99');
    await page.getByText('More options').click();
    await tab.button('Start').click();
    assert.match(await objectionTo(tab, 'Levels of objects'), /^“Levels of objects” is 99, but must be/);
    await submit(tab, 'Calls to record', 'many');
    assert.match(await objectionTo(tab, 'Calls to record'), /^“Calls to record” is text/);
    tab.takeErrors(/40[04]/);
  },

  async 'a warning is in the words of the form too'({ tab, agent, shop }) {
    const { id } = await agent.capture({ kind: 'exceptions', process: 'shop', types: 'TimeoutException' }, () => shop.quote({ member: 'M-1042' }));
    await tab.visit(`captures/${id}`);
    await tab.see('none was of these “Types”. Leave that field empty', tab.region('Warnings'));

    const warnings = ['Calls were dropped; lower max_events, depth, items or chars.', '1 of the 2 methods cannot be probed; `methods` says why.'];
    await tab.openFile(exportOf('arguments', { methods: [] }, [], { warnings }));
    await tab.see('lower “Calls to record”, “Levels of objects”, “Items of a collection” or “Characters of a string”.');
    await tab.see('cannot be probed; the lines below say why.');
  },

  async 'a mask that is off is named with the place of its switch'({ tab, agent }) {
    await agent.call('processes/shop/masks', { gc: 'off' }, 'PATCH');
    await tab.ask('How is the GC?');
    await tab.button('Start').click();
    await tab.see('gc is switched off in this process; set it to Auto under “Modules and masks”');
    tab.takeErrors(/409/);
    await agent.call('processes/shop/masks', { gc: 'auto' }, 'PATCH');
  },

  async 'another question keeps what was typed, and a capture’s curl command names the process'({ tab }) {
    const typed = { Methods: 'Checkout.Total', 'Calls to record': '7', 'Stop after': '3m', Label: 'kept' };
    await tab.ask('Which values?');
    for (const [label, text] of Object.entries(typed)) await tab.field(label).fill(text);
    for (const question of ['How is the GC?', 'Why slow?']) {
      await tab.page.getByRole('navigation', { name: 'Questions' }).getByText(question).click();
      await tab.page.getByRole('heading', { name: question }).waitFor();
    }
    for (const [label, text] of Object.entries(typed)) assert.equal(await tab.field(label).inputValue(), text);

    await tab.start();
    await tab.stop();
    await tab.button('Copy as curl').click();
    await tab.see('Copied', tab.page);
    assert.match(await tab.clipboard(), /"process":"shop"/);
  },
};
