// Takes the address of a page whose session has this text everywhere, and the text as it should be shown.

import assert from "node:assert/strict";
import { browse, press } from "./browser.js";

const [url, expected] = process.argv.slice(2);

await browse(url, async (page) => {
  await press(page, "Expand");
  const places = {
    prompt: ".prompt pre",
    reasoning: ".model pre.quiet",
    reply: ".model pre:not(.quiet)",
    argument: ".tool .arguments",
    result: ".tool .body > div > pre",
    diff: ".diff .added",
    path: "h4.path",
    "list of files": "#files",
    "tool's name": ".tool.failed b",
  };
  for (const [place, selector] of Object.entries(places)) {
    const texts = await page.locator(selector).allTextContents();
    assert.ok(texts.join().includes(expected), `the ${place} is ${JSON.stringify(texts)}`);
  }
  assert.match(await page.title(), /^<\/script><!--/);
  assert.equal(await page.locator("img, iframe, a, svg").count(), 0);
  assert.equal(await page.locator("script").count(), 1);
  assert.equal(await page.evaluate("window.ran"), undefined);
  assert.doesNotMatch(await page.locator("main").evaluate((main) => main.textContent), /(?![\n\t])[\p{Cc}\p{Cf}]/u);

  // Were text ever taken for markup, the policy would still stop it.
  const asMarkup = page.evaluate(() => (document.body.innerHTML = "<b>"));
  await assert.rejects(asMarkup, /TrustedHTML/);
});
