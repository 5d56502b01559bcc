// Uses the page as a person would. Set CLIENTTEST_PICTURES to a folder to get a picture of each stage.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';

const { chromium } = createRequire(import.meta.url)('playwright-core');
const server = process.argv[2];
const browser = await chromium.launch({ executablePath: process.env.CLIENTTEST_BROWSER });
const page = await browser.newPage({ viewport: { width: 1000, height: 680 } });
page.setDefaultTimeout(30_000);
const faults = [];
page.on('pageerror', (error) => faults.push(error));

const click = (name) => page.getByRole('button', { name, exact: true }).click();
const shows = (text, where = '#scroll') => page.locator(where).getByText(text).first().waitFor();
const status = (text) => page.getByRole('status').filter({ hasText: text }).waitFor();
const picture = (name) => process.env.CLIENTTEST_PICTURES && page.screenshot({ path: `${process.env.CLIENTTEST_PICTURES}/${name}.png` });

async function signIn(name, password) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Password').fill(password);
  await click('Sign in');
}

async function say(text) {
  await page.getByLabel('Message').fill(text);
  await click('Send');
  await shows(text);
}

async function diff() {
  const before = await page.locator('#log pre').count();
  await click('Diff');
  return page.locator('#log pre').nth(before).innerText();
}

try {
  await page.goto(server);
  await status('Sign in first.');
  await picture('0-start');
  await signIn('ada', 'pässword');
  await status('New task');

  // Half a reply streams. A reload finds it, and a message steers the run.
  await say('Fix the greeting.');
  await shows('I will fix the <b>typo</b> first.');
  assert.equal(await page.locator('#log b').count(), 0);
  await page.reload();
  await shows('I will fix the <b>typo</b> first.');
  await say('Raise the version of Go too.');
  await fetch(`${server}/release`);

  await shows('Which version of Go?', '#waiting');
  await picture('1-question');
  await page.getByLabel('Your answer').fill('1.26');
  await click('Answer');

  // The approval waits through a restart of the service.
  await shows('+go 1.26', '#waiting');
  await picture('2-approval');
  await fetch(`${server}/restart`);
  await click('Approve');
  await status(/^succeeded · \$0\.\d+/);
  await shows('ada answered ask_user');
  await shows('ada allowed run_command');
  assert.equal(await page.locator('#log .call').count(), 3);

  await say('Write the notes.');
  await shows('I wrote the notes.');
  await status('succeeded');
  assert.match(await diff(), /\+Ship on Mondays[^]*\+go 1\.26[^]*\+echo hello/);
  await click('Undo');
  await shows('Took back NOTES');
  const kept = await diff();
  assert.match(kept, /\+go 1\.26[^]*\+echo hello/);
  assert.doesNotMatch(kept, /Mondays/);
  await picture('3-undone');

  await say('Rewrite it all.');
  await shows('This will take long.');
  await click('Stop');
  await status('interrupted');

  // After all the reconnecting, each reply is there once and whole.
  const replies = await page.locator('#log p:not(.user, .failed)').allInnerTexts();
  assert.deepEqual(replies, [
    'I will fix the <b>typo</b> first. Here it is.', 'The greeting is right, and the module needs Go 1.26.', 'I wrote the notes.', 'This will take long.',
  ]);
  await page.setViewportSize({ width: 380, height: 680 });
  await page.emulateMedia({ colorScheme: 'dark' });
  await picture('4-phone');
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  // Another user finds nothing at the same address.
  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await signIn('bob', 'another');
  await status('New task');
  assert.equal(await page.locator('#log *, #tasks *').count(), 0);
  assert.deepEqual(faults, []);
} catch (error) {
  console.log(await page.locator('body').innerText());
  throw error;
} finally {
  await browser.close();
}
