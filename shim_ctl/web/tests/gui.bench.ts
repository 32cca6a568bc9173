// For "./dev bench gui": writes how many milliseconds each action took to BENCH_OUTPUT.
import { writeFileSync } from "node:fs";
import type { Locator } from "@playwright/test";
import { enabled, expect, test } from "./gui_fixtures.js";

const ROUNDS = 7;

interface Action {
  /** Put in, in place of a click. */
  text?: string;
  /** A selector for what must have appeared. */
  until?: string;
}

/** Runs in the page, and ends after the frame that shows the result. */
async function timeAction(element: HTMLInputElement, { text, until = "body" }: Action) {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  await frame();
  const start = performance.now();
  if (text === undefined) {
    element.click();
  } else {
    element.value = text;
    element.dispatchEvent(new Event("input"));
  }
  do await frame();
  while (!document.querySelector(until));
  return performance.now() - start;
}

test("the Gaudi3 tree", async ({ page, gui }) => {
  const times: Record<string, number[]> = {};
  const time = async (name: string, target: Locator, action: Action = {}) =>
    (times[name] ??= []).push(await target.evaluate(timeAction, action));
  const checked = '[aria-label="JSON"][aria-busy="false"]';

  await gui.edit(enabled("HwTrace"));
  for (let round = 0; round < ROUNDS; round++) {
    await gui.button("Welcome screen").click();
    await time("open", gui.button(/^config\.json/), { until: "[role=tab]" });
    await gui.button("JSON").click();
    await gui.goTo("HwTrace", "Units");
    await gui.named("switch", "Show advanced").check();
    await time("expand", gui.group("Gaudi3"));
    await time("search", gui.search, { text: "e" });
    await gui.search.fill("");
    await time("edit", gui.checkbox("HD0_MME"));
    await expect(page.locator(checked)).toBeVisible();
    await time("select_all", gui.checkbox("Select All"));
    await expect(page.locator(checked)).toBeVisible();
    await time("undo", gui.button("Undo"));
    await time("checked", gui.checkbox("Select All"), { until: checked });
    await gui.button("Undo").click();
    await gui.button("Undo").click();
  }
  writeFileSync(process.env.BENCH_OUTPUT ?? "", JSON.stringify(times));
});
