// Export files, opened before there is a token or a process.
import assert from 'node:assert/strict';
import { emptyExports, exportOf, exportsNamed, LONG_NAME, releasedExports } from './support/exports.mjs';

const MARKUP = '<img src=x onerror=alert(1)>';

async function open(tab, file) {
  await tab.openFile(file, `${file.capture.kind}.json`);
  await tab.see(`${file.capture.kind}.json`, tab.page.locator('.capture-head'));
}

export const tests = {
  async 'the policy stops inline scripts, eval and HTML from text'({ tab, agent }) {
    const policy = (await tab.page.reload()).headers()['content-security-policy'];
    assert.match(policy, /^default-src 'none'; script-src 'self';/);
    assert.doesNotMatch(policy, /unsafe/);
    const refusal = await tab.page.evaluate((markup) => {
      try {
        return String(document.createRange().createContextualFragment(markup));
      } catch (error) {
        return error.message;
      }
    }, MARKUP);
    assert.match(refusal, /TrustedHTML/);
    tab.takeErrors(/TrustedHTML/);
    assert.equal(tab.page.url(), `${agent.url}/`);
  },

  async 'only the page’s own files are served, with their licences'({ tab, agent }) {
    const get = (path) => tab.page.request.get(`${agent.url}/page/${path}`);
    assert.match(await (await get('vendor/preact/LICENSE')).text(), /MIT License/);
    for (const path of ['package.json', 'src', 'src/..%2findex.html', '..%2fv1%2finfo', 'src/main.js%00'])
      assert.ok([401, 404].includes((await get(path)).status()), path);
  },

  async 'every kind opens with no token, and keeps markup as text'({ tab }) {
    for (const file of exportsNamed(MARKUP)) {
      await open(tab, file);
      assert.equal(await tab.page.locator('h1').textContent(), MARKUP);
      await tab.see(MARKUP, tab.region('Warnings'));
      if (file.capture.kind !== 'gc') await tab.see(MARKUP, tab.page.locator('main .panel'));
      if (file.report.tree?.bytes && !file.events.length) await tab.see(MARKUP, tab.page.locator('.flame foreignObject'));
      if (file.report.routes) {
        await tab.button('All requests').click();
        await tab.see(`${MARKUP} = "${MARKUP}"`, tab.page.locator('.step-details'));
      }
      assert.equal(await tab.page.locator('main img').count(), 0);
    }
    assert.deepEqual(tab.requests.filter((url) => url.includes('/v1/')), []);
  },

  async 'the exports of released versions are read whole, and shown'({ tab }) {
    const shown = {
      arguments: ['00112233-4455-6677-8899-aabbccddeeff', 'InvalidOperationException', '"settled"', 'unfinished'],
      select: ['ANV-100'], killed: ['Till.Refuse'], trace: ['Till.SendAsync'], stacks: ['Till.Hang'], cpu: ['Jobs.Spin'],
      exceptions: ['refused 1'], allocations: ['Jobs.Allocate'], contention: ['Jobs.Contend'], gc: ['gen2'],
    };
    const texts = releasedExports();
    assert.ok(texts.length >= 8);
    for (const text of texts) {
      const { capture, report, events } = JSON.parse(text);
      const read = await tab.page.evaluate(async (content) =>
        (await import('/page/src/agent/export-file.js')).readExport(new File([content], 'export.json')), text);
      assert.deepEqual(read, { capture, report, events });
      await tab.openFile(text, `${capture.id}.json`);
      await tab.see(`${capture.id}.json`, tab.page.locator('.capture-head'));
      for (const part of shown[capture.request.label]) await tab.see(part, tab.page.locator('main .panel'));
    }
  },

  async 'the counts of a partial method are shown as a minimum, with the reason'({ tab }) {
    const stats = (calls) => ({ calls, matched: calls, recorded: 0, skipped: calls, dropped: 0 });
    const whole = { method: 'App.Whole', signature: 'Whole()' }, part = { method: 'App.Part', signature: 'Part()' };
    const methods = [{ ...whole, state: 'armed' }, { ...part, state: 'partial', reason: 'it is inlined in App.Loop' }];
    const fileWith = (ofWhole, ofPart) => exportOf('arguments',
      { methods: [{ ...whole, stats: stats(ofWhole) }, { ...part, stats: stats(ofPart) }] }, [],
      { methods, stats: stats(ofWhole + ofPart) });

    await tab.openFile(fileWith(0, 0), 'none.json');
    await tab.see('No call seen', tab.page.locator('main .panel'));
    await open(tab, fileWith(3, 5));
    assert.equal(await tab.figure('calls').textContent(), 'at least 8');
    await tab.see('App.Part is partial: it is inlined in App.Loop', tab.region('Warnings'));
    await tab.page.getByText('By method').click();
    const callsOf = (name) => tab.page.locator('tbody tr', { hasText: name }).locator('td.number').first().textContent();
    assert.deepEqual([await callsOf('Part'), await callsOf('Whole')], ['at least 5', '3']);
  },

  async 'times that are not exact are marked, and so is a capture that cost too much'({ tab }) {
    const call = { method: 'App.Run', signature: 'Run()', thread: { id: 7 }, arguments: {}, duration_ns: 40e6 };
    const tree = { method: 'App.Run', calls: 1, total_ns: 40e6, self_ns: 40e6, incomplete: true, children: [] };
    const calls = [{ ...call, tree, least_duration_ns: 12e6, most_duration_ns: 80e6 }, { ...call, until_awaited: true }];
    const stats = { calls: 2, matched: 2, recorded: 2, overhead_ns: 1.5e9 };
    await open(tab, exportOf('trace', { tree: { ...tree, method: '[all]', children: [] }, methods: [] }, calls, { stats, methods: [], end_reason: 'overhead' }));
    await tab.see('cost the app too much');
    assert.equal(await tab.figure('cost to the app').textContent(), '1.50 s');
    await tab.see('≤ 40.0 ms');
    await tab.page.getByText('≈ 40.0 ms').click();
    await tab.see('took 40.0 ms (12.0 ms to 80.0 ms)');
    await tab.see('incomplete');
  },

  async 'every kind is usable with long generic names, and shows what was lost'({ tab }) {
    for (const file of exportsNamed(LONG_NAME)) {
      await open(tab, file);
      assert.deepEqual([await tab.figure('skipped').textContent(), await tab.figure('dropped').textContent()], ['7', '3']);
      if (file.capture.methods ?? file.capture.places) await tab.see('was refused', tab.region('Warnings'));
      await tab.checkUsable();
      if (!file.report.routes) continue;
      await tab.table('Routes').getByRole('link').click();
      await tab.table('Steps').waitFor();
      await tab.checkUsable();
    }
  },

  async 'every kind says so when it has no results'({ tab }) {
    for (const file of emptyExports()) {
      await tab.openFile(file);
      assert.match(await tab.page.locator('.empty h2').textContent(), /^(No|Never) /);
    }
  },

  async 'threads that did not move come first, and idle ones are folded'({ tab }) {
    const group = (method, count, unchanged, idle = false) =>
      ({ count, unchanged, idle, threads: [{ id: count }], stack: [{ method }] });
    const groups = [group('Pool.Wait', 9, 9, true), group('App.Busy', 5, 0), group('App.Stuck', 2, 2)];
    await tab.openFile(exportOf('stacks', { groups }));
    await tab.see('App.Stuck');
    assert.deepEqual(await tab.page.locator('.stack:visible').allTextContents(), ['App.Stuck', 'App.Busy']);
    await tab.page.getByText('1 idle thread').click();
    await tab.see('Pool.Wait');
  },

  async 'a flame graph merges lines, counts recursion once, folds, searches and zooms by keyboard'({ tab }) {
    const { page } = tab;
    const node = (method, ms, ...children) =>
      ({ method, module: method.startsWith('Linq') ? 'System.Linq' : 'app', total_ns: ms * 1e6, children });
    const tree = node('[all]', 100,
      node('App.Walk', 60, node('App.Walk', 20), node('Linq.Sort', 30, node('Linq.Swap', 25, node('App.Key', 10)))),
      node('App.Walk', 15), node('App.Log', 25));
    await tab.openFile(exportOf('cpu', { threads: [], tree }));
    const rowOf = (method) => tab.table('Top methods').getByRole('row', { name: method }).locator('td');
    const width = async (label) => Number(await tab.flameFrame(label).locator('rect').getAttribute('width'));
    const assertShare = async (label, share) => assert.ok(Math.abs((await width(label)) / (await width('[all]')) - share) < 0.001);

    await assertShare('App.Walk', 0.75);
    assert.deepEqual(await rowOf('App.Walk').allTextContents(), ['App.Walk', '45.0 ms', '75.0 ms']);
    await tab.field('Fold framework frames').check();
    await tab.flameFrame('Linq.Swap').waitFor({ state: 'detached' });
    assert.deepEqual(await rowOf('App.Walk').allTextContents(), ['App.Walk', '65.0 ms', '75.0 ms']);
    await tab.field('Search methods').fill('walk');
    await tab.see('75.0 ms (75.0%) in matching frames');
    assert.equal(await page.locator('.flame .match').count(), 2);

    await page.locator('.flame').focus();
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await tab.flameFrame('App.Log').waitFor({ state: 'detached' });
    await assertShare('App.Key', 1 / 3);
    await page.goBack();
    await assertShare('App.Log', 0.25);
  },

  async 'a broken file gets a message that says what is wrong'({ tab }) {
    const [good] = exportsNamed('Fine');
    const broken = [
      ['', 'It is empty'],
      ['<html>', 'It is not a clrprobe export'],
      ['{"seq":1}\n{"seq":2}\n', 'It is not a clrprobe export'],
      [JSON.stringify(good).slice(0, 300), 'It is cut short'],
      [{ ...good, version: 2 }, 'Its format is version 2, and this page reads version 1'],
      [{ ...good, capture: null }, 'Its "capture" is missing or damaged'],
      [{ ...good, events: [7] }, 'Its "events" is missing or damaged'],
      [exportOf('cpu', { tree: 'oak' }), 'Its results are not those of a "cpu" capture'],
    ];
    for (const [index, [content, message]] of broken.entries()) {
      await tab.openFile(content, `${index}.json`);
      await tab.see(`Cannot open ${index}.json. ${message}`);
    }
    await tab.openFile(exportOf('constructor', {}));
    await tab.see('This page has no view for that kind');
  },
};
