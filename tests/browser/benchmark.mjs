// Times the page on 100,000 real calls and on a flame graph of 50,000 nodes. Each figure is given
// by the clock, and as the CPU time of the page's main thread, which other load disturbs less.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { launch, Tab } from './support/browser.mjs';
import { largeProfile } from './support/exports.mjs';
import { Agent, scratch, Shop } from './support/programs.mjs';

const EVENTS = 100_000;
const NODES = 50_000;
const FRAMES = 120;
const FRAME_MS = 1000 / 60;

const [agent, shop, browser] = await Promise.all([new Agent().start(), new Shop().start(), launch()]);
const tab = await Tab.open(browser, agent, { viewport: { width: 1440, height: 900 } });
const { page } = tab;
const devTools = await page.context().newCDPSession(page);
await devTools.send('Performance.enable', { timeDomain: 'threadTicks' });

async function cpuMs() {
  const { metrics } = await devTools.send('Performance.getMetrics');
  return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
}

const painted = () => page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));

/** Times `action` until its result is painted, and prints the time for each of `times`. */
async function measure(name, action, { times = 1, targetMs } = {}) {
  await painted();
  const [clockBefore, cpuBefore] = [performance.now(), await cpuMs()];
  await action();
  await painted();
  const [clock, cpu] = [(performance.now() - clockBefore) / times, ((await cpuMs()) - cpuBefore) / times];
  const verdict = targetMs ? `${clock <= targetMs ? 'meets' : 'MISSES'} ${targetMs.toFixed(1)} ms` : '';
  console.log(`${name.padEnd(46)}${clock.toFixed(1).padStart(10)}${cpu.toFixed(1).padStart(10)}  ${verdict}`);
  return cpu;
}

/** Scrolls by `step` pixels in each frame. Every frame must have a row under the table's middle. */
async function scroll(step) {
  const blanks = await page.getByRole('grid').evaluate(async (grid, [frames, pixels]) => {
    const { left, top, height } = grid.getBoundingClientRect();
    let count = 0;
    for (let frame = 0; frame < frames; frame++) {
      grid.scrollTop = (grid.scrollTop + pixels) % (grid.scrollHeight - height);
      await new Promise(requestAnimationFrame);
      count += !document.elementFromPoint(left + 20, top + height / 2).closest('[role=row]');
    }
    return count;
  }, [FRAMES, step]);
  assert.equal(blanks, 0);
}

/** At least this many calls. */
async function record(count) {
  const request = {
    kind: 'arguments', methods: 'Search.EditDistance', max_events: 1e6, max_per_second: count / 4, max_overhead: 1, duration: '10m',
  };
  const { id } = await agent.call('captures', request);
  for (let capture; (capture = await agent.call(`captures/${id}`)).stats.recorded < count;) {
    assert.equal(capture.state, 'running', capture.warnings.join('\n'));
    await shop.ask('/search?q=oak');
  }
  return agent.call(`captures/${id}/stop`, {});
}

async function open({ id, stats }) {
  await tab.visit(`captures/${id}`);
  await page.waitForFunction((text) => document.querySelector('#call-count')?.textContent === text,
    `${stats.recorded.toLocaleString('en-US')} calls`, { polling: 50 });
}

async function measureCalls() {
  const [few, many] = [await record(1000), await record(EVENTS)];
  const smooth = { times: FRAMES, targetMs: 1.1 * FRAME_MS };
  await open(few);
  await scroll(80);
  const baseline = await measure('1,000 calls: a frame of scrolling', () => scroll(80), smooth);
  await measure('100,000 calls: load', () => open(many));
  const subject = await measure('100,000 calls: a frame of scrolling', () => scroll(80), smooth);
  await measure('100,000 calls: a frame of dragging the bar', () => scroll(8000), smooth);
  await measure('100,000 calls: sort by duration', () => page.getByText('Slowest').dispatchEvent('click'));
  const filter = page.locator('input[type=search]');
  await measure('100,000 calls: the filter’s first letter', () => filter.fill('h'));
  await measure('100,000 calls: its next letter', () => filter.fill('ha'));
  return subject / baseline;
}

async function measureFlameGraph() {
  const path = `${scratch}/profile.json`;
  writeFileSync(path, JSON.stringify(largeProfile(NODES)));
  await tab.link('Open a file').click();
  const second = { targetMs: 1000 };
  const chooser = await page.locator('input[type=file]').elementHandle();
  await measure('50,000 nodes: read the file and draw', async () => {
    await chooser.setInputFiles(path);
    await page.waitForFunction(() => document.querySelector('.flame rect[width]'), null, { polling: 20 });
  }, second);
  const drawn = await page.locator('.flame g').count();
  await measure('50,000 nodes: search', () => page.locator('input[type=search]').fill('Type12'), second);
  await measure('50,000 nodes: zoom', () => page.locator('.flame g').nth(2).dispatchEvent('click'), second);
  await measure('50,000 nodes: fold the framework', () => page.locator('input[type=checkbox]').dispatchEvent('click'), second);
  return drawn;
}

await tab.signIn(agent.token);
console.log(`${''.padEnd(46)}${'clock ms'.padStart(10)}${'CPU ms'.padStart(10)}`);
const ratio = await measureCalls();
const drawn = await measureFlameGraph();
console.log(`\nScrolling 100,000 calls takes ${ratio.toFixed(2)} times the CPU of 1,000. ${drawn} nodes were wide enough to draw.`);
assert.deepEqual(tab.errors, []);
await Promise.all([browser.close(), agent.stop(), shop.stop()]);
