// Opens report pages in Chromium and checks them as a reader would meet them.
// Usage: node report.js REPORT.html...

import assert from "node:assert/strict";
import { checkPages } from "./pages.js";

/** @param {import("playwright-core").Page} page */
async function checkReport(page) {
  assert.ok(await page.locator("#finding").isVisible(), "the page opens with the finding");
  const choice = page.getByLabel("Metric", { exact: false }).and(page.locator("select"));
  const last = (await choice.locator("option").count()) - 1;
  for (const index of last < 0 ? [] : [0, last]) {
    await choice.selectOption({ index });
    assert.equal(await page.locator(".metric:visible").count(), 1, "one metric is shown at a time");
    assert.ok(await page.locator(".metric").nth(index).isVisible(), "the chosen metric is shown");
  }
  const commands = page.locator("td code");
  if (await commands.count()) {
    await page.locator("td button").first().click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), await commands.first().textContent());
  }
}

await checkPages(checkReport);
