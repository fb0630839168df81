// Takes the address of the page of the sample session, and uses it as a reader would.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { browse, press, shown } from "./browser.js";

await browse(process.argv[2], async (page) => {
  const texts = (/** @type {string} */ selector) => page.locator(selector).allTextContents();
  const focused = () => texts("summary:focus b");
  const all = await shown(page);
  assert.deepEqual(all.slice(1, 7), ["prompt", "model", "file_read", "model", "file_edit", "files"]);

  // Eight requests, each of 100 tokens with 40 cached and 10 written, at the test's prices.
  assert.deepEqual((await texts("#totals dt + dd")).slice(1), ["8", "6", "880", "40%", "$0.6720"]);
  assert.equal(await page.locator("#tokens .plot > div").count(), 8);
  await page.locator("#cost .plot > div").nth(2).hover();
  assert.deepEqual(await texts("#cost .caption"), ["Request 3: $0.0840 · $0.2520 so far"]);
  await page.locator("#tokens .plot").press("End");
  await page.keyboard.press("Enter");
  assert.deepEqual(await texts(".row[open] pre"), ["Nothing else."]);

  await press(page, "Tools");
  assert.deepEqual(await shown(page), ["file_read", "file_edit", ...Array(3).fill("file_read"), "file_write"]);
  await page.keyboard.press("/");
  await page.keyboard.type("BETA gamma");
  assert.deepEqual(await shown(page), ["file_read"]);
  await page.keyboard.type(" nowhere");
  assert.ok(await page.getByText("Nothing matches.").isVisible());
  await page.keyboard.press("Escape");
  assert.deepEqual(await shown(page), all);

  await page.locator("#turn").selectOption("2");
  assert.deepEqual(await shown(page), all.slice(all.lastIndexOf("prompt")));
  assert.equal((await texts("#totals dt + dd"))[1], "2");
  await press(page, "Refusals");
  assert.deepEqual(await shown(page), ["refusal"]);
  await press(page, "Clear filters");

  await page.locator("#findings button", { hasText: "repeated failure" }).click();
  assert.deepEqual(await shown(page), Array(3).fill("file_read"));
  await page.locator("#files button", { hasText: "notes.txt" }).click();
  assert.deepEqual(await texts(".diff .removed, .diff .added"), ["-beta", "+delta"]);
  assert.equal(await page.locator(".diff .added").getAttribute("data-after"), "2");

  await page.keyboard.press("Escape");
  await page.keyboard.press("k");
  assert.deepEqual(await focused(), ["file_edit"]);
  await page.keyboard.press("Enter");
  await page.locator(".tool[open] .arguments", { hasText: "old_string" }).waitFor();
  await page.keyboard.press("n");
  assert.deepEqual(await texts("summary:focus .failed"), ["failed"]);

  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  lengthen(new URL(page.url()), 100);
  await page.reload();
  assert.equal(await page.locator("details").count(), all.length * 100);
  assert.equal(await page.locator("#tokens .plot > div").count(), Math.ceil(800 / 7));
  assert.ok((await shown(page)).length < 1000, "rows that are far away wait to be drawn");
  await page.locator("footer").scrollIntoViewIfNeeded();
  await page.locator("details").last().getByText("Nothing else.").waitFor();
});

/**
 * Repeats the spans in a saved page.
 * @param {URL} file
 * @param {number} times
 */
function lengthen(file, times) {
  const longer = readFileSync(file, "utf8").replace(/(?<=id="data">)[^<]*/, (json) => {
    /** @type {{ spans: { id: string, parent: string | null }[] }} */
    const update = JSON.parse(json);
    const copy = (/** @type {number} */ number) =>
      update.spans.map((span) => ({ ...span, id: `${number}/${span.id}`, parent: `${number}/${span.parent}` }));
    const spans = [...Array(times).keys()].flatMap(copy);
    return JSON.stringify({ ...update, spans }).replaceAll("<", "\\u003c");
  });
  writeFileSync(file, longer);
}
