// The main flows once more, in Firefox.
import assert from 'node:assert/strict';
import { collections, largeProfile } from './support/exports.mjs';
import { Firefox } from './support/firefox.mjs';

async function signIn(firefox, agent) {
  await firefox.page.goto(agent.url);
  await firefox.paste('#token', agent.token);
  await firefox.click('button', 'Sign in');
}

async function captureArguments(firefox, shop) {
  await firefox.click('.process a', 'Which values?');
  await firefox.paste('textarea', 'QuoteAsync');
  await firefox.click('[role=option]', 'Shop.Checkout.QuoteAsync');
  await firefox.click('button', 'Start');
  await firefox.see('.capture-head .badge', 'running');
  await shop.quote({ tenant: 'initech' });
  await firefox.click('button.value', '"initech"');
  await firefox.see('[role=menuitem]', 'order.Tenant == "initech"');
  await firefox.page.keyboard.press('Escape');
  await firefox.click('button', 'Stop');
  await firefox.see('.capture-head .badge', 'stopped');
}

async function zoomFlameGraph(firefox) {
  await firefox.openFile(largeProfile(200));
  await firefox.click('.flame foreignObject', 'Type4.Method4');
  await firefox.click('button', 'Reset zoom');
  await firefox.see('header', 'Click a frame to zoom in');
}

async function zoomChart(firefox) {
  const { mouse } = firefox.page;
  await firefox.openFile(collections(100));
  const { x, y } = await (await firefox.see('.u-over')).boundingBox();
  await mouse.move(x + 50, y + 50);
  await mouse.down();
  await mouse.move(x + 150, y + 50, { steps: 3 });
  await mouse.up();
  await firefox.see('button', 'Reset zoom');
}

export const tests = {
  async 'in Firefox: signing in, a method’s arguments, a flame graph and a chart'({ agent, shop }) {
    const firefox = await new Firefox().start();
    try {
      await signIn(firefox, agent);
      await captureArguments(firefox, shop);
      await zoomFlameGraph(firefox);
      await zoomChart(firefox);
      assert.deepEqual(firefox.errors, []);
    } finally {
      await firefox.stop();
    }
  },
};
