// Opens replay pages in Chromium and works every control.
// Usage: node replay.js REPLAY.html...

import assert from "node:assert/strict";
import { checkPages } from "./pages.js";

/** @param {import("playwright-core").Page} page */
async function checkReplay(page) {
  const step = async () => Number((await page.locator("#step").textContent()).split(" ")[1]);
  const picture = () => page.locator("#network").evaluate((canvas) => canvas.toDataURL());
  const click = (name) => page.getByRole("button", { name, exact: true }).click();
  const data = JSON.parse(await page.locator("#data").textContent());
  const last = data.steps.length - 1;

  await page.keyboard.press("Home");
  const opening = await picture();
  await page.keyboard.press("ArrowRight");
  await click("Next step");
  assert.equal(await step(), Math.min(2, last), "a key and a button each go one step on");
  await page.keyboard.press("ArrowLeft");
  await click("Previous step");
  assert.equal(await picture(), opening, "going back undoes the steps");
  await page.keyboard.press("End");
  assert.equal(await step(), last);
  assert.notEqual(await picture(), opening, "the picture follows the steps");

  const slider = page.getByLabel("Position");
  await slider.click();
  assert.ok(Math.abs((await step()) - last / 2) <= 1 + last / 50, "the middle of the slider is the middle step");
  const scrubbed = await step();
  await slider.press("ArrowRight");
  assert.equal(await step(), scrubbed + 1, "a key on the slider goes one step too");

  if (await page.getByRole("button", { name: "Next fault" }).count()) {
    await page.keyboard.press("Home");
    await click("Next fault");
    assert.match(await page.locator("#events").textContent(), /^Fault “/);
  }

  await page.keyboard.press("Home");
  await page.getByLabel("Speed").selectOption("0.25");
  await click("Play");
  await page.waitForFunction(() => !document.querySelector("#step").textContent.startsWith("Step 0 "));
  await page.keyboard.press("Space");
  const paused = await picture();
  await page.waitForTimeout(100);
  assert.equal(await picture(), paused, "Space pauses");

  const choice = page.locator("#node");
  assert.deepEqual(await choice.locator("option").allTextContents(), data.nodes.map(([id]) => id), "ids stay text");
  await page.keyboard.press("End");
  await choice.selectOption({ index: 1 });
  assert.equal(await page.locator("#variables").textContent(), data.looks[1].at(-1)[5]);
  const whole = await picture();
  await click("Zoom in");
  assert.notEqual(await picture(), whole, "zooming changes the picture");
  await choice.selectOption({ index: 0 });
  await page.locator("#network").click();
  assert.equal(await choice.evaluate((list) => list.selectedIndex), 1, "a click picks the node that the zoom centred");
  await click("Zoom out");
  assert.equal(await picture(), whole);
}

await checkPages(checkReplay);
