// Takes the address of a session that waits for its model. Prints a line when that may go on, and one when the
// server may stop.

import assert from "node:assert/strict";
import { browse, press, shown } from "./browser.js";

await browse(process.argv[2], async (page) => {
  const status = (/** @type {string} */ text) => page.locator("#status").getByText(text, { exact: true }).waitFor();
  await status("Running");
  await press(page, "Tools");
  await page.locator("#query").fill("file_read");
  const before = (await shown(page)).length;
  const row = page.locator(".row.tool").nth(60);
  await row.locator("summary").click();
  await row.locator("pre").first().waitFor();
  // As in a browser that does not hold the position by itself.
  await page.evaluate(() => (document.documentElement.style.overflowAnchor = "none"));
  const look = () =>
    row.evaluate((row) => ({
      top: Math.round(row.getBoundingClientRect().top),
      isOpen: row.hasAttribute("open"),
      hasFocus: row.contains(document.activeElement),
    }));
  const seen = await look();
  const scrolled = await page.evaluate(() => scrollY);
  assert.ok(seen.isOpen && seen.hasFocus && scrolled > 0);

  console.log("reading");
  await status("Not running");
  assert.deepEqual(await shown(page), Array(before + 3).fill("file_read"));
  assert.match(await page.locator("#findings").innerText(), /repeated failure/);
  assert.deepEqual(await look(), seen);
  assert.ok((await page.evaluate(() => scrollY)) > scrolled, "the findings have pushed the rows down");

  const order = () => page.locator("summary").allTextContents();
  const followed = await order();
  await page.reload();
  assert.deepEqual(followed, await order());

  await press(page, "Keep to the end");
  await page.waitForFunction(() => document.body.getBoundingClientRect().bottom < innerHeight + 2);

  console.log("done");
  await status("The server has stopped");
  assert.ok((await shown(page)).length > before);
});
