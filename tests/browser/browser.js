// The Chromium on PATH, with a page that is watched for whatever it should not do.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

/** Only turns a hang into a failure. */
const PATIENCE_MS = 90_000;
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

/**
 * Fails if the page throws, breaks its policy, opens a dialog or asks for anything that is not below `url`.
 * @param {string} url
 * @param {(page: Page) => Promise<void>} visit
 */
export async function browse(url, visit) {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const executablePath = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  assert.ok(executablePath, "these tests need chromium on PATH");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", ...QUIET] });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    page.setDefaultTimeout(PATIENCE_MS);
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on("request", (request) => request.url().startsWith(url) || faults.push(`a request: ${request.url()}`));
    await page.goto(url);
    assert.deepEqual(faults, []);
    await visit(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

/**
 * What each row that is shown begins with: its kind, or its tool's name.
 * @param {Page} page
 */
export function shown(page) {
  return page.locator(".row:not([hidden]) .label b").allTextContents();
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function press(page, name) {
  return page.locator("#filters button", { hasText: name }).click();
}
