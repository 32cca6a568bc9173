import { expect } from "@playwright/test";
import { built } from "./build.js";
import { fact, firstCells, section, test } from "./fixtures.js";

const leaky = (scenario: string) => [built("tests/fixtures/leaks/leaky"), scenario];

test("a leak opens to its stack, and libraries have their sums", async ({ page, box }) => {
  await box.open(box.record(leaky("planted"), ["-t", "leaks"]));
  const leaks = section(page, "Leaks");
  await expect(fact(leaks, "Leaked memory")).toHaveText("5.01 MiB");
  await leaks.getByRole("button", { name: "lose_plain_blocks" }).first().click();
  await expect(leaks.locator("pre")).toHaveText(/^lose_plain_blocks +leaky\.c:\d+\nplanted/);
  await expect(firstCells(leaks.getByRole("table", { name: "libraries" }))).toHaveText([
    "leaky",
    "libleaky_module.so",
  ]);
  await expect(section(page, "Trust")).toContainText("Lost events0");
  await expect(section(page, "From plugins")).toHaveCount(0);
});

test("a second release shows both stacks", async ({ page, box }) => {
  await box.open(box.record(leaky("descriptors"), ["-t", "leaks"]));
  const leaks = section(page, "Leaks");
  await leaks.getByRole("button", { name: "descriptors" }).first().click();
  await expect(leaks.getByRole("heading", { name: "Again by close" })).toBeVisible();
  await expect(leaks.getByRole("heading", { name: "Acquired by open" })).toBeVisible();
});
