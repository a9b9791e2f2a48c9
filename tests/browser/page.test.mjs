// The page's tests. They share one browser, one agent and one shop, and run in this order.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import * as callList from './call-list.mjs';
import * as calls from './calls.mjs';
import * as files from './files.mjs';
import * as firefox from './firefox.mjs';
import * as firstVisit from './first-visit.mjs';
import * as forms from './forms.mjs';
import * as graphs from './graphs.mjs';
import * as heap from './heap.mjs';
import * as history from './history.mjs';
import * as locals from './locals.mjs';
import * as offers from './offers.mjs';
import * as operating from './operating.mjs';
import * as plantedProblems from './planted-problems.mjs';
import * as reports from './reports.mjs';
import * as requests from './requests.mjs';
import * as rules from './rules.mjs';
import * as staleViews from './stale-views.mjs';
import { launch, Tab } from './support/browser.mjs';
import { Agent, Shop } from './support/programs.mjs';

const scene = { agent: new Agent(), shop: new Shop() };

/** Each test must leave the console clean, and send the token in no URL and nothing elsewhere. */
async function run(body) {
  const { tab, agent } = scene;
  try {
    await body(scene);
    assert.deepEqual(tab.errors, []);
    assert.deepEqual(tab.requests.filter((url) => !url.startsWith(agent.url) || url.includes(agent.token)), []);
  } catch (error) {
    console.log(`At ${tab.page.url()}:\n${await tab.page.locator('body').innerText()}\n${tab.errors.join('\n')}`);
    throw error;
  } finally {
    tab.errors = [];
  }
}

describe('the page', () => {
  before(async () => {
    [scene.browser] = await Promise.all([launch(), scene.agent.start()]);
    scene.tab = await Tab.open(scene.browser, scene.agent);
  });
  after(async () => {
    await scene.browser.close();
    await Promise.all([scene.agent.stop(), scene.shop.stop()]);
  });
  const groups = [files, reports, graphs, firstVisit, staleViews, plantedProblems, requests, calls, callList, forms, offers, locals, history];
  for (const { tests } of [...groups, heap, rules, firefox, operating])
    for (const [name, body] of Object.entries(tests)) it(name, () => run(body));
});
